//! The variables that make a program find gpugrind's GPU, and no other.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use anyhow::Result;
use protocol::Settings;
use quirks::Setting;
use quirks::dpcpp::{self, LEVEL_ZERO, OPENCL};

use crate::carried::{DRIVER, PRELOAD};
use crate::options::Api;

/// A variable and its new value, or none to remove it.
pub type Change = (&'static str, Option<OsString>);

pub fn changes(libraries: &Path, settings: &Settings, api: Option<Api>) -> Result<Vec<Change>> {
    let inherited = |name| std::env::var_os(name).unwrap_or_default();
    let value = |name, setting| match setting {
        Setting::Fixed(value) => Some(value.into()),
        Setting::Chosen(value) => value().map(OsString::from),
        Setting::Unset => None,
        Setting::Prefixed(first) => Some(joined(first, inherited(name))),
        Setting::DriverFileUnless(other) if [name, other].into_iter().any(|name| !inherited(name).is_empty()) => {
            std::env::var_os(name)
        }
        Setting::DriverFile | Setting::DriverFileUnless(_) => Some(libraries.join(DRIVER).into()),
        // With a final slash, since the CUDA toolkit's OpenCL loader puts none before a file's name.
        Setting::DriverDirectory => Some(libraries.join("").into()),
    };
    let mut changes: Vec<Change> = quirks::variables().map(|(name, setting)| (name, value(name, setting))).collect();
    let (selector, devices) = dpcpp::device_selector(back_ends(api, settings), settings.devices);
    // A launcher above this one has its own library there.
    let preloaded = inherited("LD_PRELOAD").to_string_lossy().into_owned();
    let others: Vec<&str> =
        preloaded.split([':', ' ']).filter(|path| !path.is_empty() && !path.ends_with(PRELOAD)).collect();
    let values = [
        (Settings::VARIABLE, serde_json::to_string(settings)?.into()),
        (selector, devices.into()),
        ("LD_LIBRARY_PATH", joined(libraries, inherited("LD_LIBRARY_PATH"))),
        ("LD_PRELOAD", joined(libraries.join(PRELOAD), others.join(":"))),
        // For `gpugrind.h` and the preloaded library.
        ("GPUGRIND_DRIVER", libraries.join(DRIVER).into()),
    ];
    changes.extend(values.map(|(name, value)| (name, Some(value))));
    Ok(changes)
}

/// A machine with Intel's drivers shows each GPU through both, and some Level Zero clients ask its OpenCL twin what it
/// can do. Whoever asks for several GPUs is going to count them.
fn back_ends(api: Option<Api>, settings: &Settings) -> &'static [&'static str] {
    let has_twin = settings.limits.is_intel() && settings.devices == 1 && !dpcpp::selects_only(LEVEL_ZERO);
    match api.unwrap_or(if has_twin { Api::Both } else { Api::LevelZero }) {
        Api::LevelZero => &[LEVEL_ZERO],
        Api::Opencl => &[OPENCL],
        Api::Both => &[LEVEL_ZERO, OPENCL],
    }
}

fn joined(first: impl Into<OsString>, rest: impl AsRef<OsStr>) -> OsString {
    let mut list = first.into();
    if !rest.as_ref().is_empty() {
        list.push(":");
        list.push(rest);
    }
    list
}
