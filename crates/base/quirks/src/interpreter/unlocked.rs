//! Reads the calls of a thread that has let go of the interpreter's lock, as ctypes, dpctl and OpenCV do.
//!
//! To take the lock again could deadlock with a thread that holds it and waits for one of a runtime's own. But a
//! thread's frames cannot change while it is in the driver, and they keep their code and its names alive. So they are
//! read in place, by the layout of each version. A version that is not listed gives no calls.

use std::ffi::{CStr, c_int};
use std::sync::OnceLock;

use super::api::{Call, Interpreter, Object};

/// Offsets in bytes, from CPython's headers.
struct Layout {
    version: &'static str,
    /// The pointers that lead from a thread's state to its innermost frame.
    to_frame: &'static [usize],
    /// In a frame.
    caller: usize,
    code: usize,
    /// In a code object: its file's name, which its own follows, and its instructions if frames point into those.
    file: usize,
    instructions: Option<usize>,
}

const LAYOUTS: &[Layout] = &[
    Layout { version: "3.10.", to_frame: &[24], caller: 24, code: 32, file: 104, instructions: None },
    Layout { version: "3.11.", to_frame: &[56, 8], caller: 48, code: 32, file: 112, instructions: Some(184) },
    Layout { version: "3.12.", to_frame: &[56, 0], caller: 8, code: 0, file: 112, instructions: Some(192) },
    Layout { version: "3.13.", to_frame: &[72], caller: 8, code: 0, file: 112, instructions: Some(200) },
    Layout { version: "3.14.", to_frame: &[72], caller: 8, code: 0, file: 112, instructions: Some(208) },
];
/// In every object, and in the frames that have such a pointer.
const TYPE: usize = 8;
const INSTRUCTION: usize = 56;
/// The low bits of a frame's references may be flags.
const FLAGS: usize = 7;

/// From the innermost outwards.
///
/// # Safety
/// `thread` is the state of this thread.
pub unsafe fn calls(python: &Interpreter, thread: Object, most: usize) -> Vec<Call> {
    static KNOWN: OnceLock<Option<(&Layout, usize)>> = OnceLock::new();
    // SAFETY: the version is a static C string, and the other name is one too.
    let find = || unsafe {
        let version =
            CStr::from_ptr((python.Py_GetVersion)()).to_str().ok().filter(|it| !it.contains("free-threading"))?;
        let code_type = libc::dlsym(libc::RTLD_DEFAULT, c"PyCode_Type".as_ptr()) as usize;
        Some((LAYOUTS.iter().find(|layout| version.starts_with(layout.version))?, code_type))
    };
    let Some((layout, code_type)) = *KNOWN.get_or_init(find) else { return Vec::new() };
    // SAFETY: all that is read is reached from this thread's state, by the layout of its version.
    let word = |object: usize, offset: usize| (object != 0).then(|| unsafe { *((object + offset) as *const usize) });
    // SAFETY: for a string and an index within it, these only read.
    let text = |string: usize| unsafe {
        let character = |index| char::from_u32((python.PyUnicode_ReadChar)(string as Object, index));
        String::from_iter((0..(python.PyUnicode_GetLength)(string as Object)).map(|it| character(it).unwrap_or('?')))
    };
    let call = |frame: usize| {
        // The interpreter puts frames of its own between those of the program.
        let code = Some(word(frame, layout.code)? & !FLAGS).filter(|code| word(*code, TYPE) == Some(code_type))?;
        // SAFETY: these only read the frame and the code's table of lines.
        let line = unsafe {
            match layout.instructions {
                Some(start) => (python.PyCode_Addr2Line)(
                    code as Object,
                    word(frame, INSTRUCTION)?.wrapping_sub(code + start) as c_int,
                ),
                None => (python.PyFrame_GetLineNumber)(frame as Object),
            }
        };
        let [file, function] = [layout.file, layout.file + 8].map(|offset| word(code, offset).map(text));
        Some(Call { function, file, line: line.try_into().ok() }).filter(|call| call.file.as_deref() != Some("<shim>"))
    };
    let innermost = layout.to_frame.iter().try_fold(thread as usize, |object, offset| word(object, *offset));
    std::iter::successors(innermost, |frame| word(*frame, layout.caller)).filter_map(call).take(most).collect()
}
