//! Reading and writing images, for every source language.
//!
//! An image is the address of its description ([`ir::image::Word`]) and a sampler is its bits. Services of the
//! engine say where texels lie and convert them; the bytes move by ordinary copies, which get every check.

use checks::rules::images::Colour;
use ir::Type;
use ir::image::{Format, Step, Word};
use llvm::{Builder, IntPredicate, Opcode, Value};

use crate::form::Intrinsic;
use crate::symbols::{Effects, Symbols};

/// The start of one word of an image's description.
pub fn word<'m>(b: Builder<'m>, image: Value<'m>, word: usize, ty: llvm::Type<'m>) -> Value<'m> {
    b.load(ty, b.at(image, 8 * word))
}

/// To go before a read or a write. `is_signed` is known of integers only where the source says it.
pub fn check_type<'m>(
    (b, symbols): (Builder<'m>, &mut Symbols<'m>),
    image: Value<'m>,
    (colour, is_signed): (llvm::Type<'m>, Option<bool>),
    writes: bool,
) {
    let colour = match is_signed {
        _ if colour.is_float() => Colour::Floats,
        Some(true) => Colour::Signed,
        Some(false) => Colour::Unsigned,
        None => Colour::Integers,
    };
    let data_type = word(b, image, Word::DataType as usize, b.number(Type::I64));
    symbols.call(b, (Intrinsic::CheckImage { colour, writes }, Effects::Any), b.module().void_type(), &[data_type]);
}

/// The colour at a place, as a value of type `result`. Without a sampler, the place is that of one texel.
pub fn read<'m>(
    (b, symbols): (Builder<'m>, &mut Symbols<'m>),
    image: Value<'m>,
    sampler: Option<Value<'m>>,
    at: Value<'m>,
    result: llvm::Type<'m>,
) -> Value<'m> {
    let arguments = [image, sampler.unwrap_or(b.i64(0)), b.i32(u8::from(at.ty().is_float())), padded(b, at, 3)];
    let colour = b.call(Access::function(symbols, "image.read", Access::read), &arguments);
    let colour = match result.scalar() {
        Some(Type::F16) => {
            let texel = convert_halves((b, symbols), Step::Encode, b.number(Type::I64).vector(2), &[colour]);
            b.bitcast(b.lane(texel, 0), colour.ty().with(Type::F16))
        }
        Some(float) if float.is_float() => b.resize(b.bitcast(colour, colour.ty().with(Type::F32)), float),
        Some(integer) => b.resize_signed(colour, integer),
        None => colour,
    };
    if result.lanes().is_some() { colour } else { b.lane(colour, 0) }
}

pub fn write<'m>((b, symbols): (Builder<'m>, &mut Symbols<'m>), image: Value<'m>, at: Value<'m>, colour: Value<'m>) {
    let colour = if colour.ty().scalar() == Some(Type::F16) {
        let halves = padded(b, b.bitcast(colour, colour.ty().with(Type::I16)), 4);
        let (bits, texel) =
            (b.bitcast(b.resize(halves, Type::I16), b.number(Type::I64)), b.number(Type::I64).vector(2));
        convert_halves((b, symbols), Step::Decode, halves.ty(), &[b.with_lane(texel.zero(), 0, bits), b.i32(0)])
    } else {
        padded(b, colour, 4)
    };
    let arguments = [image, padded(b, at, 3), colour];
    b.call(Access::function(symbols, "image.write", Access::write), &arguments);
}

/// Between a colour and four halves, as for a texel of those. Unlike arithmetic, that is a copy of unwritten channels.
fn convert_halves<'m>(
    (b, symbols): (Builder<'m>, &mut Symbols<'m>),
    step: Step,
    result: llvm::Type<'m>,
    operands: &[Value<'m>],
) -> Value<'m> {
    let format = [b.i64(Format::RGBA), b.i64(Format::HALF)];
    symbols.call(b, (Intrinsic::Image(step), Effects::Any), result, &[&format, operands].concat())
}

/// Four words with the bits of the first elements of a scalar or a vector, and zeros.
fn padded<'m>(b: Builder<'m>, value: Value<'m>, most: u32) -> Value<'m> {
    let (ty, words) = (value.ty(), b.number(Type::I32).vector(4));
    let wide = match (ty.scalar(), ty.lanes()) {
        (None, _) => return value,
        (_, None) => b.with_lane(ty.vector(4).zero(), 0, value),
        (_, Some(count)) => b.shuffle(value, ty.zero(), (0..4).map(|at| if at < count.min(most) { at } else { count })),
    };
    if ty.is_float() { b.bitcast(b.widen_half(wide), words) } else { b.resize_signed(wide, Type::I32) }
}

/// The body of the function that reads images, or of the one that writes them.
struct Access<'m, 's> {
    b: Builder<'m>,
    symbols: &'s mut Symbols<'m>,
    /// By [`Word`].
    description: Vec<Value<'m>>,
    /// Room for the bytes of one texel.
    texel: Value<'m>,
}

