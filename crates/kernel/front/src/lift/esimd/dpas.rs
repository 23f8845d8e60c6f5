//! The matrix product `C + A * B`, as loops, since thousands of multiplications in a row are slow to compile.
//!
//! A is packed row by row. Each word of B holds consecutive elements of one column.

use ir::{Binary, Type, Value};

use super::operands::{VECTOR, malformed};
use crate::error::{Result, unsupported};
use crate::lift::call::Call;
use crate::lift::convert::convert_sum;
use crate::lift::floats::add_product;
use crate::lift::lifter::{Lifter, Place};
use crate::lift::precision::Precision;
use crate::lift::scalars::{Leaves, Scalars, leaves_at};

const REGISTER_WORDS: usize = 8;

fn precision(number: usize) -> Result<Precision> {
    Ok(match number {
        3..=8 => Precision::Integer { bits: 1 << ((number - 1) / 2), signed: number.is_multiple_of(2) },
        9 => Precision::Bfloat16,
        10 => Precision::Half,
        12 => Precision::TensorFloat,
        _ => return unsupported(format!("`dpas` with the precision {number}")),
    })
}

impl Lifter<'_, '_> {
    /// Element number `index` of each of `columns` interleaved sequences.
    fn unpack(&mut self, words: Place, precision: Precision, index: Value, columns: usize) -> Leaves {
        let packed = precision.in_a_word() as i64;
        let [word, within] = [Binary::UDiv, Binary::URem].map(|kind| self.b.binary_with(kind, index, packed));
        let shift = self.b.binary_with(Binary::Mul, within, 32 / packed);
        let place = self.element_at(words.address, word, columns as u32, Type::I32);
        let words = self.load(place, Type::I32, columns);
        let element = |word| {
            let low = self.b.binary(Binary::LShr, word, shift);
            precision.widen(&mut self.b, low)
        };
        words.into_iter().map(element).collect()
    }

    pub(super) fn dpas(&mut self, accumulates: bool, paired: bool, call: &Call) -> Result<Leaves> {
        let first = usize::from(accumulates);
        let [of_b, of_a, depth, rows] = match (accumulates && !paired, call.constant(first + 2)) {
            (true, _) => [call.immediate(3)?, call.immediate(4)?, call.immediate(5)?, call.immediate(6)?],
            (false, Some(packed)) => (packed as u32).to_le_bytes().map(usize::from),
            (false, None) => return malformed(),
        };
        let (of_a, of_b) = (precision(of_a)?, precision(of_b)?);
        let depth = depth * of_a.in_a_word().min(of_b.in_a_word()).min(8);
        let Some(columns) = call.types.len().checked_div(rows).filter(|columns| columns * depth > 0) else {
            return malformed();
        };
        let wide = of_a.of_sums();
        let sums: Leaves = match accumulates {
            true => leaves_at(call.operands, 0)?.iter().map(|&sum| convert_sum(&mut self.b, sum, wide)).collect(),
            false => smallvec::smallvec![self.b.constant(wide, 0); call.types.len()],
        };
        let (matrix_b, matrix_a) = (leaves_at(call.operands, first)?, leaves_at(call.operands, first + 1)?);
        if paired && !matrix_a.len().is_multiple_of(REGISTER_WORDS) {
            return unsupported("`dpasw` with a matrix A that does not split into whole registers");
        }
        let matrix_a = if paired { self.join_halves(matrix_a, 1) } else { self.spill(VECTOR, matrix_a) };
        let (matrix_b, sums) = (self.spill(VECTOR, matrix_b), self.spill(VECTOR, &sums));
        self.repeat(rows, &[], |lifter, row, _| {
            let place = lifter.element_at(sums.address, row, columns as u32, wide);
            let (before, start) =
                (lifter.load(place, wide, columns), lifter.b.binary_with(Binary::Mul, row, depth as i64));
            let after = lifter.repeat(depth, &before, |lifter, step, sums| {
                let index = lifter.b.add(start, step);
                let (x, ys) =
                    (lifter.unpack(matrix_a, of_a, index, 1)[0], lifter.unpack(matrix_b, of_b, step, columns));
                ys.into_iter().zip(sums).map(|(y, &sum)| add_product(&mut lifter.b, sum, x, y)).collect()
            });
            lifter.store(place, &after);
            Leaves::new()
        });
        let (sums, ty) = (self.load(sums, wide, call.types.len()), call.ty()?);
        Ok(sums.into_iter().map(|sum| convert_sum(&mut self.b, sum, ty)).collect())
    }
}
