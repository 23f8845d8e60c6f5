//! The structures that functions take. One with a number begins with a [`Header`] of that type.

use std::ffi::CStr;

use ffi::{Line, Logged, Slot};

use super::answers::{Extensible, Header};
use super::api::In;

macro_rules! structs {
    ($($name:ident $c_name:literal $(= $type:literal)? { $($field:ident: $field_type:ty),* })*) => {
        $(structs!(@one $name $c_name $(= $type)? { $($field: $field_type),* });)*

        /// The C name and size of each, and the offsets of its fields.
        #[cfg(test)]
        pub const LAYOUTS: &[Layout] = &[$(
            ($c_name, size_of::<$name>(), &[$((stringify!($field), std::mem::offset_of!($name, $field))),*]),
        )*];
    };
    (@one $name:ident $c_name:literal = $type:literal { $($field:ident: $field_type:ty),* }) => {
        structs!(@one $name $c_name { header: Header, $($field: $field_type),* });

        // SAFETY: it has C's layout, and the header is its first field.
        unsafe impl Extensible for $name {
            const TYPE: u32 = $type;
        }
    };
    (@one $name:ident $c_name:literal { $($field:ident: $field_type:ty),* }) => {
        #[derive(Clone, Copy, Default)]
        #[repr(C)]
        pub struct $name {
            $(pub $field: $field_type,)*
        }

        impl Logged for $name {
            fn show(&self, _slot: Slot, line: &mut Line) {
                let slot = |name, ty| Slot { owner: $c_name, name, ty };
                line.structure(&[$((slot(stringify!($field), stringify!($field_type)), &self.$field)),*]);
            }
        }
    };
}

