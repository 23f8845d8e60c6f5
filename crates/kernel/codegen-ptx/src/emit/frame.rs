//! Private variables, and the table through which a pointer finds them.

use std::mem::offset_of;

use ir::{Access, BlockId, Flow, Instruction, Op, Root, Service, SiteKind, Space, Symbol, Type, VariableId, address};
use passes::Placed;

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

    /// Whether a variable is a few elements of one size, which no loop touches. Then it is quicker to select among
    /// them than to index them, which would keep them in memory.
    fn suits_registers(&self, flow: &Flow, variable: Placed) -> bool {
        let is_simple = |(block, instruction): (BlockId, &Instruction)| {
            let Op::Site(site, _) = instruction.op else { return true };
            let kind = &self.unit.sites[site as usize].kind;
            let mut accesses = kind.accesses().map(|id| &self.unit.prepared.accesses[id as usize]);
            let is_element = |access: &Access| {
                access.count == 1 && access.bytes() == variable.granule && access.align >= variable.granule
            };
            let is_plain =
                matches!(kind, SiteKind::Load(_) | SiteKind::Store(_)) && flow.innermost_loop(block).is_none();
            accesses.all(|access| !access.roots.contains(&Root::Private(variable.id)) || is_plain && is_element(access))
        };
        let instructions =
            |id: BlockId| self.function[id].instructions.iter().map(move |instruction| (id, instruction));
        variable.size <= MOST_ELEMENTS_IN_REGISTERS * u64::from(variable.granule)
            && self.function.block_ids().flat_map(instructions).all(is_simple)
    }

    pub(super) fn push_frame(&mut self) {
        let (b, is_listed) = (self.b, self.lists_variables());
        let (flow, frame) = (Flow::of(self.function), &self.unit.prepared.frames[self.number]);
        for &id in &self.function.frame {
            let reserve = || b.reserve(self.size_of(id).max(1), ALIGNMENT);
            let (data, shadow) = (reserve(), self.unit.variant.tracked_loads.is_some().then(reserve));
            let in_registers =
                !is_listed && frame.find(id).is_some_and(|(_, placed)| self.suits_registers(&flow, placed));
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
