//! Rewrites a function for one [`Spread`]: marks become shadows, and uses test them.

use ir::edit::{self, Definitions};
use ir::{
    Binary, BlockId, Builder, Collective, Flow, Function, Holds, Instruction, LocationId, Op, Phi, Site, SiteKind,
    Space, Tag, Type, Value, Variable, VariableId,
};
use rustc_hash::FxHashMap;

use super::reach::{Reach, Sure};
use super::shadow::{Shadow, join};
use super::sites::types;
use super::subject::Subject;
use super::{groups, spreading};
use crate::rule::Spread;

struct Tracker<'a> {
    spread: Spread,
    sites: &'a mut Vec<Site>,
    variables: &'a [Variable],
    subject: &'a Subject<'a>,
    definitions: Definitions,
    flow: Flow,
    reach: Reach,
    /// Wide enough for every mark whose shadow goes on.
    word_types: Vec<Type>,
    shadows: FxHashMap<Value, Shadow>,
    /// The last block in which each flag was tested.
    tested: FxHashMap<Value, BlockId>,
}

pub fn run(function: &mut Function, sites: &mut Vec<Site>, variables: &[Variable], subject: &Subject) {
    let (definitions, flow, spread) = (Definitions::of(function), Flow::of(function), subject.spread);
    let reach = Reach::of(function, &definitions, sites, subject);
    let (word_types, shadows, tested) = Default::default();
    let mut tracker =
        Tracker { spread, sites, variables, subject, definitions, flow, reach, word_types, shadows, tested };
    tracker.choose_word_types(function);
    let mut phis = Vec::new();
    for block in function.block_ids() {
        let instructions = std::mem::take(&mut function[block].instructions);
        let builder = &mut Builder::new(function, block);
        for phi in builder.function[block].phis.clone() {
            phis.extend(tracker.declare(builder, phi.result).map(|shadow| (block, phi, shadow)));
        }
        for instruction in instructions {
            builder.location = instruction.location;
            tracker.instruction(builder, instruction);
        }
        builder.location = builder.function[block].location;
        let operands = builder.function[block].terminator.operands().to_vec();
        if subject.ends_in_use(builder.function, block) {
            tracker.test_all(builder, &operands);
        }
    }
    phis.into_iter().for_each(|(block, phi, shadow)| tracker.complete(function, block, &phi, &shadow));
}

