//! What a kernel is told about the memory that it reaches through stored pointers.

use engine::MemoryKind;
use runtime::{Command, IndirectAccess};

use super::Kernel;
use super::prelude::*;

pub fn set_execution_info(kernel: Handle<Kernel>, name: u32, size: usize, value: In<u8>) -> Result {
    let kernel = kernel.get()?;
    match name {
        CL_KERNEL_EXEC_INFO_SVM_PTRS | CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL => {
            require!(size.is_multiple_of(8), CL_INVALID_VALUE, "{size} bytes are no list of pointers");
            require!(size == 0 || !value.is_null(), CL_INVALID_VALUE, "`param_value` is null");
            let pointers = value.cast().list(size / 8, "param_value")?;
            kernel.declared.lock().lists[usize::from(name != CL_KERNEL_EXEC_INFO_SVM_PTRS)] = pointers;
            Ok(())
        }
        CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM if value.required("param_value")?.read()? != 0 => {
            Err(CL_INVALID_OPERATION.because("the device cannot reach the host's ordinary memory"))
        }
        CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM => Ok(()),
        CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL..CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL => {
            let kind = (name - CL_KERNEL_EXEC_INFO_INDIRECT_HOST_ACCESS_INTEL) as usize;
            kernel.declared.lock().kinds[kind] = value.required("param_value")?.read()? != 0;
            Ok(())
        }
        _ => Err(CL_INVALID_VALUE.because(format!("{name:#x} is not a kind of execution information"))),
    }
}

/// Holds a launch to what its kernel has been told so far.
pub fn confine(command: Command, kernel: &Kernel) -> Command {
    let declared = kernel.declared.lock();
    let kinds = declared.kinds.map(|is_declared| is_declared || !kernel.is_confined);
    ffi::runtime().confine(command, IndirectAccess { kinds, listed: &declared.lists.concat(), advice: how_to_declare })
}

fn how_to_declare(kind: MemoryKind) -> String {
    let flag = format!("CL_KERNEL_EXEC_INFO_INDIRECT_{}_ACCESS_INTEL", kind.name().to_uppercase());
    let otherwise = match kind {
        MemoryKind::Shared => "; list SVM under CL_KERNEL_EXEC_INFO_SVM_PTRS",
        MemoryKind::Device => "; a buffer has to be an argument",
        MemoryKind::Host | MemoryKind::Variable => "",
    };
    format!("with clSetKernelExecInfo, list USM under CL_KERNEL_EXEC_INFO_USM_PTRS_INTEL or set {flag}{otherwise}")
}
