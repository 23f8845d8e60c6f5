//! One line of the call log.
//!
//! The descriptions of the APIs do not say how long an array is. So a line remembers the last count that it has shown,
//! and tells counts and arrays by the names that both APIs give them.

use std::fmt::{Arguments, Write};

use sys::memory::first_inaccessible;

/// Of one array.
const MOST_SHOWN: usize = 16;
const LONGEST_TEXT: usize = 400;
/// Besides those that start with `num`: parameters that give the length of the arrays after them.
const COUNTS: [&str; 7] = ["count", "pCount", "work_dim", "argSize", "arg_size", "pattern_size", "param_value_size"];
/// The ends of the names of those arrays.
const ARRAYS: [&str; 4] = ["s", "_list", "_work_size", "_work_offset"];

/// A parameter or a field.
#[derive(Clone, Copy)]
pub struct Slot {
    /// The function, or the C name of the structure.
    pub owner: &'static str,
    /// As C spells it.
    pub name: &'static str,
    /// As the API's description spells it.
    pub ty: &'static str,
}

/// The parameters of a call, or the fields of a structure, with their values.
pub type Fields<'a> = &'a [(Slot, &'a dyn Logged)];

/// Gives the C names for a value, if it has any.
type Symbols = fn(Slot, u64) -> Option<String>;

/// A type that parameters or fields can have.
pub trait Logged {
    /// Shows the value as the call is given it.
    fn show(&self, slot: Slot, line: &mut Line);

    /// Shows what a call has written through it.
    fn show_output(&self, _slot: Slot, _line: &mut Line) {}
}

/// The text of a call's inputs or outputs, while it is being written.
pub struct Line {
    text: String,
    symbols: Symbols,
    /// What the last count said.
    pub(crate) count: Option<usize>,
}

/// The log follows only pointers that are good, since the call itself may ignore or refuse a bad one.
pub(crate) fn is_readable(address: u64, bytes: usize) -> bool {
    address != 0
        && address.checked_add(bytes as u64).is_some_and(|end| first_inaccessible(address..end, false).is_none())
}

impl Line {
    pub(crate) fn of_inputs(parameters: Fields, symbols: Symbols) -> String {
        let mut line = Line { text: String::new(), symbols, count: None };
        for (slot, value) in parameters {
            line.write(format_args!(" {} = ", slot.name));
            value.show(*slot, &mut line);
        }
        line.text
    }

    pub(crate) fn of_outputs(parameters: Fields, symbols: Symbols) -> String {
        let mut line = Line { text: String::new(), symbols, count: None };
        parameters.iter().for_each(|(slot, value)| value.show_output(*slot, &mut line));
        line.text
    }

    /// Appends text as it is.
    pub fn write(&mut self, text: Arguments) {
        let _ = self.text.write_fmt(text);
    }

    /// The fields of a plain tuple of numbers, such as the counts of groups, go without their names.
    pub fn structure(&mut self, fields: Fields) {
        let is_tuple = fields.iter().all(|(slot, _)| slot.name.starts_with("group"));
        let outer = self.count.take();
        self.text.push('{');
        for (index, (slot, value)) in fields.iter().enumerate() {
            self.text += if index == 0 { "" } else { ", " };
            if !is_tuple {
                self.write(format_args!("{} = ", slot.name.trim_start_matches("r#").replace("header", "stype")));
            }
            value.show(*slot, self);
        }
        self.text.push('}');
        self.count = outer;
    }

    fn list<T: Logged>(&mut self, values: &[T], has_more: bool, slot: Slot) {
        self.text.push('{');
        for (index, value) in values.iter().enumerate() {
            self.text += if index == 0 { "" } else { ", " };
            value.show(slot, self);
        }
        self.text += if has_more { ", ...}" } else { "}" };
    }

    /// Shows, after `label`, one value at an address or as many as the last count says. `read` gives one by its index.
    pub(crate) fn pointee<T: Logged>(
        &mut self,
        label: &str,
        slot: Slot,
        address: u64,
        read: impl Fn(usize) -> Option<T>,
    ) {
        let is_triple = slot.ty.contains("usize") && (slot.name == "region" || slot.name.ends_with("origin"));
        let is_array = size_of::<T>() == 1 || ARRAYS.iter().any(|end| slot.name.ends_with(end));
        let count = if is_triple { Some(3) } else { self.count.filter(|_| is_array) };
        let shown = count.unwrap_or(1).min(MOST_SHOWN);
        if shown * size_of::<T>() == 0 || !is_readable(address, shown * size_of::<T>()) {
            return;
        }
        let values: Vec<T> = (0..shown).map_while(read).collect();
        self.text += label;
        match count {
            Some(count) => self.list(&values, count > shown, slot),
            None => values.iter().for_each(|value| value.show(slot, self)),
        }
    }

    /// Shows the C string at an address.
    pub(crate) fn text(&mut self, label: &str, address: u64, read: impl Fn(usize) -> Option<u8>) {
        let byte =
            |at: usize| is_readable(address + at as u64, 1).then(|| read(at)).flatten().filter(|byte| *byte != 0);
        if is_readable(address, 1) {
            let bytes: Vec<u8> = (0..LONGEST_TEXT).map_while(byte).collect();
            let more = if bytes.len() == LONGEST_TEXT { "..." } else { "" };
            self.write(format_args!("{label}{:?}{more}", String::from_utf8_lossy(&bytes)));
        }
    }

    /// Shows as many untyped bytes as the last count says, as what they most likely are.
    pub(crate) fn bytes(&mut self, label: &str, slot: Slot, address: u64, read: impl Fn(usize) -> Option<u8>) {
        let Some(count) = self.count.map(|count| count.min(LONGEST_TEXT)).filter(|count| is_readable(address, *count))
        else {
            return;
        };
        let bytes: Vec<u8> = (0..count).map_while(&read).collect();
        let is_text = count > 4 && bytes.iter().take(5).all(|byte| (b' '..=b'~').contains(byte));
        match bytes.iter().rfold(0, |all, byte| all << 8 | u64::from(*byte)) {
            _ if is_text && slot.name == "param_value" => self.text(label, address, read),
            _ if ![1, 2, 4, 8].contains(&count) => self.pointee(label, slot, address, read),
            small @ ..=0xffff_ffff => self.write(format_args!("{label}{{{small}}}")),
            address => self.write(format_args!("{label}{{{address:#x}}}")),
        }
    }

    fn note_count(&mut self, slot: Slot, value: usize) {
        if slot.name.starts_with("num") || COUNTS.contains(&slot.name) {
            self.count = Some(value);
        }
    }
}

macro_rules! integers {
    ($($ty:ty),*) => {$(
        impl Logged for $ty {
            fn show(&self, slot: Slot, line: &mut Line) {
                match slot.ty.contains("Address") {
                    true => line.write(format_args!("{self:#x}")),
                    false => line.write(format_args!("{self}")),
                }
                if let Some(names) = (line.symbols)(slot, *self as u64) {
                    line.write(format_args!(" ({names})"));
                }
                line.note_count(slot, *self as usize);
            }

            fn show_output(&self, slot: Slot, line: &mut Line) {
                line.note_count(slot, *self as usize);
            }
        }
    )*};
}
integers!(u8, i32, u32, u64, usize);

impl<T: Logged, const N: usize> Logged for [T; N] {
    fn show(&self, slot: Slot, line: &mut Line) {
        line.list(self, false, slot);
    }
}

/// Callbacks of the program.
macro_rules! callbacks {
    ($(($($parameter:ident),*))*) => {$(
        impl<$($parameter),*> Logged for Option<extern "C" fn($($parameter),*)> {
            fn show(&self, _slot: Slot, line: &mut Line) {
                line.write(format_args!("{:#x}", self.map_or(0, |function| function as usize)));
            }
        }
    )*};
}
callbacks!((A, B)(A, B, C)(A, B, C, D));
