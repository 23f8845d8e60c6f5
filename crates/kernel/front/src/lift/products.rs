//! A sub-group's `A * B + C`, as `SPV_INTEL_subgroup_matrix_multiply_accumulate` lays it out.
//!
//! Each work-item has a column of B, of C and of the result. It hears the elements of A from one work-item after the
//! other, in a loop, since hundreds of multiplications in a row are slow to compile. None of this orders memory.

use ir::{Binary, Fence, Op, Order, Scope, Type, Value};
use spirv::ProductFlags as Flags;

use super::call::Call;
use super::convert::convert_sum;
use super::floats::add_product;
use super::groups::ACTIVE;
use super::lifter::{Lifter, Place};
use super::precision::Precision;
use super::scalars::{Leaves, Scalars, leaves_at};
use super::work_items::local_linear_id;
use crate::error::{Result, unsupported};

/// What reports call a matrix that is in memory.
const NAME: &str = "matrix";
const LARGEST_GROUP: usize = 1024;
/// The words that a work-item puts on the tray at a time.
const TRAY_WORDS: usize = 4;

/// Of A, or of B if the flags have been shifted by one. `given` is the type in which the factor is passed.
fn precision(flags: Flags, given: Type) -> Option<Precision> {
    let signed = flags.contains(Flags::MATRIX_A_SIGNED_COMPONENTS_INTEL);
    Some(match given {
        _ if flags.contains(Flags::MATRIX_A_PACKED_INT8_INTEL) => Precision::Integer { bits: 8, signed },
        _ if flags.contains(Flags::MATRIX_A_PACKED_INT4_INTEL) => Precision::Integer { bits: 4, signed },
        _ if flags.contains(Flags::MATRIX_A_PACKED_FLOAT16_INTEL) => Precision::Half,
        _ if flags.contains(Flags::MATRIX_A_PACKED_B_FLOAT16_INTEL) => Precision::Bfloat16,
        _ if flags.contains(Flags::MATRIX_ATF32INTEL) => Precision::TensorFloat,
        Type::F16 => Precision::Half,
        _ => return None,
    })
}

impl Lifter<'_, '_> {
    /// The operands are the depth K, A, B, C and the flags.
    pub(super) fn sub_group_product(&mut self, is_split: bool, call: &Call) -> Result<Leaves> {
        let (a, b, c) = (leaves_at(call.operands, 1)?, leaves_at(call.operands, 2)?, leaves_at(call.operands, 3)?);
        let (flags, depth) = (call.constant(4).unwrap_or(0) as u32, call.constant(0).unwrap_or(0) as usize);
        let of = |flags, factor: Value| precision(Flags::from_bits_retain(flags), self.b.type_of(factor));
        let precisions = Flags::from_bits(flags).and(of(flags, a[0]).zip(of(flags >> 1, b[0])));
        let Some((of_a, of_b)) = precisions.filter(|(a, b)| a.of_sums() == b.of_sums()) else {
            return unsupported(format!("a matrix product with the flags {flags:#x}"));
        };
        // The columns of a row that one work-item has, and how many rows one of its values stands for.
        let columns = self.b.type_of(a[0]).bits() as usize * of_a.in_a_word() / 32;
        let (rows, shares) = (c.len(), a.len() << usize::from(is_split));
        let words: Leaves = self.b.repack(b, &vec![Type::I32; b.len() * self.b.type_of(b[0]).bits() as usize / 32]);
        let fits = depth.is_power_of_two() && (1..=depth.min(of_a.in_a_word())).contains(&columns);
        if !fits || words.len() * of_b.in_a_word() != depth || !rows.is_multiple_of(shares) {
            return unsupported(format!("a matrix product of {rows} rows and a depth of {depth} with these operands"));
        }
        let (givers, rows_in_value) = (depth / columns, rows / shares);
        // With one row, any further work-items have nothing to give.
        let usual = if matches!(of_a, Precision::TensorFloat) { 16 } else { givers as u32 };
        let required = self.tables.kernel.required_sub_group_size;
        let lanes =
            if rows == 1 { required.unwrap_or(usual).max(givers as u32) } else { (givers * rows_in_value) as u32 };
        (self.tables.kernel.matrix_units, self.tables.kernel.required_sub_group_size) =
            (true, required.or(Some(lanes)));
        self.expect_sub_group_of(lanes);

        let mut a: Leaves = a.iter().map(|&value| self.b.repack(&[value], &[Type::I32])[0]).collect();
        if is_split {
            let whole = self.join_halves(&a, lanes);
            a = self.load(whole, Type::I32, shares);
        }
        let column: Leaves = words.iter().flat_map(|&word| self.elements(word, of_b, of_b.in_a_word())).collect();
        let (column, wide) = (self.spill(NAME, &column), of_a.of_sums());
        let sums: Leaves = c.iter().map(|&sum| convert_sum(&mut self.b, sum, wide)).collect();
        let sums = self.repeat(givers, &sums, |lifter, giver, sums| {
            let place = lifter.element_at(column.address, giver, columns as u32, wide);
            let ys = lifter.load(place, wide, columns);
            let add_row = |(row, &sum): (usize, &Value)| {
                let source = lifter.b.binary_with(Binary::Add, giver, (row % rows_in_value * givers) as i64);
                let heard = ACTIVE.shuffle(&mut lifter.b, &[a[row / rows_in_value]], source)[0];
                let xs = lifter.elements(heard, of_a, columns);
                xs.into_iter().zip(&ys).fold(sum, |sum, (x, &y)| add_product(&mut lifter.b, sum, x, y))
            };
            sums.iter().enumerate().map(add_row).collect()
        });
        let ty = call.ty()?;
        Ok(sums.into_iter().map(|sum| convert_sum(&mut self.b, sum, ty)).collect())
    }

