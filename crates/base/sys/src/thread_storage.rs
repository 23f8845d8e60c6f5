//! The thread-local variables of this library, without the C library's help.
//!
//! For a library that is loaded late, glibc takes them from the program's `malloc` when a thread first uses one, and
//! each destructor costs another block and the dynamic loader's lock. That first use may be in a signal handler, while
//! the thread holds either lock. So the linker sends both calls here, where a thread gets a mapping of its own.

use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicU32, Ordering};

use rustix::mm::{MapFlags, ProtFlags};

/// A destructor with its variable.
pub type Destructor = (unsafe extern "C" fn(*mut c_void), *mut c_void);

/// The start of a thread's mapping. The variables follow.
#[repr(align(256))]
struct Header {
    bytes: usize,
    /// How often the C library has gone through the destructors of its keys.
    rounds: u32,
    destructors: Vec<Destructor>,
}

/// The destructors of other keys may still call us, so the mapping stays until the last round that POSIX promises.
const LAST_ROUND: u32 = 4;
const NO_KEY: u32 = u32::MAX;

static KEY: AtomicU32 = AtomicU32::new(NO_KEY);

/// This thread's variable at that offset, as `__tls_get_addr` gives it.
#[inline]
pub fn variable(offset: usize) -> *mut u8 {
    header().wrapping_add(1).cast::<u8>().wrapping_add(offset)
}

/// Runs a destructor when this thread ends.
///
/// # Safety
/// The destructor may then be called with its variable.
pub unsafe fn at_end(destructor: Destructor) {
    // SAFETY: only this thread uses its header.
    unsafe { (*header()).destructors.push(destructor) };
}

#[inline]
fn header() -> *mut Header {
    // SAFETY: glibc answers null for a key that does not exist.
    let known = unsafe { libc::pthread_getspecific(KEY.load(Ordering::Relaxed)) };
    if known.is_null() { make() } else { known.cast() }
}

#[cold]
fn make() -> *mut Header {
    unsafe extern "C" {
        static __ehdr_start: libc::Elf64_Ehdr;
    }
    // SAFETY: the linker's symbol leads to this library's headers, and those to the first values of its variables. The
    // first call comes from a constructor, while no other thread can be here.
    unsafe {
        if KEY.load(Ordering::Relaxed) == NO_KEY && libc::pthread_key_create(KEY.as_ptr(), Some(end_thread)) != 0 {
            std::process::abort();
        }
        let base = (&raw const __ehdr_start).cast::<u8>();
        let segments = base.add(__ehdr_start.e_phoff as usize).cast::<libc::Elf64_Phdr>();
        let segments = std::slice::from_raw_parts(segments, __ehdr_start.e_phnum.into());
        let image = segments.iter().find(|it| it.p_type == libc::PT_TLS).unwrap_or_else(|| std::process::abort());
        let (bytes, access) = (size_of::<Header>() + image.p_memsz as usize, ProtFlags::READ | ProtFlags::WRITE);
        let mapped = rustix::mm::mmap_anonymous(null_mut(), bytes, access, MapFlags::PRIVATE);
        let header = mapped.unwrap_or_else(|_| std::process::abort()).cast::<Header>();
        header.write(Header { bytes, rounds: 0, destructors: Vec::new() });
        base.add(image.p_vaddr as usize).copy_to(header.add(1).cast(), image.p_filesz as usize);
        libc::pthread_setspecific(KEY.load(Ordering::Relaxed), header.cast());
        header
    }
}

unsafe extern "C" fn end_thread(value: *mut c_void) {
    let (header, key) = (value.cast::<Header>(), KEY.load(Ordering::Relaxed));
    // SAFETY: the value is this thread's header. No reference to it lives while a destructor runs, which may add more.
    unsafe {
        libc::pthread_setspecific(key, value);
        while let Some((destroy, variable)) = (*header).destructors.pop() {
            destroy(variable);
        }
        drop(std::mem::take(&mut (*header).destructors));
        (*header).rounds += 1;
        if (*header).rounds >= LAST_ROUND {
            libc::pthread_setspecific(key, null_mut());
            let _ = rustix::mm::munmap(value, (*header).bytes);
        }
    }
}
