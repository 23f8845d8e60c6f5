//! Sets how the driver is linked.

fn main() {
    let options = [
        // Loaders unload and reload their drivers, and ours has threads and signal handlers.
        "-z,nodelete",
        // A real loader exports the same names, and the tables have to hold our functions.
        "-Bsymbolic",
        // Whoever asks for the loader by name gets this library, once it is in the process.
        "-soname,libze_loader.so.1",
        // See `__wrap___cxa_atexit`.
        "--wrap=__cxa_atexit",
    ];
    for option in options {
        println!("cargo::rustc-cdylib-link-arg=-Wl,{option}");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
