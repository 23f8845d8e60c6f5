//! Finds the SPIR-V among the device images of an executable or a library.
//!
//! The linker puts the images for one target into one section, with zeros between them. The table of their lengths
//! holds addresses that only a loader resolves, but each kind of image also says itself where it ends.

use std::io::Read;

use anyhow::{Context, Result, bail, ensure};
use object::{Object, ObjectSection};
use quirks::dpcpp::{BUNDLE_PREFIX, Form};
use quirks::libomptarget;
use quirks::ocloc::{self, Lack};
use ruzstd::decoding::StreamingDecoder;

const SPIRV_MAGIC: u32 = 0x0723_0203;
const SPIRV_HEADER_BYTES: usize = 20;
const ZSTD_MAGIC: u32 = 0xfd2f_b528;
/// What the compressed images of one file may come to.
const MOST_BYTES: u64 = 2 << 30;

/// The modules of the images in that form. There are none if the file has no such target.
pub fn modules(file: &[u8], form: Form) -> Result<Vec<Vec<u8>>> {
    let (mut modules, mut room) = (Vec::new(), MOST_BYTES);
    for section in object::File::parse(file)?.sections() {
        if section.name().ok().and_then(|name| name.strip_prefix(BUNDLE_PREFIX)).map(Form::of_target) != Some(form) {
            continue;
        }
        let mut rest = section.data()?;
        while let Some(start) = rest.iter().position(|byte| *byte != 0) {
            rest = &rest[start..];
            if rest.starts_with(&ZSTD_MAGIC.to_le_bytes()) {
                modules.push(module(&decompress(&mut rest, &mut room)?)?);
            } else {
                let length = spirv_length(rest).or_else(|| ocloc::length(rest)).unwrap_or(rest.len());
                modules.push(module(&rest[..length])?);
                rest = &rest[length..];
            }
        }
    }
    Ok(modules)
}

/// The modules of OpenMP's `target` regions.
pub fn region_modules(file: &[u8]) -> Result<Vec<Vec<u8>>> {
    let mut modules = Vec::new();
    for section in object::File::parse(file)?.sections() {
        if section.name().is_ok_and(|name| name.starts_with(libomptarget::BUNDLE_PREFIX)) {
            for image in libomptarget::images(section.data()?).context("the images of its regions are damaged")? {
                modules.push(module(image)?);
            }
        }
    }
    Ok(modules)
}

/// Whether a whole file is one image.
pub fn is_image(file: &[u8]) -> bool {
    is_spirv(file) || ocloc::embedded(file) != Err(Lack::Foreign)
}

/// The SPIR-V that an image is or holds.
pub fn module(image: &[u8]) -> Result<Vec<u8>> {
    match ocloc::embedded(image) {
        _ if is_spirv(image) => Ok(image.to_vec()),
        Ok(embedded) => Ok(embedded.spirv.to_vec()),
        Err(Lack::Stripped) => {
            bail!("its kernels were compiled ahead of time without their SPIR-V; {}", ocloc::REBUILD)
        }
        Err(Lack::Damaged) => bail!("a binary for a GPU is cut short or damaged"),
        Err(Lack::Foreign) => bail!("its kernels are not SPIR-V; if it is an object file, link it first"),
    }
}

fn is_spirv(image: &[u8]) -> bool {
    image.starts_with(&SPIRV_MAGIC.to_le_bytes()) || image.starts_with(&SPIRV_MAGIC.to_be_bytes())
}

/// Neither zero nor the start of another image is an instruction.
fn spirv_length(bytes: &[u8]) -> Option<usize> {
    let word_at = |at: usize| bytes.get(at..)?.first_chunk().map(|word| u32::from_le_bytes(*word));
    let mut end = (word_at(0)? == SPIRV_MAGIC).then_some(SPIRV_HEADER_BYTES)?;
    while let Some(word) = word_at(end).filter(|word| word >> 16 != 0 && ![SPIRV_MAGIC, ZSTD_MAGIC].contains(word)) {
        end += 4 * (word >> 16) as usize;
    }
    Some(end.min(bytes.len()))
}

/// Takes one frame off `rest`, and its size off `room`.
fn decompress(rest: &mut &[u8], room: &mut u64) -> Result<Vec<u8>> {
    const DAMAGED: &str = "a compressed image is damaged";
    let mut image = Vec::new();
    *room -= StreamingDecoder::new(rest).context(DAMAGED)?.take(*room).read_to_end(&mut image).context(DAMAGED)? as u64;
    ensure!(*room > 0, "its compressed images come to more than {} GiB", MOST_BYTES >> 30);
    Ok(image)
}
