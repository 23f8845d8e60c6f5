//! Follows unwritten bits through a function, and reports them where they are used.
//!
//! Copies, casts, masks, shifts, comparisons and selects are followed bit by bit, since optimised code packs fields
//! together and computes on padding. Most values need only one flag for each work-item, and whatever of a shadow
//! nothing reads is removed again. Arguments and results of calls that were not inlined count as written.

mod taint;
mod texels;

use ir::edit::{self, Definitions};
use ir::image::Step;
use ir::{
    Binary, Builder, Cast, Compare, Function, Instruction, Op, Phi, Service, Site, SiteKind, Terminator, Type, Use,
    Value, Variable, Witnesses,
};
use rustc_hash::FxHashMap;

use self::taint::Taint;
pub(crate) use self::taint::only_moves;

#[derive(Clone, Copy)]
struct Shadow {
    any: Value,
    /// Without these, all bits are unwritten or none.
    bits: Option<Value>,
    computed: Option<Value>,
}

/// Needs ordered blocks.
pub fn instrument(
    function: &mut Function,
    sites: &mut Vec<Site>,
    variables: &[Variable],
    witnesses: &Witnesses,
    tracked_loads: &[bool],
) {
    let taints = taint::find(function, sites, variables, tracked_loads);
    let definitions = Definitions::of(function);
    let mut tracker = Tracker { taints, definitions, shadows: FxHashMap::default(), sites };
    let tainted_phis = tracker.declare_phis(function);
    edit::rewrite(function, |builder, instruction| match witnesses.includes(&instruction.op) {
        true => edit::keep(builder, instruction),
        false => tracker.instruction(builder, instruction),
    });
    for block in function.block_ids().filter(|block| !witnesses.is_guard(*block)) {
        if let Terminator::Branch { condition, .. } = function[block].terminator {
            let location = function[block].location;
            tracker.check(&mut Builder { function, block, location }, &[condition], Use::Branch);
        }
    }
    for (block, phi) in tainted_phis {
        tracker.complete_phi(function, block, &phi);
    }
}

struct Tracker<'a> {
    taints: Vec<Taint>,
    definitions: Definitions,
    shadows: FxHashMap<Value, Shadow>,
    sites: &'a mut Vec<Site>,
}

