//! Shows the race detector only what is used of a load.
//!
//! An optimiser loads a value before it knows that it is needed, and compilers load a whole vector for one component.
//! Neither is a race of the program. Such a load keeps its other checks, and gets *witnesses*: loads of the elements
//! that are used, at the places and under the conditions of their uses. Only those are watched.
//!
//! A witness must mean what the load did. So if anything that orders accesses, or a write to the same memory, can come
//! between the two, it stays right behind the load. A load of which nothing is used is one that the source asked for.

use std::ops::Range;

use ir::{Access, Binary, BlockId, Builder, Flow, Function, Instruction, Kernel, Op, Root, Site, SiteKind, Terminator};
use ir::{Type, Value, Witnesses};
use rustc_hash::{FxHashMap, FxHashSet};

use super::uses::{self, Point, Use};
use crate::flow::order_blocks;

/// A load that would need more is watched as it is.
const MOST_WITNESSES: usize = 8;
/// A use that is more blocks away is taken to be behind a barrier.
const LONGEST_SEARCH: usize = 64;

struct Witness {
    /// The load's.
    operands: Vec<Value>,
    access: Access,
    elements: Range<u32>,
    guards: Vec<(Value, bool)>,
}

/// Needs sites, and nothing unused.
pub fn place(Kernel { functions, sites, accesses, .. }: &mut Kernel) {
    for function in functions {
        let flow = Flow::of(function);
        let uses = uses::find(function, sites, &flow);
        let mut witnesses = FxHashMap::<Point, Vec<Witness>>::default();
        for block in function.block_ids() {
            for (number, instruction) in function[block].instructions.iter().enumerate() {
                let Op::Site(site, operands) = &instruction.op else { continue };
                let SiteKind::Load(id) = sites[*site as usize].kind else { continue };
                let load = Load {
                    function,
                    flow: &flow,
                    sites,
                    accesses,
                    id,
                    after: Point { block, instruction: number + 1 },
                };
                for (elements, Use { at, guards }) in load.parts(instruction, &uses) {
                    let access = &mut accesses[id as usize];
                    let own = Access { has_witnesses: false, is_witness: true, ..access.clone() };
                    access.has_witnesses = true;
                    let witness =
                        Witness { operands: operands.clone(), access: own, elements, guards: guards.to_vec() };
                    witnesses.entry(at).or_default().push(witness);
                }
            }
        }
        let blocks = function.blocks.len();
        function.block_ids().for_each(|block| insert(function, block, &mut witnesses, sites, accesses));
        if function.blocks.len() > blocks {
            order_blocks(function);
        }
    }
}

struct Load<'a> {
    function: &'a Function,
    flow: &'a Flow,
    sites: &'a [Site],
    accesses: &'a [Access],
    id: ir::AccessId,
    after: Point,
}

impl Load<'_> {
    /// The runs of elements that are used alike, each with each of its uses. None if it needs no witnesses.
    fn parts(&self, instruction: &Instruction, uses: &[Vec<Use>]) -> Vec<(Range<u32>, Use)> {
        let (access, at_once) = (&self.accesses[self.id as usize], vec![Use::at(self.after)]);
        let is_unshared = access.roots.iter().all(|root| matches!(root, Root::Private(_) | Root::ArgumentBlock));
        if is_unshared || access.may_spin || access.seeds_exchange {
            return Vec::new();
        }
        let of_element = |result: &Value| match &uses[result.index()] {
            later if later.iter().all(|usage| self.is_undisturbed_until(usage.at)) => later,
            _ => &at_once,
        };
        let elements = Vec::from_iter(instruction.results.iter().map(of_element));
        let (mut parts, mut first) = (Vec::new(), 0);
        for run in elements.chunk_by(|one, next| one == next) {
            let end = first + run.len() as u32;
            parts.extend(run[0].iter().map(|usage| (first..end, usage.clone())));
            first = end;
        }
        if parts.len() > MOST_WITNESSES || elements.iter().all(|uses| **uses == at_once) { Vec::new() } else { parts }
    }

    fn is_undisturbed_until(&self, until: Point) -> bool {
        let (mut waiting, mut seen) = (vec![until], FxHashSet::default());
        while let Some(Point { block, instruction: end }) = waiting.pop() {
            let is_home = block == self.after.block;
            let between = &self.function[block].instructions[if is_home { self.after.instruction } else { 0 }..end];
            if seen.len() > LONGEST_SEARCH || between.iter().any(|instruction| self.disturbs(&instruction.op)) {
                return false;
            }
            let earlier = self.flow.predecessors[block.index()].iter().filter(|from| !is_home && seen.insert(**from));
            waiting.extend(earlier.map(|&block| Point { block, instruction: self.function[block].instructions.len() }));
        }
        true
    }

    fn disturbs(&self, op: &Op) -> bool {
        let Op::Site(site, _) = op else { return false };
        let (kind, own) = (&self.sites[*site as usize].kind, &self.accesses[self.id as usize].roots);
        let is_own = |root: &Root| *root == Root::Unknown || own.contains(&Root::Unknown) || own.contains(root);
        let overwrites = |access: &Access| access.writes() && access.roots.iter().any(is_own);
        matches!(kind, SiteKind::Atomic(_) | SiteKind::Fence(_) | SiteKind::Enter(_))
            || kind.gathers().is_some()
            || kind.accesses().any(|id| overwrites(&self.accesses[id as usize]))
    }
}

