//! How the call log shows each type of parameter.

use std::any::Any;

pub use runtime::trace::{Fields, Slot};
use runtime::trace::{Line, Logged, Returned};

use super::{Address, CL_SUCCESS, Code, ImageDesc, ImageFormat, In, NAMES, Out};
use crate::calls::Kernel;
use crate::handle::Handle;

const TEXTS: [&str; 5] = ["options", "func_name", "kernel_name", "kernel_names", "header_include_names"];

/// The names of flags, by bit.
const MEMORY_FLAGS: [&str; 13] = [
    "READ_WRITE",
    "WRITE_ONLY",
    "READ_ONLY",
    "USE_HOST_PTR",
    "ALLOC_HOST_PTR",
    "COPY_HOST_PTR",
    "",
    "HOST_WRITE_ONLY",
    "HOST_READ_ONLY",
    "HOST_NO_ACCESS",
    "SVM_FINE_GRAIN_BUFFER",
    "SVM_ATOMICS",
    "KERNEL_READ_AND_WRITE",
];

/// What a body gives when it succeeds.
pub trait Made {
    fn bits(&self) -> Option<u64>;
}

impl Made for () {
    fn bits(&self) -> Option<u64> {
        None
    }
}

impl Made for Address {
    fn bits(&self) -> Option<u64> {
        Some(*self)
    }
}

impl<T> Made for Handle<T> {
    fn bits(&self) -> Option<u64> {
        Some(Handle::bits(*self))
    }
}

/// Runs an entry point's body between the two lines of the log.
pub fn traced<T: Made>(
    function: &'static str,
    parameters: Fields,
    body: &mut dyn FnMut() -> Result<T, Code>,
) -> Result<T, Code> {
    let returned = |result: &Result<T, Code>| {
        let code = result.as_ref().err().copied().unwrap_or(CL_SUCCESS);
        let made = result.as_ref().ok().and_then(Made::bits).map(|bits| format!(" result = {bits:#x}"));
        Returned {
            made: made.unwrap_or_default(),
            result: format!("{} ({})", code.name(), code.0),
            has_outputs: result.is_ok(),
            has_failed: result.is_err(),
        }
    };
    runtime::trace::call(function, (parameters, symbols), body, &returned)
}

fn symbols(slot: Slot, value: u64) -> Option<String> {
    let (start, ends): (_, &[&str]) = match (slot.name, slot.ty) {
        ("param_name", _) => return NAMES.iter().find(|(known, _)| u64::from(*known) == value).map(|it| it.1.into()),
        ("flags", _) if slot.owner.contains("Migrate") => ("CL_MIGRATE_MEM_OBJECT", &["HOST", "CONTENT_UNDEFINED"]),
        ("flags", _) if slot.owner != "clEnqueueSVMMap" => ("CL_MEM", &MEMORY_FLAGS),
        ("flags" | "map_flags", _) => ("CL_MAP", &["READ", "WRITE", "WRITE_INVALIDATE_REGION"]),
        ("device_type", _) if value == u64::from(u32::MAX) => return Some("CL_DEVICE_TYPE_ALL".into()),
        ("device_type", _) => ("CL_DEVICE_TYPE", &["DEFAULT", "CPU", "GPU", "ACCELERATOR", "CUSTOM"]),
        ("properties", "u64") => ("CL_QUEUE", &["OUT_OF_ORDER_EXEC_MODE_ENABLE", "PROFILING_ENABLE"]),
        _ => return None,
    };
    let set = ends.iter().enumerate().filter(|(bit, end)| value >> bit & 1 != 0 && !end.is_empty());
    Some(set.map(|(_, end)| format!("{start}_{end}")).collect::<Vec<_>>().join(" | ")).filter(|names| !names.is_empty())
}

impl<T: 'static> Logged for Handle<T> {
    fn show(&self, _slot: Slot, line: &mut Line) {
        line.write(format_args!("{:#x}", Handle::bits(*self)));
        if let Some(Ok(kernel)) = (self as &dyn Any).downcast_ref().copied().map(Handle::<Kernel>::get) {
            line.write(format_args!(" ({})", kernel.info().name));
        }
    }
}

impl<T: Logged + Copy> In<T> {
    fn show_pointee(self, label: &str, slot: Slot, line: &mut Line) {
        let (address, byte) = (self.address(), |index| self.cast::<u8>().get(index));
        match size_of::<T>() {
            // A source need not end with a zero, and is too long for a line.
            1 if slot.name == "strings" || slot.name == "binaries" => {}
            1 if TEXTS.contains(&slot.name) => line.text(label, address, byte),
            1 => line.bytes(label, slot, address, byte),
            _ if slot.name.ends_with("properties") && slot.ty.starts_with("In") => {
                let outer = line.count.replace(self.cast::<u64>().whole_list().len());
                line.pointee(label, slot, address, |index| self.get(index));
                line.count = outer;
            }
            _ => line.pointee(label, slot, address, |index| self.get(index)),
        }
    }
}

impl<T: Logged + Copy> Logged for In<T> {
    fn show(&self, slot: Slot, line: &mut Line) {
        line.write(format_args!("{:#x}", self.address()));
        self.show_pointee(" ", slot, line);
    }
}

impl<T: Logged + Copy> Logged for Out<T> {
    fn show(&self, _slot: Slot, line: &mut Line) {
        line.write(format_args!("{:#x}", self.as_input::<T>().address()));
    }

    fn show_output(&self, slot: Slot, line: &mut Line) {
        if slot.name.starts_with("num") {
            line.count = None;
        }
        // The code is written after the log's line, which has it anyway.
        if slot.name != "errcode_ret" {
            self.as_input::<T>().show_pointee(&format!(" {} = ", slot.name), slot, line);
        }
    }
}

impl Logged for Code {
    fn show(&self, slot: Slot, line: &mut Line) {
        self.0.show(slot, line);
    }
}

impl Logged for ImageFormat {
    fn show(&self, _slot: Slot, line: &mut Line) {
        line.write(format_args!("{{order = {:#x}, data_type = {:#x}}}", self.order, self.data_type));
    }
}

impl Logged for ImageDesc {
    fn show(&self, _slot: Slot, line: &mut Line) {
        let ImageDesc { kind, width, height, depth, .. } = self;
        line.write(format_args!("{{type = {kind:#x}, width = {width}, height = {height}, depth = {depth}, ...}}"));
    }
}
