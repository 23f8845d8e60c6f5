//! Reads a whole file.

use crate::parts::{self, Part};
use crate::validate::{self, Whole};
use crate::{Error, Host, Launch, PartId};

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
        validate::whole(Whole { launch: &capture.launch, host: &capture.host, parts: &capture.parts })
            .map_err(|flaw| Error::Damaged(flaw.into()))?;
        Ok(capture)
    }

    /// The bytes of a part that the launch names.
    pub fn unpack(&self, part: PartId) -> Result<Vec<u8>, Error> {
        self.parts.get(part).ok_or(Error::Damaged("it lacks a part".into()))?.unpack()
    }
}
