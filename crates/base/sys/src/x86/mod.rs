//! All that gpugrind knows of the x86-64 processor, but for the target of the code generator and its vector math.

pub(crate) mod frame;
pub mod instruction;
pub mod registers;
pub mod switch;
pub mod trampoline;

use std::arch::asm;

/// The widest vector instructions that this processor has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Vectors {
    /// 128 bits, which every processor has.
    Sse2,
    /// 256 bits.
    Avx2,
    /// 512 bits, with masks.
    Avx512,
}

impl Vectors {
    /// Asks the processor.
    pub fn of_host() -> Vectors {
        match (is_x86_feature_detected!("avx512f"), is_x86_feature_detected!("avx2")) {
            (true, _) => Vectors::Avx512,
            (false, true) => Vectors::Avx2,
            (false, false) => Vectors::Sse2,
        }
    }
}

/// Runs `work`, compiled for the widest vectors that the processor has. It has to be `#[inline(always)]`.
#[inline(always)]
pub fn with_wide_vectors<T>(work: impl FnOnce() -> T) -> T {
    #[target_feature(enable = "avx2")]
    fn with_avx2<T>(work: impl FnOnce() -> T) -> T {
        work()
    }
    #[target_feature(enable = "avx512f")]
    fn with_avx512<T>(work: impl FnOnce() -> T) -> T {
        work()
    }
    if is_x86_feature_detected!("avx512f") {
        // SAFETY: the processor has just said that it can.
        unsafe { with_avx512(work) }
    } else if is_x86_feature_detected!("avx2") {
        // SAFETY: the processor has just said that it can.
        unsafe { with_avx2(work) }
    } else {
        work()
    }
}

/// Runs `work` if the processor has 256-bit vectors and fused multiplication and addition, compiled for those. It has
/// to be `#[inline(always)]`.
#[inline(always)]
pub fn with_fused_vectors<T>(work: impl FnOnce() -> T) -> Option<T> {
    #[target_feature(enable = "avx2,fma")]
    fn with_both<T>(work: impl FnOnce() -> T) -> T {
        work()
    }
    // SAFETY: the processor has just said that it can.
    (is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma")).then(|| unsafe { with_both(work) })
}

/// Runs `work` with IEEE arithmetic. Programs built with fast math flush subnormal numbers on all their threads.
pub fn with_default_arithmetic<T>(work: impl FnOnce() -> T) -> T {
    struct Restore(u32);
    impl Drop for Restore {
        fn drop(&mut self) {
            // SAFETY: restores what the thread had.
            unsafe { asm!("ldmxcsr [{}]", in(reg) &self.0, options(nostack)) };
        }
    }
    let mut saved = Restore(0);
    // SAFETY: this is the state that Rust code assumes anyway.
    unsafe { asm!("stmxcsr [{}]", "ldmxcsr [{}]", in(reg) &mut saved.0, in(reg) &0x1f80u32, options(nostack)) };
    work()
}

/// Asks for the cache line at an address, which need not be mapped.
#[inline(always)]
pub fn prefetch(address: usize) {
    use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
    // SAFETY: a prefetch has no effect that a program can see, whatever the address.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(address as *const i8) }
}

/// An instruction that the optimiser leaves alone, so that a debugger can stop at it.
#[inline(always)]
pub fn nop() {
    // SAFETY: it does nothing.
    unsafe { asm!("nop", options(nostack)) };
}
