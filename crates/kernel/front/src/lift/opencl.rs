//! OpenCL's built-in functions.

use ir::{Binary, Cast, Compare, Math, Op, Service, Type};
use smallvec::smallvec;
use spirv::{FPRoundingMode, OpenClOp};

use super::call::Call;
use super::lifter::{Lifter, Place};
use super::scalars::{Leaves, Scalars, leaves_at, scalar_at};
use super::{convert, floats, integers};
use crate::error::{Result, unsupported};
use crate::form::Conversion;

/// The function that does the same. The quick variants get full accuracy.
fn math(op: OpenClOp) -> Option<Math> {
    use OpenClOp::*;
    Some(match op {
        acos => Math::Acos,
        acosh => Math::Acosh,
        acospi => Math::Acospi,
        asin => Math::Asin,
        asinh => Math::Asinh,
        asinpi => Math::Asinpi,
        atan => Math::Atan,
        atan2 => Math::Atan2,
        atan2pi => Math::Atan2pi,
        atanh => Math::Atanh,
        atanpi => Math::Atanpi,
        cbrt => Math::Cbrt,
        ceil => Math::Ceil,
        copysign => Math::Copysign,
        cos | half_cos | native_cos => Math::Cos,
        cosh => Math::Cosh,
        cospi => Math::Cospi,
        erf => Math::Erf,
        erfc => Math::Erfc,
        exp | half_exp | native_exp => Math::Exp,
        exp10 | half_exp10 | native_exp10 => Math::Exp10,
        exp2 | half_exp2 | native_exp2 => Math::Exp2,
        expm1 => Math::Expm1,
        fabs => Math::Fabs,
        floor => Math::Floor,
        fma => Math::Fma,
        fmax | fmax_common => Math::Fmax,
        fmin | fmin_common => Math::Fmin,
        fmod => Math::Fmod,
        hypot => Math::Hypot,
        ilogb => Math::Ilogb,
        ldexp => Math::Ldexp,
        lgamma => Math::Lgamma,
        log | half_log | native_log => Math::Log,
        log10 | half_log10 | native_log10 => Math::Log10,
        log1p => Math::Log1p,
        log2 | half_log2 | native_log2 => Math::Log2,
        logb => Math::Logb,
        mad => Math::Mad,
        pow | native_powr => Math::Pow,
        pown => Math::Pown,
        powr | half_powr => Math::Powr,
        remainder => Math::Remainder,
        rint => Math::Rint,
        rootn => Math::Rootn,
        round => Math::Round,
        rsqrt | half_rsqrt | native_rsqrt => Math::Rsqrt,
        sin | half_sin | native_sin => Math::Sin,
        sinh => Math::Sinh,
        sinpi => Math::Sinpi,
        sqrt | half_sqrt | native_sqrt => Math::Sqrt,
        tan | half_tan | native_tan => Math::Tan,
        tanh => Math::Tanh,
        tanpi => Math::Tanpi,
        tgamma => Math::Tgamma,
        trunc => Math::Trunc,
        _ => return None,
    })
}

impl Lifter<'_, '_> {
    fn math(&mut self, function: Math, operands: &[Leaves]) -> Result<Leaves> {
        let apply = |b: &mut ir::Builder, arguments: &[ir::Value]| {
            let ty = if function.gives_integer() { Type::I32 } else { b.type_of(arguments[0]) };
            b.value(Op::Math(function, arguments.into()), ty)
        };
        match function.arity() {
            1 => self.b.each(operands, |b, all: [_; 1]| apply(b, &all)),
            2 => self.b.each(operands, |b, all: [_; 2]| apply(b, &all)),
            _ => self.b.each(operands, |b, all: [_; 3]| apply(b, &all)),
        }
    }

