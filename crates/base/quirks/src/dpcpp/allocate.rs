//! Tells the program's USM from the runtime's own, by wrapping the functions that return it.
//!
//! The driver gets the same calls for `sycl::malloc_host` as for a buffer or a staging area. The stack does not tell
//! them apart either, since the public function may end in a jump and leave no frame. What does is the result: an
//! allocation is the program's if one of these functions has returned its address to code outside the runtime.
//!
//! `async_malloc` is wrapped for its size. In a graph, the driver only hears of whole pages of virtual memory.
//!
//! Calls that do not pass the preloaded library are not seen, and their memory counts as the runtime's.

use std::ffi::CStr;
use std::sync::{LazyLock, OnceLock};

use sys::interpose;

use super::original::Original;

/// No overload has more arguments, or any but integers and pointers. One with fewer ignores the rest.
type Allocate = unsafe extern "C-unwind" fn(u64, u64, u64, u64, u64, u64, u64) -> u64;

/// Who hears of the addresses that the runtime returns.
pub struct Listener {
    /// Gets each that the program has to give to `sycl::free`.
    pub allocated: fn(u64),
    /// Gets each that follows a queue's order, with the bytes that were asked for.
    pub allocated_in_order: fn(u64, u64),
}

static LISTENER: OnceLock<Listener> = OnceLock::new();

/// Starts to tell the listener. The runtime may be loaded later.
pub fn wrap(listener: Listener) {
    LISTENER.get_or_init(|| listener);
    macro_rules! wrap_each {
        ($tell:ident $($name:ident)*) => {$({
            const NAME: &CStr = symbol(concat!(stringify!($name), "\0"));
            // SAFETY: see the type.
            static ORIGINAL: LazyLock<Option<Original<Allocate>>> = LazyLock::new(|| unsafe { Original::find(NAME) });
            extern "C-unwind" fn wrapper(a: u64, b: u64, c: u64, d: u64, e: u64, f: u64, g: u64) -> u64 {
                ORIGINAL.as_ref().map_or(0, |original| call(original, [a, b, c, d, e, f, g], $tell))
            }
            // SAFETY: the wrapper passes on all arguments and the result.
            unsafe { interpose::redirect(NAME, wrapper as _) };
        })*};
    }
    crate::with_usm_allocators!(wrap_each tell_address);
    crate::with_async_allocators!(wrap_each tell_third_argument);
    crate::with_pool_allocators!(wrap_each tell_second_argument);
}

const fn symbol(name: &'static str) -> &'static CStr {
    let Ok(name) = CStr::from_bytes_with_nul(name.as_bytes()) else { panic!("a name ends with its only zero") };
    name
}

fn call(original: &Original<Allocate>, arguments: [u64; 7], tell: fn(&Listener, u64, [u64; 7])) -> u64 {
    let [a, b, c, d, e, f, g] = arguments;
    // SAFETY: these are the program's own arguments.
    let address = unsafe { (original.function)(a, b, c, d, e, f, g) };
    if let Some(listener) = LISTENER.get().filter(|_| address != 0 && original.is_called_by_program()) {
        tell(listener, address, arguments);
    }
    address
}

fn tell_address(listener: &Listener, address: u64, _: [u64; 7]) {
    (listener.allocated)(address);
}

fn tell_second_argument(listener: &Listener, address: u64, [_, bytes, ..]: [u64; 7]) {
    (listener.allocated_in_order)(address, bytes);
}

fn tell_third_argument(listener: &Listener, address: u64, [_, _, bytes, ..]: [u64; 7]) {
    (listener.allocated_in_order)(address, bytes);
}
