//! The one driver.

use crate::abi::*;
use crate::failure::Result;
use crate::handle::Handle;

pub enum Driver {}

const DRIVER: Handle<Driver> = Handle::from_bits(0x5a00_0000_0010);
const GPU: u32 = 1;
/// Major, minor and build number. The SYCL runtime switches features on by it.
const DRIVER_VERSION: u32 = 1 << 24 | 6 << 16 | 32768;
const EXTENSIONS: [&str; 5] = [
    "ZE_experimental_module_program",
    "ZE_experimental_global_offset",
    "ZE_extension_device_ip_version",
    "ZE_extension_float_atomics",
    "ZE_extension_memory_free_policies",
];

impl Handle<Driver> {
    pub fn check(self) -> Result {
        if self.bits() == DRIVER.bits() { Ok(()) } else { Err(self.invalid("driver")) }
    }
}

pub fn init(flags: u32) -> Result {
    runtime::get();
    if flags == 0 || flags & GPU != 0 { Ok(()) } else { Err(Code::ErrorUninitialized.into()) }
}

pub fn init_drivers(count: Out<u32>, drivers: Out<Handle<Driver>>, desc: In<InitDriverTypeDesc>) -> Result {
    runtime::get();
    drivers.write_list(count, if desc.read()?.flags & GPU != 0 { &[DRIVER] } else { &[] })
}

pub fn get(count: Out<u32>, drivers: Out<Handle<Driver>>) -> Result {
    drivers.write_list(count, &[DRIVER])
}

pub fn api_version(driver: Handle<Driver>, version: Out<u32>) -> Result {
    driver.check()?;
    version.write(API_VERSION)
}

pub fn properties(driver: Handle<Driver>, properties: Out<DriverProperties>) -> Result {
    driver.check()?;
    properties.answer(DriverProperties {
        uuid: *b"gpugrind driver.",
        driverVersion: DRIVER_VERSION,
        ..Default::default()
    })
}

pub fn ipc_properties(driver: Handle<Driver>, properties: Out<DriverIpcProperties>) -> Result {
    driver.check()?;
    properties.answer(DriverIpcProperties::default())
}

pub fn extensions(driver: Handle<Driver>, count: Out<u32>, list: Out<DriverExtensionProperties>) -> Result {
    driver.check()?;
    list.write_list(count, &EXTENSIONS.map(|name| DriverExtensionProperties { name: name.into(), version: version(0) }))
}

/// The extensions above have their functions in the tables.
pub fn extension_function(driver: Handle<Driver>, name: In<u8>, function: Out<Address>) -> Result {
    driver.check()?;
    name.check()?;
    function.write(0)?;
    Err(Code::ErrorInvalidArgument.into())
}

pub fn last_error(driver: Handle<Driver>, text: Out<In<u8>>) -> Result {
    driver.check()?;
    text.write(In::of(c"see gpugrind's report"))
}
