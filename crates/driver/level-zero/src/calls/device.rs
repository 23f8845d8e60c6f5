//! Devices, and what they say about themselves.

use std::sync::LazyLock;

use ffi::Permanent;
use runtime::{Profile, Seat};

use super::Driver;
use crate::abi::*;

pub enum Device {}
object!(Device, "device");

const FIRST_HANDLE: u64 = 0x5900_0000_0000;
const HANDLE_STEP: u64 = 16;
/// The SYCL runtime hides other vendors' devices.
const VENDOR: u32 = 0x8086;
const DEVICE_PROPERTIES_1_2: u32 = 0x2_0006;
const TIMESTAMP_BITS: u32 = 63;
/// Arguments, group count, group size, offset, the event to signal, those to wait for, and the kernel.
pub const ALL_MUTATIONS: u32 = 0x7f;
pub const LARGEST_FILL_PATTERN: usize = 128;

impl Permanent for Device {
    fn all() -> &'static [Handle<Device>] {
        static DEVICES: LazyLock<Vec<Handle<Device>>> = LazyLock::new(|| {
            let indices = 0..ffi::runtime().node().seats.len() as u64;
            indices.map(|index| Handle::from_bits(FIRST_HANDLE + index * HANDLE_STEP)).collect()
        });
        &DEVICES
    }
}

pub fn profile(device: Handle<Device>) -> Result<&'static Profile> {
    Ok(ffi::runtime().profile(device.index()?))
}

/// Fails if the device lacks what the call needs.
pub fn require(device: u32, what: &str, has: fn(&protocol::Limits) -> bool) -> Result {
    ffi::runtime()
        .missing_feature(device, what, has)
        .map_or(Ok(()), |finding| Err(Code::ErrorUnsupportedFeature.with(finding)))
}

pub fn seat(device: Handle<Device>) -> Result<&'static Seat> {
    Ok(ffi::runtime().node().seat(device.index()?))
}

/// Those that a program finds without going from a card to its tiles, or back.
pub fn listed() -> &'static [Handle<Device>] {
    &Device::all()[..ffi::runtime().node().listed]
}

pub fn children(device: Handle<Device>) -> Result<Vec<Handle<Device>>> {
    Ok(seat(device)?.children.iter().copied().map(Handle::of).collect())
}

/// Its number on its card, if it is a sub-device.
pub fn sub_device_id(seat: &Seat) -> Option<u32> {
    seat.parent.and(seat.tile).map(|tile| tile % ffi::setup().settings.limits.tiles)
}

pub fn get(driver: Handle<Driver>, count: Out<u32>, devices: Out<Handle<Device>>) -> Result {
    driver.index()?;
    devices.write_list(count, listed())
}

pub fn sub_devices(device: Handle<Device>, count: Out<u32>, devices: Out<Handle<Device>>) -> Result {
    devices.write_list(count, &children(device)?)
}

pub fn root(device: Handle<Device>, root: Out<Handle<Device>>) -> Result {
    root.write(seat(device)?.parent.map_or(Handle::NULL, Handle::of))
}

pub fn status(device: Handle<Device>) -> Result {
    device.index().map(drop)
}

pub fn synchronize(device: Handle<Device>) -> Result {
    Ok(ffi::runtime().finish_device(device.index()?)?)
}

pub fn properties(device: Handle<Device>, properties: Out<DeviceProperties>) -> Result {
    let (profile, header) = (profile(device)?, properties.header()?);
    if let Some(extension) = header.extension() {
        let version = ffi::runtime().architecture_for_caller(profile).0;
        extension.answer(DeviceIpVersionExt { ipVersion: version, ..Default::default() })?;
    }
    if let Some(extension) = header.extension() {
        let flags = if profile.graph_update { ALL_MUTATIONS } else { 0 };
        extension.answer(MutableCommandListExpProperties { mutableCommandFlags: flags, ..Default::default() })?;
    }
    if let Some(extension) = header.extension() {
        extension.answer(EuCountExt { numTotalEUs: profile.compute_units, ..Default::default() })?;
    }
    properties.answer(describe(device, header)?)
}

/// What a structure with that header is to hold.
pub fn describe(device: Handle<Device>, header: Header) -> Result<DeviceProperties> {
    const SUB_DEVICE: u32 = 1 << 1;
    let (profile, seat) = (profile(device)?, seat(device)?);
    let topology = profile.topology();
    Ok(DeviceProperties {
        header,
        r#type: 1,
        vendorId: VENDOR,
        flags: seat.parent.map_or(0, |_| SUB_DEVICE),
        subdeviceId: sub_device_id(seat).unwrap_or(0),
        deviceId: profile.pci_id(),
        coreClockRate: 1000,
        maxMemAllocSize: profile.largest_allocation,
        maxHardwareContexts: 65536,
        numThreadsPerEU: topology.threads_in_unit,
        // The SYCL runtime gives this as every kernel's preferred multiple of the work-group size.
        physicalEUSimdWidth: profile.default_sub_group_size,
        numEUsPerSubslice: topology.units_in_sub_slice,
        numSubslicesPerSlice: topology.sub_slices,
        numSlices: 1,
        // Ticks in a second since version 1.2, and nanoseconds in a tick before.
        timerResolution: if header.stype() == DEVICE_PROPERTIES_1_2 { 1_000_000_000 } else { 1 },
        timestampValidBits: TIMESTAMP_BITS,
        kernelTimestampValidBits: TIMESTAMP_BITS,
        uuid: seat.uuid(),
        name: profile.name.as_str().into(),
        ..Default::default()
    })
}

