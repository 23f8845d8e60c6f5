//! The libraries in the process, among them the one that holds this code.

use std::ffi::{CStr, CString, c_void};
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use libc::{Elf64_Ehdr, Elf64_Phdr};

use crate::memory::read_lasting;

/// The start and end of our own code and data, once [`keep_own_loaded`] has run.
pub static OWN: [AtomicUsize; 2] = [const { AtomicUsize::new(0) }; 2];

/// A shared library or the executable, as it is loaded.
pub struct Library {
    path: CString,
    /// From its first segment to its last.
    pub addresses: Range<usize>,
}

impl Library {
    /// The last part of its path. The executable's is empty.
    pub fn file_name(&self) -> &str {
        file_name(&self.path)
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

fn file_name(path: &CStr) -> &str {
    let name = path.to_bytes().rsplit(|byte| *byte == b'/').next().unwrap_or_default();
    str::from_utf8(name).unwrap_or_default()
}

/// All of them, in the order in which they were loaded. It takes the loader's lock.
pub fn loaded() -> Vec<Library> {
    unsafe extern "C" fn add(info: *mut libc::dl_phdr_info, _: usize, libraries: *mut c_void) -> i32 {
        // SAFETY: the loader describes one library, and `libraries` is the vector below.
        unsafe {
            let info = &*info;
            let headers = std::slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into());
            let segments = headers.iter().filter(|header| header.p_type == libc::PT_LOAD);
            let start = segments.clone().map(|segment| segment.p_vaddr).min().unwrap_or(0);
            let end = segments.map(|segment| segment.p_vaddr + segment.p_memsz).max().unwrap_or(0);
            let addresses = (info.dlpi_addr + start) as usize..(info.dlpi_addr + end) as usize;
            let path = CStr::from_ptr(info.dlpi_name).into();
            (*libraries.cast::<Vec<Library>>()).push(Library { path, addresses });
        }
        0
    }
    let mut libraries = Vec::new();
    // SAFETY: the callback takes the vector as it is given.
    unsafe { libc::dl_iterate_phdr(Some(add), (&raw mut libraries).cast()) };
    libraries
}

/// The first library whose file name begins so.
pub fn named(start: &str) -> Option<Library> {
    loaded().into_iter().find(|library| library.file_name().starts_with(start))
}

/// The file name of the library that a return address is in, and the exported function, if it is in one.
pub fn code_at(address: usize) -> Option<(String, Option<String>)> {
    // SAFETY: all zeros is a valid `Dl_info`, and `dladdr` only looks the address up.
    let info = unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        (libc::dladdr(address.wrapping_sub(1) as *const _, &mut info) != 0).then_some(info)?
    };
    // SAFETY: the names that are not null are C strings of a loaded library.
    let text = |name: *const libc::c_char| (!name.is_null()).then(|| unsafe { CStr::from_ptr(name) });
    Some((file_name(text(info.dli_fname)?).into(), text(info.dli_sname).map(|name| name.to_string_lossy().into())))
}

/// Handlers and wrappers point into this library, so a loader must not unload it.
pub fn keep_own_loaded() {
    if let Some(own) = loaded().into_iter().find(|library| library.addresses.contains(&OWN.as_ptr().addr())) {
        own.pin();
        OWN[0].store(own.addresses.start, Ordering::Relaxed);
        OWN[1].store(own.addresses.end, Ordering::Relaxed);
    }
}

/// Whether an address lies in the library that holds this code.
#[inline]
pub fn is_own(address: usize) -> bool {
    (OWN[0].load(Ordering::Relaxed)..OWN[1].load(Ordering::Relaxed)).contains(&address)
}

/// Gives an address its type.
///
/// # Safety
/// `F` is the type of the function at `address`.
pub unsafe fn function<F: Copy>(address: usize) -> F {
    const { assert!(size_of::<F>() == size_of::<usize>()) };
    // SAFETY: as the caller promises.
    unsafe { std::mem::transmute_copy(&address) }
}

/// The program headers of a library that has code on some stack, and so stays loaded.
#[derive(Clone, Copy)]
pub(crate) struct Segments {
    bias: usize,
    headers: &'static [Elf64_Phdr],
}

impl Segments {
    /// Follows the list that the loader keeps for debuggers, which needs no lock.
    pub fn around(address: usize) -> Option<Segments> {
        /// Ends a walk that a change of the list has led astray.
        const MOST_LIBRARIES: usize = 1 << 14;
        unsafe extern "C" {
            /// A version, and the first `link_map`: a bias, a name, a dynamic section and the next.
            safe static _r_debug: [usize; 2];
        }
        let first = read_lasting(&raw const _r_debug[1] as usize);
        let maps = std::iter::successors(first, |map| read_lasting(map.wrapping_add(24)).filter(|next| *next != 0));
        let mut biases = maps.take(MOST_LIBRARIES).filter_map(read_lasting);
        let program = Segments::of_program(biases.next()?);
        let holds = |segments: &Segments| segments.bytes_from(address).is_some();
        let nearest = || biases.filter(|bias| *bias <= address).max().and_then(Segments::of_library);
        Some(program).filter(holds).or_else(|| nearest().filter(holds))
    }

    fn of_program(bias: usize) -> Segments {
        // SAFETY: the kernel or the loader has left the address and the number of the executable's headers there.
        let headers = unsafe {
            let [start, count] = [libc::AT_PHDR, libc::AT_PHNUM].map(|key| libc::getauxval(key) as usize);
            std::slice::from_raw_parts(start as *const Elf64_Phdr, count)
        };
        Segments { bias, headers }
    }

    /// A shared library is linked for address zero, where its file's header is.
    fn of_library(bias: usize) -> Option<Segments> {
        read_lasting(bias).filter(|word| word.to_le_bytes().starts_with(b"\x7fELF"))?;
        // SAFETY: the page is readable, and holds a file's header.
        let file = unsafe { &*(bias as *const Elf64_Ehdr) };
        let (start, count) = (bias.wrapping_add(file.e_phoff as usize), usize::from(file.e_phnum));
        read_lasting(start).and(read_lasting(start.wrapping_add(count * size_of::<Elf64_Phdr>() - 8)))?;
        // SAFETY: both ends are readable and aligned.
        Some(Segments { bias, headers: unsafe { std::slice::from_raw_parts(start as *const Elf64_Phdr, count) } })
    }

    /// The bytes from an address to the end of the segment that holds it.
    pub fn bytes_from(self, address: usize) -> Option<&'static [u8]> {
        self.headers.iter().filter(|header| header.p_type == libc::PT_LOAD).find_map(|header| {
            let offset = address.wrapping_sub(self.bias).wrapping_sub(header.p_vaddr as usize);
            let length = (header.p_memsz as usize).checked_sub(offset).filter(|length| *length > 0)?;
            // SAFETY: the loader has mapped the whole segment.
            Some(unsafe { std::slice::from_raw_parts(address as *const u8, length) })
        })
    }

    /// The bytes from the start of `.eh_frame_hdr` on.
    pub fn unwind_index(self) -> Option<&'static [u8]> {
        let header = self.headers.iter().find(|header| header.p_type == libc::PT_GNU_EH_FRAME)?;
        self.bytes_from(self.bias.wrapping_add(header.p_vaddr as usize))
    }
}
