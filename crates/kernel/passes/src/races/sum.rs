//! Values as sums of digits of the work-item's id.

use std::collections::BTreeMap;

use ir::{BlockId, Value};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Digit {
    /// The global id without its offset.
    Id(u8),
    Quotient(Box<Digit>, i128),
    Remainder(Box<Digit>, i128),
    /// The iteration of the loop with that header.
    Iteration(BlockId),
    /// A value of which only this is known: it is below that count.
    Opaque(Value, i128),
}

impl Digit {
    /// The quotient and the remainder.
    pub fn parts(&self, by: i128) -> [Digit; 2] {
        [Digit::Quotient, Digit::Remainder].map(|part| part(Box::new(self.clone()), by))
    }

    /// Whether it is a part of the work-item's id.
    pub fn is_of_id(&self) -> bool {
        !matches!(self, Digit::Iteration(_) | Digit::Opaque(..))
    }

    /// Whether two work-items that agree on the `known` digits agree on this one.
    pub fn follows_from(&self, known: &[Digit], is_zero: &dyn Fn(&Digit) -> bool) -> bool {
        let mut divisors = known.iter().flat_map(Digit::splits).filter(|(whole, _)| *whole == self);
        known.contains(self)
            || is_zero(self)
            || divisors.any(|(_, by)| self.parts(by).iter().all(|part| part.follows_from(known, is_zero)))
    }

    /// The digits that this is a part of, each with its divisor.
    pub fn splits(&self) -> impl Iterator<Item = (&Digit, i128)> {
        fn split(digit: &Digit) -> Option<(&Digit, i128)> {
            if let Digit::Quotient(whole, by) | Digit::Remainder(whole, by) = digit { Some((whole, *by)) } else { None }
        }
        std::iter::successors(split(self), |(whole, _)| split(whole))
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sum {
    pub constant: i128,
    pub terms: BTreeMap<Digit, i128>,
}

impl Sum {
    pub fn of(constant: impl Into<i128>) -> Sum {
        Sum { constant: constant.into(), terms: BTreeMap::new() }
    }

    pub fn digit(digit: Digit) -> Sum {
        Sum { constant: 0, terms: BTreeMap::from([(digit, 1)]) }
    }

    pub fn fixed(&self) -> Option<i128> {
        self.terms.is_empty().then_some(self.constant)
    }

    pub fn shifted(self, by: i128) -> Sum {
        Sum { constant: self.constant + by, ..self }
    }

    fn split_digit(&self) -> Option<(Digit, i128)> {
        let (whole, by) =
            self.terms.keys().flat_map(Digit::splits).find(|(whole, _)| self.terms.contains_key(whole))?;
        Some((whole.clone(), by))
    }

    /// `self + other * factor`.
    pub fn plus(mut self, other: &Sum, factor: i128) -> Option<Sum> {
        let scaled = |value: i128| value.checked_mul(factor).filter(|product| product.abs() < 1 << 70);
        self.constant += scaled(other.constant)?;
        for (digit, weight) in &other.terms {
            *self.terms.entry(digit.clone()).or_default() += scaled(*weight)?;
        }
        // A digit that stands beside a part of itself becomes its two parts, so that all digits are independent.
        while let Some((whole, by)) = self.split_digit() {
            let weight = self.terms.remove(&whole)?;
            let [quotient, remainder] = whole.parts(by);
            *self.terms.entry(quotient).or_default() +=
                weight.checked_mul(by).filter(|product| product.abs() < 1 << 70)?;
            *self.terms.entry(remainder).or_default() += weight;
        }
        self.terms.retain(|_, weight| *weight != 0);
        Some(self)
    }
}