fn insert(
    function: &mut Function,
    block: BlockId,
    witnesses: &mut FxHashMap<Point, Vec<Witness>>,
    sites: &mut Vec<Site>,
    accesses: &mut Vec<Access>,
) {
    let mut old = std::mem::take(&mut function[block].instructions).into_iter();
    let (terminator, location) = (function[block].terminator.clone(), function[block].location);
    let builder = &mut Builder::new(function, block);
    for instruction in 0..=old.len() {
        for witness in witnesses.remove(&Point { block, instruction }).unwrap_or_default() {
            builder.location = witness.access.location;
            guarded(builder, &witness.guards.clone(), |builder| read(builder, witness, sites, accesses));
        }
        builder.function[builder.block].instructions.extend(old.next());
    }
    let last = builder.block;
    for successor in terminator.successors() {
        let edges = function[successor].phis.iter_mut().flat_map(|phi| &mut phi.incoming);
        edges.filter(|(from, _)| *from == block).for_each(|(from, _)| *from = last);
    }
    (function[last].terminator, function[last].location) = (terminator, location);
}

fn guarded(builder: &mut Builder, guards: &[(Value, bool)], build: impl FnOnce(&mut Builder)) {
    let conditions =
        Vec::from_iter(guards.iter().map(|&(guard, holds)| if holds { guard } else { builder.not(guard) }));
    let Some(condition) = conditions.into_iter().reduce(|a, b| builder.binary(Binary::And, a, b)) else {
        return build(builder);
    };
    let [then, otherwise] = [(); 2].map(|()| builder.function.new_block());
    builder.function[builder.block].terminator = Terminator::Branch { condition, then, otherwise };
    builder.function[then].terminator = Terminator::Jump(otherwise);
    builder.block = then;
    build(builder);
    builder.block = otherwise;
}

fn read(builder: &mut Builder, witness: Witness, sites: &mut Vec<Site>, accesses: &mut Vec<Access>) {
    let Witness { mut operands, access, elements, .. } = witness;
    let (offset, types) = (elements.start * access.element.bytes(), vec![access.element; elements.len()]);
    operands[1] = builder.offset_by(operands[1], offset.into());
    sites.push(Site::new(SiteKind::Load(accesses.len() as ir::AccessId), access.location));
    accesses.push(Access {
        count: elements.len() as u32,
        align: 1 << (access.align | offset).trailing_zeros(),
        ..access
    });
    builder.values(Op::Site(sites.len() as u32 - 1, operands), types);
}

/// Removes the witnesses and their conditions, for a launch that watches none.
pub fn drop_unless(are_watched: bool, Kernel { functions, sites, accesses, .. }: &mut Kernel) {
    for function in functions.iter_mut().filter(|_| !are_watched) {
        let witnesses = Witnesses::of(function, sites, accesses);
        for block in function.block_ids() {
            function[block].instructions.retain(|instruction| !witnesses.includes(&instruction.op));
            if witnesses.is_guard(block) {
                let never = Builder::new(function, block).constant(Type::BOOL, 0);
                function[block].terminator.operands_mut()[0] = never;
            }
        }
    }
}