impl<'m, 's> Access<'m, 's> {
    /// The function of that name, which `body` defines if it is new.
    fn function(symbols: &'s mut Symbols<'m>, name: &str, body: fn(Self, &[Value<'m>])) -> Value<'m> {
        let module = symbols.module;
        if let Some(known) = module.function(name) {
            return known;
        }
        let (pointer, long, words) =
            (module.pointer_type(), module.number(Type::I64), module.number(Type::I32).vector(4));
        let function = match name {
            "image.read" => module.declare(name, words, &[pointer, long, module.number(Type::I32), words], &[]),
            _ => module.declare(name, module.void_type(), &[pointer, words, words], &[]),
        };
        let (b, parameters) = (module.define(function), function.parameters().collect::<Vec<_>>());
        let load = |it: Word| word(b, parameters[0], it as usize, if it == Word::Data { pointer } else { long });
        let (texel, description) = (b.at_entry().alloca(long.vector(2)), Word::ALL.map(load).to_vec());
        body(Access { b, symbols, description, texel }, &parameters[1..]);
        function.make_internal()
    }

    fn word(&self, word: Word) -> Value<'m> {
        self.description[word as usize]
    }

    fn ask(&mut self, step: Step, result: llvm::Type<'m>, words: &[Word], rest: &[Value<'m>]) -> Value<'m> {
        let arguments: Vec<_> = words.iter().map(|word| self.word(*word)).chain(rest.iter().copied()).collect();
        self.symbols.call(self.b, (Intrinsic::Image(step), Effects::Any), result, &arguments)
    }

    /// A texel's offset, its weight, and how many are mixed. Takes the sampler, whether the place is in floats, the
    /// place, and the texel's number.
    fn locate(&mut self, operands: [Value<'m>; 4]) -> [Value<'m>; 3] {
        let (b, types) = (self.b, [Type::I64, Type::F32, Type::I32].map(|ty: Type| self.b.number(ty)));
        let place = self.ask(Step::Locate, b.module().struct_type(&types, false), &Word::LAYOUT, &operands);
        [0, 1, 2].map(|index| b.member(place, index))
    }

    /// Takes the offset that [`Step::Locate`] has given, whether the place is in floats, and the place.
    fn check_inside(&mut self, offset: Value<'m>, is_float: Value<'m>, at: Value<'m>) {
        let b = self.b;
        let axes = [(Word::Width, Word::TexelBytes), (Word::Height, Word::RowPitch), (Word::Depth, Word::SlicePitch)];
        let ends = axes.map(|(size, pitch)| b.mul(self.word(size), self.word(pitch)));
        let end = ends.into_iter().reduce(|a, other| b.lanewise("umax", &[a, other])).unwrap_or(offset);
        let pair =
            |low: Value<'m>, high: Value<'m>| b.or(b.resize(low, Type::I64), b.shl(b.resize(high, Type::I64), 32));
        let operands = [
            b.icmp(IntPredicate::LLVMIntSGE, offset, end),
            pair(b.lane(at, 0), b.lane(at, 1)),
            pair(b.lane(at, 2), is_float),
            pair(self.word(Word::Width), self.word(Word::Height)),
            pair(self.word(Word::Depth), self.word(Word::Dimensions)),
        ];
        self.symbols.call(b, (Intrinsic::CheckTexel, Effects::Any), b.module().void_type(), &operands);
    }

    fn read(mut self, parameters: &[Value<'m>]) {
        let (b, [sampler, is_float, at]) = (self.b, [0, 1, 2].map(|index| parameters[index]));
        let (words, floats, raw) = (at.ty(), at.ty().with(Type::F32), b.number(Type::I64).vector(2));
        let (start, [locate, fetch, decode, alone, add, mixed]) = (b.block(), [(); 6].map(|()| b.new_block()));
        b.jump(locate);

        b.begin(locate);
        let (tap, sum) = (b.phi(b.number(Type::I32)), b.phi(floats));
        let [offset, weight, taps] = self.locate([sampler, is_float, at, tap]);
        let is_border = b.icmp(IntPredicate::LLVMIntSLT, offset, 0);
        b.store(raw.zero(), self.texel);
        b.branch(is_border, decode, fetch);

        b.begin(fetch);
        self.check_inside(offset, is_float, at);
        b.copy((self.texel, 1), (b.at(self.word(Word::Data), offset), 1), self.word(Word::TexelBytes), false);
        b.jump(decode);

        b.begin(decode);
        let operands = [b.load(raw, self.texel), b.resize(is_border, Type::I32)];
        let colour = self.ask(Step::Decode, words, &[Word::Order, Word::DataType], &operands);
        b.branch(b.eq(taps, 1), alone, add);

        b.begin(alone);
        b.ret(Some(colour));

        b.begin(add);
        let share = b.binary(Opcode::LLVMFMul, b.bitcast(colour, floats), b.splat(floats, weight));
        let (new_sum, next) = (b.binary(Opcode::LLVMFAdd, sum, share), b.add(tap, 1));
        b.branch(b.eq(next, taps), mixed, locate);
        for (phi, later) in [(tap, next), (sum, new_sum)] {
            b.add_incoming(phi, start, phi.ty().zero());
            b.add_incoming(phi, add, later);
        }

        b.begin(mixed);
        b.ret(Some(b.bitcast(new_sum, words)));
    }

    fn write(mut self, parameters: &[Value<'m>]) {
        let (b, at, colour) = (self.b, parameters[0], parameters[1]);
        // Channels that the image lacks need not have been set.
        let present = b.bitcast(b.resize(self.word(Word::Channels), Type::Int(4)), colour.ty().with(Type::BOOL));
        let (raw, kept) = (b.number(Type::I64).vector(2), b.select(present, colour, 0));
        b.store(self.ask(Step::Encode, raw, &[Word::Order, Word::DataType], &[kept]), self.texel);
        let [offset, ..] = self.locate([b.i64(0), b.i32(0), at, b.i32(0)]);
        self.check_inside(offset, b.i32(0), at);
        b.copy((b.at(self.word(Word::Data), offset), 1), (self.texel, 1), self.word(Word::TexelBytes), false);
        b.ret(None);
    }
}
