//! The common operations, a chunk at a time. None may panic, whatever an idle lane holds.

use ir::{Binary, Compare, Math, Space, address};

use super::registers::Registers;
use crate::steps::{Action, Class, Number, Register};

/// The operations on registers of one class, which hold these unsigned integers, signed ones or floats.
macro_rules! operations {
    ($binary:ident, $compare:ident, $math:ident, $unsigned:ty, $signed:ty, $float:ty) => {
        #[inline(always)]
        fn $binary(self, kind: Binary, bits: u8, to: Register, operands: [Register; 3]) {
            let unused = <$unsigned>::BITS - u32::from(bits);
            let (all, count) = (<$unsigned>::MAX >> unused, |b: $unsigned| b & <$unsigned>::from(bits - 1));
            let signed = |a: $unsigned| (a << unused).cast_signed() >> unused;
            let cut = |a: $signed| a.cast_unsigned() & all;
            let saturated = |a: $signed| cut(a.max(<$signed>::MIN >> unused).min(<$signed>::MAX >> unused));
            let float = <$float>::from_bits;
            macro_rules! each {
                ($compute:expr) => {
                    self.zip::<$unsigned>(to, operands, $compute)
                };
            }
            match kind {
                Binary::Add => each!(|a, b| a.wrapping_add(b) & all),
                Binary::Sub => each!(|a, b| a.wrapping_sub(b) & all),
                Binary::Mul => each!(|a, b| a.wrapping_mul(b) & all),
                Binary::SDiv => each!(|a, b| if signed(b) == 0 { a } else { cut(signed(a).wrapping_div(signed(b))) }),
                Binary::SRem => each!(|a, b| if signed(b) == 0 { a } else { cut(signed(a).wrapping_rem(signed(b))) }),
                Binary::UDiv => each!(|a, b| a.checked_div(b).unwrap_or(a)),
                Binary::URem => each!(|a, b| a.checked_rem(b).unwrap_or(a)),
                Binary::And => each!(|a, b| a & b),
                Binary::Or => each!(|a, b| a | b),
                Binary::Xor => each!(|a, b| a ^ b),
                Binary::Shl => each!(|a, b| a << count(b) & all),
                Binary::LShr => each!(|a, b| a >> count(b)),
                Binary::AShr => each!(|a, b| cut(signed(a) >> count(b))),
                Binary::SMin => each!(|a, b| cut(signed(a).min(signed(b)))),
                Binary::SMax => each!(|a, b| cut(signed(a).max(signed(b)))),
                Binary::UMin => each!(|a, b| a.min(b)),
                Binary::UMax => each!(|a, b| a.max(b)),
                Binary::SAddSat => each!(|a, b| saturated(signed(a).saturating_add(signed(b)))),
                Binary::SSubSat => each!(|a, b| saturated(signed(a).saturating_sub(signed(b)))),
                Binary::UAddSat => each!(|a, b| a.saturating_add(b).min(all)),
                Binary::USubSat => each!(|a, b| a.saturating_sub(b)),
                Binary::FAdd => each!(|a, b| (float(a) + float(b)).to_bits()),
                Binary::FSub => each!(|a, b| (float(a) - float(b)).to_bits()),
                Binary::FMul => each!(|a, b| (float(a) * float(b)).to_bits()),
                Binary::FDiv => each!(|a, b| (float(a) / float(b)).to_bits()),
            }
        }

        #[inline(always)]
        fn $compare(self, kind: Compare, bits: u8, [a, b, _]: [Register; 3]) -> u32 {
            let signed = |a: $unsigned| (a << (<$unsigned>::BITS - u32::from(bits))).cast_signed();
            let float = <$float>::from_bits;
            match kind {
                Compare::Eq => self.test::<$unsigned>(a, b, |a, b| a == b),
                Compare::Ne => self.test::<$unsigned>(a, b, |a, b| a != b),
                Compare::ULt => self.test::<$unsigned>(a, b, |a, b| a < b),
                Compare::ULe => self.test::<$unsigned>(a, b, |a, b| a <= b),
                Compare::SLt => self.test(a, b, |a, b| signed(a) < signed(b)),
                Compare::SLe => self.test(a, b, |a, b| signed(a) <= signed(b)),
                Compare::FEq => self.test(a, b, |a, b| float(a) == float(b)),
                Compare::FNe => self.test(a, b, |a, b| float(a) != float(b)),
                Compare::FLt => self.test(a, b, |a, b| float(a) < float(b)),
                Compare::FLe => self.test(a, b, |a, b| float(a) <= float(b)),
                Compare::FUnordered => self.test(a, b, |a, b| float(a).is_nan() | float(b).is_nan()),
            }
        }

        /// Tuned code fuses a `mad` where the processor can, which `FUSES` says.
        #[inline(always)]
        fn $math<const FUSES: bool>(self, function: Math, to: Register, operands: [Register; 3]) {
            let float = <$float>::from_bits;
            macro_rules! each {
                ($compute:expr) => {
                    self.map(to, operands[0], |a| $compute(float(a)).to_bits())
                };
            }
            macro_rules! extreme {
                ($better:tt, $zeros:tt) => {
                    self.zip(to, operands, |a, b| match (float(a), float(b)) {
                        (x, y) if x == y => a $zeros b,
                        (x, y) if x $better y || y.is_nan() => a,
                        _ => b,
                    })
                };
            }
            match function {
                Math::Ceil => each!(<$float>::ceil),
                Math::Fabs => each!(<$float>::abs),
                Math::Floor => each!(<$float>::floor),
                Math::Rint => each!(<$float>::round_ties_even),
                Math::Round => each!(<$float>::round),
                Math::Rsqrt => each!(|x: $float| x.sqrt().recip()),
                Math::Sqrt => each!(<$float>::sqrt),
                Math::Trunc => each!(<$float>::trunc),
                Math::Fmax => extreme!(>, &),
                Math::Fmin => extreme!(<, |),
                Math::Copysign => self.zip(to, operands, |a, b| float(a).copysign(float(b)).to_bits()),
                _ => {
                    for first in self.chunks() {
                        let [a, b, c] = operands;
                        let (a, b, c) = (self.chunk(a, first), self.chunk(b, first), self.chunk(c, first));
                        self.set_chunk(to, first, |lane| {
                            let (x, y, z) = (float(a[lane]), float(b[lane]), float(c[lane]));
                            if FUSES || function == Math::Fma { x.mul_add(y, z) } else { x * y + z }.to_bits()
                        });
                    }
                }
            }
        }
    };
}

