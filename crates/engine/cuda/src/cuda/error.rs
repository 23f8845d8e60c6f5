//! Why a call of the driver fails, and whose fault that is.

use std::ffi::CStr;
use std::ptr;

use cudarc::driver::sys::CUresult::{self, *};
use protocol::{Blame, Finding};

use super::calls::{self, Code};

/// What a kernel's own code can do to its context.
const FAULTS_OF_A_KERNEL: [CUresult; 8] = [
    CUDA_ERROR_ILLEGAL_ADDRESS,
    CUDA_ERROR_MISALIGNED_ADDRESS,
    CUDA_ERROR_INVALID_ADDRESS_SPACE,
    CUDA_ERROR_HARDWARE_STACK_ERROR,
    CUDA_ERROR_ILLEGAL_INSTRUCTION,
    CUDA_ERROR_INVALID_PC,
    CUDA_ERROR_ASSERT,
    CUDA_ERROR_LAUNCH_FAILED,
];
/// What the machine can do to it.
const FAULTS_OF_THE_MACHINE: [CUresult; 5] = [
    CUDA_ERROR_LAUNCH_TIMEOUT,
    CUDA_ERROR_ECC_UNCORRECTABLE,
    CUDA_ERROR_NVLINK_UNCORRECTABLE,
    CUDA_ERROR_EXTERNAL_DEVICE,
    CUDA_ERROR_CONTEXT_IS_DESTROYED,
];
/// The same, from later than the headers that cudarc follows here: `CONTAINED`, `TENSOR_MEMORY_LEAK` and
/// `MPS_CLIENT_TERMINATED`.
const NEWER_FAULTS: [Code; 3] = [Code(226), Code(721), Code(810)];

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("{}", describe(*.0))]
    Driver(Code),
    #[error("{0}")]
    Other(#[from] protocol::Error),
}

pub type Result<T> = std::result::Result<T, Error>;

impl Error {
    fn is_any_of(&self, known: &[CUresult]) -> bool {
        matches!(self, Error::Driver(code) if code.is_any_of(known))
    }

    /// The driver sees only our calls and our code, so what it finds wrong with those is our bug.
    pub fn blame(&self) -> Blame {
        let is_misuse = self.is_any_of(&[CUDA_ERROR_INVALID_PTX, CUDA_ERROR_INVALID_VALUE, CUDA_ERROR_INVALID_HANDLE]);
        match self {
            Error::Other(error) => error.blame,
            Error::Driver(_) if is_misuse || self.is_crash() => Blame::Bug,
            Error::Driver(_) => Blame::Gap,
        }
    }

    /// For work that has no way to pass an error on.
    pub fn finding(&self, doing: &str) -> Finding {
        self.blame().finding(format!("the NVIDIA GPU failed in {doing}: {self}"))
    }

    pub fn is_out_of_memory(&self) -> bool {
        self.is_any_of(&[CUDA_ERROR_OUT_OF_MEMORY])
    }

    /// Whether a kernel has done something that the GPU forbids.
    pub fn is_crash(&self) -> bool {
        self.is_any_of(&FAULTS_OF_A_KERNEL)
    }

    /// Whether every later call fails too, so that the process has lost the GPU and its memory.
    pub fn is_sticky(&self) -> bool {
        let is_newer = matches!(self, Error::Driver(code) if NEWER_FAULTS.contains(code));
        self.is_crash() || self.is_any_of(&FAULTS_OF_THE_MACHINE) || is_newer
    }
}

fn describe(code: Code) -> String {
    let mut text = ptr::null();
    // SAFETY: on success the driver gives a static C string.
    let known = unsafe { check(calls::cuGetErrorString(code, &mut text)).map(|()| CStr::from_ptr(text)) };
    known.map_or(format!("error {}", code.0), |text| text.to_string_lossy().into_owned())
}

pub fn check(code: Code) -> Result<()> {
    if code.is_any_of(&[CUDA_SUCCESS]) { Ok(()) } else { Err(Error::Driver(code)) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_ends_the_context_is_sticky_and_only_a_kernels_fault_is_a_crash() {
        let sorted = |number| Some(Error::Driver(Code(number))).map(|error| (error.is_sticky(), error.is_crash()));
        for number in [700, 710, 714, 715, 716, 717, 718, 719] {
            assert_eq!(sorted(number), Some((true, true)), "{number}");
        }
        for number in [214, 220, 226, 702, 721, 810, 911] {
            assert_eq!(sorted(number), Some((true, false)), "{number}");
        }
        for number in [1, 2, 218, 600, 701] {
            assert_eq!(sorted(number), Some((false, false)), "{number}");
        }
    }
}
