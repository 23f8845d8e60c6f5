//! The processors that LLVM compiles for.

use std::sync::Once;

use llvm_sys::core::LLVMSetTarget;
use llvm_sys::target::*;
use llvm_sys::target_machine::*;

use crate::ffi::{ask, c_string, non_null, take_buffer, take_message};
use crate::{Error, Module};

/// LLVM's code generator for one processor.
pub struct Machine(LLVMTargetMachineRef);

/// How hard a code generator tries.
#[derive(Clone, Copy, Debug)]
pub enum Effort {
    /// Code stays in the order of its lines, and variables in memory.
    None,
    /// As `-O2`.
    Default,
    /// As `-O3`.
    Aggressive,
}

/// LLVM's name for the processor that this runs on, and the features that it has and lacks.
pub fn host_processor() -> (String, String) {
    ask!((take_message(LLVMGetHostCPUName()), take_message(LLVMGetHostCPUFeatures())))
}

pub(crate) fn initialize_x86() {
    static INITIALIZED: Once = Once::new();
    // SAFETY: these only register the target, once.
    INITIALIZED.call_once(|| unsafe {
        LLVMInitializeX86TargetInfo();
        LLVMInitializeX86Target();
        LLVMInitializeX86TargetMC();
        LLVMInitializeX86AsmPrinter();
        LLVMInitializeX86AsmParser();
    });
}

impl Machine {
    /// For position-independent code that this process can load. `features` are as in `+avx2,-sse4a`.
    pub fn x86(processor: &str, features: &str, effort: Effort) -> Result<Machine, Error> {
        initialize_x86();
        let triple = ask!(take_message(LLVMGetDefaultTargetTriple()));
        let model = (LLVMRelocMode::LLVMRelocPIC, LLVMCodeModel::LLVMCodeModelSmall);
        Machine::new(&triple, processor, features, effort, model)
    }

    /// For an NVIDIA GPU such as `sm_90`, in a version of PTX such as `+ptx78`.
    pub fn nvptx(processor: &str, features: &str, effort: Effort) -> Result<Machine, Error> {
        static INITIALIZED: Once = Once::new();
        // SAFETY: these only register the target, once.
        INITIALIZED.call_once(|| unsafe {
            LLVMInitializeNVPTXTargetInfo();
            LLVMInitializeNVPTXTarget();
            LLVMInitializeNVPTXTargetMC();
            LLVMInitializeNVPTXAsmPrinter();
        });
        let model = (LLVMRelocMode::LLVMRelocDefault, LLVMCodeModel::LLVMCodeModelDefault);
        Machine::new("nvptx64-nvidia-cuda", processor, features, effort, model)
    }

    fn new(
        triple: &str,
        processor: &str,
        features: &str,
        effort: Effort,
        (relocation, model): (LLVMRelocMode, LLVMCodeModel),
    ) -> Result<Machine, Error> {
        let level = match effort {
            Effort::None => LLVMCodeGenOptLevel::LLVMCodeGenLevelNone,
            Effort::Default => LLVMCodeGenOptLevel::LLVMCodeGenLevelDefault,
            Effort::Aggressive => LLVMCodeGenOptLevel::LLVMCodeGenLevelAggressive,
        };
        let [triple, name, features] = [triple, processor, features].map(c_string);
        let (mut target, mut message) = (std::ptr::null_mut(), std::ptr::null_mut());
        // SAFETY: the strings outlive the calls, and the target is used only if it was found.
        let machine = unsafe {
            if LLVMGetTargetFromTriple(triple.as_ptr(), &mut target, &mut message) != 0 {
                return Err(Error(take_message(message)));
            }
            LLVMCreateTargetMachine(target, triple.as_ptr(), name.as_ptr(), features.as_ptr(), level, relocation, model)
        };
        non_null(machine).map(Machine).ok_or_else(|| Error(format!("LLVM does not know the processor {processor}")))
    }

    /// Gives a module this machine's triple and data layout.
    pub fn adopt(&self, module: &mut Module) {
        // SAFETY: the module copies both, and what is created here is freed here.
        unsafe {
            LLVMSetTarget(module.raw, c_string(&take_message(LLVMGetTargetMachineTriple(self.0))).as_ptr());
            let layout = LLVMCreateTargetDataLayout(self.0);
            LLVMSetModuleDataLayout(module.raw, layout);
            LLVMDisposeTargetData(layout);
        }
    }

    /// As [`Module::run`], with what passes can learn of this machine.
    pub fn optimise(&self, module: &mut Module, passes: &str) -> Result<(), Error> {
        self.adopt(module);
        module.run_for(self.0, passes)
    }

    /// Compiles a module to an object file.
    pub fn object(&self, module: Module) -> Result<Vec<u8>, Error> {
        self.emit(module, LLVMCodeGenFileType::LLVMObjectFile)
    }

    /// Compiles a module to assembly, which for a GPU is PTX.
    pub fn assembly(&self, module: Module) -> Result<String, Error> {
        Ok(String::from_utf8_lossy(&self.emit(module, LLVMCodeGenFileType::LLVMAssemblyFile)?).into_owned())
    }

    fn emit(&self, mut module: Module, kind: LLVMCodeGenFileType) -> Result<Vec<u8>, Error> {
        self.adopt(&mut module);
        module.settle()?;
        let (mut message, mut buffer) = (std::ptr::null_mut(), std::ptr::null_mut());
        // SAFETY: no handle into the module is left, and the message or the buffer is ours.
        let output = unsafe {
            if LLVMTargetMachineEmitToMemoryBuffer(self.0, module.raw, kind, &mut message, &mut buffer) != 0 {
                return Err(Error(take_message(message)));
            }
            take_buffer(buffer)
        };
        module.take_error().map(|()| output)
    }
}

impl Drop for Machine {
    fn drop(&mut self) {
        // SAFETY: it is ours, and no module keeps it.
        unsafe { LLVMDisposeTargetMachine(self.0) };
    }
}
