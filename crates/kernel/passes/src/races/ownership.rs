//! Proves, for one launch, that no two work-items touch the same bytes through a set of accesses.
//!
//! With the arguments known, an address is often a sum of *digits* times constants: parts of the work-item's id, and
//! loop counters. If each constant exceeds all that the smaller ones can add, the address gives the digits away, and
//! if the digits give the id away, every byte has one owner.

use std::collections::BTreeMap;

use ir::edit::Definitions;
use ir::{AccessId, Binary, BlockId, Flow, Op, SiteKind, Value};
use rustc_hash::FxHashMap;

use super::reader::{DEEPEST, Reader};
use super::sum::{Digit, Sum};
use crate::Prepared;

/// The ids of a launch.
#[derive(Clone, Copy, Debug)]
pub struct Range {
    pub group_size: [u64; 3],
    pub group_count: [u64; 3],
    pub offset: [u64; 3],
    pub sub_group_size: u64,
}

pub struct Ownership {
    pub(super) definitions: Definitions,
    pub(super) flow: Flow,
    /// The block and address of each load, store and atomic of the entry function.
    pub(super) addresses: FxHashMap<AccessId, (BlockId, Value)>,
    /// For a phi that grows by the same amount in each iteration: its header, first value and step.
    pub(super) counters: FxHashMap<Value, (BlockId, Value, Value)>,
}

impl Ownership {
    pub fn of(prepared: &Prepared) -> Ownership {
        let function = &prepared.kernel.functions[0];
        let (definitions, flow) = (Definitions::of(function), Flow::of(function));
        let (mut addresses, mut counters) = (FxHashMap::default(), FxHashMap::default());
        for id in function.block_ids() {
            for instruction in &function[id].instructions {
                if let Op::Site(site, operands) = &instruction.op
                    && let SiteKind::Load(access) | SiteKind::Store(access) | SiteKind::Atomic(access) =
                        prepared.sites[*site as usize].kind
                {
                    addresses.insert(access, (id, operands[1]));
                }
            }
            for phi in function[id].phis.iter().filter(|_| flow.is_header(id)) {
                let input = |repeats: bool| phi.incoming.iter().find(|(from, _)| (*from > id) == repeats);
                if let Some(((_, first), (_, next))) = input(false).zip(input(true))
                    && let Some(&(Op::Binary(Binary::Add, a, b) | Op::Offset(a, b))) = definitions.op(*next)
                    && (a == phi.result || b == phi.result)
                {
                    counters.insert(phi.result, (id, *first, if a == phi.result { b } else { a }));
                }
            }
        }
        Ownership { definitions, flow, addresses, counters }
    }

    /// With `within_group`, work-items of different groups have different memory.
    pub fn is_exclusive(
        &self,
        prepared: &Prepared,
        accesses: &[AccessId],
        arguments: &[u8],
        range: Range,
        within_group: bool,
    ) -> bool {
        let function = &prepared.kernel.functions[0];
        let mut places = Vec::new();
        for id in accesses {
            let Some(&(block, address)) = self.addresses.get(id) else { return false };
            let mut reader = Reader::new(self, function, arguments, range);
            reader.learn_bounds(block);
            let Some(sum) = reader.sum(address, DEEPEST) else { return false };
            places.push((reader, sum, i128::from(prepared.accesses[*id as usize].bytes())));
        }
        let Some(lowest) = places.iter().map(|(_, sum, _)| sum.constant).min() else { return true };
        let width = places.iter().map(|(_, sum, bytes)| sum.constant + bytes - lowest).max().unwrap_or(0);
        // Counters of different loops with one weight are one digit of the address.
        let mut digits = BTreeMap::<(i128, Option<Digit>), i128>::new();
        let ids = |sum: &Sum| -> Vec<(Digit, i128)> {
            sum.terms.clone().into_iter().filter(|(digit, _)| !matches!(digit, Digit::Iteration(_))).collect()
        };
        for (reader, sum, _) in &places {
            let weights: Vec<i128> = sum.terms.values().copied().collect();
            let repeated = (1..weights.len()).any(|at| weights[..at].contains(&weights[at]));
            if ids(sum) != ids(&places[0].1) || repeated {
                return false;
            }
            for (digit, weight) in &sum.terms {
                let id = Some(digit.clone()).filter(|digit| !matches!(digit, Digit::Iteration(_)));
                let count = digits.entry((*weight, id)).or_default();
                *count = reader.count(digit).max(*count);
            }
        }
        let mut digits: Vec<_> = digits.into_iter().filter(|(_, count)| *count > 1).collect();
        digits.sort_by_key(|((weight, _), _)| weight.abs());
        let mut covered = width;
        for ((weight, _), count) in &digits {
            if weight.abs() < covered {
                return false;
            }
            covered = covered.saturating_add(weight.abs().saturating_mul(count - 1));
        }
        let mut known: Vec<Digit> = digits.into_iter().filter_map(|((_, id), _)| id).collect();
        if within_group {
            known
                .extend((0..3).map(|axis| {
                    Digit::Quotient(Box::new(Digit::Id(axis)), range.group_size[usize::from(axis)].into())
                }));
        }
        places.iter().all(|(reader, ..)| (0..3).all(|axis| reader.follows_from(&Digit::Id(axis), &known)))
    }
}
