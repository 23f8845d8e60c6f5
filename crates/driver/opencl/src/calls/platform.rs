//! The one platform.

use std::sync::LazyLock;

use ffi::{Api, Permanent};
use protocol::Limits;
use quirks::Habit;
use runtime::caller;

use super::extensions;
use super::prelude::*;

pub enum Platform {}
object!(Platform, "platform", CL_INVALID_PLATFORM);

impl Permanent for Platform {
    fn all() -> &'static [Handle<Platform>] {
        static PLATFORM: LazyLock<[Handle<Platform>; 1]> =
            LazyLock::new(|| [Handle::from_bits(OpenCl::fresh_handle())]);
        &*PLATFORM
    }
}

const INTEL_PLATFORM: &str = "Intel(R) OpenCL Graphics";

/// Many programs take a GPU only if its vendor's name has one that they know in it. Those that compare the whole name
/// do so to pick code for a certain GPU.
pub fn vendor(limits: &Limits) -> &'static str {
    match () {
        _ if caller().itself_has(Habit::NeedsPlainVendor) => "gpugrind",
        _ if limits.is_intel() => "Intel(R) Corporation",
        _ => "gpugrind, as Intel(R) Corporation",
    }
}

/// Null stands for the default platform.
pub fn check(platform: Handle<Platform>) -> Result {
    platform.optional().map(Handle::index).transpose().map(drop)
}

pub fn list(room: u32, platforms: Out<Handle<Platform>>, count: Out<u32>) -> Result {
    require!(!platforms.is_null() || !count.is_null(), CL_INVALID_VALUE, "both places for the answer are null");
    platforms.write_list(room, count, Platform::all())
}

pub fn info(platform: Handle<Platform>, name: u32) -> Result<Info> {
    check(platform)?;
    let limits = &ffi::setup().settings.limits;
    Ok(match name {
        CL_PLATFORM_PROFILE => "FULL_PROFILE".into(),
        CL_PLATFORM_VERSION if limits.is_intel() => "OpenCL 3.0 ".into(),
        CL_PLATFORM_VERSION => concat!("OpenCL 3.0 gpugrind ", env!("CARGO_PKG_VERSION")).into(),
        CL_PLATFORM_NUMERIC_VERSION => version(3, 0).into(),
        CL_PLATFORM_NAME if limits.is_intel() || caller().has(Habit::SeeksIntelPlatform) => INTEL_PLATFORM.into(),
        CL_PLATFORM_NAME => "gpugrind".into(),
        CL_PLATFORM_VENDOR => vendor(limits).into(),
        CL_PLATFORM_EXTENSIONS => extensions::COMMON.join(" ").into(),
        CL_PLATFORM_EXTENSIONS_WITH_VERSION => extensions::versioned(extensions::COMMON),
        CL_PLATFORM_HOST_TIMER_RESOLUTION => 1u64.into(),
        CL_PLATFORM_ICD_SUFFIX_KHR => "GPUGRIND".into(),
        _ => return Info::unknown(),
    })
}
