//! Whether a sum of bounded integers times constants can fall into a range.
//!
//! That is hard in general, but the weights of addresses mostly divide or outweigh each other. Terms that leave no gap
//! between them are merged, and the rest are tried from the heaviest on, within what the lighter ones can make up.

use std::ops::RangeInclusive;

use num_integer::Integer;

/// `weight` times any integer from `least` to `most`.
#[derive(Clone, Copy, Debug)]
pub struct Term {
    pub weight: i128,
    pub least: i128,
    pub most: i128,
}

/// All that the terms up to one can add.
#[derive(Clone, Copy, Default)]
struct Reach {
    lowest: i128,
    highest: i128,
    divisor: i128,
}

/// It also holds if `steps` run out first. No term may be empty or have a weight of zero.
pub fn may_fall_into(terms: impl Iterator<Item = Term>, range: RangeInclusive<i128>, steps: &mut u64) -> bool {
    let positive = |term: Term| match term.weight < 0 {
        true => Term { weight: -term.weight, least: -term.most, most: -term.least },
        false => term,
    };
    let mut terms = Vec::from_iter(terms.map(positive));
    terms.sort_by_key(|term| term.weight);
    terms.dedup_by(|heavier, lighter| {
        let (ratio, rest) = heavier.weight.div_rem(&lighter.weight);
        let leaves_no_gap = rest == 0 && lighter.most - lighter.least + 1 >= ratio;
        if leaves_no_gap {
            lighter.least += heavier.least * ratio;
            lighter.most += heavier.most * ratio;
        }
        leaves_no_gap
    });
    let mut reaches = vec![Reach::default()];
    for Term { weight, least, most } in &terms {
        let Reach { lowest, highest, divisor } = reaches[reaches.len() - 1];
        let (lowest, highest) = (lowest + weight * least, highest + weight * most);
        reaches.push(Reach { lowest, highest, divisor: divisor.gcd(weight) });
    }
    search(&terms, &reaches, range.into_inner(), steps)
}

fn search(terms: &[Term], reaches: &[Reach], (low, high): (i128, i128), steps: &mut u64) -> bool {
    let Some((term, lighter)) = terms.split_last() else { return low <= 0 && 0 <= high };
    if *steps == 0 {
        return true;
    }
    *steps -= 1;
    let (rest, divisor) = (reaches[lighter.len()], reaches[terms.len()].divisor);
    let first = Integer::div_ceil(&(low - rest.highest), &term.weight).max(term.least);
    let last = Integer::div_floor(&(high - rest.lowest), &term.weight).min(term.most);
    high - high.rem_euclid(divisor) >= low
        && (first..=last).any(|it| search(lighter, reaches, (low - it * term.weight, high - it * term.weight), steps))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn agrees_with_trying_every_value() {
        let mut rng = fastrand::Rng::with_seed(0);
        for _ in 0..20_000 {
            let term = |_| {
                let (weight, least) = (rng.i128(1..13) * rng.choice([-1, 1, 1, 4]).unwrap(), rng.i128(-4..3));
                Term { weight, least, most: least + rng.i128(0..6) }
            };
            let terms = Vec::from_iter((0..3).map(term));
            let sums = terms.iter().fold(vec![0], |sums, term| {
                (term.least..=term.most).flat_map(|it| sums.iter().map(move |sum| sum + it * term.weight)).collect()
            });
            let low = rng.i128(-60..60);
            let range = low..=low + rng.i128(0..4);
            let expected = sums.iter().any(|sum| range.contains(sum));
            assert_eq!(may_fall_into(terms.iter().copied(), range.clone(), &mut 1000), expected, "{terms:?} {range:?}");
        }
    }
}
