//! Finds what the marked accesses depend on: their addresses, the branches that lead to them, the writes to variables
//! that those read, and the barriers that order them.

use ir::{BlockId, Instruction, Op, Root, Scope, SiteKind, Terminator, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use super::doubt::Doubt;
use super::slicer::{Sight, Slicer, is_variable};
use crate::Prepared;

pub struct Relevance {
    /// By value.
    pub values: Vec<bool>,
    /// By site: whether it has to run as it does in the kernel. A marked one may not have to.
    pub sites: Vec<bool>,
    /// By block: whether it matters which way its terminator goes.
    pub branches: Vec<bool>,
}

#[derive(Clone, Copy)]
enum Need<'a> {
    Value(Value),
    /// That it runs when it does in the kernel.
    Block(BlockId),
    Branch(BlockId),
    Instruction(BlockId, &'a Instruction),
    Phi(&'a ir::Phi),
    Variable(Root),
}

impl Relevance {
    /// There is none if they depend on something in doubt, other than a branch of which a slice can take both arms.
    pub fn of(prepared: &Prepared, slicer: &Slicer, marks: &[bool], doubt: &Doubt, sight: Sight) -> Option<Relevance> {
        let Slicer { function, control } = slicer;
        let mut relevance = Relevance {
            values: vec![false; function.types.len()],
            sites: vec![false; prepared.sites.len()],
            branches: vec![false; function.blocks.len()],
        };
        let Index { definitions, mut writes } = Index::of(prepared, slicer);
        let (mut needs, mut blocks) = (first_needs(prepared, slicer, marks, doubt, sight), FxHashSet::default());
        while let Some(need) = needs.pop() {
            match need {
                Need::Value(value) if doubt.has(value) => return None,
                Need::Value(value) if !std::mem::replace(&mut relevance.values[value.index()], true) => {
                    needs.extend(definitions[value.index()]);
                }
                Need::Block(block) if blocks.insert(block) => {
                    needs.extend(control.deciders(block).iter().copied().map(Need::Branch));
                }
                Need::Branch(block) if !std::mem::replace(&mut relevance.branches[block.index()], true) => {
                    needs.push(Need::Block(block));
                    if let Terminator::Branch { condition, .. } = function[block].terminator
                        && (sight == Sight::Launch || !doubt.has(condition))
                    {
                        needs.push(Need::Value(condition));
                    }
                }
                Need::Phi(phi) => {
                    needs.extend(phi.incoming.iter().flat_map(|&(from, it)| [Need::Branch(from), Need::Value(it)]));
                }
                Need::Instruction(block, Instruction { op, .. }) => {
                    needs.extend(op.operands().into_iter().map(Need::Value).chain([Need::Block(block)]));
                    let Op::Site(site, _) = *op else { continue };
                    relevance.sites[site as usize] = true;
                    let accesses = prepared.sites[site as usize].kind.accesses();
                    let reads = accesses.map(|id| &prepared.accesses[id as usize]).filter(|access| access.reads());
                    needs.extend(reads.flat_map(|access| &access.roots).copied().map(Need::Variable));
                }
                Need::Variable(root) => needs.extend(writes.remove(&root).into_iter().flatten()),
                Need::Value(_) | Need::Block(_) | Need::Branch(_) => {}
            }
        }
        let barriers = function.positioned().filter_map(|(at, instruction)| match instruction.op {
            Op::Site(site, _) if is_rehearsed(&prepared.sites[site as usize].kind, at.block, doubt, sight) => {
                Some(site)
            }
            _ => None,
        });
        barriers.for_each(|site| relevance.sites[site as usize] = true);
        Some(relevance)
    }
}

/// A slice may leave any barrier out, since that only makes it more suspect. It must not pass one that the kernel
/// skips.
fn is_rehearsed(kind: &SiteKind, block: BlockId, doubt: &Doubt, sight: Sight) -> bool {
    matches!(kind, SiteKind::Barrier { group, .. } if *group <= Scope::WorkGroup)
        && sight == Sight::AnyGroup
        && doubt.leads_to_mark[block.index()]
        && !doubt.blocks[block.index()]
}

fn first_needs<'a>(prepared: &Prepared, slicer: &Slicer, marks: &[bool], doubt: &Doubt, sight: Sight) -> Vec<Need<'a>> {
    let mut needs = Vec::new();
    for (at, instruction) in slicer.function.positioned() {
        let Op::Site(site, operands) = &instruction.op else { continue };
        let kind = &prepared.sites[*site as usize].kind;
        let orders = sight == Sight::Launch && kind.gathers().is_some() && doubt.leads_to_mark[at.block.index()];
        if marks[*site as usize] {
            let is_bulk = matches!(kind, SiteKind::Copy { .. } | SiteKind::Fill(_));
            needs.extend(operands[..if is_bulk { operands.len() } else { 2 }].iter().copied().map(Need::Value));
        }
        if marks[*site as usize] || orders || is_rehearsed(kind, at.block, doubt, sight) {
            needs.push(Need::Block(at.block));
        }
    }
    needs
}

struct Index<'a> {
    /// By value.
    definitions: Vec<Option<Need<'a>>>,
    /// By variable.
    writes: FxHashMap<Root, Vec<Need<'a>>>,
}

impl<'a> Index<'a> {
    fn of(prepared: &Prepared, Slicer { function, .. }: &'a Slicer) -> Index<'a> {
        let mut index = Index { definitions: vec![None; function.types.len()], writes: FxHashMap::default() };
        for phi in function.blocks.iter().flat_map(|block| &block.phis) {
            index.definitions[phi.result.index()] = Some(Need::Phi(phi));
        }
        for (at, instruction) in function.positioned() {
            let need = Need::Instruction(at.block, instruction);
            instruction.results.iter().for_each(|result| index.definitions[result.index()] = Some(need));
            let Op::Site(site, _) = instruction.op else { continue };
            let accesses = prepared.sites[site as usize].kind.accesses().map(|id| &prepared.accesses[id as usize]);
            for root in accesses.filter(|access| access.writes()).flat_map(|access| &access.roots) {
                if is_variable(prepared, *root) {
                    index.writes.entry(*root).or_default().push(need);
                }
            }
        }
        index
    }
}
