//! The one driver.

use crate::abi::*;

pub enum Driver {}
object!(Driver, "driver");

pub const DRIVER: Handle<Driver> = Handle::from_bits(0x5a00_0000_0010);
/// Major, minor and build number. The SYCL runtime switches features on by it.
pub const DRIVER_VERSION: u32 = 1 << 24 | 6 << 16 | 32768;
/// Each with its minor version.
const EXTENSIONS: [(&str, u32); 15] = [
    ("ZE_experimental_bindless_image", 0),
    ("ZE_experimental_event_pool_counter_based", 0),
    ("ZE_experimental_immediate_command_list_append", 0),
    ("ZE_experimental_module_program", 0),
    ("ZE_experimental_global_offset", 0),
    ("ZE_experimental_mutable_command_list", 1),
    ("ZE_experimental_relaxed_allocation_limits", 0),
    ("ZE_extension_device_ip_version", 0),
    ("ZE_extension_eu_count", 0),
    ("ZE_extension_float_atomics", 0),
    ("ZE_extension_image_copy", 0),
    ("ZE_extension_image_view", 0),
    ("ZE_extension_memory_free_policies", 0),
    ("ZE_extension_pci_properties", 0),
    ("ZE_intel_experimental_device_module_dp_properties", 0),
];

impl ffi::Permanent for Driver {
    fn all() -> &'static [Handle<Driver>] {
        &[DRIVER]
    }
}

/// A driver whose devices are all hidden by a mask is not there.
pub fn present() -> &'static [Handle<Driver>] {
    if ffi::runtime().node().listed > 0 { &[DRIVER] } else { &[] }
}

pub fn get(count: Out<u32>, drivers: Out<Handle<Driver>>) -> Result {
    drivers.write_list(count, present())
}

pub fn api_version(driver: Handle<Driver>, version: Out<u32>) -> Result {
    driver.index()?;
    version.write(API_VERSION)
}

pub fn properties(driver: Handle<Driver>, properties: Out<DriverProperties>) -> Result {
    driver.index()?;
    properties.answer(DriverProperties {
        uuid: runtime::Node::DRIVER_UUID,
        driverVersion: DRIVER_VERSION,
        ..Default::default()
    })
}

pub fn ipc_properties(driver: Handle<Driver>, properties: Out<DriverIpcProperties>) -> Result {
    const EVENT_POOLS: u32 = 1 << 1;
    driver.index()?;
    let flags = u32::from(ffi::runtime().shares_memory()) | EVENT_POOLS;
    properties.answer(DriverIpcProperties { flags, ..Default::default() })
}

pub fn extensions(driver: Handle<Driver>, count: Out<u32>, list: Out<DriverExtensionProperties>) -> Result {
    driver.index()?;
    let describe =
        |(name, minor): (&str, u32)| DriverExtensionProperties { name: name.into(), version: version(minor) };
    list.write_list(count, &EXTENSIONS.map(describe))
}

pub fn last_error(driver: Handle<Driver>, text: Out<Address>) -> Result {
    driver.index()?;
    text.write(c"see gpugrind's report".as_ptr() as Address)
}
