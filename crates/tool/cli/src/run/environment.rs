//! The variables that make a program find gpugrind's GPU, and no other.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use anyhow::Result;
use protocol::Settings;
use quirks::Setting;

use crate::carried::{DRIVER, PRELOAD};
use crate::options::Api;

/// A variable and its new value, or none to remove it.
pub type Change = (&'static str, Option<OsString>);

pub fn changes(libraries: &Path, settings: &Settings, api: Api) -> Result<Vec<Change>> {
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
    let (selector, devices) = quirks::dpcpp::device_selector(api == Api::Opencl, settings.devices);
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

fn joined(first: impl Into<OsString>, rest: impl AsRef<OsStr>) -> OsString {
    let mut list = first.into();
    if !rest.as_ref().is_empty() {
        list.push(":");
        list.push(rest);
    }
    list
}
