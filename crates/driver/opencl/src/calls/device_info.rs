//! What a device says about itself.

use std::sync::Once;

use protocol::Remark;
use quirks::Habit;
use runtime::{Node, Profile, Seat, image};

use super::extensions::{self, features, versioned};
use super::memory::ALIGNMENT;
use super::prelude::*;
use super::{Device, Platform, platform, queue};

pub fn info(device: Handle<Device>, name: u32) -> Result<Info> {
    let (profile, seat) = (ffi::runtime().profile(device.index()?), ffi::runtime().node().seat(device.index()?));
    if matches!(name, CL_DEVICE_VENDOR | CL_DEVICE_ID_INTEL | CL_DEVICE_EXTENSIONS) {
        note_scrutiny();
    }
    let answer = place(seat, name).or_else(|| identity(profile, name)).or_else(|| limit(profile, name));
    let answer = answer.or_else(|| capability(profile, name)).or_else(|| of_arithmetic(profile, name));
    answer.map_or_else(Info::unknown, Ok)
}

/// The SYCL runtime asks everything of every device, so only others count.
fn note_scrutiny() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        if !runtime::caller().has(Habit::ManagesObjects) {
            ffi::setup().sink.remark(Remark::Scrutiny);
        }
    });
}

fn place(seat: &Seat, name: u32) -> Option<Info> {
    Some(match name {
        CL_DEVICE_PCI_BUS_INFO_KHR => Info::list([0, seat.bus(), 0, 0]),
        CL_DEVICE_UUID_KHR => Info::Bytes(seat.uuid().into()),
        CL_DRIVER_UUID_KHR => Info::Bytes(Node::DRIVER_UUID.into()),
        CL_DEVICE_LUID_VALID_KHR | CL_DEVICE_NODE_MASK_KHR => 0u32.into(),
        CL_DEVICE_LUID_KHR => 0u64.into(),
        _ => return None,
    })
}

fn identity(profile: &Profile, name: u32) -> Option<Info> {
    let spirv = (0..=4).map(|minor| NameVersion("SPIR-V", version(1, minor)));
    Some(match name {
        CL_DEVICE_TYPE => CL_DEVICE_TYPE_GPU.into(),
        CL_DEVICE_NAME => profile.name.as_str().into(),
        CL_DEVICE_VENDOR => platform::vendor(profile).into(),
        // The SYCL runtime hides other vendors' devices, and drivers whose version has another shape.
        CL_DEVICE_VENDOR_ID => 0x8086u32.into(),
        CL_DRIVER_VERSION => "25.1.0".into(),
        CL_DEVICE_IP_VERSION_INTEL => ffi::runtime().architecture_for_caller(profile).0.into(),
        CL_DEVICE_ID_INTEL => profile.device_id.into(),
        CL_DEVICE_PROFILE => "FULL_PROFILE".into(),
        CL_DEVICE_VERSION if profile.is_intel() => "OpenCL 3.0 NEO ".into(),
        CL_DEVICE_VERSION => "OpenCL 3.0 gpugrind".into(),
        CL_DEVICE_NUMERIC_VERSION => version(3, 0).into(),
        CL_DEVICE_OPENCL_C_VERSION if profile.is_intel() => "OpenCL C 1.2 ".into(),
        CL_DEVICE_OPENCL_C_VERSION => "OpenCL C 1.2 gpugrind".into(),
        CL_DEVICE_OPENCL_C_ALL_VERSIONS => Info::list(
            [(1, 0), (1, 1), (1, 2), (3, 0)].map(|(major, minor)| NameVersion("OpenCL C", version(major, minor))),
        ),
        CL_DEVICE_OPENCL_C_FEATURES => versioned(&features(profile)),
        CL_DEVICE_EXTENSIONS => extensions::of(profile).join(" ").into(),
        CL_DEVICE_EXTENSIONS_WITH_VERSION => versioned(&extensions::of(profile)),
        CL_DEVICE_IL_VERSION => "SPIR-V_1.0 SPIR-V_1.1 SPIR-V_1.2 SPIR-V_1.3 SPIR-V_1.4".into(),
        CL_DEVICE_ILS_WITH_VERSION => Info::list(spirv),
        CL_DEVICE_BUILT_IN_KERNELS => "".into(),
        CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED => "v0000-01-01-00".into(),
        CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION | CL_DEVICE_PARTITION_TYPE => Info::Bytes(Vec::new()),
        CL_DEVICE_PLATFORM => Handle::<Platform>::of(0).into(),
        CL_DEVICE_PARENT_DEVICE | CL_DEVICE_PARTITION_PROPERTIES | CL_DEVICE_PARTITION_AFFINITY_DOMAIN => 0u64.into(),
        CL_DEVICE_REFERENCE_COUNT => 1u32.into(),
        _ => return None,
    })
}

