//! Whose file a path names, and how to show it.

use std::path::{Component, Path, PathBuf};
use std::sync::LazyLock;

const SYSTEM_ROOTS: &[&str] = &["/usr/include/", "/usr/lib/", "/usr/lib64/", "/opt/intel/", "/rustc/", "<"];

const SYSTEM_DIRECTORIES: &[&str] = &[
    "/include/CL/",
    "/include/c++/",
    "/include/std/",
    "/include/oneapi/",
    "/include/syclcompat/",
    "/lib/clang/",
    "/lib/gcc/",
    "/libdevice/",
    "/ocl-icd/",
    "/sysroot/usr/",
    "/gpugrind.h",
    // The headers that the compiler generates for each source file.
    "/icpx-",
];

const SYSTEM_LIBRARIES: &[&str] = &[
    "ld-linux",
    "libc.",
    "libc-",
    "libc++",
    "libm.",
    "libpthread",
    "libstdc++",
    "libgcc_s",
    "libsycl.",
    "libsycl-",
    "libur_",
    "libumf.",
    "libze_",
    "libOpenCL.",
    "libOpenCL-",
    "libintlc.",
];

pub fn is_system_source(path: &str) -> bool {
    // A project may have an `include/sycl` of its own.
    if let Some((prefix, _)) = path.split_once("/include/sycl/") {
        let directory = Path::new(prefix).join("include/sycl");
        return directory.join("sycl.hpp").exists() || !directory.exists();
    }
    is_in_python_package(path)
        || SYSTEM_ROOTS.iter().any(|root| path.starts_with(root))
        || SYSTEM_DIRECTORIES.iter().any(|part| path.contains(part))
}

pub fn is_system_library(path: &str) -> bool {
    is_interpreter(path) || SYSTEM_LIBRARIES.iter().any(|start| file_name(path).starts_with(start))
}

pub fn is_interpreter(path: &str) -> bool {
    let name = file_name(path);
    name.strip_prefix("lib").unwrap_or(name).starts_with("python3")
}

/// Installed packages, and Python's own library.
pub fn is_in_python_package(path: &str) -> bool {
    ["/site-packages/", "/dist-packages/", "/lib/python3."].iter().any(|part| path.contains(part))
}

pub fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// Without `.` and `..`, which compilers leave in.
pub fn normalized(path: &str) -> String {
    let mut clean = PathBuf::new();
    for component in Path::new(path).components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if clean.file_name().is_some() => drop(clean.pop()),
            other => clean.push(other),
        }
    }
    // Going up from a symbolic link leads elsewhere.
    if path.contains("..") && !clean.exists() {
        clean = Path::new(path).canonicalize().unwrap_or(clean);
    }
    clean.to_string_lossy().into_owned()
}

/// Relative to the working directory, if it lies there. Source that came from a string has only a name.
pub fn shown(path: &str) -> &str {
    if path.contains("/gpugrind") && path.contains("/kernels/source-") {
        return file_name(path);
    }
    static HERE: LazyLock<Option<PathBuf>> =
        LazyLock::new(|| std::env::current_dir().ok().filter(|here| here.parent().is_some()));
    HERE.as_deref().and_then(|here| Path::new(path).strip_prefix(here).ok()?.to_str()).unwrap_or(path)
}
