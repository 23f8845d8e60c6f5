//! Device profiles: the built-in ones, and the user's files.

use std::ops::RangeInclusive;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use protocol::Limits;
use serde::Deserialize;
use toml::{Spanned, Value};

use crate::output::read_text;

pub const DEFAULT: &str = "default";
pub const MOST_LOCAL_MEMORY: u64 = 1 << 30;
pub const MOST_GLOBAL_MEMORY: u64 = 1 << 40;
/// What the engines can run.
pub const LARGEST_GROUP: u32 = 1024;
const LARGEST_SUB_GROUP: u32 = 32;
const MOST_COMPUTE_UNITS: u32 = 1 << 16;

macro_rules! files {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("../profiles/", $name, ".toml")))),*] };
}
const FILES: &[(&str, &str)] = files!["default", "iris-xe", "arc-a770", "arc-b580", "max-1550", "minimum"];

/// What a file leaves out is as in the default profile.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    name: Option<String>,
    local_mem_size: Option<Spanned<Value>>,
    global_mem_size: Option<Spanned<Value>>,
    max_mem_alloc_size: Option<Spanned<Value>>,
    max_work_group_size: Option<Spanned<Value>>,
    sub_group_sizes: Option<Spanned<Vec<u32>>>,
    default_sub_group_size: Option<Spanned<u32>>,
    max_compute_units: Option<Spanned<Value>>,
    global_mem_cache_line_size: Option<Spanned<Value>>,
    local_mem_banks: Option<Spanned<Value>>,
    tiles: Option<Spanned<Value>>,
    max_parameter_size: Option<Spanned<Value>>,
    fp16: Option<bool>,
    fp64: Option<bool>,
    images: Option<bool>,
    host_memory_atomics: Option<bool>,
    concurrent_usm_access: Option<bool>,
    root_groups: Option<bool>,
    graph_update: Option<bool>,
    large_registers: Option<bool>,
    ip_version: Option<Spanned<String>>,
    device_id: Option<Spanned<Value>>,
}

/// What is wrong, and at which byte of the file.
struct Mistake(usize, String);

pub fn built_in() -> Result<Vec<(String, Limits)>> {
    FILES.iter().map(|(name, text)| Ok(((*name).to_owned(), parse(name.as_ref(), text)?))).collect()
}

pub fn find(profile: &Path) -> Result<Limits> {
    parse(profile, &text_of(profile)?)
}

pub fn text_of(profile: &Path) -> Result<String> {
    if let Some((_, text)) = FILES.iter().find(|(name, _)| profile.as_os_str().eq_ignore_ascii_case(name)) {
        return Ok((*text).to_owned());
    }
    if !profile.exists() {
        let names: Vec<_> = FILES.iter().map(|(name, _)| *name).collect();
        bail!("the device profile `{}` is neither a file nor one of {}", profile.display(), names.join(", "));
    }
    read_text(profile).with_context(|| format!("cannot read {}", profile.display()))
}

pub fn parse(path: &Path, text: &str) -> Result<Limits> {
    let misread = |error: toml::de::Error| Mistake(error.span().map_or(0, |span| span.start), error.message().into());
    toml::from_str(text).map_err(misread).and_then(File::limits).map_err(|Mistake(at, message)| {
        let number = text.bytes().take(at).filter(|byte| *byte == b'\n').count();
        let line: String = text.lines().nth(number).unwrap_or_default().trim().chars().take(100).collect();
        anyhow!("{}:{}: in `{}`: {message}", path.display(), number + 1, line.replace(char::is_control, " "))
    })
}

/// The file that gives those limits.
pub fn written(limits: &Limits) -> String {
    let version = limits.ip_version;
    let file = serde_json::json!({
        "name": limits.name,
        "local_mem_size": limits.local_memory,
        "global_mem_size": limits.global_memory,
        "max_mem_alloc_size": limits.largest_allocation,
        "max_work_group_size": limits.largest_group,
        "sub_group_sizes": limits.sub_group_sizes,
        "default_sub_group_size": limits.default_sub_group_size,
        "max_compute_units": limits.compute_units.min(MOST_COMPUTE_UNITS),
        "global_mem_cache_line_size": limits.cache_line,
        "local_mem_banks": limits.local_banks,
        "tiles": limits.tiles,
        "max_parameter_size": limits.argument_bytes,
        "fp16": limits.fp16,
        "fp64": limits.fp64,
        "images": limits.images,
        "host_memory_atomics": limits.host_atomics,
        "concurrent_usm_access": limits.concurrent_access,
        "root_groups": limits.root_groups,
        "graph_update": limits.graph_update,
        "large_registers": limits.large_registers,
        "ip_version": format!("{}.{}.{}", version >> 22, version >> 14 & 0xff, version & 0x3f),
        "device_id": limits.device_id,
    });
    toml::to_string(&file).expect("TOML has such values")
}

