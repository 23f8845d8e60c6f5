//! Floating-point functions that are made of simpler ones.

use ir::{Binary, Builder, Cast, Compare, Math, Type, Value};
use smallvec::smallvec;
use spirv::OpenClOp;

use super::scalars::{Leaves, Scalars, leaves_at};
use crate::error::{Result, untranslatable};

pub fn dot(b: &mut Builder, operands: &[Leaves]) -> Result<Value> {
    let products = b.each(operands, |b, [x, y]| b.mul(x, y))?;
    Ok(products[1..].iter().fold(products[0], |sum, &product| b.add(sum, product)))
}

pub fn is_finite(b: &mut Builder, x: Value) -> Value {
    let size = b.abs(x);
    b.compare_float(Compare::FLt, size, f64::INFINITY)
}

pub fn is_normal(b: &mut Builder, x: Value) -> Value {
    let least = match b.type_of(x) {
        Type::F16 => half::f16::MIN_POSITIVE.into(),
        Type::F32 => f32::MIN_POSITIVE.into(),
        _ => f64::MIN_POSITIVE,
    };
    let (least, size) = (b.float(x, least), b.abs(x));
    let (large, finite) = (b.compare(Compare::FLe, least, size), is_finite(b, x));
    b.and(large, finite)
}

/// `then` where the condition holds.
fn select_float(b: &mut Builder, condition: Value, then: f64, otherwise: Value) -> Value {
    let then = b.float(otherwise, then);
    b.select(condition, then, otherwise)
}

fn with_sign(b: &mut Builder, size: f64, sign: Value) -> Value {
    let size = b.float(sign, size);
    b.math(Math::Copysign, &[size, sign])
}

fn clamp(b: &mut Builder, x: Value, low: Value, high: Value) -> Value {
    let raised = b.math(Math::Fmax, &[x, low]);
    b.math(Math::Fmin, &[raised, high])
}

fn times(b: &mut Builder, x: Value, factor: f64) -> Value {
    let factor = b.float(x, factor);
    b.mul(x, factor)
}

/// What is left of `x` beyond a whole part, with the sign of `x` where that is zero.
pub fn fraction(b: &mut Builder, x: Value, whole: Value, below_one: bool) -> Value {
    let mut rest = b.sub(x, whole);
    if below_one {
        let one = b.float(x, 1.0);
        let bits = b.bits_of(one);
        let bits = b.binary_with(Binary::Sub, bits, 1);
        let (limit, rounded_up) = (b.reinterpret(bits, b.type_of(x)), b.compare(Compare::FLe, one, rest));
        rest = b.select(rounded_up, limit, rest);
    } else {
        rest = b.math(Math::Copysign, &[rest, x]);
    }
    let (infinite, zero, signed_zero) = (b.is_infinite(x), b.compare_float(Compare::FEq, x, 0.0), with_sign(b, 0.0, x));
    let special = b.or(infinite, zero);
    b.select(special, signed_zero, rest)
}

/// Works on the bits, which is right for halves too.
fn next_after(b: &mut Builder, x: Value, y: Value) -> Value {
    let (ty, bits) = (b.type_of(x), b.bits_of(x));
    let (up, negative) = (b.compare(Compare::FLt, x, y), b.sign_bit(x));
    let (grows, larger, smaller) =
        (b.binary(Binary::Xor, up, negative), b.binary_with(Binary::Add, bits, 1), b.binary_with(Binary::Sub, bits, 1));
    let moved = b.select(grows, larger, smaller);
    let (moved, least, zero) = (b.reinterpret(moved, ty), b.constant(ty, 1), b.compare_float(Compare::FEq, x, 0.0));
    let least = b.math(Math::Copysign, &[least, y]);
    let (next, same) = (b.select(zero, least, moved), b.compare(Compare::FEq, x, y));
    let (next, nan) = (b.select(same, y, next), b.compare(Compare::FUnordered, x, y));
    select_float(b, nan, f64::NAN, next)
}

