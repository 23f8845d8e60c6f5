//! Sorts the instructions of SPIR-V's core that LLVM has nothing for, which become intrinsics.

use ir::Combine;
use spirv::Op;

#[derive(Clone, Copy)]
pub enum Subject {
    /// Depends on its operands alone.
    Arithmetic,
    DotProduct {
        accumulates: bool,
    },
    /// An atomic operation, a fence or a barrier.
    Synchronization,
    /// A reduction or a scan.
    Combining(Combine),
    BallotCount,
    Clock,
    /// A sub-group's block read or write.
    Block,
    /// The same in two dimensions.
    Block2d,
    /// A sub-group's matrix multiply-accumulate. Its last operand is the flags.
    Product,
    /// Any other operation of a group.
    Group,
}

/// None for an instruction that is not an intrinsic.
pub fn subject(op: Op) -> Option<Subject> {
    use Op::*;
    use Subject::*;
    Some(match op {
        SMod | FMod | VectorTimesScalar | Dot | FmaKHR | IAddCarry | ISubBorrow | UMulExtended | SMulExtended | Any
        | All => Arithmetic,
        IsNan | IsInf | IsFinite | IsNormal | SignBitSet | BitReverse | BitCount => Arithmetic,
        BitFieldInsert | BitFieldSExtract | BitFieldUExtract | GenericPtrMemSemantics => Arithmetic,
        ConvertFToBF16INTEL | ConvertBF16ToFINTEL | RoundFToTF32INTEL => Arithmetic,
        SDot | UDot | SUDot => DotProduct { accumulates: false },
        SDotAccSat | UDotAccSat | SUDotAccSat => DotProduct { accumulates: true },
        ControlBarrier | MemoryBarrier | ControlBarrierArriveINTEL | ControlBarrierWaitINTEL => Synchronization,
        AtomicFlagTestAndSet | AtomicFlagClear | AtomicFAddEXT | AtomicFMinEXT | AtomicFMaxEXT => Synchronization,
        _ if (AtomicLoad as u32..=AtomicXor as u32).contains(&(op as u32)) => Synchronization,
        GroupIAdd | GroupFAdd | GroupNonUniformIAdd | GroupNonUniformFAdd => Combining(Combine::Add),
        GroupIMulKHR | GroupFMulKHR | GroupNonUniformIMul | GroupNonUniformFMul => Combining(Combine::Mul),
        GroupSMin | GroupFMin | GroupNonUniformSMin | GroupNonUniformFMin => Combining(Combine::Min),
        GroupSMax | GroupFMax | GroupNonUniformSMax | GroupNonUniformFMax => Combining(Combine::Max),
        GroupUMin | GroupNonUniformUMin => Combining(Combine::UMin),
        GroupUMax | GroupNonUniformUMax => Combining(Combine::UMax),
        GroupBitwiseAndKHR | GroupLogicalAndKHR | GroupNonUniformBitwiseAnd | GroupNonUniformLogicalAnd => {
            Combining(Combine::And)
        }
        GroupBitwiseOrKHR | GroupLogicalOrKHR | GroupNonUniformBitwiseOr | GroupNonUniformLogicalOr => {
            Combining(Combine::Or)
        }
        GroupBitwiseXorKHR | GroupLogicalXorKHR | GroupNonUniformBitwiseXor | GroupNonUniformLogicalXor => {
            Combining(Combine::Xor)
        }
        ReadClockKHR => Clock,
        GroupNonUniformBallotBitCount => BallotCount,
        GroupAll | GroupAny | GroupBroadcast | GroupAsyncCopy | GroupWaitEvents | GroupNonUniformRotateKHR => Group,
        _ if (GroupNonUniformElect as u32..=GroupNonUniformShuffleDown as u32).contains(&(op as u32)) => Group,
        SubgroupShuffleINTEL | SubgroupShuffleDownINTEL | SubgroupShuffleUpINTEL | SubgroupShuffleXorINTEL => Group,
        SubgroupBlockReadINTEL | SubgroupBlockWriteINTEL => Block,
        Subgroup2DBlockLoadINTEL | Subgroup2DBlockLoadTransformINTEL | Subgroup2DBlockLoadTransposeINTEL => Block2d,
        Subgroup2DBlockStoreINTEL => Block2d,
        SubgroupMatrixMultiplyAccumulateINTEL => Product,
        _ => return None,
    })
}
