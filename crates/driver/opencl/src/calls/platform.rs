//! The one platform.

use std::sync::LazyLock;

use super::device_info;
use super::prelude::*;

pub struct Platform;

pub fn platform() -> Handle<Platform> {
    static PLATFORM: LazyLock<Handle<Platform>> = LazyLock::new(Handle::unique);
    *PLATFORM
}

impl Handle<Platform> {
    /// Null stands for the default platform.
    pub fn check(self) -> Result {
        require!(self.optional().is_none_or(|given| given == platform()), CL_INVALID_PLATFORM, "that is no platform");
        Ok(())
    }
}

pub fn list(room: u32, platforms: Out<Handle<Platform>>, count: Out<u32>) -> Result {
    require!(!platforms.is_null() || !count.is_null(), CL_INVALID_VALUE, "both places for the answer are null");
    platforms.write_list(room, count, &[platform()])
}

pub fn info(platform: Handle<Platform>, name: u32) -> Result<Info> {
    platform.check()?;
    Ok(match name {
        CL_PLATFORM_PROFILE => "FULL_PROFILE".into(),
        CL_PLATFORM_VERSION => concat!("OpenCL 3.0 gpugrind ", env!("CARGO_PKG_VERSION")).into(),
        CL_PLATFORM_NUMERIC_VERSION => version(3, 0).into(),
        CL_PLATFORM_NAME | CL_PLATFORM_VENDOR => "gpugrind".into(),
        CL_PLATFORM_EXTENSIONS => device_info::COMMON_EXTENSIONS.join(" ").into(),
        CL_PLATFORM_EXTENSIONS_WITH_VERSION => device_info::versioned(device_info::COMMON_EXTENSIONS, version(1, 0)),
        CL_PLATFORM_HOST_TIMER_RESOLUTION => 1u64.into(),
        CL_PLATFORM_ICD_SUFFIX_KHR => "GPUGRIND".into(),
        _ => return Info::unknown(),
    })
}

pub fn function(name: In<u8>) -> Result<Address> {
    Ok(name.text().map_or(0, |name| function_named(&name)))
}

pub fn function_of(platform: Handle<Platform>, name: In<u8>) -> Result<Address> {
    if platform == self::platform() { function(name) } else { Ok(0) }
}
