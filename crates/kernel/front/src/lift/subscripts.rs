//! Checks the [marked indexes](crate::subscripts) of what is accessed.

use checks::rules::subscripts::{ACCESSOR, MEMBER, ROW, check_component};
use ir::{Compare, Type, Value};
use llvm::Opcode;

use super::lifter::Lifter;
use crate::error::Result;
use crate::form::Meaning;
use crate::subscripts::{Indexed, Subscript};

/// Each component that may change gets a shadow, which is too much for ESIMD's vectors.
const LONGEST_VECTOR: usize = 16;

impl<'a> Lifter<'a, '_> {
    /// Goes outwards from an address, for as long as it is within an element that a subscript has chosen.
    pub(super) fn check_subscripts(&mut self, mut pointer: llvm::Value<'a>) -> Result<()> {
        let mut offset = 0i64;
        while pointer.is(Opcode::LLVMGetElementPtr) {
            let displacement = self.form.module.displacement(pointer);
            for (index, bytes) in displacement.scaled.into_iter().rev() {
                let Some(first) = Subscript::of(index).filter(|_| (0..bytes).contains(&offset)) else { return Ok(()) };
                let dimensions = std::iter::successors(Some(first), |it| {
                    Subscript::of(it.value).filter(|_| matches!(it.into, Indexed::Accessor(1..)))
                });
                for subscript in dimensions.filter(|it| !self.spans_variable(*it, bytes, pointer)).collect::<Vec<_>>() {
                    self.check_subscript(subscript)?;
                }
            }
            (offset, pointer) = (offset.wrapping_add(displacement.constant), pointer.operand(0));
        }
        Ok(())
    }

    /// Whether the array is all of a variable, whose own bounds then say the same.
    fn spans_variable(&self, subscript: Subscript, step: i64, element: llvm::Value) -> bool {
        let (variable, Some(0)) = self.form.module.origin(element.operand(0)) else { return false };
        let size = match self.form.meaning(variable) {
            Some(Meaning::Local(number)) => self.form.declarations[*number].size,
            Some(Meaning::Global(id)) => self.form.kernel.globals[id.index()].size,
            _ if variable.is(Opcode::LLVMAlloca) => self.form.module.size_of(variable.allocated_type()),
            _ => return false,
        };
        subscript.length.int().is_some_and(|length| length.saturating_mul(step).cast_unsigned() >= size)
    }

    fn check_subscript(&mut self, subscript: Subscript<'a>) -> Result<()> {
        let mut operands = vec![self.scalar(subscript.index)?, self.scalar(subscript.length)?];
        let rule = match subscript.into {
            Indexed::Member => MEMBER,
            Indexed::Row => ROW,
            Indexed::Accessor(dimension) => {
                operands.push(self.b.constant(Type::I32, dimension.into()));
                ACCESSOR
            }
            // The component that is stored has been checked as it was taken from its vector.
            Indexed::Vector => return Ok(()),
        };
        let is_outside = self.b.compare(Compare::ULe, operands[1], operands[0]);
        rule.probe(&mut self.b, is_outside, &operands);
        Ok(())
    }

    /// For the results of a vector's subscript.
    pub(super) fn check_component(&mut self, index: llvm::Value<'a>, results: &[Value]) -> Result<()> {
        if let Some(subscript) = Subscript::of(index).filter(|_| results.len() <= LONGEST_VECTOR) {
            let (index, length) = (self.scalar(subscript.index)?, self.scalar(subscript.length)?);
            check_component(&mut self.b, index, length, results);
        }
        Ok(())
    }
}
