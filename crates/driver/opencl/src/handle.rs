//! Handles are addresses that a loader can read through, and their objects count references.
//!
//! An object lives while the program holds a reference to it or another object needs it.

use std::any::Any;
use std::collections::BTreeMap;
use std::ops::Deref;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use protocol::HostStack;
use runtime::handle::{self, Ending, Table};

use crate::abi::{Code, dispatch_table};
use crate::failure::{Failure, Result};

const SLOTS_AT_ONCE: usize = 512;

runtime::declare_handle!();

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

/// No object is dropped while this is locked.
static TABLE: Mutex<Table<Entry>> =
    Mutex::new(Table::new(Ending { participle: "released", label: "its last reference is released here" }));

impl<T> Handle<T> {
    /// A handle of no object yet. Loaders read their table of functions through it, even when it is stale.
    pub fn unique() -> Handle<T> {
        static UNUSED: Mutex<&[usize]> = Mutex::new(&[]);
        let mut unused = UNUSED.lock();
        if unused.is_empty() {
            *unused = vec![dispatch_table(); SLOTS_AT_ONCE].leak();
        }
        let slot = unused.as_ptr();
        *unused = &unused[1..];
        Handle::from_bits(slot.expose_provenance() as u64)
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
            table.end(self.0, T::NOUN, HostStack::capture());
        }
        Ok(())
    }

    /// The failure for a handle that the program has no reference to.
    pub fn invalid(self, code: Code) -> Failure {
        let (table, noun) = (TABLE.lock(), T::NOUN);
        if let Some(finding) = table.use_after_end(self.0, noun) {
            return code.with(finding);
        }
        code.because(match table.live.get(&self.0) {
            _ if self.0 == 0 => format!("the {noun} is null"),
            Some(other) => format!("the {noun} is really the handle of a {}", other.noun),
            None => handle::unknown(self.0, noun),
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
