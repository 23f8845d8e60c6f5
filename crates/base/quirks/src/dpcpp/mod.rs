//! DPC++: the conventions of its compiler and headers, the wording of its runtime, and the wrappers around that.

pub mod accessor;
pub mod allocate;
pub mod buffer;
pub mod device_code;
pub mod empty_queue;
pub mod free;
mod original;
mod symbols;

use std::path::Path;

pub use symbols::is_symbol;

/// The compiler names a section so, followed by each target that it has built kernels for.
pub const BUNDLE_PREFIX: &str = "__CLANG_OFFLOAD_BUNDLE__sycl-";

/// The form that the kernels for one of the compiler's targets have.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// Plain SPIR-V.
    Spirv,
    /// Binaries of [`crate::ocloc`]. The runtime prefers these on a GPU, also where the program has SPIR-V.
    IntelGpu,
    /// Code for another processor.
    Foreign,
}

impl Form {
    /// By the name that follows [`BUNDLE_PREFIX`].
    pub fn of_target(target: &str) -> Form {
        match target.split('-').next() {
            Some("spir64" | "spirv64") => Form::Spirv,
            Some("spir64_gen") => Form::IntelGpu,
            _ => Form::Foreign,
        }
    }
}

/// What to add to the message of an exception, if it may mean that the program's images are for another GPU.
pub fn on_missing_image(message: &str) -> Option<&'static str> {
    message.contains("No kernel named").then_some(
        "kernels that are built with `-fsycl-targets=intel_gpu_…` run only on that GPU; choose its profile with \
         --device, such as max-1550 for `intel_gpu_pvc`, or add `spir64` to the targets",
    )
}

/// A part of the symbol of the variable that points to a work-group's scratch memory.
pub const SCRATCH_POINTER: &str = "__sycl_dynamicLocalMemoryPlaceholder";

/// Python for gdb, which lets it index the headers' types.
pub const GDB_SCRIPT: &str = include_str!("subscripts.py");

/// The program that lists the runtime's devices.
pub const LISTER: &str = "sycl-ls";

/// What the line of a Level Zero GPU holds in that list.
pub const LISTED_GPU: &str = "level_zero:gpu";

/// What to say if there is no such line.
pub const WITHOUT_GPU: &str = "its runtime needs libur_adapter_level_zero.so and libumf.so, and \
                               `SYCL_UR_TRACE=1 gpugrind sycl-ls` shows what it cannot load";

const SELECTOR: &str = "ONEAPI_DEVICE_SELECTOR";

/// The runtime's ways to the driver, as its selector names them.
pub const LEVEL_ZERO: &str = "level_zero";
/// See [`LEVEL_ZERO`].
pub const OPENCL: &str = "opencl";

/// Whether the user's own selector takes nothing but that back end.
pub fn selects_only(back_end: &str) -> bool {
    let is_of_it = |term: &str| term.split_once(':').is_some_and(|(name, _)| name == back_end);
    std::env::var(SELECTOR).is_ok_and(|selector| selector.split(';').all(is_of_it))
}

/// The variable that shows the runtime gpugrind's GPUs through those back ends and nothing else, with its value. The
/// user's own choice among several of them stays.
pub fn device_selector(back_ends: &[&str], devices: u32) -> (&'static str, String) {
    let own = std::env::var(SELECTOR).ok().filter(|_| devices > 1 && back_ends.iter().copied().any(selects_only));
    (SELECTOR, own.unwrap_or_else(|| Vec::from_iter(back_ends.iter().map(|name| format!("{name}:gpu"))).join(";")))
}

/// Whether a kernel is written in SYCL. The compiler names it by the symbol of a type's name, or after its free
/// function.
pub fn is_kernel(name: &str) -> bool {
    name.starts_with("_ZTS") || name.contains("__sycl_kernel_")
}

/// Whether a source file is one of the headers of `joint_matrix`.
pub fn is_matrix_header(path: &str) -> bool {
    path.contains("/sycl/ext/oneapi/matrix/")
}

/// Whether a demangled type wraps the user's kernel, which is then its last template argument.
pub fn wraps_kernel(name: &str) -> bool {
    ["sycl::detail::RoundedRangeKernel", "sycl::detail::__pf_kernel_wrapper"].iter().any(|it| name.starts_with(it))
}

/// Whether a source file is one of SYCL's own headers.
pub fn is_header(path: &str) -> bool {
    path.contains("/include/sycl/")
}

/// A demangled name as the user writes it, without the namespace of the runtime's version.
pub fn without_version(name: &str) -> String {
    name.replace("sycl::_V1::", "sycl::")
}

/// Whether a function is the barrier that the headers put into reductions and hierarchical kernels. Debug information
/// gives only a bare name, which any user may choose too, so the header that defines it has to agree.
pub fn is_own_barrier(function: &str, file: &str) -> bool {
    function == "workGroupBarrier" && Path::new(file).ends_with("sycl/group.hpp")
}

/// Whether a function is `sycl::group_barrier`, judged as in [`is_own_barrier`].
pub fn is_group_barrier(function: &str, file: &str) -> bool {
    function.starts_with("group_barrier") && Path::new(file).ends_with("sycl/group_barrier.hpp")
}

/// Whether a struct, by its name in a module, may be the object whose call operator is the kernel.
pub fn is_closure_type(name: &str) -> bool {
    ["class._ZTS", "class.anon", "class.sycl::_V1::detail::RoundedRangeKernel"].iter().any(|it| name.starts_with(it))
}

/// What a device lacks for a kernel. The runtime looks for these itself, and throws before the driver hears.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lack {
    /// Units for `joint_matrix`.
    MatrixUnits,
    /// Sub-groups of this size.
    SubGroupSize(u32),
    /// Arithmetic on `double`.
    Fp64,
    /// Arithmetic on `half`.
    Fp16,
}

impl Lack {
    /// Reads the message of an exception.
    pub fn in_message(message: &str) -> Option<Lack> {
        let size = || message.split_once("Sub-group size ")?.1.split(' ').next()?.parse().ok();
        match size() {
            _ if message.contains("joint_matrix") || message.contains("matrix hardware") => Some(Lack::MatrixUnits),
            _ if !message.contains("is not supported on the device") => None,
            Some(size) => Some(Lack::SubGroupSize(size)),
            None if message.contains("aspect fp64") => Some(Lack::Fp64),
            None => message.contains("aspect fp16").then_some(Lack::Fp16),
        }
    }
}

/// How many dimensions a kernel's range has, if its name shows the type of its lambda's parameter.
pub fn dimensions_of(name: &str) -> Option<usize> {
    let after = |ty: &str| Some((name.rfind(ty)?, name.rsplit_once(ty)?.1.chars().next()?.to_digit(4)? as usize));
    ["2idILi", "itemILi", "5groupILi"].into_iter().filter_map(after).max().map(|(_, count)| count)
}
