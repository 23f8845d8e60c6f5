//! The libraries.

use crate::row::Habit::*;
use crate::row::Row;
use crate::row::Setting::*;

pub const TABLE: &[Row] = &[
    GLIBC,
    LIBSTDCXX,
    COMPILERS,
    ADDRESS_SANITIZER,
    LEVEL_ZERO_LOADER,
    OPENCL_LOADER,
    UNIFIED_RUNTIME,
    DPCPP,
    LIBOMP,
    LIBOMPTARGET,
    KOKKOS,
    RAJA,
    ONEDPL,
    ONEMKL,
    ONEDNN,
    ONECCL,
    OPENVINO,
    GROMACS,
    PYTHON,
    DPCTL_AND_DPNP,
    PYOPENCL,
    NVIDIA_DRIVER,
    MPI_AND_SLURM,
    DIRECT_TRANSFERS,
];

/// What the user is told when a library with [`GeneratesMachineCode`] has been kept from doing so.
pub const ARCHITECTURE_HIDDEN: &str = "oneDNN or OpenVINO was not told the GPU's architecture, so it took its kernels in \
                                       OpenCL C; the machine code that it generates for a real GPU cannot run here";

/// Where systems and installers put what is not the user's. A name in angle brackets is no file at all.
pub const SYSTEM_ROOTS: &[&str] = &["/usr/include/", "/usr/lib/", "/usr/lib64/", "/opt/intel/", "/rustc/", "<"];

pub const GLIBC: Row = Row {
    files: &["ld-linux", "libc.", "libc-", "libm.", "libpthread"],
    sources: &["/sysroot/usr/"],
    built_from: &["sysdeps/", "nptl/", "stdlib/", "assert/"],
    functions: &["_start"],
    habits: &[Plumbing, FreesOnlyItsOwn],
    ..Row::EMPTY
};

pub const LIBSTDCXX: Row = Row {
    name: "the C++ library",
    files: &["libstdc++", "libgcc_s"],
    sources: &["/include/c++/", "/lib/gcc/"],
    functions: &["std::", "__gnu_cxx::"],
    habits: &[Plumbing, FreesOnlyItsOwn],
    ..Row::EMPTY
};

/// The runtimes and headers of clang and of Intel's compilers.
const COMPILERS: Row = Row {
    files: &["libc++", "libintlc."],
    // The last are the headers that the compiler generates for each source file.
    sources: &["/lib/clang/", "/libdevice/", "/icpx-"],
    functions: &["__spirv"],
    habits: &[Plumbing],
    ..Row::EMPTY
};

const ADDRESS_SANITIZER: Row = Row {
    // It refuses to start behind a preloaded library.
    variables: &[("ASAN_OPTIONS", Prefixed("verify_asan_link_order=0"))],
    ..Row::EMPTY
};

const LEVEL_ZERO_LOADER: Row = Row {
    files: &["libze_"],
    habits: &[Plumbing, LoadsDrivers, FreesOnlyItsOwn],
    // The driver stands in for the loader, and is the only driver of a real one.
    variables: &[("ZEL_LIBRARY_PATH", DriverDirectory), ("ZE_ENABLE_ALT_DRIVERS", DriverFile)],
    ..Row::EMPTY
};

const OPENCL_LOADER: Row = Row {
    files: &["libOpenCL.", "libOpenCL-"],
    sources: &["/include/CL/", "/ocl-icd/"],
    habits: &[Plumbing, LoadsDrivers],
    variables: &[("OCL_ICD_VENDORS", DriverDirectory), ("OCL_ICD_FILENAMES", Unset)],
    ..Row::EMPTY
};

/// Either of these asks for Unified Runtime's new Level Zero adapter.
const CHOICE: [&str; 2] = ["SYCL_UR_USE_LEVEL_ZERO_V2", "UR_LOADER_USE_LEVEL_ZERO_V2"];

/// Otherwise the old one is used, on any profile.
fn wants_new_adapter() -> bool {
    let is_true = |text: String| ["1", "y", "yes", "t", "true"].contains(&text.to_lowercase().as_str());
    CHOICE.into_iter().any(|name| std::env::var(name).is_ok_and(is_true))
}

