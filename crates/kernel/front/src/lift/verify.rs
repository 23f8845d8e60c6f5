//! Checks the types of operations. LLVM has done so for its own, but knows nothing of what our intrinsics take.

use ir::{AtomicKind, Binary, Cast, CollectiveKind, Combine, Compare, Function, Math, Op, Service, Type, Unary};
use smallvec::SmallVec;

use super::opencl::{arity, gives_integer};

/// Gives the first operation that is wrong.
pub fn run(function: &Function) -> Result<(), &Op> {
    for instruction in function.instructions() {
        let operands: SmallVec<[Type; 4]> =
            instruction.op.operands().iter().map(|&value| function.type_of(value)).collect();
        let results: SmallVec<[Type; 4]> = instruction.results.iter().map(|&value| function.type_of(value)).collect();
        if !is_typed(&instruction.op, &operands, &results) {
            return Err(&instruction.op);
        }
    }
    Ok(())
}

fn is_int(ty: Type) -> bool {
    matches!(ty, Type::Int(_))
}

fn fits_memory(types: &[Type]) -> bool {
    types.first().is_some_and(|first| matches!(first.bits(), 8 | 16 | 32 | 64) && types.iter().all(|ty| ty == first))
}

fn combines(combine: Combine, ty: Type) -> bool {
    is_int(ty) || (ty.is_float() && matches!(combine, Combine::Add | Combine::Mul | Combine::Min | Combine::Max))
}

fn converts(kind: Cast, from: Type, to: Type) -> bool {
    match kind {
        Cast::Truncate => is_int(from) && is_int(to) && to.bits() < from.bits(),
        Cast::ZeroExtend | Cast::SignExtend => is_int(from) && is_int(to) && to.bits() > from.bits(),
        Cast::FloatResize => from.is_float() && to.is_float(),
        Cast::FloatToSigned | Cast::FloatToUnsigned => from.is_float() && is_int(to),
        Cast::SignedToFloat | Cast::UnsignedToFloat => is_int(from) && to.is_float(),
        Cast::Bits => from.bits() == to.bits() && from != Type::Pointer && to != Type::Pointer,
        Cast::PtrToInt => (from, to) == (Type::Pointer, Type::I64),
        Cast::IntToPtr => (from, to) == (Type::I64, Type::Pointer),
    }
}

fn is_typed(op: &Op, operands: &[Type], results: &[Type]) -> bool {
    use Type::Pointer;
    let of_class = |float: bool, ty: Type| if float { ty.is_float() } else { is_int(ty) };
    match (op, operands, results) {
        (Op::Unary(kind, _), &[x], _) => of_class(*kind == Unary::FNeg, x),
        (Op::Binary(kind, ..), &[x, y], _) => {
            x == y && of_class(matches!(kind, Binary::FAdd | Binary::FSub | Binary::FMul | Binary::FDiv), x)
        }
        (Op::Compare(kind, ..), &[x, y], _) => {
            x == y
                && x.is_float()
                    == matches!(kind, Compare::FEq | Compare::FNe | Compare::FLt | Compare::FLe | Compare::FUnordered)
        }
        (Op::Cast(kind, _), &[from], &[to]) => converts(*kind, from, to),
        (Op::Select(..), &[Type::BOOL, x, y], _) => x == y,
        (Op::Math(function, _), &[first, ref others @ ..], &[result]) => {
            let other = if matches!(function, Math::Ldexp | Math::Pown | Math::Rootn) { Type::I32 } else { first };
            let takes = first.is_float() && operands.len() == arity(*function) && others.iter().all(|&ty| ty == other);
            takes && result == if gives_integer(*function) { Type::I32 } else { first }
        }
        (Op::Load { .. }, [Pointer], values) | (Op::Store { .. }, [Pointer, values @ ..], _) => fits_memory(values),
        (Op::Atomic(atomic), [Pointer, values @ ..], _) => {
            let all = [values, results].concat();
            fits_memory(&all)
                && if let AtomicKind::Update(combine) = atomic.kind { combines(combine, all[0]) } else { true }
        }
        (Op::Collective(collective), &[value, ..], _) => match collective.kind {
            CollectiveKind::Shuffle | CollectiveKind::First => true,
            CollectiveKind::Ballot => value == Type::BOOL,
            CollectiveKind::Reduce(combine)
            | CollectiveKind::ClusteredReduce(combine, _)
            | CollectiveKind::InclusiveScan(combine)
            | CollectiveKind::ExclusiveScan(combine) => combines(combine, value),
        },
        (Op::Offset(..), [Pointer, Type::Int(64)], _)
        | (Op::InSpace(..), [Pointer], _)
        | (Op::Copy { .. }, [Pointer, Pointer, Type::Int(64)], _)
        | (Op::Fill { .. }, [Pointer, Type::Int(8), Type::Int(64)], _)
        | (Op::Service(Service::Print, _), [Pointer, ..], _)
        | (Op::Probe(..), [Type::BOOL, ..], _)
        | (Op::Service(Service::Image(_) | Service::Clock, _), ..)
        | (Op::Call(..), ..) => true,
        _ => operands.is_empty() && !matches!(op, Op::Service(..)),
    }
}
