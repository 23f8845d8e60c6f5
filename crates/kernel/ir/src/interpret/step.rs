//! An instruction that is not pure, said in one way for an operation and for the site that it becomes.

use super::call::Call;
use super::memory::Place;
use crate::scalar::Bits;
use crate::{
    AccessKind, AtomicKind, Callee, CollectiveKind, Function, FunctionId, Instruction, Kernel, LocationId, Op, Probe,
    Scope, Service, Site, SiteKind, Tag, Type, Use, Value, VariableId,
};

pub struct Step<'k> {
    pub action: Action<'k>,
    /// Where its first operands point.
    pub places: Vec<Place>,
    /// Its other operands.
    pub bits: Vec<Bits>,
    pub operand_types: Vec<Type>,
    pub result_types: Vec<Type>,
    pub location: Option<LocationId>,
}

#[derive(Clone, Copy)]
pub enum Action<'k> {
    /// Fences, and the sites at which an engine only looks around.
    Nothing,
    /// Without a callee, the first operand points to it.
    Call(Option<FunctionId>),
    /// A barrier has no kind.
    Meet {
        group: Scope,
        partial: bool,
        kind: Option<CollectiveKind>,
    },
    Declare(VariableId),
    Clock,
    Image,
    Effect(Effect<'k>),
}

/// What needs only memory.
#[derive(Clone, Copy)]
pub enum Effect<'k> {
    /// That many elements.
    Load(usize),
    Store(usize),
    Atomic(AtomicKind),
    Copy,
    Fill,
    Probe(&'k Probe),
    Unwritten(Use),
    Print,
}

impl<'k> Step<'k> {
    pub fn of(kernel: &'k Kernel, call: &Call, instruction: &'k Instruction) -> Step<'k> {
        let action = match instruction.op {
            Op::Site(site, _) => of_site(kernel, &kernel.sites[site as usize].kind),
            _ => of_op(instruction),
        };
        let addresses = match action {
            Action::Effect(Effect::Copy) => 2,
            Action::Effect(Effect::Load(_) | Effect::Store(_) | Effect::Atomic(_) | Effect::Fill) => 1,
            _ => 0,
        };
        // A site has the origin before each address.
        let (operands, each) = (instruction.op.operands(), 1 + usize::from(matches!(instruction.op, Op::Site(..))));
        let (pointers, others) = operands.split_at(addresses * each);
        let place = |pointer: &[Value]| match *pointer {
            [origin, address] => Place { origin: call.bits(origin) as u64, address: call.bits(address) as u64 },
            _ => Place { origin: call.values[pointer[0].index()].origin, address: call.bits(pointer[0]) as u64 },
        };
        let types = |values: &[Value]| values.iter().map(|value| call.function.type_of(*value)).collect();
        let step = Step {
            action,
            places: pointers.chunks(each).map(place).collect(),
            bits: others.iter().map(|value| call.bits(*value)).collect(),
            operand_types: types(others),
            result_types: types(&instruction.results),
            location: instruction.location,
        };
        match instruction.op {
            Op::Site(site, _) if let SiteKind::Undefined { .. } = kernel.sites[site as usize].kind => {
                step.of_origin(kernel, site)
            }
            _ => step,
        }
    }

    /// The use of an undefined value, as the probe that its tag names.
    fn of_origin(mut self, kernel: &'k Kernel, site: u32) -> Step<'k> {
        let [1, tag, ..] = &mut self.bits[..] else { return self };
        let origin = kernel.sites.get(Tag(*tag as u64).site() as usize);
        let Some(Site { kind: SiteKind::Probe { probe, operands }, location, .. }) = origin else { return self };
        *tag = Tag(*tag as u64).at(site).0.into();
        let operand_types = [&[Type::BOOL], &operands[..]].concat();
        Step { action: Action::Effect(Effect::Probe(probe)), operand_types, location: *location, ..self }
    }

    /// Whether a function takes the operands from `first` on, and gives the results.
    pub fn can_call(&self, function: &Function, first: usize) -> bool {
        let parameters = function.parameters.iter().map(|value| function.type_of(*value));
        parameters.eq(self.operand_types[first..].iter().copied()) && function.returns == self.result_types
    }
}

fn of_op(instruction: &Instruction) -> Action<'_> {
    match &instruction.op {
        Op::Load { .. } => Action::Effect(Effect::Load(instruction.results.len())),
        Op::Store { values, .. } => Action::Effect(Effect::Store(values.len())),
        Op::Atomic(atomic) => Action::Effect(Effect::Atomic(atomic.kind)),
        Op::Copy { .. } => Action::Effect(Effect::Copy),
        Op::Fill { .. } => Action::Effect(Effect::Fill),
        Op::Probe(probe, _) => Action::Effect(Effect::Probe(probe)),
        Op::Declare(variable) => Action::Declare(*variable),
        Op::Barrier { group, .. } => Action::Meet { group: *group, partial: false, kind: None },
        Op::Collective(it) => Action::Meet { group: it.group, partial: it.partial, kind: Some(it.kind) },
        Op::Service(service, _) => of_service(service),
        Op::Call(Callee::Direct(callee), _) => Action::Call(Some(*callee)),
        Op::Call(Callee::Indirect(_), _) => Action::Call(None),
        Op::Fence(_) => Action::Nothing,
        pure => unreachable!("{pure:?} is no effect"),
    }
}

fn of_site<'k>(kernel: &Kernel, kind: &'k SiteKind) -> Action<'k> {
    match *kind {
        SiteKind::Load(id) | SiteKind::Store(id) | SiteKind::Atomic(id) => {
            let access = &kernel.accesses[id as usize];
            Action::Effect(match access.kind {
                AccessKind::Read => Effect::Load(access.count as usize),
                AccessKind::Write => Effect::Store(access.count as usize),
                AccessKind::Atomic { kind, .. } => Effect::Atomic(kind),
            })
        }
        SiteKind::Copy { .. } => Action::Effect(Effect::Copy),
        SiteKind::Fill(_) => Action::Effect(Effect::Fill),
        SiteKind::Probe { ref probe, .. } => Action::Effect(Effect::Probe(probe)),
        SiteKind::Unwritten(usage) => Action::Effect(Effect::Unwritten(usage)),
        SiteKind::Declare(variable) => Action::Declare(variable),
        SiteKind::Barrier { group, .. } => Action::Meet { group, partial: false, kind: None },
        SiteKind::Collective { kind, group, partial, .. } => Action::Meet { group, partial, kind: Some(kind) },
        SiteKind::Service { ref service, .. } => of_service(service),
        SiteKind::Fence(_) | SiteKind::Loop | SiteKind::Enter(_) | SiteKind::Leave => Action::Nothing,
        SiteKind::Undefined { .. } | SiteKind::Idle | SiteKind::Progress(_) | SiteKind::Mark { .. } => Action::Nothing,
        SiteKind::Visit { .. } | SiteKind::Sample { .. } => Action::Nothing,
    }
}

fn of_service(service: &Service) -> Action<'static> {
    match service {
        Service::Print => Action::Effect(Effect::Print),
        Service::Image(_) => Action::Image,
        Service::Clock => Action::Clock,
    }
}
