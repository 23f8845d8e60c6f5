//! The calls in progress in a Python program, read through the interpreter's stable interface if this thread holds
//! its lock, and otherwise from its frames.
//!
//! Each place gets a number, which a stack holds after its return addresses.

mod api;
mod unlocked;

use std::collections::BTreeMap;
use std::ffi::{CStr, c_int};
use std::sync::{Mutex, OnceLock, PoisonError};

pub use api::Call;
use api::{Interpreter, Object};

/// Set in the number of a place, and in no address of user space.
const TAG: usize = 1 << 63;
const DEPTH: usize = 24;

/// Whether a source file is a script, so that no compiler's option would tell more of it.
pub fn is_script(path: &str) -> bool {
    path.ends_with(".py")
}

struct Places {
    /// By code object and line. The code objects are kept alive, so that their addresses stay theirs.
    numbers: BTreeMap<(usize, c_int), usize>,
    /// Those that were read without the lock, which keeps no object alive.
    unlocked: BTreeMap<Call, usize>,
    frames: Vec<Call>,
}

static PLACES: Mutex<Places> =
    Mutex::new(Places { numbers: BTreeMap::new(), unlocked: BTreeMap::new(), frames: Vec::new() });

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
            let Places { numbers, frames, .. } = &mut *PLACES.lock().unwrap_or_else(PoisonError::into_inner);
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

/// The numbers of this thread's calls, innermost first.
pub fn places() -> Vec<usize> {
    static INTERPRETER: OnceLock<Option<Interpreter>> = OnceLock::new();
    let mut places = Vec::new();
    let Some(python) = INTERPRETER.get_or_init(Interpreter::find) else { return places };
    // SAFETY: the state is this thread's own. Calls after the test of the lock are made with that held. The collector
    // is off, so no destructor can enter the driver again, and a pending exception is put back.
    unsafe {
        let is_running = (python.Py_IsInitialized)() != 0;
        let Some(thread) = is_running.then(|| (python.PyGILState_GetThisThreadState)()).filter(|it| !it.is_null())
        else {
            return places;
        };
        if (python.PyGILState_Check)() == 0 {
            return unlocked::calls(python, thread, DEPTH).into_iter().map(|call| TAG | number_of_call(call)).collect();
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

fn number_of_call(call: Call) -> usize {
    let Places { unlocked, frames, .. } = &mut *PLACES.lock().unwrap_or_else(PoisonError::into_inner);
    *unlocked.entry(call).or_insert_with_key(|call| {
        frames.push(call.clone());
        frames.len() - 1
    })
}

/// Parts a stack into its return addresses and its Python frames, if it has any of those.
pub fn split(stack: &[usize]) -> Option<(&[usize], Vec<Call>)> {
    let (addresses, numbers) = stack.split_at(stack.iter().position(|entry| entry & TAG != 0)?);
    let places = PLACES.lock().unwrap_or_else(PoisonError::into_inner);
    Some((addresses, numbers.iter().filter_map(|number| places.frames.get(number & !TAG).cloned()).collect()))
}
