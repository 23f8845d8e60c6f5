//! LLVM: links a kernel with the device's routines, optimises it and writes PTX.

use std::sync::Once;

use inkwell::OptimizationLevel;
use inkwell::attributes::AttributeLoc;
use inkwell::context::Context;
use inkwell::memory_buffer::MemoryBuffer;
use inkwell::module::Linkage;
use inkwell::passes::PassBuilderOptions;
use inkwell::targets::{CodeModel, FileType, InitializationConfig, RelocMode, TargetTriple};
use passes::{Dump, Error, Prepared};

static RUNTIME: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/runtime.bc"));
static MATH: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/math.bc"));

/// The architecture that PTX is written for. The driver compiles it for the GPU at hand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Target(u32);

impl Target {
    /// Before Volta, the lanes of a warp cannot wait for each other.
    pub const OLDEST: Target = Target(70);
    pub const NEWEST: Target = Target(90);

    /// `capability` is 90 for an H100.
    pub fn of(capability: u32) -> Option<Target> {
        [Target::NEWEST, Target(80), Target(75), Target::OLDEST].into_iter().find(|target| capability >= target.0)
    }

    pub(crate) fn ptx(self, text: &str, prepared: &Prepared, dump: &Dump) -> Result<String, Error> {
        static INITIALISED: Once = Once::new();
        INITIALISED.call_once(|| inkwell::targets::Target::initialize_nvptx(&InitializationConfig::default()));
        let internal = |message: inkwell::support::LLVMString| Error::Internal(message.to_string());
        let processor = format!("sm_{}", self.0);
        let (triple, level) = (TargetTriple::create("nvptx64-nvidia-cuda"), OptimizationLevel::Aggressive);
        let machine = inkwell::targets::Target::from_triple(&triple)
            .map_err(internal)?
            .create_target_machine(&triple, &processor, "+ptx78", level, RelocMode::Default, CodeModel::Default)
            .ok_or_else(|| Error::Internal(format!("LLVM does not know the processor {processor}")))?;
        let context = Context::create();
        let parse = |bytes: &[u8]| {
            let source = MemoryBuffer::create_from_memory_range_copy(bytes, "kernel");
            let module = context.create_module_from_ir(source).map_err(internal)?;
            module.set_triple(&triple);
            module.set_data_layout(&machine.get_target_data().get_data_layout());
            Ok(module)
        };
        let module = parse(text.as_bytes())?;
        module.verify().map_err(internal)?;
        module.link_in_module(parse(RUNTIME)?).map_err(internal)?;
        let mut instructions = prepared.kernel.functions.iter().flat_map(ir::Function::instructions);
        if instructions.any(
            |instruction| matches!(instruction.op, ir::Op::Math(function, _) if crate::emit::needs_routine(function)),
        ) {
            module.link_in_module(parse(MATH)?).map_err(internal)?;
        }
        for function in module.get_functions().filter(|function| function.count_basic_blocks() > 0) {
            ["target-cpu", "target-features"]
                .iter()
                .for_each(|key| function.remove_string_attribute(AttributeLoc::Function, key));
            if function.get_name().to_bytes() != crate::KERNEL_SYMBOL.as_bytes() {
                function.set_linkage(Linkage::Internal);
            }
        }
        let options = PassBuilderOptions::create();
        options.set_loop_vectorization(false);
        module.run_passes("globaldce,always-inline,default<O3>", &machine, options).map_err(internal)?;
        dump.write("optimised.ll", || module.to_string());
        let assembly = machine.write_to_memory_buffer(&module, FileType::Assembly).map_err(internal)?;
        let ptx = String::from_utf8_lossy(assembly.as_slice()).trim_end_matches('\0').to_owned();
        dump.write("ptx", || &ptx);
        Ok(ptx)
    }
}