impl<const N: usize> Registers<N> {
    operations!(binary_on_words, compare_words, math_on_words, u32, i32, f32);
    operations!(binary_on_doubles, compare_doubles, math_on_doubles, u64, i64, f64);

    #[inline(always)]
    pub fn compute<const FUSES: bool>(self, action: Action, to: Register, operands: [Register; 3]) {
        let [a, b, c] = operands;
        match action {
            Action::MaskAnd => self.set_mask(to, self.mask(a) & self.mask(b)),
            Action::MaskOr => self.set_mask(to, self.mask(a) | self.mask(b)),
            Action::MaskXor => self.set_mask(to, self.mask(a) ^ self.mask(b)),
            Action::MaskSelect => self.set_mask(to, self.mask(a) & self.mask(b) | !self.mask(a) & self.mask(c)),
            Action::Word(kind, bits) => self.binary_on_words(kind, bits, to, operands),
            Action::Double(kind, bits) => self.binary_on_doubles(kind, bits, to, operands),
            Action::CompareWords(kind, bits) => self.set_mask(to, self.compare_words(kind, bits, operands)),
            Action::CompareDoubles(kind, bits) => self.set_mask(to, self.compare_doubles(kind, bits, operands)),
            Action::SelectWords => self.select::<u32>(to, self.mask(a), b, c),
            Action::SelectDoubles => self.select::<u64>(to, self.mask(a), b, c),
            Action::NegateWords => self.map(to, a, |a: u32| a ^ 1 << 31),
            Action::NegateDoubles => self.map(to, a, |a: u64| a ^ 1 << 63),
            Action::MathOnWords(function) => self.math_on_words::<FUSES>(function, to, operands),
            Action::MathOnDoubles(function) => self.math_on_doubles::<FUSES>(function, to, operands),
            Action::Resize { from, to: class, unused, bits } => self.resize([from, class], unused, bits, to, a),
            Action::Convert(from, number) => self.convert([from, number], to, a),
            Action::InSpace(space) => {
                // Struct arguments count as private.
                let (first, count, is_inside) = match space {
                    Space::Local => (address::LOCAL, 1, true),
                    Space::Private => (address::PRIVATE, 2, true),
                    Space::Global | Space::Constant => (address::LOCAL, 3, false),
                };
                let inside = self.test(a, a, |a: u64, _| (a >> address::SPACE_BITS).wrapping_sub(first) < count);
                self.set_mask(to, if is_inside { inside } else { !inside });
            }
        }
    }

