//! The binaries that `ocloc` and Intel's GPU driver make ahead of time.
//!
//! Beside its machine code such a binary keeps the SPIR-V that it came from, so that a driver can compile it again for
//! another GPU. gpugrind does just that. There are three containers: the old ELF file, the newer *zebin*, and an
//! archive of either for several GPUs, which has the SPIR-V once, in a member of its own.

use object::LittleEndian;
use object::elf::{FileHeader64, SectionType};
use object::read::archive::ArchiveFile;
use object::read::elf::{FileHeader, SectionHeader, SectionTable};

type Header = FileHeader64<LittleEndian>;

const INTEL_GPU: u16 = 205;
/// The types of the old files and of early zebins.
const FILE_TYPES: std::ops::RangeInclusive<u16> = 0xff01..=0xff13;
/// Both kinds of file give that section this type.
const SPIRV: SectionType = SectionType(0xff00_0009);
/// The names of the section with the ids of specialisation constants, in either kind of file.
const CONSTANT_IDS: [&str; 2] = ["SPIRV Specialization Constants Ids", ".misc.specConstantsIds"];
/// The same for their values.
const CONSTANT_VALUES: [&str; 2] = ["SPIRV Specialization Constants Values", ".misc.specConstantsValues"];

/// How to get a binary that has its SPIR-V.
pub const REBUILD: &str = "build without ocloc's `-exclude_ir`, or with `-fsycl-targets=spir64` as the only target";

/// The registers of a thread in the large mode of Intel's compiler.
pub const LARGE_REGISTERS: u32 = 256;
/// How a kernel asks for that mode.
pub const LARGE_REGISTERS_ANNOTATION: &str = "num-thread-per-eu 4";

/// Whether the options of a build ask for that mode for all its kernels.
pub fn asks_for_large_registers(options: &str) -> bool {
    const SPELLINGS: [&str; 3] =
        ["-ze-opt-large-register-file", "-cl-intel-256-GRF-per-thread", "-ze-exp-register-file-size=256"];
    options.split_whitespace().any(|option| SPELLINGS.contains(&option))
}

/// Whether an import has a name that is reserved for the compiler, so that no program has to define it.
pub fn is_built_in(symbol: &str) -> bool {
    let name = symbol.strip_prefix("_Z").map_or(symbol, |rest| rest.trim_start_matches(|c: char| c.is_ascii_digit()));
    symbol.contains("__spirv_") || ["__", "llvm.", "intel_"].iter().any(|prefix| name.starts_with(prefix))
}

/// A zebin for no known GPU, with nothing in it. oneDNN and OpenVINO read a program's binary to learn the architecture,
/// and give the device up if it does not start as one.
pub const EMPTY_ZEBIN: [u8; 192] = {
    let mut file = [0; 192];
    file.split_at_mut(7).0.copy_from_slice(b"\x7fELF\x02\x01\x01");
    // Relocatable, of version 1. After the header of 64 bytes come two section headers of 64.
    (file[16], file[20], file[40], file[52], file[58], file[60]) = (1, 1, 64, 64, 64, 2);
    // The second is of the type of `.ze_info`.
    (file[132], file[135]) = (0x11, 0xff);
    file
};

/// What a binary was compiled from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Embedded<'a> {
    /// Nothing has checked it yet.
    pub spirv: &'a [u8],
    /// The bits that it was given for its specialisation constants, by id.
    pub specializations: Vec<(u32, u64)>,
}

/// Why some bytes give no SPIR-V. A later reason says more than an earlier one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lack {
    /// They are none of these binaries.
    Foreign,
    /// The binary has only machine code.
    Stripped,
    /// It starts as one of them, but its parts do not fit its length.
    Damaged,
}

/// Reads any of the three containers.
pub fn embedded(binary: &[u8]) -> Result<Embedded<'_>, Lack> {
    if !binary.starts_with(&object::archive::MAGIC) {
        return in_file(binary);
    }
    let mut lack = Lack::Foreign;
    for member in ArchiveFile::parse(binary).map_err(|_| Lack::Damaged)?.members() {
        match in_file(member.and_then(|member| member.data(binary)).map_err(|_| Lack::Damaged)?) {
            Ok(embedded) => return Ok(embedded),
            Err(other) => lack = lack.max(other),
        }
    }
    Err(lack)
}

/// The length of the binary at the start of some bytes, which may go on with others.
pub fn length(bytes: &[u8]) -> Option<usize> {
    let ends = if let Ok(archive) = ArchiveFile::parse(bytes) {
        Vec::from_iter(archive.members().map_while(Result::ok).map(|member| member.file_range()))
    } else {
        let (header, sections) = sections(bytes).ok()?;
        let table = (header.e_shoff(LittleEndian), sections.len() as u64 * u64::from(header.e_shentsize(LittleEndian)));
        sections.iter().filter_map(|section| section.file_range(LittleEndian)).chain([table]).collect()
    };
    let end = ends.into_iter().map(|(start, size)| start.saturating_add(size)).max()?;
    Some(usize::try_from(end).ok()?.min(bytes.len())).filter(|end| *end > 0)
}

