//! ESIMD computes addresses as integers. Here they get their origins back, so that bounds can follow them.

use std::collections::BTreeSet;

use ir::{Binary, Builder, Cast, Compare, Function, Op, ParameterKind, Space, Symbol, Type, Value, VariableId};
use rustc_hash::FxHashMap;

use crate::error::{Result, unsupported};
use crate::form::Meaning;
use crate::lift::call::Call;
use crate::lift::lifter::{Lifter, Place};
use crate::lift::scalars::Scalars;

/// How far the offset of an access may be from the start of a local accessor, and still be taken for one into it.
const REACH: i64 = 1 << 23;

impl Lifter<'_, '_> {
    fn shared_local_memory(&mut self) -> VariableId {
        self.tables.slm.unwrap_or_else(|| {
            let size = self.form.esimd_local_bytes.unwrap_or(0).into();
            let variable = self.tables.add_variable(None, Space::Local, size, 64);
            self.tables.kernel.variables[variable.index()].name = Some("SLM".into());
            *self.tables.slm.insert(variable)
        })
    }

    /// For a size that is a specialisation constant.
    pub(super) fn size_local_memory(&mut self, call: &Call) -> Result<()> {
        let Some(size) = call.constant(0) else { return unsupported("`slm_init` with a size that is not constant") };
        let variable = self.shared_local_memory();
        self.tables.kernel.variables[variable.index()].size += u64::from(size as u32);
        Ok(())
    }

    fn list_local_starts(&mut self) {
        let parameters = self.form.kernel.parameters.iter().filter(|parameter| parameter.kind == ParameterKind::Local);
        let accessors: Vec<u32> = parameters.map(|parameter| parameter.offset).collect();
        if accessors.is_empty() || self.tables.slm.is_some() || self.form.esimd_local_bytes != Some(0) {
            let variable = self.shared_local_memory();
            self.esimd.local_starts = vec![self.variable_address(variable)];
        }
        for offset in accessors {
            let block = self.b.value(Op::Symbol(Symbol::Arguments), Type::Pointer);
            let start = self.field(block, offset, Type::Pointer);
            self.esimd.local_starts.push(start);
        }
        let local = |meaning: &Meaning| if let Meaning::Local(number) = meaning { Some(*number) } else { None };
        for number in self.form.meanings.values().filter_map(local).collect::<BTreeSet<_>>() {
            let variable = self.tables.variable(number, Space::Local);
            let start = self.variable_address(variable);
            self.esimd.local_starts.push(start);
        }
    }

    /// A word of the argument block.
    pub(super) fn field(&mut self, start: Value, offset: u32, ty: Type) -> Value {
        let place = Place { address: self.b.offset_by(start, offset.into()), align: 8, volatile: false };
        self.load(place, ty, 1)[0]
    }

    /// An offset into local memory counts from zero, or is the low half of an address in a local accessor or variable.
    pub(super) fn local_address(&mut self, offset: Value) -> Value {
        if self.esimd.local_starts.is_empty() {
            self.in_prologue(Self::list_local_starts);
        }
        let (b, starts) = (&mut self.b, &self.esimd.local_starts);
        let offset = b.resize(offset, Type::I32);
        let (mut origin, mut distance) = (starts[0], offset);
        for &start in &starts[usize::from(self.tables.slm.is_some())..] {
            let bits = b.bits_of(start);
            let low = b.resize(bits, Type::I32);
            let own = b.sub(offset, low);
            let shifted = b.binary_with(Binary::Add, own, REACH);
            let near = b.compare_with(Compare::ULt, shifted, 2 * REACH);
            (origin, distance) = (b.select(near, start, origin), b.select(near, own, distance));
        }
        let distance = b.fit(distance, Type::I64, true);
        b.value(Op::Offset(origin, distance), Type::Pointer)
    }
}

/// Makes an offset from a pointer of each integer that is that pointer's address plus or minus something.
pub fn restore_origins(function: &mut Function) {
    // For each such integer, the pointer and its address. Blocks are not in order, hence the rounds.
    let mut bases: FxHashMap<Value, (Value, Value)> = FxHashMap::default();
    let mut count = usize::MAX;
    while std::mem::replace(&mut count, bases.len()) != bases.len() {
        for instruction in function.instructions() {
            let base = match instruction.op {
                Op::Cast(Cast::PtrToInt, pointer) => Some((pointer, instruction.results[0])),
                Op::Binary(kind @ (Binary::Add | Binary::Sub), x, y) => match (bases.get(&x), bases.get(&y)) {
                    (Some(&base), None) => Some(base),
                    (None, Some(&base)) if kind == Binary::Add => Some(base),
                    _ => None,
                },
                _ => continue,
            };
            match base {
                Some(base) => bases.insert(instruction.results[0], base),
                None => bases.remove(&instruction.results[0]),
            };
        }
    }
    for block in function.block_ids() {
        for instruction in std::mem::take(&mut function[block].instructions) {
            let mut b = Builder { function, block, location: instruction.location };
            let op = match instruction.op {
                Op::Cast(Cast::IntToPtr, address) if bases.contains_key(&address) => {
                    let (pointer, start) = bases[&address];
                    Op::Offset(pointer, b.sub(address, start))
                }
                op => op,
            };
            b.define(op, instruction.results);
        }
    }
}