/// A vector times a power of two that keeps its squares from overflowing or vanishing, and that factor's inverse.
fn scaled(b: &mut Builder, vector: &[Value]) -> (Leaves, Value) {
    let vector: Leaves = vector
        .iter()
        .map(|&x| if b.type_of(x) == Type::F16 { b.cast(Cast::FloatResize, x, Type::F32) } else { x })
        .collect();
    let (limit, step) = if b.type_of(vector[0]) == Type::F64 { (500, 600) } else { (50, 90) };
    let largest = vector.iter().fold(b.float(vector[0], 0.0), |largest, &x| {
        let size = b.abs(x);
        b.math(Math::Fmax, &[largest, size])
    });
    let (small, modest) = (
        b.compare_float(Compare::FLt, largest, 2f64.powi(-limit)),
        b.compare_float(Compare::FLt, largest, 2f64.powi(limit)),
    );
    let [factor, inverse] = [step, -step].map(|step| {
        let for_large = b.float(largest, 2f64.powi(-step));
        let otherwise = select_float(b, modest, 1.0, for_large);
        select_float(b, small, 2f64.powi(step), otherwise)
    });
    (vector.into_iter().map(|x| b.mul(x, factor)).collect(), inverse)
}

fn norm(b: &mut Builder, vector: &Leaves, fast: bool) -> Result<Value> {
    let ty = b.type_of(vector[0]);
    let (vector, inverse) = if fast { (vector.clone(), b.float(vector[0], 1.0)) } else { scaled(b, vector) };
    let squares = dot(b, &[vector.clone(), vector])?;
    let root = b.math(Math::Sqrt, &[squares]);
    let size = b.mul(root, inverse);
    Ok(b.cast(Cast::FloatResize, size, ty))
}

fn unit_vector(b: &mut Builder, vector: &Leaves, fast: bool) -> Result<Leaves> {
    let ty = b.type_of(vector[0]);
    let mut vector = vector.clone();
    if !fast {
        // If there are infinite elements, they alone give the direction.
        let infinite: Leaves = vector.iter().map(|&x| b.is_infinite(x)).collect();
        let any = infinite[1..].iter().fold(infinite[0], |any, &one| b.or(any, one));
        vector = b.each(&[vector, infinite], |b, [x, infinite]| {
            let (one, zero) = (with_sign(b, 1.0, x), times(b, x, 0.0));
            let direction = b.select(infinite, one, zero);
            b.select(any, direction, x)
        })?;
        vector = scaled(b, &vector).0;
    }
    let squares = dot(b, &[vector.clone(), vector.clone()])?;
    let (zero, factor) = (b.compare_float(Compare::FEq, squares, 0.0), b.math(Math::Rsqrt, &[squares]));
    let factor = select_float(b, zero, 1.0, factor);
    b.each(&[vector], |b, [x]| {
        let unit = b.mul(x, factor);
        b.cast(Cast::FloatResize, unit, ty)
    })
}

fn cross_product(b: &mut Builder, x: &[Value], y: &[Value]) -> Result<Leaves> {
    if x.len() < 3 || y.len() < 3 {
        return untranslatable("cross takes vectors of three or four elements");
    }
    let element = |index: usize| {
        if index >= 3 {
            return b.float(x[0], 0.0);
        }
        let (next, last) = ((index + 1) % 3, (index + 2) % 3);
        let (first, second) = (b.mul(x[next], y[last]), b.mul(x[last], y[next]));
        b.sub(first, second)
    };
    Ok((0..x.len()).map(element).collect())
}

fn geometric(b: &mut Builder, op: OpenClOp, operands: &[Leaves]) -> Result<Leaves> {
    use OpenClOp::*;
    let (first, fast) = (leaves_at(operands, 0)?, matches!(op, fast_length | fast_distance | fast_normalize));
    match op {
        cross => cross_product(b, first, leaves_at(operands, 1)?),
        length | fast_length => Ok(smallvec![norm(b, first, fast)?]),
        normalize | fast_normalize => unit_vector(b, first, fast),
        _ => {
            let difference = b.each(operands, |b, [x, y]| b.sub(x, y))?;
            Ok(smallvec![norm(b, &difference, fast)?])
        }
    }
}

