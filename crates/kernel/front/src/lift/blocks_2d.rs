//! A sub-group's 2D blocks, as `SPV_INTEL_2d_block_io` deals them out.
//!
//! A block is first turned or packed, and its rows are padded to a power of two. A row that is wider than the
//! sub-group gives each work-item a run of neighbours, and narrower ones share the sub-group. Each work-item moves its
//! own elements, so they get every check. What hangs over the edge of the memory reads as zero and is not written.

use checks::rules::sub_group_blocks::{MISALIGNED_2D, NARROW_2D, SHAPELESS_2D, UNEQUAL_2D};
use ir::{Binary, Builder, Builtin, Compare, Type, Value};
use smallvec::smallvec;
use spirv::Op;

use super::call::Call;
use super::lifter::{Lifter, Place};
use super::matrix::{divide, scaled_sum};
use super::scalars::{Scalars, leaves_at, scalar_at};
use crate::error::{Result, unsupported, untranslatable};

/// The only size for which OpenCL C has these functions.
const USUAL_LANES: u32 = 16;
const LONGEST_SIDE: i64 = 256;

/// Blocks that lie side by side in memory.
struct Blocks {
    element: Type,
    width: u32,
    height: u32,
    count: u32,
    transposed: bool,
    /// How many rows are interleaved.
    packing: u32,
    lanes: u32,
}

/// The memory that they lie in. The numbers have 64 bits, and those across count bytes.
struct Surface {
    base: Value,
    width: Value,
    height: Value,
    pitch: Value,
    /// Of the first block.
    x: Value,
    y: Value,
}

impl Blocks {
    /// The padded width and the height of one block as it is dealt out.
    fn dealt(&self) -> (u32, u32) {
        match self.transposed {
            true => (self.height.next_power_of_two(), self.width),
            false => (self.width.next_power_of_two(), self.height.div_ceil(self.packing)),
        }
    }

    /// A work-item's elements of one block.
    fn share(&self) -> u32 {
        let (width, height) = self.dealt();
        (width * height).div_ceil(self.lanes) * self.packing
    }

    /// The column and the row in its block of one of this work-item's elements. They may lie in the padding.
    fn position(&self, b: &mut Builder, index: Value) -> [Value; 2] {
        let (width, lane) = (self.dealt().0, b.built_in(Builtin::SubGroupLocalId));
        let [slot, layer] = divide(b, index, self.packing);
        let [row, column] = if width >= self.lanes {
            let [row, within] = divide(b, slot, width / self.lanes);
            [row, scaled_sum(b, lane, width / self.lanes, within)]
        } else {
            let number = scaled_sum(b, slot, self.lanes, lane);
            divide(b, number, width)
        };
        if self.transposed { [row, column] } else { [column, scaled_sum(b, row, self.packing, layer)] }
    }
}

impl Lifter<'_, '_> {
    pub(super) fn sub_group_block_2d(&mut self, op: Op, call: &Call) -> Result<()> {
        let (blocks, stores) = (self.blocks_2d(op, call)?, op == Op::Subgroup2DBlockStoreINTEL);
        let (own, first) = if stores { (scalar_at(call.operands, 4)?, 5) } else { (scalar_at(call.operands, 9)?, 4) };
        let surface = self.surface_2d(call, first, blocks.element)?;
        self.expect_sub_group_of(blocks.lanes);
        self.expect_uniform(&call.operands[first..first + 5].concat(), UNEQUAL_2D);
        self.check_surface(&surface, blocks.element);

        let zero = self.b.constant(blocks.element, 0);
        self.repeat(blocks.count as usize, &[], |lifter, block, _| {
            lifter.repeat(blocks.share() as usize, &[], |lifter, index, _| {
                let (exists, outer) = lifter.element_2d(&blocks, &surface, block, index);
                let number = scaled_sum(&mut lifter.b, block, blocks.share(), index);
                let inner = lifter.element_at(own, number, 1, blocks.element);
                if stores {
                    return lifter.when(exists, &[], |lifter| {
                        lifter.transfer_elements(inner, outer, blocks.element, 1);
                        smallvec![]
                    });
                }
                let value = lifter.when(exists, &[zero], |lifter| lifter.load(outer, blocks.element, 1));
                lifter.store(inner, &value);
                smallvec![]
            })
        });
        Ok(())
    }

