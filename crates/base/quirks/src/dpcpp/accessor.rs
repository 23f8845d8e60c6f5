//! Learns what no driver is told about buffers, by wrapping the constructors of accessors.
//!
//! One thing is how long a sub-buffer is: Level Zero gets a pointer into the buffer, and OpenCL the size of one
//! accessor's range. The other is which buffers are the runtime's own. It copies the scratch space of a `sycl::stream`
//! to the host, written or not. Which allocation a buffer will get is not known yet, so it is described by its size.

use std::ffi::c_void;
use std::sync::{LazyLock, OnceLock};

use sys::interpose;

use super::original::Original;
use super::symbols::{ACCESSOR, ACCESSOR_OR_PLACEHOLDER, SIZE_OF_BUFFER};

/// One for which an accessor is being made. All numbers count bytes.
#[derive(Clone, Copy, Debug)]
pub struct SyclSubBuffer {
    /// The size of its buffer.
    pub whole: u64,
    /// Where it starts in that.
    pub origin: u64,
    /// Its own size.
    pub size: u64,
}

/// Who hears of accessors.
pub struct Listener {
    /// Gets each sub-buffer that is accessed.
    pub sub_buffer: fn(SyclSubBuffer),
    /// Gets the size of each buffer of characters that the runtime accesses for itself.
    pub own_buffer: fn(u64),
}

static LISTENER: OnceLock<Listener> = OnceLock::new();

type Pointer = *const c_void;

/// A `sycl::id<3>` or a `sycl::range<3>`.
#[derive(Clone, Copy)]
#[repr(C)]
struct Triple([u64; 3]);

/// Defines the wrapper of a constructor. Only one of the two is told whether it makes a placeholder.
macro_rules! constructor {
    ($wrapper:ident, $name:ident $(, $placeholder:ident: $flag:ty)?) => {
        extern "C-unwind" fn $wrapper(
            this: Pointer, offset: Triple, accessed: Triple, range: Triple, mode: i32, buffer: Pointer, axes: i32,
            element: i32, $($placeholder: $flag,)? origin: u64, is_part: bool, properties: Pointer,
        ) {
            type Construct = unsafe extern "C-unwind" fn(
                Pointer, Triple, Triple, Triple, i32, Pointer, i32, i32, $($flag,)? u64, bool, Pointer,
            );
            // SAFETY: the mangled name spells out this signature.
            static ORIGINAL: LazyLock<Option<Original<Construct>>> = LazyLock::new(|| unsafe { Original::find($name) });
            let (Some(original), Some(listener)) = (&*ORIGINAL, LISTENER.get()) else { return };
            // SAFETY: these are the program's own arguments, so the buffer is live.
            unsafe {
                (original.function)(
                    this, offset, accessed, range, mode, buffer, axes, element, $($placeholder,)? origin, is_part,
                    properties,
                );
                if is_part && let Some(whole) = size_of_buffer(buffer) {
                    let size = range.0.into_iter().fold(element as u64, u64::saturating_mul);
                    (listener.sub_buffer)(SyclSubBuffer { whole, origin, size });
                } else if element == 1 && !original.is_called_by_program() {
                    size_of_buffer(buffer).into_iter().for_each(listener.own_buffer);
                }
            }
        }
    };
}

constructor!(accessor, ACCESSOR);
constructor!(accessor_or_placeholder, ACCESSOR_OR_PLACEHOLDER, is_placeholder: bool);

/// Starts to tell the listener. The runtime may be loaded later.
pub fn wrap(listener: Listener) {
    LISTENER.get_or_init(|| listener);
    // SAFETY: each wrapper has the signature of its name.
    unsafe {
        interpose::redirect(ACCESSOR, accessor as _);
        interpose::redirect(ACCESSOR_OR_PLACEHOLDER, accessor_or_placeholder as _);
    }
}

/// # Safety
/// `buffer` is null, or the live object behind a `sycl::buffer`.
pub(super) unsafe fn size_of_buffer(buffer: Pointer) -> Option<u64> {
    type Size = unsafe extern "C-unwind" fn(&[Pointer; 2]) -> u64;
    // SAFETY: the mangled name spells out this signature.
    static SIZE: LazyLock<Option<Original<Size>>> = LazyLock::new(|| unsafe { Original::find(SIZE_OF_BUFFER) });
    let size = SIZE.as_ref().filter(|_| !buffer.is_null())?;
    // SAFETY: a buffer starts with a `std::shared_ptr` to that object, and the query does not touch its counts.
    Some(unsafe { (size.function)(&[buffer, std::ptr::null()]) })
}
