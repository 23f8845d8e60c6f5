//! The variables that make a program find gpugrind's GPU, and no other.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use anyhow::Result;
use protocol::Settings;

use crate::carried::{DRIVER, PRELOAD};
use crate::options::Api;

/// A variable and its new value, or none to remove it.
pub type Change = (&'static str, Option<OsString>);

const SELECTOR: &str = "ONEAPI_DEVICE_SELECTOR";

const FIXED: &[(&str, Option<&str>)] = &[
    // With these the driver sees the program's own dependencies, and each allocation at its exact size.
    ("SYCL_UR_USE_LEVEL_ZERO_V2", Some("0")),
    ("UR_LOADER_USE_LEVEL_ZERO_V2", None),
    ("UR_L0_USE_IMMEDIATE_COMMANDLISTS", Some("1")),
    ("UR_L0_DISABLE_USM_ALLOCATOR", Some("1")),
    ("UR_L0_TRACK_INDIRECT_ACCESS_MEMORY", None),
    ("SYCL_PI_LEVEL_ZERO_TRACK_INDIRECT_ACCESS_MEMORY", None),
    // The runtime would keep native binaries, and send those in place of SPIR-V.
    ("SYCL_CACHE_PERSISTENT", Some("0")),
    // The engine fills its vectors by itself, and a rounded range wraps the kernel in a loop that hides its ids.
    ("SYCL_DISABLE_PARALLEL_FOR_RANGE_ROUNDING", Some("1")),
    // These could hide the device, or add others.
    ("OCL_ICD_FILENAMES", None),
    ("SYCL_DEVICE_ALLOWLIST", None),
    ("SYCL_DEVICE_FILTER", None),
];

pub fn changes(libraries: &Path, settings: &Settings, api: Api) -> Result<Vec<Change>> {
    let mut changes: Vec<Change> = FIXED.iter().map(|(name, value)| (*name, value.map(OsString::from))).collect();
    let inherited = |name| std::env::var_os(name).unwrap_or_default();
    let backend = if api == Api::Opencl { "opencl:" } else { "level_zero:" };
    // Among several of our devices, the user may choose.
    let chosen = std::env::var(SELECTOR)
        .ok()
        .filter(|selector| settings.devices > 1 && selector.split(';').all(|term| term.starts_with(backend)));
    // A launcher above this one has its own library there.
    let preloaded = inherited("LD_PRELOAD").to_string_lossy().into_owned();
    let others: Vec<&str> =
        preloaded.split([':', ' ']).filter(|path| !path.is_empty() && !path.ends_with(PRELOAD)).collect();
    let values = [
        (Settings::VARIABLE, serde_json::to_string(settings)?.into()),
        (SELECTOR, chosen.unwrap_or(format!("{backend}gpu")).into()),
        // The driver stands in for the loader, and is the only driver of a real one.
        ("ZEL_LIBRARY_PATH", libraries.into()),
        ("LD_LIBRARY_PATH", joined(libraries, inherited("LD_LIBRARY_PATH"))),
        ("ZE_ENABLE_ALT_DRIVERS", libraries.join(DRIVER).into()),
        // For `gpugrind.h`.
        ("GPUGRIND_DRIVER", libraries.join(DRIVER).into()),
        ("OCL_ICD_VENDORS", libraries.into()),
        ("LD_PRELOAD", joined(libraries.join(PRELOAD), others.join(":"))),
        // AddressSanitizer refuses to start behind a preloaded library.
        ("ASAN_OPTIONS", joined("verify_asan_link_order=0", inherited("ASAN_OPTIONS"))),
    ];
    changes.extend(values.map(|(name, value)| (name, Some(value))));
    Ok(changes)
}

fn joined(first: impl Into<OsString>, rest: impl AsRef<OsStr>) -> OsString {
    let mut list = first.into();
    if !rest.as_ref().is_empty() {
        list.push(":");
        list.push(rest);
    }
    list
}
