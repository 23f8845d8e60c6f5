//! Cooperative matrices, which is what `joint_matrix` becomes.

use spirv::{FPEncoding, Instruction, Op};

use super::opcodes::MatrixOpcode as Opcode;
use super::translator::Translator;
use super::writer::Writer;
use crate::error::{Result, unsupported};
use crate::form::Intrinsic;
use crate::link::Item;
use crate::matrix::{FACTORS_ARE_BFLOAT16, Matrix, Operation};
use crate::symbols::Effects;

const MOST_ROWS_OR_COLUMNS: u64 = 256;
const USE_A: u64 = 0;
const USE_B: u64 = 1;

impl Translator<'_> {
    /// The scope, the rows, the columns and the use.
    fn matrix_operands(&mut self, ty: Item) -> Result<[u64; 4]> {
        let definition = self.definition(ty)?;
        let mut operand = |index| self.integer(ty.with(definition.word(index)?));
        Ok([operand(2)?, operand(3)?, operand(4)?, operand(5)?])
    }

    /// A kernel that requires no size gets the width of the matrix unit that its types are made for. DPC++ keeps kernels
    /// with different types in different modules, and results of 8 or 32 columns exist only on units of 8 lanes.
    fn lanes_for_matrices(&mut self, at: Item) -> Result<u32> {
        if let Some(size) = self.sub_group_size {
            return Ok(size);
        }
        let (module, mut lanes) = (self.linked.module(at), 16);
        for id in
            (1..module.bound()).filter(|id| module.find(*id).is_some_and(|ty| ty.is(Op::TypeCooperativeMatrixKHR)))
        {
            if matches!(self.matrix_operands(at.with(id))?, [_, _, 8 | 32, usage] if usage != USE_A) {
                lanes = 8;
            }
        }
        Ok(*self.sub_group_size.insert(lanes))
    }

    pub(super) fn matrix_type(&mut self, ty: Item) -> Result<Matrix> {
        let ([scope, rows, columns, usage], lanes) = (self.matrix_operands(ty)?, self.lanes_for_matrices(ty)?);
        if scope != spirv::Scope::Subgroup as u64 {
            return unsupported("a joint_matrix of other than a sub-group");
        }
        if rows == 0
            || rows.max(columns) > MOST_ROWS_OR_COLUMNS
            || !columns.is_power_of_two()
            || !matches!(lanes, 1 | 2 | 4 | 8 | 16 | 32)
        {
            return unsupported(format!("a joint_matrix of {rows} by {columns} elements in a sub-group of {lanes}"));
        }
        Ok(Matrix { rows: rows as u32, columns: columns as u32, lanes, is_right_factor: usage == USE_B })
    }
}

impl Writer<'_, '_> {
    /// The shape of an operand, which is a matrix or the type of one.
    fn matrix_at(&mut self, instruction: Instruction, index: usize) -> Result<Matrix> {
        let id = instruction.word(index)?;
        let is_type = self.module.find(id).is_some_and(|found| found.is(Op::TypeCooperativeMatrixKHR));
        let ty = if is_type { self.ty(id)? } else { self.type_of(id)? };
        ty.matrix.ok_or_else(|| instruction.error("lacks a matrix").into())
    }

    pub fn matrix(&mut self, opcode: Opcode, instruction: Instruction) -> Result<()> {
        let result =
            if opcode.has_result() { self.ty(instruction.word(0)?)?.llvm } else { self.b.module().void_type() };
        let (operation, operands): (_, &[usize]) = match opcode {
            Opcode::Load => (Operation::Load(self.matrix_at(instruction, 0)?), &[2, 3, 4]),
            Opcode::LoadChecked => (Operation::Load(self.matrix_at(instruction, 0)?), &[2, 5, 8, 3, 4, 6, 7]),
            Opcode::Store => (Operation::Store(self.matrix_at(instruction, 1)?), &[1, 0, 2, 3]),
            Opcode::StoreChecked => (Operation::Store(self.matrix_at(instruction, 3)?), &[3, 0, 4, 7, 1, 2, 5, 6]),
            Opcode::ConstructChecked => (Operation::Fill(self.matrix_at(instruction, 0)?), &[6, 2, 3, 4, 5]),
            Opcode::MultiplyAdd => {
                let [a, b, c] = [2, 3, 4].map(|index| self.matrix_at(instruction, index));
                (Operation::MultiplyAdd([a?, b?, c?]), &[2, 3, 4])
            }
            Opcode::Length => match self.matrix_at(instruction, 2)? {
                // As a constant it lets a loop over the slots be unrolled.
                even if even.elements().is_multiple_of(even.lanes) => {
                    return self.define(instruction, self.b.module().int(result.bits(), even.slots().into()));
                }
                matrix => (Operation::Length(matrix), &[]),
            },
            Opcode::Coordinates => (Operation::Coordinates(self.matrix_at(instruction, 2)?), &[3]),
            Opcode::Prefetch => return Ok(()),
        };
        let ids = operands.iter().map(|&index| instruction.word(index)).collect::<Result<Vec<_>, _>>()?;
        let mut arguments = self.arguments(&ids)?;
        if let Opcode::ConstructChecked = opcode {
            let (matrix, given) = (self.ty(instruction.word(0)?)?, self.operand(ids[0])?);
            arguments[0] = self.matrix_element(&matrix, &given)?.value;
        }
        if let Opcode::MultiplyAdd = opcode {
            let of_factors = match self.type_of(ids[0])?.encoding {
                Some(FPEncoding::BFloat16KHR) => FACTORS_ARE_BFLOAT16 as u32,
                Some(_) => return unsupported("a joint_matrix product of floats of 8 bits"),
                None => 0,
            };
            arguments.push(self.b.i32(instruction.get(5).unwrap_or(0) | of_factors));
        }
        let pure = matches!(operation, Operation::Fill(_) | Operation::Length(_) | Operation::Coordinates(_));
        let call = self.intrinsic_call((Intrinsic::Matrix(operation), Effects::unless(pure)), result, &arguments);
        self.finish_call(instruction, call)
    }
}
