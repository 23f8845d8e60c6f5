//! The arithmetic of images: where a sampler looks, and the colours that texels stand for.

use half::f16;
use ir::image::{Encoding, Format, Step, sampler};

/// Red, green, blue and alpha: the bits of floats or of integers, as the format has it.
pub type Colour = [u32; 4];

/// The results of a service, from its operands.
pub fn compute(step: Step, operands: &[u64]) -> Option<[u64; 4]> {
    let format = || Format::new(*operands.first()? as u32, *operands.get(1)? as u32);
    match (step, operands) {
        (Step::Locate, &[width, height, depth, texel, row, slice, dimensions, sampler, is_float, x, y, z, _, tap]) => {
            let coordinate =
                |bits: u64| if is_float == 0 { f64::from(bits as i32) } else { f32::from_bits(bits as u32).into() };
            let axes = [(width, texel, x), (height, row, y), (depth, slice, z)]
                .map(|(size, pitch, at)| (size, pitch, coordinate(at)));
            let sampler = if is_float == 0 { sampler & sampler::ADDRESSING } else { sampler };
            Some(locate(axes, dimensions.min(3) as usize, sampler, tap))
        }
        (Step::Decode, &[_, _, low, high, is_border]) => {
            let texel = if is_border == 0 { u128::from(high) << 64 | u128::from(low) } else { 0 };
            Some(decode(format()?, texel).map(u64::from))
        }
        (Step::Encode, &[_, _, red, green, blue, alpha]) => {
            let texel = encode(format()?, [red, green, blue, alpha].map(|bits| bits as u32));
            Some([texel as u64, (texel >> 64) as u64, 0, 0])
        }
        _ => None,
    }
}

/// Each axis is a size, a pitch and a coordinate. A place outside the image that the sampler does not define gets the
/// offset of the image's end, so that the access is out of bounds. The numbers may be any, as a saved launch has them.
fn locate(axes: [(u64, u64, f64); 3], dimensions: usize, sampler: u64, tap: u64) -> [u64; 4] {
    let (addressing, is_linear) = (sampler & sampler::ADDRESSING, sampler & sampler::LINEAR != 0);
    let (mut offset, mut weight, mut outside) = (0u64, 1.0, None);
    for (axis, &(size, pitch, at)) in axes.iter().enumerate() {
        let last = size.clamp(1, u32::MAX.into()) as i64 - 1;
        if axis >= dimensions {
            let layer = at.round_ties_even() as i64;
            offset = offset.wrapping_add(pitch.wrapping_mul(layer.clamp(0, last) as u64));
            continue;
        }
        let unit = match addressing {
            sampler::REPEAT => at - at.floor(),
            sampler::MIRRORED_REPEAT => (at - 2.0 * (0.5 * at).round_ties_even()).abs(),
            _ => at,
        };
        let scaled = if sampler & sampler::NORMALIZED == 0 { at } else { f64::from(unit as f32 * size as f32) };
        let mut index = scaled.floor() as i64;
        if is_linear {
            let (start, is_second) = (scaled - 0.5, tap >> axis & 1 == 1);
            index = (start.floor() as i64).saturating_add(is_second.into());
            weight *= if is_second { start - start.floor() } else { 1.0 - (start - start.floor()) };
        }
        match addressing {
            _ if (0..=last).contains(&index) => {}
            sampler::CLAMP => outside = Some(u64::MAX),
            sampler::REPEAT => index = index.rem_euclid(last + 1),
            0 if !is_linear => {
                outside = Some(axes.iter().map(|(size, pitch, _)| size.wrapping_mul(*pitch)).max().unwrap_or(0))
            }
            _ => {}
        }
        offset = offset.wrapping_add(pitch.wrapping_mul(index.clamp(0, last) as u64));
    }
    [outside.unwrap_or(offset), (weight as f32).to_bits().into(), if is_linear { 1 << dimensions } else { 1 }, 0]
}

fn decode(format: Format, texel: u128) -> Colour {
    let bits = 8 * format.channel_bytes;
    let one = if matches!(format.encoding, Encoding::Signed | Encoding::Unsigned) { 1 } else { 1f32.to_bits() };
    let (mut colour, largest) = ([0, 0, 0, one], u32::MAX >> (32 - bits));
    for (position, &channel) in format.channels.iter().enumerate() {
        let unsigned = (texel >> (position * bits)) as u32 & largest;
        let signed = (unsigned << (32 - bits)).cast_signed() >> (32 - bits);
        colour[channel] = match format.encoding {
            Encoding::SignedNormalized => (signed as f32 / (largest / 2) as f32).max(-1.0).to_bits(),
            Encoding::UnsignedNormalized => (unsigned as f32 / largest as f32).to_bits(),
            Encoding::Signed => signed.cast_unsigned(),
            Encoding::Float if bits == 16 => f16::from_bits(unsigned as u16).to_f32().to_bits(),
            Encoding::Unsigned | Encoding::Float => unsigned,
        };
    }
    match format.order {
        Format::INTENSITY => [colour[0]; 4],
        Format::LUMINANCE => [colour[0], colour[0], colour[0], one],
        _ => colour,
    }
}

/// The bytes of the texel that stores a colour, from the lowest bits on.
pub fn encode(format: Format, colour: Colour) -> u128 {
    let bits = 8 * format.channel_bytes;
    let largest = u32::MAX >> (32 - bits);
    let half = (largest / 2).cast_signed();
    format.channels.iter().rfold(0, |texel, &channel| {
        let (integer, float) = (colour[channel], f32::from_bits(colour[channel]));
        let stored = match format.encoding {
            Encoding::SignedNormalized => {
                ((float * half as f32).round_ties_even() as i32).clamp(-half - 1, half).cast_unsigned()
            }
            Encoding::UnsignedNormalized => ((float * largest as f32).round_ties_even() as u32).min(largest),
            Encoding::Signed => integer.cast_signed().clamp(-half - 1, half).cast_unsigned(),
            Encoding::Unsigned => integer.min(largest),
            Encoding::Float if bits == 16 => f16::from_f32(float).to_bits().into(),
            Encoding::Float => integer,
        };
        texel << bits | u128::from(stored & largest)
    })
}

#[test]
fn no_description_of_an_image_makes_it_panic() {
    for (huge, sampler) in [u64::MAX, 1 << 63, 1 << 40].into_iter().flat_map(|huge| (0..64).map(move |it| (huge, it))) {
        let operands = [huge, huge, huge, huge, huge, huge, huge, sampler, 1, 0x7f00_0000, 7, 0, 0, 1];
        assert!(compute(Step::Locate, &operands).is_some_and(|[_, _, taps, _]| taps <= 8));
    }
}
