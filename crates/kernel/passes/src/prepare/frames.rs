//! Lays out private memory. A gang's copies of a variable are interleaved in pieces of one size, the granule, so
//! that all lanes reach the same element with one vector access.

use ir::{Binary, Builder, Function, Op, Root, Type, Value, Variable, VariableId, edit};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::arguments::Block;
use super::origins::Origins;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Frame {
    pub variables: Vec<Placed>,
    /// For one lane.
    pub bytes: u64,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Placed {
    pub id: VariableId,
    /// For one lane: in a gang's frame it starts at this times the number of lanes.
    pub offset: u64,
    pub size: u64,
    pub granule: u32,
}

pub struct Granules(FxHashMap<VariableId, u32>);

impl Granules {
    /// The granule of the variable behind a pointer that can only point into one.
    pub fn behind(&self, roots: &[Root]) -> Option<u32> {
        match roots {
            [Root::Private(id)] => self.0.get(id).copied(),
            _ => None,
        }
    }
}

impl Frame {
    pub(super) fn lay_out(function: &Function, variables: &[Variable], granules: &Granules) -> Frame {
        let mut frame = Frame::default();
        for &id in &function.frame {
            let size = variables[id.index()].size;
            frame.variables.push(Placed { id, offset: frame.bytes, size, granule: granules.0[&id] });
            frame.bytes += size.next_multiple_of(8);
        }
        frame
    }

    /// A variable's place, and its number among the frame's variables.
    pub fn find(&self, id: VariableId) -> Option<(usize, Placed)> {
        self.variables.iter().copied().enumerate().find(|(_, placed)| placed.id == id)
    }
}

/// The narrowest element that the function reads or writes in each variable.
pub(super) fn choose_granules(function: &Function, variables: &[Variable], block: &Block) -> Granules {
    let origins = Origins::trace(function);
    let mut narrowest = FxHashMap::<VariableId, u32>::default();
    for instruction in function.instructions() {
        let (address, element) = match &instruction.op {
            Op::Load { address, .. } => (*address, instruction.results[0]),
            Op::Store { address, values, .. } => (*address, values[0]),
            _ => continue,
        };
        if let [Root::Private(id)] = origins.roots(address, variables, block)[..] {
            let granule = narrowest.entry(id).or_insert(8);
            *granule = function.type_of(element).bytes().min(*granule);
        }
    }
    let granule = |id: &VariableId| narrowest.get(id).copied().unwrap_or(variables[id.index()].align.clamp(1, 8));
    Granules(function.frame.iter().map(|id| (*id, granule(id))).collect())
}

/// Makes every element that is read or written in a variable as wide as its granule.
pub(super) fn split_wide_accesses(function: &mut Function, variables: &[Variable], block: &Block, granules: &Granules) {
    let origins = Origins::trace(function);
    let mut joined = FxHashMap::default();
    edit::rewrite(function, |builder, instruction| {
        let piece = |builder: &Builder, address: Value, element: Value| {
            let granule = granules.behind(&origins.roots(address, variables, block))?;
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
