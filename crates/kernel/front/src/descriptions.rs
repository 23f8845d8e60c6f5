//! The types and variables that a debugger is told of, from either source language.

use std::hash::Hash;

use ir::{SourceType, SourceTypeId};
use rustc_hash::FxHashMap;

use crate::form::Described;

pub const MAX_NESTING: usize = 256;
pub const VOID: SourceTypeId = SourceTypeId(0);

/// A `Key` is what the source's debug information knows a type by.
pub struct Descriptions<Key> {
    pub types: Vec<SourceType>,
    pub variables: Vec<Described>,
    /// As in [`ir::SourceView`].
    pub captures: Vec<(u32, String, SourceTypeId)>,
    pub statics: Vec<(String, SourceTypeId)>,
    known: FxHashMap<Key, SourceTypeId>,
}

impl<Key: Eq + Hash> Descriptions<Key> {
    pub fn new() -> Self {
        let (variables, captures, statics, known) = Default::default();
        Descriptions { types: vec![SourceType::Void], variables, captures, statics, known }
    }

    /// The view gets its variables as they are lifted.
    pub fn finish(self) -> (ir::SourceView, Vec<Described>) {
        let Descriptions { types, variables, captures, statics, .. } = self;
        (ir::SourceView { types, variables: Vec::new(), captures, statics }, variables)
    }

    /// The number of a type, which is read if it is new.
    pub fn intern(&mut self, key: Key, read: impl FnOnce(&mut Self) -> SourceType) -> SourceTypeId {
        if let Some(known) = self.known.get(&key) {
            return *known;
        }
        // It has its number before its parts, which may point back at it.
        let id = SourceTypeId(self.types.len() as u32);
        self.types.push(SourceType::Void);
        self.known.insert(key, id);
        self.types[id.index()] = read(self);
        id
    }
}
