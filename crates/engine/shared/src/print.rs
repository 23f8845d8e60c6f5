//! OpenCL's `printf`. The C library formats each value; vectors and the order of output are handled here.

use std::ffi::{CString, c_char, c_int};
use std::io::Write;

use half::f16;
use ir::Type;

/// One scalar that is passed to `printf`. A vector comes as one for each element.
#[derive(Clone, Copy, Debug)]
pub struct Argument {
    /// As it was passed, whatever the format says.
    pub ty: Type,
    /// In the low end.
    pub bits: u64,
}

/// `None` if the format asks for something that the arguments do not have.
pub fn format(
    format: &[u8],
    arguments: &[Argument],
    string_at: &mut dyn FnMut(u64) -> Option<Vec<u8>>,
) -> Option<Vec<u8>> {
    let (mut text, mut rest, mut arguments) = (Vec::new(), format, arguments.iter());
    while let Some(start) = rest.iter().position(|byte| *byte == b'%') {
        text.extend(&rest[..start]);
        rest = &rest[start + 1..];
        let mut take = |accepted: &[u8]| {
            let (taken, after) = rest.split_at(rest.iter().take_while(|byte| accepted.contains(byte)).count());
            rest = after;
            String::from_utf8_lossy(taken).into_owned()
        };
        let mut layout = take(b"-+ #0123456789.*");
        let elements = if take(b"v").is_empty() { 1 } else { take(b"0123456789").parse().ok()? };
        let length = take(b"hlLzjt");
        let conversion = *rest.split_off_first()?;
        if conversion == b'%' {
            text.push(b'%');
            continue;
        }
        while layout.contains('*') {
            layout = layout.replacen('*', &(arguments.next()?.bits as i32).to_string(), 1);
        }
        for element in 0..elements {
            text.extend((element > 0).then_some(b','));
            text.extend(convert(&layout, &length, conversion, *arguments.next()?, string_at)?);
        }
    }
    text.extend(rest);
    Some(text)
}

fn convert(
    layout: &str,
    length: &str,
    conversion: u8,
    argument: Argument,
    string_at: &mut dyn FnMut(u64) -> Option<Vec<u8>>,
) -> Option<Vec<u8>> {
    let modifier = if b"diouxX".contains(&conversion) { "ll" } else { "" };
    let format = CString::new(format!("%{layout}{modifier}{}", conversion as char)).ok()?;
    macro_rules! formatted {
        ($value:expr) => {
            // SAFETY: the format has one conversion, of the value's type, and the buffer is as long as it is said to be.
            written_by(|buffer, size| unsafe { libc::snprintf(buffer, size, format.as_ptr(), $value) })
        };
    }
    let asked = match length {
        "hh" => 8,
        "h" => 16,
        "" | "hl" => 32,
        _ => 64,
    };
    let unused = 64 - argument.ty.bits().min(asked);
    match (conversion, argument.ty) {
        (b'd' | b'i', _) => formatted!((argument.bits << unused) as i64 >> unused),
        (b'o' | b'u' | b'x' | b'X', _) => formatted!(argument.bits << unused >> unused),
        (b'c', _) => formatted!(argument.bits as c_int),
        (b'p', _) => formatted!(argument.bits as usize as *const c_char),
        (b's', _) => {
            let string = CString::new(string_at(argument.bits)?).ok()?;
            formatted!(string.as_ptr())
        }
        (b'a' | b'A' | b'e' | b'E' | b'f' | b'F' | b'g' | b'G', ty) => {
            let value = match ty {
                Type::F16 => f16::from_bits(argument.bits as u16).into(),
                Type::F32 => f32::from_bits(argument.bits as u32).into(),
                _ => f64::from_bits(argument.bits),
            };
            formatted!(value)
        }
        _ => None,
    }
}

fn written_by(print: impl Fn(*mut c_char, usize) -> c_int) -> Option<Vec<u8>> {
    let length = usize::try_from(print(std::ptr::null_mut(), 0)).ok().filter(|length| *length < 1 << 24)?;
    let mut buffer = vec![0u8; length + 1];
    print(buffer.as_mut_ptr().cast(), buffer.len());
    buffer.pop();
    Some(buffer)
}

/// Writes after what the program has printed so far, unless a thread that waits for this kernel is printing.
pub fn write_out(text: &[u8]) {
    unsafe extern "C" {
        static stdout: *mut libc::FILE;
        fn ftrylockfile(stream: *mut libc::FILE) -> c_int;
        fn funlockfile(stream: *mut libc::FILE);
    }
    // SAFETY: the C library's own stream, flushed under its lock.
    unsafe {
        if ftrylockfile(stdout) == 0 {
            libc::fflush(stdout);
            funlockfile(stdout);
        }
    }
    let mut out = std::io::stdout().lock();
    // A closed output is the program's own affair.
    let _ = out.write_all(text).and_then(|()| out.flush());
}
