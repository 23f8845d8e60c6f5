//! Handles are numbers that are looked up and never used twice, so a stale or wrong one is a finding, not a crash.

use std::collections::VecDeque;
use std::marker::PhantomData;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::RwLock;
use protocol::{Finding, HostStack, Kind, Role};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::abi::Code;
use crate::failure::{Failure, Result};

/// For how many objects of one type the place of their destruction is kept.
const REMEMBERED: usize = 256;

static NEXT: AtomicU64 = AtomicU64::new(0x5a00_0000_1000);

#[repr(transparent)]
pub struct Handle<T>(u64, PhantomData<fn() -> T>);

impl<T> Clone for Handle<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Handle<T> {}

impl<T> Handle<T> {
    pub const NULL: Handle<T> = Handle::from_bits(0);

    pub const fn from_bits(bits: u64) -> Handle<T> {
        Handle(bits, PhantomData)
    }

    pub fn bits(self) -> u64 {
        self.0
    }

    pub fn optional(self) -> Option<Handle<T>> {
        (self.0 != 0).then_some(self)
    }

    /// The failure for a handle that is not one of the live `noun`s.
    pub fn invalid(self, noun: &str) -> Failure {
        match self.0 {
            0 => Failure::misuse(Code::ErrorInvalidNullHandle, format!("the {noun} handle is null")),
            bits => {
                Failure::misuse(Code::ErrorInvalidArgument, format!("{bits:#x} is not the handle of any live {noun}"))
            }
        }
    }
}

pub trait Object: Sized + 'static {
    const NOUN: &str;
    fn table() -> &'static RwLock<Table<Self>>;
}

pub struct Table<T> {
    live: FxHashMap<u64, Arc<T>>,
    destroyed: VecDeque<(u64, HostStack)>,
}

impl<T> Table<T> {
    pub const fn new() -> Table<T> {
        Table { live: FxHashMap::with_hasher(FxBuildHasher), destroyed: VecDeque::new() }
    }
}

macro_rules! object {
    ($type:ty, $noun:literal) => {
        impl $crate::handle::Object for $type {
            const NOUN: &str = $noun;

            fn table() -> &'static parking_lot::RwLock<$crate::handle::Table<Self>> {
                static TABLE: parking_lot::RwLock<$crate::handle::Table<$type>> =
                    parking_lot::RwLock::new($crate::handle::Table::new());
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
        if table.destroyed.len() == REMEMBERED {
            table.destroyed.pop_front();
        }
        table.destroyed.push_back((self.0, stack));
        drop(table);
        drop(object);
        Ok(())
    }

    fn stale(self, table: &Table<T>) -> Failure {
        let Some((_, stack)) = table.destroyed.iter().find(|(bits, _)| *bits == self.0) else {
            return self.invalid(T::NOUN);
        };
        let finding = Finding::error(Kind::ApiMisuse, format!("the {} has been destroyed", T::NOUN));
        Failure::with(Code::ErrorInvalidArgument, finding.at(Role::Free, stack.clone(), "destroyed here"))
    }
}
