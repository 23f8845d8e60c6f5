//! The bytes of modules: our "native" format, and the little of SPIR-V that the APIs make a driver read.

use std::sync::Arc;

use engine::{Source, SpirvModule};
use quirks::ocloc::EMPTY_ZEBIN;
use rustc_hash::FxHashMap;

const SPIRV_MAGIC: u32 = 0x0723_0203;
/// Each module follows as its length, its bytes, the number of its constants, and their ids and values.
const MAGIC: &[u8] = b"gpugrind modules";
/// Each unit follows as its length and its text.
const MAGIC_OF_UNITS: &[u8] = b"gpugrind units";

/// The number in up to eight bytes.
pub fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().rfold(0, |value, byte| value << 8 | u64::from(*byte))
}

/// Whether the bytes begin with SPIR-V's magic number, in either byte order.
pub fn is_spirv(bytes: &[u8]) -> bool {
    bytes.starts_with(&SPIRV_MAGIC.to_le_bytes()) || bytes.starts_with(&SPIRV_MAGIC.to_be_bytes())
}

/// What the APIs hand out as a program's native binary. Programs store these, so the format stays.
pub fn pack(source: &Source) -> Vec<u8> {
    let modules = match source {
        Source::Spirv(modules) => modules,
        Source::Llvm(units) => {
            let unit = |text: &Arc<str>| [&(text.len() as u64).to_le_bytes(), text.as_bytes()].concat();
            return [&EMPTY_ZEBIN, MAGIC_OF_UNITS, &Vec::from_iter(units.iter().flat_map(unit))].concat();
        }
    };
    let mut packed = [&EMPTY_ZEBIN, MAGIC].concat();
    for module in modules {
        packed.extend((module.bytes.len() as u64).to_le_bytes());
        packed.extend(&*module.bytes);
        packed.extend((module.specializations.len() as u64).to_le_bytes());
        packed.extend(
            module.specializations.iter().flat_map(|(id, bits)| [u64::from(*id), *bits]).flat_map(u64::to_le_bytes),
        );
    }
    packed
}

/// None for bytes that [`pack`] has not made, such as a real GPU's code.
pub fn unpack(packed: &[u8]) -> Option<Source> {
    // Stored ones may be from a release that did not put it in front.
    let packed = packed.strip_prefix(&EMPTY_ZEBIN).unwrap_or(packed);
    let number = |rest: &mut &[u8]| rest.split_off(..8).map(little_endian);
    if let Some(mut rest) = packed.strip_prefix(MAGIC_OF_UNITS) {
        let mut units = Vec::new();
        while !rest.is_empty() {
            let length = number(&mut rest)? as usize;
            units.push(str::from_utf8(rest.split_off(..length)?).ok()?.into());
        }
        return Some(Source::Llvm(units));
    }
    let mut rest = packed.strip_prefix(MAGIC)?;
    let mut modules = Vec::new();
    while !rest.is_empty() {
        let length = number(&mut rest)? as usize;
        let bytes = rest.split_off(..length)?.into();
        let constants = (0..number(&mut rest)?).map(|_| Some((number(&mut rest)? as u32, number(&mut rest)?)));
        modules.push(SpirvModule { bytes, specializations: constants.collect::<Option<_>>()? });
    }
    Some(Source::Spirv(modules))
}

/// The bytes of each specialisation constant, by id: Level Zero passes their values without sizes. This stops at the
/// first function and refuses nothing, so a malformed module still gets its error from the build.
pub fn constant_sizes(spirv: &[u8]) -> FxHashMap<u32, usize> {
    const HEADER_WORDS: usize = 5;
    const TYPE_BOOL: u32 = 20;
    const TYPE_INT: u32 = 21;
    const TYPE_FLOAT: u32 = 22;
    const FIRST_SPEC_CONSTANT: u32 = 48;
    const LAST_SPEC_CONSTANT: u32 = 50;
    const FUNCTION: u32 = 54;
    const DECORATE: u32 = 71;
    const SPEC_ID: u32 = 1;
    let word = if spirv.starts_with(&SPIRV_MAGIC.to_be_bytes()) { u32::from_be_bytes } else { u32::from_le_bytes };
    let words: Vec<u32> = spirv.as_chunks().0.iter().skip(HEADER_WORDS).copied().map(word).collect();
    let (mut ids, mut types, mut sizes) = (FxHashMap::default(), FxHashMap::default(), FxHashMap::default());
    let mut rest = &words[..];
    while let Some([first, operands @ ..]) = rest.first().and_then(|first| rest.split_off(..(first >> 16) as usize)) {
        match (first & 0xffff, operands) {
            (DECORATE, [target, SPEC_ID, id]) => _ = ids.insert(*target, *id),
            (TYPE_BOOL, [result]) => _ = types.insert(*result, 1),
            (TYPE_INT | TYPE_FLOAT, [result, bits, ..]) => _ = types.insert(*result, bits.div_ceil(8).min(8) as usize),
            (FIRST_SPEC_CONSTANT..=LAST_SPEC_CONSTANT, [of_type, result, ..]) => {
                sizes.extend(ids.get(result).copied().zip(types.get(of_type).copied()));
            }
            (FUNCTION, _) => break,
            _ => {}
        }
    }
    sizes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn packed_modules_come_back_and_cut_ones_do_not() {
        let module = SpirvModule { bytes: [1, 2, 3].into(), specializations: vec![(7, u64::MAX)] };
        let packed = pack(&Source::Spirv(vec![module]));
        let Some(Source::Spirv(unpacked)) = unpack(&packed) else { panic!() };
        assert_eq!((&*unpacked[0].bytes, &*unpacked[0].specializations), (&[1, 2, 3][..], &[(7, u64::MAX)][..]));
        assert!(unpack(&packed[EMPTY_ZEBIN.len()..]).is_some());
        assert!((EMPTY_ZEBIN.len() + MAGIC.len() + 1..packed.len()).all(|length| unpack(&packed[..length]).is_none()));
    }

    #[test]
    fn constants_have_the_sizes_of_their_types() {
        let decorations = [4 << 16 | 71, 10, 1, 5, 4 << 16 | 71, 11, 1, 6];
        let types = [2 << 16 | 20, 1, 4 << 16 | 21, 2, 16, 0];
        let constants = [3 << 16 | 48, 1, 10, 4 << 16 | 50, 2, 11, 0, 0];
        let words: Vec<u32> = [&[0; 5][..], &decorations, &types, &constants].concat();
        let bytes: Vec<u8> = words.into_iter().flat_map(u32::to_le_bytes).collect();
        assert_eq!(constant_sizes(&bytes), [(5, 1), (6, 2)].into_iter().collect());
    }
}
