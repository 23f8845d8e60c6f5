//! Group algorithms. A gang that holds a sub-group does that group's by itself, unless a work-item is missing that
//! should be there. For a work-group's reductions and scans it combines its own lanes, and the engine combines one
//! value from each gang.

use std::mem::offset_of;

use ir::{CollectiveKind, Combine, Scope, SiteKind, Type, Value};
use llvm::IntPredicate::LLVMIntUGE;
use llvm::Opcode::LLVMAShr;
use llvm::RealPredicate::LLVMRealUNO;

use super::emitter::Emitter;
use crate::abi::{Group, Plan};

/// What changes nothing when it is combined with a value like this.
fn identity<'a>(operation: Combine, like: llvm::Value<'a>) -> llvm::Value<'a> {
    like.ty().constant(ir::identity(operation, like.ty().scalar().expect("only numbers are combined")) as i64)
}

impl<'a> Emitter<'a> {
    pub(super) fn holds_a_sub_group(&self) -> bool {
        self.lanes == self.unit.layout.sub_group_size
    }

    pub(super) fn is_unwatched(&self) -> llvm::Value<'a> {
        self.b.eq(self.b.field(self.b.number(Type::I32), self.to.group, offset_of!(Group, watched)), 0)
    }

    /// The lanes that hold a work-item, in a gang that holds a sub-group.
    fn members(&self) -> llvm::Value<'a> {
        let (b, layout) = (self.b, self.unit.layout);
        match layout.whole || layout.full_sub_groups {
            true => self.mask.ty().constant(-1),
            false => b.resize(
                b.field(b.number(Type::I32), self.to.plan, offset_of!(Plan, mask)),
                Type::Int(self.lanes as u16),
            ),
        }
    }

    /// Whether all of the gang's sub-group runs the current block.
    pub(super) fn is_complete(&self) -> llvm::Value<'a> {
        self.b.eq(self.mask, self.members())
    }

    /// Gives idle lanes what changes nothing.
    pub(super) fn of_running_lanes(&self, operation: Combine, vector: llvm::Value<'a>) -> llvm::Value<'a> {
        self.b.select(self.expand(self.mask), vector, identity(operation, vector))
    }

    pub(super) fn collective(
        &mut self,
        id: u32,
        kind: CollectiveKind,
        group: Scope,
        operands: &[Value],
        results: &[Value],
    ) {
        let values = match (group, kind) {
            (Scope::SubGroup, _) => self.of_sub_group(id, kind, operands, results),
            (
                _,
                CollectiveKind::Reduce(operation)
                | CollectiveKind::InclusiveScan(operation)
                | CollectiveKind::ExclusiveScan(operation),
            ) => self.folded(id, kind, operation, operands, results),
            _ => {
                self.fill_slots(operands, 0, results.len());
                self.wait_at(id);
                self.results(operands, results)
            }
        };
        results.iter().zip(values).for_each(|(result, value)| self.hold(*result, value));
    }

    fn results(&mut self, operands: &[Value], results: &[Value]) -> Vec<llvm::Value<'a>> {
        (operands.len()..).zip(results).map(|(slot, result)| self.read_slot(slot, *result)).collect()
    }

    fn folded(
        &mut self,
        id: u32,
        kind: CollectiveKind,
        operation: Combine,
        operands: &[Value],
        results: &[Value],
    ) -> Vec<llvm::Value<'a>> {
        let (b, mut parts) = (self.b, Vec::new());
        for (slot, operation) in [(0, operation), (2, Combine::Or)].into_iter().take(results.len()) {
            let own = self.of_running_lanes(operation, self.vector(operands[slot]));
            b.store(self.reduce(operation, own, self.lanes), self.slot(slot)).aligned(8);
            parts.push((operation, own));
        }
        self.slot(operands.len() + results.len());
        self.wait_at(id);
        if let CollectiveKind::Reduce(_) = kind {
            return self.results(operands, results);
        }
        let finish = |(slot, (operation, own)): (usize, (Combine, llvm::Value<'a>))| {
            let before = b.element(own.ty().element(), self.slot(slot), self.first_running_lane());
            b.combine(operation, b.splat(own.ty(), before), self.scan(kind, operation, own))
        };
        (operands.len()..).zip(parts).map(finish).collect()
    }

    fn of_sub_group(
        &mut self,
        id: u32,
        kind: CollectiveKind,
        operands: &[Value],
        results: &[Value],
    ) -> Vec<llvm::Value<'a>> {
        let (b, engine, done) = (self.b, self.b.new_block(), self.b.new_block());
        let variables: Vec<_> = results.iter().map(|result| b.variable(self.held_type(*result))).collect();
        if self.holds_a_sub_group() {
            let sources = (kind == CollectiveKind::Shuffle).then(|| self.sources(operands[1]));
            self.meet_within_gang(id, sources, engine);
            match (sources, operands.get(2)) {
                (Some(sources), Some(&unwritten)) => b.set(variables[1], self.permute(self.vector(unwritten), sources)),
                (None, Some(&unwritten)) => {
                    b.expect(self.in_all_running_lanes(b.eq(self.vector(unwritten), 0)), engine);
                    b.set(variables[1], 0);
                }
                (_, None) => {}
            }
            b.set(variables[0], self.within_gang(kind, operands[0], sources, results[0]));
            if self.unit.sites[id as usize].kind.fence_of_group().is_some() {
                self.unless(self.is_unwatched(), |emitter| emitter.call_site(id, b.i32(0)));
            }
            b.jump(done);
        } else {
            b.jump(engine);
        }
        b.begin(engine);
        self.fill_slots(operands, 0, results.len());
        self.call_site(id, self.mask);
        variables.iter().zip(self.results(operands, results)).for_each(|(variable, value)| b.set(*variable, value));
        b.jump(done);
        b.begin(done);
        variables.into_iter().map(|variable| b.get(variable)).collect()
    }

    /// The lane from which each takes its value in a shuffle. That is its own if the sub-group has no such member.
    fn sources(&self, wanted: Value) -> llvm::Value<'a> {
        let (b, wanted) = (self.b, self.vector(wanted));
        let members = b.lanewise("ctpop", &[b.resize(self.members(), Type::I32)]);
        b.select(b.ult(wanted, b.splat(wanted.ty(), members)), wanted, wanted.ty().steps(1))
    }

    /// Goes to `engine` if that has a divergence to report, or has to note which part of the sub-group has met.
    fn meet_within_gang(&mut self, id: u32, sources: Option<llvm::Value<'a>>, engine: llvm::Block<'a>) {
        let b = self.b;
        let SiteKind::Collective { partial: true, orders, .. } = self.unit.sites[id as usize].kind else {
            return b.expect(self.is_complete(), engine);
        };
        self.unless(self.is_complete(), |emitter| {
            if orders {
                b.expect(emitter.is_unwatched(), engine);
            }
            if let Some(sources) = sources {
                let running = b.splat(sources.ty(), b.resize(emitter.mask, Type::I32));
                b.expect(emitter.in_all_running_lanes(b.ne(b.and(b.lshr(running, sources), 1), 0)), engine);
            }
        });
    }

    fn within_gang(
        &self,
        kind: CollectiveKind,
        operand: Value,
        sources: Option<llvm::Value<'a>>,
        result: Value,
    ) -> llvm::Value<'a> {
        let (b, vector) = (self.b, self.vector(operand));
        let own = |operation: Combine| self.of_running_lanes(operation, vector);
        let all = match kind {
            CollectiveKind::Ballot => return b.resize(b.and(self.bits(operand), self.mask), Type::I32),
            CollectiveKind::First => return b.lane(vector, self.first_running_lane()),
            CollectiveKind::Reduce(operation) => self.reduce(operation, own(operation), self.lanes),
            CollectiveKind::ClusteredReduce(operation, size) => {
                self.reduce(operation, own(operation), size.min(self.lanes))
            }
            CollectiveKind::InclusiveScan(operation) | CollectiveKind::ExclusiveScan(operation) => {
                self.scan(kind, operation, own(operation))
            }
            CollectiveKind::Shuffle => sources.map_or(vector, |sources| self.permute(vector, sources)),
        };
        if self.shapes[result].is_uniform() { b.lane(all, 0) } else { all }
    }

    /// Gives each lane the total of its run of `size`.
    fn reduce(&self, operation: Combine, vector: llvm::Value<'a>, size: u32) -> llvm::Value<'a> {
        let (b, ty) = (self.b, vector.ty());
        if ty.is_float() && matches!(operation, Combine::Min | Combine::Max) {
            // Comparing integers takes one step instead of five. With the lower bits of negative floats flipped, they
            // are in the same order, and the ends of their range are NaNs.
            let flipped = |bits| b.xor(bits, b.lshr(b.binary(LLVMAShr, bits, ty.bits() - 1), 1));
            let keys = flipped(b.bitcast(vector, ty.with(Type::Int(ty.bits() as u16))));
            let keys = b.select(b.fcmp(LLVMRealUNO, vector, vector), identity(operation, keys), keys);
            return b.bitcast(flipped(self.reduce(operation, keys, size)), ty);
        }
        (0..size.max(1).ilog2()).rev().fold(vector, |all, step| {
            b.combine(operation, all, b.pick(all, (0..self.lanes).map(|lane| lane ^ 1 << step)))
        })
    }

    pub(super) fn scan(&self, kind: CollectiveKind, operation: Combine, vector: llvm::Value<'a>) -> llvm::Value<'a> {
        let (b, lanes, identity) = (self.b, self.lanes, identity(operation, vector));
        let earlier =
            |all, gap: u32| b.shuffle(all, identity, (0..lanes).map(|lane| lane.checked_sub(gap).unwrap_or(lanes)));
        let all = (0..lanes.ilog2()).fold(vector, |all, step| b.combine(operation, earlier(all, 1 << step), all));
        if let CollectiveKind::ExclusiveScan(_) = kind { earlier(all, 1) } else { all }
    }

    /// Written register by register and in words, in which form LLVM finds the processor's variable permutes.
    fn permute(&self, vector: llvm::Value<'a>, sources: llvm::Value<'a>) -> llvm::Value<'a> {
        let (b, lanes, bits) = (self.b, self.lanes, vector.ty().bits());
        if bits != 32 {
            let (ty, whole) = (Type::Int(bits as u16), b.bitcast(vector, self.wide(Type::Int(bits as u16))));
            let moved = |shift: u32| {
                let word = self.permute(b.resize(b.lshr(whole, shift), Type::I32), sources);
                b.shl(b.resize(word, ty), shift)
            };
            let all = (0..bits).step_by(32).map(moved).fold(whole.ty().zero(), |all, word| b.or(all, word));
            return b.bitcast(all, vector.ty());
        }
        let width = (self.unit.target.vector_bits / 32).min(lanes);
        let mut pieces = Vec::new();
        for start in (0..lanes).step_by(width as usize) {
            let wanted = b.pick(sources, start..start + width);
            let (within, mut chosen) = (b.and(wanted, width - 1), None);
            for from in (0..lanes).step_by(width as usize) {
                let picked = self.look_up(b.pick(vector, from..from + width), within);
                chosen = Some(chosen.map_or(picked, |lower| b.select(b.icmp(LLVMIntUGE, wanted, from), picked, lower)));
            }
            pieces.extend(chosen);
        }
        b.concatenate(pieces)
    }

    fn look_up(&self, table: llvm::Value<'a>, indices: llvm::Value<'a>) -> llvm::Value<'a> {
        let (b, ty, words) = (self.b, table.ty(), indices.ty());
        if ty.lanes() == Some(8) && self.unit.target.vector_bits >= 256 {
            return b.bitcast(b.intrinsic("x86.avx2.permd", &[], words, &[b.bitcast(table, words), indices]), ty);
        }
        let fill = |picked, lane: u32| b.with_lane(picked, lane, b.lane(table, b.lane(indices, lane)));
        (0..ty.lanes().unwrap_or(1)).fold(ty.poison(), fill)
    }
}
