//! The program's pointers.
//!
//! Only a C caller can make one that is not null, and the API obliges it to point at as many values as the call
//! says. That is the reason for every `unsafe` block here.

use std::ffi::CStr;

use super::Code;
use crate::failure::{Failure, Result};

/// A pointer that is passed on and not read.
pub type Address = u64;

/// A structure that no function here looks into.
#[derive(Clone, Copy)]
pub enum Opaque {}

#[repr(transparent)]
pub struct In<T>(*const T);

/// Also for what is both read and written.
#[repr(transparent)]
pub struct Out<T>(*mut T);

macro_rules! nullable {
    ($($pointer:ident),*) => {$(
        impl<T> Clone for $pointer<T> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<T> Copy for $pointer<T> {}

        impl<T> Default for $pointer<T> {
            fn default() -> Self {
                $pointer(std::ptr::null_mut())
            }
        }

        impl<T: Copy> $pointer<T> {
            pub fn is_null(self) -> bool {
                self.0.is_null()
            }

            /// An element of an array. Null stays null.
            pub fn at(self, index: usize) -> Self {
                if self.is_null() { self } else { $pointer(self.0.wrapping_add(index)) }
            }

            pub fn read(self) -> Result<T> {
                self.check()?;
                // SAFETY: see the module's comment.
                Ok(unsafe { self.0.read_unaligned() })
            }

            pub fn check(self) -> Result {
                if self.is_null() { Err(null()) } else { Ok(()) }
            }
        }
    )*};
}
nullable!(In, Out);

fn null() -> Failure {
    Failure::misuse(Code::ErrorInvalidNullPointer, "a pointer that is required is null")
}

impl<T: Copy> In<T> {
    pub fn address(self) -> Address {
        self.0 as Address
    }

    pub fn to_vec(self, count: usize) -> Result<Vec<T>> {
        (0..count).map(|index| self.at(index).read()).collect()
    }
}

impl In<u8> {
    pub fn of(text: &CStr) -> In<u8> {
        In(text.as_ptr().cast())
    }

    pub fn at_address(address: Address) -> In<u8> {
        In(address as *const u8)
    }

    pub fn bytes(self, count: usize) -> Result<Vec<u8>> {
        self.check()?;
        // SAFETY: see the module's comment.
        Ok(unsafe { std::slice::from_raw_parts(self.0, count) }.to_vec())
    }

    pub fn text(self) -> Result<String> {
        self.check()?;
        // SAFETY: see the module's comment.
        Ok(unsafe { CStr::from_ptr(self.0.cast()) }.to_string_lossy().into_owned())
    }
}

impl<T: Copy> Out<T> {
    pub fn for_reading(self) -> In<T> {
        In(self.0)
    }

    pub fn write(self, value: T) -> Result {
        self.check()?;
        // SAFETY: see the module's comment.
        unsafe { self.0.write_unaligned(value) };
        Ok(())
    }

    pub fn write_if_wanted(self, value: T) -> Result {
        if self.is_null() { Ok(()) } else { self.write(value) }
    }

    /// Answers a query that asks first for the number of values, with no room or no array, and then for the values.
    pub fn write_list(self, count: Out<u32>, values: &[T]) -> Result {
        self.list_with(count, values, Out::write)
    }

    fn list_with(self, count: Out<u32>, values: &[T], write: fn(Out<T>, T) -> Result) -> Result {
        let room = count.read()? as usize;
        if room == 0 || self.is_null() {
            return count.write(values.len() as u32);
        }
        values.iter().take(room).enumerate().try_for_each(|(index, value)| write(self.at(index), *value))?;
        count.write(values.len().min(room) as u32)
    }
}

impl Out<u8> {
    pub fn at_text(text: In<u8>) -> Out<u8> {
        Out(text.0.cast_mut())
    }

    /// The same protocol as [`Out::write_list`], for bytes.
    pub fn write_bytes(self, size: Out<usize>, bytes: &[u8]) -> Result {
        let room = if self.is_null() { 0 } else { size.read()? };
        bytes.iter().take(room).enumerate().try_for_each(|(index, byte)| self.at(index).write(*byte))?;
        size.write(if room == 0 { bytes.len() } else { bytes.len().min(room) })
    }

    /// A text that is cut short still ends with a zero.
    pub fn write_text(self, size: Out<usize>, text: &str) -> Result {
        let room = if self.is_null() { 0 } else { size.read()? };
        let kept = if room == 0 { text.len() } else { text.len().min(room - 1) };
        self.write_bytes(size, &[&text.as_bytes()[..kept], &[0]].concat())
    }
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Header {
    pub stype: u32,
    next: Out<Header>,
}

/// # Safety
/// The structure begins with a [`Header`].
pub unsafe trait Extensible: Copy {
    const TYPE: u32;
}

impl Header {
    pub fn next_address(self) -> Address {
        self.next.0 as Address
    }

    /// The structure of that type in the chain that follows.
    pub fn extension<T: Extensible>(self) -> Option<Out<T>> {
        self.link(T::TYPE).map(|link| Out(link.0.cast()))
    }

    pub fn is_followed_by(self, stype: u32) -> bool {
        self.link(stype).is_some()
    }

    fn link(self, stype: u32) -> Option<Out<Header>> {
        let mut chain = std::iter::successors(Some(self.next), |link| link.read().ok().map(|header| header.next));
        chain.find(|link| link.read().is_ok_and(|header| header.stype == stype))
    }
}

impl<T: Extensible> In<T> {
    pub fn header(self) -> Result<Header> {
        In::<Header>(self.0.cast()).read()
    }
}

impl<T: Extensible> Out<T> {
    pub fn header(self) -> Result<Header> {
        Out::<Header>(self.0.cast()).read()
    }

    /// Writes all but the header, which is the caller's.
    pub fn answer(self, value: T) -> Result {
        let header = self.header()?;
        self.write(value)?;
        Out::<Header>(self.0.cast()).write(header)
    }

    pub fn answer_list(self, count: Out<u32>, values: &[T]) -> Result {
        self.list_with(count, values, Out::answer)
    }
}

/// A text in an array of its own.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Name([u8; 256]);

impl Name {
    pub fn text(&self) -> String {
        CStr::from_bytes_until_nul(&self.0).unwrap_or_default().to_string_lossy().into_owned()
    }
}

impl Default for Name {
    fn default() -> Name {
        Name([0; 256])
    }
}

impl From<&str> for Name {
    fn from(text: &str) -> Name {
        let mut name = Name::default();
        name.0[..255].iter_mut().zip(text.bytes()).for_each(|(slot, byte)| *slot = byte);
        name
    }
}