impl Tracker<'_> {
    fn declare_phis(&mut self, function: &mut Function) -> Vec<(ir::BlockId, Phi)> {
        let mut tainted = Vec::new();
        for block in function.block_ids() {
            for phi in function[block].phis.clone() {
                let taint = &self.taints[phi.result.index()];
                if !taint.is_clean() {
                    let ty = function.type_of(phi.result).as_int();
                    let any = function.new_value(Type::BOOL);
                    let bits = taint.partial.then(|| function.new_value(ty));
                    let computed = taint.computed.then(|| function.new_value(Type::BOOL));
                    self.shadows.insert(phi.result, Shadow { any, bits, computed });
                    tainted.push((block, phi));
                }
            }
        }
        tainted
    }

    fn complete_phi(&self, function: &mut Function, block: ir::BlockId, phi: &Phi) {
        type Part<'t> = fn(&Tracker<'t>, &mut Builder, Value) -> Value;
        let shadow = self.shadows[&phi.result];
        let parts: [(Option<Value>, Part); 3] =
            [(Some(shadow.any), Tracker::any), (shadow.bits, Tracker::bits), (shadow.computed, Tracker::computed)];
        for (result, part) in parts {
            let Some(result) = result else { continue };
            let of_input = |&(from, value): &(_, Value)| (from, part(self, &mut Builder::new(function, from), value));
            let incoming = phi.incoming.iter().map(of_input).collect();
            function[block].phis.push(Phi { result, incoming });
        }
    }

    fn any(&self, builder: &mut Builder, value: Value) -> Value {
        self.any_of(builder, &[value])
    }

    fn any_of(&self, builder: &mut Builder, values: &[Value]) -> Value {
        either(builder, values.iter().filter_map(|value| Some(self.shadows.get(value)?.any)))
    }

    fn computed(&self, builder: &mut Builder, value: Value) -> Value {
        either(builder, self.shadows.get(&value).and_then(|shadow| shadow.computed))
    }

    fn bits(&self, builder: &mut Builder, value: Value) -> Value {
        let ty = builder.type_of(value).as_int();
        match self.shadows.get(&value) {
            None => builder.constant(ty, 0),
            Some(Shadow { bits: Some(bits), .. }) => *bits,
            Some(shadow) => builder.cast(Cast::SignExtend, shadow.any, ty),
        }
    }

    fn check(&mut self, builder: &mut Builder, values: &[Value], usage: Use) {
        let sources = self.sources(values);
        if !sources.is_empty() {
            let any = self.any_of(builder, values);
            self.sites.push(Site { sources, ..Site::new(SiteKind::Unwritten(usage), builder.location) });
            builder.effect(Op::Site(self.sites.len() as u32 - 1, vec![any]));
        }
    }

    fn sources(&self, values: &[Value]) -> Vec<ir::Source> {
        taint::union(&self.taints, values.iter().copied()).sources
    }

    fn instruction(&mut self, builder: &mut Builder, instruction: Instruction) {
        if let Op::Site(site, operands) = instruction.op {
            return self.site(builder, site as usize, operands, instruction.results.to_vec());
        }
        let (op, result) = (instruction.op.clone(), instruction.results.first().copied());
        edit::keep(builder, instruction);
        if let Some(result) = result.filter(|result| !self.taints[result.index()].is_clean()) {
            let shadow = self.propagate(builder, &op, result);
            self.shadows.insert(result, shadow);
        }
    }

    fn site(&mut self, builder: &mut Builder, site: usize, mut operands: Vec<Value>, mut results: Vec<Value>) {
        let tainted_result = results.first().is_some_and(|result| !self.taints[result.index()].is_clean());
        let before = operands.len() + results.len();
        let kind = self.sites[site].kind.clone();
        match kind {
            SiteKind::Load(_) | SiteKind::Store(_) | SiteKind::Atomic(_) | SiteKind::Fill(_) => {
                self.check(builder, &operands[1..2], Use::Address);
            }
            SiteKind::Copy { .. } => self.check(builder, &[operands[1], operands[3]], Use::Address),
            SiteKind::Service { service: Service::Image(step @ (Step::Decode | Step::Encode)), .. } => {
                builder.define(Op::Site(site as u32, operands.clone()), results.as_slice().into());
                return self.convert_texel(builder, step, &operands, &results);
            }
            SiteKind::Service { .. } => self.check(builder, &operands, Use::Argument),
            SiteKind::Collective { .. } => self.check(builder, &operands[1..], Use::Argument),
            SiteKind::Probe { .. } | SiteKind::Undefined { .. }
                if let Some(shadow) = self.shadows.get(&operands[0]) =>
            {
                // An unwritten divisor, say, is reported as that, where the quotient is used.
                let written = builder.not(shadow.any);
                operands[0] = builder.binary(Binary::And, operands[0], written);
            }
            _ => {}
        }
        match kind {
            SiteKind::Atomic(_) => self.check(builder, &operands[2..], Use::Atomic),
            SiteKind::Copy { .. } | SiteKind::Fill(_) => {
                self.check(builder, &operands[operands.len() - 1..], Use::Length)
            }
            SiteKind::Load(_) if tainted_result => {
                let values = results.clone();
                let ty = builder.type_of(values[0]).as_int();
                for ty in [ty, Type::BOOL, Type::BOOL] {
                    results.extend(values.iter().map(|_| builder.function.new_value(ty)));
                }
                for (element, value) in values.iter().enumerate() {
                    let part = |number: usize| results[number * values.len() + element];
                    self.shadows.insert(*value, Shadow { bits: Some(part(1)), any: part(2), computed: Some(part(3)) });
                }
            }
            SiteKind::Store(_) if !self.sources(&operands[2..]).is_empty() => {
                let values = operands[2..].to_vec();
                self.sites[site].sources = self.sources(&values);
                operands.extend(values.iter().map(|value| self.bits(builder, *value)));
                operands.extend(values.iter().map(|value| self.computed(builder, *value)));
                operands.push(self.any_of(builder, &values));
            }
            SiteKind::Collective { .. } if tainted_result => {
                operands.push(self.bits(builder, operands[0]));
                results.push(builder.function.new_value(builder.type_of(results[0]).as_int()));
            }
            _ => {}
        }
        self.sites[site].tracked = operands.len() + results.len() > before;
        builder.define(Op::Site(site as u32, operands), results.as_slice().into());
        if tainted_result && matches!(kind, SiteKind::Collective { .. }) {
            let any = builder.compare_with(Compare::Ne, results[1], 0);
            let computed = self.taints[results[0].index()].computed.then_some(any);
            self.shadows.insert(results[0], Shadow { any, bits: Some(results[1]), computed });
        }
    }

    /// Converting between a colour and a texel is a copy, channel by channel.
    fn convert_texel(&mut self, builder: &mut Builder, step: Step, operands: &[Value], results: &[Value]) {
        if self.taints[results[0].index()].is_clean() {
            return;
        }
        let (channels, data) = (texels::Channels::of(builder, operands[0], operands[1]), &operands[2..]);
        let bits = if step == Step::Decode {
            let texel = [0, 1].map(|word| self.bits(builder, data[word]));
            channels.of_colour(builder, texel)
        } else {
            let colour = [0, 1, 2, 3].map(|channel| self.any(builder, data[channel]));
            channels.of_texel(builder, colour)
        };
        let computed = either(builder, data.iter().filter_map(|value| self.shadows.get(value)?.computed));
        for (result, bits) in results.iter().zip(bits) {
            let any = builder.compare_with(Compare::Ne, bits, 0);
            let computed = self.taints[result.index()].computed.then(|| builder.binary(Binary::And, computed, any));
            self.shadows.insert(*result, Shadow { any, bits: Some(bits), computed });
        }
    }

    fn propagate(&self, builder: &mut Builder, op: &Op, result: Value) -> Shadow {
        let taint = &self.taints[result.index()];
        let ty = builder.type_of(result).as_int();
        let operands = op.operands();
        let partial = |value: &Value| self.taints[value.index()].partial;
        let mut any = None;
        let bits = match *op {
            Op::Undefined(_) => {
                let any = builder.constant(Type::BOOL, -1);
                return Shadow { any, bits: None, computed: taint.computed.then_some(any) };
            }
            Op::Select(condition, a, b) => return self.select(builder, taint, condition, a, b),
            Op::Compare(kind, a, b) if !builder.type_of(a).is_float() && operands.iter().any(partial) => {
                Some(self.compare(builder, kind, a, b))
            }
            Op::Cast(Cast::Bits | Cast::IntToPtr | Cast::PtrToInt, a) if partial(&a) => {
                any = Some(self.any(builder, a));
                Some(self.bits(builder, a))
            }
            Op::Cast(kind @ (Cast::ZeroExtend | Cast::SignExtend | Cast::Truncate), a)
                if partial(&a) || taint.partial =>
            {
                any = (kind != Cast::Truncate).then(|| self.any(builder, a));
                let bits = self.bits(builder, a);
                Some(builder.cast(kind, bits, ty))
            }
            Op::Binary(kind @ (Binary::And | Binary::Or), a, b) => Some(self.mask(builder, kind, a, b)),
            Op::Binary(kind @ (Binary::Shl | Binary::LShr | Binary::AShr), a, b) => {
                let (bits, count) = (self.bits(builder, a), self.any(builder, b));
                let (shifted, all) = (builder.binary(kind, bits, b), builder.cast(Cast::SignExtend, count, ty));
                Some(builder.binary(Binary::Or, shifted, all))
            }
            Op::Binary(kind @ (Binary::Xor | Binary::Add | Binary::Sub | Binary::Mul), a, b) if taint.partial => {
                any = (kind != Binary::Mul).then(|| self.any_of(builder, &operands));
                Some(self.carry(builder, kind, a, b))
            }
            _ => None,
        };
        let any = any.unwrap_or_else(|| match bits {
            Some(bits) if ty == Type::BOOL => bits,
            Some(bits) => builder.compare_with(Compare::Ne, bits, 0),
            None => self.any_of(builder, &operands),
        });
        let computed = taint.computed.then(|| {
            if !taint::only_moves(op) {
                return any;
            }
            let inputs = either(builder, operands.iter().filter_map(|value| self.shadows.get(value)?.computed));
            builder.binary(Binary::And, inputs, any)
        });
        Shadow { any, bits: bits.filter(|_| taint.partial), computed }
    }

    /// A written zero decides an `and`, and a written one an `or`.
    fn mask(&self, builder: &mut Builder, kind: Binary, a: Value, b: Value) -> Value {
        let (bits_a, bits_b) = (self.bits(builder, a), self.bits(builder, b));
        let mut undecided = |value: Value, bits: Value| {
            let lets_through = if kind == Binary::And { value } else { builder.not(value) };
            builder.binary(Binary::Or, lets_through, bits)
        };
        let (by_a, by_b) = (undecided(a, bits_a), undecided(b, bits_b));
        let (open, some) = (builder.binary(Binary::And, by_a, by_b), builder.binary(Binary::Or, bits_a, bits_b));
        builder.binary(Binary::And, open, some)
    }

    /// Carries spread upwards only, and none starts below the lowest set bit of a constant.
    fn carry(&self, builder: &mut Builder, kind: Binary, a: Value, b: Value) -> Value {
        let (bits_a, bits_b) = (self.bits(builder, a), self.bits(builder, b));
        let mut bits = builder.binary(Binary::Or, bits_a, bits_b);
        let lowest = self.definitions.constant(b).map_or(1, |constant| constant & constant.wrapping_neg());
        let carrying = match kind {
            Binary::Xor => return bits,
            Binary::Mul => {
                bits = builder.binary_with(Binary::Mul, bits, lowest);
                bits
            }
            _ => builder.binary_with(Binary::And, bits, lowest.wrapping_neg()),
        };
        let zero = builder.constant(builder.type_of(bits), 0);
        let upwards = builder.binary(Binary::Sub, zero, carrying);
        builder.binary(Binary::Or, bits, upwards)
    }

    /// Whether the unwritten bits can change the answer.
    fn compare(&self, builder: &mut Builder, kind: Compare, a: Value, b: Value) -> Value {
        let ty = builder.type_of(a).as_int();
        let (bits_a, bits_b) = (self.bits(builder, a), self.bits(builder, b));
        let (a, b) = (builder.reinterpret(a, ty), builder.reinterpret(b, ty));
        if matches!(kind, Compare::Eq | Compare::Ne) {
            let (open, differing) = (builder.binary(Binary::Or, bits_a, bits_b), builder.binary(Binary::Xor, a, b));
            let known = builder.not(open);
            let decided = builder.binary(Binary::And, differing, known);
            let (some, same) =
                (builder.compare_with(Compare::Ne, open, 0), builder.compare_with(Compare::Eq, decided, 0));
            return builder.binary(Binary::And, some, same);
        }
        let sign = if matches!(kind, Compare::SLt | Compare::SLe) { i64::MIN >> (64 - ty.bits().min(64)) } else { 0 };
        let mut extremes = |value: Value, bits: Value| {
            let unsigned = builder.binary_with(Binary::Xor, value, sign);
            let highest = builder.binary(Binary::Or, unsigned, bits);
            let lowest = builder.binary(Binary::Xor, highest, bits);
            [lowest, highest].map(|extreme| builder.binary_with(Binary::Xor, extreme, sign))
        };
        let ([low_a, high_a], [low_b, high_b]) = (extremes(a, bits_a), extremes(b, bits_b));
        let (at_best, at_worst) = (builder.compare(kind, low_a, high_b), builder.compare(kind, high_a, low_b));
        builder.binary(Binary::Xor, at_best, at_worst)
    }

    /// With an unwritten condition, the bits in which the two values differ are unwritten.
    fn select(&self, builder: &mut Builder, taint: &Taint, condition: Value, a: Value, b: Value) -> Shadow {
        let chosen = |builder: &mut Builder, part: fn(&Self, &mut Builder, Value) -> Value| {
            let (of_a, of_b) = (part(self, builder, a), part(self, builder, b));
            builder.select(condition, of_a, of_b)
        };
        let (mut any, mut bits) = (chosen(builder, Self::any), chosen(builder, Self::bits));
        let mut computed = chosen(builder, Self::computed);
        if let Some(undecided) = self.shadows.get(&condition).map(|shadow| shadow.any) {
            let ty = builder.type_of(a).as_int();
            let (int_a, int_b) = (builder.reinterpret(a, ty), builder.reinterpret(b, ty));
            let mut open = builder.binary(Binary::Xor, int_a, int_b);
            for value in [a, b] {
                let unwritten = self.bits(builder, value);
                open = builder.binary(Binary::Or, open, unwritten);
            }
            let matters = builder.compare_with(Compare::Ne, open, 0);
            bits = builder.select(undecided, open, bits);
            any = builder.select(undecided, matters, any);
            computed = builder.select(undecided, matters, computed);
        }
        Shadow { any, bits: taint.partial.then_some(bits), computed: taint.computed.then_some(computed) }
    }
}

fn either(builder: &mut Builder, flags: impl IntoIterator<Item = Value>) -> Value {
    let joined = flags.into_iter().reduce(|a, b| builder.binary(Binary::Or, a, b));
    joined.unwrap_or_else(|| builder.constant(Type::BOOL, 0))
}
