//! Private variables, and the table through which a pointer finds them.

use std::mem::offset_of;

use ir::{Flow, Instruction, Op, Root, Service, SiteKind, Space, Symbol, Type, Value, VariableId, address};
use passes::Placed;
use rustc_hash::FxHashSet;

use super::emitter::{Emitter, Private, call};
use crate::{Bounds, abi};

const MOST_ELEMENTS_IN_REGISTERS: u64 = 16;
const ALIGNMENT: u32 = 16;

pub fn subject(variable: VariableId) -> u32 {
    abi::SUBJECT_KINDS * variable.0 + abi::PRIVATE_SUBJECT
}

impl<'a> Emitter<'a> {
    pub(super) fn private(&self, variable: VariableId) -> Private<'a> {
        *self.privates.iter().find(|private| private.id == variable).expect("a fixed root is in its function's frame")
    }

    pub(super) fn size_of(&self, variable: VariableId) -> u64 {
        self.unit.prepared.kernel.variables[variable.index()].size
    }

    /// A variable in the table has to stay in memory.
    fn lists_variables(&self) -> bool {
        let (prepared, treatments) = (self.unit.prepared, &self.unit.variant.accesses);
        let may_be_private = |root: &Root| matches!(root, Root::Private(_) | Root::Unknown);
        let mut accesses = prepared.accesses.iter().zip(treatments);
        accesses
            .any(|(access, treatment)| treatment.bounds == Bounds::LookedUp && access.roots.iter().any(may_be_private))
            || self.unit.sites.iter().any(|site| matches!(site.kind, SiteKind::Service { service: Service::Print, .. }))
    }

    /// Whether a variable is a few elements of one size. Then it is quicker to select among them than to index them,
    /// which would keep them in memory. If only loops index them, that is left to unrolling, which selects would
    /// hinder.
    fn suits_registers(&self, flow: &Flow, counted: &FxHashSet<Value>, variable: Placed) -> bool {
        let (mut is_in_loop, mut follows_data) = (false, false);
        for (at, instruction) in self.function.positioned() {
            let Op::Site(site, operands) = &instruction.op else { continue };
            let kind = &self.unit.sites[*site as usize].kind;
            let accesses = kind.accesses().map(|id| &self.unit.prepared.accesses[id as usize]);
            for access in accesses.filter(|access| access.roots.contains(&Root::Private(variable.id))) {
                let is_element =
                    access.count == 1 && access.bytes() == variable.granule && access.align >= variable.granule;
                if !is_element || !matches!(kind, SiteKind::Load(_) | SiteKind::Store(_)) {
                    return false;
                }
                is_in_loop |= flow.innermost_loop(at.block).is_some();
                follows_data |= !counted.contains(&operands[1]);
            }
        }
        follows_data || !is_in_loop
    }

    /// The values that would be constants if all loops were unrolled.
    fn counted_values(&self, flow: &Flow) -> FxHashSet<Value> {
        let mut counted = FxHashSet::default();
        for id in self.function.block_ids() {
            for phi in &self.function[id].phis {
                let mut entering = phi.incoming.iter().filter(|(from, _)| *from < id);
                if (flow.is_header(id) || phi.incoming.len() == 1) && entering.all(|(_, it)| counted.contains(it)) {
                    counted.insert(phi.result);
                }
            }
            for Instruction { op, results, .. } in &self.function[id].instructions {
                let is_pure =
                    matches!(op, Op::Constant(_) | Op::Symbol(_) | Op::Binary(..) | Op::Cast(..) | Op::Offset(..));
                if is_pure && op.operands().iter().all(|operand| counted.contains(operand)) {
                    counted.extend(results);
                }
            }
        }
        counted
    }

    pub(super) fn push_frame(&mut self) {
        let (b, is_listed) = (self.b, self.lists_variables());
        let (flow, frame) = (Flow::of(self.function), &self.unit.prepared.frames[self.number]);
        let counted = self.counted_values(&flow);
        for &id in &self.function.frame {
            let reserve = || b.reserve(self.size_of(id).max(1), ALIGNMENT);
            let (data, shadow) = (reserve(), self.unit.variant.tracked_loads.is_some().then(reserve));
            let is_small =
                |(_, placed): &(_, Placed)| placed.size <= MOST_ELEMENTS_IN_REGISTERS * u64::from(placed.granule);
            let small = frame.find(id).filter(is_small).filter(|_| !is_listed);
            let in_registers = small.is_some_and(|(_, placed)| self.suits_registers(&flow, &counted, placed));
            self.privates.push(Private { id, data, shadow, in_registers });
            self.declare(id);
        }
        let listed = if is_listed { &self.privates[..] } else { &[] };
        if listed.is_empty() && self.unit.prepared.kernel.functions.len() == 1 {
            return;
        }
        let entry = |number: usize| size_of::<abi::Frame>() + number * size_of::<abi::Variable>();
        let table = b.reserve(entry(listed.len()) as u64, 8);
        self.first_variable = call!(self, push_frame(self.thread, table, listed.len()) -> i64);
        for (number, private) in listed.iter().enumerate() {
            let fields = [
                (offset_of!(abi::Variable, data), private.data),
                (offset_of!(abi::Variable, shadow), private.shadow.unwrap_or(b.pointer().zero())),
                (offset_of!(abi::Variable, size), b.i64(self.size_of(private.id))),
                (offset_of!(abi::Variable, subject), b.i64(subject(private.id))),
            ];
            for (offset, field) in fields {
                b.store(field, b.at(table, entry(number) + offset));
            }
        }
    }

    /// Makes a variable unwritten.
    pub(super) fn declare(&self, variable: VariableId) {
        if let Some(shadow) = self.private(variable).shadow {
            self.b.fill((shadow, ALIGNMENT), self.b.number(Type::Int(8)).zero(), self.b.i64(self.size_of(variable)));
        }
    }

    /// The address that the program knows a symbol by.
    pub(super) fn address_of(&self, symbol: Symbol) -> llvm::Value<'a> {
        let (b, kernel) = (self.b, &self.unit.prepared.kernel);
        match symbol {
            Symbol::Variable(id) if kernel.variables[id.index()].space == Space::Local => {
                b.i64(address::of(address::LOCAL, id.0.into()))
            }
            Symbol::Variable(id) => {
                let number = self.function.frame.iter().position(|own| *own == id).unwrap_or(0);
                b.add(b.shl(self.first_variable, address::SLOT_BITS), address::of(address::PRIVATE, number as u64))
            }
            Symbol::Arguments => b.i64(address::of(address::ARGUMENTS, 0)),
            Symbol::Global(_) => unreachable!("a prepared kernel has its globals among the arguments"),
        }
    }
}
