//! Handles are looked up and never used twice, so a stale or wrong one is a finding, not a crash.
//!
//! An object lives while the program holds a reference to it or another object needs it.

use std::any::Any;
use std::collections::{BTreeMap, VecDeque};
use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use protocol::{Finding, HostStack, Kind, Role};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::abi::{Code, dispatch_table};
use crate::failure::{Failure, Result};

/// For how many objects the place of their last release is kept.
const REMEMBERED: usize = 4096;
const SLOTS_AT_ONCE: usize = 512;

#[repr(transparent)]
pub struct Handle<T>(u64, PhantomData<fn() -> T>);

impl<T> Clone for Handle<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Handle<T> {}

impl<T> Default for Handle<T> {
    fn default() -> Self {
        Handle::from_bits(0)
    }
}

impl<T> PartialEq for Handle<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

pub trait Object: Send + Sync + 'static {
    const NOUN: &str;
    /// The code for a handle that is not one of these.
    const INVALID: Code;
}

macro_rules! object {
    ($type:ty, $noun:literal, $invalid:ident) => {
        impl $crate::handle::Object for $type {
            const NOUN: &str = $noun;
            const INVALID: Code = $invalid;
        }
    };
}
pub(crate) use object;

/// An object with its handle.
pub struct Named<T> {
    pub handle: Handle<T>,
    pub created: HostStack,
    object: T,
}

pub type Ref<T> = Arc<Named<T>>;

impl<T> Deref for Named<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.object
    }
}

impl<T> Drop for Named<T> {
    fn drop(&mut self) {
        TABLE.lock().live.remove(&self.handle.0);
    }
}

struct Entry {
    noun: &'static str,
    object: Weak<dyn Any + Send + Sync>,
    /// The program's references, and what they keep alive.
    count: u32,
    held: Option<Arc<dyn Any + Send + Sync>>,
    created: HostStack,
}

struct Table {
    live: FxHashMap<u64, Entry>,
    released: VecDeque<(u64, &'static str, HostStack)>,
    unused_slots: &'static [usize],
}

/// No object is dropped while this is locked.
static TABLE: Mutex<Table> =
    Mutex::new(Table { live: FxHashMap::with_hasher(FxBuildHasher), released: VecDeque::new(), unused_slots: &[] });

impl<T> Handle<T> {
    pub const fn from_bits(bits: u64) -> Handle<T> {
        Handle(bits, PhantomData)
    }

    /// A handle of no object yet. Loaders read their table of functions through it, even when it is stale.
    pub fn unique() -> Handle<T> {
        let mut table = TABLE.lock();
        if table.unused_slots.is_empty() {
            table.unused_slots = vec![dispatch_table(); SLOTS_AT_ONCE].leak();
        }
        let slot = table.unused_slots.as_ptr();
        table.unused_slots = &table.unused_slots[1..];
        Handle::from_bits(slot.expose_provenance() as u64)
    }

    pub fn bits(self) -> u64 {
        self.0
    }

    pub fn optional(self) -> Option<Handle<T>> {
        (self.0 != 0).then_some(self)
    }
}

impl<T: Object> Handle<T> {
    pub fn new(object: T) -> Handle<T> {
        let (handle, created) = (Handle::unique(), HostStack::capture());
        let held: Arc<dyn Any + Send + Sync> = Arc::new(Named { handle, created: created.clone(), object });
        let entry = Entry { noun: T::NOUN, object: Arc::downgrade(&held), count: 1, held: Some(held), created };
        TABLE.lock().live.insert(handle.0, entry);
        handle
    }

    pub fn get(self) -> Result<Ref<T>> {
        self.get_or(T::INVALID)
    }

    pub fn get_or(self, code: Code) -> Result<Ref<T>> {
        let object = TABLE.lock().live.get(&self.0).and_then(|entry| entry.object.upgrade());
        object.and_then(|object| object.downcast().ok()).ok_or_else(|| self.invalid(code))
    }

    pub fn count(self) -> u32 {
        TABLE.lock().live.get(&self.0).map_or(0, |entry| entry.count)
    }

    pub fn retain(self) -> Result {
        let object = self.get()?;
        if let Some(entry) = TABLE.lock().live.get_mut(&self.0) {
            entry.count += 1;
            entry.held.get_or_insert_with(|| object.clone());
        }
        Ok(())
    }

    pub fn release(self) -> Result {
        let _until_unlocked = self.get()?;
        let mut table = TABLE.lock();
        let Some(entry) = table.live.get_mut(&self.0).filter(|entry| entry.count > 0) else {
            drop(table);
            return Err(self.invalid(T::INVALID));
        };
        entry.count -= 1;
        if entry.count == 0 {
            entry.held = None;
            if table.released.len() == REMEMBERED {
                table.released.pop_front();
            }
            table.released.push_back((self.0, T::NOUN, HostStack::capture()));
        }
        Ok(())
    }

    /// The failure for a handle that the program has no reference to.
    pub fn invalid(self, code: Code) -> Failure {
        let (table, noun) = (TABLE.lock(), T::NOUN);
        if let Some((.., stack)) = table.released.iter().rfind(|(bits, of, _)| *bits == self.0 && *of == noun) {
            let finding = Finding::error(Kind::ApiMisuse, format!("the {noun} has been released"));
            return code.with(finding.at(Role::Free, stack.clone(), "its last reference is released here"));
        }
        code.because(match table.live.get(&self.0) {
            _ if self.0 == 0 => format!("the {noun} is null"),
            Some(other) => format!("the {noun} is really the handle of a {}", other.noun),
            None => format!("{:#x} is not the handle of any live {noun}", self.0),
        })
    }
}

/// Warns of the objects that the program still has references to.
pub fn report_leaks() {
    let Some(table) = TABLE.try_lock() else { return };
    let mut sites: BTreeMap<_, u64> = BTreeMap::new();
    for entry in table.live.values().filter(|entry| entry.count > 0) {
        *sites.entry((entry.noun, entry.created.0.clone())).or_default() += 1;
    }
    drop(table);
    for ((noun, stack), count) in sites {
        runtime::report_unreleased(noun, count, HostStack(stack));
    }
}
