//! What is known while a kernel, and one of its functions, is being lifted.

use ir::{BlockId, Builder, FunctionId, LocationId, Value, VariableId};
use rustc_hash::FxHashMap;

use super::scalars::Leaves;
use crate::form::{Declaration, Form};

/// Holds a function's constants, so that they come before every use.
pub const PROLOGUE: BlockId = BlockId(0);

/// What the functions of a kernel share.
pub struct Tables<'a> {
    pub form: &'a Form,
    pub stretches: &'a [Vec<u32>],
    pub kernel: ir::Kernel,
    pub functions: FxHashMap<llvm::Value<'a>, FunctionId>,
    pub locations: FxHashMap<llvm::Location<'a>, LocationId>,
    pub interned: FxHashMap<ir::Location, LocationId>,
    /// By declaration: local variables, and private ones that are only named.
    pub variables: FxHashMap<usize, VariableId>,
    /// The local memory that ESIMD reaches by offsets.
    pub slm: Option<VariableId>,
}

pub struct Lifter<'a, 't> {
    pub form: &'a Form,
    pub tables: &'t mut Tables<'a>,
    pub b: Builder<'t>,
    pub values: FxHashMap<llvm::Value<'a>, Leaves>,
    /// The variable of each `alloca`.
    pub frame: FxHashMap<llvm::Value<'a>, VariableId>,
    pub copies: Copies,
    /// Stand for symbols that have no address, and must end up unused.
    pub placeholders: Vec<ir::Value>,
    pub constants: Constants,
    /// Set in the entry, which holds the variables that all of a work-item's functions share.
    pub is_entry: bool,
    pub esimd: Esimd,
    /// Local memory through which the halves of a split matrix change hands.
    pub tray: Option<Value>,
    /// Set between the two halves of a split barrier.
    pub has_arrived: Option<Place>,
}

/// Where an access goes, and what it promises.
#[derive(Clone, Copy)]
pub struct Place {
    pub address: Value,
    pub align: u32,
    pub volatile: bool,
}

/// Those among the first `scanned` instructions of the prologue.
#[derive(Default)]
pub struct Constants {
    pub values: FxHashMap<Value, i64>,
    pub scanned: usize,
}

/// The copies that a work-group has begun.
#[derive(Default)]
pub struct Copies {
    pub pending: Option<Place>,
    /// By their bits.
    pub locations: Vec<Option<LocationId>>,
}

/// What the ESIMD operations of one function share.
#[derive(Default)]
pub struct Esimd {
    /// The pointer that each surface index was made from.
    pub surfaces: FxHashMap<Value, Value>,
    /// The start of every piece of local memory. Plain offsets lead into the first.
    pub local_starts: Vec<Value>,
    pub barriers: Option<Counters>,
}

/// Each has a word for every named barrier, and one for the split barrier.
#[derive(Clone, Copy)]
pub struct Counters {
    pub shared: Value,
    /// What the counter held when this thread last arrived.
    pub seen: Value,
}

impl<'a> Tables<'a> {
    pub fn intern(&mut self, location: ir::Location) -> LocationId {
        let locations = &mut self.kernel.locations;
        *self.interned.entry(location).or_insert_with_key(|location| {
            locations.push(location.clone());
            LocationId(locations.len() as u32 - 1)
        })
    }

    pub fn location(&mut self, innermost: llvm::Location<'a>) -> Option<LocationId> {
        let chain = std::iter::successors(Some(innermost), |location| location.inlined_at());
        let new: Vec<llvm::Location> = chain.take_while(|location| !self.locations.contains_key(location)).collect();
        for &location in new.iter().rev() {
            let id = self.intern(ir::Location {
                function: location.scope().function_name().unwrap_or_default(),
                file: location.scope().path().unwrap_or_default(),
                line: location.line(),
                column: location.column(),
                inlined_at: location.inlined_at().map(|outer| self.locations[&outer]),
            });
            self.locations.insert(location, id);
        }
        self.locations.get(&innermost).copied()
    }

    pub fn add_variable(
        &mut self,
        declaration: Option<&Declaration>,
        space: ir::Space,
        size: u64,
        align: u32,
    ) -> VariableId {
        let name = declaration.and_then(|declaration| declaration.name.clone());
        let declared =
            declaration.and_then(|declaration| declaration.declared.clone()).map(|location| self.intern(location));
        let written_by_all = space == ir::Space::Local && declaration.is_some_and(|declaration| declaration.is_closure);
        let holds = declaration.filter(|_| space == ir::Space::Private).map(|it| it.holds).unwrap_or_default();
        self.kernel.variables.push(ir::Variable { name, space, size, align, declared, written_by_all, holds });
        VariableId(self.kernel.variables.len() as u32 - 1)
    }

    pub fn variable(&mut self, number: usize, space: ir::Space) -> VariableId {
        self.variables.get(&number).copied().unwrap_or_else(|| {
            let declaration = &self.form.declarations[number];
            let id = self.add_variable(Some(declaration), space, declaration.size, declaration.align);
            self.variables.insert(number, id);
            id
        })
    }
}