    fn blocks_2d(&mut self, op: Op, call: &Call) -> Result<Blocks> {
        let side =
            |index| call.constant(index).filter(|side| (1..=LONGEST_SIDE).contains(side)).map(|side| side as u32);
        let [Some(bytes @ (1 | 2 | 4 | 8)), Some(width), Some(height), Some(count)] = [0, 1, 2, 3].map(side) else {
            return unsupported(format!("a 2D block whose sizes are not constants of at most {LONGEST_SIDE}"));
        };
        let kernel = &mut self.tables.kernel;
        let lanes = *kernel.required_sub_group_size.get_or_insert(USUAL_LANES);
        if !lanes.is_power_of_two() {
            return unsupported(format!("a 2D block in a sub-group of {lanes}"));
        }
        kernel.blocks_2d = true;
        let packing = if op == Op::Subgroup2DBlockLoadTransformINTEL { (4 / bytes).max(1) } else { 1 };
        let transposed = op == Op::Subgroup2DBlockLoadTransposeINTEL;
        Ok(Blocks { element: Type::Int(8 * bytes as u16), width, height, count, transposed, packing, lanes })
    }

    fn surface_2d(&mut self, call: &Call, first: usize, element: Type) -> Result<Surface> {
        let at = |index| scalar_at(call.operands, first + index);
        let [x, y] = leaves_at(call.operands, first + 4)?[..] else {
            return untranslatable("the place of a 2D block is not two numbers");
        };
        let [width, height, pitch, x, y] = [at(1)?, at(2)?, at(3)?, x, y].map(|it| self.b.fit(it, Type::I64, true));
        Ok(Surface {
            base: at(0)?,
            width,
            height,
            pitch,
            x: self.b.binary_with(Binary::Mul, x, element.bytes().into()),
            y,
        })
    }

    fn check_surface(&mut self, &Surface { base, width, height, pitch, x, .. }: &Surface, element: Type) {
        const LARGEST: i64 = 1 << 24;
        let b = &mut self.b;
        let (address, word) = (b.bits_of(base), i64::from(element.bytes().max(4)));
        let remainders =
            [(address, 64), (pitch, 16), (width, word), (x, 4)].map(|(it, of)| b.binary_with(Binary::And, it, of - 1));
        let any = remainders[1..].iter().fold(remainders[0], |all, &next| b.or(all, next));
        let is_misaligned = b.compare_with(Compare::Ne, any, 0);
        MISALIGNED_2D.probe(b, is_misaligned, &[remainders[0], pitch, width, x]);
        let is_narrow = b.compare_with(Compare::SLt, width, 64);
        NARROW_2D.probe(b, is_narrow, &[width]);
        let last_row = b.binary_with(Binary::Sub, height, 1);
        let fits = [b.compare_with(Compare::ULt, last_row, LARGEST), b.compare_with(Compare::SLe, width, LARGEST)];
        let covers = b.compare(Compare::SLe, width, pitch);
        let has_shape = fits.into_iter().fold(covers, |all, next| b.and(all, next));
        let is_shapeless = b.not(has_shape);
        SHAPELESS_2D.probe(b, is_shapeless, &[width, height, pitch]);
    }

    /// Whether one of this work-item's elements is in the memory, and where.
    fn element_2d(&mut self, blocks: &Blocks, surface: &Surface, block: Value, index: Value) -> (Value, Place) {
        let b = &mut self.b;
        let [column, row] = blocks.position(b, index);
        let (in_row, in_column) = (
            b.compare_with(Compare::ULt, column, blocks.width.into()),
            b.compare_with(Compare::ULt, row, blocks.height.into()),
        );
        let column = scaled_sum(b, block, blocks.width, column);
        let [column, row] = [column, row].map(|it| b.resize(it, Type::I64));
        let (x, y) = (scaled_sum(b, column, blocks.element.bytes(), surface.x), b.add(surface.y, row));
        let (across, down) = (b.compare(Compare::ULt, x, surface.width), b.compare(Compare::ULt, y, surface.height));
        let exists = [in_column, across, down].into_iter().fold(in_row, |all, next| b.and(all, next));
        let rows = b.mul(y, surface.pitch);
        let offset = b.add(rows, x);
        let address = b.value(ir::Op::Offset(surface.base, offset), Type::Pointer);
        (exists, Place { address, align: blocks.element.bytes(), volatile: false })
    }
}
