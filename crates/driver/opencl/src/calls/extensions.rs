//! The extensions and optional features that are offered: those of Intel's driver, as far as they work here.

use protocol::Limits;

use crate::abi::{Info, NameVersion, version};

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
    "cl_khr_device_uuid",
    // The SYCL runtime of 2024.2 cannot do without these two.
    "cl_khr_pci_bus_info",
    "cl_intel_create_buffer_with_properties",
    "cl_intel_required_subgroup_size",
    "cl_intel_unified_shared_memory",
    "cl_intel_device_attribute_query",
    "cl_intel_devicelib_assert",
];

/// Those of all of Intel's GPUs from Xe-LP on.
const XE: &[&str] = &[
    "cl_khr_create_command_queue",
    "cl_khr_priority_hints",
    "cl_khr_throttle_hints",
    "cl_khr_suggested_local_work_size",
    "cl_khr_subgroup_extended_types",
    "cl_khr_subgroup_non_uniform_vote",
    "cl_khr_subgroup_ballot",
    "cl_khr_subgroup_non_uniform_arithmetic",
    "cl_khr_subgroup_clustered_reduce",
    "cl_khr_extended_bit_ops",
    "cl_khr_integer_dot_product",
    "cl_khr_expect_assume",
    "cl_khr_spirv_linkonce_odr",
    "cl_khr_spirv_no_integer_wrap_decoration",
    "cl_ext_float_atomics",
    "cl_intel_subgroups",
    "cl_intel_subgroups_char",
    "cl_intel_subgroups_short",
    "cl_intel_subgroups_long",
    "cl_intel_subgroup_local_block_io",
    "cl_intel_spirv_subgroups",
    "cl_intel_split_work_group_barrier",
    "cl_intel_bfloat16_conversions",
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
const XE_FEATURES: &[&str] = &[
    "__opencl_c_integer_dot_product_input_4x8bit",
    "__opencl_c_integer_dot_product_input_4x8bit_packed",
    "__opencl_c_ext_fp32_global_atomic_add",
    "__opencl_c_ext_fp32_local_atomic_add",
    "__opencl_c_ext_fp32_global_atomic_min_max",
    "__opencl_c_ext_fp32_local_atomic_min_max",
];
const HALF_ATOMICS: &[&str] = &[
    "__opencl_c_ext_fp16_global_atomic_load_store",
    "__opencl_c_ext_fp16_local_atomic_load_store",
    "__opencl_c_ext_fp16_global_atomic_min_max",
    "__opencl_c_ext_fp16_local_atomic_min_max",
];
const DOUBLE_ATOMICS: &[&str] = &[
    "__opencl_c_ext_fp64_global_atomic_add",
    "__opencl_c_ext_fp64_local_atomic_add",
    "__opencl_c_ext_fp64_global_atomic_min_max",
    "__opencl_c_ext_fp64_local_atomic_min_max",
];

/// Code for Intel's extensions counts on sub-groups of 16.
pub fn is_like_xe(limits: &Limits) -> bool {
    limits.sub_group_sizes.contains(&16)
}

fn chosen(groups: &[(bool, &[&'static str])]) -> Vec<&'static str> {
    groups.iter().filter(|(has, _)| *has).flat_map(|(_, names)| *names).copied().collect()
}

pub fn of(limits: &Limits) -> Vec<&'static str> {
    let is_xe = is_like_xe(limits);
    let (multiplies, is_wide) = (is_xe && limits.has_matrix_units(), is_xe && limits.has_wide_registers());
    chosen(&[
        (true, COMMON),
        (limits.images, &["cl_khr_3d_image_writes"]),
        (limits.fp16, &["cl_khr_fp16"]),
        (limits.fp64, &["cl_khr_fp64"]),
        (is_xe, XE),
        (multiplies, &["cl_intel_subgroup_matrix_multiply_accumulate"]),
        (multiplies && !is_wide, &["cl_intel_subgroup_split_matrix_multiply_accumulate"]),
        (multiplies && is_wide, &["cl_intel_subgroup_matrix_multiply_accumulate_tf32"]),
        (is_wide, &["cl_intel_subgroup_2d_block_io", "cl_intel_subgroup_buffer_prefetch"]),
    ])
}

/// The optional parts of OpenCL C 3.0.
pub fn features(limits: &Limits) -> Vec<&'static str> {
    let is_xe = is_like_xe(limits);
    chosen(&[
        (true, FEATURES),
        (limits.images, IMAGE_FEATURES),
        (limits.fp64, &["__opencl_c_fp64"]),
        (is_xe, XE_FEATURES),
        (is_xe && limits.fp16, HALF_ATOMICS),
        (is_xe && limits.fp64, DOUBLE_ATOMICS),
    ])
}

pub fn versioned(names: &[&str]) -> Info {
    let version_of = |name: &str| match name {
        "cl_khr_integer_dot_product" => version(2, 0),
        _ if name.starts_with("__opencl_c_") => version(3, 0),
        _ => version(1, 0),
    };
    Info::list(names.iter().map(|name| NameVersion(name, version_of(name))))
}
