//! Operands and results have the types that their operation takes and gives.

use smallvec::SmallVec;

use super::flaw::{Flaws, Invariant};
use super::sites;
use crate::{
    Atomic, AtomicKind, Binary, Builtin, Callee, Cast, Collective, CollectiveKind, Combine, Compare, Function, Kernel,
    Op, Position, Probe, Scope, Service, Terminator, Type, Unary, Value,
};

type Types = SmallVec<[Type; 4]>;

fn types_of(function: &Function, values: &[Value]) -> Types {
    values.iter().map(|value| function.type_of(*value)).collect()
}

fn listed(types: &[Type]) -> String {
    format!("[{}]", Vec::from_iter(types.iter().map(Type::to_string)).join(" "))
}

pub fn check(kernel: &Kernel, function: &Function, flaws: &mut Flaws) {
    for (position, instruction) in function.positioned() {
        let (operands, results) =
            (types_of(function, &instruction.op.operands()), types_of(function, &instruction.results));
        if let Op::Site(site, _) = instruction.op {
            match sites::signature(kernel, &kernel.sites[site as usize], &results) {
                Ok((takes, gives)) if *operands == takes && *results == gives => {}
                Ok((takes, gives)) => {
                    let message = format!("the site takes {} and gives {}", listed(&takes), listed(&gives));
                    flaws.add(Invariant::Site, position, message);
                }
                Err(message) => flaws.add(Invariant::Site, position, message),
            }
        } else if !is_typed(kernel, &instruction.op, &operands, &results) {
            let message = format!("this cannot take {} and give {}", listed(&operands), listed(&results));
            flaws.add(Invariant::Type, position, message);
        }
    }
    for (block, contents) in function.block_ids().zip(&function.blocks) {
        for (line, phi) in contents.phis.iter().enumerate() {
            if phi.incoming.iter().any(|(_, value)| function.type_of(*value) != function.type_of(phi.result)) {
                flaws.add(Invariant::Type, Position { block, line }, "an input has another type than the phi");
            }
        }
        let takes = match contents.terminator {
            Terminator::Branch { .. } => &[Type::BOOL][..],
            Terminator::Return(_) => &function.returns,
            Terminator::Jump(_) | Terminator::Unreachable => &[],
        };
        if *types_of(function, contents.terminator.operands()) != *takes {
            flaws.add(Invariant::Type, function.end_of(block), format!("this takes {}", listed(takes)));
        }
    }
}

