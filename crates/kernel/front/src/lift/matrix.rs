//! Operations on a sub-group's matrices; see [`crate::matrix`].
//!
//! Each work-item loads and stores its own elements, so the checks need to know nothing of matrices. Like any group
//! algorithm, a load, a store or a product is a barrier for the sub-group.

use checks::rules::matrices;
use ir::{Binary, Builder, Builtin, Cast, Compare, Type, Value};
use smallvec::smallvec;

use super::call::Call;
use super::convert::{convert_sum, from_bfloat16, tensor_float};
use super::floats::add_product;
use super::groups::{ACTIVE, WHOLE};
use super::lifter::{Lifter, Place};
use super::scalars::{Leaves, Scalars, leaves_at, scalar_at};
use crate::error::{Result, unsupported, untranslatable};
use crate::matrix::{FACTORS_ARE_BFLOAT16, Matrix, Operation};

/// What reports call a matrix that is in memory.
const NAME: &str = "joint_matrix";

const COLUMN_MAJOR: i64 = 1;
const PACKED: i64 = 2;

const A_IS_SIGNED: i64 = 1;
const B_IS_SIGNED: i64 = 2;
const SATURATES: i64 = 0x10;

/// A row and a column, of 32 bits.
type Position = [Value; 2];

pub fn divide(b: &mut Builder, x: Value, power_of_two: u32) -> [Value; 2] {
    [
        b.binary_with(Binary::LShr, x, power_of_two.ilog2().into()),
        b.binary_with(Binary::And, x, i64::from(power_of_two) - 1),
    ]
}

/// `x * factor + y`
pub fn scaled_sum(b: &mut Builder, x: Value, factor: u32, y: Value) -> Value {
    let scaled = b.binary_with(Binary::Mul, x, factor.into());
    b.add(scaled, y)
}

/// Where a row is no shorter than the sub-group, the lane only adds to the column, which makes for linear addresses.
fn position(b: &mut Builder, matrix: Matrix, slot: Value) -> Position {
    let lane = b.built_in(Builtin::SubGroupLocalId);
    if matrix.columns >= matrix.lanes {
        let [row, run] = divide(b, slot, matrix.columns / matrix.lanes);
        return [row, scaled_sum(b, run, matrix.lanes, lane)];
    }
    let number = scaled_sum(b, slot, matrix.lanes, lane);
    divide(b, number, matrix.columns)
}

/// The row and the column in memory. A packed row holds so many rows of the matrix that they fill a word.
fn laid_out(b: &mut Builder, layout: i64, packing: u32, [row, column]: Position) -> Position {
    match layout {
        COLUMN_MAJOR => [column, row],
        PACKED => {
            let [row, layer] = divide(b, row, packing);
            [row, scaled_sum(b, column, packing, layer)]
        }
        _ => [row, column],
    }
}

/// The part of memory that exists.
#[derive(Clone, Copy)]
struct Window {
    start: Position,
    size: Position,
}

impl Window {
    fn from_operands(b: &mut Builder, call: &Call, first: usize) -> Result<Window> {
        let mut at = |index: usize| scalar_at(call.operands, first + index).map(|x| b.resize(x, Type::I32));
        Ok(Window { start: [at(0)?, at(1)?], size: [at(2)?, at(3)?] })
    }

    /// Moves a position, and tells whether it is inside.
    fn place(self, b: &mut Builder, at: Position) -> (Position, Value) {
        let moved = [0, 1].map(|axis| b.add(self.start[axis], at[axis]));
        let [down, across] = [0, 1].map(|axis| b.compare(Compare::ULt, moved[axis], self.size[axis]));
        (moved, b.and(down, across))
    }
}

/// A factor's element, in the type of the sums.
fn widen(b: &mut Builder, x: Value, is_signed: bool, flags: i64) -> Value {
    match b.type_of(x) {
        Type::F16 => b.cast(Cast::FloatResize, x, Type::F32),
        Type::F32 => tensor_float(b, x),
        _ if flags & FACTORS_ARE_BFLOAT16 != 0 => from_bfloat16(b, x),
        _ => b.fit(x, Type::I32, is_signed),
    }
}

