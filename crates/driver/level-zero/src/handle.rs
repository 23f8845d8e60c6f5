//! Handles are plain numbers, with a table for each type of object.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::RwLock;
use protocol::HostStack;
use runtime::handle::{self, Ending};

use crate::abi::Code;
use crate::failure::{Failure, Result};

static NEXT: AtomicU64 = AtomicU64::new(0x5a00_0000_1000);

runtime::declare_handle!();

impl<T> Handle<T> {
    /// The failure for a handle that is not one of the live `noun`s.
    pub fn invalid(self, noun: &str) -> Failure {
        match self.0 {
            0 => Failure::misuse(Code::ErrorInvalidNullHandle, format!("the {noun} handle is null")),
            bits => Failure::misuse(Code::ErrorInvalidArgument, handle::unknown(bits, noun)),
        }
    }
}

pub trait Object: Sized + 'static {
    const NOUN: &str;
    fn table() -> &'static Table<Self>;
}

pub type Table<T> = RwLock<handle::Table<Arc<T>>>;

pub const fn empty_table<T>() -> Table<T> {
    RwLock::new(handle::Table::new(Ending { participle: "destroyed", label: "destroyed here" }))
}

macro_rules! object {
    ($type:ty, $noun:literal) => {
        impl $crate::handle::Object for $type {
            const NOUN: &str = $noun;

            fn table() -> &'static $crate::handle::Table<Self> {
                static TABLE: $crate::handle::Table<$type> = $crate::handle::empty_table();
                &TABLE
            }
        }
    };
}
pub(crate) use object;

impl<T: Object> Handle<T> {
    pub fn new(object: T) -> Handle<T> {
        let bits = NEXT.fetch_add(16, Ordering::Relaxed);
        T::table().write().live.insert(bits, Arc::new(object));
        Handle::from_bits(bits)
    }

    pub fn get(self) -> Result<Arc<T>> {
        let table = T::table().read();
        table.live.get(&self.0).cloned().ok_or_else(|| self.stale(&table))
    }

    pub fn destroy(self) -> Result {
        let stack = HostStack::capture();
        let mut table = T::table().write();
        let object = table.live.remove(&self.0).ok_or_else(|| self.stale(&table))?;
        table.end(self.0, T::NOUN, stack);
        drop(table);
        drop(object);
        Ok(())
    }

    fn stale(self, table: &handle::Table<Arc<T>>) -> Failure {
        match table.use_after_end(self.0, T::NOUN) {
            Some(finding) => Failure::with(Code::ErrorInvalidArgument, finding),
            None => self.invalid(T::NOUN),
        }
    }
}