    /// The first elements of a word, widened.
    fn elements(&mut self, word: Value, precision: Precision, count: usize) -> Leaves {
        let element = |index| {
            let low = self.b.binary_with(Binary::LShr, word, (index * 32 / precision.in_a_word()) as i64);
            precision.widen(&mut self.b, low)
        };
        (0..count).map(element).collect()
    }

    /// The words of a work-item in an even run of `distance`, and then those of its partner in the next run. They
    /// change hands at barriers that order nothing else. There are at most [`TRAY_WORDS`], or a multiple of that.
    pub(super) fn join_halves(&mut self, half: &[Value], distance: u32) -> Place {
        let (own, whole) = (self.spill(NAME, half), self.reserve(NAME, Type::I32, 2 * half.len()));
        let tray = self.tray.unwrap_or_else(|| self.own_local_words("split matrix", TRAY_WORDS * LARGEST_GROUP));
        self.tray = Some(tray);
        let (id, step, distance) = (local_linear_id(&mut self.b), half.len().min(TRAY_WORDS), i64::from(distance));
        let fence = Fence { order: Order::AcquireRelease, scope: Scope::WorkGroup, local: false, global: false };
        let barrier = Op::Barrier { group: Scope::WorkGroup, fence };
        self.repeat(half.len() / step, &[], |lifter, round, _| {
            let at = |lifter: &mut Self, start, index| lifter.element_at(start, index, step as u32, Type::I32);
            let (from, to) = (at(lifter, own.address, round), at(lifter, tray, id));
            lifter.transfer_elements(from, to, Type::I32, step);
            lifter.b.effect(barrier.clone());
            for (kind, operand, start) in [(Binary::And, !distance, 0), (Binary::Or, distance, half.len() / step)] {
                let (giver, index) =
                    (lifter.b.binary_with(kind, id, operand), lifter.b.binary_with(Binary::Add, round, start as i64));
                let (from, to) = (at(lifter, tray, giver), at(lifter, whole.address, index));
                lifter.transfer_elements(from, to, Type::I32, step);
            }
            lifter.b.effect(barrier.clone());
            Leaves::new()
        });
        whole
    }
}
