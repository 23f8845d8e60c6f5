//! The extensions and optional features that are offered.

use runtime::Profile;

use crate::abi::{Info, NameVersion};

/// Those of every device, and so of the platform.
pub const COMMON: &[&str] = &[
    "cl_khr_icd",
    "cl_khr_il_program",
    "cl_khr_byte_addressable_store",
    "cl_khr_global_int32_base_atomics",
    "cl_khr_global_int32_extended_atomics",
    "cl_khr_local_int32_base_atomics",
    "cl_khr_local_int32_extended_atomics",
    "cl_khr_int64_base_atomics",
    "cl_khr_int64_extended_atomics",
    "cl_khr_subgroups",
    "cl_khr_subgroup_shuffle",
    "cl_khr_subgroup_shuffle_relative",
    // The SYCL runtime of 2024.2 cannot do without these two.
    "cl_khr_pci_bus_info",
    "cl_intel_create_buffer_with_properties",
    "cl_intel_required_subgroup_size",
    "cl_intel_unified_shared_memory",
    "cl_intel_device_attribute_query",
    "cl_intel_devicelib_assert",
];

const FEATURES: &[&str] = &[
    "__opencl_c_int64",
    "__opencl_c_atomic_order_acq_rel",
    "__opencl_c_atomic_order_seq_cst",
    "__opencl_c_atomic_scope_device",
    "__opencl_c_atomic_scope_all_devices",
    "__opencl_c_generic_address_space",
    "__opencl_c_program_scope_global_variables",
    "__opencl_c_subgroups",
    "__opencl_c_work_group_collective_functions",
];

const IMAGE_FEATURES: &[&str] = &["__opencl_c_images", "__opencl_c_3d_image_writes", "__opencl_c_read_write_images"];

pub fn of(profile: &Profile) -> Vec<&'static str> {
    let optional =
        [(profile.images, "cl_khr_3d_image_writes"), (profile.fp16, "cl_khr_fp16"), (profile.fp64, "cl_khr_fp64")];
    COMMON.iter().copied().chain(optional.into_iter().filter_map(|(has, name)| has.then_some(name))).collect()
}

/// The optional parts of OpenCL C 3.0.
pub fn features(profile: &Profile) -> Vec<&'static str> {
    let images = if profile.images { IMAGE_FEATURES } else { &[] };
    FEATURES.iter().chain(images).copied().chain(profile.fp64.then_some("__opencl_c_fp64")).collect()
}

pub fn versioned(names: &[&str], version: u32) -> Info {
    Info::list(names.iter().map(|name| NameVersion(name, version)))
}
