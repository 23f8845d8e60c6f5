//! The file that holds one saved launch. `docs/replay.md` describes its format.
//!
//! The driver writes the [`Launch`] and its parts, and the launcher adds the [`Host`]. A reader trusts nothing: the
//! checksums show damage, and [`Capture::read`] then holds every number against the others, so that whoever gets a
//! [`Capture`] can index and allocate by it. What only a kernel can tell, such as the kinds of its arguments, is the
//! replay's to check.
//!
//! These types are the format. A field may be added with a default; any other change needs a new [`VERSION`], and a way
//! to read the old one.

#![forbid(unsafe_code)]

mod host;
mod launch;
mod parts;
mod validate;

pub use host::Host;
pub use launch::*;
pub use parts::{Part, VERSION, Writer, append_host};

/// Why a file cannot be replayed.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// It does not begin as one.
    #[error("not a launch that --capture has saved")]
    Foreign,
    /// It has that version.
    #[error("saved by a newer gpugrind, in version {0} of the format; this one reads up to version {VERSION}")]
    Newer(u32),
    /// In what way.
    #[error("the file is damaged: {0}")]
    Damaged(String),
    /// The address and the size of an allocation.
    #[error("there is no place at {0:#x} for its allocation of {1} bytes; the file is damaged, or memory is short")]
    NoPlace(u64, u64),
    /// Its size and the limit, in bytes.
    #[error("its launch has {0} bytes of memory, and the limit is {1}; --capture-limit raises it")]
    TooLarge(u64, u64),
}

/// A whole file, whose large parts are still packed.
pub struct Capture<'a> {
    /// What ran.
    pub launch: Launch,
    /// What was around it.
    pub host: Host,
    parts: Vec<Part<'a>>,
}

impl<'a> Capture<'a> {
    /// Refuses one whose allocations have more than `most_bytes` in all.
    pub fn read(file: &'a [u8], most_bytes: u64) -> Result<Capture<'a>, Error> {
        let mut parts = parts::split(file)?;
        let (Some(host), Some(launch)) = (parts.pop(), parts.pop()) else {
            return Err(Error::Damaged("it lacks a part".into()));
        };
        let capture = Capture { launch: launch.json()?, host: host.json()?, parts };
        let bytes = capture.launch.memory_bytes();
        if bytes > most_bytes {
            return Err(Error::TooLarge(bytes, most_bytes));
        }
        validate::capture(&capture).map_err(|flaw| Error::Damaged(flaw.into()))?;
        Ok(capture)
    }

    /// The bytes of a part that the launch names.
    pub fn unpack(&self, part: PartId) -> Result<Vec<u8>, Error> {
        self.parts.get(part).ok_or(Error::Damaged("it lacks a part".into()))?.unpack()
    }
}
