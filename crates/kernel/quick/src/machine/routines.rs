//! Calls of math routines. Halves go through floats.

// The vector types have a settled C calling convention on x86-64.
#![allow(improper_ctypes_definitions)]

use std::arch::x86_64::{__m128, __m256, __m512};
use std::mem::transmute;

use codegen_cpu::abi::MAX_LANES;
use ir::Type;
use ir::scalar::{from_float, to_float};

use super::call::Call;
use crate::steps::{Routine, Values};

/// One operand or result of all lanes, as a vector routine takes it.
type Column = [u8; 8 * MAX_LANES];

/// Defines a function that calls a vector routine on the start of one or two operands.
macro_rules! vector_call {
    ($name:ident, $vector:ty, $feature:literal) => {
        /// # Safety
        /// The routine takes so many vectors of this width, and the processor has those.
        #[target_feature(enable = $feature)]
        unsafe fn $name(address: usize, operands: &[&[u8]], result: &mut [u8]) {
            let bytes = size_of::<$vector>();
            // SAFETY: the slices have the bytes, any of which make a vector. The caller vouches for the routine.
            unsafe {
                let read = |operand: &[u8]| operand[..bytes].as_ptr().cast::<$vector>().read_unaligned();
                let vector = match *operands {
                    [a, b] => transmute::<usize, extern "C" fn($vector, $vector) -> $vector>(address)(read(a), read(b)),
                    _ => transmute::<usize, extern "C" fn($vector) -> $vector>(address)(read(operands[0])),
                };
                result[..bytes].as_mut_ptr().cast::<$vector>().write_unaligned(vector);
            }
        }
    };
}
vector_call!(call_128, __m128, "sse2");
vector_call!(call_256, __m256, "avx2");
vector_call!(call_512, __m512, "avx512f");

/// Calls a routine for one lane, whose first operand is of this float type.
macro_rules! scalar_call {
    ($float:ty, $address:expr, $values:expr, $inputs:expr) => {{
        let (float, integer) = (|at: usize| <$float>::from_bits($inputs[at] as _), $inputs[1] as i32);
        let gives_integer = $values.results[0].is_some_and(|result| result.ty.is_int());
        // SAFETY: `math::routine` gives a C function with the operands and the result of the instruction.
        unsafe {
            match ($values.operands.get(1).map(|second| second.ty.is_int()), gives_integer) {
                (None, true) => transmute::<usize, extern "C" fn($float) -> u32>($address)(float(0)).into(),
                (None, false) => {
                    transmute::<usize, extern "C" fn($float) -> $float>($address)(float(0)).to_bits().into()
                }
                (Some(true), _) => {
                    transmute::<usize, extern "C" fn($float, i32) -> $float>($address)(float(0), integer)
                        .to_bits()
                        .into()
                }
                (Some(false), true) => {
                    transmute::<usize, extern "C" fn($float, $float) -> u32>($address)(float(0), float(1)).into()
                }
                (Some(false), false) => {
                    let routine = transmute::<usize, extern "C" fn($float, $float) -> $float>($address);
                    routine(float(0), float(1)).to_bits().into()
                }
            }
        }
    }};
}

fn converted(from: Type, to: Type, bits: u128) -> u128 {
    from_float(to, to_float(from, bits))
}

impl<const N: usize> Call<'_, N> {
    #[inline(never)]
    pub fn math(&self, routine: &Routine, values: &Values) {
        let Some(result) = values.results[0] else { return };
        let input = |number: usize, lane: usize| match values.operands.get(number) {
            Some(&half) if half.ty == Type::F16 => converted(Type::F16, Type::F32, self.registers.get(half, lane)),
            operand => operand.map_or(0, |operand| self.registers.get(*operand, lane)),
        };
        let output = |lane: usize, bits: u128| {
            let bits = if result.ty == Type::F16 { converted(Type::F32, Type::F16, bits) } else { bits };
            self.registers.set(result, lane, bits);
        };
        let size = if values.operands[0].ty == Type::F64 { 8 } else { 4 };
        if routine.lanes == 1 {
            for lane in 0..self.lanes() {
                let inputs = [input(0, lane), input(1, lane)];
                let bits = match size {
                    8 => scalar_call!(f64, routine.address, values, inputs),
                    _ => scalar_call!(f32, routine.address, values, inputs),
                };
                output(lane, bits);
            }
            return;
        }
        let (mut columns, mut outputs): ([Column; 2], Column) = ([[0; _]; 2], [0; _]);
        for (number, column) in columns.iter_mut().enumerate().take(values.operands.len()) {
            for lane in 0..self.lanes() {
                column[lane * size..][..size].copy_from_slice(&input(number, lane).to_le_bytes()[..size]);
            }
        }
        for start in (0..self.lanes() * size).step_by(routine.lanes * size) {
            let operands = &[&columns[0][start..], &columns[1][start..]][..values.operands.len()];
            // SAFETY: `math::routine` gives a routine of this width only if the processor can run it.
            unsafe {
                match routine.lanes * size {
                    16 => call_128(routine.address, operands, &mut outputs[start..]),
                    32 => call_256(routine.address, operands, &mut outputs[start..]),
                    _ => call_512(routine.address, operands, &mut outputs[start..]),
                }
            }
        }
        for lane in 0..self.lanes() {
            let mut bits = [0; 16];
            bits[..size].copy_from_slice(&outputs[lane * size..][..size]);
            output(lane, u128::from_le_bytes(bits));
        }
    }
}
