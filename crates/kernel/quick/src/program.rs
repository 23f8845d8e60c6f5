//! One variant of a kernel as quick code.

use std::sync::atomic::{AtomicUsize, Ordering};

use codegen_cpu::Layout;

use crate::steps::Function;

/// What [`crate::entry`] runs, when its address is in [`codegen_cpu::abi::Group::program`].
pub struct Program {
    /// The first is the kernel.
    pub(crate) functions: Vec<Function>,
    /// The registers that hold constants, which all gangs share.
    pub(crate) constants: Vec<u8>,
    pub(crate) layout: Layout,
    pub(crate) keeps_shadows: bool,
    /// The entry of tuned code, or zero.
    pub(crate) successor: AtomicUsize,
}

impl Program {
    /// Makes each gang that starts from now on run tuned code. One that has started ends in quick code.
    ///
    /// # Safety
    /// `entry` is that of the same variant of the same kernel, and stays loaded.
    pub unsafe fn hand_over(&self, entry: usize) {
        self.successor.store(entry, Ordering::Release);
    }

    /// The entry that it has handed over to.
    #[inline]
    pub fn successor(&self) -> Option<usize> {
        Some(self.successor.load(Ordering::Acquire)).filter(|entry| *entry != 0)
    }
}
