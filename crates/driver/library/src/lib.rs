//! The library that a checked program loads as its GPU driver. It joins the APIs to an engine.
//!
//! This is the only crate that knows both APIs and all engines. It also holds what a shared library has once: its heap,
//! its constructor and destructor, and the exports that belong to neither API. Loading it starts nothing; the runtime
//! is made by the first call that needs one.

mod apart;
mod engines;
mod inspect;
mod kokkos;
mod pool;

use level_zero as _;

#[used]
#[unsafe(link_section = ".init_array")]
static ON_LOAD: extern "C" fn() = on_load;

/// A library's destructor runs after the program's exit handlers, in which the SYCL runtime still frees memory.
#[used]
#[unsafe(link_section = ".fini_array")]
static ON_EXIT: extern "C" fn() = on_exit;

extern "C" fn on_load() {
    ffi::install(engines::make);
}

extern "C" fn on_exit() {
    ffi::finish(opencl::report_leaks);
    ffi::started_runtime().inspect(|_| show_files());
}

/// Lets the launcher find the kernels in this process's files, of which some may never be built.
fn show_files() {
    if ffi::setup().settings.coverage {
        ffi::setup().sink.cover(&[], &Default::default());
    }
}

/// The preloaded library calls this before a SYCL program's `main`.
#[unsafe(no_mangle)]
extern "C" fn gpugrind_watch_crashes() {
    host::watch_crashes(ffi::channel());
    show_files();
}
