//! Lets each loop that may be [waiting](super::waits) work out whether an iteration was *idle*.
//!
//! An iteration is idle if no atomic of it changed memory, and it stored the same values at the same addresses and left
//! the same state as the one before. Stores and state are compared by a hash. The next iteration is then the same
//! again, unless somebody else changes what it reads. A loop that counts its tries and acts on the count is never idle.
//!
//! A [`SiteKind::Idle`] tells the engine, which alone knows whether anybody else is left.

use ir::{
    Access, AccessId, AccessKind, AtomicKind, Binary, Builder, Compare, Flow, Function, Instruction, Kernel, Op, Phi,
    Root, Site, SiteKind, Type, Value, edit,
};

use super::waits::{self, Wait};

/// Odd, with its bits well spread.
const MIXER: i64 = 0x2545_f491_4f6c_dd1d;

/// What an iteration has done so far: the hash, whether it has worked, and its last poll's access, address and value.
type Trace = [Value; 5];
const AT_START: [(Type, i64); 5] = [(Type::I64, 1), (Type::BOOL, 0), (Type::I32, -1), (Type::I64, 0), (Type::I64, 0)];

pub fn watch(Kernel { functions, sites, accesses, .. }: &mut Kernel) {
    if !accesses.iter().any(|access| access.may_spin) {
        return;
    }
    for function in functions {
        let flow = Flow::of(function);
        for wait in waits::find(function, &flow, sites, accesses) {
            let polls = polls_to_show(function, &wait, sites, accesses);
            let trace = Tracer { sites, accesses, polls }.trace(function, &flow, &wait);
            sites.push(Site::new(SiteKind::Idle, function[wait.latch].location));
            conclude(function, &flow, &wait, trace, sites.len() as u32 - 1);
            edit::hoist_leaves(function);
        }
    }
}

/// A group often hands on what one work-item has polled through a local variable, which says little in a report.
fn polls_to_show(function: &Function, wait: &Wait, sites: &[Site], accesses: &[Access]) -> Vec<AccessId> {
    let instructions = wait.blocks().flat_map(|block| &function[block].instructions);
    let sites =
        instructions.filter_map(|it| if let Op::Site(site, _) = it.op { sites.get(site as usize) } else { None });
    let polls = sites.flat_map(|site| site.kind.accesses()).filter(|id| accesses[*id as usize].may_spin);
    let (local, others): (Vec<_>, Vec<_>) =
        polls.partition(|id| matches!(accesses[*id as usize].fixed_root(), Some(Root::Local(_))));
    if others.is_empty() { local } else { others }
}

/// Compares the iteration with the one before, and counts the idle ones in a row.
fn conclude(function: &mut Function, flow: &Flow, wait: &Wait, [hash, worked, poll @ ..]: Trace, site: u32) {
    let [last_hash, last_streak] = [Type::I64, Type::I32].map(|ty| function.new_value(ty));
    let b = &mut Builder { location: function[wait.latch].location, function, block: wait.latch };
    let hash = wait.state.iter().fold(hash, |hash, value| mixed(b, hash, *value));
    let (repeats, rested) = (b.compare(Compare::Eq, hash, last_hash), b.not(worked));
    let is_idle = b.binary(Binary::And, repeats, rested);
    let (longer, none) = (b.binary_with(Binary::Add, last_streak, 1), b.constant(Type::I32, 0));
    let streak = b.select(is_idle, longer, none);
    b.effect(Op::Site(site, [&[is_idle, streak], &poll[..]].concat()));
    b.block = flow.dominator(wait.header);
    for (result, next) in [(last_hash, hash), (last_streak, streak)] {
        let incoming = vec![(b.block, b.constant(b.type_of(result), 0)), (wait.latch, next)];
        b.function[wait.header].phis.push(Phi { result, incoming });
    }
}

struct Tracer<'a> {
    sites: &'a [Site],
    accesses: &'a [Access],
    polls: Vec<AccessId>,
}

