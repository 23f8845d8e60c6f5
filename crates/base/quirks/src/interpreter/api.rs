//! The functions of the interpreter in this process.

use std::ffi::{c_char, c_int, c_void};

pub type Object = *mut c_void;

/// Declares the functions of the interpreter, and how to find them in this process.
macro_rules! interpreter {
    ($($name:ident: fn($($parameter:ty),*) $(-> $result:ty)?;)*) => {
        #[allow(non_snake_case)]
        pub struct Interpreter {
            $(pub $name: unsafe extern "C" fn($($parameter),*) $(-> $result)?,)*
        }

        impl Interpreter {
            pub fn find() -> Option<Interpreter> {
                // SAFETY: the names end in a zero, and have these signatures in every Python from 3.10 on.
                Some(Interpreter { $($name: unsafe {
                    let address = libc::dlsym(libc::RTLD_DEFAULT, concat!(stringify!($name), "\0").as_ptr().cast());
                    std::mem::transmute::<Object, Option<unsafe extern "C" fn($($parameter),*) $(-> $result)?>>(address)?
                },)* })
            }
        }
    };
}

interpreter! {
    Py_IsInitialized: fn() -> c_int;
    PyGILState_Check: fn() -> c_int;
    PyGILState_GetThisThreadState: fn() -> Object;
    PyGC_Disable: fn() -> c_int;
    PyGC_Enable: fn() -> c_int;
    PyErr_Fetch: fn(&mut Object, &mut Object, &mut Object);
    PyErr_Restore: fn(Object, Object, Object);
    PyThreadState_GetFrame: fn(Object) -> Object;
    PyFrame_GetBack: fn(Object) -> Object;
    PyFrame_GetCode: fn(Object) -> Object;
    PyFrame_GetLineNumber: fn(Object) -> c_int;
    PyObject_GetAttrString: fn(Object, *const c_char) -> Object;
    PyUnicode_AsUTF8AndSize: fn(Object, *mut isize) -> *const c_char;
    Py_DecRef: fn(Object);
    Py_GetVersion: fn() -> *const c_char;
    PyCode_Addr2Line: fn(Object, c_int) -> c_int;
    PyUnicode_GetLength: fn(Object) -> isize;
    PyUnicode_ReadChar: fn(Object, isize) -> u32;
}

/// A place in a script, at which a call is in progress.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Call {
    /// The function around it, or `<module>`.
    pub function: Option<String>,
    /// The path by which the interpreter knows the script.
    pub file: Option<String>,
    /// Counted from 1.
    pub line: Option<u32>,
}
