//! The libraries in the process, among them the driver itself and the preloaded jump table.

use std::ffi::{CStr, CString, c_char, c_void};
use std::ops::Range;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

/// The start and end of the driver's own code and data.
pub static OWN: [AtomicUsize; 2] = [const { AtomicUsize::new(0) }; 2];

pub struct Module {
    path: CString,
    pub addresses: Range<usize>,
}

impl Module {
    pub fn is_named(&self, start: &str) -> bool {
        self.path.to_bytes().rsplit(|byte| *byte == b'/').next().is_some_and(|name| name.starts_with(start.as_bytes()))
    }

    /// Also finds what a library that was loaded privately exports. The library then stays loaded.
    pub fn symbol(&self, name: &CStr) -> Option<usize> {
        // SAFETY: the name is a C string, and the handle is not null.
        self.pin().map(|handle| unsafe { libc::dlsym(handle, name.as_ptr()) } as usize).filter(|address| *address != 0)
    }

    fn pin(&self) -> Option<*mut c_void> {
        // SAFETY: the path is a C string, and nothing new is loaded.
        let handle =
            unsafe { libc::dlopen(self.path.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD | libc::RTLD_NODELETE) };
        (!handle.is_null()).then_some(handle)
    }
}

pub fn loaded() -> Vec<Module> {
    unsafe extern "C" fn add(info: *mut libc::dl_phdr_info, _: usize, modules: *mut c_void) -> i32 {
        // SAFETY: the loader describes one module, and `modules` is the vector below.
        unsafe {
            let info = &*info;
            let headers = std::slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into());
            let segments = headers.iter().filter(|header| header.p_type == libc::PT_LOAD);
            let start = segments.clone().map(|segment| segment.p_vaddr).min().unwrap_or(0);
            let end = segments.map(|segment| segment.p_vaddr + segment.p_memsz).max().unwrap_or(0);
            let addresses = (info.dlpi_addr + start) as usize..(info.dlpi_addr + end) as usize;
            (*modules.cast::<Vec<Module>>()).push(Module { path: CStr::from_ptr(info.dlpi_name).into(), addresses });
        }
        0
    }
    let mut modules = Vec::new();
    // SAFETY: the callback takes the vector as it is given.
    unsafe { libc::dl_iterate_phdr(Some(add), (&raw mut modules).cast()) };
    modules
}

pub fn named(start: &str) -> Option<Module> {
    loaded().into_iter().find(|module| module.is_named(start))
}

/// Handlers and wrappers point into the driver, so a loader must not unload it.
pub fn keep_own_loaded() {
    if let Some(own) = loaded().into_iter().find(|module| module.addresses.contains(&OWN.as_ptr().addr())) {
        own.pin();
        OWN[0].store(own.addresses.start, Ordering::Relaxed);
        OWN[1].store(own.addresses.end, Ordering::Relaxed);
    }
}

pub fn is_own(address: usize) -> bool {
    (OWN[0].load(Ordering::Relaxed)..OWN[1].load(Ordering::Relaxed)).contains(&address)
}

struct Preload {
    original: unsafe extern "C" fn(*const c_char) -> usize,
    redirect: unsafe extern "C" fn(*const c_char, *const ()) -> bool,
}

static PRELOAD: LazyLock<Option<Preload>> = LazyLock::new(|| {
    let library = named("libgpugrind_preload")?;
    let addresses = [library.symbol(c"gpugrind_original")?, library.symbol(c"gpugrind_redirect")?];
    // SAFETY: the library comes from the same build, and these are its functions' signatures.
    Some(unsafe { Preload { original: function(addresses[0]), redirect: function(addresses[1]) } })
});

/// The function that the preloaded library hides, if that is loaded.
pub fn original(name: &CStr) -> Option<usize> {
    // SAFETY: the name is a C string.
    Some(unsafe { (PRELOAD.as_ref()?.original)(name.as_ptr()) }).filter(|address| *address != 0)
}

/// Sends the program's calls of `name` to `wrapper`.
///
/// # Safety
/// `wrapper` is a function with the signature of `name`.
pub unsafe fn redirect(name: &CStr, wrapper: *const ()) {
    if let Some(preload) = &*PRELOAD {
        // SAFETY: the caller vouches for the wrapper, and the driver stays loaded.
        unsafe { (preload.redirect)(name.as_ptr(), wrapper) };
    }
}

/// # Safety
/// `F` is the type of the function at `address`.
pub unsafe fn function<F: Copy>(address: usize) -> F {
    const { assert!(size_of::<F>() == size_of::<usize>()) };
    // SAFETY: as the caller promises.
    unsafe { std::mem::transmute_copy(&address) }
}