impl File {
    fn limits(self) -> Result<Limits, Mistake> {
        let usual = Limits::default();
        let global_memory = amount(self.global_mem_size, 1..=MOST_GLOBAL_MEMORY, usual.global_memory)?;
        let mut sub_group_sizes = usual.sub_group_sizes;
        if let Some(given) = self.sub_group_sizes {
            let is_possible = |size: &u32| size.is_power_of_two() && *size <= LARGEST_SUB_GROUP;
            if given.as_ref().is_empty() || !given.as_ref().iter().all(is_possible) {
                return Err(Mistake(given.span().start, "expected some of 1, 2, 4, 8, 16 and 32".into()));
            }
            sub_group_sizes = given.into_inner();
            sub_group_sizes.sort_unstable();
            sub_group_sizes.dedup();
        }
        let default_sub_group_size = match self.default_sub_group_size {
            Some(given) if sub_group_sizes.contains(given.as_ref()) => given.into_inner(),
            Some(given) => return Err(Mistake(given.span().start, format!("expected one of {sub_group_sizes:?}"))),
            None if sub_group_sizes.contains(&usual.default_sub_group_size) => usual.default_sub_group_size,
            None => sub_group_sizes[0],
        };
        Ok(Limits {
            constant_memory: usual.constant_memory,
            name: self.name.unwrap_or(usual.name),
            local_memory: amount(self.local_mem_size, 0..=MOST_LOCAL_MEMORY, usual.local_memory)?,
            global_memory,
            largest_allocation: amount(self.max_mem_alloc_size, 1..=global_memory, global_memory)?,
            largest_group: amount(self.max_work_group_size, 1..=LARGEST_GROUP.into(), usual.largest_group.into())?
                as u32,
            sub_group_sizes,
            default_sub_group_size,
            compute_units: amount(self.max_compute_units, 1..=MOST_COMPUTE_UNITS.into(), usual.compute_units.into())?
                as u32,
            cache_line: power_of_two(
                self.global_mem_cache_line_size,
                16..=Limits::LONGEST_CACHE_LINE,
                usual.cache_line,
            )?,
            local_banks: power_of_two(self.local_mem_banks, 2..=64, usual.local_banks)?,
            tiles: amount(self.tiles, 1..=4, usual.tiles.into())? as u32,
            argument_bytes: amount(self.max_parameter_size, 1..=1 << 20, usual.argument_bytes.into())? as u32,
            fp16: self.fp16.unwrap_or(usual.fp16),
            fp64: self.fp64.unwrap_or(usual.fp64),
            images: self.images.unwrap_or(usual.images),
            host_atomics: self.host_memory_atomics.unwrap_or(usual.host_atomics),
            concurrent_access: self.concurrent_usm_access.unwrap_or(usual.concurrent_access),
            root_groups: self.root_groups.unwrap_or(usual.root_groups),
            graph_update: self.graph_update.unwrap_or(usual.graph_update),
            large_registers: self.large_registers.unwrap_or(usual.large_registers),
            ip_version: self.ip_version.map_or(Ok(usual.ip_version), ip_version)?,
            device_id: amount(self.device_id, 0..=0xffff, usual.device_id.into())? as u32,
        })
    }
}

fn ip_version(given: Spanned<String>) -> Result<u32, Mistake> {
    let parts: Option<Vec<u32>> = given.as_ref().split('.').map(|part| part.parse().ok()).collect();
    match parts.as_deref() {
        Some(&[architecture @ 1..1024, release @ ..256, revision @ ..64]) => {
            Ok(architecture << 22 | release << 14 | revision)
        }
        _ => Err(Mistake(given.span().start, "expected a version such as \"12.55.8\"".into())),
    }
}

fn power_of_two(given: Option<Spanned<Value>>, range: RangeInclusive<u32>, otherwise: u32) -> Result<u32, Mistake> {
    let (at, (least, most)) = (given.as_ref().map_or(0, |given| given.span().start), range.into_inner());
    let number = amount(given, least.into()..=most.into(), otherwise.into()).ok().filter(|it| it.is_power_of_two());
    Ok(number.ok_or(Mistake(at, format!("expected a power of two from {least} to {most}")))? as u32)
}

fn amount(given: Option<Spanned<Value>>, range: RangeInclusive<u64>, otherwise: u64) -> Result<u64, Mistake> {
    let Some(given) = given else { return Ok(otherwise) };
    let mistake = |message| Mistake(given.span().start, message);
    let number = match given.as_ref() {
        Value::Integer(number) => Some(u64::try_from(*number).unwrap_or(u64::MAX)),
        Value::String(text) => parse_bytes(text),
        _ => None,
    };
    match number {
        Some(number) if range.contains(&number) => Ok(number),
        Some(_) => Err(mistake(format!("expected a number from {} to {}", range.start(), range.end()))),
        None => Err(mistake("expected a whole number, or a size such as \"64 KiB\", \"512 MiB\" or \"4 GiB\"".into())),
    }
}

/// Reads the value of an option.
pub fn bytes_in(range: RangeInclusive<u64>) -> impl Fn(&str) -> Result<u64, String> + Clone {
    move |text| {
        let expected =
            || format!("expected bytes, as in 65536, 64K or 1G, from {} to {}M", range.start(), range.end() >> 20);
        parse_bytes(text).filter(|bytes| range.contains(bytes)).ok_or_else(expected)
    }
}

/// Memory sizes are binary, however their unit is spelt.
fn parse_bytes(text: &str) -> Option<u64> {
    let (number, unit) = text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    let shift = match unit.trim().to_ascii_lowercase().as_str() {
        "" | "b" => 0,
        "k" | "kb" | "kib" => 10,
        "m" | "mb" | "mib" => 20,
        "g" | "gb" | "gib" => 30,
        _ => return None,
    };
    number.parse::<u64>().ok()?.checked_mul(1 << shift)
}

#[test]
fn a_written_profile_gives_the_same_limits() {
    let odd = Limits { name: "a \"b\"\n".into(), cache_line: 128, local_banks: 32, ..Limits::default() };
    for limits in built_in().unwrap().into_iter().map(|(_, limits)| limits).chain([odd]) {
        assert_eq!(parse("written".as_ref(), &written(&limits)).unwrap(), limits);
    }
}