impl Tracker<'_> {
    fn choose_word_types(&mut self, function: &Function) {
        for instruction in function.instructions() {
            let Op::Site(site, operands) = &instruction.op else { continue };
            let [_, words @ .., value] = &operands[..] else { continue };
            if self.subject.is_mark(*site) && !self.reach.sure.contains_key(value) {
                self.word_types.resize(self.word_types.len().max(words.len()), Type::I32);
                let wide = self.word_types.iter_mut().zip(words).filter(|(_, it)| function.type_of(**it).bits() > 32);
                wide.for_each(|(ty, _)| *ty = Type::I64);
            }
        }
    }

    /// The shadow of a phi, whose own phis come when all inputs have theirs.
    fn declare(&mut self, builder: &mut Builder, phi: Value) -> Option<Shadow> {
        self.reach.marked_by.get(&phi).filter(|_| !self.word_types.is_empty())?;
        let words = self.word_types.iter().map(|ty| builder.function.new_value(*ty)).collect();
        let shadow = Shadow { flag: builder.function.new_value(Type::BOOL), words };
        self.hold(builder, phi, shadow.clone());
        Some(shadow)
    }

    fn complete(&self, function: &mut Function, block: BlockId, phi: &Phi, shadow: &Shadow) {
        let parts = |shadow: &Shadow| Vec::from_iter([shadow.flag].into_iter().chain(shadow.words.clone()));
        for (part, result) in parts(shadow).into_iter().enumerate() {
            let of_input = |&(from, value): &(BlockId, Value)| match self.shadows.get(&value) {
                Some(shadow) => (from, parts(shadow)[part]),
                None => {
                    let ty = function.type_of(result);
                    (from, Builder::new(function, from).constant(ty, 0))
                }
            };
            let incoming = phi.incoming.iter().map(of_input).collect();
            function[block].phis.push(Phi { result, incoming });
        }
    }

    /// Gives a value its shadow, or tests that now if the value is sure to be used.
    fn hold(&mut self, builder: &mut Builder, value: Value, shadow: Shadow) {
        match self.reach.sure.get(&value) {
            Some(&Sure::At(location)) => self.test(builder, &shadow, location),
            Some(_) => self.test(builder, &shadow, None),
            None => _ = self.shadows.insert(value, shadow),
        }
    }

    fn test(&mut self, builder: &mut Builder, shadow: &Shadow, location: Option<LocationId>) {
        if self.tested.get(&shadow.flag).is_some_and(|earlier| self.flow.dominates(*earlier, builder.block)) {
            return;
        }
        self.tested.insert(shadow.flag, builder.block);
        self.sites.push(Site::new(SiteKind::Undefined { operands: types(builder, &shadow.words) }, location));
        builder.effect(Op::Site(self.sites.len() as u32 - 1, [&[shadow.flag], &shadow.words[..]].concat()));
    }

    fn test_all(&mut self, builder: &mut Builder, values: &[Value]) {
        let shadows = Vec::from_iter(values.iter().filter_map(|value| self.shadows.get(value).cloned()));
        if let Some(shadow) = join(builder, shadows) {
            self.test(builder, &shadow, builder.location);
        }
    }

    fn instruction(&mut self, builder: &mut Builder, mut instruction: Instruction) {
        let mut passed_on = None;
        match &mut instruction.op {
            op if self.subject.witnesses.includes(op) => {}
            Op::Site(site, operands) if self.subject.is_mark(*site) => return self.mark(builder, *site, operands),
            Op::Site(site, operands) => match self.sites[*site as usize].kind {
                ref kind if kind.only_observes() => {}
                SiteKind::Collective { kind, group, partial, orders, .. } if self.spread != Spread::Forbidden => {
                    self.test_all(builder, &operands[1..]);
                    let like =
                        Collective { kind, group, partial, orders, value: operands[0], source: Some(operands[1]) };
                    passed_on =
                        self.shadows.get(&operands[0]).filter(|_| groups::passes(kind)).map(|it| (like, it.clone()));
                }
                SiteKind::Store(_) if self.spread == Spread::Lane => self.store_lanes(builder, operands),
                _ => self.test_all(builder, operands),
            },
            Op::Call(_, arguments) if self.spread == Spread::Forbidden => self.test_all(builder, arguments),
            _ => {}
        }
        let (op, result) = (instruction.op.clone(), instruction.results.first().copied());
        edit::keep(builder, instruction);
        let Some(result) = result.filter(|result| self.reach.marked_by.contains_key(result)) else { return };
        let shadow = match passed_on {
            Some((like, shadow)) => {
                let shadow = groups::shadow_of(builder, self.sites, &like, &shadow);
                Some(spreading::unless_a_number(builder, self.spread, shadow, result))
            }
            None if op.is_pure() => {
                spreading::shadow_of((builder, self.spread), &self.definitions, &self.shadows, &op, result)
            }
            None => None,
        };
        shadow.into_iter().for_each(|shadow| self.hold(builder, result, shadow));
    }

    fn mark(&mut self, builder: &mut Builder, site: u32, operands: &[Value]) {
        let &[flag, detail, ref shown @ .., value] = operands else { return };
        if let SiteKind::Probe { operands, .. } = &mut self.sites[site as usize].kind {
            operands.pop();
        }
        let number = i64::from(site) & Tag::SITE as i64;
        let tag = match self.definitions.constant(detail) {
            Some(bits) => builder.constant(builder.type_of(detail), bits | number),
            None => builder.binary_with(Binary::Or, detail, number),
        };
        let mut shadow = Shadow { flag, words: [tag].into_iter().chain(shown.iter().copied()).collect() };
        if !self.reach.sure.contains_key(&value) {
            let widen = |(number, ty): (usize, &Type)| match shadow.words.get(number) {
                Some(&word) => {
                    let bits = builder.reinterpret(word, builder.type_of(word).as_int());
                    builder.resize(bits, *ty)
                }
                None => builder.constant(*ty, 0),
            };
            shadow.words = self.word_types.iter().enumerate().map(widen).collect();
        }
        // What an operand has brought along went wrong first.
        if let Some(earlier) = self.shadows.remove(&value) {
            shadow = earlier.or(builder, shadow);
        }
        self.hold(builder, value, shadow);
    }

    /// What is computed from such a value is a result in global memory. Anything else becomes unwritten, and may never be read.
    fn store_lanes(&mut self, builder: &mut Builder, operands: &mut [Value]) {
        let (place, values) = operands.split_at_mut(2);
        self.test_all(builder, place);
        for value in values {
            let Some(shadow) = self.shadows.get(value).cloned() else { continue };
            let (is_computed, mut is_kept) = (self.reach.computed.contains_key(value), shadow.flag);
            if is_computed {
                let is_global = builder.value(Op::InSpace(Space::Global, place[0]), Type::BOOL);
                let result = shadow.only_if(builder, is_global);
                self.test(builder, &result, builder.location);
                is_kept = builder.binary(Binary::Xor, is_kept, result.flag);
            }
            let made_at = self.sites[self.reach.marked_by[value] as usize].location;
            let is_origin = |it: &Variable| it.holds == Holds::AbsentLane && it.declared == made_at;
            let Some(variable) = self.variables.iter().position(is_origin) else { continue };
            let ty = builder.type_of(*value);
            let unwritten = builder.value(Op::Undefined(VariableId(variable as u32)), ty.as_int());
            // The value itself may have padding, which must not count as computed.
            let unwritten = if is_computed { builder.binary(Binary::Add, unwritten, unwritten) } else { unwritten };
            let (zero, bits) = (builder.constant(ty.as_int(), 0), builder.reinterpret(*value, ty.as_int()));
            let spoiler = builder.select(is_kept, unwritten, zero);
            let spoilt = builder.binary(Binary::Xor, bits, spoiler);
            *value = builder.reinterpret(spoilt, ty);
        }
    }
}
