//! How the call log shows each type of parameter.

use std::fmt::Write;

use runtime::trace::{Returned, is_readable};

use super::{Code, Header, In, IpcHandle, Name, Opaque, Out, symbols};
use crate::calls::Kernel;
use crate::handle::Handle;

/// Of one array.
const MOST_SHOWN: usize = 16;
const TEXTS: [&str; 5] = ["name", "pKernelName", "pBuildFlags", "pGlobalName", "pFunctionName"];

/// A parameter or a field.
#[derive(Clone, Copy)]
pub struct Slot {
    /// The function, or the C name of the structure.
    pub owner: &'static str,
    pub name: &'static str,
    /// As the description spells it.
    pub ty: &'static str,
}

#[derive(Default)]
pub struct Line {
    pub text: String,
    /// What the last count said, which is the length of the arrays that follow it.
    count: Option<usize>,
}

pub trait Logged {
    fn show(&self, slot: Slot, line: &mut Line);

    /// Shows what a call has written through it.
    fn show_output(&self, _slot: Slot, _line: &mut Line) {}
}

pub type Fields<'a> = &'a [(Slot, &'a dyn Logged)];

/// Runs an entry point's body between the two lines of the log.
pub fn traced(function: &'static str, parameters: Fields, body: &mut dyn FnMut() -> Code) -> Code {
    let given = || {
        let mut line = Line::default();
        for (slot, value) in parameters {
            let _ = write!(line.text, " {} = ", slot.name);
            value.show(*slot, &mut line);
        }
        line.text
    };
    let returned = |code: &Code| {
        let mut line = Line::default();
        if *code == Code::Success {
            parameters.iter().for_each(|(slot, value)| value.show_output(*slot, &mut line));
        }
        let result = format!("{}({:#x})", code.name(), *code as u32);
        Returned { outputs: line.text, result, has_failed: !matches!(code, Code::Success | Code::NotReady) }
    };
    runtime::trace::call(function, &given, body, &returned)
}

/// The fields of a plain tuple of numbers, such as the counts of groups, go without their names.
pub fn show_fields(fields: Fields, line: &mut Line) {
    let is_tuple = fields.iter().all(|(slot, _)| slot.name.starts_with("group"));
    let outer = line.count.take();
    line.text.push('{');
    for (index, (slot, value)) in fields.iter().enumerate() {
        line.text += if index == 0 { "" } else { ", " };
        if !is_tuple {
            let _ = write!(line.text, "{} = ", slot.name.trim_start_matches("r#").replace("header", "stype"));
        }
        value.show(*slot, line);
    }
    line.text.push('}');
    line.count = outer;
}

macro_rules! integers {
    ($($ty:ty),*) => {$(
        impl Logged for $ty {
            fn show(&self, slot: Slot, line: &mut Line) {
                show_integer(*self as u64, slot, line);
            }
        }
    )*};
}
integers!(u8, u32, u64, usize);

fn show_integer(value: u64, slot: Slot, line: &mut Line) {
    let _ = if slot.ty.contains("Address") { write!(line.text, "{value:#x}") } else { write!(line.text, "{value}") };
    if let Some(names) = symbols::of(slot, value) {
        let _ = write!(line.text, " ({names})");
    }
    if slot.name.starts_with("num") || ["count", "pCount", "argSize", "pattern_size"].contains(&slot.name) {
        line.count = Some(value as usize);
    }
}

impl<T: 'static> Logged for Handle<T> {
    fn show(&self, _slot: Slot, line: &mut Line) {
        let _ = write!(line.text, "{:#x}", self.bits());
        if let Some(kernel) = (self as &dyn std::any::Any).downcast_ref::<Handle<Kernel>>().and_then(|it| it.get().ok())
        {
            let _ = write!(line.text, " ({})", kernel.name());
        }
    }
}

impl<T: Logged, const N: usize> Logged for [T; N] {
    fn show(&self, slot: Slot, line: &mut Line) {
        show_list(self, false, slot, line);
    }
}

fn show_list<T: Logged>(values: &[T], has_more: bool, slot: Slot, line: &mut Line) {
    line.text.push('[');
    for (index, value) in values.iter().enumerate() {
        line.text += if index == 0 { "" } else { ", " };
        value.show(slot, line);
    }
    line.text += if has_more { ", ...]" } else { "]" };
}

/// Shows one value, or as many as the last count says, if the program's pointer is good.
fn show_pointee<T: Logged + Copy>(pointer: In<T>, label: &str, slot: Slot, line: &mut Line) {
    let count = line.count.filter(|_| slot.name.ends_with('s') || size_of::<T>() == 1);
    let shown = count.unwrap_or(1).min(MOST_SHOWN);
    if shown * size_of::<T>() == 0 || !is_readable(pointer.address(), shown * size_of::<T>()) {
        return;
    }
    let Ok(values) = pointer.to_vec(shown) else { return };
    line.text += label;
    match count {
        Some(count) => show_list(&values, count > shown, slot, line),
        None => values[0].show(slot, line),
    }
}

impl<T: Logged + Copy> Logged for In<T> {
    fn show(&self, slot: Slot, line: &mut Line) {
        let _ = write!(line.text, "{:#x}", self.address());
        let bytes = In::at_address(self.address());
        match (size_of::<T>(), line.count) {
            (1, _) if !is_readable(self.address(), 1) => {}
            (1, _) if TEXTS.contains(&slot.name) => _ = write!(line.text, " {:?}", bytes.text().unwrap_or_default()),
            // A kernel's argument or a pattern of this size is most likely a pointer or an integer.
            (1, Some(size @ (2 | 4 | 8))) if is_readable(self.address(), size) => {
                let value =
                    bytes.bytes(size).unwrap_or_default().iter().rfold(0, |all, byte| all << 8 | u64::from(*byte));
                let _ =
                    if value >> 32 == 0 { write!(line.text, " ({value})") } else { write!(line.text, " ({value:#x})") };
            }
            (1, None) => {}
            _ => show_pointee(*self, " ", slot, line),
        }
    }
}

impl<T: Logged + Copy> Logged for Out<T> {
    fn show(&self, _slot: Slot, line: &mut Line) {
        let _ = write!(line.text, "{:#x}", self.for_reading().address());
    }

    fn show_output(&self, slot: Slot, line: &mut Line) {
        // Bytes with a size before them are a buffer, not a value.
        if size_of::<T>() > 1 || ["value", "pIsImmediate"].contains(&slot.name) {
            let name = slot.name.strip_prefix('p').unwrap_or(slot.name);
            show_pointee(self.for_reading(), &format!(" {name} = "), slot, line);
        }
    }
}

impl Logged for Header {
    fn show(&self, _slot: Slot, line: &mut Line) {
        let _ = write!(line.text, "{:#x}, pNext = {:#x}", self.stype, self.next_address());
    }
}

impl Logged for Name {
    fn show(&self, _slot: Slot, line: &mut Line) {
        let _ = write!(line.text, "{:?}", self.text());
    }
}

impl Logged for IpcHandle {
    fn show(&self, _slot: Slot, line: &mut Line) {
        line.text += "{...}";
    }
}

impl Logged for Opaque {
    fn show(&self, _slot: Slot, _line: &mut Line) {}
}
