//! Proves, for one launch, which of the accesses to a memory cannot race.
//!
//! With the arguments known, an address is often a sum of *digits* times constants: parts of the work-item's id, and
//! loop counters. Two accesses can only overlap if the difference of their sums is near zero. If that
//! [equation](super::equation) has no solution in which a digit differs, both have the same one, and if such digits
//! give the id away, both are one work-item's. Where a barrier lies between them, it is enough that they give the group
//! away.
//!
//! The accesses are first taken as one that covers them all, and only then in pairs. An address without a sum may still
//! have a [residue](super::residue) that keeps it apart from another.

use std::collections::BTreeMap;

use ir::{AccessId, Scope};

use super::addresses::{Ownership, Range};
use super::equation::{Term, may_fall_into};
use super::reader::{DEEPEST, OpenLoops, Reader};
use super::residue::Residue;
use super::sum::Digit;
use crate::Prepared;

const DEEPEST_RESIDUE: u32 = 8;
/// A proof may take this many steps, and one for so many work-items, which is far less than watching those.
const STEPS: (u64, u64) = (1000, 32);

/// The bytes that an access can touch.
#[derive(Clone, PartialEq)]
struct Place {
    constant: i128,
    /// Each digit's weight and count.
    terms: BTreeMap<Digit, (i128, i128)>,
    bytes: i128,
}

struct Subject<'a> {
    reader: Reader<'a>,
    address: ir::Value,
    bytes: i128,
    place: Option<Place>,
    /// Worked out when it is first needed.
    residue: Option<Residue>,
}

struct Proof<'a> {
    /// There is none for a copy, a fill, or an access in a callee.
    subjects: Vec<Option<Subject<'a>>>,
    range: Range,
    within_group: bool,
    steps: u64,
}

impl Ownership {
    /// For each of all the accesses to one memory: whether it races with none of them. With `within_group`, work-items
    /// of different groups have different memory.
    pub fn cleared(
        &self,
        prepared: &Prepared,
        accesses: &[AccessId],
        arguments: &[u8],
        range: Range,
        within_group: bool,
    ) -> Vec<bool> {
        let (count, access) = (accesses.len(), |number: usize| &prepared.accesses[accesses[number] as usize]);
        let subject = |number: usize| {
            let (&(block, address), bytes) = (self.addresses.get(&accesses[number])?, access(number).bytes().into());
            let mut reader = Reader::new(self, &prepared.kernel.functions[0], arguments, range, OpenLoops::EndInTime);
            reader.learn_bounds(block);
            reader.learn_envelopes(address, block);
            Some(Subject { place: Place::of(&mut reader, address, bytes), reader, address, bytes, residue: None })
        };
        let subjects = (0..count).map(subject).collect();
        let mut proof = Proof { subjects, range, within_group, steps: STEPS.0 + range.items() / STEPS.1 };
        let mut cleared = vec![true; count];
        if proof.clears_all_at_once() {
            return cleared;
        }
        let scope = Some(if within_group { Scope::WorkGroup } else { Scope::Device });
        let intervals = |number: usize| &self.intervals[usize::from(within_group)][accesses[number] as usize];
        for write in (0..count).filter(|number| access(*number).writes()) {
            for other in (0..count).filter(|other| *other >= write || !access(*other).writes()) {
                let (pair, may_meet) = ([write, other], intervals(write).meets(intervals(other)));
                let is_settled = !cleared[write] && !cleared[other]
                    || within_group && !may_meet
                    || pair.iter().all(|number| access(*number).atomic_scope() >= scope);
                if !(is_settled || proof.take_step() && (!proof.may_overlap(pair) || proof.clears(pair, may_meet))) {
                    (cleared[write], cleared[other]) = (false, false);
                }
            }
        }
        cleared
    }
}

impl Place {
    fn of(reader: &mut Reader, address: ir::Value, bytes: i128) -> Option<Place> {
        let sum = reader.exact(address, DEEPEST, true)?;
        // An exact address keeps each term within 64 bits, also that of an open loop.
        let term = |(digit, weight): (Digit, i128)| {
            let count = reader.count(&digit).clamp(1, (1 << 64) / weight.abs() + 1);
            (digit, (weight, count))
        };
        Some(Place { constant: sum.constant, terms: sum.terms.into_iter().map(term).collect(), bytes })
    }

