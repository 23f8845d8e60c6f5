//! The calls in progress in a Python program, read through the interpreter's stable interface.
//!
//! Each place gets a number, which a stack holds after its return addresses.

use std::collections::BTreeMap;
use std::ffi::{CStr, c_char, c_int, c_void};
use std::sync::{Mutex, OnceLock, PoisonError};

/// Set in the number of a place, and in no address of user space.
const TAG: usize = 1 << 63;
const DEPTH: usize = 24;

type Object = *mut c_void;

/// A place in a script, at which a call is in progress.
#[derive(Clone, Debug)]
pub struct Call {
    /// The function around it, or `<module>`.
    pub function: Option<String>,
    /// The path by which the interpreter knows the script.
    pub file: Option<String>,
    /// Counted from 1.
    pub line: Option<u32>,
}

/// Whether a source file is a script, so that no compiler's option would tell more of it.
pub fn is_script(path: &str) -> bool {
    path.ends_with(".py")
}

/// Declares the functions of the interpreter, and how to find them in this process.
macro_rules! interpreter {
    ($($name:ident: fn($($parameter:ty),*) $(-> $result:ty)?;)*) => {
        #[allow(non_snake_case)]
        struct Interpreter {
            $($name: unsafe extern "C" fn($($parameter),*) $(-> $result)?,)*
        }

        impl Interpreter {
            fn find() -> Option<Interpreter> {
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
}

struct Places {
    /// By code object and line. The code objects are kept alive, so that their addresses stay theirs.
    numbers: BTreeMap<(usize, c_int), usize>,
    frames: Vec<Call>,
}

static PLACES: Mutex<Places> = Mutex::new(Places { numbers: BTreeMap::new(), frames: Vec::new() });

impl Interpreter {
    /// # Safety
    /// This thread holds the interpreter's lock, and `object` is live.
    unsafe fn text(&self, object: Object, attribute: &CStr) -> Option<String> {
        // SAFETY: as above. The characters are copied while their string is alive.
        unsafe {
            let string = Some((self.PyObject_GetAttrString)(object, attribute.as_ptr())).filter(|s| !s.is_null())?;
            let characters = (self.PyUnicode_AsUTF8AndSize)(string, std::ptr::null_mut());
            let text = (!characters.is_null()).then(|| CStr::from_ptr(characters).to_string_lossy().into_owned());
            (self.Py_DecRef)(string);
            text
        }
    }

    /// # Safety
    /// This thread holds the interpreter's lock, and `frame` is live.
    unsafe fn number_of(&self, frame: Object) -> usize {
        // SAFETY: as above. The reference to the code is given back unless the table keeps it.
        unsafe {
            let (code, line) = ((self.PyFrame_GetCode)(frame), (self.PyFrame_GetLineNumber)(frame));
            let Places { numbers, frames } = &mut *PLACES.lock().unwrap_or_else(PoisonError::into_inner);
            if let Some(&known) = numbers.get(&(code as usize, line)) {
                (self.Py_DecRef)(code);
                return known;
            }
            let (function, file) = (self.text(code, c"co_name"), self.text(code, c"co_filename"));
            numbers.insert((code as usize, line), frames.len());
            frames.push(Call { function, file, line: line.try_into().ok() });
            frames.len() - 1
        }
    }
}

/// The numbers of this thread's calls, innermost first. There are none unless this thread holds the interpreter's lock.
pub fn places() -> Vec<usize> {
    static INTERPRETER: OnceLock<Option<Interpreter>> = OnceLock::new();
    let mut places = Vec::new();
    let Some(python) = INTERPRETER.get_or_init(Interpreter::find) else { return places };
    // SAFETY: all but the first three calls are made with the lock held. The collector is off, so no destructor can
    // enter the driver again, and a pending exception is put back.
    unsafe {
        if (python.Py_IsInitialized)() == 0 || (python.PyGILState_Check)() == 0 {
            return places;
        }
        let thread = (python.PyGILState_GetThisThreadState)();
        if thread.is_null() {
            return places;
        }
        let (collects, [mut kind, mut value, mut traceback]) = ((python.PyGC_Disable)(), [std::ptr::null_mut(); 3]);
        (python.PyErr_Fetch)(&mut kind, &mut value, &mut traceback);
        let mut frame = (python.PyThreadState_GetFrame)(thread);
        while !frame.is_null() && places.len() < DEPTH {
            places.push(TAG | python.number_of(frame));
            let caller = (python.PyFrame_GetBack)(frame);
            (python.Py_DecRef)(std::mem::replace(&mut frame, caller));
        }
        (python.Py_DecRef)(frame);
        (python.PyErr_Restore)(kind, value, traceback);
        if collects != 0 {
            (python.PyGC_Enable)();
        }
    }
    places
}

/// Parts a stack into its return addresses and its Python frames, if it has any of those.
pub fn split(stack: &[usize]) -> Option<(&[usize], Vec<Call>)> {
    let (addresses, numbers) = stack.split_at(stack.iter().position(|entry| entry & TAG != 0)?);
    let places = PLACES.lock().unwrap_or_else(PoisonError::into_inner);
    Some((addresses, numbers.iter().filter_map(|number| places.frames.get(number & !TAG).cloned()).collect()))
}
