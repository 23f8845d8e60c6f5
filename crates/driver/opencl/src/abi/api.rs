//! OpenCL's conventions. Its handles are addresses that a loader reads through, and its objects count references.

use std::sync::OnceLock;

use ffi::{Address, Api, Handle, Pointee, Slot, Status, Table};
use parking_lot::Mutex;

use super::constants::{Code, NAMES};
use crate::callbacks;

pub enum OpenCl {}

pub type In<T> = ffi::In<T, OpenCl>;
pub type Out<T> = ffi::Out<T, OpenCl>;
pub type Failure = ffi::Failure<Code>;
pub type Result<T = ()> = std::result::Result<T, Failure>;
/// A function of the program that takes an object and the program's own pointer.
pub type Notify<T> = Option<extern "C" fn(Handle<T>, Address)>;

const SLOTS_AT_ONCE: usize = 512;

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

static DISPATCH_TABLE: OnceLock<Vec<Address>> = OnceLock::new();

/// Says, once, which functions a loader finds through every handle.
pub fn set_dispatch_table(functions: impl FnOnce() -> Vec<Address>) {
    DISPATCH_TABLE.get_or_init(functions);
}

impl Api for OpenCl {
    type Code = Code;

    const REMEMBERS_CREATION: bool = true;

    fn table() -> &'static Table {
        static TABLE: Table = Table::new("released", "its last reference is released here");
        &TABLE
    }

    /// The word that it points at is never freed, since loaders read their table through a stale handle too.
    fn fresh_handle() -> u64 {
        static UNUSED: Mutex<&[usize]> = Mutex::new(&[]);
        let mut unused = UNUSED.lock();
        if unused.is_empty() {
            let table = DISPATCH_TABLE.get().expect("the only export sets the table");
            *unused = vec![table.as_ptr().expose_provenance(); SLOTS_AT_ONCE].leak();
        }
        let slot = unused.as_ptr();
        *unused = &unused[1..];
        slot.expose_provenance() as u64
    }

    fn null_handle(noun: &str, code: Code) -> Failure {
        code.because(format!("the {noun} is null"))
    }

    fn after_call() {
        callbacks::run_due();
    }

    fn symbols(slot: Slot, value: u64) -> Option<String> {
        let (start, ends): (_, &[&str]) = match (slot.name, slot.ty) {
            ("param_name", _) => {
                return NAMES.iter().find(|(known, _)| u64::from(*known) == value).map(|it| it.1.into());
            }
            ("flags", _) if slot.owner.contains("Migrate") => ("CL_MIGRATE_MEM_OBJECT", &["HOST", "CONTENT_UNDEFINED"]),
            ("flags", _) if slot.owner != "clEnqueueSVMMap" => ("CL_MEM", &MEMORY_FLAGS),
            ("flags" | "map_flags", _) => ("CL_MAP", &["READ", "WRITE", "WRITE_INVALIDATE_REGION"]),
            ("device_type", _) if value == u64::from(u32::MAX) => return Some("CL_DEVICE_TYPE_ALL".into()),
            ("device_type", _) => ("CL_DEVICE_TYPE", &["DEFAULT", "CPU", "GPU", "ACCELERATOR", "CUSTOM"]),
            ("properties", "u64") => ("CL_QUEUE", &["OUT_OF_ORDER_EXEC_MODE_ENABLE", "PROFILING_ENABLE"]),
            _ => return None,
        };
        let set = ends.iter().enumerate().filter(|(bit, end)| value >> bit & 1 != 0 && !end.is_empty());
        Some(set.map(|(_, end)| format!("{start}_{end}")).collect::<Vec<_>>().join(" | "))
            .filter(|names| !names.is_empty())
    }

    fn pointee(slot: Slot) -> Pointee {
        match slot.name {
            "options" | "func_name" | "kernel_name" | "kernel_names" | "header_include_names" => Pointee::Text,
            // A source need not end with a zero, and is too long for a line.
            "strings" | "binaries" => Pointee::Opaque,
            name if name.ends_with("properties") && slot.ty.starts_with("In") => Pointee::Properties,
            _ => Pointee::Plain,
        }
    }

    fn output_name(slot: Slot, _is_bytes: bool) -> Option<&'static str> {
        // The code is written after the log's line, which has it anyway.
        (slot.name != "errcode_ret").then_some(slot.name)
    }
}

/// Makes a type one that handles stand for. More items of [`ffi::Object`] may follow the code for a wrong handle.
macro_rules! object {
    ($type:ty, $noun:literal, $invalid:ident $(, $more:item)?) => {
        impl ffi::Object for $type {
            type Api = $crate::abi::OpenCl;
            const NOUN: &str = $noun;
            const INVALID: Code = $invalid;
            $($more)?
        }
    };
}
pub(crate) use object;
