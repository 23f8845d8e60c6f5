//! What lets the driver stand in for `libze_loader.so.1`, and the tables of the APIs that it does not have.
//!
//! The SYCL runtime contains the loader's front half, which looks these functions up in the other half.

use std::sync::atomic::AtomicU64;

use ffi::{Line, Logged, Slot};

use super::export::entry;
use crate::abi::{API_VERSION, Address, Code, Handle, LevelZero, Out, Result};
use crate::calls::{Device, device, driver};

/// A loader takes a table that stays empty for functions that are not supported.
macro_rules! empty_tables {
    ($($getter:ident)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $getter(_version: u32, _table: Address) -> Code {
            Code::Success
        }
    )*};
}

empty_tables! {
    zerGetGlobalProcAddrTable zesGetDiagnosticsProcAddrTable zesGetEngineProcAddrTable zesGetFabricPortProcAddrTable
    zesGetFanProcAddrTable zesGetFirmwareExpProcAddrTable zesGetFirmwareProcAddrTable zesGetFrequencyProcAddrTable
    zesGetLedProcAddrTable zesGetOverclockProcAddrTable zesGetPerformanceFactorProcAddrTable zesGetPowerProcAddrTable
    zesGetPsuProcAddrTable zesGetRasExpProcAddrTable zesGetRasProcAddrTable zesGetSchedulerProcAddrTable
    zesGetStandbyProcAddrTable zesGetTemperatureProcAddrTable zesGetVFManagementExpProcAddrTable
    zetGetCommandListExpProcAddrTable zetGetCommandListProcAddrTable zetGetContextProcAddrTable zetGetDebugProcAddrTable
    zetGetDeviceExpProcAddrTable zetGetDeviceProcAddrTable zetGetKernelProcAddrTable zetGetMetricDecoderExpProcAddrTable
    zetGetMetricExpProcAddrTable zetGetMetricGroupExpProcAddrTable zetGetMetricGroupProcAddrTable
    zetGetMetricProcAddrTable zetGetMetricProgrammableExpProcAddrTable zetGetMetricQueryPoolProcAddrTable
    zetGetMetricQueryProcAddrTable zetGetMetricStreamerProcAddrTable zetGetMetricTracerExpProcAddrTable
    zetGetModuleProcAddrTable zetGetTracerExpProcAddrTable zelGetTracerApiProcAddrTable
}

entry!(zeLoaderInit() succeed);
entry!(zelLoaderDriverCheck() succeed);
entry!(zelSetDriverTeardown() succeed);
// The front half gives up if these fail.
entry!(zelLoaderTracingLayerInit() succeed);
entry!(zelLoaderZerTracingLayerInit() succeed);
entry!(zelLoaderGetVersions(num_elems: Out<usize>, versions: Out<Component>) list_components);
entry!(zelLoaderGetVersionsInternal(num_elems: Out<usize>, versions: Out<Component>) list_components);
entry!(zelLoaderTranslateHandle(handleType: u32, handleIn: Address, handleOut: Out<Address>) keep_handle);
entry!(zelLoaderTranslateHandleInternal(handleType: u32, handleIn: Address, handleOut: Out<Address>) keep_handle);
entry!(zelGetLoaderVersion(version: Out<Component>) own_version);
entry!(zelLoaderGetVersion(version: Out<Component>) own_version);
entry!(zelGetTracingLayerState(enabled: Out<u8>) never);
entry!(zelRegisterTeardownCallback(application_callback: Address, loader_callback: Out<Address>, index: Out<u32>)
    ignore_callback);
entry!(zerGetLastErrorDescription(ppString: Out<Address>) last_error);

/// The driver works until the process has ended, so it is never torn down.
#[unsafe(no_mangle)]
extern "C" fn zelCheckIsLoaderInTearDown() -> bool {
    false
}

#[unsafe(no_mangle)]
extern "C" fn zelSetDelayLoaderContextTeardown() {}

#[unsafe(no_mangle)]
extern "C" fn zelLoaderContextTeardown() {}

/// The real loader's is an object of C++. Front halves of early 2025 set two of its fields and read none, so any memory
/// of that size will do.
#[unsafe(no_mangle)]
extern "C" fn zelLoaderGetContext() -> *const AtomicU64 {
    static ROOM: [AtomicU64; 8192] = [const { AtomicU64::new(0) }; 8192];
    ROOM.as_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn zerTranslateDeviceHandleToIdentifier(device: Handle<Device>) -> u32 {
    let position = || device::listed().iter().position(|own| *own == device);
    ffi::contain("zerTranslateDeviceHandleToIdentifier", position).flatten().map_or(u32::MAX, |at| at as u32)
}

#[unsafe(no_mangle)]
extern "C" fn zerTranslateIdentifierToDeviceHandle(identifier: u32) -> Handle<Device> {
    let device = || device::listed().get(identifier as usize).copied();
    ffi::contain("zerTranslateIdentifierToDeviceHandle", device).flatten().unwrap_or_default()
}

/// See [`zeDriverGetDefaultContext`].
#[unsafe(no_mangle)]
extern "C" fn zerGetDefaultContext() -> Address {
    0
}

#[unsafe(no_mangle)]
extern "C" fn zeLoaderGetTracingHandle() -> Address {
    0
}

/// There is none: the SYCL runtime would use it for all of a program's contexts, and so hide their mix-ups.
#[unsafe(no_mangle)]
extern "C" fn zeDriverGetDefaultContext(_driver: Address) -> Address {
    0
}

#[derive(Clone, Copy)]
#[repr(C)]
struct Component {
    name: [u8; 64],
    api_version: u32,
    library_version: [i32; 3],
}

fn succeed() -> Result {
    Ok(())
}

fn never(answer: Out<u8>) -> Result {
    answer.write(0)
}

/// There is no teardown to be told of, but the caller will unregister in any case.
fn ignore_callback(_callback: Address, to_unregister: Out<Address>, index: Out<u32>) -> Result {
    extern "C" fn unregister(_index: u32) {}
    to_unregister.write(unregister as *const () as Address).and(index.write(0))
}

fn last_error(text: Out<Address>) -> Result {
    driver::last_error(Handle::of(0), text)
}

fn own_version(component: Out<Component>) -> Result {
    let mut name = [0; 64];
    name[..6].copy_from_slice(b"loader");
    component.write(Component { name, api_version: API_VERSION, library_version: [1, 24, 0] })
}

fn list_components(count: Out<usize>, components: Out<Component>) -> Result {
    if !components.is_null() && count.read()? > 0 {
        own_version(components)?;
    }
    count.write(1)
}

fn keep_handle(_type: u32, handle: Address, translated: Out<Address>) -> Result {
    translated.write(handle)
}

impl Logged for Component {
    fn show(&self, _slot: Slot, line: &mut Line) {
        line.write(format_args!("{{...}}"));
    }
}