    #[inline(always)]
    fn resize(self, classes: [Class; 2], unused: u8, bits: u8, to: Register, a: Register) {
        let resized = |a: u64| ((a << unused).cast_signed() >> unused).cast_unsigned() & u64::MAX >> (64 - bits);
        let (all, sign) = ((u64::MAX >> (64 - bits)) as u32, unused.saturating_sub(32));
        let extended = |a: u32| (a << sign).cast_signed() >> sign;
        match classes {
            [Class::Mask, class] => {
                let (mask, set) = (self.mask(a), resized(1));
                for first in self.chunks() {
                    let lane = |lane: usize| mask >> first & 1 << lane != 0;
                    match class {
                        Class::Word => self.set_chunk(to, first, |at| if lane(at) { set as u32 } else { 0 }),
                        _ => self.set_chunk(to, first, |at| if lane(at) { set } else { 0 }),
                    }
                }
            }
            [Class::Word, Class::Mask] => self.set_mask(to, self.test(a, a, |a: u32, _| a & 1 != 0)),
            [_, Class::Mask] => self.set_mask(to, self.test(a, a, |a: u64, _| a & 1 != 0)),
            [Class::Word, Class::Word] => self.map(to, a, |a| extended(a).cast_unsigned() & all),
            [Class::Word, _] if unused == 0 => self.map::<u32, u64>(to, a, u64::from),
            [Class::Word, _] => self.map(to, a, |a| i64::from(extended(a)).cast_unsigned() & u64::MAX >> (64 - bits)),
            [_, Class::Word] => self.map(to, a, |a: u64| a as u32 & all),
            _ => self.map(to, a, resized),
        }
    }

    /// Rust's `as` rounds and saturates as `ir` does.
    #[inline(always)]
    fn convert(self, numbers: [Number; 2], to: Register, a: Register) {
        use Number::*;
        let (single, double) = (f32::from_bits, f64::from_bits);
        match numbers {
            [F32, I32] => self.map(to, a, |a| (single(a) as i32).cast_unsigned()),
            [F32, U32] => self.map(to, a, |a| single(a) as u32),
            [F32, I64] => self.map(to, a, |a| (single(a) as i64).cast_unsigned()),
            [F32, U64] => self.map(to, a, |a| single(a) as u64),
            [F32, F32] => self.map(to, a, |a: u32| a),
            [F32, F64] => self.map(to, a, |a| f64::from(single(a)).to_bits()),
            [F64, I32] => self.map(to, a, |a| (double(a) as i32).cast_unsigned()),
            [F64, U32] => self.map(to, a, |a| double(a) as u32),
            [F64, I64] => self.map(to, a, |a| (double(a) as i64).cast_unsigned()),
            [F64, U64] => self.map(to, a, |a| double(a) as u64),
            [F64, F32] => self.map(to, a, |a| (double(a) as f32).to_bits()),
            [F64, F64] => self.map(to, a, |a: u64| a),
            [I32, F32] => self.map(to, a, |a: u32| (a.cast_signed() as f32).to_bits()),
            [U32, F32] => self.map(to, a, |a: u32| (a as f32).to_bits()),
            [I64, F32] => self.map(to, a, |a: u64| (a.cast_signed() as f32).to_bits()),
            [U64, F32] => self.map(to, a, |a: u64| (a as f32).to_bits()),
            [I32, _] => self.map(to, a, |a: u32| f64::from(a.cast_signed()).to_bits()),
            [U32, _] => self.map(to, a, |a: u32| f64::from(a).to_bits()),
            [I64, _] => self.map(to, a, |a: u64| (a.cast_signed() as f64).to_bits()),
            [U64, _] => self.map(to, a, |a: u64| (a as f64).to_bits()),
        }
    }
}