fn limit(profile: &Profile, name: u32) -> Option<Info> {
    let (group, images) = (profile.largest_group as usize, u64::from(profile.images));
    Some(match name {
        CL_DEVICE_MAX_COMPUTE_UNITS => profile.compute_units.into(),
        CL_DEVICE_NUM_SLICES_INTEL => 1u32.into(),
        CL_DEVICE_NUM_SUB_SLICES_PER_SLICE_INTEL => profile.topology().sub_slices.into(),
        CL_DEVICE_NUM_EUS_PER_SUB_SLICE_INTEL => profile.topology().units_in_sub_slice.into(),
        CL_DEVICE_NUM_THREADS_PER_EU_INTEL => profile.topology().threads_in_unit.into(),
        CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS => 3u32.into(),
        CL_DEVICE_MAX_WORK_GROUP_SIZE => group.into(),
        CL_DEVICE_MAX_WORK_ITEM_SIZES => Info::list([group; 3]),
        CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => (profile.default_sub_group_size as usize).into(),
        CL_DEVICE_MAX_NUM_SUB_GROUPS => (profile.largest_group / profile.sub_group_sizes.first()?).into(),
        CL_DEVICE_SUB_GROUP_SIZES_INTEL => Info::list(profile.sub_group_sizes.iter().map(|size| *size as usize)),
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE | CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE => profile.fp64.into(),
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF | CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF => profile.fp16.into(),
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR..=CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT
        | CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR..=CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT => 1u32.into(),
        CL_DEVICE_MAX_CLOCK_FREQUENCY => 1000u32.into(),
        CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE => profile.cache_line.into(),
        CL_DEVICE_ADDRESS_BITS | CL_DEVICE_MAX_CONSTANT_ARGS => 64u32.into(),
        CL_DEVICE_GLOBAL_MEM_SIZE => profile.global_memory.into(),
        CL_DEVICE_MAX_MEM_ALLOC_SIZE => profile.largest_allocation.into(),
        CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE => profile.constant_memory.into(),
        CL_DEVICE_LOCAL_MEM_SIZE => profile.local_memory.into(),
        CL_DEVICE_MAX_PARAMETER_SIZE => (profile.argument_bytes as usize).into(),
        CL_DEVICE_GLOBAL_MEM_CACHE_SIZE
        | CL_DEVICE_PRINTF_BUFFER_SIZE
        | CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE
        | CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE => (4u64 << 20).into(),
        CL_DEVICE_MEM_BASE_ADDR_ALIGN => (8 * ALIGNMENT as u32).into(),
        CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE => (ALIGNMENT as u32).into(),
        CL_DEVICE_PROFILING_TIMER_RESOLUTION => 1usize.into(),
        CL_DEVICE_IMAGE2D_MAX_WIDTH | CL_DEVICE_IMAGE2D_MAX_HEIGHT => (images * image::LARGEST_2D).into(),
        CL_DEVICE_IMAGE3D_MAX_WIDTH..=CL_DEVICE_IMAGE3D_MAX_DEPTH => (images * image::LARGEST_3D).into(),
        CL_DEVICE_IMAGE_MAX_BUFFER_SIZE => (images * image::LARGEST_IN_BUFFER).into(),
        CL_DEVICE_IMAGE_MAX_ARRAY_SIZE => (images * image::MOST_LAYERS).into(),
        CL_DEVICE_MAX_READ_IMAGE_ARGS
        | CL_DEVICE_MAX_WRITE_IMAGE_ARGS
        | CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS
        | CL_DEVICE_MAX_SAMPLERS => (images as u32 * image::MOST_ARGUMENTS).into(),
        CL_DEVICE_IMAGE_PITCH_ALIGNMENT
        | CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT
        | CL_DEVICE_PARTITION_MAX_SUB_DEVICES
        | CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE..=CL_DEVICE_MAX_ON_DEVICE_EVENTS
        | CL_DEVICE_MAX_PIPE_ARGS..=CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT => 0u32.into(),
        _ => return None,
    })
}

