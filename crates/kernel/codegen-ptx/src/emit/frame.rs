//! Private variables, and the table through which a pointer finds them.

use std::fmt::Write;
use std::mem::offset_of;

use ir::{Access, BlockId, Flow, Instruction, Op, Root, Service, SiteKind, Space, Symbol, VariableId, address};
use llvm::{effect, value};
use passes::Placed;

use super::place::Place;
use super::{Emitter, THREAD, call};
use crate::{Bounds, abi};

const MOST_ELEMENTS_IN_REGISTERS: u64 = 16;

pub fn data(variable: VariableId) -> String {
    format!("%data{}", variable.0)
}

pub fn subject(variable: VariableId) -> u32 {
    4 * variable.0 + abi::PRIVATE_SUBJECT
}

impl Emitter<'_> {
    pub(super) fn private_shadow(&self, variable: VariableId) -> Option<String> {
        self.module.variant.tracked_loads.is_some().then(|| format!("%shadow{}", variable.0))
    }

    pub(super) fn size_of(&self, variable: VariableId) -> u64 {
        self.module.prepared.kernel.variables[variable.index()].size
    }

    /// A variable in the table has to stay in memory.
    fn lists_variables(&self) -> bool {
        let (prepared, treatments) = (self.module.prepared, &self.module.variant.accesses);
        let may_be_private = |root: &Root| matches!(root, Root::Private(_) | Root::Unknown);
        let mut accesses = prepared.accesses.iter().zip(treatments);
        accesses
            .any(|(access, treatment)| treatment.bounds == Bounds::LookedUp && access.roots.iter().any(may_be_private))
            || self
                .module
                .sites
                .iter()
                .any(|site| matches!(site.kind, SiteKind::Service { service: Service::Print, .. }))
    }

    /// Whether a variable is a few elements of one size, which no loop touches. Then it is quicker to select among
    /// them than to index them, which would keep them in memory.
    fn suits_registers(&self, flow: &Flow, variable: Placed) -> bool {
        let is_simple = |(block, instruction): (BlockId, &Instruction)| {
            let Op::Site(site, _) = instruction.op else { return true };
            let kind = &self.module.sites[site as usize].kind;
            let mut accesses = kind.accesses().map(|id| &self.module.prepared.accesses[id as usize]);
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

    /// The pointers to all elements of the variable that an access goes to, each with whether it is the one.
    /// `pointer` is that of the data or of the shadow.
    pub(super) fn candidates(&mut self, place: &Place, pointer: &str) -> Option<Vec<(String, String)>> {
        let Some(Root::Private(variable)) = place.by.access.fixed_root() else { return None };
        let start = if pointer == place.data { data(variable) } else { self.private_shadow(variable)? };
        let (bytes, offset) = (u64::from(place.by.access.bytes()), &place.offset);
        let offsets = (0..self.size_of(variable) / bytes).map(|element| element * bytes);
        let is_chosen = self.in_registers.contains(&variable);
        let candidate = |at: u64| (self.text.at(&start, at), value!(self.text, "icmp eq i64 {offset}, {at}"));
        is_chosen.then(|| offsets.map(candidate).collect())
    }

    pub(super) fn push_frame(&mut self) {
        if !self.lists_variables() {
            let (flow, placed) = (Flow::of(self.function), &self.module.prepared.frames[self.number].variables);
            self.in_registers =
                placed.iter().filter(|placed| self.suits_registers(&flow, **placed)).map(|placed| placed.id).collect();
        }
        let variables = &self.function.frame;
        for variable in variables {
            for name in [Some(data(*variable)), self.private_shadow(*variable)].into_iter().flatten() {
                let size = self.size_of(*variable).max(1);
                let _ = writeln!(self.text.entry, "  {name} = alloca [{size} x i8], align 16");
            }
            self.declare(*variable);
        }
        let listed = if self.lists_variables() { &variables[..] } else { &[] };
        if listed.is_empty() && self.module.prepared.kernel.functions.len() == 1 {
            return effect!(self.text, "%first_variable = add i64 0, 0");
        }
        let entry = |number: usize| size_of::<abi::Frame>() + number * size_of::<abi::Variable>();
        let frame = self.text.variable(format!("[{} x i8], align 8", entry(listed.len())));
        let first = call!(self, "push_frame"(ptr THREAD, ptr frame, i64 listed.len()) -> i64);
        effect!(self.text, "%first_variable = add i64 {first}, 0");
        for (number, variable) in listed.iter().copied().enumerate() {
            let fields = [
                (offset_of!(abi::Variable, data), format!("ptr {}", data(variable))),
                (
                    offset_of!(abi::Variable, shadow),
                    format!("ptr {}", self.private_shadow(variable).unwrap_or("null".into())),
                ),
                (offset_of!(abi::Variable, size), format!("i64 {}", self.size_of(variable))),
                (offset_of!(abi::Variable, subject), format!("i64 {}", subject(variable))),
            ];
            for (offset, field) in fields {
                let pointer = self.text.at(&frame, entry(number) + offset);
                effect!(self.text, "store {field}, ptr {pointer}");
            }
        }
    }

    pub(super) fn declare(&mut self, variable: VariableId) {
        if let Some(shadow) = self.private_shadow(variable) {
            self.set_bytes(&shadow, 16, "0", &self.size_of(variable).to_string());
        }
    }

    pub(super) fn set_bytes(&mut self, pointer: &str, align: u32, byte: &str, bytes: &str) {
        effect!(self.text, "call void @llvm.memset(ptr align {align} {pointer}, i8 {byte}, i64 {bytes}, i1 false)");
    }

    pub(super) fn address_of(&mut self, symbol: Symbol) -> String {
        let kernel = &self.module.prepared.kernel;
        match symbol {
            Symbol::Variable(id) if kernel.variables[id.index()].space == Space::Local => {
                address::of(address::LOCAL, id.0.into()).to_string()
            }
            Symbol::Variable(id) => {
                let number = self.function.frame.iter().position(|own| *own == id).unwrap_or(0);
                let first = value!(self.text, "shl i64 %first_variable, {}", address::SLOT_BITS);
                value!(self.text, "add i64 {first}, {}", address::of(address::PRIVATE, number as u64))
            }
            Symbol::Arguments => address::of(address::ARGUMENTS, 0).to_string(),
            Symbol::Global(_) => unreachable!("a prepared kernel has its globals among the arguments"),
        }
    }
}