impl Lifter<'_, '_> {
    pub(super) fn matrix(&mut self, operation: Operation, call: &Call) -> Result<Leaves> {
        match operation {
            Operation::Load(matrix) => {
                let slots = self.reserve(NAME, call.ty()?, matrix.slots() as usize);
                self.move_matrix(matrix, slots, call.ty()?, call)?;
                let loaded = self.load(slots, call.ty()?, matrix.slots() as usize);
                self.padded(loaded, call)
            }
            Operation::Store(matrix) => {
                let values = leaves_at(call.operands, 0)?;
                let slots = self.spill(NAME, values);
                self.move_matrix(matrix, slots, self.b.type_of(values[0]), call).map(|()| smallvec![])
            }
            Operation::Fill(matrix) => {
                let (b, ty) = (&mut self.b, call.ty()?);
                let (value, zero) = (b.repack(leaves_at(call.operands, 0)?, &[ty])[0], b.constant(ty, 0));
                let window = Window::from_operands(b, call, 1)?;
                let element = |slot| {
                    let slot = b.constant(Type::I32, slot as i64);
                    let at = position(b, matrix, slot);
                    let inside = window.place(b, at).1;
                    b.select(inside, value, zero)
                };
                Ok((0..call.types.len()).map(element).collect())
            }
            Operation::MultiplyAdd(matrices) => self.multiply_add(matrices, call),
            Operation::Length(matrix) => {
                let (b, ty) = (&mut self.b, call.ty()?);
                let (end, lane) = (
                    b.constant(Type::I32, (matrix.elements() + matrix.lanes - 1).into()),
                    b.built_in(Builtin::SubGroupLocalId),
                );
                let ahead = b.sub(end, lane);
                let length = divide(b, ahead, matrix.lanes)[0];
                Ok(smallvec![b.resize(length, ty)])
            }
            Operation::Coordinates(matrix) => {
                let slot = self.b.resize(scalar_at(call.operands, 0)?, Type::I32);
                Ok(position(&mut self.b, matrix, slot).into_iter().collect())
            }
        }
    }

    fn padded(&mut self, mut slots: Leaves, call: &Call) -> Result<Leaves> {
        slots.resize(call.types.len(), self.b.constant(call.ty()?, 0));
        Ok(slots)
    }

    /// All of the sub-group have to get here.
    fn meet(&mut self) {
        let zero = self.b.constant(Type::I32, 0);
        WHOLE.shuffle(&mut self.b, &[zero], zero);
    }

    /// Loads into `slots` if the call has a result, and otherwise stores from them.
    fn move_matrix(&mut self, matrix: Matrix, slots: Place, element: Type, call: &Call) -> Result<()> {
        let stores = call.types.is_empty();
        let first = usize::from(stores);
        let [pointer, layout, stride] = [0, 1, 2].map(|index| scalar_at(call.operands, first + index));
        let (pointer, layout, stride) = (pointer?, layout?, stride?);
        let size = self.b.built_in(Builtin::SubGroupSize);
        let is_short = self.b.compare_with(Compare::ULt, size, matrix.lanes.into());
        self.report_if(is_short, matrices::SHORT_SUB_GROUP, &[]);
        self.meet();
        self.expect_uniform(&call.operands[first..].concat(), matrices::UNEQUAL);

        let packing = if matrix.is_right_factor { (4 / element.bytes()).max(1) } else { 1 };
        let (stride, zero) = (self.b.fit(stride, Type::I64, true), self.b.constant(element, 0));
        let pitch = self.b.binary_with(Binary::Mul, stride, element.bytes().into());
        let window = (call.operands.len() > first + 3)
            .then(|| Window::from_operands(&mut self.b, call, first + 3))
            .transpose()?;
        self.repeat(matrix.slots() as usize, &[], |lifter, slot, _| {
            let (own, known) = (lifter.element_at(slots.address, slot, 1, element), lifter.known(layout));
            let b = &mut lifter.b;
            let logical = position(b, matrix, slot);
            let at = match known {
                Some(layout) => laid_out(b, layout, packing, logical),
                None => [COLUMN_MAJOR, PACKED].into_iter().fold(logical, |otherwise, which| {
                    let (is_it, at) =
                        (b.compare_with(Compare::Eq, layout, which), laid_out(b, which, packing, logical));
                    [0, 1].map(|axis| b.select(is_it, at[axis], otherwise[axis]))
                }),
            };
            let (moved, inside) = window.map(|window| window.place(b, at)).unzip();
            let [row, column] = moved.unwrap_or(at);
            let is_uneven = !matrix.elements().is_multiple_of(matrix.lanes);
            let exists = is_uneven.then(|| b.compare_with(Compare::ULt, logical[0], matrix.rows.into()));
            let condition = inside.into_iter().chain(exists).reduce(|x, y| b.and(x, y));
            let row = b.resize(row, Type::I64);
            let offset = b.mul(row, pitch);
            let start = b.value(ir::Op::Offset(pointer, offset), Type::Pointer);
            let outer = lifter.element_at(start, column, 1, element);
            let condition = condition.unwrap_or_else(|| lifter.in_prologue(|lifter| lifter.b.constant(Type::BOOL, 1)));
            if stores {
                return lifter.when(condition, &[], |lifter| {
                    lifter.transfer_elements(own, outer, element, 1);
                    smallvec![]
                });
            }
            let value = lifter.when(condition, &[zero], |lifter| lifter.load(outer, element, 1));
            lifter.store(own, &value);
            smallvec![]
        });
        self.meet();
        Ok(())
    }

