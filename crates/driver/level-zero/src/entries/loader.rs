//! What lets the driver stand in for `libze_loader.so.1`, and the tables of the APIs that it does not have.
//!
//! The SYCL runtime contains the loader's front half, which looks these functions up in the other half.

use ffi::{Line, Logged, Slot};

use super::export::entry;
use crate::abi::{API_VERSION, Address, Code, LevelZero, Opaque, Out, Result};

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
    zerGetGlobalProcAddrTable zesGetDeviceExpProcAddrTable zesGetDeviceProcAddrTable zesGetDiagnosticsProcAddrTable
    zesGetDriverExpProcAddrTable zesGetDriverProcAddrTable zesGetEngineProcAddrTable zesGetFabricPortProcAddrTable
    zesGetFanProcAddrTable zesGetFirmwareExpProcAddrTable zesGetFirmwareProcAddrTable zesGetFrequencyProcAddrTable
    zesGetGlobalProcAddrTable zesGetLedProcAddrTable zesGetMemoryProcAddrTable zesGetOverclockProcAddrTable
    zesGetPerformanceFactorProcAddrTable zesGetPowerProcAddrTable zesGetPsuProcAddrTable zesGetRasExpProcAddrTable
    zesGetRasProcAddrTable zesGetSchedulerProcAddrTable zesGetStandbyProcAddrTable zesGetTemperatureProcAddrTable
    zesGetVFManagementExpProcAddrTable zetGetCommandListExpProcAddrTable zetGetCommandListProcAddrTable
    zetGetContextProcAddrTable zetGetDebugProcAddrTable zetGetDeviceExpProcAddrTable zetGetDeviceProcAddrTable
    zetGetKernelProcAddrTable zetGetMetricDecoderExpProcAddrTable zetGetMetricExpProcAddrTable
    zetGetMetricGroupExpProcAddrTable zetGetMetricGroupProcAddrTable zetGetMetricProcAddrTable
    zetGetMetricProgrammableExpProcAddrTable zetGetMetricQueryPoolProcAddrTable zetGetMetricQueryProcAddrTable
    zetGetMetricStreamerProcAddrTable zetGetMetricTracerExpProcAddrTable zetGetModuleProcAddrTable
    zetGetTracerExpProcAddrTable zelGetTracerApiProcAddrTable
}

entry!(zeLoaderInit() succeed);
entry!(zelLoaderDriverCheck() succeed);
entry!(zelSetDriverTeardown() succeed);
entry!(zelLoaderGetVersions(num_elems: Out<usize>, versions: Out<Component>) list_components);
entry!(zelLoaderGetVersionsInternal(num_elems: Out<usize>, versions: Out<Component>) list_components);
entry!(zelLoaderTranslateHandle(handleType: u32, handleIn: Address, handleOut: Out<Address>) keep_handle);
entry!(zelLoaderTranslateHandleInternal(handleType: u32, handleIn: Address, handleOut: Out<Address>) keep_handle);
entry!(zesInit(flags: u32) probe);
entry!(zesDriverGet(pCount: Out<u32>, phDrivers: Out<Address>) probe);
entry!(zesDeviceGetProperties(hDevice: Address, pProperties: Out<Opaque>) probe);
entry!(zesDeviceEnumMemoryModules(hDevice: Address, pCount: Out<u32>, phMemory: Out<Address>) probe);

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

fn list_components(count: Out<usize>, components: Out<Component>) -> Result {
    let mut name = [0; 64];
    name[..6].copy_from_slice(b"loader");
    if !components.is_null() && count.read()? > 0 {
        components.write(Component { name, api_version: API_VERSION, library_version: [1, 24, 0] })?;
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
