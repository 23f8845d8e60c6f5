//! LLVM: optimises the vector code, turns it into an object file, and loads those.

use std::ffi::{CStr, CString};
use std::sync::{Mutex, OnceLock};

use inkwell::OptimizationLevel;
use inkwell::context::Context;
use inkwell::memory_buffer::MemoryBuffer;
use inkwell::passes::PassBuilderOptions;
use inkwell::targets::{CodeModel, FileType, InitializationConfig, RelocMode, TargetMachine};
use llvm_sys::error::{LLVMDisposeErrorMessage, LLVMErrorRef, LLVMGetErrorMessage};
use llvm_sys::orc2::lljit::{self, LLVMOrcLLJITRef};
use llvm_sys::orc2::{self, LLVMJITEvaluatedSymbol, LLVMJITSymbolFlags, LLVMOrcCSymbolMapPair};

use crate::{Error, Routine, abi};

const PASSES: &str = "function(mem2reg,early-cse,simplifycfg,instcombine<no-verify-fixpoint>,reassociate,\
    loop-mssa(licm),early-cse,jump-threading,simplifycfg,instcombine<no-verify-fixpoint>,loop-mssa(licm),adce),globaldce";

/// The processor that code is compiled for.
pub struct Target {
    processor: String,
    features: String,
    pub vector_bits: u32,
    /// The address of a math routine, if there is one of that width.
    pub routine: fn(Routine) -> Option<usize>,
}

impl Target {
    pub fn host(routine: fn(Routine) -> Option<usize>) -> Target {
        inkwell::targets::Target::initialize_x86(&InitializationConfig::default());
        let features = TargetMachine::get_host_cpu_features().to_string();
        let has = |feature: &str| features.split(',').any(|offered| offered == feature);
        let vector_bits = if has("+avx512bw") {
            512
        } else if has("+avx2") {
            256
        } else {
            128
        };
        // Without this, LLVM replaces a masked gather by a branch for each lane.
        let features = format!("{features},+fast-gather");
        Target { processor: TargetMachine::get_host_cpu_name().to_string(), features, vector_bits, routine }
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
    pub(crate) fn object(&self, text: &str, dump: &crate::Dump) -> Result<Vec<u8>, Error> {
        let internal = |message: inkwell::support::LLVMString| Error::Internal(message.to_string());
        let triple = TargetMachine::get_default_triple();
        let (level, model) = (OptimizationLevel::Default, CodeModel::Small);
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
        module.run_passes(PASSES, &machine, PassBuilderOptions::create()).map_err(internal)?;
        dump.write("optimised.ll", || module.to_string());
        let object = machine.write_to_memory_buffer(&module, FileType::Object).map_err(internal)?;
        dump.write("o", || object.as_slice().to_vec());
        Ok(object.as_slice().to_vec())
    }
}

struct Jit(LLVMOrcLLJITRef);

// SAFETY: LLVM's JIT may be used from any thread.
unsafe impl Send for Jit {}

fn checked(error: LLVMErrorRef) -> Result<(), Error> {
    if error.is_null() {
        return Ok(());
    }
    // SAFETY: the error is consumed once, and its message is copied before it is freed.
    unsafe {
        let message = LLVMGetErrorMessage(error);
        let text = CStr::from_ptr(message).to_string_lossy().into_owned();
        LLVMDisposeErrorMessage(message);
        Err(Error::Internal(text))
    }
}

/// Links an object into this process for good, and gives the address of its kernel.
pub fn load(object: &[u8], imports: impl Iterator<Item = (String, usize)>) -> Result<usize, Error> {
    static JIT: OnceLock<Result<Mutex<(Jit, u64)>, Error>> = OnceLock::new();
    let create = || {
        let mut jit = std::ptr::null_mut();
        // SAFETY: a null builder asks for the defaults.
        checked(unsafe { lljit::LLVMOrcCreateLLJIT(&mut jit, std::ptr::null_mut()) })?;
        Ok(Mutex::new((Jit(jit), 0)))
    };
    let mut state =
        JIT.get_or_init(create).as_ref().map_err(Error::clone)?.lock().unwrap_or_else(|error| error.into_inner());
    state.1 += 1;
    let (jit, name) = (state.0.0, |name: &str| CString::new(name).unwrap_or_default());
    // SAFETY: the JIT lives for ever and owns the library. It takes over the names, the unit and the copied buffer.
    unsafe {
        let (session, mut library) = (lljit::LLVMOrcLLJITGetExecutionSession(jit), std::ptr::null_mut());
        checked(orc2::LLVMOrcExecutionSessionCreateJITDylib(
            session,
            &mut library,
            name(&state.1.to_string()).as_ptr(),
        ))?;
        let mut process = std::ptr::null_mut();
        checked(orc2::LLVMOrcCreateDynamicLibrarySearchGeneratorForProcess(
            &mut process,
            0,
            None,
            std::ptr::null_mut(),
        ))?;
        orc2::LLVMOrcJITDylibAddGenerator(library, process);
        let define = |(symbol, address): (String, usize)| LLVMOrcCSymbolMapPair {
            Name: lljit::LLVMOrcLLJITMangleAndIntern(jit, name(&symbol).as_ptr()),
            Sym: LLVMJITEvaluatedSymbol {
                Address: address as u64,
                Flags: LLVMJITSymbolFlags { GenericFlags: 1, TargetFlags: 0 },
            },
        };
        let mut symbols: Vec<_> = imports.map(define).collect();
        checked(orc2::LLVMOrcJITDylibDefine(
            library,
            orc2::LLVMOrcAbsoluteSymbols(symbols.as_mut_ptr(), symbols.len()),
        ))?;
        let buffer = llvm_sys::core::LLVMCreateMemoryBufferWithMemoryRangeCopy(
            object.as_ptr().cast(),
            object.len(),
            c"kernel".as_ptr(),
        );
        checked(lljit::LLVMOrcLLJITAddObjectFile(jit, library, buffer))?;
        let mut address = 0;
        checked(lljit::LLVMOrcLLJITLookup(jit, &mut address, name(abi::KERNEL_SYMBOL).as_ptr()))?;
        Ok(address as usize)
    }
}
