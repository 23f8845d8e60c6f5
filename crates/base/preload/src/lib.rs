//! A jump table in front of the C library and the SYCL runtime.
//!
//! The launcher preloads this library into every process of a run. Each export jumps straight to the function that
//! it hides, so shells and build tools do not notice it. Once a process loads the driver, the driver points some of
//! the jumps at its own wrappers.
//!
//! It is a library of its own because it has to be there before the program's first call, and the driver is too large
//! to load into every process. Calls that a library makes to itself without the dynamic loader do not pass here.

use std::ffi::{CStr, c_char, c_void};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicPtr, Ordering};

#[repr(C)]
struct Entry {
    /// Null until the function has been looked up.
    target: AtomicPtr<c_void>,
    name: &'static CStr,
}

macro_rules! exports {
    ($($name:ident)*) => {
        $(
            #[allow(non_snake_case)]
            mod $name {
                use super::*;

                pub static ENTRY: Entry = Entry::new(concat!(stringify!($name), "\0"));

                #[unsafe(naked)]
                #[unsafe(no_mangle)]
                unsafe extern "C" fn $name() {
                    sys::jump_lazily!(ENTRY, look_up_and_jump)
                }
            }
        )*
        static ENTRIES: &[&Entry] = &[$(&$name::ENTRY),*];
    };
}

quirks::with_wrapped_symbols! {
    exports
    free realloc sigaction signal __sysv_signal sigprocmask pthread_sigmask sigaltstack
    _exit _Exit quick_exit execl execle execlp execv execve execveat execvp execvpe fexecve
    read pread pread64 readv preadv preadv64 recv recvfrom recvmsg getrandom fread fread_unlocked
    __read_chk __pread_chk __pread64_chk __recv_chk __recvfrom_chk __fread_chk __fread_unlocked_chk
    write pwrite pwrite64 writev pwritev pwritev64 send sendto sendmsg fwrite fwrite_unlocked
    fork forkpty daemon aio_read aio_read64 aio_write aio_write64 lio_listio lio_listio64 mlock ioctl syscall
    preadv2 preadv64v2 pwritev2 pwritev64v2 sendmmsg recvmmsg vmsplice process_vm_readv process_vm_writev
}

impl Entry {
    const fn new(name: &'static str) -> Entry {
        let Ok(name) = CStr::from_bytes_with_nul(name.as_bytes()) else { panic!("a name ends with its only zero") };
        Entry { target: AtomicPtr::new(null_mut()), name }
    }

    fn next_definition(&self) -> *mut c_void {
        // SAFETY: the name is a C string.
        let address = unsafe { libc::dlsym(libc::RTLD_NEXT, self.name.as_ptr()) };
        // The search starts after the library that holds the return address, so this must not become a jump.
        std::hint::black_box(address)
    }
}

#[used]
#[unsafe(link_section = ".init_array")]
static AT_LOAD: extern "C" fn() = at_load;

extern "C" fn at_load() {
    // The program may call these from a signal handler, where a lookup is not safe.
    for entry in ENTRIES {
        look_up(entry, null_mut());
    }
    let is_found = |entry: &&&Entry| !entry.target.load(Ordering::Relaxed).is_null();
    if ENTRIES.iter().filter(is_found).any(|entry| quirks::dpcpp::is_symbol(entry.name)) {
        watch_crashes();
    }
    // SAFETY: it only forgets the lookups that failed.
    unsafe { libc::dlerror() };
}

/// A SYCL program is going to load the driver anyway. Loaded now, that also reports a crash before the first queue.
fn watch_crashes() {
    // SAFETY: the launcher has put the driver's path into the variable, and the function has this signature.
    unsafe {
        let path = libc::getenv(c"GPUGRIND_DRIVER".as_ptr());
        let driver = if path.is_null() { null_mut() } else { libc::dlopen(path, libc::RTLD_LAZY) };
        let watch = if driver.is_null() { null_mut() } else { libc::dlsym(driver, c"gpugrind_watch_crashes".as_ptr()) };
        if let Some(watch) = std::mem::transmute::<*mut c_void, Option<extern "C" fn()>>(watch) {
            watch();
        }
    }
}

/// No wrapped function has arguments in vector registers.
#[unsafe(naked)]
unsafe extern "C" fn look_up_and_jump() {
    sys::resolve_and_jump!(look_up)
}

extern "C" fn look_up(entry: &Entry, caller: *mut c_void) -> *mut c_void {
    extern "C" fn leak() {}

    let known = entry.target.load(Ordering::Acquire);
    if !known.is_null() {
        return known;
    }
    // The lookup itself may free memory.
    if std::ptr::eq(entry, &free::ENTRY) {
        entry.target.store(leak as *mut c_void, Ordering::Release);
    }
    let mut target = entry.next_definition();
    if target.is_null() && !caller.is_null() {
        target = definition_for(caller, entry.name);
    }
    entry.target.store(target, Ordering::Release);
    target
}

/// Finds a function in a library that was loaded privately, as Python loads its extensions.
fn definition_for(caller: *mut c_void, name: &CStr) -> *mut c_void {
    // SAFETY: the names are C strings, and only a library that is already loaded is opened.
    unsafe {
        let mut module: libc::Dl_info = std::mem::zeroed();
        if libc::dladdr(caller, &mut module) == 0 {
            return null_mut();
        }
        let library = libc::dlopen(module.dli_fname, libc::RTLD_LAZY | libc::RTLD_NOLOAD);
        if library.is_null() { null_mut() } else { libc::dlsym(library, name.as_ptr()) }
    }
}

/// Makes calls of the function `name` go to `wrapper`. Returns whether this library exports it.
///
/// # Safety
/// `name` is a C string, and `wrapper` a function of the same signature that is never unloaded.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gpugrind_redirect(name: *const c_char, wrapper: *mut c_void) -> bool {
    // SAFETY: the caller promises a C string.
    let name = unsafe { CStr::from_ptr(name) };
    let entry = ENTRIES.iter().find(|entry| entry.name == name);
    entry.inspect(|entry| entry.target.store(wrapper, Ordering::Release)).is_some()
}

/// The function that the export `name` hides, or null.
///
/// # Safety
/// `name` is a C string.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn gpugrind_original(name: *const c_char) -> *mut c_void {
    // SAFETY: the caller promises a C string.
    let name = unsafe { CStr::from_ptr(name) };
    ENTRIES.iter().find(|entry| entry.name == name).map_or(null_mut(), |entry| entry.next_definition())
}
