//! The scopes, orders and fence flags of atomics, fences and barriers.
//!
//! `ir` has these only as constants. An operand that is computed becomes a branch among the forms that the race
//! detector tells apart, so each work-item synchronises by the value that it really has. The device's scope and the
//! system's are one form, and so are sequential consistency and acquire with release.

use ir::{Binary, Compare, Fence, Order, Phi, Scope, Terminator, Value};
use spirv::MemorySemantics as Semantics;

use super::call::Call;
use super::lifter::Lifter;
use super::scalars::{Leaves, scalar_at};
use crate::error::{Result, unsupported};

const BOTH_WAYS: Semantics = Semantics::ACQUIRE_RELEASE.union(Semantics::SEQUENTIALLY_CONSISTENT);
const ACQUIRES: Semantics = BOTH_WAYS.union(Semantics::ACQUIRE);
const RELEASES: Semantics = BOTH_WAYS.union(Semantics::RELEASE);
/// Local and global memory.
const MEMORIES: [Semantics; 2] = [Semantics::WORKGROUP_MEMORY, Semantics::CROSS_WORKGROUP_MEMORY];
const ALL_MEMORY: Semantics = MEMORIES[0].union(MEMORIES[1]).union(Semantics::IMAGE_MEMORY);

/// What an operand can stand for: the first case whose condition holds, or else `otherwise`.
pub struct Forms<T> {
    cases: Vec<(Value, T)>,
    otherwise: T,
}

impl<T> Forms<T> {
    pub fn only(form: T) -> Forms<T> {
        Forms { cases: Vec::new(), otherwise: form }
    }
}

/// What an operation does to memory, and so which halves of an order mean something for it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    Reads,
    Writes,
    Both,
}

fn scope(constant: Option<i64>) -> Scope {
    match constant.and_then(|number| spirv::Scope::from_u32(number as u32)) {
        Some(spirv::Scope::Invocation) => Scope::WorkItem,
        Some(spirv::Scope::Subgroup) => Scope::SubGroup,
        Some(spirv::Scope::Workgroup) => Scope::WorkGroup,
        Some(spirv::Scope::Device) => Scope::Device,
        _ => Scope::System,
    }
}

/// The group that an operation's first operand names.
pub fn group(call: &Call) -> Result<Scope> {
    match scope(call.constant(0)) {
        group @ (Scope::SubGroup | Scope::WorkGroup) => Ok(group),
        _ => unsupported("a group operation or a barrier of other than a work-group or a sub-group"),
    }
}

fn semantics(constant: Option<i64>) -> Semantics {
    constant.map_or(Semantics::all(), |bits| Semantics::from_bits_retain(bits as u32))
}

fn order(flags: Semantics) -> Order {
    match (flags.intersects(ACQUIRES), flags.intersects(RELEASES)) {
        _ if flags.contains(Semantics::SEQUENTIALLY_CONSISTENT) => Order::Sequential,
        (true, true) => Order::AcquireRelease,
        (true, false) => Order::Acquire,
        (false, true) => Order::Release,
        (false, false) => Order::Relaxed,
    }
}

/// From a scope and the semantics after it. What is not constant has its strongest form here.
pub fn strongest_fence(call: &Call, first: usize) -> Fence {
    let flags = semantics(call.constant(first + 1));
    Fence {
        order: order(flags),
        scope: scope(call.constant(first)),
        local: flags.contains(Semantics::WORKGROUP_MEMORY),
        global: flags.contains(Semantics::CROSS_WORKGROUP_MEMORY),
    }
}

impl Lifter<'_, '_> {
    pub(super) fn scopes(&mut self, call: &Call, operand: usize) -> Result<Forms<Scope>> {
        if let Some(constant) = call.constant(operand) {
            return Ok(Forms::only(scope(Some(constant))));
        }
        let given = scalar_at(call.operands, operand)?;
        let narrower = [spirv::Scope::Invocation, spirv::Scope::Subgroup, spirv::Scope::Workgroup];
        let case = |one| (self.b.compare_with(Compare::Eq, given, one as i64), scope(Some(one as i64)));
        Ok(Forms { cases: narrower.map(case).into(), otherwise: Scope::System })
    }