fn sections(file: &[u8]) -> Result<(&Header, SectionTable<'_, Header>), Lack> {
    let header = Header::parse(file).map_err(|_| Lack::Foreign)?;
    if header.e_machine(LittleEndian).0 != INTEL_GPU && !FILE_TYPES.contains(&header.e_type(LittleEndian).0) {
        return Err(Lack::Foreign);
    }
    Ok((header, header.sections(LittleEndian, file).map_err(|_| Lack::Damaged)?))
}

fn in_file(file: &[u8]) -> Result<Embedded<'_>, Lack> {
    let (_, sections) = sections(file)?;
    let section = sections.iter().find(|section| section.sh_type(LittleEndian) == SPIRV).ok_or(Lack::Stripped)?;
    let spirv = section.data(LittleEndian, file).map_err(|_| Lack::Damaged)?;
    let named = |names: [&str; 2]| {
        let section = names.into_iter().find_map(|name| sections.section_by_name(LittleEndian, name.as_bytes()));
        section.map_or(Ok(&[][..]), |(_, section)| section.data(LittleEndian, file).map_err(|_| Lack::Damaged))
    };
    let ids = named(CONSTANT_IDS)?.as_chunks().0.iter().copied().map(u32::from_le_bytes);
    let values = named(CONSTANT_VALUES)?.as_chunks().0.iter().copied().map(u64::from_le_bytes);
    if spirv.is_empty() {
        Err(Lack::Stripped)
    } else {
        Ok(Embedded { spirv, specializations: ids.zip(values).collect() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A zebin with those sections, each a name, a type and its bytes.
    fn zebin(sections: &[(&str, u32, &[u8])]) -> Vec<u8> {
        let names = Vec::from_iter(sections.iter().flat_map(|(name, ..)| [name.as_bytes(), &[0]].concat()));
        let (mut file, mut table, mut name_at) = (vec![0; 64], vec![0; 64], 0);
        for (name, kind, bytes) in sections.iter().chain(&[("", 3, &names[..])]) {
            let words = [name_at | u64::from(*kind) << 32, 0, 0, file.len() as u64, bytes.len() as u64, 0, 0, 0];
            table.extend(words.into_iter().flat_map(u64::to_le_bytes));
            file.extend(*bytes);
            name_at += name.len() as u64 + 1;
        }
        let (count, start) = ((table.len() / 64) as u8, file.len() as u64);
        file[..7].copy_from_slice(b"\x7fELF\x02\x01\x01");
        file[40..48].copy_from_slice(&start.to_le_bytes());
        (file[18], file[58], file[60], file[62]) = (INTEL_GPU as u8, 64, count, count - 1);
        [file, table].concat()
    }

    fn archive(members: &[&[u8]]) -> Vec<u8> {
        let member = |bytes: &&[u8]| {
            let header = format!("{:<48}{:<10}`\n", "member/", bytes.len());
            [header.as_bytes(), bytes, &b"\n"[..bytes.len() % 2]].concat()
        };
        object::archive::MAGIC.into_iter().chain(members.iter().flat_map(member)).collect()
    }

    #[test]
    fn the_values_of_constants_come_with_the_spirv() {
        let (ids, values) = (7u32.to_le_bytes(), u64::MAX.to_le_bytes());
        let file = zebin(&[(".spv", SPIRV.0, b"code"), (CONSTANT_IDS[1], 1, &ids), (CONSTANT_VALUES[1], 1, &values)]);
        assert_eq!(embedded(&file), Ok(Embedded { spirv: b"code", specializations: vec![(7, u64::MAX)] }));
    }

    #[test]
    fn what_has_no_spirv_says_why() {
        let (whole, stripped) = (zebin(&[(".spv", SPIRV.0, b"code")]), zebin(&[(".text", 1, b"code")]));
        assert_eq!(embedded(&archive(&[b"padding", &stripped])), Err(Lack::Stripped));
        assert_eq!(embedded(&archive(&[b"padding"])), Err(Lack::Foreign));
        assert_eq!(embedded(&whole[..100]), Err(Lack::Damaged));
        assert_eq!(embedded(&std::fs::read("/proc/self/exe").unwrap()), Err(Lack::Foreign));
    }

    #[test]
    fn no_damage_makes_it_panic_or_read_on() {
        let file = zebin(&[(".spv", SPIRV.0, b"code")]);
        for binary in [archive(&[b"pad", &zebin(&[]), &file]), file] {
            assert_eq!(embedded(&binary).unwrap().spirv, b"code");
            assert!(binary.len() - length(&binary.repeat(2)).unwrap() <= 1);
            for at in 0..binary.len() {
                assert!(at + 1 == binary.len() || embedded(&binary[..at]).is_err());
                for byte in [0, b'9', 0xff] {
                    let damaged = [&binary[..at], &[byte], &binary[at + 1..]].concat();
                    _ = embedded(&damaged);
                    assert!(length(&damaged).is_none_or(|length| (1..=damaged.len()).contains(&length)));
                }
            }
        }
    }
}
