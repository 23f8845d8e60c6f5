//! The rare operations, a lane at a time.

use ir::Op;
use ir::interpret::evaluate;
use ir::scalar::truncated;

use super::call::Call;
use crate::steps::Values;

impl<const N: usize> Call<'_, N> {
    #[inline(never)]
    pub fn general(&self, op: &Op, Values { operands, results }: &Values) {
        let Some(result) = results[0] else { return };
        for lane in 0..self.lanes() {
            let mut inputs = [0; 3];
            for (input, operand) in inputs.iter_mut().zip(operands) {
                *input = truncated(operand.ty, self.registers.get(*operand, lane));
            }
            self.registers.set(result, lane, evaluate(op, operands[0].ty, result.ty, inputs));
        }
    }
}
