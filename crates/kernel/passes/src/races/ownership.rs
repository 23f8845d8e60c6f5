//! Proves, for one launch, that no two work-items touch the same bytes through a set of accesses.
//!
//! With the arguments known, an address is often a sum of *digits* times constants: parts of the work-item's id, and
//! loop counters. If each constant exceeds all that the smaller ones can add, the address gives the digits away, and
//! if the digits give the id away, every byte has one owner.

use std::collections::BTreeMap;

use ir::AccessId;

use super::addresses::{Ownership, Range};
use super::reader::{DEEPEST, OpenLoops, Reader};
use super::sum::{Digit, Sum};
use crate::Prepared;

impl Ownership {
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
            let mut reader = Reader::new(self, function, arguments, range, OpenLoops::EndInTime);
            reader.learn_bounds(block);
            let Some(sum) = reader.exact(address, DEEPEST, true) else { return false };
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