/// None if the function is not among these.
pub fn opencl(b: &mut Builder, op: OpenClOp, operands: &[Leaves]) -> Option<Result<Leaves>> {
    use OpenClOp::*;
    Some(match op {
        cross | length | distance | normalize | fast_length | fast_distance | fast_normalize => {
            geometric(b, op, operands)
        }
        half_divide | native_divide => b.each(operands, |b, [x, y]| b.binary(Binary::FDiv, x, y)),
        half_recip | native_recip => b.each(operands, |b, [x]| {
            let one = b.float(x, 1.0);
            b.binary(Binary::FDiv, one, x)
        }),
        nextafter => b.each(operands, |b, [x, y]| next_after(b, x, y)),
        fdim => b.each(operands, |b, [x, y]| {
            let (none, difference) = (b.compare(Compare::FLe, x, y), b.sub(x, y));
            select_float(b, none, 0.0, difference)
        }),
        maxmag | minmag => b.each(operands, |b, [x, y]| {
            let (x_size, y_size) = (b.abs(x), b.abs(y));
            let (for_smaller_x, for_larger_x, tie) = if op == maxmag { (y, x, Math::Fmax) } else { (x, y, Math::Fmin) };
            let (smaller, larger, tie) = (
                b.compare(Compare::FLt, x_size, y_size),
                b.compare(Compare::FLt, y_size, x_size),
                b.math(tie, &[x, y]),
            );
            let otherwise = b.select(larger, for_larger_x, tie);
            b.select(smaller, for_smaller_x, otherwise)
        }),
        nan => b.each(operands, |b, [code]| {
            let (ty, quiet) = match b.type_of(code).bits() {
                16 => (Type::F16, 0x7E00),
                32 => (Type::F32, 0x7FC0_0000),
                _ => (Type::F64, 0x7FF8 << 48),
            };
            let bits = b.binary_with(Binary::Or, code, quiet);
            b.reinterpret(bits, ty)
        }),
        fclamp => b.each(operands, |b, [x, low, high]| clamp(b, x, low, high)),
        degrees => b.each(operands, |b, [x]| times(b, x, 1f64.to_degrees())),
        radians => b.each(operands, |b, [x]| times(b, x, 1f64.to_radians())),
        mix => b.each(operands, |b, [x, y, share]| {
            let difference = b.sub(y, x);
            b.math(Math::Mad, &[difference, share, x])
        }),
        step => b.each(operands, |b, [edge, x]| {
            let (below, one) = (b.compare(Compare::FLt, x, edge), b.float(x, 1.0));
            select_float(b, below, 0.0, one)
        }),
        smoothstep => b.each(operands, |b, [start, end, x]| {
            let [zero, one, minus_two, three] = [0.0, 1.0, -2.0, 3.0].map(|number| b.float(x, number));
            let (gone, span) = (b.sub(x, start), b.sub(end, start));
            let share = b.binary(Binary::FDiv, gone, span);
            let t = clamp(b, share, zero, one);
            let (square, rest) = (b.mul(t, t), b.math(Math::Mad, &[minus_two, t, three]));
            b.mul(square, rest)
        }),
        sign => b.each(operands, |b, [x]| {
            let (zero, one, is_nan) = (b.compare_float(Compare::FEq, x, 0.0), with_sign(b, 1.0, x), b.is_nan(x));
            let number = b.select(zero, x, one);
            select_float(b, is_nan, 0.0, number)
        }),
        _ => return None,
    })
}

/// For integers too.
pub fn add_product(b: &mut Builder, sum: Value, x: Value, y: Value) -> Value {
    if b.type_of(sum).is_float() {
        return b.math(Math::Mad, &[x, y, sum]);
    }
    let product = b.mul(x, y);
    b.add(sum, product)
}