/// The layer between DPC++ and the drivers, with its memory pools.
pub const UNIFIED_RUNTIME: Row = Row {
    files: &["libur_", "libumf."],
    habits: &[Plumbing, FreesOnlyItsOwn, GivesPitchAsWidth, AnswersForApiRules, SizesSubBuffersByAccessor],
    // With these the driver sees the program's own dependencies, and each allocation at its exact size.
    variables: &[
        (CHOICE[0], Chosen(|| Some(if wants_new_adapter() { "1" } else { "0" }))),
        (CHOICE[1], Unset),
        ("UR_L0_USE_IMMEDIATE_COMMANDLISTS", Fixed("1")),
        ("UR_L0_USE_DRIVER_COUNTER_BASED_EVENTS", Fixed("0")),
        // The new adapter cannot free in a queue without its pools, so it gets ones that take nothing.
        ("UR_L0_DISABLE_USM_ALLOCATOR", Chosen(|| (!wants_new_adapter()).then_some("1"))),
        ("SYCL_PI_LEVEL_ZERO_DISABLE_USM_ALLOCATOR", Unset),
        ("UR_L0_USM_ALLOCATOR", Fixed("1;0;host:0,0;device:0,0;shared:0,0;read_only_shared:0,0")),
        ("UR_L0_TRACK_INDIRECT_ACCESS_MEMORY", Unset),
        ("SYCL_PI_LEVEL_ZERO_TRACK_INDIRECT_ACCESS_MEMORY", Unset),
    ],
    // Without its pools, it does such a free at once. The SYCL runtime releases a buffer early only if it is its own,
    // such as that of the specialisation constants of a kernel that was compiled ahead of time.
    queued_frees: &["urEnqueueUSMFree", "urMemRelease"],
    ..Row::EMPTY
};

/// Intel's SYCL runtime. [`crate::dpcpp`] has its symbols, and the conventions of its compiler.
pub const DPCPP: Row = Row {
    name: "DPC++",
    files: &["libsycl.", "libsycl-"],
    sources: &["/include/sycl/", "/include/std/", "/include/oneapi/", "/include/syclcompat/"],
    functions: &["sycl::", "oneapi::"],
    // The libraries that widen arguments may be linked statically, and are then known only by it.
    habits: &[Plumbing, FreesOnlyItsOwn, ManagesObjects, NeverRetries, ThrowsOnRefusal, WidensArguments],
    variables: &[
        // It would keep native binaries, and send those in place of SPIR-V.
        ("SYCL_CACHE_PERSISTENT", Fixed("0")),
        // The engine fills its vectors by itself, and a rounded range wraps the kernel in a loop that hides its ids.
        ("SYCL_DISABLE_PARALLEL_FOR_RANGE_ROUNDING", Fixed("1")),
        // These could hide the device.
        ("SYCL_DEVICE_ALLOWLIST", Unset),
        ("SYCL_DEVICE_FILTER", Unset),
    ],
    driver_errors: &["UR_RESULT_ERROR", "backend failed", "The program was built for", "Enqueue process failed"],
    ..Row::EMPTY
};

/// OpenMP's runtime on the host, Intel's or LLVM's.
pub const LIBOMP: Row =
    Row { files: &["libiomp5.", "libomp."], sources: &["/opt/compiler/include/"], habits: &[Plumbing], ..Row::EMPTY };

/// Intel's runtime for OpenMP offload. [`crate::libomptarget`] has the conventions of its compiler.
pub const LIBOMPTARGET: Row = Row {
    name: "libomptarget",
    files: &["libomptarget."],
    built_from: &["/llvm/offload/", "/llvm/openmp/"],
    habits: &[Plumbing, FreesOnlyItsOwn, ManagesObjects, RunsDirectives, NeedsDiscreteGpu, AnswersForApiRules],
    variables: &[
        // So each mapped variable is an allocation of its exact size, which is freed when its mapping ends.
        ("LIBOMPTARGET_LEVEL_ZERO_MEMORY_POOL", Fixed("0")),
        ("LIBOMPTARGET_MEMORY_MANAGER_THRESHOLD", Fixed("0")),
        // Otherwise nothing orders the copy of a struct and the one that attaches its pointer. `nowait` still works.
        ("LIBOMPTARGET_LEVEL_ZERO_COMMAND_MODE", Fixed("async_ordered")),
        // So copies name the program's own memory.
        ("LIBOMPTARGET_LEVEL_ZERO_STAGING_BUFFER_SIZE", Fixed("0")),
        // These could hide the device. Without them it follows the SYCL runtime's selector.
        ("LIBOMPTARGET_PLUGIN", Unset),
        ("LIBOMPTARGET_DEVICETYPE", Unset),
    ],
    faults: include_str!("faults/libomptarget.supp"),
    ..Row::EMPTY
};

