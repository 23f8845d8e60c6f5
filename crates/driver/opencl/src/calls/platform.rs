//! The one platform.

use std::sync::LazyLock;

use ffi::{Api, Permanent};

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
    Ok(match name {
        CL_PLATFORM_PROFILE => "FULL_PROFILE".into(),
        CL_PLATFORM_VERSION => concat!("OpenCL 3.0 gpugrind ", env!("CARGO_PKG_VERSION")).into(),
        CL_PLATFORM_NUMERIC_VERSION => version(3, 0).into(),
        CL_PLATFORM_NAME | CL_PLATFORM_VENDOR => "gpugrind".into(),
        CL_PLATFORM_EXTENSIONS => extensions::COMMON.join(" ").into(),
        CL_PLATFORM_EXTENSIONS_WITH_VERSION => extensions::versioned(extensions::COMMON, version(1, 0)),
        CL_PLATFORM_HOST_TIMER_RESOLUTION => 1u64.into(),
        CL_PLATFORM_ICD_SUFFIX_KHR => "GPUGRIND".into(),
        _ => return Info::unknown(),
    })
}
