//! A sub-group's block reads and writes of images, which move raw bytes.
//!
//! The place counts bytes across and rows down. Each work-item has a column, with a row for each element of its vector.
//! Beyond the edge, a read repeats the last row or the last four bytes, and a write does nothing.

use ir::Type;
use ir::image::Word;
use llvm::{Builder, Value};
use spirv::BuiltIn;

use crate::images::word;
use crate::symbols::Symbols;

/// Bytes that repeat at the edge.
const EDGE: u32 = 4;

/// One work-item's column, in numbers of 64 bits.
struct Column<'m> {
    b: Builder<'m>,
    image: Value<'m>,
    x: Value<'m>,
    y: Value<'m>,
    /// In bytes.
    width: Value<'m>,
    height: Value<'m>,
    /// The bytes of an element, and of each of the pieces in which it is moved.
    size: u32,
    piece: u32,
    /// The pieces of all elements.
    pieces: llvm::Type<'m>,
}

impl<'m> Column<'m> {
    fn new(
        (b, symbols): (Builder<'m>, &mut Symbols<'m>),
        image: Value<'m>,
        at: Value<'m>,
        block: llvm::Type<'m>,
    ) -> Self {
        let (size, long) = (block.bits().div_ceil(8), b.number(Type::I64));
        let [x, y] = [0, 1].map(|axis| b.resize_signed(b.lane(at, axis), Type::I64));
        let lane =
            b.resize(b.load(b.number(Type::I32), symbols.built_in(BuiltIn::SubgroupLocalInvocationId)), Type::I64);
        let [width, bytes, height] =
            [Word::Width, Word::TexelBytes, Word::Height].map(|it| word(b, image, it as usize, long));
        let piece = size.min(EDGE);
        let pieces = b.number(Type::Int(8 * piece as u16)).vector(block.lanes().unwrap_or(1) * size / piece);
        Column { b, image, x: b.add(x, b.mul(lane, size)), y, width: b.mul(width, bytes), height, size, piece, pieces }
    }

    /// The number of each piece, with its place.
    fn places(&self) -> impl Iterator<Item = (u32, Value<'m>, Value<'m>)> {
        let start = |number: u32| number * self.piece;
        (0..self.pieces.lanes().unwrap_or(1)).map(move |number| {
            (number, self.b.add(self.x, start(number) % self.size), self.b.add(self.y, start(number) / self.size))
        })
    }

    fn address(&self, x: Value<'m>, y: Value<'m>) -> Value<'m> {
        let b = self.b;
        let pitch = word(b, self.image, Word::RowPitch as usize, x.ty());
        b.at(word(b, self.image, Word::Data as usize, b.pointer()), b.add(b.mul(y, pitch), x))
    }
}

pub fn read<'m>(
    place: (Builder<'m>, &mut Symbols<'m>),
    image: Value<'m>,
    at: Value<'m>,
    result: llvm::Type<'m>,
) -> Value<'m> {
    let (b, column) = (place.0, Column::new(place, image, at, result));
    let clamp = |it, last| b.lanewise("smax", &[b.lanewise("smin", &[it, last]), b.i64(0)]);
    let all = column.places().fold(column.pieces.zero(), |all, (number, x, y)| {
        let repeated = b.add(clamp(x, b.sub(column.width, EDGE)), b.and(x, EDGE - 1));
        let x = clamp(b.select(b.ult(x, column.width), x, repeated), b.sub(column.width, column.piece));
        let address = column.address(x, clamp(y, b.sub(column.height, 1)));
        b.with_lane(all, number, b.load(column.pieces.element(), address).aligned(1))
    });
    b.bitcast(all, result)
}

pub fn write<'m>((b, symbols): (Builder<'m>, &mut Symbols<'m>), image: Value<'m>, at: Value<'m>, block: Value<'m>) {
    // Each block of SPIR-V has to stay one, so the branches get a function.
    let (module, arguments) = (b.module(), [image, at, block]);
    let function = module.add_function("image.block", module.void_type(), &arguments.map(Value::ty), false);
    let (inner, given) = (module.define(function), function.parameters().collect::<Vec<_>>());
    let column = Column::new((inner, symbols), given[0], given[1], block.ty());
    let (all, end) = (inner.bitcast(given[2], column.pieces), inner.sub(column.width, column.piece - 1));
    for (number, x, y) in column.places() {
        let [inside, next] = [(); 2].map(|()| inner.new_block());
        inner.branch(inner.both(inner.ult(x, end), inner.ult(y, column.height)), inside, next);
        inner.begin(inside);
        inner.store(inner.lane(all, number), column.address(x, y)).aligned(1);
        inner.jump(next);
        inner.begin(next);
    }
    inner.ret(None);
    b.call(function.make_internal(), &arguments);
}
