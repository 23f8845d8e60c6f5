//! Finds the values that may hold unwritten bits, so that only they get shadows.

use ir::image::Step;
use ir::{Binary, Cast, CollectiveKind, Function, Holds, Op, Service, Site, SiteKind, Source, Value, Variable};

const MOST_SOURCES: usize = 12;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Taint {
    /// Empty for a value that is always written.
    pub sources: Vec<Source>,
    /// Some bits may be unwritten and others not.
    pub partial: bool,
    /// The unwritten bits may have been through arithmetic, or be those of a scalar that was never set.
    pub computed: bool,
}

impl Taint {
    pub fn is_clean(&self) -> bool {
        self.sources.is_empty()
    }

    pub fn absorb(&mut self, other: &Taint) {
        for source in &other.sources {
            if self.sources.len() < MOST_SOURCES && !self.sources.contains(source) {
                self.sources.push(*source);
            }
        }
        self.partial |= other.partial;
        self.computed |= other.computed;
    }
}

/// Whether an operation only moves bits, so that storing its result is still a copy.
pub fn only_moves(op: &Op) -> bool {
    use Binary::{AShr, And, LShr, Or, Shl, Xor};
    use Cast::{Bits, IntToPtr, PtrToInt, SignExtend, Truncate, ZeroExtend};
    matches!(
        op,
        Op::Select(..)
            | Op::Binary(And | Or | Xor | Shl | LShr | AShr, ..)
            | Op::Cast(Bits | IntToPtr | PtrToInt | SignExtend | Truncate | ZeroExtend, _)
    )
}

pub fn find(function: &Function, sites: &[Site], variables: &[Variable], tracked_loads: &[bool]) -> Vec<Taint> {
    let mut taints = vec![Taint::default(); function.types.len()];
    let mut changed = true;
    while std::mem::take(&mut changed) {
        let mut grow = |taints: &mut [Taint], value: Value, by: &Taint| {
            let before = taints[value.index()].clone();
            taints[value.index()].absorb(by);
            taints[value.index()].partial &= function.type_of(value).bits() > 1;
            changed |= taints[value.index()] != before;
        };
        for block in &function.blocks {
            for phi in &block.phis {
                let joined = union(&taints, phi.incoming.iter().map(|(_, value)| *value));
                grow(&mut taints, phi.result, &joined);
            }
            for instruction in &block.instructions {
                let taint = of_result(&instruction.op, &taints, sites, variables, tracked_loads);
                if !taint.is_clean() {
                    instruction.results.iter().for_each(|result| grow(&mut taints, *result, &taint));
                }
            }
        }
    }
    taints
}

pub fn union(taints: &[Taint], values: impl IntoIterator<Item = Value>) -> Taint {
    let mut all = Taint::default();
    values.into_iter().for_each(|value| all.absorb(&taints[value.index()]));
    all
}

fn of_result(op: &Op, taints: &[Taint], sites: &[Site], variables: &[Variable], tracked_loads: &[bool]) -> Taint {
    let inputs = union(taints, op.operands());
    match op {
        Op::Undefined(variable) => {
            let holds = variables[variable.index()].holds;
            let computed = matches!(holds, Holds::Scalar | Holds::Result);
            Taint { sources: vec![Source::Variable(*variable)], partial: false, computed }
        }
        Op::Site(site, _) => match sites[*site as usize].kind {
            SiteKind::Load(access) if tracked_loads[access as usize] => {
                Taint { sources: vec![Source::Load(access)], partial: true, computed: true }
            }
            SiteKind::Collective { kind, .. } => Taint {
                partial: true,
                computed: !matches!(kind, CollectiveKind::Shuffle | CollectiveKind::First),
                ..inputs
            },
            SiteKind::Service { service: Service::Image(Step::Decode | Step::Encode), .. } => {
                Taint { partial: true, ..inputs }
            }
            _ => Taint::default(),
        },
        Op::Call(..) => Taint::default(),
        Op::Select(condition, a, b) => {
            let decided = !taints[condition.index()].is_clean();
            Taint {
                partial: decided || union(taints, [*a, *b]).partial,
                computed: inputs.computed || decided,
                ..inputs
            }
        }
        Op::Cast(Cast::Bits | Cast::IntToPtr | Cast::PtrToInt | Cast::Truncate | Cast::SignExtend, _) => inputs,
        Op::Binary(Binary::Xor, ..) => inputs,
        _ if only_moves(op) => Taint { partial: true, ..inputs },
        Op::Binary(Binary::Add | Binary::Sub | Binary::Mul, ..) => Taint { computed: true, ..inputs },
        _ => Taint { partial: false, computed: true, ..inputs },
    }
}
