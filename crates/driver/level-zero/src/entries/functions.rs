//! Every function, in the order of its table, with the minor version that brought it.
//!
//! One with no body after `=>` is an `unsupported` finding. A `probe` is refused silently, because runtimes call it
//! only to learn whether it exists.

use super::export::{self, entry, functions};
use crate::abi::*;
use crate::calls::*;

functions! {
    zeGetGlobalProcAddrTable {
        0 zeInit(flags: u32) => start::init;
        10 zeInitDrivers(pCount: Out<u32>, phDrivers: Out<Handle<Driver>>, desc: In<InitDriverTypeDesc>)
            => start::init_drivers;
    }
    zeGetDriverProcAddrTable {
        0 zeDriverGet(pCount: Out<u32>, phDrivers: Out<Handle<Driver>>) => driver::get;
        0 zeDriverGetApiVersion(hDriver: Handle<Driver>, version: Out<u32>) => driver::api_version;
        0 zeDriverGetProperties(hDriver: Handle<Driver>, pDriverProperties: Out<DriverProperties>)
            => driver::properties;
        0 zeDriverGetIpcProperties(hDriver: Handle<Driver>, pIpcProperties: Out<DriverIpcProperties>)
            => driver::ipc_properties;
        0 zeDriverGetExtensionProperties(hDriver: Handle<Driver>, pCount: Out<u32>,
            pExtensionProperties: Out<DriverExtensionProperties>) => driver::extensions;
        1 zeDriverGetExtensionFunctionAddress(hDriver: Handle<Driver>, name: In<u8>, ppFunctionAddress: Out<Address>)
            => extension_function;
        6 zeDriverGetLastErrorDescription(hDriver: Handle<Driver>, ppString: Out<Address>) => driver::last_error;
        13 zeDriverRTASFormatCompatibilityCheckExt(hDriver: Handle<Driver>, rtasFormatA: u32, rtasFormatB: u32);
    }
    zeGetDeviceProcAddrTable {
        0 zeDeviceGet(hDriver: Handle<Driver>, pCount: Out<u32>, phDevices: Out<Handle<Device>>) => device::get;
        0 zeDeviceGetSubDevices(hDevice: Handle<Device>, pCount: Out<u32>, phSubdevices: Out<Handle<Device>>)
            => device::sub_devices;
        0 zeDeviceGetProperties(hDevice: Handle<Device>, pDeviceProperties: Out<DeviceProperties>)
            => device::properties;
        0 zeDeviceGetComputeProperties(hDevice: Handle<Device>, pComputeProperties: Out<DeviceComputeProperties>)
            => device::compute_properties;
        0 zeDeviceGetModuleProperties(hDevice: Handle<Device>, pModuleProperties: Out<DeviceModuleProperties>)
            => device::module_properties;
        0 zeDeviceGetCommandQueueGroupProperties(hDevice: Handle<Device>, pCount: Out<u32>,
            pCommandQueueGroupProperties: Out<CommandQueueGroupProperties>) => device::queue_groups;
        0 zeDeviceGetMemoryProperties(hDevice: Handle<Device>, pCount: Out<u32>,
            pMemProperties: Out<DeviceMemoryProperties>) => device::memories;
        0 zeDeviceGetMemoryAccessProperties(hDevice: Handle<Device>,
            pMemAccessProperties: Out<DeviceMemoryAccessProperties>) => device::memory_access;
        0 zeDeviceGetCacheProperties(hDevice: Handle<Device>, pCount: Out<u32>,
            pCacheProperties: Out<DeviceCacheProperties>) => device::caches;
        0 zeDeviceGetImageProperties(hDevice: Handle<Device>, pImageProperties: Out<DeviceImageProperties>)
            => image::limits;
        0 zeDeviceGetExternalMemoryProperties(hDevice: Handle<Device>,
            pExternalMemoryProperties: Out<DeviceExternalMemoryProperties>) => device::external_memory;
        0 zeDeviceGetP2PProperties(hDevice: Handle<Device>, hPeerDevice: Handle<Device>,
            pP2PProperties: Out<DeviceP2pProperties>) => device::peer_properties;
        0 zeDeviceCanAccessPeer(hDevice: Handle<Device>, hPeerDevice: Handle<Device>, value: Out<u8>)
            => device::can_access_peer;
        0 zeDeviceGetStatus(hDevice: Handle<Device>) => device::status;
        1 zeDeviceGetGlobalTimestamps(hDevice: Handle<Device>, hostTimestamp: Out<u64>, deviceTimestamp: Out<u64>)
            => device::timestamps;
        2 zeDeviceReserveCacheExt(hDevice: Handle<Device>, cacheLevel: usize, cacheReservationSize: usize);
        2 zeDeviceSetCacheAdviceExt(hDevice: Handle<Device>, ptr: Address, regionSize: usize, cacheRegion: u32);
        3 zeDevicePciGetPropertiesExt(hDevice: Handle<Device>, pPciProperties: Out<PciExtProperties>)
            => device::pci_properties;
        7 zeDeviceGetRootDevice(hDevice: Handle<Device>, phRootDevice: Out<Handle<Device>>) => device::root;
        12 zeDeviceImportExternalSemaphoreExt(hDevice: Handle<Device>, desc: In<Opaque>, phSemaphore: Out<Address>);
        12 zeDeviceReleaseExternalSemaphoreExt(hSemaphore: Address);
        13 zeDeviceGetVectorWidthPropertiesExt(hDevice: Handle<Device>, pCount: Out<u32>,
            pVectorWidthProperties: Out<Opaque>) => probe;
        14 zeDeviceSynchronize(hDevice: Handle<Device>) => device::synchronize;
        15 zeDeviceGetAggregatedCopyOffloadIncrementValue(hDevice: Handle<Device>, incrementValue: Out<u32>);
        16 zeDeviceGetRuntimeRequirements(hDevice: Handle<Device>, pObjDesc: Address, pSize: Out<usize>,
            pRequirements: Out<u8>);
        16 zeDeviceGetRuntimeRequirementsKey(hDevice: Handle<Device>, pKey: Out<In<u8>>);
        16 zeDeviceValidateRuntimeRequirements(hDevice: Handle<Device>, pRequirements: In<u8>, pOut: Out<Opaque>);
        17 zeDeviceGetCounterBasedEventMaxValue(hDevice: Handle<Device>, maxValue: Out<u64>);
    }
    zeGetContextProcAddrTable {
        0 zeContextCreate(hDriver: Handle<Driver>, desc: In<ContextDesc>, phContext: Out<Handle<Context>>)
            => context::create;
        0 zeContextDestroy(hContext: Handle<Context>) => context::destroy;
        0 zeContextGetStatus(hContext: Handle<Context>) => context::status;
        0 zeContextSystemBarrier(hContext: Handle<Context>, hDevice: Handle<Device>) => context::system_barrier;
        0 zeContextMakeMemoryResident(hContext: Handle<Context>, hDevice: Handle<Device>, ptr: Address, size: usize)
            => context::make_resident;
        0 zeContextEvictMemory(hContext: Handle<Context>, hDevice: Handle<Device>, ptr: Address, size: usize)
            => context::evict;
        0 zeContextMakeImageResident(hContext: Handle<Context>, hDevice: Handle<Device>, hImage: Handle<Image>)
            => image::set_residency;
        0 zeContextEvictImage(hContext: Handle<Context>, hDevice: Handle<Device>, hImage: Handle<Image>)
            => image::set_residency;
        1 zeContextCreateEx(hDriver: Handle<Driver>, desc: In<ContextDesc>, numDevices: u32,
            phDevices: In<Handle<Device>>, phContext: Out<Handle<Context>>) => context::create_for_devices;
    }
    zeGetCommandQueueProcAddrTable {
        0 zeCommandQueueCreate(hContext: Handle<Context>, hDevice: Handle<Device>, desc: In<CommandQueueDesc>,
            phCommandQueue: Out<Handle<Queue>>) => queue::create;
        0 zeCommandQueueDestroy(hCommandQueue: Handle<Queue>) => queue::destroy;
        0 zeCommandQueueExecuteCommandLists(hCommandQueue: Handle<Queue>, numCommandLists: u32,
            phCommandLists: In<Handle<List>>, hFence: Handle<Fence>) => queue::execute;
        0 zeCommandQueueSynchronize(hCommandQueue: Handle<Queue>, timeout: u64) => queue::synchronize;
        9 zeCommandQueueGetOrdinal(hCommandQueue: Handle<Queue>, pOrdinal: Out<u32>) => queue::position;
        9 zeCommandQueueGetIndex(hCommandQueue: Handle<Queue>, pIndex: Out<u32>) => queue::position;
        17 zeCommandQueueGetFlags(hCmdQueue: Handle<Queue>, pFlags: Out<u32>);
        17 zeCommandQueueGetMode(hCmdQueue: Handle<Queue>, pMode: Out<u32>);
        17 zeCommandQueueGetPriority(hCmdQueue: Handle<Queue>, pPriority: Out<u32>);
    }
    zeGetCommandListProcAddrTable {
        0 zeCommandListCreate(hContext: Handle<Context>, hDevice: Handle<Device>, desc: In<CommandListDesc>,
            phCommandList: Out<Handle<List>>) => list::create;
        0 zeCommandListCreateImmediate(hContext: Handle<Context>, hDevice: Handle<Device>,
            altdesc: In<CommandQueueDesc>, phCommandList: Out<Handle<List>>) => list::create_immediate;
        0 zeCommandListDestroy(hCommandList: Handle<List>) => list::destroy;
        0 zeCommandListClose(hCommandList: Handle<List>) => list::close;
        0 zeCommandListReset(hCommandList: Handle<List>) => list::reset;
        0 zeCommandListAppendWriteGlobalTimestamp(hCommandList: Handle<List>, dstptr: Address,
            hSignalEvent: Handle<Event>, numWaitEvents: u32, phWaitEvents: In<Handle<Event>>) => append::timestamp;
        0 zeCommandListAppendBarrier(hCommandList: Handle<List>, hSignalEvent: Handle<Event>, numWaitEvents: u32,
            phWaitEvents: In<Handle<Event>>) => append::barrier;
        0 zeCommandListAppendMemoryRangesBarrier(hCommandList: Handle<List>, numRanges: u32, pRangeSizes: In<usize>,
            pRanges: In<Address>, hSignalEvent: Handle<Event>, numWaitEvents: u32, phWaitEvents: In<Handle<Event>>)
            => append::ranges_barrier;
        0 zeCommandListAppendMemoryCopy(hCommandList: Handle<List>, dstptr: Address, srcptr: Address, size: usize,
            hSignalEvent: Handle<Event>, numWaitEvents: u32, phWaitEvents: In<Handle<Event>>) => append::copy;
        0 zeCommandListAppendMemoryFill(hCommandList: Handle<List>, ptr: Address, pattern: In<u8>, pattern_size: usize,
            size: usize, hSignalEvent: Handle<Event>, numWaitEvents: u32, phWaitEvents: In<Handle<Event>>)
            => append::fill;
        0 zeCommandListAppendMemoryCopyRegion(hCommandList: Handle<List>, dstptr: Address, dstRegion: In<CopyRegion>,
            dstPitch: u32, dstSlicePitch: u32, srcptr: Address, srcRegion: In<CopyRegion>, srcPitch: u32,
            srcSlicePitch: u32, hSignalEvent: Handle<Event>, numWaitEvents: u32, phWaitEvents: In<Handle<Event>>)
            => append::copy_region;
        0 zeCommandListAppendMemoryCopyFromContext(hCommandList: Handle<List>, dstptr: Address,
            hContextSrc: Handle<Context>, srcptr: Address, size: usize, hSignalEvent: Handle<Event>, numWaitEvents: u32,
            phWaitEvents: In<Handle<Event>>) => append::copy_from_context;
        0 zeCommandListAppendImageCopy(hCommandList: Handle<List>, hDstImage: Handle<Image>, hSrcImage: Handle<Image>,
            hSignalEvent: Handle<Event>, numWaitEvents: u32, phWaitEvents: In<Handle<Event>>) => image_copy::copy;
        0 zeCommandListAppendImageCopyRegion(hCommandList: Handle<List>, hDstImage: Handle<Image>,
            hSrcImage: Handle<Image>, pDstRegion: In<ImageRegion>, pSrcRegion: In<ImageRegion>,
            hSignalEvent: Handle<Event>, numWaitEvents: u32, phWaitEvents: In<Handle<Event>>) => image_copy::copy_region;
        0 zeCommandListAppendImageCopyToMemory(hCommandList: Handle<List>, dstptr: Address, hSrcImage: Handle<Image>,
            pSrcRegion: In<ImageRegion>, hSignalEvent: Handle<Event>, numWaitEvents: u32,
            phWaitEvents: In<Handle<Event>>) => image_copy::read;
        0 zeCommandListAppendImageCopyFromMemory(hCommandList: Handle<List>, hDstImage: Handle<Image>, srcptr: Address,
            pDstRegion: In<ImageRegion>, hSignalEvent: Handle<Event>, numWaitEvents: u32,
            phWaitEvents: In<Handle<Event>>) => image_copy::write;
        0 zeCommandListAppendMemoryPrefetch(hCommandList: Handle<List>, ptr: Address, size: usize) => append::prefetch;
        0 zeCommandListAppendMemAdvise(hCommandList: Handle<List>, hDevice: Handle<Device>, ptr: Address, size: usize,
            advice: u32) => append::advise;
        0 zeCommandListAppendSignalEvent(hCommandList: Handle<List>, hEvent: Handle<Event>) => append::signal;
        0 zeCommandListAppendWaitOnEvents(hCommandList: Handle<List>, numEvents: u32, phEvents: In<Handle<Event>>)
            => append::wait;
        0 zeCommandListAppendEventReset(hCommandList: Handle<List>, hEvent: Handle<Event>) => append::reset;
        0 zeCommandListAppendQueryKernelTimestamps(hCommandList: Handle<List>, numEvents: u32,
            phEvents: In<Handle<Event>>, dstptr: Address, pOffsets: In<usize>, hSignalEvent: Handle<Event>,
            numWaitEvents: u32, phWaitEvents: In<Handle<Event>>) => append::kernel_timestamps;
        0 zeCommandListAppendLaunchKernel(hCommandList: Handle<List>, hKernel: Handle<Kernel>,
            pLaunchFuncArgs: In<GroupCount>, hSignalEvent: Handle<Event>, numWaitEvents: u32,
            phWaitEvents: In<Handle<Event>>) => append::launch;
        0 zeCommandListAppendLaunchCooperativeKernel(hCommandList: Handle<List>, hKernel: Handle<Kernel>,
            pLaunchFuncArgs: In<GroupCount>, hSignalEvent: Handle<Event>, numWaitEvents: u32,
            phWaitEvents: In<Handle<Event>>) => append::launch_cooperative;
        0 zeCommandListAppendLaunchKernelIndirect(hCommandList: Handle<List>, hKernel: Handle<Kernel>,
            pLaunchArgumentsBuffer: Address, hSignalEvent: Handle<Event>, numWaitEvents: u32,
            phWaitEvents: In<Handle<Event>>) => append::launch_indirect;
        0 zeCommandListAppendLaunchMultipleKernelsIndirect(hCommandList: Handle<List>, numKernels: u32,
            phKernels: In<Handle<Kernel>>, pCountBuffer: Address, pLaunchArgumentsBuffer: Address,
            hSignalEvent: Handle<Event>, numWaitEvents: u32, phWaitEvents: In<Handle<Event>>)
            => append::launch_several_indirect;
        3 zeCommandListAppendImageCopyToMemoryExt(hCommandList: Handle<List>, dstptr: Address, hSrcImage: Handle<Image>,
            pSrcRegion: In<ImageRegion>, destRowPitch: u32, destSlicePitch: u32, hSignalEvent: Handle<Event>,
            numWaitEvents: u32, phWaitEvents: In<Handle<Event>>) => image_copy::read_pitched;
        3 zeCommandListAppendImageCopyFromMemoryExt(hCommandList: Handle<List>, hDstImage: Handle<Image>,
            srcptr: Address, pDstRegion: In<ImageRegion>, srcRowPitch: u32, srcSlicePitch: u32,
            hSignalEvent: Handle<Event>, numWaitEvents: u32, phWaitEvents: In<Handle<Event>>) => image_copy::write_pitched;
        6 zeCommandListHostSynchronize(hCommandList: Handle<List>, timeout: u64) => list::synchronize;
        9 zeCommandListGetDeviceHandle(hCommandList: Handle<List>, phDevice: Out<Handle<Device>>) => list::device;
        9 zeCommandListGetContextHandle(hCommandList: Handle<List>, phContext: Out<Handle<Context>>) => list::context;
        9 zeCommandListGetOrdinal(hCommandList: Handle<List>, pOrdinal: Out<u32>) => list::position;
        9 zeCommandListImmediateGetIndex(hCommandListImmediate: Handle<List>, pIndex: Out<u32>) => list::position;
        9 zeCommandListIsImmediate(hCommandList: Handle<List>, pIsImmediate: Out<u8>) => list::is_immediate;
        12 zeCommandListAppendSignalExternalSemaphoreExt(hCommandList: Handle<List>, numSemaphores: u32,
            phSemaphores: In<Address>, signalParams: In<Opaque>, hSignalEvent: Handle<Event>, numWaitEvents: u32,
            phWaitEvents: In<Handle<Event>>);
        12 zeCommandListAppendWaitExternalSemaphoreExt(hCommandList: Handle<List>, numSemaphores: u32,
            phSemaphores: In<Address>, waitParams: In<Opaque>, hSignalEvent: Handle<Event>, numWaitEvents: u32,
            phWaitEvents: In<Handle<Event>>);
        14 zeCommandListAppendLaunchKernelWithParameters(hCommandList: Handle<List>, hKernel: Handle<Kernel>,
            pGroupCounts: In<GroupCount>, pNext: Address, hSignalEvent: Handle<Event>, numWaitEvents: u32,
            phWaitEvents: In<Handle<Event>>);
        14 zeCommandListAppendLaunchKernelWithArguments(hCommandList: Handle<List>, hKernel: Handle<Kernel>,
            groupCounts: GroupCount, groupSizes: GroupSize, pArguments: In<Address>, pNext: Address,
            hSignalEvent: Handle<Event>, numWaitEvents: u32, phWaitEvents: In<Handle<Event>>);
        16 zeCommandListAppendMemoryCopyWithParameters(hCommandList: Handle<List>, dstptr: Address, srcptr: Address,
            size: usize, pNext: Address, hSignalEvent: Handle<Event>, numWaitEvents: u32,
            phWaitEvents: In<Handle<Event>>);
        16 zeCommandListAppendMemoryFillWithParameters(hCommandList: Handle<List>, ptr: Address, pattern: In<u8>,
            pattern_size: usize, size: usize, pNext: Address, hSignalEvent: Handle<Event>, numWaitEvents: u32,
            phWaitEvents: In<Handle<Event>>);
        16 zeCommandListImmediateAppendCommandListsWithParameters(hCommandListImmediate: Handle<List>,
            numCommandLists: u32, phCommandLists: In<Handle<List>>, pNext: Address, hSignalEvent: Handle<Event>,
            numWaitEvents: u32, phWaitEvents: In<Handle<Event>>);
        17 zeCommandListGetFlags(hCommandList: Handle<List>, pFlags: Out<u32>);
        17 zeCommandListImmediateGetFlags(hCommandList: Handle<List>, pFlags: Out<u32>);
        17 zeCommandListImmediateGetMode(hCommandList: Handle<List>, pMode: Out<u32>);
        17 zeCommandListImmediateGetPriority(hCommandList: Handle<List>, pPriority: Out<u32>);
        17 zeCommandListBeginGraphCaptureExt(hCommandList: Handle<List>, pNext: Address);
        17 zeCommandListBeginCaptureIntoGraphExt(hCommandList: Handle<List>, hGraph: Address, pNext: Address);
        17 zeCommandListIsGraphCaptureEnabledExt(hCommandList: Handle<List>);
        17 zeCommandListEndGraphCaptureExt(hCommandList: Handle<List>, pNext: Address, phGraph: Out<Address>);
        17 zeCommandListGetGraphExt(hCommandList: Handle<List>, phGraph: Out<Address>);
        17 zeCommandListAppendGraphExt(hCommandList: Handle<List>, hGraph: Address, pNext: Address,
            hSignalEvent: Handle<Event>, numWaitEvents: u32, phWaitEvents: In<Handle<Event>>);
        17 zeCommandListAppendHostFunction(hCommandList: Handle<List>, pfnHostFunction: Address, pUserData: Address,
            pNext: Address, hSignalEvent: Handle<Event>, numWaitEvents: u32, phWaitEvents: In<Handle<Event>>);
    }
    zeGetCommandListExpProcAddrTable {
        9 zeCommandListCreateCloneExp(hCommandList: Handle<List>, phClonedCommandList: Out<Handle<List>>);
        9 zeCommandListImmediateAppendCommandListsExp(hCommandListImmediate: Handle<List>, numCommandLists: u32,
            phCommandLists: In<Handle<List>>, hSignalEvent: Handle<Event>, numWaitEvents: u32,
            phWaitEvents: In<Handle<Event>>) => list::append_lists;
        9 zeCommandListGetNextCommandIdExp(hCommandList: Handle<List>, desc: In<MutableCommandIdExpDesc>,
            pCommandId: Out<u64>) => mutable::next_id;
        9 zeCommandListUpdateMutableCommandsExp(hCommandList: Handle<List>, desc: In<MutableCommandsExpDesc>)
            => mutable::update;
        9 zeCommandListUpdateMutableCommandSignalEventExp(hCommandList: Handle<List>, commandId: u64,
            hSignalEvent: Handle<Event>) => mutable::update_signal;
        9 zeCommandListUpdateMutableCommandWaitEventsExp(hCommandList: Handle<List>, commandId: u64, numWaitEvents: u32,
            phWaitEvents: In<Handle<Event>>) => mutable::update_waits;
        10 zeCommandListGetNextCommandIdWithKernelsExp(hCommandList: Handle<List>, desc: In<MutableCommandIdExpDesc>,
            numKernels: u32, phKernels: In<Handle<Kernel>>, pCommandId: Out<u64>) => mutable::next_id_with_kernels;
        10 zeCommandListUpdateMutableCommandKernelsExp(hCommandList: Handle<List>, numKernels: u32, pCommandId: In<u64>,
            phKernels: In<Handle<Kernel>>) => mutable::update_kernels;
        17 zeCommandListIsMutableExp(hCommandList: Handle<List>, pIsMutable: Out<u8>);
    }
    zeGetMemProcAddrTable {
        0 zeMemAllocShared(hContext: Handle<Context>, device_desc: In<DeviceMemAllocDesc>,
            host_desc: In<HostMemAllocDesc>, size: usize, alignment: usize, hDevice: Handle<Device>, pptr: Out<Address>)
            => memory::alloc_shared;
        0 zeMemAllocDevice(hContext: Handle<Context>, device_desc: In<DeviceMemAllocDesc>, size: usize,
            alignment: usize, hDevice: Handle<Device>, pptr: Out<Address>) => memory::alloc_device;
        0 zeMemAllocHost(hContext: Handle<Context>, host_desc: In<HostMemAllocDesc>, size: usize, alignment: usize,
            pptr: Out<Address>) => memory::alloc_host;
        0 zeMemFree(hContext: Handle<Context>, ptr: Address) => memory::free;
        0 zeMemGetAllocProperties(hContext: Handle<Context>, ptr: Address,
            pMemAllocProperties: Out<MemoryAllocationProperties>, phDevice: Out<Handle<Device>>) => memory::properties;
        0 zeMemGetAddressRange(hContext: Handle<Context>, ptr: Address, pBase: Out<Address>, pSize: Out<usize>)
            => memory::address_range;
        0 zeMemGetIpcHandle(hContext: Handle<Context>, ptr: Address, pIpcHandle: Out<IpcHandle>) => ipc::of_memory;
        0 zeMemOpenIpcHandle(hContext: Handle<Context>, hDevice: Handle<Device>, handle: IpcHandle, flags: u32,
            pptr: Out<Address>) => ipc::open_memory;
        0 zeMemCloseIpcHandle(hContext: Handle<Context>, ptr: Address) => ipc::close_memory;
        3 zeMemFreeExt(hContext: Handle<Context>, pMemFreeDesc: In<MemoryFreeExtDesc>, ptr: Address)
            => memory::free_with_policy;
        6 zeMemPutIpcHandle(hContext: Handle<Context>, handle: IpcHandle) => ipc::put;
        9 zeMemGetPitchFor2dImage(hContext: Handle<Context>, hDevice: Handle<Device>, imageWidth: usize,
            imageHeight: usize, elementSizeInBytes: u32, rowPitch: Out<usize>) => image::pitch;
        15 zeMemGetIpcHandleWithProperties(hContext: Handle<Context>, ptr: Address, pNext: Address,
            pIpcHandle: Out<IpcHandle>);
    }
    zeGetFenceProcAddrTable {
        0 zeFenceCreate(hCommandQueue: Handle<Queue>, desc: In<FenceDesc>, phFence: Out<Handle<Fence>>)
            => queue::create_fence;
        0 zeFenceDestroy(hFence: Handle<Fence>) => queue::destroy_fence;
        0 zeFenceHostSynchronize(hFence: Handle<Fence>, timeout: u64) => queue::wait_for_fence;
        0 zeFenceQueryStatus(hFence: Handle<Fence>) => queue::query_fence;
        0 zeFenceReset(hFence: Handle<Fence>) => queue::reset_fence;
    }
    zeGetEventPoolProcAddrTable {
        0 zeEventPoolCreate(hContext: Handle<Context>, desc: In<EventPoolDesc>, numDevices: u32,
            phDevices: In<Handle<Device>>, phEventPool: Out<Handle<EventPool>>) => event::create_pool;
        0 zeEventPoolDestroy(hEventPool: Handle<EventPool>) => event::destroy_pool;
        0 zeEventPoolGetIpcHandle(hEventPool: Handle<EventPool>, phIpc: Out<IpcHandle>) => ipc::of_pool;
        0 zeEventPoolOpenIpcHandle(hContext: Handle<Context>, hIpc: IpcHandle, phEventPool: Out<Handle<EventPool>>)
            => ipc::open_pool;
        0 zeEventPoolCloseIpcHandle(hEventPool: Handle<EventPool>) => ipc::close_pool;
        6 zeEventPoolPutIpcHandle(hContext: Handle<Context>, hIpc: IpcHandle) => ipc::put;
        9 zeEventPoolGetContextHandle(hEventPool: Handle<EventPool>, phContext: Out<Handle<Context>>)
            => event::pool_context;
        9 zeEventPoolGetFlags(hEventPool: Handle<EventPool>, pFlags: Out<u32>) => event::pool_flags;
    }
    zeGetEventProcAddrTable {
        0 zeEventCreate(hEventPool: Handle<EventPool>, desc: In<EventDesc>, phEvent: Out<Handle<Event>>)
            => event::create;
        0 zeEventDestroy(hEvent: Handle<Event>) => event::destroy;
        0 zeEventHostSignal(hEvent: Handle<Event>) => event::signal;
        0 zeEventHostSynchronize(hEvent: Handle<Event>, timeout: u64) => event::wait;
        0 zeEventQueryStatus(hEvent: Handle<Event>) => event::query;
        0 zeEventHostReset(hEvent: Handle<Event>) => event::reset;
        0 zeEventQueryKernelTimestamp(hEvent: Handle<Event>, dstptr: Out<KernelTimestampResult>) => event::timestamps;
        6 zeEventQueryKernelTimestampsExt(hEvent: Handle<Event>, hDevice: Handle<Device>, pCount: Out<u32>,
            pResults: Out<Opaque>);
        9 zeEventGetEventPool(hEvent: Handle<Event>, phEventPool: Out<Handle<EventPool>>) => event::pool;
        9 zeEventGetSignalScope(hEvent: Handle<Event>, pSignalScope: Out<u32>) => event::signal_scope;
        9 zeEventGetWaitScope(hEvent: Handle<Event>, pWaitScope: Out<u32>) => event::wait_scope;
        15 zeEventCounterBasedCreate(hContext: Handle<Context>, hDevice: Handle<Device>, desc: In<Opaque>,
            phEvent: Out<Handle<Event>>);
        15 zeEventCounterBasedGetIpcHandle(hEvent: Handle<Event>, phIpc: Out<IpcHandle>);
        15 zeEventCounterBasedOpenIpcHandle(hContext: Handle<Context>, hIpc: IpcHandle, phEvent: Out<Handle<Event>>);
        15 zeEventCounterBasedCloseIpcHandle(hEvent: Handle<Event>);
        15 zeEventCounterBasedGetDeviceAddress(hEvent: Handle<Event>, completionValue: Out<u64>,
            deviceAddress: Out<u64>);
        17 zeEventGetCounterBasedFlags(hEvent: Handle<Event>, pFlags: Out<u32>);
    }
    zeGetModuleProcAddrTable {
        0 zeModuleCreate(hContext: Handle<Context>, hDevice: Handle<Device>, desc: In<ModuleDesc>,
            phModule: Out<Handle<Module>>, phBuildLog: Out<Handle<BuildLog>>) => module::create;
        0 zeModuleDestroy(hModule: Handle<Module>) => module::destroy;
        0 zeModuleDynamicLink(numModules: u32, phModules: In<Handle<Module>>, phLinkLog: Out<Handle<BuildLog>>)
            => module::link;
        0 zeModuleGetNativeBinary(hModule: Handle<Module>, pSize: Out<usize>, pModuleNativeBinary: Out<u8>)
            => module::native_binary;
        0 zeModuleGetGlobalPointer(hModule: Handle<Module>, pGlobalName: In<u8>, pSize: Out<usize>, pptr: Out<Address>)
            => module::global;
        0 zeModuleGetKernelNames(hModule: Handle<Module>, pCount: Out<u32>, pNames: Out<Address>)
            => module::kernel_names;
        0 zeModuleGetProperties(hModule: Handle<Module>, pModuleProperties: Out<ModuleProperties>)
            => module::properties;
        0 zeModuleGetFunctionPointer(hModule: Handle<Module>, pFunctionName: In<u8>, pfnFunction: Out<Address>);
        3 zeModuleInspectLinkageExt(pInspectDesc: In<Opaque>, numModules: u32, phModules: In<Handle<Module>>,
            phLog: Out<Handle<BuildLog>>);
    }
    zeGetModuleBuildLogProcAddrTable {
        0 zeModuleBuildLogDestroy(hModuleBuildLog: Handle<BuildLog>) => module::destroy_log;
        0 zeModuleBuildLogGetString(hModuleBuildLog: Handle<BuildLog>, pSize: Out<usize>, pBuildLog: Out<u8>)
            => module::log_text;
    }
    zeGetKernelProcAddrTable {
        0 zeKernelCreate(hModule: Handle<Module>, desc: In<KernelDesc>, phKernel: Out<Handle<Kernel>>)
            => kernel::create;
        0 zeKernelDestroy(hKernel: Handle<Kernel>) => kernel::destroy;
        0 zeKernelSetCacheConfig(hKernel: Handle<Kernel>, flags: u32) => kernel::set_cache_config;
        0 zeKernelSetGroupSize(hKernel: Handle<Kernel>, groupSizeX: u32, groupSizeY: u32, groupSizeZ: u32)
            => kernel::set_group_size;
        0 zeKernelSuggestGroupSize(hKernel: Handle<Kernel>, globalSizeX: u32, globalSizeY: u32, globalSizeZ: u32,
            groupSizeX: Out<u32>, groupSizeY: Out<u32>, groupSizeZ: Out<u32>) => kernel::suggest_group_size;
        0 zeKernelSuggestMaxCooperativeGroupCount(hKernel: Handle<Kernel>, totalGroupCount: Out<u32>)
            => kernel::cooperative_groups;
        0 zeKernelSetArgumentValue(hKernel: Handle<Kernel>, argIndex: u32, argSize: usize, pArgValue: In<u8>)
            => kernel::set_argument;
        0 zeKernelSetIndirectAccess(hKernel: Handle<Kernel>, flags: u32) => kernel::set_indirect_access;
        0 zeKernelGetIndirectAccess(hKernel: Handle<Kernel>, pFlags: Out<u32>) => kernel::indirect_access;
        0 zeKernelGetSourceAttributes(hKernel: Handle<Kernel>, pSize: Out<u32>, pString: Out<Out<u8>>)
            => kernel::attributes;
        0 zeKernelGetProperties(hKernel: Handle<Kernel>, pKernelProperties: Out<KernelProperties>)
            => kernel::properties;
        0 zeKernelGetName(hKernel: Handle<Kernel>, pSize: Out<usize>, pName: Out<u8>) => kernel::name;
    }
    zeGetKernelExpProcAddrTable {
        1 zeKernelSetGlobalOffsetExp(hKernel: Handle<Kernel>, offsetX: u32, offsetY: u32, offsetZ: u32)
            => kernel::set_offset;
        2 zeKernelSchedulingHintExp(hKernel: Handle<Kernel>, pHint: In<Opaque>);
        11 zeKernelGetBinaryExp(hKernel: Handle<Kernel>, pSize: Out<usize>, pKernelBinary: Out<u8>);
        14 zeKernelGetAllocationPropertiesExp(hKernel: Handle<Kernel>, pCount: Out<u32>,
            pAllocationProperties: Out<Opaque>);
    }
    zeGetRTASBuilderProcAddrTable {
        13 zeRTASBuilderCreateExt(hDriver: Handle<Driver>, pDescriptor: In<Opaque>, phBuilder: Out<Address>);
        13 zeRTASBuilderGetBuildPropertiesExt(hBuilder: Address, pBuildOpDescriptor: In<Opaque>,
            pProperties: Out<Opaque>);
        13 zeRTASBuilderBuildExt(hBuilder: Address, pBuildOpDescriptor: In<Opaque>, pScratchBuffer: Address,
            scratchBufferSizeBytes: usize, pRtasBuffer: Address, rtasBufferSizeBytes: usize,
            hParallelOperation: Address, pBuildUserPtr: Address, pBounds: Out<Opaque>,
            pRtasBufferSizeBytes: Out<usize>);
        13 zeRTASBuilderCommandListAppendCopyExt(hCommandList: Handle<List>, dstptr: Address, srcptr: Address,
            size: usize, hSignalEvent: Handle<Event>, numWaitEvents: u32, phWaitEvents: In<Handle<Event>>);
        13 zeRTASBuilderDestroyExt(hBuilder: Address);
    }
    zeGetRTASBuilderExpProcAddrTable {
        7 zeRTASBuilderCreateExp(hDriver: Handle<Driver>, pDescriptor: In<Opaque>, phBuilder: Out<Address>);
        7 zeRTASBuilderGetBuildPropertiesExp(hBuilder: Address, pBuildOpDescriptor: In<Opaque>,
            pProperties: Out<Opaque>);
        7 zeRTASBuilderBuildExp(hBuilder: Address, pBuildOpDescriptor: In<Opaque>, pScratchBuffer: Address,
            scratchBufferSizeBytes: usize, pRtasBuffer: Address, rtasBufferSizeBytes: usize,
            hParallelOperation: Address, pBuildUserPtr: Address, pBounds: Out<Opaque>,
            pRtasBufferSizeBytes: Out<usize>);
        7 zeRTASBuilderDestroyExp(hBuilder: Address);
    }
    zeGetRTASParallelOperationProcAddrTable {
        13 zeRTASParallelOperationCreateExt(hDriver: Handle<Driver>, phParallelOperation: Out<Address>);
        13 zeRTASParallelOperationGetPropertiesExt(hParallelOperation: Address, pProperties: Out<Opaque>);
        13 zeRTASParallelOperationJoinExt(hParallelOperation: Address);
        13 zeRTASParallelOperationDestroyExt(hParallelOperation: Address);
    }
    zeGetRTASParallelOperationExpProcAddrTable {
        7 zeRTASParallelOperationCreateExp(hDriver: Handle<Driver>, phParallelOperation: Out<Address>);
        7 zeRTASParallelOperationGetPropertiesExp(hParallelOperation: Address, pProperties: Out<Opaque>);
        7 zeRTASParallelOperationJoinExp(hParallelOperation: Address);
        7 zeRTASParallelOperationDestroyExp(hParallelOperation: Address);
    }
    zeGetDriverExpProcAddrTable {
        7 zeDriverRTASFormatCompatibilityCheckExp(hDriver: Handle<Driver>, rtasFormatA: u32, rtasFormatB: u32);
    }
    zeGetDeviceExpProcAddrTable {
        4 zeDeviceGetFabricVertexExp(hDevice: Handle<Device>, phVertex: Out<Address>);
    }
    zeGetImageProcAddrTable {
        0 zeImageGetProperties(hDevice: Handle<Device>, desc: In<ImageDesc>, pImageProperties: Out<ImageProperties>)
            => image::properties;
        0 zeImageCreate(hContext: Handle<Context>, hDevice: Handle<Device>, desc: In<ImageDesc>,
            phImage: Out<Handle<Image>>) => image::create;
        0 zeImageDestroy(hImage: Handle<Image>) => image::destroy;
        3 zeImageGetAllocPropertiesExt(hContext: Handle<Context>, hImage: Address, pImageAllocProperties: Out<Opaque>);
        5 zeImageViewCreateExt(hContext: Handle<Context>, hDevice: Handle<Device>, desc: In<ImageDesc>,
            hImage: Handle<Image>, phImageView: Out<Handle<Image>>) => image::create_view;
    }
    zeGetImageExpProcAddrTable {
        2 zeImageGetMemoryPropertiesExp(hImage: Address, pMemoryProperties: Out<Opaque>);
        2 zeImageViewCreateExp(hContext: Handle<Context>, hDevice: Handle<Device>, desc: In<ImageDesc>,
            hImage: Handle<Image>, phImageView: Out<Handle<Image>>) => image::create_view;
        9 zeImageGetDeviceOffsetExp(hImage: Handle<Image>, pDeviceOffset: Out<u64>) => image::bindless_handle;
    }
    zeGetMemExpProcAddrTable {
        6 zeMemGetIpcHandleFromFileDescriptorExp(hContext: Handle<Context>, handle: u64, pIpcHandle: Out<IpcHandle>)
            => ipc::of_descriptor;
        6 zeMemGetFileDescriptorFromIpcHandleExp(hContext: Handle<Context>, ipcHandle: IpcHandle, pHandle: Out<u64>)
            => ipc::descriptor;
        7 zeMemSetAtomicAccessAttributeExp(hContext: Handle<Context>, hDevice: Handle<Device>, ptr: Address,
            size: usize, attr: u32);
        7 zeMemGetAtomicAccessAttributeExp(hContext: Handle<Context>, hDevice: Handle<Device>, ptr: Address,
            size: usize, pAttr: Out<u32>);
    }
    zeGetEventExpProcAddrTable {
        2 zeEventQueryTimestampsExp(hEvent: Handle<Event>, hDevice: Handle<Device>, pCount: Out<u32>,
            pTimestamps: Out<KernelTimestampResult>);
    }
    zeGetSamplerProcAddrTable {
        0 zeSamplerCreate(hContext: Handle<Context>, hDevice: Handle<Device>, desc: In<SamplerDesc>,
            phSampler: Out<Handle<Sampler>>) => image::create_sampler;
        0 zeSamplerDestroy(hSampler: Handle<Sampler>) => image::destroy_sampler;
    }
    zeGetPhysicalMemProcAddrTable {
        0 zePhysicalMemCreate(hContext: Handle<Context>, hDevice: Handle<Device>, desc: In<PhysicalMemDesc>,
            phPhysicalMemory: Out<Handle<PhysicalMemory>>) => reservation::create_physical;
        0 zePhysicalMemDestroy(hContext: Handle<Context>, hPhysicalMemory: Handle<PhysicalMemory>)
            => reservation::destroy_physical;
        15 zePhysicalMemGetProperties(hContext: Handle<Context>, hPhysicalMem: Address, pMemProperties: Out<Opaque>);
    }
    zeGetVirtualMemProcAddrTable {
        0 zeVirtualMemReserve(hContext: Handle<Context>, pStart: Address, size: usize, pptr: Out<Address>)
            => reservation::reserve;
        0 zeVirtualMemFree(hContext: Handle<Context>, ptr: Address, size: usize) => reservation::free;
        0 zeVirtualMemQueryPageSize(hContext: Handle<Context>, hDevice: Handle<Device>, size: usize,
            pagesize: Out<usize>) => reservation::page_size;
        0 zeVirtualMemMap(hContext: Handle<Context>, ptr: Address, size: usize, hPhysicalMemory: Handle<PhysicalMemory>,
            offset: usize, access: u32) => reservation::map;
        0 zeVirtualMemUnmap(hContext: Handle<Context>, ptr: Address, size: usize) => reservation::unmap;
        0 zeVirtualMemSetAccessAttribute(hContext: Handle<Context>, ptr: Address, size: usize, access: u32)
            => reservation::set_access;
        0 zeVirtualMemGetAccessAttribute(hContext: Handle<Context>, ptr: Address, size: usize, access: Out<u32>,
            outSize: Out<usize>) => reservation::get_access;
    }
    zeGetFabricVertexExpProcAddrTable {
        4 zeFabricVertexGetExp(hDriver: Handle<Driver>, pCount: Out<u32>, phVertices: Out<Address>);
        4 zeFabricVertexGetSubVerticesExp(hVertex: Address, pCount: Out<u32>, phSubvertices: Out<Address>);
        4 zeFabricVertexGetPropertiesExp(hVertex: Address, pVertexProperties: Out<Opaque>);
        4 zeFabricVertexGetDeviceExp(hVertex: Address, phDevice: Out<Handle<Device>>);
    }
    zeGetFabricEdgeExpProcAddrTable {
        4 zeFabricEdgeGetExp(hVertexA: Address, hVertexB: Address, pCount: Out<u32>, phEdges: Out<Address>);
        4 zeFabricEdgeGetVerticesExp(hEdge: Address, phVertexA: Out<Address>, phVertexB: Out<Address>);
        4 zeFabricEdgeGetPropertiesExp(hEdge: Address, pEdgeProperties: Out<Opaque>);
    }
    zeGetGraphProcAddrTable {
        17 zeGraphCreateExt(hContext: Handle<Context>, pNext: Address, phGraph: Out<Address>);
        17 zeGraphGetPrimaryCommandListExt(hGraph: Address, phCommandList: Out<Handle<List>>);
        17 zeGraphSetDestructionCallbackExt(hGraph: Address, pfnCallback: Address, pUserData: Address, pNext: Address);
        17 zeGraphInstantiateExt(hGraph: Address, pNext: Address, phExecutableGraph: Out<Address>);
        17 zeGraphIsEmptyExt(hGraph: Address);
        17 zeGraphDumpContentsExt(hGraph: Address, filePath: In<u8>, pNext: Address);
        17 zeGraphDestroyExt(hGraph: Address);
    }
    zeGetExecutableGraphProcAddrTable {
        17 zeExecutableGraphGetSourceGraphExt(hGraph: Address, phSourceGraph: Out<Address>);
        17 zeExecutableGraphDestroyExt(hGraph: Address);
    }
}

/// Runtimes ask for those of bindless images by name. The other extensions have their functions in the tables.
fn extension_function(driver: Handle<Driver>, name: In<u8>, function: Out<Address>) -> Result {
    driver.index()?;
    let address = match name.text()?.as_str() {
        "zeImageGetDeviceOffsetExp" => zeImageGetDeviceOffsetExp as *const (),
        "zeMemGetPitchFor2dImage" => zeMemGetPitchFor2dImage as *const (),
        _ => std::ptr::null(),
    };
    function.write(address as Address)?;
    if address.is_null() { Err(Code::ErrorInvalidArgument.into()) } else { Ok(()) }
}