    /// One that covers both, unless they weigh a digit differently.
    fn hull(mut self, other: &Place) -> Option<Place> {
        let is_missing = |from: &Place, digit: &Digit| digit.is_of_id() && !from.terms.contains_key(digit);
        if self.terms.keys().any(|it| is_missing(other, it)) || other.terms.keys().any(|it| is_missing(&self, it)) {
            return None;
        }
        for (digit, &(weight, count)) in &other.terms {
            // Two counters or opaque values are one digit if they have one weight.
            let is_twin = |(own, (own_weight, _)): &(&Digit, &(i128, i128))| {
                !own.is_of_id() && !digit.is_of_id() && *own_weight == weight && !other.terms.contains_key(own)
            };
            let twins = other.terms.iter().filter(|(it, (theirs, _))| !it.is_of_id() && *theirs == weight).count();
            let twin = self.terms.iter().find(is_twin).filter(|_| twins == 1).map_or(digit, |(own, _)| own).clone();
            let known = self.terms.entry(twin).or_insert((weight, count));
            known.1 = (known.0 == weight).then_some(known.1.max(count))?;
        }
        let (start, end) =
            (self.constant.min(other.constant), (self.constant + self.bytes).max(other.constant + other.bytes));
        Some(Place { constant: start, bytes: end - start, ..self })
    }

    /// The digits of ids that are the same in both wherever they overlap. There are none if they never do.
    fn common_digits(&self, other: &Place, steps: &mut u64) -> Option<Vec<Digit>> {
        let is_shared = |digit: &Digit| {
            let weights = [self, other].map(|place| place.terms.get(digit).map(|(weight, _)| weight));
            digit.is_of_id() && weights[0] == weights[1]
        };
        let shared = Vec::from_iter(self.terms.keys().filter(|digit| is_shared(digit)));
        let difference = |digit: &&Digit| {
            let ((weight, count), (_, other_count)) = (self.terms[*digit], other.terms[*digit]);
            Term { weight, least: 1 - other_count, most: count - 1 }
        };
        let mut terms = Vec::from_iter(shared.iter().map(difference));
        for (place, sign) in [(self, 1), (other, -1)] {
            let own = place.terms.iter().filter(|(digit, _)| !is_shared(digit));
            terms.extend(own.map(|(_, (weight, count))| Term { weight: sign * weight, least: 0, most: count - 1 }));
        }
        let distance = other.constant - self.constant;
        let range = distance - self.bytes + 1..=distance + other.bytes - 1;
        may_fall_into(terms.iter().copied(), range.clone(), steps).then_some(())?;
        let mut may_differ = |number: usize| {
            let halves = [Term { least: 1, ..terms[number] }, Term { most: -1, ..terms[number] }];
            halves.into_iter().filter(|half| half.least <= half.most).any(|half| {
                let with_half = terms.iter().enumerate().map(|(at, term)| if at == number { half } else { *term });
                may_fall_into(with_half, range.clone(), steps)
            })
        };
        Some((0..shared.len()).filter(|number| !may_differ(*number)).map(|number| shared[number].clone()).collect())
    }
}

impl Proof<'_> {
    fn clears_all_at_once(&mut self) -> bool {
        let mut places = self.subjects.iter().map(|subject| subject.as_ref()?.place.as_ref());
        let Some(first) = places.next() else { return true };
        let hull = first.and_then(|first| places.try_fold(first.clone(), |hull, place| hull.hull(place?)));
        let Some(hull) = hull else { return false };
        let known = hull.common_digits(&hull, &mut self.steps);
        known.is_none_or(|known| self.gives_away(known, &Vec::from_iter(0..self.subjects.len()), true))
    }

    /// Unless they `may_meet`, a barrier lies between the two.
    fn clears(&mut self, pair: [usize; 2], may_meet: bool) -> bool {
        let [Some(own), Some(other)] = pair.map(|number| self.subjects[number].as_ref()?.place.as_ref()) else {
            return false;
        };
        own.common_digits(other, &mut self.steps).is_none_or(|known| self.gives_away(known, &pair, may_meet))
    }

    /// Whether digits tell the work-item that makes those accesses, or only its group.
    fn gives_away(&self, mut known: Vec<Digit>, subjects: &[usize], work_item: bool) -> bool {
        let group =
            |axis: u8| Digit::Quotient(Box::new(Digit::Id(axis)), self.range.group_size[usize::from(axis)].into());
        known.extend((0..3).map(group).filter(|_| self.within_group));
        let is_zero = |digit: &Digit| {
            subjects.iter().flat_map(|number| &self.subjects[*number]).all(|it| it.reader.count(digit) <= 1)
        };
        (0..3).all(|axis| {
            Digit::Id(axis).follows_from(&known, &is_zero) || !work_item && group(axis).follows_from(&known, &is_zero)
        })
    }

    /// By their residues.
    fn may_overlap(&mut self, pair: [usize; 2]) -> bool {
        let [own, other] = pair.map(|number| {
            let Subject { reader, address, bytes, residue, .. } = self.subjects[number].as_mut()?;
            Some((*residue.get_or_insert_with(|| reader.residue(*address, DEEPEST_RESIDUE)), *bytes))
        });
        own.zip(other).is_none_or(|(own, other)| Residue::may_overlap(own, other))
    }

    fn take_step(&mut self) -> bool {
        self.steps = self.steps.saturating_sub(1);
        self.steps > 0
    }
}
