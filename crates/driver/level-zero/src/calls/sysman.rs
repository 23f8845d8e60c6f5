//! What Sysman says of devices and their memory.
//!
//! Its drivers and devices have the same handles as those of the core. So a program may get them from `zesInit`, or
//! cast the core's, as `ZES_ENABLE_SYSMAN=1` allows.

use std::sync::LazyLock;

use ffi::Permanent;

use super::device::{self, seat, sub_device_id};
use super::{Device, Driver, driver, start};
use crate::abi::*;

/// The memory of a tile. It has the number of its device.
pub enum MemoryModule {}
object!(MemoryModule, "memory module");

impl Permanent for MemoryModule {
    fn all() -> &'static [Handle<MemoryModule>] {
        const FROM_DEVICE: u64 = 1 << 32;
        static MODULES: LazyLock<Vec<Handle<MemoryModule>>> =
            LazyLock::new(|| Device::all().iter().map(|it| Handle::from_bits(it.bits() + FROM_DEVICE)).collect());
        &MODULES
    }
}

pub fn init(_flags: u32) -> Result {
    start::init(0)
}

pub fn extensions(driver: Handle<Driver>, count: Out<u32>, list: Out<DriverExtensionProperties>) -> Result {
    driver.index()?;
    let mapping =
        DriverExtensionProperties { name: "ZES_experimental_sysman_device_mapping".into(), version: version(0) };
    list.write_list(count, &[mapping])
}

pub fn devices(driver: Handle<Driver>, count: Out<u32>, devices: Out<Handle<Device>>) -> Result {
    driver.index()?;
    let is_root = |device: &Handle<Device>| seat(*device).is_ok_and(|seat| seat.parent.is_none());
    devices.write_list(count, &Device::all().iter().copied().filter(is_root).collect::<Vec<_>>())
}

/// Runtimes ask each driver about each device, so finding none is no finding.
pub fn device_by_uuid(
    driver: Handle<Driver>,
    wanted: Uuid,
    device: Out<Handle<Device>>,
    is_sub_device: Out<u8>,
    id: Out<u32>,
) -> Result {
    driver.index()?;
    let mut seats = ffi::runtime().node().seats.iter().zip(0..);
    let (seat, index) = seats.find(|(seat, _)| seat.uuid() == wanted.id).ok_or(Code::ErrorInvalidArgument)?;
    device.write(Handle::of(seat.parent.unwrap_or(index)))?;
    is_sub_device.write(seat.parent.is_some().into()).and(id.write(sub_device_id(seat).unwrap_or(0)))
}

pub fn properties(device: Handle<Device>, properties: Out<SysmanDeviceProperties>) -> Result {
    let core = device::describe(device, properties.read()?.core.header)?;
    if let Some(extension) = properties.header()?.extension() {
        let DeviceProperties { uuid, r#type, flags, .. } = core;
        extension.answer(SysmanDeviceExtProperties { uuid, r#type, flags, ..Default::default() })?;
    }
    let [major, minor, build @ ..] = driver::DRIVER_VERSION.to_be_bytes();
    properties.answer(SysmanDeviceProperties {
        core,
        numSubdevices: seat(device)?.children.len() as u32,
        serialNumber: "unknown".into(),
        boardNumber: "unknown".into(),
        brandName: "gpugrind".into(),
        modelName: ffi::runtime().profile(device.index()?).name.as_str().into(),
        vendorName: "gpugrind".into(),
        driverVersion: format!("{major}.{minor}.{}", u16::from_be_bytes(build)).as_str().into(),
        ..Default::default()
    })
}

pub fn sub_devices(device: Handle<Device>, count: Out<u32>, list: Out<SysmanSubDeviceProperties>) -> Result {
    let seats = seat(device)?.children.iter().map(|child| ffi::runtime().node().seat(*child));
    let describe = |seat| SysmanSubDeviceProperties {
        subdeviceId: sub_device_id(seat).unwrap_or(0),
        uuid: seat.uuid(),
        ..Default::default()
    };
    list.answer_list(count, &seats.map(describe).collect::<Vec<_>>())
}

/// It needs no reset, and has never been repaired.
pub fn state(device: Handle<Device>, state: Out<SysmanDeviceState>) -> Result {
    device.index()?;
    state.answer(SysmanDeviceState::default())
}

pub fn pci_properties(device: Handle<Device>, properties: Out<SysmanPciProperties>) -> Result {
    let (address, speed) = device::pci(seat(device)?);
    properties.answer(SysmanPciProperties { address, maxSpeed: speed, ..Default::default() })
}

pub fn memory_modules(device: Handle<Device>, count: Out<u32>, modules: Out<Handle<MemoryModule>>) -> Result {
    let (own, children) = ([device.index()?], &seat(device)?.children[..]);
    let tiles = if children.is_empty() { &own } else { children };
    modules.write_list(count, &tiles.iter().copied().map(Handle::of).collect::<Vec<_>>())
}

pub fn memory_properties(module: Handle<MemoryModule>, properties: Out<SysmanMemoryProperties>) -> Result {
    const DDR: u32 = 1;
    const ON_DEVICE: u32 = 1;
    let tile = module.index()?;
    let id = sub_device_id(ffi::runtime().node().seat(tile));
    properties.answer(SysmanMemoryProperties {
        r#type: DDR,
        onSubdevice: id.is_some().into(),
        subdeviceId: id.unwrap_or(0),
        location: ON_DEVICE,
        physicalSize: ffi::runtime().profile(tile).global_memory,
        busWidth: 64,
        numChannels: 1,
        ..Default::default()
    })
}

pub fn memory_state(module: Handle<MemoryModule>, state: Out<SysmanMemoryState>) -> Result {
    const HEALTHY: u32 = 1;
    let tile = module.index()?;
    let size = ffi::runtime().profile(tile).global_memory;
    let free = size.saturating_sub(ffi::runtime().used_memory(tile));
    state.answer(SysmanMemoryState { health: HEALTHY, free, size, ..Default::default() })
}
