//! Two-dimensional blocks. What hangs over the edge of the surface reads as zero and is not written.

use ir::{Binary, Builder, Cast, Compare, Op, Type, Value};
use smallvec::smallvec;

use super::operands::{VECTOR, malformed};
use crate::error::Result;
use crate::lift::call::Call;
use crate::lift::lifter::{Lifter, Place};
use crate::lift::scalars::{Leaves, Scalars, leaves_at, scalar_at};

/// How blocks that lie side by side are laid out in a vector.
struct Layout {
    blocks: usize,
    width: usize,
    height: usize,
    transposed: bool,
    /// How many rows are interleaved.
    packing: usize,
    /// Elements from one row to the next, and from one block to the next.
    row_pitch: usize,
    block_pitch: usize,
}

struct Surface {
    base: Value,
    /// In bytes.
    last_column: Value,
    last_row: Value,
    pitch_less_one: Value,
    /// Of the first block, in elements.
    x: Value,
    y: Value,
}

impl Layout {
    /// From the operands at `first`: the number of blocks, their width and their height.
    fn new(call: &Call, first: usize, element: Type, transposed: bool, packed: bool) -> Result<Layout> {
        let [blocks, width, height] = [call.immediate(first)?, call.immediate(first + 1)?, call.immediate(first + 2)?];
        if blocks * width * height == 0 {
            return malformed();
        }
        let bytes = element.bytes() as usize;
        let packing = if packed { (4 / bytes).max(1) } else { 1 };
        let (row, rows) = if transposed { (height, width) } else { (width * packing, height.div_ceil(packing)) };
        let row_pitch = row.next_power_of_two();
        let block_pitch = (row_pitch * rows).next_multiple_of((64 / bytes).max(1));
        Ok(Layout { blocks, width, height, transposed, packing, row_pitch, block_pitch })
    }

    /// Where the vector holds an element of the blocks.
    fn index(&self, b: &mut Builder, column: Value, row: Value) -> Value {
        let mut split = |x, by: usize| [Binary::UDiv, Binary::URem].map(|kind| b.binary_with(kind, x, by as i64));
        let ([block, column], [row, layer]) = (split(column, self.width), split(row, self.packing));
        let (column_step, row_step) =
            if self.transposed { (self.row_pitch, 1) } else { (self.packing, self.row_pitch) };
        [(block, self.block_pitch), (column, column_step), (row, row_step)].into_iter().fold(layer, |sum, (x, step)| {
            let term = b.binary_with(Binary::Mul, x, step as i64);
            b.add(sum, term)
        })
    }
}

impl Lifter<'_, '_> {
    fn described_surface(&mut self, call: &Call) -> Result<Surface> {
        let [low, high, last_column, last_row, pitch_less_one, x, y, ..] = leaves_at(call.operands, 5)?[..] else {
            return malformed();
        };
        let base = self.b.repack(&[low, high], &[Type::I64])[0];
        let (x, y) = (self.b.add(x, scalar_at(call.operands, 6)?), self.b.add(y, scalar_at(call.operands, 7)?));
        Ok(Surface { base, last_column, last_row, pitch_less_one, x, y })
    }

    /// With a descriptor, it is the intrinsic's name that says whether the block is transposed and packed.
    pub(super) fn block_2d(&mut self, stores: bool, described: Option<(bool, bool)>, call: &Call) -> Result<Leaves> {
        let data = match stores {
            true => leaves_at(call.operands, call.operands.len().saturating_sub(1))?.clone(),
            false => smallvec![self.b.constant(call.ty()?, 0); call.types.len()],
        };
        let element = self.b.type_of(data[0]);
        let (layout, surface) = match described {
            Some((transposed, packed)) => {
                (Layout::new(call, 2, element, transposed, packed)?, self.described_surface(call)?)
            }
            None => {
                let at = |index| scalar_at(call.operands, index);
                let (base, last_column, last_row, pitch_less_one) = (at(9)?, at(10)?, at(11)?, at(12)?);
                let layout = Layout::new(call, 5, element, call.immediate(4)? == 2, call.constant(8) != Some(0))?;
                (layout, Surface { base, last_column, last_row, pitch_less_one, x: at(13)?, y: at(14)? })
            }
        };
        let vector = self.spill(VECTOR, &data);
        self.when(scalar_at(call.operands, 0)?, &[], |lifter| {
            lifter.repeat(layout.height, &[], |lifter, row, _| {
                lifter.repeat(layout.blocks * layout.width, &[], |lifter, column, _| {
                    let (inside, outer) = lifter.surface_element(&surface, column, row, element);
                    lifter.when(inside, &[], |lifter| {
                        let index = layout.index(&mut lifter.b, column, row);
                        let inner = lifter.element_at(vector.address, index, 1, element);
                        let (from, to) = if stores { (inner, outer) } else { (outer, inner) };
                        lifter.transfer_elements(from, to, element, 1);
                        smallvec![]
                    })
                })
            })
        });
        Ok(if stores { smallvec![] } else { self.load(vector, element, data.len()) })
    }

    /// Whether an element of the blocks is on the surface, and where.
    fn surface_element(&mut self, surface: &Surface, column: Value, row: Value, element: Type) -> (Value, Place) {
        let b = &mut self.b;
        let [x, y] = [b.add(surface.x, column), b.add(surface.y, row)].map(|x| b.fit(x, Type::I64, true));
        let [last_column, last_row, pitch] =
            [surface.last_column, surface.last_row, surface.pitch_less_one].map(|x| b.resize(x, Type::I64));
        let (x, pitch) = (b.binary_with(Binary::Mul, x, element.bytes().into()), b.binary_with(Binary::Add, pitch, 1));
        let (across, down) = (b.compare(Compare::ULe, x, last_column), b.compare(Compare::ULe, y, last_row));
        let rows = b.mul(y, pitch);
        let (base, offset) = (b.cast(Cast::IntToPtr, surface.base, Type::Pointer), b.add(rows, x));
        let address = b.value(Op::Offset(base, offset), Type::Pointer);
        (b.and(across, down), Place { address, align: element.bytes().next_power_of_two(), volatile: false })
    }
}
