//! Group algorithms. A gang that is a whole sub-group does that group's by itself. For a work-group's reductions and
//! scans it combines its own lanes, and the engine combines one value from each gang.

use std::mem::offset_of;

use ir::{CollectiveKind, Combine, Scope, Type, Value};
use llvm::IntPredicate::LLVMIntUGE;

use super::emitter::Emitter;
use crate::abi::Group;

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
            let vector = self.vector(operands[slot]);
            let own = b.select(self.expand(self.mask), vector, identity(operation, vector));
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
            b.expect(self.is_full(), engine);
            if let Some(&unwritten) = operands.get(2) {
                b.expect(b.eq(b.reduce("or", self.vector(unwritten)), 0), engine);
            }
            let value = self.within_gang(kind, operands, results[0]);
            if self.unit.sites[id as usize].kind.fence_of_group().is_some() {
                self.unless(self.is_unwatched(), |emitter| emitter.call_site(id, b.i32(0)));
            }
            b.set(variables[0], value);
            variables[1..].iter().for_each(|unwritten| b.set(*unwritten, 0));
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

    fn within_gang(&self, kind: CollectiveKind, operands: &[Value], result: Value) -> llvm::Value<'a> {
        let vector = self.vector(operands[0]);
        let all = match kind {
            CollectiveKind::Ballot => return self.b.resize(self.bits(operands[0]), Type::I32),
            CollectiveKind::First => vector,
            CollectiveKind::Reduce(operation) => self.reduce(operation, vector, self.lanes),
            CollectiveKind::ClusteredReduce(operation, size) => self.reduce(operation, vector, size.min(self.lanes)),
            CollectiveKind::InclusiveScan(operation) | CollectiveKind::ExclusiveScan(operation) => {
                self.scan(kind, operation, vector)
            }
            CollectiveKind::Shuffle => self.permute(vector, operands[1]),
        };
        if self.shapes[result].is_uniform() { self.b.lane(all, 0) } else { all }
    }

    /// Gives each lane the total of its run of `size`.
    fn reduce(&self, operation: Combine, vector: llvm::Value<'a>, size: u32) -> llvm::Value<'a> {
        (0..size.max(1).ilog2()).rev().fold(vector, |all, step| {
            self.b.combine(operation, all, self.b.pick(all, (0..self.lanes).map(|lane| lane ^ 1 << step)))
        })
    }

    fn scan(&self, kind: CollectiveKind, operation: Combine, vector: llvm::Value<'a>) -> llvm::Value<'a> {
        let (b, lanes, identity) = (self.b, self.lanes, identity(operation, vector));
        let earlier =
            |all, gap: u32| b.shuffle(all, identity, (0..lanes).map(|lane| lane.checked_sub(gap).unwrap_or(lanes)));
        let all = (0..lanes.ilog2()).fold(vector, |all, step| b.combine(operation, earlier(all, 1 << step), all));
        if let CollectiveKind::ExclusiveScan(_) = kind { earlier(all, 1) } else { all }
    }

    /// Written register by register, in which form LLVM finds the processor's variable permutes.
    fn permute(&self, vector: llvm::Value<'a>, source: Value) -> llvm::Value<'a> {
        let (b, lanes, sources) = (self.b, self.lanes, self.vector(source));
        let sources = b.select(b.ult(sources, lanes), sources, sources.ty().steps(1));
        let width = if vector.ty().bits() == 32 { (self.unit.target.vector_bits / 32).min(lanes) } else { lanes };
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
        if ty.bits() == 32 && ty.lanes() == Some(8) && self.unit.target.vector_bits >= 256 {
            return b.bitcast(b.intrinsic("x86.avx2.permd", &[], words, &[b.bitcast(table, words), indices]), ty);
        }
        let fill = |picked, lane: u32| b.with_lane(picked, lane, b.lane(table, b.lane(indices, lane)));
        (0..ty.lanes().unwrap_or(1)).fold(ty.poison(), fill)
    }
}