fn is_typed(kernel: &Kernel, op: &Op, operands: &[Type], results: &[Type]) -> bool {
    use Type::Pointer;
    let of_class = |float: bool, ty: Type| if float { ty.is_float() } else { ty.is_int() };
    match (op, operands, results) {
        (Op::Constant(_) | Op::Undefined(_), [], [_])
        | (Op::Symbol(_), [], [Pointer])
        | (Op::Offset(..), [Pointer, Type::Int(64)], [Pointer])
        | (Op::InSpace(..), [Pointer], [Type::Int(1)])
        | (Op::Copy { .. }, [Pointer, Pointer, Type::Int(64)], [])
        | (Op::Fill { .. }, [Pointer, Type::Int(8), Type::Int(64)], [])
        | (Op::Declare(_) | Op::Fence(_), [], [])
        | (Op::Barrier { group: Scope::SubGroup | Scope::WorkGroup | Scope::Device, .. }, [], [])
        | (Op::Service(Service::Print, _), [Pointer, ..], [Type::Int(32)])
        | (Op::Service(Service::Clock, _), [], [Type::Int(64)])
        | (Op::Service(Service::Image(_), _), ..)
        | (Op::Call(Callee::Indirect(_), _), [Pointer, ..], _) => true,
        (&Op::Argument(offset), [], [ty]) => u64::from(offset) + u64::from(ty.bytes()) <= kernel.argument_bytes.into(),
        (&Op::Builtin(builtin), [], &[ty]) => match axis_of(builtin) {
            Some(axis) => axis < 3 && ty == Type::I64,
            None => ty == Type::I32,
        },
        (&Op::Unary(kind, _), &[x], &[result]) => {
            x == result && of_class(kind == Unary::FNeg, x) && (kind != Unary::ByteSwap || x.bits().is_multiple_of(16))
        }
        (Op::Binary(kind, ..), &[x, y], &[result]) => {
            let of_floats = matches!(kind, Binary::FAdd | Binary::FSub | Binary::FMul | Binary::FDiv);
            x == y && x == result && of_class(of_floats, x)
        }
        (Op::Compare(kind, ..), &[x, y], [Type::Int(1)]) => {
            let of_floats =
                matches!(kind, Compare::FEq | Compare::FNe | Compare::FLt | Compare::FLe | Compare::FUnordered);
            x == y && x.is_float() == of_floats
        }
        (&Op::Cast(kind, _), &[from], &[to]) => converts(kind, from, to),
        (Op::Select(..), &[Type::BOOL, x, y], &[result]) => x == y && x == result,
        (Op::Math(function, _), &[first, ref others @ ..], &[result]) => {
            let other = if function.takes_integer() { Type::I32 } else { first };
            let takes = first.is_float() && operands.len() == function.arity() && others.iter().all(|&ty| ty == other);
            takes && result == if function.gives_integer() { Type::I32 } else { first }
        }
        (Op::Load { .. }, [Pointer], values) | (Op::Store { .. }, [Pointer, values @ ..], []) => fits_memory(values),
        (&Op::Atomic(Atomic { kind, .. }), [Pointer, values @ ..], _) => {
            let all = [values, results].concat();
            (values.len(), results.len()) == sites::atomic_counts(kind)
                && fits_memory(&all)
                && if let AtomicKind::Update(combine) = kind { combines(combine, all[0]) } else { true }
        }
        (
            &Op::Collective(Collective { kind, group: Scope::SubGroup | Scope::WorkGroup, .. }),
            &[value, ref source @ ..],
            &[result],
        ) => match (kind, source) {
            (CollectiveKind::Shuffle, [Type::Int(32)]) | (CollectiveKind::First, []) => value == result,
            (CollectiveKind::Ballot, []) => (value, result) == (Type::BOOL, Type::I32),
            (
                CollectiveKind::Reduce(combine)
                | CollectiveKind::ClusteredReduce(combine, _)
                | CollectiveKind::InclusiveScan(combine)
                | CollectiveKind::ExclusiveScan(combine),
                [],
            ) => value == result && combines(combine, value),
            _ => false,
        },
        (Op::Probe(..), [Type::Int(1), reported @ ..], []) => {
            reported.len() <= Probe::MOST_OPERANDS && reported.iter().all(|ty| ty.bits() <= 64)
        }
        (Op::Call(Callee::Direct(id), _), ..) => {
            let callee = &kernel.functions[id.index()];
            *operands == *types_of(callee, &callee.parameters) && results == callee.returns
        }
        _ => false,
    }
}

fn axis_of(builtin: Builtin) -> Option<u8> {
    use Builtin::*;
    match builtin {
        GlobalId(axis) | GlobalSize(axis) | GlobalOffset(axis) | LocalId(axis) | LocalSize(axis) => Some(axis),
        FullLocalSize(axis) | GroupId(axis) | GroupCount(axis) => Some(axis),
        Dimensions | SubGroupId | SubGroupLocalId | SubGroupSize | SubGroupMaxSize | SubGroupCount => None,
    }
}

fn fits_memory(types: &[Type]) -> bool {
    types.first().is_some_and(|first| matches!(first.bits(), 8 | 16 | 32 | 64) && types.iter().all(|ty| ty == first))
}

fn combines(combine: Combine, ty: Type) -> bool {
    ty.is_int() || (ty.is_float() && matches!(combine, Combine::Add | Combine::Mul | Combine::Min | Combine::Max))
}

fn converts(kind: Cast, from: Type, to: Type) -> bool {
    match kind {
        Cast::Truncate => from.is_int() && to.is_int() && to.bits() < from.bits(),
        Cast::ZeroExtend | Cast::SignExtend => from.is_int() && to.is_int() && to.bits() > from.bits(),
        Cast::FloatResize => from.is_float() && to.is_float(),
        Cast::FloatToSigned | Cast::FloatToUnsigned => from.is_float() && to.is_int(),
        Cast::SignedToFloat | Cast::UnsignedToFloat => from.is_int() && to.is_float(),
        Cast::Bits => from.bits() == to.bits() && from != Type::Pointer && to != Type::Pointer,
        Cast::PtrToInt => (from, to) == (Type::Pointer, Type::I64),
        Cast::IntToPtr => (from, to) == (Type::I64, Type::Pointer),
    }
}
