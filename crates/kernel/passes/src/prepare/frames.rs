//! Lays out private memory. A gang's copies of a variable are interleaved in pieces of one size, the granule, so
//! that all lanes reach the same element with one vector access.

use ir::{Binary, Builder, Function, Op, Root, Type, Value, Variable, VariableId, edit};
use rustc_hash::FxHashMap;

use super::origins::Origins;
use crate::prepared::{Frame, Placed};

/// A variable's granule is the narrowest element that the function reads or writes in it.
pub fn lay_out(function: &Function, variables: &[Variable]) -> Frame {
    let origins = Origins::trace(function);
    let mut narrowest = FxHashMap::<VariableId, u32>::default();
    for instruction in function.instructions() {
        let (address, element) = match &instruction.op {
            Op::Load { address, .. } => (*address, instruction.results[0]),
            Op::Store { address, values, .. } => (*address, values[0]),
            _ => continue,
        };
        if let [Root::Private(id)] = origins.roots(address, variables)[..] {
            let granule = narrowest.entry(id).or_insert(8);
            *granule = function.type_of(element).bytes().min(*granule);
        }
    }
    let mut frame = Frame::default();
    for &id in &function.frame {
        let Variable { size, align, .. } = variables[id.index()];
        let granule = narrowest.get(&id).copied().unwrap_or(align.clamp(1, 8));
        frame.variables.push(Placed { id, offset: frame.bytes, size, granule });
        frame.bytes += size.next_multiple_of(8);
    }
    frame
}

/// Makes every element that is read or written in a variable as wide as its granule.
pub fn split_wide_accesses(function: &mut Function, variables: &[Variable], frame: &Frame) {
    let origins = Origins::trace(function);
    let mut joined = FxHashMap::default();
    edit::rewrite(function, |builder, instruction| {
        let piece = |builder: &Builder, address: Value, element: Value| {
            let granule = frame.granule_behind(&origins.roots(address, variables))?;
            let pieces = builder.type_of(element).bytes() / granule;
            (pieces > 1).then_some((Type::Int(8 * granule as u16), pieces as usize))
        };
        match &instruction.op {
            Op::Load { address, .. } if let Some((ty, each)) = piece(builder, *address, instruction.results[0]) => {
                let pieces = builder.values(instruction.op.clone(), vec![ty; each * instruction.results.len()]);
                for (result, pieces) in instruction.results.iter().zip(pieces.chunks(each)) {
                    joined.insert(*result, join(builder, pieces, builder.type_of(*result)));
                }
            }
            &Op::Store { address, ref values, align, volatile }
                if let Some((ty, each)) = piece(builder, address, values[0]) =>
            {
                let values = values.iter().flat_map(|value| split(builder, *value, ty, each)).collect();
                builder.effect(Op::Store { address, values, align, volatile });
            }
            _ => edit::keep(builder, instruction),
        }
    });
    edit::replace_uses(function, &joined);
}

fn join(builder: &mut Builder, pieces: &[Value], ty: Type) -> Value {
    let mut whole = builder.resize(pieces[0], ty.as_int());
    for (piece, position) in pieces.iter().zip(0..).skip(1) {
        let wide = builder.resize(*piece, ty.as_int());
        let placed = builder.binary_with(Binary::Shl, wide, position * i64::from(builder.type_of(*piece).bits()));
        whole = builder.binary(Binary::Or, whole, placed);
    }
    builder.reinterpret(whole, ty)
}

fn split(builder: &mut Builder, value: Value, piece: Type, count: usize) -> Vec<Value> {
    let bits = builder.reinterpret(value, builder.type_of(value).as_int());
    let cut = |position: i64| {
        let low = builder.binary_with(Binary::LShr, bits, position * i64::from(piece.bits()));
        builder.resize(low, piece)
    };
    (0..count as i64).map(cut).collect()
}
