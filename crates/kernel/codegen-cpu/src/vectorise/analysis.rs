//! Finds the shape of every value, and with that which branches diverge.
//!
//! It starts from the best case and widens until nothing changes. A linear shape is a promise that code relies on, so it
//! needs a proof. A likely one is only a guess, which the code tests.

use ir::edit::Definitions;
use ir::{Binary, Builtin, Compare, Flow, Function, Op, Root, Site, SiteKind, Value};
use passes::flow::Schedule;

use super::shape::{Line, Proof, Shape, Shapes, all_ones};
use super::shape_rules::Rules;
use crate::Layout;

pub struct Analysis<'a> {
    pub function: &'a Function,
    pub definitions: &'a Definitions,
    pub sites: &'a [Site],
    pub accesses: &'a [ir::Access],
    pub layout: Layout,
}

impl Analysis<'_> {
    /// Starts from no divergence and widens until shapes and schedule agree.
    pub fn run(&self, flow: &Flow) -> Shapes {
        let function = self.function;
        let mut shapes = vec![None; function.types.len()];
        if self.layout.lanes == 1 {
            return Shapes {
                shapes: vec![Some(Shape::UNIFORM); shapes.len()],
                schedule: Schedule::of(function, flow, |_| true),
            };
        }
        function.parameters.iter().for_each(|parameter| shapes[parameter.index()] = Some(Shape::Varying));
        let mut diverged = vec![false; shapes.len()];
        loop {
            let schedule = Schedule::of(function, flow, |condition| !diverged[condition.index()]);
            while self.sweep(&mut shapes, &schedule) {}
            let mut changed = false;
            for condition in function.blocks.iter().flat_map(|block| block.terminator.operands()) {
                let diverges = !shapes[condition.index()].is_some_and(Shape::is_uniform);
                changed |= diverges && !std::mem::replace(&mut diverged[condition.index()], true);
            }
            if !changed {
                return Shapes { shapes, schedule };
            }
        }
    }

    fn sweep(&self, shapes: &mut [Option<Shape>], schedule: &Schedule) -> bool {
        let mut changed = false;
        for id in self.function.block_ids() {
            for phi in &self.function[id].phis {
                let old = shapes[phi.result.index()];
                let inputs = phi.incoming.iter().filter_map(|(_, value)| shapes[value.index()]);
                let mut shape = inputs.chain(old).reduce(Shape::either).unwrap_or(Shape::Varying);
                shape = match shape {
                    _ if phi.incoming.iter().any(|(from, _)| schedule.merges(*from, id)) => shape.blended(),
                    Shape::Linear(line) => Shape::Linear(Line { max: u64::MAX, ..line }),
                    _ => Shape::tested(shape.stride()),
                };
                let shape = self.fitted(shape, phi.result);
                changed |= shapes[phi.result.index()].replace(shape) != Some(shape);
            }
            for instruction in &self.function[id].instructions {
                for &result in &instruction.results {
                    let of = |value: Value| shapes[value.index()].unwrap_or(Shape::Varying);
                    let shape = self.fitted(self.shape(&instruction.op, result, &of), result);
                    changed |= shapes[result.index()].replace(shape) != Some(shape);
                }
            }
        }
        changed
    }

    /// Only addresses and the integers that lead to them are worth more than being uniform.
    fn fitted(&self, shape: Shape, value: Value) -> Shape {
        let ty = self.function.type_of(value);
        if ty.is_float() || !(8..=64).contains(&ty.bits()) {
            return if shape.is_uniform() { Shape::UNIFORM } else { Shape::Varying };
        }
        let unused = 64 - ty.bits();
        let wrapped = |stride: i64| stride << unused >> unused;
        match shape {
            Shape::Linear(line) => {
                Shape::Linear(Line { stride: wrapped(line.stride), max: line.max.min(u64::MAX >> unused), ..line })
            }
            Shape::Likely { stride, proof } => Shape::Likely { stride: wrapped(stride), proof },
            Shape::Varying => Shape::Varying,
        }
    }

    fn shape(&self, op: &Op, result: Value, of: &dyn Fn(Value) -> Shape) -> Shape {
        let operands = op.operands();
        let ty = self.function.type_of(result);
        let rules = Rules { function: self.function, definitions: self.definitions, lanes: self.layout.lanes };
        let special = match *op {
            Op::Constant(bits) => {
                Some(Shape::Linear(Line { stride: 0, zeros: bits.trailing_zeros(), max: bits as u64 & all_ones(ty) }))
            }
            Op::Builtin(builtin) => Some(self.builtin(builtin)),
            Op::Site(site, _) => Some(self.site(&self.sites[site as usize], &operands, of)),
            Op::Call(..) => Some(Shape::Varying),
            Op::Offset(a, b) => rules.binary(Binary::Add, a, b, of),
            Op::Binary(kind, a, b) if !ty.is_float() && ty.bits() <= 64 => rules.binary(kind, a, b, of),
            Op::Cast(kind, a) => rules.cast(kind, a, of(a)),
            Op::Select(condition, a, b) if of(condition).is_uniform() => Some(of(a).either(of(b))),
            Op::Select(_, a, b) => Some(of(a).either(of(b)).blended()),
            Op::Compare(Compare::Eq | Compare::Ne, a, b) => {
                of(a).line().zip(of(b).line()).filter(|(a, b)| a.stride == b.stride).map(|_| Shape::UNIFORM)
            }
            _ => None,
        };
        special.unwrap_or_else(|| {
            if operands.iter().all(|operand| of(*operand).is_uniform()) {
                Shape::UNIFORM
            } else if operands.iter().all(|operand| of(*operand).stride() == Some(0)) {
                Shape::Likely { stride: 0, proof: Proof::Operands }
            } else {
                Shape::Varying
            }
        })
    }

    fn builtin(&self, builtin: Builtin) -> Shape {
        let Layout { lanes, rows, whole, narrow, sub_group_size, .. } = self.layout;
        let aligned = lanes.trailing_zeros();
        let global = if narrow { passes::NARROW_IDS - 1 } else { u64::MAX };
        let line = |stride, zeros, max| Shape::Linear(Line { stride, zeros, max });
        match builtin {
            Builtin::GlobalId(_) | Builtin::LocalId(_) if !rows => Shape::Varying,
            Builtin::GlobalId(0) => line(1, if whole { aligned } else { 0 }, global),
            Builtin::LocalId(0) => line(1, aligned, 1023),
            Builtin::LocalSize(0) if whole && rows => line(0, aligned, 1024),
            Builtin::SubGroupLocalId => line(1, aligned, u64::from(sub_group_size) - 1),
            Builtin::SubGroupMaxSize => line(0, sub_group_size.trailing_zeros(), sub_group_size.into()),
            Builtin::GlobalId(_) | Builtin::GlobalSize(_) | Builtin::GlobalOffset(_) => line(0, 0, global),
            Builtin::GroupId(_) | Builtin::GroupCount(_) => line(0, 0, global),
            _ => line(0, 0, 1024),
        }
    }

    fn site(&self, site: &Site, operands: &[Value], of: &dyn Fn(Value) -> Shape) -> Shape {
        match site.kind {
            SiteKind::Load(access) => {
                let roots = &self.accesses[access as usize].roots;
                // A pointer from memory may lead to private memory, where one address is other bytes for each lane.
                match of(operands[1]) {
                    _ if roots.iter().any(|root| matches!(root, Root::Private(_))) => Shape::Varying,
                    address if address.is_uniform() && !roots.contains(&Root::Unknown) => Shape::UNIFORM,
                    address => Shape::tested(address.stride().filter(|stride| *stride == 0)),
                }
            }
            SiteKind::Collective { group: ir::Scope::WorkGroup, kind: ir::CollectiveKind::Shuffle, .. } => {
                Shape::UNIFORM
            }
            SiteKind::Collective { kind, .. } => match kind {
                ir::CollectiveKind::Reduce(_) | ir::CollectiveKind::Ballot | ir::CollectiveKind::First => {
                    Shape::UNIFORM
                }
                ir::CollectiveKind::Shuffle => Shape::tested(of(operands[1]).stride().filter(|stride| *stride == 0)),
                _ => Shape::Varying,
            },
            _ => Shape::Varying,
        }
    }
}