fn capability(profile: &Profile, name: u32) -> Option<Info> {
    let floats =
        CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST | CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF | CL_FP_FMA;
    let all_up_to = |last: u64| 2 * last - 1;
    Some(match name {
        CL_DEVICE_SINGLE_FP_CONFIG => (floats | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT).into(),
        CL_DEVICE_DOUBLE_FP_CONFIG => (floats * u64::from(profile.fp64)).into(),
        CL_DEVICE_HALF_FP_CONFIG => (floats * u64::from(profile.fp16)).into(),
        CL_DEVICE_GLOBAL_MEM_CACHE_TYPE => CL_READ_WRITE_CACHE.into(),
        CL_DEVICE_LOCAL_MEM_TYPE => CL_LOCAL.into(),
        CL_DEVICE_EXECUTION_CAPABILITIES => CL_EXEC_KERNEL.into(),
        CL_DEVICE_QUEUE_ON_HOST_PROPERTIES => queue::PROPERTIES.into(),
        CL_DEVICE_SVM_CAPABILITIES => {
            let fine = CL_DEVICE_SVM_FINE_GRAIN_BUFFER | CL_DEVICE_SVM_ATOMICS;
            (CL_DEVICE_SVM_COARSE_GRAIN_BUFFER | if profile.concurrent_access { fine } else { 0 }).into()
        }
        CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES | CL_DEVICE_ATOMIC_FENCE_CAPABILITIES => {
            all_up_to(CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES).into()
        }
        CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL..=CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL => {
            u64::from(profile.memory_access(name == CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL)).into()
        }
        CL_DEVICE_CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL
        | CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL
        | CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES
        | CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES => 0u64.into(),
        CL_DEVICE_IMAGE_SUPPORT => profile.images.into(),
        CL_DEVICE_ENDIAN_LITTLE
        | CL_DEVICE_AVAILABLE
        | CL_DEVICE_COMPILER_AVAILABLE
        | CL_DEVICE_LINKER_AVAILABLE
        | CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT
        | CL_DEVICE_PREFERRED_INTEROP_USER_SYNC
        | CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS
        | CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT
        | CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT => true.into(),
        CL_DEVICE_ERROR_CORRECTION_SUPPORT | CL_DEVICE_HOST_UNIFIED_MEMORY | CL_DEVICE_PIPE_SUPPORT => false.into(),
        _ => return None,
    })
}

/// Of float atomics, dot products and matrix units.
fn of_arithmetic(profile: &Profile, name: u32) -> Option<Info> {
    /// In global and in local memory: load and store, add, and minimum and maximum.
    const ALL_ATOMICS: u64 = 0x7_0007;
    const ADDITION: u64 = 0x2_0002;
    const PACKED_AND_UNPACKED: u64 = 0b11;
    let is_xe = u64::from(extensions::is_like_xe(profile));
    Some(match name {
        CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT => (is_xe * ALL_ATOMICS).into(),
        CL_DEVICE_DOUBLE_FP_ATOMIC_CAPABILITIES_EXT => (is_xe * u64::from(profile.fp64) * ALL_ATOMICS).into(),
        CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT => {
            (is_xe * u64::from(profile.fp16) * (ALL_ATOMICS - ADDITION)).into()
        }
        CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES_KHR => (is_xe * PACKED_AND_UNPACKED).into(),
        CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT_KHR
        | CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4X8BIT_PACKED_KHR => Info::list([is_xe as u32; 6]),
        CL_DEVICE_FEATURE_CAPABILITIES_INTEL => {
            (is_xe * (1 | u64::from(ffi::runtime().architecture_for_caller(profile).1) << 1)).into()
        }
        _ => return None,
    })
}