impl Tracer<'_> {
    /// Carries a trace through the loop's blocks, and gives that at its latch.
    fn trace(&self, function: &mut Function, flow: &Flow, wait: &Wait) -> Trace {
        let (mut leaving, mut joins) = (Vec::<Trace>::new(), Vec::new());
        let position = |block: ir::BlockId| block.index() - wait.header.index();
        for block in wait.blocks() {
            let instructions = function[block].instructions.clone();
            let b = &mut Builder::new(function, block);
            let entering = match flow.predecessors[block.index()][..] {
                _ if block == wait.header => AT_START.map(|(ty, bits)| b.constant(ty, bits)),
                [only] => leaving[position(only)],
                _ => joins.push_mut((block, AT_START.map(|(ty, _)| b.function.new_value(ty)))).1,
            };
            leaving.push(instructions.iter().fold(entering, |trace, instruction| self.after(b, trace, instruction)));
        }
        for (block, results) in joins {
            for (part, result) in results.into_iter().enumerate() {
                let from = flow.predecessors[block.index()].iter();
                let incoming = from.map(|from| (*from, leaving[position(*from)][part])).collect();
                function[block].phis.push(Phi { result, incoming });
            }
        }
        leaving[position(wait.latch)]
    }

    fn after(&self, b: &mut Builder, trace: Trace, instruction: &Instruction) -> Trace {
        let Op::Site(site, operands) = &instruction.op else { return trace };
        let ([mut hash, mut worked, mut access, mut address, mut seen], results) = (trace, &instruction.results);
        match self.sites[*site as usize].kind {
            ref kind if waits::is_work(kind, self.accesses) => worked = b.constant(Type::BOOL, -1),
            SiteKind::Store(_) => hash = operands[1..].iter().fold(hash, |hash, value| mixed(b, hash, *value)),
            SiteKind::Load(id) | SiteKind::Atomic(id) => {
                if let AccessKind::Atomic { kind, .. } = self.accesses[id as usize].kind
                    && let Some(changed) = changes(b, kind, results[0], &operands[2..])
                {
                    worked = b.binary(Binary::Or, worked, changed);
                }
                if self.polls.contains(&id) {
                    (access, address, seen) =
                        (b.constant(Type::I32, id.into()), word(b, operands[1]), word(b, results[0]));
                }
            }
            _ => {}
        }
        [hash, worked, access, address, seen]
    }
}

/// Whether an atomic that has found `old` left something else there. A load cannot.
fn changes(b: &mut Builder, kind: AtomicKind, old: Value, operands: &[Value]) -> Option<Value> {
    let is_float = b.type_of(old).is_float();
    let [old, given] = [old, *operands.first()?].map(|value| b.reinterpret(value, b.type_of(value).as_int()));
    let new = match kind {
        AtomicKind::Update(_) if is_float => return Some(b.constant(Type::BOOL, -1)),
        AtomicKind::Update(operation) => b.binary(operation.on_integers(), old, given),
        AtomicKind::CompareExchange(_) => {
            let expected = b.reinterpret(operands[1], b.type_of(old));
            let succeeds = b.compare(Compare::Eq, old, expected);
            b.select(succeeds, given, old)
        }
        AtomicKind::Load | AtomicKind::Store | AtomicKind::Exchange => given,
    };
    Some(b.compare(Compare::Ne, old, new))
}

/// The bits of a value, as 64.
fn word(b: &mut Builder, value: Value) -> Value {
    let bits = b.reinterpret(value, b.type_of(value).as_int());
    b.resize(bits, Type::I64)
}

fn mixed(b: &mut Builder, hash: Value, value: Value) -> Value {
    let value = word(b, value);
    let both = b.binary(Binary::Xor, hash, value);
    let spread = b.binary_with(Binary::Mul, both, MIXER);
    let high = b.binary_with(Binary::LShr, spread, 32);
    b.binary(Binary::Xor, spread, high)
}
