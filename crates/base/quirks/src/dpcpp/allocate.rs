//! Tells the program's USM from the runtime's own, by wrapping the functions that return it.
//!
//! The driver gets the same calls for `sycl::malloc_host` as for a buffer or a staging area. The stack does not tell
//! them apart either, since the public function may end in a jump and leave no frame. What does is the result: an
//! allocation is the program's if one of these functions has returned its address to code outside the runtime.
//!
//! Calls that do not pass the preloaded library are not seen, and their memory counts as the runtime's.

use std::ffi::CStr;
use std::ops::Range;
use std::sync::{LazyLock, OnceLock};

use sys::unwind::Position;
use sys::{interpose, library};

use crate::table::DPCPP;

/// No overload has more arguments, or any but integers and pointers. One with fewer ignores the rest.
type Allocate = unsafe extern "C-unwind" fn(u64, u64, u64, u64, u64, u64, u64) -> u64;

static ON_RETURN: OnceLock<fn(u64)> = OnceLock::new();

struct Original {
    function: Allocate,
    /// Where its library lies.
    runtime: Range<usize>,
}

/// From now on, `on_return` gets each address that the runtime returns to the program. The runtime may be loaded later.
pub fn wrap(on_return: fn(u64)) {
    ON_RETURN.get_or_init(|| on_return);
    macro_rules! wrap_each {
        ($($name:ident)*) => {$({
            const NAME: &CStr = symbol(concat!(stringify!($name), "\0"));
            static ORIGINAL: LazyLock<Option<Original>> = LazyLock::new(|| Original::find(NAME));
            extern "C-unwind" fn wrapper(a: u64, b: u64, c: u64, d: u64, e: u64, f: u64, g: u64) -> u64 {
                ORIGINAL.as_ref().map_or(0, |original| original.call([a, b, c, d, e, f, g]))
            }
            // SAFETY: the wrapper passes on all arguments and the result.
            unsafe { interpose::redirect(NAME, wrapper as _) };
        })*};
    }
    crate::with_usm_allocators!(wrap_each);
}

const fn symbol(name: &'static str) -> &'static CStr {
    let Ok(name) = CStr::from_bytes_with_nul(name.as_bytes()) else { panic!("a name ends with its only zero") };
    name
}

impl Original {
    fn find(name: &CStr) -> Option<Original> {
        let holder = |address| library::loaded().into_iter().find(|library| library.addresses.contains(&address));
        // A runtime that was loaded privately is not behind the preloaded library, and may have been renamed.
        let address = interpose::original(name)
            .or_else(|| DPCPP.loaded().find_map(|it| it.symbol(name)))
            .or_else(|| holder(caller()?)?.symbol(name))?;
        // SAFETY: see the type.
        Some(Original { function: unsafe { library::function(address) }, runtime: holder(address)?.addresses })
    }

    fn call(&self, [a, b, c, d, e, f, g]: [u64; 7]) -> u64 {
        // SAFETY: these are the program's own arguments.
        let address = unsafe { (self.function)(a, b, c, d, e, f, g) };
        if address != 0
            && caller().is_some_and(|caller| !self.runtime.contains(&caller))
            && let Some(on_return) = ON_RETURN.get()
        {
            on_return(address);
        }
        address
    }
}

/// The innermost return address outside gpugrind.
fn caller() -> Option<usize> {
    Position::here().walk(&mut [0; 32]).iter().copied().find(|frame| !library::is_own(*frame))
}