/// Each card has 16 lanes of the fourth generation.
pub fn pci(seat: &Seat) -> (PciAddress, PciSpeed) {
    let speed = PciSpeed { genVersion: 4, width: 16, maxBandwidth: 31_507_692_307 };
    (PciAddress { bus: seat.bus(), ..Default::default() }, speed)
}

pub fn pci_properties(device: Handle<Device>, properties: Out<PciExtProperties>) -> Result {
    let (address, speed) = pci(seat(device)?);
    properties.answer(PciExtProperties { address, maxSpeed: speed, ..Default::default() })
}

pub fn compute_properties(device: Handle<Device>, properties: Out<DeviceComputeProperties>) -> Result {
    let profile = profile(device)?;
    properties.answer(DeviceComputeProperties {
        maxTotalGroupSize: profile.largest_group,
        maxGroupSizeX: profile.largest_group,
        maxGroupSizeY: profile.largest_group,
        maxGroupSizeZ: profile.largest_group,
        maxGroupCountX: u32::MAX,
        maxGroupCountY: u32::MAX,
        maxGroupCountZ: u32::MAX,
        maxSharedLocalMemory: u32::try_from(profile.local_memory).unwrap_or(u32::MAX),
        numSubGroupSizes: profile.sub_group_sizes.len() as u32,
        subGroupSizes: std::array::from_fn(|index| profile.sub_group_sizes.get(index).copied().unwrap_or(0)),
        ..Default::default()
    })
}

pub fn module_properties(device: Handle<Device>, properties: Out<DeviceModuleProperties>) -> Result {
    const INT64_ATOMICS: u32 = 1 << 2;
    const INTEGER_DOT_PRODUCTS: u32 = 1 << 3;
    /// Denormals, infinities, three ways of rounding, fused multiply-add, and exact division and roots.
    const IEEE: u32 = 0x7f;
    /// Load and store, add, and minimum and maximum, in global and in local memory.
    const ALL_ATOMICS: u32 = 0x7_0007;
    let profile = profile(device)?;
    let (fp16, fp64) = (u32::from(profile.fp16), u32::from(profile.fp64));
    if let Some(extension) = properties.header()?.extension() {
        extension.answer(FloatAtomicExtProperties {
            fp32Flags: ALL_ATOMICS,
            fp64Flags: fp64 * ALL_ATOMICS,
            ..Default::default()
        })?;
    }
    if let Some(extension) = properties.header()?.extension() {
        let flags = 1 | u32::from(ffi::runtime().architecture_for_caller(profile).1) << 1;
        extension.answer(DotProductExpProperties { flags, ..Default::default() })?;
    }
    properties.answer(DeviceModuleProperties {
        spirvVersionSupported: version(5),
        flags: fp16 | fp64 << 1 | INT64_ATOMICS | INTEGER_DOT_PRODUCTS,
        fp16flags: fp16 * IEEE,
        fp32flags: IEEE,
        fp64flags: fp64 * IEEE,
        maxArgumentsSize: profile.argument_bytes,
        printfBufferSize: 4 << 20,
        ..Default::default()
    })
}

pub fn queue_groups(device: Handle<Device>, count: Out<u32>, groups: Out<CommandQueueGroupProperties>) -> Result {
    const COMPUTE_COPY_AND_COOPERATIVE: u32 = 0b111;
    device.index()?;
    let group = CommandQueueGroupProperties {
        flags: COMPUTE_COPY_AND_COOPERATIVE,
        maxMemoryFillPatternSize: LARGEST_FILL_PATTERN,
        numQueues: 1,
        ..Default::default()
    };
    groups.answer_list(count, &[group])
}

pub fn memories(device: Handle<Device>, count: Out<u32>, memories: Out<DeviceMemoryProperties>) -> Result {
    let memory = DeviceMemoryProperties {
        maxClockRate: 1000,
        maxBusWidth: 64,
        totalSize: profile(device)?.global_memory,
        name: "DDR".into(),
        ..Default::default()
    };
    memories.answer_list(count, &[memory])
}

pub fn memory_access(device: Handle<Device>, properties: Out<DeviceMemoryAccessProperties>) -> Result {
    let profile = profile(device)?;
    properties.answer(DeviceMemoryAccessProperties {
        hostAllocCapabilities: profile.memory_access(true),
        deviceAllocCapabilities: profile.memory_access(false),
        sharedSingleDeviceAllocCapabilities: profile.memory_access(false),
        sharedCrossDeviceAllocCapabilities: profile.memory_access(false),
        ..Default::default()
    })
}

pub fn caches(device: Handle<Device>, count: Out<u32>, caches: Out<DeviceCacheProperties>) -> Result {
    device.index()?;
    caches.answer_list(count, &[DeviceCacheProperties { cacheSize: 4 << 20, ..Default::default() }])
}

pub fn external_memory(device: Handle<Device>, properties: Out<DeviceExternalMemoryProperties>) -> Result {
    device.index()?;
    properties.answer(DeviceExternalMemoryProperties::default())
}

pub fn peer_properties(device: Handle<Device>, peer: Handle<Device>, properties: Out<DeviceP2pProperties>) -> Result {
    const ACCESS_AND_ATOMICS: u32 = 0b11;
    device.index().and(peer.index())?;
    properties.answer(DeviceP2pProperties { flags: ACCESS_AND_ATOMICS, ..Default::default() })
}

pub fn can_access_peer(device: Handle<Device>, peer: Handle<Device>, answer: Out<u8>) -> Result {
    device.index().and(peer.index())?;
    answer.write(1)
}

pub fn timestamps(device: Handle<Device>, on_host: Out<u64>, on_device: Out<u64>) -> Result {
    device.index()?;
    let now = runtime::now();
    on_host.write(now).and(on_device.write(now))
}
