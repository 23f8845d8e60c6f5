//! Finds the runtime's own definition of a function that is wrapped.

use std::ffi::CStr;
use std::ops::Range;

use sys::unwind::Position;
use sys::{interpose, library};

use crate::table::DPCPP;

pub struct Original<F> {
    pub function: F,
    /// Where its library lies.
    runtime: Range<usize>,
}

impl<F: Copy> Original<F> {
    /// # Safety
    /// `F` is a pointer to a function that can be called as the one of that name.
    pub unsafe fn find(name: &CStr) -> Option<Original<F>> {
        let holder = |address| library::loaded().into_iter().find(|library| library.addresses.contains(&address));
        // A runtime that was loaded privately is not behind the preloaded library, and may have been renamed.
        let address = interpose::original(name)
            .or_else(|| DPCPP.loaded().find_map(|it| it.symbol(name)))
            .or_else(|| holder(caller()?)?.symbol(name))?;
        // SAFETY: the caller vouches for the type.
        Some(Original { function: unsafe { library::function(address) }, runtime: holder(address)?.addresses })
    }

    /// Whether the call in progress comes from outside the runtime.
    pub fn is_called_by_program(&self) -> bool {
        caller().is_some_and(|caller| !self.runtime.contains(&caller))
    }
}

/// The innermost return address outside gpugrind.
fn caller() -> Option<usize> {
    Position::here().walk(&mut [0; 32]).iter().copied().find(|frame| !library::is_own(*frame))
}
