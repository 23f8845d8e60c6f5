//! Turns every effect into a site, and adds the sites that watch calls and loops.

use ir::edit::{self, Definitions};
use ir::{
    Access, AccessId, AccessKind, AtomicKind, Builder, Callee, Flow, Function, Instruction, Kernel, LocationId, Op,
    Root, Site, SiteKind, Type, Value, Variable,
};
use rustc_hash::FxHashSet;

use super::loops;
use super::origins::Origins;
use super::seeds::exchange_seeds;

pub fn place(kernel: &mut Kernel) {
    let Kernel { functions, variables, accesses, sites, .. } = kernel;
    let mut tables = Tables { accesses, sites };
    functions.iter_mut().for_each(|function| place_in(function, variables, &mut tables));
}

struct Tables<'k> {
    accesses: &'k mut Vec<Access>,
    sites: &'k mut Vec<Site>,
}

impl Tables<'_> {
    fn site(&mut self, kind: SiteKind, location: Option<LocationId>, operands: Vec<Value>) -> Op {
        self.sites.push(Site::new(kind, location));
        Op::Site(self.sites.len() as u32 - 1, operands)
    }
}

fn place_in(function: &mut Function, variables: &[Variable], tables: &mut Tables) {
    let origins = Origins::trace(function);
    let origin = origins.carry(function);
    let flow = Flow::of(function);
    let definitions = Definitions::of(function);
    let counted: Vec<bool> =
        function.block_ids().map(|block| loops::closes_counted_loop(function, &definitions, &flow, block)).collect();
    let mut placer = Placer {
        roots: &|pointer| origins.roots(pointer, variables),
        origin: &origin,
        definitions,
        seeds: exchange_seeds(function),
        used: used_values(function),
        flow: &flow,
        tables,
    };
    edit::rewrite(function, |builder, instruction| placer.replace(builder, instruction));
    for header in function.block_ids() {
        for latch in flow.latches(header).into_iter().filter(|latch| !counted[latch.index()]) {
            let location = function[latch].location.or_else(|| last_location(function, header.0..latch.0));
            Builder { function, block: latch, location }.effect(tables.site(SiteKind::Loop, location, Vec::new()));
        }
    }
}

fn last_location(function: &Function, blocks: std::ops::Range<u32>) -> Option<LocationId> {
    let blocks = function.blocks[blocks.start as usize..blocks.end as usize].iter();
    blocks.flat_map(|block| &block.instructions).rev().find_map(|instruction| instruction.location)
}

fn used_values(function: &Function) -> FxHashSet<Value> {
    let mut used: FxHashSet<Value> =
        function.instructions().flat_map(|instruction| instruction.op.operands()).collect();
    for block in &function.blocks {
        used.extend(block.terminator.operands());
        used.extend(block.phis.iter().flat_map(|phi| &phi.incoming).map(|(_, value)| *value));
    }
    used
}

struct Placer<'a, 'k> {
    roots: &'a dyn Fn(Value) -> Vec<Root>,
    origin: &'a dyn Fn(Value) -> Value,
    definitions: Definitions,
    seeds: FxHashSet<Value>,
    used: FxHashSet<Value>,
    flow: &'a Flow,
    tables: &'a mut Tables<'k>,
}

