//! The functions of Sysman that have an answer, and their places in a real loader's tables.

use super::export::entry;
use crate::abi::*;
use crate::calls::sysman::{self, MemoryModule};
use crate::calls::{Device, Driver, driver};

/// Each function has the minor version that brought it, and its slot. The other slots stay empty.
macro_rules! sparse_tables {
    ($($getter:ident {
        $($since:literal [$slot:literal] $name:ident($($parameter:ident: $type:ty),*) => $body:path;)*
    })*) => {$(
        $(entry!($name($($parameter: $type),*) $body);)*

        /// # Safety
        /// The table has room for the functions of that version.
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $getter(asked: u32, table: Out<*const ()>) -> Code {
            $(if (version($since)..2 << 16).contains(&asked) {
                table.at($slot).write_if_wanted($name as *const ());
            })*
            Code::Success
        }
    )*};
}

sparse_tables! {
    zesGetGlobalProcAddrTable {
        5 [0] zesInit(flags: u32) => sysman::init;
    }
    zesGetDriverProcAddrTable {
        5 [2] zesDriverGet(pCount: Out<u32>, phDrivers: Out<Handle<Driver>>) => driver::get;
        8 [3] zesDriverGetExtensionProperties(hDriver: Handle<Driver>, pCount: Out<u32>,
            pExtensionProperties: Out<DriverExtensionProperties>) => sysman::extensions;
    }
    zesGetDriverExpProcAddrTable {
        9 [0] zesDriverGetDeviceByUuidExp(hDriver: Handle<Driver>, uuid: Uuid, phDevice: Out<Handle<Device>>,
            onSubdevice: Out<u8>, subdeviceId: Out<u32>) => sysman::device_by_uuid;
    }
    zesGetDeviceProcAddrTable {
        0 [0] zesDeviceGetProperties(hDevice: Handle<Device>, pProperties: Out<SysmanDeviceProperties>)
            => sysman::properties;
        0 [1] zesDeviceGetState(hDevice: Handle<Device>, pState: Out<SysmanDeviceState>) => sysman::state;
        0 [4] zesDevicePciGetProperties(hDevice: Handle<Device>, pProperties: Out<SysmanPciProperties>)
            => sysman::pci_properties;
        0 [16] zesDeviceEnumMemoryModules(hDevice: Handle<Device>, pCount: Out<u32>,
            phMemory: Out<Handle<MemoryModule>>) => sysman::memory_modules;
        5 [29] zesDeviceGet(hDriver: Handle<Driver>, pCount: Out<u32>, phDevices: Out<Handle<Device>>)
            => sysman::devices;
    }
    zesGetDeviceExpProcAddrTable {
        9 [0] zesDeviceGetSubDevicePropertiesExp(hDevice: Handle<Device>, pCount: Out<u32>,
            pSubdeviceProps: Out<SysmanSubDeviceProperties>) => sysman::sub_devices;
    }
    zesGetMemoryProcAddrTable {
        0 [0] zesMemoryGetProperties(hMemory: Handle<MemoryModule>, pProperties: Out<SysmanMemoryProperties>)
            => sysman::memory_properties;
        0 [1] zesMemoryGetState(hMemory: Handle<MemoryModule>, pState: Out<SysmanMemoryState>) => sysman::memory_state;
    }
}