    pub(super) fn opencl(&mut self, op: OpenClOp, call: &Call) -> Result<Leaves> {
        use OpenClOp::*;
        let (b, operands) = (&mut self.b, call.operands);
        if let Some(function) = math(op) {
            return self.math(function, operands);
        }
        if let Some(result) = integers::opencl(b, op, operands).or_else(|| floats::opencl(b, op, operands)) {
            return result;
        }
        match op {
            fract | modf | frexp | lgamma_r | remquo | sincos => self.two_results(op, operands),
            vloadn | vload_half | vload_halfn | vloada_halfn => self.vector_load(op, call),
            vstoren | vstore_half | vstore_half_r | vstore_halfn | vstore_halfn_r | vstorea_halfn | vstorea_halfn_r => {
                self.vector_store(op, call)
            }
            bitselect => b.each(operands, |b, all @ [first, _, _]| {
                let [clear, set, mask] = all.map(|operand| b.bits_of(operand));
                let bits = integers::bit_select(b, clear, set, mask);
                b.reinterpret(bits, b.type_of(first))
            }),
            select => b.each(operands, |b, [clear, set, choice]| {
                let chosen =
                    if call.types.len() > 1 { b.sign_bit(choice) } else { b.compare_with(Compare::Ne, choice, 0) };
                b.select(chosen, set, clear)
            }),
            shuffle | shuffle2 => {
                let sources = if op == shuffle { 1 } else { 2 };
                let mask = leaves_at(operands, sources)?;
                let all: Leaves =
                    leaves_at(operands, 0)?.iter().chain(operands[1..sources].iter().flatten()).copied().collect();
                b.each(std::slice::from_ref(mask), |b, [index]| {
                    let index = b.binary_with(Binary::And, index, all.len().next_power_of_two() as i64 - 1);
                    b.pick(&all, index)
                })
            }
            printf => {
                let arguments = operands.iter().flatten().copied().collect();
                Ok(smallvec![b.value(Op::Service(Service::Print, arguments), Type::I32)])
            }
            _ => unsupported(format!("the OpenCL function {op:?}")),
        }
    }

    /// Gives its own result, and then the one that OpenCL C stores through a pointer.
    fn two_results(&mut self, op: OpenClOp, operands: &[Leaves]) -> Result<Leaves> {
        let (first, second) = match op {
            OpenClOp::frexp => (Some(Math::FrexpFraction), Math::FrexpExponent),
            OpenClOp::lgamma_r => (Some(Math::Lgamma), Math::LgammaSign),
            OpenClOp::remquo => (Some(Math::Remainder), Math::RemquoQuotient),
            OpenClOp::sincos => (Some(Math::Sin), Math::Cos),
            OpenClOp::fract => (None, Math::Floor),
            _ => (None, Math::Trunc),
        };
        let later = self.math(second, operands)?;
        let earlier = match first {
            Some(first) => self.math(first, operands)?,
            None => self.b.each(&[operands[0].clone(), later.clone()], |b, [x, whole]| {
                floats::fraction(b, x, whole, second == Math::Floor)
            })?,
        };
        Ok(earlier.into_iter().chain(later).collect())
    }

    /// `operands` starts with the index and the pointer.
    fn vector_place(&mut self, operands: &[Leaves], element: Type, count: usize, aligned: bool) -> Result<Place> {
        let step = if aligned { count.next_power_of_two() } else { count } as u32;
        let place = self.element_at(scalar_at(operands, 1)?, scalar_at(operands, 0)?, step, element);
        Ok(Place { align: if aligned { place.align * step } else { place.align }, ..place })
    }

    fn vector_load(&mut self, op: OpenClOp, call: &Call) -> Result<Leaves> {
        let (ty, count) = (call.ty()?, call.types.len());
        let element = if op == OpenClOp::vloadn { ty } else { Type::F16 };
        let place = self.vector_place(call.operands, element, count, op == OpenClOp::vloada_halfn)?;
        let loaded = self.load(place, element, count);
        self.b.each(&[loaded], |b, [x]| b.cast(Cast::FloatResize, x, ty))
    }

    fn vector_store(&mut self, op: OpenClOp, call: &Call) -> Result<Leaves> {
        let rounding = call.constant(3).and_then(|mode| FPRoundingMode::from_u32(mode as u32));
        let values = self.b.each(call.operands, |b, [x]| match op {
            OpenClOp::vstoren => x,
            _ => convert::convert(b, Conversion { rounding, ..Default::default() }, x, Type::F16),
        })?;
        let aligned = matches!(op, OpenClOp::vstorea_halfn | OpenClOp::vstorea_halfn_r);
        let place = self.vector_place(&call.operands[1..], self.b.type_of(values[0]), values.len(), aligned)?;
        self.store(place, &values);
        Ok(smallvec![])
    }
}
