//! The objects of one API, by their handles.

use std::any::Any;
use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Weak};

use parking_lot::RwLock;
use protocol::{Blame, Finding, HostStack, Role};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::process::runtime;

/// For how many objects of each type the place of their end is kept.
const REMEMBERED: usize = 4096;

pub(crate) type Shared = Arc<dyn Any + Send + Sync>;

/// An API's objects, with the program's references to each, and where it gave up the latest ones.
pub struct Table {
    /// No object is dropped while this is locked, since a drop locks it.
    state: RwLock<State>,
    participle: &'static str,
    label: &'static str,
}

struct State {
    live: FxHashMap<u64, Entry>,
    /// By noun, oldest first.
    ended: FxHashMap<&'static str, VecDeque<(u64, HostStack)>>,
}

struct Entry {
    noun: &'static str,
    object: Weak<dyn Any + Send + Sync>,
    /// The program's references, and what they keep alive.
    count: u32,
    held: Option<Shared>,
    created: Option<HostStack>,
}

impl Table {
    /// An object that the program has given up "has been `participle`", and `label` marks the call that did it.
    pub const fn new(participle: &'static str, label: &'static str) -> Table {
        let state = State { live: FxHashMap::with_hasher(FxBuildHasher), ended: FxHashMap::with_hasher(FxBuildHasher) };
        Table { state: RwLock::new(state), participle, label }
    }

    /// Warns of the objects that the program still has references to, if it is known where they were created.
    pub fn report_leaks(&self) {
        // Another thread may have stopped for good inside a call.
        let Some(state) = self.state.try_read() else { return };
        let mut sites: BTreeMap<_, u64> = BTreeMap::new();
        for entry in state.live.values().filter(|entry| entry.count > 0) {
            if let Some(created) = &entry.created {
                *sites.entry((entry.noun, created.0.clone())).or_default() += 1;
            }
        }
        drop(state);
        for ((noun, stack), count) in sites {
            runtime().report_unreleased(noun, count, HostStack(stack));
        }
    }

    /// Enters an object, with one reference.
    pub(crate) fn insert(&self, bits: u64, noun: &'static str, object: Shared, created: Option<HostStack>) {
        let entry = Entry { noun, object: Arc::downgrade(&object), count: 1, held: Some(object), created };
        self.state.write().live.insert(bits, entry);
    }

    pub(crate) fn remove(&self, bits: u64) {
        self.state.write().live.remove(&bits);
    }

    pub(crate) fn find(&self, bits: u64) -> Option<Shared> {
        self.state.read().live.get(&bits)?.object.upgrade()
    }

    pub(crate) fn count(&self, bits: u64) -> u32 {
        self.state.read().live.get(&bits).map_or(0, |entry| entry.count)
    }

    pub(crate) fn retain(&self, bits: u64) {
        if let Some(entry) = self.state.write().live.get_mut(&bits) {
            entry.count += 1;
            entry.held = entry.held.take().or_else(|| entry.object.upgrade());
        }
    }

    /// Takes one of the program's references away. Returns whether it had one.
    pub(crate) fn release(&self, bits: u64) -> bool {
        let mut state = self.state.write();
        let Some(entry) = state.live.get_mut(&bits).filter(|entry| entry.count > 0) else { return false };
        entry.count -= 1;
        if entry.count == 0 {
            let (noun, _until_unlocked) = (entry.noun, entry.held.take());
            drop(state);
            let stack = HostStack::capture();
            let mut state = self.state.write();
            let ended = state.ended.entry(noun).or_default();
            if ended.len() == REMEMBERED {
                ended.pop_front();
            }
            ended.push_back((bits, stack));
        }
        true
    }

    /// The finding for a handle that is not null, and is not that of a `noun` that the program may use.
    pub(crate) fn refusal(&self, bits: u64, noun: &'static str) -> Finding {
        let state = self.state.read();
        if let Some((_, stack)) = state.ended.get(noun).and_then(|all| all.iter().rfind(|(ended, _)| *ended == bits)) {
            let finding = Blame::Program.finding(format!("the {noun} has been {}", self.participle));
            return finding.at(Role::Free, stack.clone(), self.label);
        }
        Blame::Program.finding(match state.live.get(&bits) {
            Some(other) => format!("the {noun} is really the handle of a {}", other.noun),
            None => format!("{bits:#x} is not the handle of any live {noun}"),
        })
    }
}
