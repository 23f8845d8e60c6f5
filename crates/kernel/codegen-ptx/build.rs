//! Compiles the code that runs beside kernels on the GPU to bitcode, with a header of all that it shares with Rust.

#[path = "src/abi/mod.rs"]
pub mod abi;
#[path = "src/symbols.rs"]
#[expect(dead_code, reason = "the device's code does not name the kernel")]
mod symbols;

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use abi::Header;
use ir::image::{Encoding, Format, Word, sampler};
use ir::{address, shadow};
use toolchain::{Result, Toolchain};

const COMMON: &str = "--target=nvptx64-nvidia-cuda -march=sm_70 --cuda-feature=+ptx70 -nogpulib -O2 -Wall -emit-llvm";
const FOR_CPP: &str = "-c -std=c++23 -ffreestanding -fno-exceptions -fno-strict-aliasing -fno-convergent-functions \
                       -Werror -Wno-deprecated-volatile";
const FOR_OPENCL: &str = "-c -cl-std=CL1.2 -Xclang -mlink-builtin-bitcode -Xclang";

fn main() -> Result {
    let (out, toolchain) = (PathBuf::from(env::var("OUT_DIR")?), Toolchain::find()?);
    println!("cargo::rerun-if-changed=device");
    fs::write(out.join("abi.hpp"), header())?;
    let clang = |options: &str, name: &str| {
        let mut clang = Command::new(toolchain.path("bin/clang-22"));
        clang.arg("--no-default-config").args(COMMON.split(' ')).arg("-o").arg(out.join(name));
        clang.args(options.split(' '));
        clang
    };
    toolchain::output_of(clang(FOR_CPP, "runtime.bc").arg("-I").arg(&out).arg("device/runtime.cpp"))?;
    let Some(libclc) = toolchain.libclc() else {
        println!("cargo::warning=libclc is missing, so math functions will be `unsupported` with --engine=cuda");
        return Ok(fs::write(out.join("math.bc"), [])?);
    };
    toolchain::output_of(clang(FOR_OPENCL, "math.bc").arg(libclc).arg("device/math.cl")).map(drop)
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