#[cfg(test)]
pub type Layout = (&'static str, usize, &'static [(&'static str, usize)]);

#[derive(Clone, Copy)]
#[repr(C)]
pub struct IpcHandle(pub [u64; 8]);

impl Logged for IpcHandle {
    fn show(&self, _slot: Slot, line: &mut Line) {
        line.write(format_args!("{{...}}"));
    }
}

/// Stands for a structure that no function here looks into.
#[derive(Clone, Copy)]
pub struct Opaque;

impl Logged for Opaque {
    fn show(&self, _slot: Slot, _line: &mut Line) {}
}

/// A text in an array of its own.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Name<const BYTES: usize = 256>([u8; BYTES]);

impl<const BYTES: usize> Logged for Name<BYTES> {
    fn show(&self, _slot: Slot, line: &mut Line) {
        line.write(format_args!("{:?}", CStr::from_bytes_until_nul(&self.0).unwrap_or_default().to_string_lossy()));
    }
}

impl<const BYTES: usize> Default for Name<BYTES> {
    fn default() -> Self {
        Name([0; BYTES])
    }
}

impl<const BYTES: usize> From<&str> for Name<BYTES> {
    fn from(text: &str) -> Self {
        let mut name = Self::default();
        name.0[..BYTES - 1].iter_mut().zip(text.bytes()).for_each(|(slot, byte)| *slot = byte);
        name
    }
}

impl From<GroupCount> for [u32; 3] {
    fn from(count: GroupCount) -> [u32; 3] {
        [count.groupCountX, count.groupCountY, count.groupCountZ]
    }
}

structs! {
    DriverProperties "ze_driver_properties_t" = 0x1 { uuid: [u8; 16], driverVersion: u32 }
    DriverExtensionProperties "ze_driver_extension_properties_t" { name: Name, version: u32 }
    DriverIpcProperties "ze_driver_ipc_properties_t" = 0x2 { flags: u32 }
    InitDriverTypeDesc "ze_init_driver_type_desc_t" = 0x20021 { flags: u32 }
    DeviceProperties "ze_device_properties_t" = 0x3 { r#type: u32, vendorId: u32, deviceId: u32, flags: u32,
        subdeviceId: u32, coreClockRate: u32, maxMemAllocSize: u64, maxHardwareContexts: u32,
        maxCommandQueuePriority: u32, numThreadsPerEU: u32, physicalEUSimdWidth: u32, numEUsPerSubslice: u32,
        numSubslicesPerSlice: u32, numSlices: u32, timerResolution: u64, timestampValidBits: u32,
        kernelTimestampValidBits: u32, uuid: [u8; 16], name: Name }
    DeviceIpVersionExt "ze_device_ip_version_ext_t" = 0x1000f { ipVersion: u32 }
    DeviceComputeProperties "ze_device_compute_properties_t" = 0x4 { maxTotalGroupSize: u32, maxGroupSizeX: u32,
        maxGroupSizeY: u32, maxGroupSizeZ: u32, maxGroupCountX: u32, maxGroupCountY: u32, maxGroupCountZ: u32,
        maxSharedLocalMemory: u32, numSubGroupSizes: u32, subGroupSizes: [u32; 8] }
    DeviceModuleProperties "ze_device_module_properties_t" = 0x5 { spirvVersionSupported: u32, flags: u32,
        fp16flags: u32, fp32flags: u32, fp64flags: u32, maxArgumentsSize: u32, printfBufferSize: u32,
        nativeKernelSupported: [u8; 16] }
    FloatAtomicExtProperties "ze_float_atomic_ext_properties_t" = 0x10003 { fp16Flags: u32, fp32Flags: u32,
        fp64Flags: u32 }
    DotProductExpProperties "ze_intel_device_module_dp_exp_properties_t" = 0x30013 { flags: u32 }
    EuCountExt "ze_eu_count_ext_t" = 0x10005 { numTotalEUs: u32 }
    CommandQueueGroupProperties "ze_command_queue_group_properties_t" = 0x6 { flags: u32,
        maxMemoryFillPatternSize: usize, numQueues: u32 }
    DeviceMemoryProperties "ze_device_memory_properties_t" = 0x7 { flags: u32, maxClockRate: u32, maxBusWidth: u32,
        totalSize: u64, name: Name }
    DeviceMemoryAccessProperties "ze_device_memory_access_properties_t" = 0x8 { hostAllocCapabilities: u32,
        deviceAllocCapabilities: u32, sharedSingleDeviceAllocCapabilities: u32, sharedCrossDeviceAllocCapabilities: u32,
        sharedSystemAllocCapabilities: u32 }
    DeviceCacheProperties "ze_device_cache_properties_t" = 0x9 { flags: u32, cacheSize: usize }
    ImageFormat "ze_image_format_t" { layout: u32, r#type: u32, x: u32, y: u32, z: u32, w: u32 }
    ImageDesc "ze_image_desc_t" = 0x13 { flags: u32, r#type: u32, format: ImageFormat, width: u64, height: u32,
        depth: u32, arraylevels: u32, miplevels: u32 }
    ImageProperties "ze_image_properties_t" = 0x14 { samplerFilterFlags: u32 }
    ImageRegion "ze_image_region_t" { originX: u32, originY: u32, originZ: u32, width: u32, height: u32, depth: u32 }
    SamplerDesc "ze_sampler_desc_t" = 0x1f { addressMode: u32, filterMode: u32, isNormalized: u8 }
    DeviceImageProperties "ze_device_image_properties_t" = 0xa { maxImageDims1D: u32, maxImageDims2D: u32,
        maxImageDims3D: u32, maxImageBufferSize: u64, maxImageArraySlices: u32, maxSamplers: u32, maxReadImageArgs: u32,
        maxWriteImageArgs: u32 }
    DeviceExternalMemoryProperties "ze_device_external_memory_properties_t" = 0xc { memoryAllocationImportTypes: u32,
        memoryAllocationExportTypes: u32, imageImportTypes: u32, imageExportTypes: u32 }
    PciAddress "ze_pci_address_ext_t" { domain: u32, bus: u32, device: u32, function: u32 }
    PciSpeed "ze_pci_speed_ext_t" { genVersion: u32, width: u32, maxBandwidth: u64 }
    PciExtProperties "ze_pci_ext_properties_t" = 0x10008 { address: PciAddress, maxSpeed: PciSpeed }
    DeviceP2pProperties "ze_device_p2p_properties_t" = 0xb { flags: u32 }
    ContextDesc "ze_context_desc_t" = 0xd { flags: u32 }
    CommandQueueDesc "ze_command_queue_desc_t" = 0xe { ordinal: u32, index: u32, flags: u32, mode: u32, priority: u32 }
    CommandListDesc "ze_command_list_desc_t" = 0xf { commandQueueGroupOrdinal: u32, flags: u32 }
    CopyRegion "ze_copy_region_t" { originX: u32, originY: u32, originZ: u32, width: u32, height: u32, depth: u32 }
    GroupCount "ze_group_count_t" { groupCountX: u32, groupCountY: u32, groupCountZ: u32 }
    GroupSize "ze_group_size_t" { groupSizeX: u32, groupSizeY: u32, groupSizeZ: u32 }
    EventPoolDesc "ze_event_pool_desc_t" = 0x10 { flags: u32, count: u32 }
    EventDesc "ze_event_desc_t" = 0x11 { index: u32, signal: u32, wait: u32 }
    KernelTimestampData "ze_kernel_timestamp_data_t" { kernelStart: u64, kernelEnd: u64 }
    KernelTimestampResult "ze_kernel_timestamp_result_t" { global: KernelTimestampData, context: KernelTimestampData }
    FenceDesc "ze_fence_desc_t" = 0x12 { flags: u32 }
    DeviceMemAllocDesc "ze_device_mem_alloc_desc_t" = 0x15 { flags: u32, ordinal: u32 }
    RelaxedAllocationLimitsExpDesc "ze_relaxed_allocation_limits_exp_desc_t" = 0x20001 { flags: u32 }
    PhysicalMemDesc "ze_physical_mem_desc_t" = 0x20 { flags: u32, size: usize }
    HostMemAllocDesc "ze_host_mem_alloc_desc_t" = 0x16 { flags: u32 }
    MemoryAllocationProperties "ze_memory_allocation_properties_t" = 0x17 { r#type: u32, id: u64, pageSize: u64 }
    MemoryFreeExtDesc "ze_memory_free_ext_desc_t" = 0x1000a { freePolicy: u32 }
    ModuleConstants "ze_module_constants_t" { numConstants: u32, pConstantIds: In<u32>, pConstantValues: In<In<u8>> }
    ModuleDesc "ze_module_desc_t" = 0x1b { format: u32, inputSize: usize, pInputModule: In<u8>, pBuildFlags: In<u8>,
        pConstants: In<ModuleConstants> }
    ModuleProgramExpDesc "ze_module_program_exp_desc_t" = 0x20002 { count: u32, inputSizes: In<usize>,
        pInputModules: In<In<u8>>, pBuildFlags: In<In<u8>>, pConstants: In<In<ModuleConstants>> }
    EventPoolCounterBasedExpDesc "ze_event_pool_counter_based_exp_desc_t" = 0x20014 { flags: u32 }
    MutableCommandListExpProperties "ze_mutable_command_list_exp_properties_t" = 0x20015 {
        mutableCommandListFlags: u32, mutableCommandFlags: u32 }
    MutableCommandListExpDesc "ze_mutable_command_list_exp_desc_t" = 0x20016 { flags: u32 }
    MutableCommandIdExpDesc "ze_mutable_command_id_exp_desc_t" = 0x20017 { flags: u32 }
    MutableCommandsExpDesc "ze_mutable_commands_exp_desc_t" = 0x20018 { flags: u32 }
    MutableKernelArgumentExpDesc "ze_mutable_kernel_argument_exp_desc_t" = 0x20019 { commandId: u64, argIndex: u32,
        argSize: usize, pArgValue: In<u8> }
    MutableGroupCountExpDesc "ze_mutable_group_count_exp_desc_t" = 0x2001a { commandId: u64,
        pGroupCount: In<GroupCount> }
    MutableGroupSizeExpDesc "ze_mutable_group_size_exp_desc_t" = 0x2001b { commandId: u64, groupSizeX: u32,
        groupSizeY: u32, groupSizeZ: u32 }
    MutableGlobalOffsetExpDesc "ze_mutable_global_offset_exp_desc_t" = 0x2001c { commandId: u64, offsetX: u32,
        offsetY: u32, offsetZ: u32 }
    DevicePitchedAllocExpProperties "ze_device_pitched_alloc_exp_properties_t" = 0x2001d { maxImageLinearWidth: usize,
        maxImageLinearHeight: usize }
    LinearPitchExpInfo "ze_pitched_alloc_2dimage_linear_pitch_exp_info_t" = 0x20038 { pitchAlign: usize,
        maxSupportedPitch: usize }
    ImagePitchedExpDesc "ze_image_pitched_exp_desc_t" = 0x2001f { ptr: u64 }
    CustomPitchExpDesc "ze_custom_pitch_exp_desc_t" = 0x20042 { rowPitch: usize, slicePitch: usize }
    ModuleProperties "ze_module_properties_t" = 0x1c { flags: u32 }
    KernelDesc "ze_kernel_desc_t" = 0x1d { flags: u32, pKernelName: In<u8> }
    KernelProperties "ze_kernel_properties_t" = 0x1e { numKernelArgs: u32, requiredGroupSizeX: u32,
        requiredGroupSizeY: u32, requiredGroupSizeZ: u32, requiredNumSubGroups: u32, requiredSubgroupSize: u32,
        maxSubgroupSize: u32, maxNumSubgroups: u32, localMemSize: u32, privateMemSize: u32, spillMemSize: u32,
        uuid: [u8; 32] }
    KernelPreferredGroupSizeProperties "ze_kernel_preferred_group_size_properties_t" = 0x21 { preferredMultiple: u32 }
    KernelMaxGroupSizePropertiesExt "ze_kernel_max_group_size_properties_ext_t" = 0x10013 { maxGroupSize: u32 }
    Uuid "zes_uuid_t" { id: [u8; 16] }
    SysmanDeviceProperties "zes_device_properties_t" = 0x1 { core: DeviceProperties, numSubdevices: u32,
        serialNumber: Name<64>, boardNumber: Name<64>, brandName: Name<64>, modelName: Name<64>, vendorName: Name<64>,
        driverVersion: Name<64> }
    SysmanDeviceExtProperties "zes_device_ext_properties_t" = 0x2d { uuid: [u8; 16], r#type: u32, flags: u32 }
    SysmanSubDeviceProperties "zes_subdevice_exp_properties_t" = 0x20004 { subdeviceId: u32, uuid: [u8; 16] }
    SysmanDeviceState "zes_device_state_t" = 0x15 { reset: u32, repaired: u32 }
    SysmanPciProperties "zes_pci_properties_t" = 0x2 { address: PciAddress, maxSpeed: PciSpeed,
        haveBandwidthCounters: u8, havePacketCounters: u8, haveReplayCounters: u8 }
    SysmanMemoryProperties "zes_mem_properties_t" = 0xb { r#type: u32, onSubdevice: u8, subdeviceId: u32, location: u32,
        physicalSize: u64, busWidth: u32, numChannels: u32 }
    SysmanMemoryState "zes_mem_state_t" = 0x1e { health: u32, free: u64, size: u64 }
}
