//! clang's front end, inside the process: OpenCL C goes in, and LLVM's assembly comes out.
//!
//! clang only parses and lowers. None of its passes runs, since they would remove the faults that are to be found. It
//! sees no variable and no file of the host. Its own headers are in this crate, and it asks its caller for every other
//! path, so the caller knows all that the result depends on.

use std::collections::HashMap;
use std::ffi::{CString, OsStr, c_char, c_void};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// clang descends once for each level of an expression or a macro.
const STACK_BYTES: usize = 256 << 20;

/// Where its headers seem to be.
const INCLUDE: &str = "/gpugrind/lib/clang/include";
static HEADERS: &[(&str, &[u8])] = &include!(concat!(env!("OUT_DIR"), "/headers.rs"));

/// What clang's driver makes of `-xcl --target=spir64 -g -O1`. At `-O0` an `inline` function would have no body.
const FIXED: &str = "-x cl -triple spir64 -O1 -Wspir-compat -mframe-pointer=all -relaxed-aliasing -ffp-contract=on \
                     -debug-info-kind=constructor -dwarf-version=5 -debugger-tuning=gdb -ferror-limit 19 \
                     -finclude-default-header -fdeclare-opencl-builtins -fgnuc-version=4.2.1 \
                     -nostdsysteminc -nobuiltininc -disable-pragma-debug-crash";

/// What a path leads to.
pub struct Entry {
    /// The same for all paths to it, and for no others.
    pub identity: [u64; 2],
    /// A directory has none.
    pub text: Option<Vec<u8>>,
}

/// The end of a compilation.
pub struct Output {
    /// Warnings and errors.
    pub log: String,
    /// There is none after an error.
    pub assembly: Option<String>,
}

/// Compiles the file that is among the `arguments`, which are those of `clang -cc1`. `find` is asked once for each
/// path. The error is a failure of the compiler itself.
pub fn compile(arguments: &[String], find: &mut (dyn FnMut(&Path) -> io::Result<Entry> + Send)) -> io::Result<Output> {
    let all = FIXED.split(' ').chain(["-internal-isystem", INCLUDE]).chain(arguments.iter().map(String::as_str));
    let arguments = all.map(CString::new).collect::<Result<Vec<_>, _>>()?;
    let run = || {
        let pointers = Vec::from_iter(arguments.iter().map(|argument| argument.as_ptr()));
        let mut state = State { find, entries: HashMap::new(), log: String::new(), assembly: String::new() };
        let caller = Caller { state: (&raw mut state).cast(), find: on_find, finish: on_finish };
        // SAFETY: the arguments are C strings, and they and the state outlive the call.
        let is_built = unsafe { gpugrind_clang_compile(pointers.as_ptr(), pointers.len(), &caller) };
        Output { log: state.log, assembly: is_built.then_some(state.assembly) }
    };
    llvm::isolated(STACK_BYTES, run)?.map_err(io::Error::other)
}

fn own_entry(path: &Path) -> Option<io::Result<Entry>> {
    let name = path.strip_prefix(INCLUDE).ok()?.as_os_str();
    let entry = |number: usize, text| Entry { identity: [u64::MAX, number as u64], text };
    Some(match HEADERS.iter().position(|(own, _)| name == *own) {
        Some(number) => Ok(entry(number, Some(HEADERS[number].1.to_vec()))),
        None if name.is_empty() => Ok(entry(HEADERS.len(), None)),
        None => Err(io::ErrorKind::NotFound.into()),
    })
}

struct State<'a> {
    find: &'a mut (dyn FnMut(&Path) -> io::Result<Entry> + Send),
    /// The bridge borrows their texts.
    entries: HashMap<PathBuf, io::Result<Entry>>,
    log: String,
    assembly: String,
}

#[repr(C)]
#[derive(Default)]
struct Found {
    error: i32,
    is_directory: bool,
    identity: [u64; 2],
    bytes: *const u8,
    length: usize,
}

#[repr(C)]
struct Caller {
    state: *mut c_void,
    find: unsafe extern "C" fn(&mut State, *const u8, usize, *mut Found),
    finish: unsafe extern "C" fn(&mut State, *const u8, usize, *const u8, usize),
}

unsafe extern "C" {
    fn gpugrind_clang_compile(arguments: *const *const c_char, count: usize, caller: &Caller) -> bool;
}

unsafe extern "C" fn on_find(state: &mut State, path: *const u8, length: usize, answer: *mut Found) {
    const ENOENT: i32 = 2;
    // SAFETY: the bridge passes the bytes of a string.
    let path = Path::new(OsStr::from_bytes(unsafe { std::slice::from_raw_parts(path, length) }));
    let entry =
        state.entries.entry(path.into()).or_insert_with(|| own_entry(path).unwrap_or_else(|| (state.find)(path)));
    let found = match entry {
        Ok(Entry { identity, text }) => {
            let bytes = text.as_deref().unwrap_or_default();
            let (is_directory, identity) = (text.is_none(), *identity);
            Found { error: 0, is_directory, identity, bytes: bytes.as_ptr(), length: bytes.len() }
        }
        Err(error) => Found { error: error.raw_os_error().unwrap_or(ENOENT), ..Found::default() },
    };
    // SAFETY: the bridge has room for it.
    unsafe { answer.write(found) };
}

unsafe extern "C" fn on_finish(state: &mut State, log: *const u8, log_length: usize, code: *const u8, length: usize) {
    // SAFETY: the bridge passes the bytes of two strings.
    let text = |start, length| String::from_utf8_lossy(unsafe { std::slice::from_raw_parts(start, length) }).into();
    (state.log, state.assembly) = (text(log, log_length), text(code, length));
}

#[cfg(test)]
mod tests {
    use super::*;

    fn compiled(source: &str) -> (Output, Vec<PathBuf>) {
        let mut asked = Vec::new();
        let mut find = |path: &Path| {
            asked.push(path.to_owned());
            let (identity, text) = ([0, asked.len() as u64], path.ends_with("k.cl").then(|| source.into()));
            if path.ends_with("gone.h") { Err(io::ErrorKind::NotFound.into()) } else { Ok(Entry { identity, text }) }
        };
        (compile(&["/here/k.cl".into()], &mut find).unwrap(), asked)
    }

    #[test]
    fn the_headers_are_inside() {
        let (output, asked) =
            compiled("#include <stdint.h>\n#include <stddef.h>\nkernel void k(global uint8_t* a) { *a = M_PI_F; }");
        assert!(output.assembly.expect(&output.log).contains("store i8 3"));
        assert!(asked.iter().all(|path| path.starts_with("/here") || path.starts_with(".")), "{asked:?}");
    }

    #[test]
    fn the_caller_hears_of_a_file_that_is_not_there() {
        let (output, asked) = compiled("#include \"gone.h\"");
        assert!(output.assembly.is_none() && output.log.contains("'gone.h' file not found"), "{}", output.log);
        assert!(asked.contains(&"/here/gone.h".into()));
    }

    #[test]
    fn source_cannot_ask_for_a_crash() {
        assert!(compiled("#pragma clang __debug crash\n").0.assembly.is_some());
    }
}
