//! LLVM: optimises the vector code and turns it into an object file.

use inkwell::OptimizationLevel;
use inkwell::context::Context;
use inkwell::memory_buffer::MemoryBuffer;
use inkwell::passes::PassBuilderOptions;
use inkwell::targets::{CodeModel, FileType, InitializationConfig, RelocMode, TargetMachine};
use passes::Error;

use crate::Routine;

const PASSES: &str = "function(mem2reg,early-cse,simplifycfg,instcombine<no-verify-fixpoint>,reassociate,\
    loop-mssa(licm),early-cse,jump-threading,simplifycfg,instcombine<no-verify-fixpoint>,loop-mssa(licm),adce),globaldce";

/// The processor that code is compiled for.
pub struct Target {
    processor: String,
    features: String,
    pub vector_bits: u32,
    /// Whether its gather instructions beat loading each lane.
    pub gathers_fast: bool,
    /// The address of a math routine, if there is one of that width.
    pub routine: fn(Routine) -> Option<usize>,
}

impl Target {
    pub fn host(routine: fn(Routine) -> Option<usize>) -> Target {
        Target::new(
            TargetMachine::get_host_cpu_name().to_string(),
            TargetMachine::get_host_cpu_features().to_string(),
            routine,
        )
    }

    /// Both are named as in LLVM.
    pub fn new(processor: String, features: String, routine: fn(Routine) -> Option<usize>) -> Target {
        inkwell::targets::Target::initialize_x86(&InitializationConfig::default());
        let has = |feature: &str| features.split(',').any(|offered| offered == feature);
        let vector_bits = if has("+avx512bw") {
            512
        } else if has("+avx2") {
            256
        } else {
            128
        };
        let gathers_fast = vector_bits == 512 && !processor.starts_with("znver");
        Target { processor, features, vector_bits, gathers_fast, routine }
    }

    pub fn attributes(&self) -> String {
        format!(
            r#""target-cpu"="{}" "target-features"="{}" "prefer-vector-width"="{bits}" "min-legal-vector-width"="{bits}""#,
            self.processor,
            self.features,
            bits = self.vector_bits
        )
    }

    /// `dump` is shown the optimised module and its assembly.
    pub(crate) fn object(&self, text: &str, optimises: bool, dump: &passes::Dump) -> Result<Vec<u8>, Error> {
        let internal = |message: inkwell::support::LLVMString| Error::Internal(message.to_string());
        let triple = TargetMachine::get_default_triple();
        let (level, model) =
            (if optimises { OptimizationLevel::Default } else { OptimizationLevel::None }, CodeModel::Small);
        let machine = inkwell::targets::Target::from_triple(&triple)
            .map_err(internal)?
            .create_target_machine(&triple, &self.processor, &self.features, level, RelocMode::PIC, model)
            .ok_or_else(|| Error::Internal(format!("LLVM does not know the processor {}", self.processor)))?;
        let context = Context::create();
        let source = MemoryBuffer::create_from_memory_range_copy(text.as_bytes(), "kernel");
        let module = context.create_module_from_ir(source).map_err(internal)?;
        module.set_triple(&triple);
        module.set_data_layout(&machine.get_target_data().get_data_layout());
        module.verify().map_err(internal)?;
        module
            .run_passes(if optimises { PASSES } else { "globaldce" }, &machine, PassBuilderOptions::create())
            .map_err(internal)?;
        dump.write("optimised.ll", || module.to_string());
        let object = machine.write_to_memory_buffer(&module, FileType::Object).map_err(internal)?;
        dump.write("o", || object.as_slice().to_vec());
        Ok(object.as_slice().to_vec())
    }
}