/// [`crate::kokkos`] has what it tells a tool.
const KOKKOS: Row = Row {
    name: "Kokkos",
    files: &["libkokkos"],
    framework_sources: &[
        "Kokkos_",
        "KokkosExp_",
        "KokkosBlas",
        "KokkosBatched_",
        "KokkosSparse_",
        "KokkosKernels_",
        "/desul/",
        "/experimental/__p",
    ],
    framework_functions: &["Kokkos::", "KokkosBlas::", "KokkosSparse::", "desul::"],
    variables: &[("KOKKOS_TOOLS_LIBS", DriverFileUnless("KOKKOS_PROFILE_LIBRARY"))],
    faults: include_str!("faults/kokkos.supp"),
    ..Row::EMPTY
};

const RAJA: Row = Row {
    name: "RAJA",
    files: &["libRAJA", "libcamp.", "libumpire"],
    framework_sources: &["/include/RAJA/", "/include/camp/", "/include/umpire/"],
    framework_functions: &["RAJA::", "camp::", "umpire::"],
    ..Row::EMPTY
};

const ONEDPL: Row = Row {
    name: "oneDPL",
    framework_sources: &["/oneapi/dpl/"],
    framework_functions: &["oneapi::dpl::"],
    faults: include_str!("faults/onedpl.supp"),
    ..Row::EMPTY
};

const ONEMKL: Row = Row {
    name: "oneMKL",
    framework_sources: &["/include/oneapi/mkl/"],
    framework_functions: &["oneapi::mkl::"],
    files: &["libmkl_"],
    habits: &[KeepsMemoryUntilExit, RetriesWithSpirv, SeeksIntelPlatform, WidensArguments, AnswersForApiRules],
    faults: include_str!("faults/onemkl.supp"),
    ..Row::EMPTY
};

/// PyTorch has a copy of its own.
const ONEDNN: Row = Row {
    name: "oneDNN",
    files: &["libdnnl", "libtorch_xpu."],
    habits: &[KeepsMemoryUntilExit, RetriesWithSpirv, SeeksIntelPlatform, GeneratesMachineCode, MapsByCopying],
    ..Row::EMPTY
};

const ONECCL: Row =
    Row { name: "oneCCL", files: &["libccl"], habits: &[KeepsMemoryUntilExit, RetriesWithSpirv], ..Row::EMPTY };

/// On a GPU with matrix units, it works through its own copy of oneDNN.
const OPENVINO: Row = Row { files: &["libopenvino_intel_gpu_plugin."], habits: &[GeneratesMachineCode], ..Row::EMPTY };

/// Its usual build for OpenCL counts on 32 work-items in lockstep, and so declines Intel's GPUs and unknown ones.
const GROMACS: Row = Row {
    files: &["libgromacs"],
    habits: &[NeedsPlainVendor],
    variables: &[("GMX_GPU_DISABLE_COMPATIBILITY_CHECK", Fixed("1"))],
    ..Row::EMPTY
};

/// [`crate::interpreter`] reads its calls.
const PYTHON: Row = Row {
    name: "CPython",
    files: &["python3", "libpython3"],
    packages: &["/site-packages/", "/dist-packages/", "/lib/python3."],
    habits: &[Plumbing, Interprets],
    ..Row::EMPTY
};

// Python does not destroy all of its objects before it exits.
const DPCTL_AND_DPNP: Row = Row {
    files: &["libDPCTL"],
    habits: &[KeepsMemoryUntilExit],
    faults: include_str!("faults/dpnp.supp"),
    ..Row::EMPTY
};

const PYOPENCL: Row = Row { files: &["_cl."], habits: &[KeepsMemoryUntilExit], ..Row::EMPTY };

const NVIDIA_DRIVER: Row = Row { files: &["libcuda.so"], threads: &["cuda"], habits: &[ShutsDownEarly], ..Row::EMPTY };

/// Open MPI, MPICH, Intel MPI and Slurm.
const MPI_AND_SLURM: Row =
    Row { ranks: &["OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID"], ..Row::EMPTY };

/// MPI, the networks' libraries beneath it, and asynchronous I/O.
const DIRECT_TRANSFERS: Row = Row {
    files: &["libmpi.", "libmpi_", "libmpich", "libfabric.", "libucp.", "libibverbs.", "liburing", "libaio."],
    habits: &[HandsMemoryOver],
    ..Row::EMPTY
};
