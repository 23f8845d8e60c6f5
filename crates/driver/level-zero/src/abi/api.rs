//! Level Zero's conventions. Its handles are plain numbers, and each object is destroyed once.

use std::sync::atomic::{AtomicU64, Ordering};

use ffi::{Api, Pointee, Slot, Status, Table};

use super::code::Code;
use super::symbols;

pub enum LevelZero {}

pub type In<T> = ffi::In<T, LevelZero>;
pub type Out<T> = ffi::Out<T, LevelZero>;
pub type Failure = ffi::Failure<Code>;
pub type Result<T = ()> = std::result::Result<T, Failure>;

impl Api for LevelZero {
    type Code = Code;

    const REMEMBERS_CREATION: bool = false;

    fn table() -> &'static Table {
        static TABLE: Table = Table::new("destroyed", "destroyed here");
        &TABLE
    }

    fn fresh_handle() -> u64 {
        static NEXT: AtomicU64 = AtomicU64::new(0x5a00_0000_1000);
        NEXT.fetch_add(16, Ordering::Relaxed)
    }

    fn null_handle(noun: &str, _: Code) -> Failure {
        Code::ErrorInvalidNullHandle.because(format!("the {noun} handle is null"))
    }

    fn symbols(slot: Slot, value: u64) -> Option<String> {
        symbols::of(slot, value)
    }

    fn pointee(slot: Slot) -> Pointee {
        match slot.name {
            "name" | "pKernelName" | "pBuildFlags" | "pGlobalName" | "pFunctionName" => Pointee::Text,
            "value" | "pIsImmediate" => Pointee::Byte,
            "pConstantValues" => Pointee::Opaque,
            _ => Pointee::Plain,
        }
    }

    fn output_name(slot: Slot, is_bytes: bool) -> Option<&'static str> {
        // Other bytes are a buffer, not a value.
        (!is_bytes || Self::pointee(slot) == Pointee::Byte).then(|| without_pointer_prefix(slot.name))
    }
}

/// Makes a type one that handles stand for. More items of [`ffi::Object`] may follow the noun.
macro_rules! object {
    ($type:ty, $noun:literal $(, $more:item)?) => {
        impl ffi::Object for $type {
            type Api = $crate::abi::LevelZero;
            const NOUN: &str = $noun;
            const INVALID: Code = Code::ErrorInvalidArgument;
            $($more)?
        }
    };
}
pub(crate) use object;

/// The headers put a `p` before the capital of most pointers' names, but `pagesize` and `ptr` are words of their own.
fn without_pointer_prefix(name: &str) -> &str {
    name.strip_prefix('p')
        .filter(|rest| rest.starts_with(['f', 'h', 'p']) || rest.starts_with(char::is_uppercase))
        .unwrap_or(name)
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_a_prefix_is_taken_from_a_name() {
        let names = ["pCount", "phContext", "pptr", "pagesize", "ptr"].map(super::without_pointer_prefix);
        assert_eq!(names, ["Count", "hContext", "ptr", "pagesize", "ptr"]);
    }
}
