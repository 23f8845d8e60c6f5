//! Compiles the code that runs beside kernels on the GPU to bitcode, with a header of all that it shares with Rust.

#[path = "src/abi/mod.rs"]
pub mod abi;
#[path = "src/symbols.rs"]
#[expect(dead_code, reason = "the device's code does not name the kernel")]
mod symbols;

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use abi::Header;
use ir::image::{Encoding, Format, Word, sampler};
use ir::{address, shadow};

const COMMON: &str = "--target=nvptx64-nvidia-cuda -march=sm_70 --cuda-feature=+ptx70 -nogpulib -O2 -Wall -emit-llvm";
const FOR_CPP: &str = "-c -std=c++23 -ffreestanding -fno-exceptions -fno-strict-aliasing -fno-convergent-functions \
                       -Werror -Wno-deprecated-volatile";
const FOR_OPENCL: &str = "-c -cl-std=CL1.2 -Xclang -mlink-builtin-bitcode -Xclang";

fn main() -> Result<(), Box<dyn Error>> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    println!("cargo::rerun-if-changed=device");
    println!("cargo::rerun-if-env-changed=LLVM_SYS_221_PREFIX");
    let prefix = PathBuf::from(env::var("LLVM_SYS_221_PREFIX").unwrap_or("/usr/lib/llvm-22".into()));
    let (clang, libclc) = (prefix.join("bin/clang"), Path::new("/usr/lib/clc/nvptx64--.bc"));
    if let Some(missing) = [&clang, libclc].into_iter().find(|path| !path.exists()) {
        let choice = "install clang-22 and libclc-22, or leave the engine out with `-p gpugrind --no-default-features`";
        println!("cargo::error=the CUDA engine needs {}: {choice}", missing.display());
        return Ok(());
    }
    fs::write(out.join("abi.hpp"), header())?;
    let run = |command: &mut Command, name: &str| {
        let output = command.args(COMMON.split(' ')).arg("-o").arg(out.join(name)).output()?;
        let log = String::from_utf8_lossy(&output.stderr);
        Ok::<_, Box<dyn Error>>(output.status.success().then_some(()).ok_or_else(|| log.into_owned())?)
    };
    run(Command::new(&clang).args(FOR_CPP.split(' ')).arg("-I").arg(&out).arg("device/runtime.cpp"), "runtime.bc")?;
    run(Command::new(&clang).args(FOR_OPENCL.split(' ')).arg(libclc).arg("device/math.cl"), "math.bc")
}

/// What the device's code has in common with Rust: all of `abi`, the names of symbols, and the conventions of `ir`.
fn header() -> String {
    let mut header = abi::header();
    add_addresses(&mut header);
    add_samplers(&mut header);
    add_formats(&mut header);
    add_shadows(&mut header);
    header.constant("SHARED_ALIGNMENT", symbols::SHARED_ALIGNMENT);
    // These are macros, since the name of a symbol has to be a literal.
    let names =
        [("STATE", symbols::STATE_SYMBOL), ("SHARED", symbols::SHARED_SYMBOL), ("ITEMS", symbols::ITEMS_SYMBOL)];
    header.0.extend(names.map(|(name, symbol)| format!("#define {name}_SYMBOL {symbol:?}\n")));
    header.0
}

fn add_addresses(header: &mut Header) {
    header.constant("NULL_PAGES", address::NULL_PAGES);
    header.constant("SPACE_BITS", address::SPACE_BITS);
    header.constant("SLOT_BITS", address::SLOT_BITS);
    header.constant("LOCAL_SPACE", address::LOCAL);
    header.constant("PRIVATE_SPACE", address::PRIVATE);
    header.constant("START_IN_SLOT", address::of(0, 0));
}

fn add_shadows(header: &mut Header) {
    header.constant("COMPUTED", shadow::COMPUTED);
    header.constant("PATTERN_FACTOR", shadow::PATTERN_FACTOR);
    header.constant("PATTERN_FOLD", shadow::PATTERN_FOLD);
    header.constant("PATTERN_KEPT", shadow::PATTERN_KEPT);
    header.constant("PATTERN_SET", shadow::PATTERN_SET);
}

/// A sampler's bits, and the places of the operands that come before it in `Step::Locate`.
fn add_samplers(header: &mut Header) {
    header.constant("NORMALIZED", sampler::NORMALIZED as u32);
    header.constant("ADDRESSING", sampler::ADDRESSING as u32);
    header.constant("CLAMP", sampler::CLAMP as u32);
    header.constant("REPEAT", sampler::REPEAT as u32);
    header.constant("MIRRORED_REPEAT", sampler::MIRRORED_REPEAT as u32);
    header.constant("LINEAR", sampler::LINEAR as u32);
    let place = |wanted| Word::LAYOUT.iter().position(|word| *word == wanted).expect("the word is one of the layout");
    header.constant("SIZES_AT", place(Word::Width));
    header.constant("PITCHES_AT", place(Word::TexelBytes));
    header.constant("DIMENSIONS_AT", place(Word::Dimensions));
    header.constant("SAMPLER_AT", Word::LAYOUT.len());
}

/// The formats of images, as `Format` in `device/images.hpp` reads them.
fn add_formats(header: &mut Header) {
    const NUMBERS: usize = 16;
    let (mut channels, mut bits) = ([0_u32; NUMBERS], [0_u32; NUMBERS]);
    for format in Format::all() {
        channels[format.order as usize] = format.channels.iter().rfold(0, |all, &place| 16 * all + place as u32 + 1);
        bits[format.data_type as usize] = 8 * format.channel_bytes as u32;
    }
    let types = |encodings: &[Encoding]| {
        let formats = Format::all().filter(|format| encodings.contains(&format.encoding));
        formats.fold(0_u32, |mask, format| mask | 1 << format.data_type)
    };
    header.constant("FORMAT_NUMBERS", NUMBERS as u32);
    header.constant("CHANNELS_BY_ORDER", channels);
    header.constant("BITS_BY_TYPE", bits);
    header.constant("NORMALIZED_TYPES", types(&[Encoding::SignedNormalized, Encoding::UnsignedNormalized]));
    header.constant("SIGNED_TYPES", types(&[Encoding::SignedNormalized, Encoding::Signed]));
    header.constant("FLOAT_TYPES", types(&[Encoding::Float]));
    header.constant("INTENSITY", Format::INTENSITY);
    header.constant("LUMINANCE", Format::LUMINANCE);
}
