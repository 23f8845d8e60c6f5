//! Turns short copies and fills, such as those of structs, into loads and stores that run inline.

use ir::edit::{self, Definitions};
use ir::{Binary, Function, Op, Type, Value, Variable};
use smallvec::smallvec;

use super::origins::Origins;
use crate::prepared::Frame;

const MOST_ELEMENTS: i64 = 32;

pub fn expand(function: &mut Function, variables: &[Variable], frame: &Frame) {
    let origins = Origins::trace(function);
    let definitions = Definitions::of(function);
    let elements = |ends: &[Value], bytes: Value, align: u32| {
        let bytes = definitions.constant(bytes).filter(|bytes| *bytes > 0)?;
        let granules = ends.iter().filter_map(|end| frame.granule_behind(&origins.roots(*end, variables)));
        let size = granules.max().unwrap_or(align.clamp(1, 8)).min(1 << bytes.trailing_zeros().min(3));
        let count = bytes / i64::from(size);
        (count <= MOST_ELEMENTS).then_some((Type::Int(8 * size as u16), count as usize))
    };
    edit::rewrite(function, |builder, instruction| match instruction.op {
        Op::Copy { to, from, bytes, align } if let Some((ty, count)) = elements(&[to, from], bytes, align) => {
            let values = builder.values(Op::Load { address: from, align, volatile: false }, vec![ty; count]);
            builder.effect(Op::Store { address: to, values: values.into_iter().collect(), align, volatile: false });
        }
        Op::Fill { to, byte, bytes, align } if let Some((ty, count)) = elements(&[to], bytes, align) => {
            let wide = builder.resize(byte, ty);
            let value = builder.binary_with(Binary::Mul, wide, 0x0101_0101_0101_0101);
            builder.effect(Op::Store { address: to, values: smallvec![value; count], align, volatile: false });
        }
        _ => edit::keep(builder, instruction),
    });
}