    pub(super) fn orders(&mut self, call: &Call, operand: usize, direction: Direction) -> Result<Forms<Order>> {
        if let Some(constant) = call.constant(operand) {
            return Ok(Forms::only(order(semantics(Some(constant)))));
        }
        let [both, acquires, releases] = self.test_flags(call, operand, [ACQUIRES, RELEASES])?;
        let cases = match direction {
            Direction::Reads => vec![(acquires, Order::Acquire)],
            Direction::Writes => vec![(releases, Order::Release)],
            Direction::Both => {
                vec![(both, Order::AcquireRelease), (acquires, Order::Acquire), (releases, Order::Release)]
            }
        };
        Ok(Forms { cases, otherwise: Order::Relaxed })
    }

    /// Whether local, and whether global memory is fenced.
    pub(super) fn memories(&mut self, call: &Call, operand: usize) -> Result<Forms<[bool; 2]>> {
        if let Some(constant) = call.constant(operand) {
            return Ok(Forms::only(MEMORIES.map(|flag| semantics(Some(constant)).contains(flag))));
        }
        let [both, local, global] = self.test_flags(call, operand, MEMORIES)?;
        let cases = vec![(both, [true; 2]), (local, [true, false]), (global, [false, true])];
        Ok(Forms { cases, otherwise: [false; 2] })
    }

    /// Whether local memory is all that is fenced.
    pub(super) fn only_local(&mut self, call: &Call, operand: usize) -> Result<Forms<bool>> {
        if let Some(constant) = call.constant(operand) {
            return Ok(Forms::only(semantics(Some(constant)) & ALL_MEMORY == MEMORIES[0]));
        }
        let named = self.b.binary_with(Binary::And, scalar_at(call.operands, operand)?, ALL_MEMORY.bits().into());
        let is_local = self.b.compare_with(Compare::Eq, named, MEMORIES[0].bits().into());
        Ok(Forms { cases: vec![(is_local, true)], otherwise: false })
    }

    /// Whether an operand has some flag of both sets, of the first, and of the second.
    fn test_flags(&mut self, call: &Call, operand: usize, sets: [Semantics; 2]) -> Result<[Value; 3]> {
        let (b, given) = (&mut self.b, scalar_at(call.operands, operand)?);
        let [first, second] = sets.map(|set| {
            let common = b.binary_with(Binary::And, given, set.bits().into());
            b.compare_with(Compare::Ne, common, 0)
        });
        Ok([b.binary(Binary::And, first, second), first, second])
    }

    /// Builds `then` for each form, and gives what it gives for the one that holds.
    pub(super) fn among<T: Copy>(&mut self, forms: &Forms<T>, then: impl Fn(&mut Self, T) -> Leaves) -> Leaves {
        if forms.cases.is_empty() {
            return then(self, forms.otherwise);
        }
        let (after, mut arms) = (self.b.function.new_block(), Vec::new());
        let mut arm = |lifter: &mut Self, form: T| {
            let values = then(lifter, form);
            lifter.terminate(Terminator::Jump(after));
            arms.push((lifter.b.block, values));
        };
        for &(condition, form) in &forms.cases {
            let [inside, otherwise] = [(); 2].map(|()| self.b.function.new_block());
            self.terminate(Terminator::Branch { condition, then: inside, otherwise });
            self.b.block = inside;
            arm(self, form);
            self.b.block = otherwise;
        }
        arm(self, forms.otherwise);
        self.b.block = after;
        let function = &mut *self.b.function;
        let join = |(number, first): (usize, &Value)| {
            let result = function.new_value(function.type_of(*first));
            let incoming = arms.iter().map(|(block, values)| (*block, values[number])).collect();
            function[after].phis.push(Phi { result, incoming });
            result
        };
        arms[0].1.iter().enumerate().map(join).collect()
    }
}
