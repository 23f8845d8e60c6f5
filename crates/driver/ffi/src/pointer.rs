//! The program's pointers.
//!
//! These types narrow what the body of an entry point can get wrong, but they do not make it sound. The compiler sees
//! to this much: safe code cannot make a pointer that is not null, turn an input into an output, or read bytes as a
//! pointer. So each comes from the caller of an entry point, which is `unsafe` to call: the API obliges that caller to
//! give null or as many values as the call says, for as long as it lasts. Being neither `Send` nor `Sync`, a pointer
//! cannot get into an object, a command or a static.
//!
//! The rest is trusted to the API crates' `calls`, although those have no `unsafe` in them. A pointer has neither a
//! length nor a lifetime, so a body has to
//!
//! - keep each index and length within what the API promises for that pointer: a count among the call's arguments, a
//!   size that the specification fixes, or an end that the data itself marks;
//! - not keep a pointer beyond the call in a thread-local.
//!
//! A mistake in either is undefined behaviour. The `unsafe` blocks here rest on the caller's promise and on these two
//! rules. A type for counts would not spare the first: it could not tell which pointer a count is for, and many
//! lengths are computed.

use std::ffi::CStr;
use std::marker::PhantomData;

use bytemuck::AnyBitPattern;

use crate::api::Api;
use crate::failure::{Failure, Status};

type Result<V, A> = std::result::Result<V, Failure<<A as Api>::Code>>;

/// A pointer that a body passes on, and does not read. A [`Command`](runtime::Command) may: see the rule there.
pub type Address = u64;

/// A pointer to values that a call of the API `A` reads.
#[repr(transparent)]
pub struct In<T, A>(*const T, PhantomData<A>);

/// A pointer to values that a call of the API `A` writes, and may read.
#[repr(transparent)]
pub struct Out<T, A>(*mut T, PhantomData<A>);

macro_rules! nullable {
    ($($pointer:ident),*) => {$(
        impl<T, A> Clone for $pointer<T, A> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<T, A> Copy for $pointer<T, A> {}

        impl<T, A> Default for $pointer<T, A> {
            fn default() -> Self {
                Self::NULL
            }
        }

        impl<T, A> $pointer<T, A> {
            /// What a caller gives for a parameter that it leaves out.
            pub const NULL: Self = $pointer(std::ptr::null_mut(), PhantomData);

            /// Whether the caller has left it out.
            pub fn is_null(self) -> bool {
                self.0.is_null()
            }

            /// The pointer as a number, from which there is no way back.
            pub fn address(self) -> Address {
                self.0 as Address
            }

            /// An element of an array. Null stays null.
            pub fn at(self, index: usize) -> Self {
                if self.is_null() { self } else { $pointer(self.0.wrapping_add(index), PhantomData) }
            }

            /// The same pointer to another type.
            ///
            /// # Safety
            /// The API obliges the caller to have a `U` there.
            pub unsafe fn assume<U>(self) -> $pointer<U, A> {
                $pointer(self.0.cast(), PhantomData)
            }
        }

        impl<T: Copy, A: Api> $pointer<T, A> {
            /// An element of an array, unless there is no array.
            pub fn get(self, index: usize) -> Option<T> {
                // SAFETY: see the module's comment.
                (!self.is_null()).then(|| unsafe { self.at(index).0.read_unaligned() })
            }

            /// The value, or a failure if the pointer is null.
            pub fn read(self) -> Result<T, A> {
                self.get(0).ok_or_else(null::<A>)
            }

            /// Fails if the pointer is null.
            pub fn check(self) -> Result<(), A> {
                if self.is_null() { Err(null::<A>()) } else { Ok(()) }
            }
        }
    )*};
}
nullable!(In, Out);

fn null<A: Api>() -> Failure<A::Code> {
    A::Code::NULL_POINTER.because("a pointer that is required is null")
}

impl<T: Copy, A: Api> In<T, A> {
    /// The pointer, or a failure that names the parameter if it is null.
    pub fn required(self, name: &str) -> Result<Self, A> {
        crate::require!(!self.is_null(), A::Code::NULL_POINTER, "`{name}` is null");
        Ok(self)
    }

    /// The values of an array, which may be null if there are none.
    pub fn to_vec(self, count: usize) -> Result<Vec<T>, A> {
        (0..count).map(|index| self.at(index).read()).collect()
    }

    /// The same, with a failure that names the parameter.
    pub fn list(self, count: usize, name: &str) -> Result<Vec<T>, A> {
        if count == 0 { Ok(Vec::new()) } else { self.required(name)?.to_vec(count) }
    }
}

impl<A: Api> In<u8, A> {
    /// Untyped bytes as numbers.
    pub fn cast<U: AnyBitPattern>(self) -> In<U, A> {
        In(self.0.cast(), PhantomData)
    }

    /// A copy of that many bytes, or a failure if the pointer is null.
    pub fn bytes(self, count: usize) -> Result<Vec<u8>, A> {
        self.check()?;
        // SAFETY: see the module's comment.
        Ok(unsafe { std::slice::from_raw_parts(self.0, count) }.to_vec())
    }

    /// A copy of the C string, or a failure if the pointer is null.
    pub fn text(self) -> Result<String, A> {
        self.check()?;
        // SAFETY: see the module's comment.
        Ok(unsafe { CStr::from_ptr(self.0.cast()) }.to_string_lossy().into_owned())
    }
}

impl<T: Copy, A: Api> Out<T, A> {
    /// The same pointer, without the right to write.
    pub fn as_input(self) -> In<T, A> {
        In(self.0, PhantomData)
    }

    /// Gives the caller a value, or fails if the pointer is null.
    pub fn write(self, value: T) -> Result<(), A> {
        self.check().map(|()| self.write_if_wanted(value))
    }

    /// Does nothing if the pointer is null, by which a caller says that it does not want the value.
    pub fn write_if_wanted(self, value: T) {
        self.write_all(&[value]);
    }

    /// Fills the start of an array, unless there is no array.
    pub fn write_all(self, values: &[T]) {
        if !self.is_null() {
            // SAFETY: see the module's comment.
            unsafe { self.0.cast::<u8>().copy_from(values.as_ptr().cast(), size_of_val(values)) };
        }
    }
}