impl Placer<'_, '_> {
    fn replace(&mut self, builder: &mut Builder, instruction: Instruction) {
        let results = &instruction.results;
        let origin = self.origin;
        let at = |address: Value, rest: &[Value]| [&[origin(address), address], rest].concat();
        let polled = self.flow.innermost_loop(builder.block).is_some() && results.iter().any(|r| self.used.contains(r));
        let (kind, operands) = match &instruction.op {
            &Op::Load { address, align, volatile } => {
                let id = self.access(builder, AccessKind::Read, address, results, align);
                let access = &mut self.tables.accesses[id as usize];
                access.may_spin = volatile && polled && !matches!(access.fixed_root(), Some(Root::Private(_)));
                access.seeds_exchange = self.seeds.contains(&results[0]);
                (SiteKind::Load(id), at(address, &[]))
            }
            Op::Store { address, values, align, .. } => (
                SiteKind::Store(self.access(builder, AccessKind::Write, *address, values, *align)),
                at(*address, values),
            ),
            Op::Atomic(atomic) => {
                let value = if atomic.kind == AtomicKind::Store { atomic.operands[0] } else { results[0] };
                let kind = AccessKind::Atomic { kind: atomic.kind, order: atomic.order, scope: atomic.scope };
                let id = self.access(builder, kind, atomic.address, &[value], builder.type_of(value).bytes());
                self.tables.accesses[id as usize].may_spin = polled;
                (SiteKind::Atomic(id), at(atomic.address, &atomic.operands))
            }
            &Op::Copy { to, from, bytes, align } => {
                let kind = SiteKind::Copy {
                    to: self.bulk_access(builder, AccessKind::Write, to, bytes, align),
                    from: self.bulk_access(builder, AccessKind::Read, from, bytes, align),
                };
                (kind, at(to, &at(from, &[bytes])))
            }
            &Op::Fill { to, byte, bytes, align } => {
                (SiteKind::Fill(self.bulk_access(builder, AccessKind::Write, to, bytes, align)), at(to, &[byte, bytes]))
            }
            Op::Declare(variable) => (SiteKind::Declare(*variable), Vec::new()),
            Op::Fence(fence) => (SiteKind::Fence(*fence), Vec::new()),
            &Op::Barrier { group, fence } => (SiteKind::Barrier { group, fence }, Vec::new()),
            &Op::Collective(ir::Collective { kind, group, partial, orders, value, source }) => {
                let source = source.unwrap_or_else(|| builder.constant(Type::I32, 0));
                if builder.type_of(value) == Type::BOOL && kind != ir::CollectiveKind::Ballot {
                    let (ty, word) = (Type::I32, builder.resize(value, Type::I32));
                    let op = self.tables.site(
                        SiteKind::Collective { kind, group, partial, orders, ty },
                        builder.location,
                        vec![word, source],
                    );
                    let answer = builder.value(op, ty);
                    return builder.define(Op::Cast(ir::Cast::Truncate, answer), instruction.results);
                }
                (SiteKind::Collective { kind, group, partial, orders, ty: builder.type_of(value) }, vec![value, source])
            }
            Op::Service(service, values) => {
                let operands = values.iter().map(|value| builder.type_of(*value)).collect();
                (SiteKind::Service { service: service.clone(), operands }, values.clone())
            }
            &Op::Call(Callee::Direct(callee), _) => {
                builder.effect(self.tables.site(SiteKind::Enter(callee), builder.location, Vec::new()));
                edit::keep(builder, instruction);
                return builder.effect(self.tables.site(SiteKind::Leave, builder.location, Vec::new()));
            }
            Op::Probe(probe, values) => {
                let operands = values[1..].iter().map(|value| builder.type_of(*value)).collect();
                (SiteKind::Probe { probe: probe.clone(), operands }, values.clone())
            }
            _ => return edit::keep(builder, instruction),
        };
        builder.define(self.tables.site(kind, builder.location, operands), instruction.results);
    }

    fn access(
        &mut self,
        builder: &Builder,
        kind: AccessKind,
        address: Value,
        values: &[Value],
        align: u32,
    ) -> AccessId {
        self.tables.accesses.push(Access {
            kind,
            roots: (self.roots)(address),
            element: values.first().map_or(Type::I8, |value| builder.type_of(*value)),
            count: values.len() as u32,
            align: align.max(1),
            location: builder.location,
            may_spin: false,
            seeds_exchange: false,
            has_witnesses: false,
            is_witness: false,
        });
        self.tables.accesses.len() as AccessId - 1
    }

    /// Its element is the largest that the length is known to be a multiple of.
    fn bulk_access(&mut self, builder: &Builder, kind: AccessKind, at: Value, bytes: Value, align: u32) -> AccessId {
        let id = self.access(builder, kind, at, &[], align);
        let zeros = self.definitions.constant(bytes).map_or(0, |bytes| bytes.trailing_zeros().min(3));
        self.tables.accesses[id as usize].element = Type::Int(8 << zeros);
        id
    }
}
