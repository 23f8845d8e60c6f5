//! The loader's functions for power, clocks, metrics, debugging and tracing, as of version 1.17.
//!
//! Real drivers refuse many of these too, depending on the GPU and on the user's rights. So programs are ready for
//! that, and it is no finding.

use crate::abi::Code;

/// Takes lists of names, each between the start and the end that they share. No function looks at its arguments, and
/// in C's convention it is the caller that removes them.
macro_rules! refused {
    ($($start:literal [$($name:ident)*] $end:literal)*) => {$($(
        const _: () = {
            #[unsafe(export_name = concat!($start, stringify!($name), $end))]
            extern "C" fn refuse() -> Code {
                Code::ErrorUnsupportedFeature
            }
        };
    )*)*};
}

refused! {
    "zes" [
        DeviceEccAvailable DeviceEccConfigurable DeviceEnumActiveVFExp DeviceEnumDiagnosticTestSuites
        DeviceEnumEnabledVFExp DeviceEnumEngineGroups DeviceEnumFabricPorts DeviceEnumFans DeviceEnumFirmwares
        DeviceEnumFrequencyDomains DeviceEnumLeds DeviceEnumOverclockDomains DeviceEnumPerformanceFactorDomains
        DeviceEnumPowerDomains DeviceEnumPsus DeviceEnumRasErrorSets DeviceEnumSchedulers DeviceEnumStandbyDomains
        DeviceEnumTemperatureSensors DeviceEventRegister DeviceGetCardPowerDomain DeviceGetEccState
        DeviceGetOverclockControls DeviceGetOverclockDomains DevicePciGetBars DevicePciGetState DevicePciGetStats
        DevicePciLinkSpeedUpdateExt DeviceProcessesGetState DeviceReadOverclockState DeviceReset DeviceResetExt
        DeviceResetOverclockSettings DeviceSetEccState DeviceSetOverclockWaiver DiagnosticsGetProperties
        DiagnosticsGetTests DiagnosticsRunTests DriverEventListen DriverEventListenEx DriverGetExtensionFunctionAddress
        EngineGetActivity EngineGetActivityExt EngineGetProperties FabricPortGetConfig FabricPortGetFabricErrorCounters
        FabricPortGetLinkType FabricPortGetMultiPortThroughput FabricPortGetProperties FabricPortGetState
        FabricPortGetThroughput FabricPortSetConfig FanGetConfig FanGetProperties FanGetState FanSetDefaultMode
        FanSetFixedSpeedMode FanSetSpeedTableMode FirmwareFlash FirmwareGetConsoleLogs FirmwareGetFlashProgress
        FirmwareGetProperties FirmwareGetSecurityVersionExp FirmwareSetSecurityVersionExp FrequencyGetAvailableClocks
        FrequencyGetProperties FrequencyGetRange FrequencyGetState FrequencyGetThrottleTime FrequencyOcGetCapabilities
        FrequencyOcGetFrequencyTarget FrequencyOcGetIccMax FrequencyOcGetMode FrequencyOcGetTjMax
        FrequencyOcGetVoltageTarget FrequencyOcSetFrequencyTarget FrequencyOcSetIccMax FrequencyOcSetMode
        FrequencyOcSetTjMax FrequencyOcSetVoltageTarget FrequencySetRange LedGetProperties LedGetState LedSetColor
        LedSetState MemoryGetBandwidth OverclockGetControlCurrentValue OverclockGetControlPendingValue
        OverclockGetControlState OverclockGetDomainControlProperties OverclockGetDomainProperties
        OverclockGetDomainVFProperties OverclockGetVFPointValues OverclockSetControlUserValue OverclockSetVFPointValues
        PerformanceFactorGetConfig PerformanceFactorGetProperties PerformanceFactorSetConfig PowerGetEnergyCounter
        PowerGetEnergyThreshold PowerGetLimits PowerGetLimitsExt PowerGetLimitsExt2 PowerGetProperties PowerGetUsage
        PowerSetEnergyThreshold PowerSetLimits PowerSetLimitsExt PowerSetLimitsExt2 PsuGetProperties PsuGetState
        RasClearStateExp RasGetConfig RasGetConfigExp RasGetProperties RasGetState RasGetStateExp RasGetStateExp2
        RasGetSupportedCategoriesExp RasSetConfig RasSetConfigExp SchedulerGetCurrentMode SchedulerGetProperties
        SchedulerGetTimeoutModeProperties SchedulerGetTimesliceModeProperties SchedulerSetComputeUnitDebugMode
        SchedulerSetExclusiveMode SchedulerSetTimeoutMode SchedulerSetTimesliceMode StandbyGetMode StandbyGetProperties
        StandbySetMode TemperatureGetConfig TemperatureGetProperties TemperatureGetState TemperatureSetConfig
        VFManagementGetVFCapabilitiesExp VFManagementGetVFCapabilitiesExp2 VFManagementGetVFEngineUtilizationExp
        VFManagementGetVFEngineUtilizationExp2 VFManagementGetVFMemoryUtilizationExp
        VFManagementGetVFMemoryUtilizationExp2 VFManagementGetVFPropertiesExp VFManagementSetVFTelemetryModeExp
        VFManagementSetVFTelemetrySamplingIntervalExp
    ] ""
    "zet" [
        CommandListAppendMarkerExp CommandListAppendMetricMemoryBarrier CommandListAppendMetricQueryBegin
        CommandListAppendMetricQueryEnd CommandListAppendMetricStreamerMarker ContextActivateMetricGroups
        DebugAcknowledgeEvent DebugAttach DebugDetach DebugGetRegisterSetProperties DebugGetThreadRegisterSetProperties
        DebugInterrupt DebugReadEvent DebugReadMemory DebugReadRegisters DebugResume DebugWriteMemory
        DebugWriteRegisters DeviceCreateMetricGroupsFromMetricsExp DeviceDisableMetricsExp DeviceEnableMetricsExp
        DeviceGetConcurrentMetricGroupsExp DeviceGetDebugProperties KernelGetProfileInfo MetricCreateFromProgrammableExp
        MetricCreateFromProgrammableExp2 MetricDecoderCreateExp MetricDecoderDestroyExp
        MetricDecoderGetDecodableMetricsExp MetricDestroyExp MetricGet MetricGetProperties MetricGroupAddMetricExp
        MetricGroupCalculateMetricExportDataExp MetricGroupCalculateMetricValues
        MetricGroupCalculateMultipleMetricValuesExp MetricGroupCloseExp MetricGroupCreateExp MetricGroupDestroyExp
        MetricGroupGet MetricGroupGetExportDataExp MetricGroupGetGlobalTimestampsExp MetricGroupGetProperties
        MetricGroupRemoveMetricExp MetricProgrammableGetExp MetricProgrammableGetParamInfoExp
        MetricProgrammableGetParamValueInfoExp MetricProgrammableGetPropertiesExp MetricQueryCreate MetricQueryDestroy
        MetricQueryGetData MetricQueryPoolCreate MetricQueryPoolDestroy MetricQueryReset MetricStreamerClose
        MetricStreamerOpen MetricStreamerReadData MetricTracerCreateExp MetricTracerDecodeExp MetricTracerDestroyExp
        MetricTracerDisableExp MetricTracerEnableExp MetricTracerReadDataExp ModuleGetDebugInfo TracerExpCreate
        TracerExpDestroy TracerExpSetEnabled TracerExpSetEpilogues TracerExpSetPrologues
    ] ""
    "zel" [
        DisableTracingLayer EnableTracingLayer TracerCreate
        TracerDestroy TracerResetAllCallbacks TracerSetEnabled TracerSetEpilogues TracerSetPrologues
    ] ""
    "zelTracer" [
        CommandListAppendBarrier CommandListAppendEventReset CommandListAppendGraphExt CommandListAppendHostFunction
        CommandListAppendImageCopyFromMemoryExt CommandListAppendImageCopyFromMemory CommandListAppendImageCopyRegion
        CommandListAppendImageCopy CommandListAppendImageCopyToMemoryExt CommandListAppendImageCopyToMemory
        CommandListAppendLaunchCooperativeKernel CommandListAppendLaunchKernelIndirect CommandListAppendLaunchKernel
        CommandListAppendLaunchKernelWithArguments CommandListAppendLaunchKernelWithParameters
        CommandListAppendLaunchMultipleKernelsIndirect CommandListAppendMemAdvise CommandListAppendMemoryCopyFromContext
        CommandListAppendMemoryCopyRegion CommandListAppendMemoryCopy CommandListAppendMemoryCopyWithParameters
        CommandListAppendMemoryFill CommandListAppendMemoryFillWithParameters CommandListAppendMemoryPrefetch
        CommandListAppendMemoryRangesBarrier CommandListAppendQueryKernelTimestamps CommandListAppendSignalEvent
        CommandListAppendSignalExternalSemaphoreExt CommandListAppendWaitExternalSemaphoreExt
        CommandListAppendWaitOnEvents CommandListAppendWriteGlobalTimestamp CommandListBeginCaptureIntoGraphExt
        CommandListBeginGraphCaptureExt CommandListClose CommandListCreateCloneExp CommandListCreateImmediate
        CommandListCreate CommandListDestroy CommandListEndGraphCaptureExt CommandListGetContextHandle
        CommandListGetDeviceHandle CommandListGetFlags CommandListGetGraphExt CommandListGetNextCommandIdExp
        CommandListGetNextCommandIdWithKernelsExp CommandListGetOrdinal CommandListHostSynchronize
        CommandListImmediateAppendCommandListsExp CommandListImmediateAppendCommandListsWithParameters
        CommandListImmediateGetFlags CommandListImmediateGetIndex CommandListImmediateGetMode
        CommandListImmediateGetPriority CommandListIsGraphCaptureEnabledExt CommandListIsImmediate
        CommandListIsMutableExp CommandListReset CommandListUpdateMutableCommandKernelsExp
        CommandListUpdateMutableCommandSignalEventExp CommandListUpdateMutableCommandWaitEventsExp
        CommandListUpdateMutableCommandsExp CommandQueueCreate CommandQueueDestroy CommandQueueExecuteCommandLists
        CommandQueueGetFlags CommandQueueGetIndex CommandQueueGetMode CommandQueueGetOrdinal CommandQueueGetPriority
        CommandQueueSynchronize ContextCreateEx ContextCreate ContextDestroy ContextEvictImage ContextEvictMemory
        ContextGetStatus ContextMakeImageResident ContextMakeMemoryResident ContextSystemBarrier DeviceCanAccessPeer
        DeviceGetAggregatedCopyOffloadIncrementValue DeviceGetCacheProperties DeviceGetCommandQueueGroupProperties
        DeviceGetComputeProperties DeviceGetCounterBasedEventMaxValue DeviceGetExternalMemoryProperties
        DeviceGetFabricVertexExp DeviceGetGlobalTimestamps DeviceGetImageProperties DeviceGetMemoryAccessProperties
        DeviceGetMemoryProperties DeviceGetModuleProperties DeviceGetP2PProperties DeviceGetProperties DeviceGet
        DeviceGetRootDevice DeviceGetRuntimeRequirementsKey DeviceGetRuntimeRequirements DeviceGetStatus
        DeviceGetSubDevices DeviceGetVectorWidthPropertiesExt DeviceImportExternalSemaphoreExt DevicePciGetPropertiesExt
        DeviceReleaseExternalSemaphoreExt DeviceReserveCacheExt DeviceSetCacheAdviceExt DeviceSynchronize
        DeviceValidateRuntimeRequirements DriverGetApiVersion DriverGetDefaultContext DriverGetExtensionFunctionAddress
        DriverGetExtensionProperties DriverGetIpcProperties DriverGetLastErrorDescription DriverGetProperties DriverGet
        DriverRTASFormatCompatibilityCheckExp DriverRTASFormatCompatibilityCheckExt EventCounterBasedCloseIpcHandle
        EventCounterBasedCreate EventCounterBasedGetDeviceAddress EventCounterBasedGetIpcHandle
        EventCounterBasedOpenIpcHandle EventCreate EventDestroy EventGetCounterBasedFlags EventGetEventPool
        EventGetSignalScope EventGetWaitScope EventHostReset EventHostSignal EventHostSynchronize
        EventPoolCloseIpcHandle EventPoolCreate EventPoolDestroy EventPoolGetContextHandle EventPoolGetFlags
        EventPoolGetIpcHandle EventPoolOpenIpcHandle EventPoolPutIpcHandle EventQueryKernelTimestamp
        EventQueryKernelTimestampsExt EventQueryStatus EventQueryTimestampsExp ExecutableGraphDestroyExt
        ExecutableGraphGetSourceGraphExt FabricEdgeGetExp FabricEdgeGetPropertiesExp FabricEdgeGetVerticesExp
        FabricVertexGetDeviceExp FabricVertexGetExp FabricVertexGetPropertiesExp FabricVertexGetSubVerticesExp
        FenceCreate FenceDestroy FenceHostSynchronize FenceQueryStatus FenceReset GetDefaultContext
        GetLastErrorDescription GraphCreateExt GraphDestroyExt GraphDumpContentsExt GraphGetPrimaryCommandListExt
        GraphInstantiateExt GraphIsEmptyExt GraphSetDestructionCallbackExt ImageCreate ImageDestroy
        ImageGetAllocPropertiesExt ImageGetDeviceOffsetExp ImageGetMemoryPropertiesExp ImageGetProperties
        ImageViewCreateExp ImageViewCreateExt InitDrivers Init KernelCreate KernelDestroy
        KernelGetAllocationPropertiesExp KernelGetBinaryExp KernelGetIndirectAccess KernelGetName KernelGetProperties
        KernelGetSourceAttributes KernelSchedulingHintExp KernelSetArgumentValue KernelSetCacheConfig
        KernelSetGlobalOffsetExp KernelSetGroupSize KernelSetIndirectAccess KernelSuggestGroupSize
        KernelSuggestMaxCooperativeGroupCount MemAllocDevice MemAllocHost MemAllocShared MemCloseIpcHandle MemFreeExt
        MemFree MemGetAddressRange MemGetAllocProperties MemGetAtomicAccessAttributeExp
        MemGetFileDescriptorFromIpcHandleExp MemGetIpcHandleFromFileDescriptorExp MemGetIpcHandle
        MemGetIpcHandleWithProperties MemGetPitchFor2dImage MemOpenIpcHandle MemPutIpcHandle
        MemSetAtomicAccessAttributeExp ModuleBuildLogDestroy ModuleBuildLogGetString ModuleCreate ModuleDestroy
        ModuleDynamicLink ModuleGetFunctionPointer ModuleGetGlobalPointer ModuleGetKernelNames ModuleGetNativeBinary
        ModuleGetProperties ModuleInspectLinkageExt PhysicalMemCreate PhysicalMemDestroy PhysicalMemGetProperties
        RTASBuilderBuildExp RTASBuilderBuildExt RTASBuilderCommandListAppendCopyExt RTASBuilderCreateExp
        RTASBuilderCreateExt RTASBuilderDestroyExp RTASBuilderDestroyExt RTASBuilderGetBuildPropertiesExp
        RTASBuilderGetBuildPropertiesExt RTASParallelOperationCreateExp RTASParallelOperationCreateExt
        RTASParallelOperationDestroyExp RTASParallelOperationDestroyExt RTASParallelOperationGetPropertiesExp
        RTASParallelOperationGetPropertiesExt RTASParallelOperationJoinExp RTASParallelOperationJoinExt SamplerCreate
        SamplerDestroy TranslateDeviceHandleToIdentifier TranslateIdentifierToDeviceHandle VirtualMemFree
        VirtualMemGetAccessAttribute VirtualMemMap VirtualMemQueryPageSize VirtualMemReserve
        VirtualMemSetAccessAttribute VirtualMemUnmap
    ] "RegisterCallback"
}
