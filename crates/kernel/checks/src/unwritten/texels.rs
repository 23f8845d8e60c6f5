//! Which bits of a texel belong to which channel of a colour. An image's format is only known as a kernel runs, so
//! the answers are looked up in constants that have four bits for each channel order or data type.

use ir::image::Format;
use ir::{Binary, Builder, Cast, Compare, Type, Value};

/// Stands for the position of a channel that is not stored.
const ABSENT: usize = 15;

/// For red, green, blue and alpha: its bits in each of a texel's two words.
pub struct Channels([[Value; 2]; 4]);

fn look_up(builder: &mut Builder, key: Value, entry: impl Fn(&Format) -> (u32, usize)) -> Value {
    let table = Format::all().map(|format| entry(&format)).fold(0, |table, (key, value)| table | value << (4 * key));
    let (table, first_bit) = (builder.constant(Type::I64, table as i64), builder.binary_with(Binary::Mul, key, 4));
    let shifted = builder.binary(Binary::LShr, table, first_bit);
    builder.binary_with(Binary::And, shifted, 15)
}

impl Channels {
    pub fn of(builder: &mut Builder, order: Value, data_type: Value) -> Channels {
        let bytes = look_up(builder, data_type, |format| (format.data_type, format.channel_bytes));
        let (width, one) = (builder.binary_with(Binary::Mul, bytes, 8), builder.constant(Type::I64, 1));
        let beyond = builder.binary(Binary::Shl, one, width);
        let (all, zero) = (builder.binary(Binary::Sub, beyond, one), builder.constant(Type::I64, 0));
        Channels([0, 1, 2, 3].map(|colour| {
            let position =
                look_up(builder, order, |format| (format.order, format.position_of(colour).unwrap_or(ABSENT)));
            let is_stored = builder.compare_with(Compare::Ne, position, ABSENT as i64);
            let first_bit = builder.binary(Binary::Mul, position, width);
            let (mask, word) =
                (builder.binary(Binary::Shl, all, first_bit), builder.binary_with(Binary::LShr, first_bit, 6));
            let mask = builder.select(is_stored, mask, zero);
            [0, 1].map(|number| {
                let is_here = builder.compare_with(Compare::Eq, word, number);
                builder.select(is_here, mask, zero)
            })
        }))
    }

    /// The unwritten bits of a colour, from those of its texel.
    pub fn of_colour(&self, builder: &mut Builder, texel: [Value; 2]) -> Vec<Value> {
        let of_channel = |masks: &[Value; 2]| {
            let [low, high] = [0, 1].map(|word| builder.binary(Binary::And, texel[word], masks[word]));
            let both = builder.binary(Binary::Or, low, high);
            let any = builder.compare_with(Compare::Ne, both, 0);
            builder.cast(Cast::SignExtend, any, Type::I32)
        };
        self.0.iter().map(of_channel).collect()
    }

    /// The unwritten bits of a texel, from whether each channel of its colour has any.
    pub fn of_texel(&self, builder: &mut Builder, colour: [Value; 4]) -> Vec<Value> {
        let zero = builder.constant(Type::I64, 0);
        let of_word = |word: usize| {
            self.0.iter().zip(colour).fold(zero, |all, (masks, is_unwritten)| {
                let own = builder.select(is_unwritten, masks[word], zero);
                builder.binary(Binary::Or, all, own)
            })
        };
        (0..2).map(of_word).collect()
    }
}