    /// A factor's slots in private memory, widened.
    fn spill_factor(&mut self, matrix: Matrix, slots: &[Value], is_signed: bool, flags: i64) -> Place {
        let wide: Leaves =
            slots.iter().take(matrix.slots() as usize).map(|&x| widen(&mut self.b, x, is_signed, flags)).collect();
        self.spill(NAME, &wide)
    }

    /// Element `number + beyond`, where all work-items give the same `number`, and `beyond` keeps within its slot.
    fn fetch(&mut self, matrix: Matrix, slots: Place, ty: Type, number: Value, beyond: Option<Value>) -> Value {
        let [slot, lane] = divide(&mut self.b, number, matrix.lanes);
        let (place, lane) =
            (self.element_at(slots.address, slot, 1, ty), beyond.map_or(lane, |more| self.b.add(lane, more)));
        let own = self.load(place, ty, 1);
        ACTIVE.shuffle(&mut self.b, &own, lane)[0]
    }

    /// Each work-item sums its own elements of the result. It has their columns of B, and hears each element of A once.
    fn multiply_add(&mut self, [left, right, result]: [Matrix; 3], call: &Call) -> Result<Leaves> {
        let (of_a, of_b, of_c) =
            (leaves_at(call.operands, 0)?, leaves_at(call.operands, 1)?, leaves_at(call.operands, 2)?);
        let flags = call.constant(3).unwrap_or(0);
        if (left.rows, left.columns, right.columns) != (result.rows, right.rows, result.columns) {
            return untranslatable("the sizes of the matrices in a product do not fit together");
        }
        let factor = self.b.type_of(of_a[0]);
        if factor.bits() > 32 || flags & SATURATES != 0 {
            return unsupported("a joint_matrix product of 64-bit elements, or one that saturates,");
        }
        self.meet();
        let wide = if factor.is_float() || flags & FACTORS_ARE_BFLOAT16 != 0 { Type::F32 } else { Type::I32 };
        let a = self.spill_factor(left, of_a, flags & A_IS_SIGNED != 0, flags);
        let mut columns = self.spill_factor(right, of_b, flags & B_IS_SIGNED != 0, flags);
        let sums: Leaves =
            of_c.iter().take(result.slots() as usize).map(|&sum| convert_sum(&mut self.b, sum, wide)).collect();
        let sums = self.spill(NAME, &sums);

        // Either a row takes several slots, or a slot holds several rows.
        let (slots_in_row, rows_in_slot) =
            ((result.columns / result.lanes).max(1), (result.lanes / result.columns).max(1));
        let (depth, width, lane) =
            (left.columns as usize, slots_in_row as usize, self.b.built_in(Builtin::SubGroupLocalId));
        let [own_row, own_column] = divide(&mut self.b, lane, result.columns);
        if rows_in_slot > 1 {
            let dealt = std::mem::replace(&mut columns, self.reserve(NAME, wide, depth));
            self.repeat(depth, &[], |lifter, k, _| {
                let start = lifter.b.binary_with(Binary::Mul, k, right.columns.into());
                let (value, place) = (
                    lifter.fetch(right, dealt, wide, start, Some(own_column)),
                    lifter.element_at(columns.address, k, 1, wide),
                );
                lifter.store(place, &[value]);
                smallvec![]
            });
        }
        self.repeat(result.rows.div_ceil(rows_in_slot) as usize, &[], |lifter, round, _| {
            let place = lifter.element_at(sums.address, round, slots_in_row, wide);
            let before = lifter.load(place, wide, width);
            let after = lifter.repeat(depth, &before, |lifter, k, sums| {
                let mut x = lifter.b.constant(wide, 0);
                for nth in 0..rows_in_slot {
                    let nth = lifter.b.constant(Type::I32, nth.into());
                    let row = scaled_sum(&mut lifter.b, round, rows_in_slot, nth);
                    let row = lifter.b.binary_with(Binary::UMin, row, i64::from(left.rows) - 1);
                    let number = scaled_sum(&mut lifter.b, row, left.columns, k);
                    let (heard, is_own) =
                        (lifter.fetch(left, a, wide, number, None), lifter.b.compare(Compare::Eq, own_row, nth));
                    x = if rows_in_slot == 1 { heard } else { lifter.b.select(is_own, heard, x) };
                }
                let place = lifter.element_at(columns.address, k, slots_in_row, wide);
                let ys = lifter.load(place, wide, width);
                ys.into_iter().zip(sums).map(|(y, &sum)| add_product(&mut lifter.b, sum, x, y)).collect()
            });
            lifter.store(place, &after);
            smallvec![]
        });
        let (sums, ty) = (self.load(sums, wide, result.slots() as usize), call.ty()?);
        let sums = sums.into_iter().map(|sum| convert_sum(&mut self.b, sum, ty)).collect();
        self.padded(sums, call)
    }
}
