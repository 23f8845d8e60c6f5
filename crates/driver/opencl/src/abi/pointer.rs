//! The program's pointers.
//!
//! Only a C caller can make one that is not null, and the API obliges it to point at as many values as the call
//! says. That is the reason for every `unsafe` block here.

use std::ffi::CStr;

use super::CL_INVALID_VALUE;
use crate::failure::{Result, require};

/// A pointer that is passed on and not read.
pub type Address = u64;

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct In<T: Copy>(*const T);

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Out<T: Copy>(*mut T);

impl<T: Copy> In<T> {
    pub const NULL: In<T> = In(std::ptr::null());

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    pub fn address(self) -> Address {
        self.0 as Address
    }

    pub fn cast<U: Copy>(self) -> In<U> {
        In(self.0.cast())
    }

    /// An element of an array, unless there is no array.
    pub fn get(self, index: usize) -> Option<T> {
        // SAFETY: see the module's comment.
        (!self.is_null()).then(|| unsafe { self.0.add(index).read_unaligned() })
    }

    /// `name` is the parameter's.
    pub fn read(self, name: &str) -> Result<T> {
        self.get(0).ok_or_else(|| CL_INVALID_VALUE.because(format!("`{name}` is null")))
    }

    pub fn to_vec(self, count: usize, name: &str) -> Result<Vec<T>> {
        require!(count == 0 || !self.is_null(), CL_INVALID_VALUE, "`{name}` is null");
        Ok((0..count).filter_map(|index| self.get(index)).collect())
    }
}

impl In<u64> {
    /// The names and values of a list of properties, which ends with a zero.
    pub fn properties(self) -> Vec<[u64; 2]> {
        let pair = |index: usize| Some([self.get(2 * index).filter(|name| *name != 0)?, self.get(2 * index + 1)?]);
        (0..).map_while(pair).collect()
    }

    /// The list as the program gave it.
    pub fn whole_list(self) -> Vec<u64> {
        self.properties().into_iter().flatten().chain((!self.is_null()).then_some(0)).collect()
    }
}

impl In<u8> {
    pub fn bytes(self, count: usize, name: &str) -> Result<Vec<u8>> {
        require!(!self.is_null(), CL_INVALID_VALUE, "`{name}` is null");
        // SAFETY: see the module's comment.
        Ok(unsafe { std::slice::from_raw_parts(self.0, count) }.to_vec())
    }

    pub fn text(self) -> Option<String> {
        // SAFETY: see the module's comment.
        (!self.is_null()).then(|| unsafe { CStr::from_ptr(self.0.cast()) }.to_string_lossy().into_owned())
    }
}

impl<T: Copy> Out<T> {
    pub const NULL: Out<T> = Out(std::ptr::null_mut());

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    pub fn as_input<U: Copy>(self) -> In<U> {
        In(self.0.cast_const().cast())
    }

    /// Does nothing if the pointer is null, by which a caller says that it does not want the value.
    pub fn write(self, value: T) {
        self.write_all(&[value]);
    }

    pub fn write_all(self, values: &[T]) {
        if !self.is_null() {
            // SAFETY: see the module's comment.
            unsafe { self.0.cast::<u8>().copy_from(values.as_ptr().cast(), size_of_val(values)) };
        }
    }

    /// Answers a query for as many values as there is room for, and for their number.
    pub fn write_list(self, room: u32, count: Out<u32>, values: &[T]) -> Result {
        require!(room > 0 || self.is_null(), CL_INVALID_VALUE, "there is a list to fill, but it has 0 entries");
        self.write_all(&values[..values.len().min(room as usize)]);
        count.write(values.len() as u32);
        Ok(())
    }
}
