//! What integer operations make of their operands' shapes.

use ir::edit::Definitions;
use ir::{Binary, Cast, Function, Type, Value};

use super::shape::{Line, Proof, Shape, all_ones, common_stride};

pub struct Rules<'a> {
    pub function: &'a Function,
    pub definitions: &'a Definitions,
    pub lanes: u32,
}

impl Rules<'_> {
    pub fn cast(&self, kind: Cast, operand: Value, shape: Shape) -> Option<Shape> {
        let from = self.function.type_of(operand);
        let stride = shape.stride()?;
        match (kind, shape) {
            (Cast::Truncate | Cast::PtrToInt | Cast::IntToPtr, Shape::Linear(_)) => Some(shape),
            (Cast::Truncate | Cast::PtrToInt | Cast::IntToPtr, _) => {
                Some(Shape::Likely { stride, proof: Proof::Operands })
            }
            (Cast::ZeroExtend | Cast::SignExtend, _) => {
                let signed = kind == Cast::SignExtend;
                if let Shape::Linear(line) = shape {
                    let small = line.max <= all_ones(from) >> 1;
                    if stride == 0 || small && self.short(stride, from) || self.low_bits(line, from).is_some() {
                        let max = if small || !signed { line.max.min(all_ones(from)) } else { u64::MAX };
                        return Some(Shape::Linear(Line { max, ..line }));
                    }
                }
                let proof = if stride == 0 { Proof::Operands } else { Proof::NoWrap { signed } };
                self.short(stride, from).then_some(Shape::Likely { stride, proof })
            }
            _ => None,
        }
    }

    fn span(&self, stride: i64) -> u64 {
        stride.unsigned_abs().saturating_mul(u64::from(self.lanes) - 1)
    }

    /// Whether the lanes cover less than half of the type's range, so that they wrap around at most once.
    fn short(&self, stride: i64, ty: Type) -> bool {
        self.span(stride) < all_ones(ty) >> 1
    }

    /// The number of low bits in which the lanes differ, if those are zero in lane 0.
    fn low_bits(&self, line: Line, ty: Type) -> Option<u32> {
        let bits = 64 - self.span(line.stride).leading_zeros();
        (line.stride >= 0 && bits <= line.zeros && bits < ty.bits()).then_some(bits)
    }

    pub fn binary(&self, kind: Binary, a: Value, b: Value, of: &dyn Fn(Value) -> Shape) -> Option<Shape> {
        let commutes = matches!(kind, Binary::Mul | Binary::And | Binary::Or | Binary::Xor);
        let swapped = commutes && (self.definitions.constant(a).is_some() || of(a).is_uniform() && !of(b).is_uniform());
        let (a, b) = if swapped { (b, a) } else { (a, b) };
        let ty = self.function.type_of(a);
        let constant = self.definitions.constant(b).map(|constant| match kind {
            Binary::Shl | Binary::LShr | Binary::AShr => constant & i64::from(ty.bits().next_power_of_two() - 1),
            _ => constant,
        });
        let exact = of(a).line().zip(of(b).line()).and_then(|(a, b)| self.exact(kind, a, b, constant, ty));
        let guess = || self.likely(kind, of(a).stride()?, of(b).stride()?, constant, ty);
        exact.map(Shape::Linear).or_else(guess)
    }

    fn exact(&self, kind: Binary, a: Line, b: Line, constant: Option<i64>, ty: Type) -> Option<Line> {
        let bounded = |max: Option<u64>| max.filter(|max| *max <= all_ones(ty)).unwrap_or(u64::MAX);
        let sum = Line {
            stride: a.stride.wrapping_add(b.stride),
            zeros: a.zeros.min(b.zeros),
            max: bounded(a.max.checked_add(b.max)),
        };
        let times = |factor: i64| Line {
            stride: a.stride.wrapping_mul(factor),
            zeros: (a.zeros + factor.trailing_zeros()).min(64),
            max: bounded(a.max.checked_mul(factor as u64)),
        };
        let uniform = |zeros, max| Line { stride: 0, zeros, max };
        let zeros_in_all_lanes = |line: Line| line.zeros.min(line.stride.trailing_zeros());
        let positive = a.max <= all_ones(ty) >> 1;
        let low = self.low_bits(a, ty);
        let within = |block: i64| block > 0 && low.is_some_and(|low| block.trailing_zeros() >= low);
        match (kind, constant) {
            (Binary::Add, _) => Some(sum),
            (Binary::Sub, _) => Some(Line { stride: a.stride.wrapping_sub(b.stride), max: u64::MAX, ..sum }),
            (Binary::Mul, Some(factor)) => Some(times(factor)),
            (Binary::Mul, None) if a.stride == 0 && b.stride == 0 => {
                Some(uniform((a.zeros + b.zeros).min(64), bounded(a.max.checked_mul(b.max))))
            }
            (Binary::Shl, Some(count)) => Some(times(1 << count)),
            (Binary::Or | Binary::Xor, _) if 64 - b.max.leading_zeros() <= zeros_in_all_lanes(a) => Some(sum),
            (Binary::Or | Binary::Xor, _) if b.stride == 0 && low? <= b.zeros => Some(sum),
            (Binary::And, Some(mask)) => {
                let differing = ((1i64 << low?) - 1) & (a.stride | a.stride.wrapping_neg());
                let kept = Line { zeros: a.zeros.max(b.zeros), max: a.max.min(b.max), ..a };
                (mask & differing == differing)
                    .then_some(kept)
                    .or((mask & differing == 0).then_some(Line { stride: 0, ..kept }))
            }
            (Binary::LShr | Binary::AShr, Some(count)) => {
                let max = if positive || kind == Binary::LShr { a.max >> count } else { u64::MAX };
                let zeros = a.zeros.saturating_sub(count as u32).min(ty.bits());
                if low.is_some_and(|low| i64::from(low) <= count) {
                    return Some(uniform(zeros, max));
                }
                let steady = positive && self.short(a.stride, ty) && i64::from(a.stride.trailing_zeros()) >= count;
                steady.then_some(Line { stride: a.stride >> count, zeros, max })
            }
            (Binary::UDiv | Binary::SDiv, Some(divisor)) if within(divisor) && (positive || kind == Binary::UDiv) => {
                Some(uniform(0, a.max / divisor as u64))
            }
            (Binary::URem | Binary::SRem, Some(divisor)) if within(divisor) && (positive || kind == Binary::URem) => {
                Some(Line { stride: a.stride, zeros: a.zeros.min(b.zeros), max: divisor as u64 - 1 })
            }
            _ => None,
        }
    }

    fn likely(&self, kind: Binary, a: i64, b: i64, constant: Option<i64>, ty: Type) -> Option<Shape> {
        let from_operands = |stride| Some(Shape::Likely { stride, proof: Proof::Operands });
        let signed = matches!(kind, Binary::AShr | Binary::SDiv | Binary::SRem | Binary::SMin | Binary::SMax);
        let from_ends = |stride| {
            (a > 0 && b == 0 && self.short(a, ty)).then_some(Shape::Likely { stride, proof: Proof::Ends { signed } })
        };
        let (roomy, last_lane) = (|block: i64| block as u64 > self.span(a), i64::from(self.lanes) - 1);
        match (kind, constant) {
            _ if a == 0 && b == 0 => None,
            (Binary::Add, _) => from_operands(a.wrapping_add(b)),
            (Binary::Sub, _) => from_operands(a.wrapping_sub(b)),
            (Binary::Mul, Some(factor)) => from_operands(a.wrapping_mul(factor)),
            (Binary::Shl, Some(count)) => from_operands(a << count),
            (Binary::LShr | Binary::AShr, Some(count)) if i64::from(a.trailing_zeros()) >= count => {
                from_ends(a >> count)
            }
            (Binary::LShr | Binary::AShr, Some(count)) if roomy(1 << count) => from_ends(0),
            (Binary::LShr | Binary::AShr, None) => from_ends(0),
            (Binary::UDiv | Binary::SDiv, _) if constant.is_none_or(roomy) => from_ends(0),
            (Binary::URem | Binary::SRem, _) if constant.is_none_or(roomy) => from_ends(a),
            (Binary::SMin | Binary::SMax | Binary::UMin | Binary::UMax, _) => {
                Some(Shape::tested(common_stride(Some(a), Some(b))))
            }
            (Binary::And, Some(mask)) if mask & 1 == 0 && roomy(mask & mask.wrapping_neg()) => {
                Some(Shape::tested(Some(0)))
            }
            (Binary::And, _) if b == 0 && constant.is_none_or(roomy) => Some(Shape::tested(Some(a))),
            (Binary::Or, _) if b == 0 => Some(Shape::tested(Some(a))),
            // A partner in a butterfly is in line unless the flipped bit is one in which the lanes differ.
            (Binary::Xor, _) if b == 0 && constant.is_none_or(|bits| bits & a.wrapping_mul(last_lane) == 0) => {
                Some(Shape::tested(Some(a)))
            }
            _ => None,
        }
    }
}
