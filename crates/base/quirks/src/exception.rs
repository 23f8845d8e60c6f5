//! Asks the C++ runtime about the exception that is ending the program.

use std::ffi::{CStr, c_char};
use std::ops::Range;
use std::sync::OnceLock;

use sys::library;

use crate::table::LIBSTDCXX;

/// A `std::type_info`.
#[repr(C)]
struct Type {
    methods: usize,
    name: *const c_char,
}

struct Runtime {
    code: Range<usize>,
    current_type: unsafe extern "C" fn() -> *const Type,
    /// `std::current_exception`, whose result is the address of the object.
    current_object: unsafe extern "C" fn(*mut usize),
    /// Whether a handler for the first type takes the second. It moves the address to that base class.
    catches: unsafe extern "C" fn(usize, *const Type, *mut usize, u32) -> bool,
    /// The type `std::exception`.
    standard_base: usize,
}

static RUNTIME: OnceLock<Option<Runtime>> = OnceLock::new();

/// A C++ exception that nothing has caught.
pub struct Exception {
    /// The symbol of its type's name, in two pieces, since a signal handler cannot join them.
    pub type_symbol: [&'static [u8]; 2],
    /// Its message, if it is a `std::exception`.
    pub what: Option<&'static [u8]>,
}

/// Looks the functions up ahead, which a signal handler cannot do.
pub fn prepare() {
    RUNTIME.get_or_init(|| {
        let library = LIBSTDCXX.loaded().find(|it| it.symbol(c"__cxa_current_exception_type").is_some())?;
        let catches = library.symbol(c"_ZNK10__cxxabiv117__class_type_info10__do_catchEPKSt9type_infoPPvj")?;
        // SAFETY: the signatures are fixed by the C++ ABI.
        Some(unsafe {
            Runtime {
                current_type: library::function(library.symbol(c"__cxa_current_exception_type")?),
                current_object: library::function(library.symbol(c"_ZSt17current_exceptionv")?),
                catches: library::function(catches),
                standard_base: library.symbol(c"_ZTISt9exception")?,
                code: library.addresses,
            }
        })
    });
}

/// The exception on whose account the C++ runtime, somewhere in `stack`, is aborting.
pub fn uncaught(stack: &[usize]) -> Option<Exception> {
    let runtime = RUNTIME.get()?.as_ref()?;
    stack.iter().take(8).find(|address| runtime.code.contains(address))?;
    // SAFETY: the exception lives until the process ends, and `what` is the third method of `std::exception`.
    unsafe {
        let thrown = (runtime.current_type)().as_ref()?;
        let mut object = 0;
        (runtime.current_object)(&mut object);
        let is_standard = object != 0 && (runtime.catches)(runtime.standard_base, thrown, &mut object, 1);
        let what = is_standard.then(|| {
            let methods = *(object as *const *const usize);
            library::function::<extern "C" fn(usize) -> *const c_char>(*methods.add(2))(object)
        });
        let name = CStr::from_ptr(thrown.name).to_bytes();
        Some(Exception {
            type_symbol: [b"_ZTS", name.strip_prefix(b"*").unwrap_or(name)],
            what: what.filter(|what| !what.is_null()).map(|what| CStr::from_ptr(what).to_bytes()),
        })
    }
}
