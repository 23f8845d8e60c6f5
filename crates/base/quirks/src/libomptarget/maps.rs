//! Finds out which item of a `map` clause an allocation is for, by wrapping the calls that the compiler makes.
//!
//! With `-g`, such a call has the text of each item beside its address on the host. The runtime itself is asked where
//! that lies on the device, so nothing is guessed. It is asked while the mapping lasts: when `target data` or
//! `target enter data` has begun, or when a `target` region launches its kernel.
//!
//! The items of a construct with `nowait`, and those of a user-defined mapper, stay without a name.

use std::cell::Cell;
use std::ffi::{CStr, c_char, c_int};
use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use sys::{interpose, library};

use crate::table::{LIBOMP, LIBOMPTARGET};

const KERNEL: &CStr = c"__tgt_target_kernel";
const DATA_BEGIN: &CStr = c"__tgt_target_data_begin_mapper";

const DEFAULT_DEVICE: i64 = -1;
/// Bits of an item's type: a private copy or a value, the target of a pointer, and a member of an earlier item.
const NOT_MAPPED: u64 = 0x80 | 0x100;
const POINTEE: u64 = 0x10;
const MEMBER: u64 = 0xffff << 48;

/// Gets an item's addresses on the device, and its text.
pub type OnMapped = fn(Range<u64>, &str);

/// The parallel arrays that describe a construct's items. A kernel's arguments begin so in every version.
#[repr(C)]
#[derive(Clone, Copy)]
struct Items {
    version: u32,
    count: u32,
    bases: *const u64,
    starts: *const u64,
    sizes: *const u64,
    types: *const u64,
    /// Null without `-g`. Each is `;text;file;line;column;;`.
    names: *const *const c_char,
}

#[derive(Clone, Copy)]
struct Construct {
    device: i64,
    items: Items,
    /// If not, there is nothing new to name, and the runtime may have no device to be asked about.
    has_allocated: bool,
}

thread_local! {
    /// The one whose call is in progress on this thread.
    static CURRENT: Cell<Option<Construct>> = const { Cell::new(None) };
}

static ON_MAPPED: OnceLock<OnMapped> = OnceLock::new();

type Kernel = unsafe extern "C" fn(usize, i64, i32, i32, usize, *const Items) -> c_int;
type Words = *const u64;
type DataBegin = unsafe extern "C" fn(usize, i64, u32, Words, Words, Words, Words, *const *const c_char, usize);

struct Runtime {
    kernel: Kernel,
    data_begin: DataBegin,
    mapped_pointer: unsafe extern "C" fn(u64, c_int) -> u64,
    default_device: unsafe extern "C" fn() -> c_int,
}

static RUNTIME: LazyLock<Option<Runtime>> = LazyLock::new(|| {
    let find = |name| LIBOMPTARGET.loaded().chain(LIBOMP.loaded()).find_map(|library| library.symbol(name));
    // SAFETY: the first two signatures are the compiler's contract with the runtime, and the others are OpenMP's.
    Some(unsafe {
        Runtime {
            kernel: library::function(find(KERNEL)?),
            data_begin: library::function(find(DATA_BEGIN)?),
            mapped_pointer: library::function(find(c"omp_get_mapped_ptr")?),
            default_device: library::function(find(c"omp_get_default_device")?),
        }
    })
});

/// Starts to follow the program's constructs, if it is that runtime which has loaded the driver.
pub fn wrap(on_mapped: OnMapped) {
    if RUNTIME.is_some() && ON_MAPPED.set(on_mapped).is_ok() {
        // SAFETY: the wrappers have the signatures of those functions.
        unsafe {
            interpose::redirect(KERNEL, kernel as Kernel as _);
            interpose::redirect(DATA_BEGIN, data_begin as DataBegin as _);
        }
    }
}

/// To be called for each allocation, on the thread that asks for it.
pub fn allocating() {
    CURRENT.set(CURRENT.get().map(|construct| Construct { has_allocated: true, ..construct }));
}

/// To be called for each launch, on the thread that asks for it. It names the items of the construct in progress.
pub fn name_items() {
    let Some(Construct { device, items, has_allocated: true }) = CURRENT.take() else { return };
    let (Some(runtime), Some(on_mapped)) = (&*RUNTIME, ON_MAPPED.get()) else { return };
    // SAFETY: the call that was given the arrays is in progress, and the runtime holds no lock on its mappings.
    unsafe {
        let device = if device == DEFAULT_DEVICE { (runtime.default_device)().into() } else { device };
        // Larger numbers name parts of a device.
        let Ok(device) = c_int::try_from(device) else { return };
        for index in (0..items.count as usize).filter(|_| !items.names.is_null()) {
            let (size, bits, name) = (*items.sizes.add(index), *items.types.add(index), *items.names.add(index));
            if size == 0 || name.is_null() || bits & NOT_MAPPED != 0 || bits & MEMBER != 0 && bits & POINTEE == 0 {
                continue;
            }
            let text = CStr::from_ptr(name).to_str().ok().and_then(|name| name.split(';').nth(1));
            if let Some(text) = text.filter(|text| !["", "unknown"].contains(text)) {
                let start = (runtime.mapped_pointer)(*items.starts.add(index), device);
                on_mapped(start..start.saturating_add(size), text);
            }
        }
    }
}

unsafe extern "C" fn kernel(at: usize, device: i64, teams: i32, threads: i32, id: usize, items: *const Items) -> c_int {
    let Some(runtime) = &*RUNTIME else { return -1 };
    // SAFETY: these are the program's own arguments.
    unsafe {
        CURRENT.set(items.as_ref().map(|&items| Construct { device, items, has_allocated: false }));
        let status = (runtime.kernel)(at, device, teams, threads, id, items);
        CURRENT.set(None);
        status
    }
}

unsafe extern "C" fn data_begin(
    at: usize,
    device: i64,
    count: u32,
    bases: Words,
    starts: Words,
    sizes: Words,
    types: Words,
    names: *const *const c_char,
    mappers: usize,
) {
    let Some(runtime) = &*RUNTIME else { return };
    let items = Items { version: 0, count, bases, starts, sizes, types, names };
    CURRENT.set(Some(Construct { device, items, has_allocated: false }));
    // SAFETY: these are the program's own arguments.
    unsafe { (runtime.data_begin)(at, device, count, bases, starts, sizes, types, names, mappers) };
    name_items();
}
