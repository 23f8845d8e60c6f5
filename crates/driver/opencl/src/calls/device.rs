//! Devices, which last as long as the process.

use std::sync::LazyLock;

use ffi::{Api, Permanent};

use super::platform::{self, Platform};
use super::prelude::*;

pub enum Device {}
object!(Device, "device", CL_INVALID_DEVICE);

impl Permanent for Device {
    fn all() -> &'static [Handle<Device>] {
        static DEVICES: LazyLock<Vec<Handle<Device>>> = LazyLock::new(|| {
            (0..ffi::runtime().node().listed).map(|_| Handle::from_bits(OpenCl::fresh_handle())).collect()
        });
        &DEVICES
    }
}

/// Programs try one type after another, so finding none is no finding.
pub fn of_type(types: u64) -> Result<&'static [Handle<Device>]> {
    let is_valid = types == CL_DEVICE_TYPE_ALL || (1..2 * CL_DEVICE_TYPE_CUSTOM).contains(&types);
    require!(is_valid, CL_INVALID_DEVICE_TYPE, "{types:#x} is not a type of device");
    match (types & CL_DEVICE_TYPE_GPU, types & CL_DEVICE_TYPE_DEFAULT) {
        _ if Device::all().is_empty() => Err(CL_DEVICE_NOT_FOUND.into()),
        (0, 0) => Err(CL_DEVICE_NOT_FOUND.into()),
        (0, _) => Ok(&Device::all()[..1]),
        _ => Ok(Device::all()),
    }
}

pub fn list(
    platform: Handle<Platform>,
    types: u64,
    room: u32,
    devices: Out<Handle<Device>>,
    count: Out<u32>,
) -> Result {
    platform::check(platform)?;
    require!(!devices.is_null() || !count.is_null(), CL_INVALID_VALUE, "both places for the answer are null");
    count.write_if_wanted(0);
    devices.write_list(room, count, of_type(types)?)
}

pub fn check(device: Handle<Device>) -> Result {
    device.index().map(drop)
}

/// No way to partition a device is offered. Runtimes try anyway, and count on the code of Intel's driver.
pub fn partition(
    device: Handle<Device>,
    _how: In<u64>,
    _room: u32,
    _parts: Out<Handle<Device>>,
    _count: Out<u32>,
) -> Result {
    check(device).and(Err(CL_DEVICE_PARTITION_FAILED.into()))
}

pub fn host_timer(device: Handle<Device>, host: Out<u64>) -> Result {
    both_timers(device, host, host)
}

pub fn both_timers(device: Handle<Device>, on_device: Out<u64>, host: Out<u64>) -> Result {
    check(device)?;
    require!(!on_device.is_null() && !host.is_null(), CL_INVALID_VALUE, "a place for the time is null");
    let now = runtime::now();
    on_device.write_if_wanted(now);
    host.write_if_wanted(now);
    Ok(())
}
