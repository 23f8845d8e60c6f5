//! Which loads a site's operands can come from, for telling what follows from an access that was skipped.
//!
//! Values are followed back through operations and phis, and through private and local memory from any store there.
//! Calls are not followed, and neither is control, but for the branch before a probe whose condition is a constant.

use ir::{AccessId, Flow, Op, Root, Terminator, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::Prepared;

/// Of a kernel's entry function.
pub struct Feeders {
    /// By value.
    sources: Vec<Source>,
    /// By site. Of an access, those that make its address come first.
    operands: FxHashMap<u32, Vec<Value>>,
    /// What is stored to each private or local variable.
    stored: FxHashMap<Root, Vec<Value>>,
}

#[derive(Clone)]
enum Source {
    Values(Vec<Value>),
    Load(AccessId),
}

/// A load that feeds a site.
#[derive(Clone, Copy)]
pub struct Feeder {
    /// Its number.
    pub access: AccessId,
    /// Whether its value stays with the work-item that has loaded it.
    pub is_own: bool,
}

impl Feeders {
    /// It takes one pass over the function.
    pub fn of(prepared: &Prepared) -> Feeders {
        let (function, (operands, stored)) = (&prepared.kernel.functions[0], Default::default());
        let mut feeders = Feeders { sources: vec![Source::Values(Vec::new()); function.types.len()], operands, stored };
        for phi in function.blocks.iter().flat_map(|block| &block.phis) {
            feeders.sources[phi.result.index()] = Source::Values(phi.incoming.iter().map(|(_, it)| *it).collect());
        }
        let flow = Flow::of(function);
        for (at, instruction) in function.positioned() {
            let (mut operands, mut load) = (instruction.op.operands().to_vec(), None);
            if let Op::Site(site, _) = instruction.op {
                let kind = &prepared.sites[site as usize].kind;
                for (id, access) in kind.accesses().map(|id| (id, &prepared.accesses[id as usize])) {
                    load = access.reads().then_some(id).or(load);
                    let is_variable = |root: &&Root| matches!(root, Root::Private(_)) || prepared.is_local(**root);
                    for root in access.roots.iter().filter(is_variable).filter(|_| access.writes()) {
                        feeders.stored.entry(*root).or_default().extend(operands.iter().skip(2));
                    }
                }
                let decider = &function[flow.dominator(at.block)].terminator;
                if let (ir::SiteKind::Probe { probe, .. }, Terminator::Branch { condition, .. }) = (kind, decider) {
                    operands.extend(probe.aborts.then_some(*condition));
                }
                feeders.operands.insert(site, operands.clone());
            }
            let source = load.map_or(Source::Values(operands), Source::Load);
            instruction.results.iter().for_each(|result| feeders.sources[result.index()] = source.clone());
        }
        feeders
    }

    /// Those of a site's operands with these numbers.
    pub fn of_operands(&self, prepared: &Prepared, site: u32, numbers: std::ops::Range<usize>) -> Vec<Feeder> {
        let operands = self.operands.get(&site).into_iter().flatten().take(numbers.end).skip(numbers.start);
        let (mut waiting, mut found) = (Vec::from_iter(operands.map(|value| (*value, true))), Vec::new());
        let (mut seen, mut seen_roots) = (FxHashSet::default(), FxHashSet::default());
        while let Some((value, is_own)) = waiting.pop() {
            match &self.sources[value.index()] {
                _ if !seen.insert((value, is_own)) => {}
                Source::Values(values) => waiting.extend(values.iter().map(|value| (*value, is_own))),
                &Source::Load(access) => {
                    found.push(Feeder { access, is_own });
                    for root in prepared.accesses[access as usize].roots.iter().filter(|it| seen_roots.insert(**it)) {
                        let is_own = is_own && matches!(root, Root::Private(_));
                        waiting.extend(self.stored.get(root).into_iter().flatten().map(|value| (*value, is_own)));
                    }
                }
            }
        }
        found
    }

    /// The site's address, if it is an access.
    pub fn address_of(&self, site: u32) -> Option<Value> {
        self.operands.get(&site)?.get(1).copied()
    }
}
