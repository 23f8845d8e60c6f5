//! The outer form: a header, parts that are each packed and have a checksum, and an end.

use std::io::{self, Write};

use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::{Error, Host, Launch, PartId, VERSION};

const MAGIC: &[u8] = b"gpugrind capture";
const END: &[u8] = b"end\n";
/// No part is more than this many times its packed size, since that is the most that LZ4 can do.
const HIGHEST_RATIO: u64 = 255;
/// Of the JSON, and of a module.
pub const LARGEST_DESCRIPTION: u64 = 1 << 30;

/// Some bytes, as the file has them.
#[derive(Clone, Copy)]
pub struct Part<'a> {
    /// Once it is unpacked.
    pub size: u64,
    packed: &'a [u8],
}

fn damaged<T>(how: impl Into<String>) -> Result<T, Error> {
    Err(Error::Damaged(how.into()))
}

pub fn split(file: &[u8]) -> Result<Vec<Part<'_>>, Error> {
    const SHORT: &str = "it is cut short";
    let Some((version, mut rest)) = file.strip_prefix(MAGIC).ok_or(Error::Foreign)?.split_first_chunk() else {
        return damaged(SHORT);
    };
    match u32::from_le_bytes(*version) {
        0 => return damaged("it has no version"),
        1..=VERSION => {}
        newer => return Err(Error::Newer(newer)),
    }
    let mut parts = Vec::new();
    while rest != END {
        let Some((&[length, size, checksum], _)) =
            rest.split_off(..24).and_then(|head| head.as_chunks().0.split_first_chunk())
        else {
            return damaged(SHORT);
        };
        let [length, size, checksum] = [length, size, checksum].map(u64::from_le_bytes);
        let Some(packed) = rest.split_off(..length as usize) else { return damaged(SHORT) };
        if xxh3_64_with_seed(packed, size) != checksum || size > HIGHEST_RATIO * length {
            return damaged(format!("part {} fails its checksum", parts.len()));
        }
        parts.push(Part { size, packed });
    }
    Ok(parts)
}

impl Part<'_> {
    pub(crate) fn unpack(self) -> Result<Vec<u8>, Error> {
        match lz4_flex::block::decompress(self.packed, self.size as usize) {
            Ok(bytes) if bytes.len() as u64 == self.size => Ok(bytes),
            _ => damaged("a part cannot be unpacked"),
        }
    }

    pub(crate) fn json<T: DeserializeOwned>(self) -> Result<T, Error> {
        if self.size > LARGEST_DESCRIPTION {
            return damaged("a description has more than 1 GiB");
        }
        serde_json::from_slice(&self.unpack()?).or_else(|error| damaged(error.to_string()))
    }
}

fn write_part(out: &mut impl Write, bytes: &[u8]) -> io::Result<()> {
    let (packed, size) = (lz4_flex::block::compress(bytes), bytes.len() as u64);
    out.write_all([packed.len() as u64, size, xxh3_64_with_seed(&packed, size)].map(u64::to_le_bytes).as_flattened())?;
    out.write_all(&packed)
}

/// Writes all of a file but its [host](append_host).
pub struct Writer<W> {
    out: W,
    parts: usize,
}

impl<W: Write> Writer<W> {
    /// Writes the header.
    pub fn new(mut out: W) -> io::Result<Writer<W>> {
        out.write_all(&[MAGIC, &VERSION.to_le_bytes()].concat())?;
        Ok(Writer { out, parts: 0 })
    }

    /// Adds a part for the launch to name.
    pub fn part(&mut self, bytes: &[u8]) -> io::Result<PartId> {
        write_part(&mut self.out, bytes)?;
        self.parts += 1;
        Ok(self.parts - 1)
    }

    /// Adds the launch, and gives the output back.
    pub fn finish(mut self, launch: &Launch) -> io::Result<W> {
        self.part(&serde_json::to_vec(launch)?)?;
        Ok(self.out)
    }
}

/// Completes what a [`Writer`] has written.
pub fn append_host(mut out: impl Write, host: &Host) -> io::Result<()> {
    write_part(&mut out, &serde_json::to_vec(host)?)?;
    out.write_all(END)
}
