//! Sets how the driver is linked.

/// The functions of the C library that `src/apart.rs` stands in for.
const REPLACED: &str =
    "malloc calloc realloc free aligned_alloc posix_memalign __tls_get_addr __cxa_thread_atexit_impl __cxa_atexit";

fn main() -> toolchain::Result {
    let options = [
        // Loaders unload and reload their drivers, and ours has threads and signal handlers.
        "-z,nodelete",
        // A real loader exports the same names, and the tables have to hold our functions.
        "-Bsymbolic",
        // Whoever asks for the loader by name gets this library, once it is in the process.
        "-soname,libze_loader.so.1",
        // A call of our own `__tls_get_addr` would be rewritten with a prefix that makes it a 16-bit one on AMD.
        "--no-relax",
    ];
    let wraps = REPLACED.split(' ').map(|name| format!("--wrap={name}"));
    for option in options.map(String::from).into_iter().chain(wraps) {
        println!("cargo::rustc-link-arg-cdylib=-Wl,{option}");
    }
    toolchain::Toolchain::find()?.link_for_old_hosts("cdylib")
}
