//! The answers of the `clGet...Info` functions.

use ffi::{Handle, require};

use super::api::{Out, Result};
use super::constants::CL_INVALID_VALUE;

pub enum Info {
    Bytes(Vec<u8>),
    /// The caller passes pointers, and each gets these bytes.
    Scattered(Vec<Vec<u8>>),
    /// The caller's room says how many dimensions it wants.
    Sizes([u64; 3]),
}

/// The last three parameters of a query.
pub struct Room {
    pub size: usize,
    pub value: Out<u8>,
    pub size_ret: Out<usize>,
}

impl Room {
    pub fn fill(self, info: Info) -> Result {
        let needed = match &info {
            Info::Bytes(bytes) => bytes.len(),
            Info::Scattered(parts) => parts.len() * size_of::<usize>(),
            Info::Sizes(_) => self.size.clamp(8, 24),
        };
        let size = self.size;
        let fits = self.value.is_null() || needed <= size;
        require!(fits, CL_INVALID_VALUE, "the answer has {needed} bytes, but there is room for {size}");
        match info {
            Info::Bytes(bytes) => self.value.write_all(&bytes),
            Info::Sizes(sizes) => self.value.write_all(&sizes.map(u64::to_ne_bytes).concat()[..needed]),
            Info::Scattered(parts) => {
                // SAFETY: only the query for a program's binaries answers so, and its caller has to pass pointers.
                let pointers = unsafe { self.value.assume::<Out<u8>>() };
                let targets = (0..parts.len()).filter_map(|index| pointers.get(index));
                targets.zip(&parts).for_each(|(target, part)| target.write_all(part));
            }
        }
        self.size_ret.write_if_wanted(needed);
        Ok(())
    }
}

impl Info {
    /// Programs ask for what other versions and vendors define, so this is no finding.
    pub fn unknown() -> Result<Info> {
        Err(CL_INVALID_VALUE.into())
    }

    pub fn list<T: Into<Info>>(values: impl IntoIterator<Item = T>) -> Info {
        let bytes = |value: T| match value.into() {
            Info::Bytes(bytes) => bytes,
            Info::Scattered(_) | Info::Sizes(_) => unreachable!("these are whole answers"),
        };
        Info::Bytes(values.into_iter().flat_map(bytes).collect())
    }
}

macro_rules! numbers {
    ($($type:ty),*) => {$(
        impl From<$type> for Info {
            fn from(value: $type) -> Info {
                Info::Bytes(value.to_ne_bytes().to_vec())
            }
        }
    )*};
}
numbers!(u8, i32, u32, u64, usize);

impl From<bool> for Info {
    fn from(value: bool) -> Info {
        u32::from(value).into()
    }
}

impl From<&str> for Info {
    fn from(text: &str) -> Info {
        Info::Bytes([text.as_bytes(), &[0]].concat())
    }
}

impl From<String> for Info {
    fn from(text: String) -> Info {
        text.as_str().into()
    }
}

impl<T> From<Handle<T>> for Info {
    fn from(handle: Handle<T>) -> Info {
        handle.bits().into()
    }
}

pub struct NameVersion<'a>(pub &'a str, pub u32);

impl From<NameVersion<'_>> for Info {
    fn from(NameVersion(name, version): NameVersion) -> Info {
        let mut bytes = [&version.to_ne_bytes(), name.as_bytes()].concat();
        bytes.resize(4 + 64, 0);
        Info::Bytes(bytes)
    }
}

pub const fn version(major: u32, minor: u32) -> u32 {
    major << 22 | minor << 12
}
