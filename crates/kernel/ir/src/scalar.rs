//! Numbers as bits: how they are read as integers and floats, and how they are written down.

use half::f16;

use crate::Type;

/// The bits of a value, zero-extended.
pub type Bits = u128;

/// Only as many bits as the type has.
pub fn truncated(ty: Type, bits: Bits) -> Bits {
    bits & Bits::MAX >> Bits::BITS.saturating_sub(ty.bits())
}

/// As a signed integer of the type's width.
pub fn signed(ty: Type, bits: Bits) -> i128 {
    let unused = Bits::BITS.saturating_sub(ty.bits());
    bits.cast_signed() << unused >> unused
}

/// The value of a float, which a double always holds.
pub fn to_float(ty: Type, bits: Bits) -> f64 {
    match ty {
        Type::F16 => f16::from_bits(bits as u16).into(),
        Type::F32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits as u64),
    }
}

/// The nearest float of that type.
pub fn from_float(ty: Type, value: f64) -> Bits {
    match ty {
        Type::F16 => f16::from_f32(rounded_to_odd(value)).to_bits().into(),
        Type::F32 => (value as f32).to_bits().into(),
        _ => value.to_bits().into(),
    }
}

/// A step on the way to a narrower type that does not spoil the rounding there.
fn rounded_to_odd(value: f64) -> f32 {
    let nearest = value as f32;
    match f64::from(nearest) {
        _ if nearest.to_bits() % 2 == 1 => nearest,
        rounded if rounded < value => nearest.next_up(),
        rounded if rounded > value => nearest.next_down(),
        _ => nearest,
    }
}

/// Integers are written as signed, and pointers and the bits of an unusual NaN in hexadecimal.
pub fn format(ty: Type, bits: Bits) -> String {
    let value = to_float(ty, bits);
    match ty {
        Type::BOOL => bits.to_string(),
        Type::Int(_) => signed(ty, bits).to_string(),
        _ if ty == Type::Pointer || value.is_nan() && bits != from_float(ty, f64::NAN) => format!("{bits:#x}"),
        Type::F64 => format!("{value:?}"),
        _ => format!("{:?}", value as f32),
    }
}

/// Reads what [`format()`] writes. An integer may also be unsigned, and hexadecimal gives the bits of any type.
pub fn parse(ty: Type, text: &str) -> Option<Bits> {
    let bits = match (text.strip_prefix("0x"), ty) {
        (Some(digits), _) => Bits::from_str_radix(digits, 16).ok()?,
        (None, Type::F32) => text.parse::<f32>().ok()?.to_bits().into(),
        (None, Type::F16 | Type::F64) => from_float(ty, text.parse().ok()?),
        (None, _) => text.parse::<i128>().ok()?.cast_unsigned(),
    };
    (truncated(ty, bits) == bits || signed(ty, bits) == bits.cast_signed()).then(|| truncated(ty, bits))
}
