//! Images that are read or written as another type than their channels have, or outside their size.

use ir::image::{Encoding, Format};
use ir::{Binary, Builder, Compare, Type, Value};
use protocol::{Finding, Kind};

use crate::{Hit, Rule, Wording};

pub(crate) const RULES: &[Rule] = &[OTHER_TYPE, OUTSIDE];

/// The access that follows is refused, and this words it. Each operand is two numbers of 32 bits, the low one first: x
/// and y, z and whether those are floats, the width and the height, the depth and the number of dimensions.
pub const OUTSIDE: Rule = Rule { is_on: |checks| checks.memory, ..Rule::new("outside_image", word_outside) };

/// The operands are the image's data type, a [`Colour`], and whether it is written.
const OTHER_TYPE: Rule = Rule { is_on: |checks| checks.memory, ..Rule::new("image_type", word) };

/// What a kernel takes the channels for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "the names say it")]
pub enum Colour {
    Floats,
    Signed,
    Unsigned,
    /// SPIR-V need not say which.
    Integers,
}

const NAMES: [&str; 4] = ["floats", "signed integers", "unsigned integers", "integers"];

fn colour_of(data_type: u32) -> Option<Colour> {
    Some(match Format::new(0, data_type)?.encoding {
        Encoding::Signed => Colour::Signed,
        Encoding::Unsigned => Colour::Unsigned,
        Encoding::SignedNormalized | Encoding::UnsignedNormalized | Encoding::Float => Colour::Floats,
    })
}

/// `data_type` is that word of the image's description.
pub fn check_type(builder: &mut Builder, data_type: Value, colour: Colour, writes: bool) {
    let clashes = |own: Colour| own != colour && (colour != Colour::Integers || own == Colour::Floats);
    let wrong = (0..32).filter(|data_type| colour_of(*data_type).is_some_and(clashes)).map(|data_type| 1 << data_type);
    let wrong = builder.constant(Type::I64, wrong.sum());
    let shifted = builder.binary(Binary::LShr, wrong, data_type);
    let bit = builder.binary_with(Binary::And, shifted, 1);
    let is_wrong = builder.compare_with(Compare::Ne, bit, 0);
    let [colour, writes] = [colour as i64, writes.into()].map(|number| builder.constant(Type::I32, number));
    OTHER_TYPE.probe(builder, is_wrong, &[data_type, colour, writes]);
}

fn word(hit: &Hit) -> Wording {
    let own = NAMES[colour_of(hit.operands[0].bits as u32).unwrap_or(Colour::Floats) as usize];
    let (taken, verb) =
        (NAMES[hit.operands[1].bits as usize], if hit.operands[2].bits == 0 { "read" } else { "written" });
    Finding::error(Kind::ApiMisuse, format!("an image of {own} is {verb} as {taken}"))
        .note("the result is undefined; normalised channels count as floats")
        .help("use the function and the colour type that go with the image's channel type")
        .into()
}

fn word_outside(hit: &Hit) -> Wording {
    let halves = |number: usize| [0, 32].map(|shift| (hit.operands[number].bits >> shift) as u32);
    let [[x, y], [z, is_float], [width, height], [depth, dimensions]] = [0, 1, 2, 3].map(halves);
    let axes = dimensions.clamp(1, 3) as usize;
    let coordinate = |bits: &u32| {
        if is_float == 0 { bits.cast_signed().to_string() } else { format!("{:?}", f32::from_bits(*bits)) }
    };
    let at = Vec::from_iter([x, y, z][..axes].iter().map(coordinate)).join(", ");
    let size = Vec::from_iter([width, height, depth][..axes].iter().map(u32::to_string)).join(" x ");
    Finding::error(Kind::OutOfBounds, format!("at ({at}), but the image has {size} pixels"))
        .help("compare the coordinate with the size of this image; a read may use a sampler that clamps")
        .into()
}
