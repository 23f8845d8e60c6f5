//! What an address leaves when divided, which keeps the fields of a struct apart whatever its index is.
//!
//! An operation that may wrap keeps only the power of two in its modulus. One of 64 bits is taken not to wrap, since
//! its address would have to go all the way round and land in the same allocation.

use ir::{Binary, Cast, Op, Value};
use num_integer::Integer;

use super::reader::{DEEPEST, Reader};

/// Both numbers stay below this, so that their products fit.
const LARGEST: i128 = 1 << 62;

/// A value, as a signed number, is `remainder` plus a multiple of `modulus`. That is zero for a constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Residue {
    modulus: i128,
    remainder: i128,
}

impl Residue {
    const ANY: Residue = Residue { modulus: 1, remainder: 0 };

    fn new(modulus: i128, remainder: i128) -> Residue {
        let remainder = if modulus == 0 { remainder } else { remainder.rem_euclid(modulus) };
        if modulus.max(remainder.abs()) < LARGEST { Residue { modulus, remainder } } else { Residue::ANY }
    }

    /// Whether so many bytes from each of two addresses can overlap.
    pub fn may_overlap((own, bytes): (Residue, i128), (other, other_bytes): (Residue, i128)) -> bool {
        let (modulus, distance) = (own.modulus.gcd(&other.modulus), other.remainder - own.remainder);
        match modulus {
            0 => -other_bytes < distance && distance < bytes,
            _ => !(bytes..=modulus - other_bytes).contains(&distance.rem_euclid(modulus)),
        }
    }

    fn plus(self, other: Residue, sign: i128) -> Residue {
        Residue::new(self.modulus.gcd(&other.modulus), self.remainder + sign * other.remainder)
    }

    fn times(self, other: Residue) -> Residue {
        let modulus = (self.modulus * other.modulus.gcd(&other.remainder)).gcd(&(other.modulus * self.remainder));
        Residue::new(modulus, self.remainder * other.remainder)
    }

    fn either(self, other: Residue) -> Residue {
        Residue::new(self.modulus.gcd(&other.modulus).gcd(&(self.remainder - other.remainder)), self.remainder)
    }

    /// What still holds if multiples of two to the `bits` are added.
    fn wrapped(self, bits: u32) -> Residue {
        Residue::new(self.modulus.gcd(&(1 << bits)), self.remainder)
    }

    /// Whether it is a constant that has only bits which are zero in `other`.
    fn fits_below(self, other: Residue) -> bool {
        let power = other.modulus & -other.modulus;
        self.modulus == 0 && (0..power).contains(&self.remainder) && self.remainder & other.remainder == 0
    }
}

impl Reader<'_> {
    /// It looks through `depth` operations that have no sum.
    pub fn residue(&mut self, value: Value, depth: u32) -> Residue {
        if let Some(sum) = self.exact(value, DEEPEST, true) {
            return Residue::new(sum.terms.values().fold(0, |all, weight| all.gcd(weight)), sum.constant);
        }
        let Some(depth) = depth.checked_sub(1) else { return Residue::ANY };
        let (owner, function) = (self.owner, self.function);
        let (bits, mut of) = (|value| function.type_of(value).bits().min(64), |value| self.residue(value, depth));
        let (unwrapped, operation) = match (owner.counters.get(&value), owner.definitions.op(value)) {
            (Some(counter), _) => (of(counter.first).plus(of(counter.step).times(Residue::ANY), 1), counter.next),
            (_, Some(&(Op::Offset(a, b) | Op::Binary(Binary::Add, a, b)))) => (of(a).plus(of(b), 1), value),
            (_, Some(&Op::Binary(Binary::Sub, a, b))) => (of(a).plus(of(b), -1), value),
            (_, Some(&Op::Binary(Binary::Mul, a, b))) => (of(a).times(of(b)), value),
            (_, Some(&Op::Binary(Binary::Shl, a, b)))
                if let Some(by) = owner.definitions.constant(b).filter(|by| (0..bits(a).into()).contains(by)) =>
            {
                (of(a).times(Residue::new(0, 1 << by)), value)
            }
            (_, Some(&Op::Binary(Binary::Or, a, b))) => {
                let (high, low) = (of(a), of(b));
                return if low.fits_below(high) { high.plus(low, 1) } else { Residue::ANY };
            }
            (_, Some(&Op::Select(_, a, b))) => return of(a).either(of(b)),
            (_, Some(&Op::Cast(Cast::SignExtend, a))) => return of(a),
            (_, Some(&Op::Cast(Cast::ZeroExtend | Cast::Truncate, a))) => {
                return of(a).wrapped(bits(a).min(bits(value)));
            }
            _ => return Residue::ANY,
        };
        let may_wrap = bits(value) < 64 && !function.no_signed_wrap.contains(&operation);
        if may_wrap { unwrapped.wrapped(bits(value)) } else { unwrapped }
    }
}
