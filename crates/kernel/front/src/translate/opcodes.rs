//! What the grammar of SPIR-V does not tell of an opcode.

use spirv::{Instruction, Op};

/// Right for the instructions that are translated.
pub fn has_result(op: Op) -> bool {
    use Op::*;
    !matches!(
        op,
        Nop | Line
            | NoLine
            | Label
            | Branch
            | BranchConditional
            | Switch
            | Return
            | ReturnValue
            | Unreachable
            | LoopMerge
            | SelectionMerge
            | LoopControlINTEL
            | AssumeTrueKHR
            | LifetimeStart
            | LifetimeStop
            | Store
            | MaskedScatterINTEL
            | ImageWrite
            | CopyMemory
            | CopyMemorySized
            | AtomicStore
            | AtomicFlagClear
            | ControlBarrier
            | MemoryBarrier
            | ControlBarrierArriveINTEL
            | ControlBarrierWaitINTEL
            | GroupWaitEvents
            | SubgroupBlockWriteINTEL
            | SubgroupBlockPrefetchINTEL
            | SubgroupImageBlockWriteINTEL
            | Subgroup2DBlockLoadINTEL
            | Subgroup2DBlockLoadTransformINTEL
            | Subgroup2DBlockLoadTransposeINTEL
            | Subgroup2DBlockPrefetchINTEL
            | Subgroup2DBlockStoreINTEL
            | UntypedPrefetchKHR
            | CompositeConstructContinuedINTEL
    )
}

/// The grammar is older than `SPV_INTEL_predicated_io`.
pub const PREDICATED_LOAD: u16 = 6258;
pub const PREDICATED_STORE: u16 = 6259;

/// Whether an instruction that is known here by its number has a result. None for any other.
pub fn numbered_has_result(instruction: Instruction) -> Option<bool> {
    match instruction.opcode {
        PREDICATED_LOAD => Some(true),
        PREDICATED_STORE => Some(false),
        _ => MatrixOpcode::of(instruction).map(MatrixOpcode::has_result),
    }
}

/// Khronos's grammar lacks Intel's.
#[derive(Clone, Copy)]
pub enum MatrixOpcode {
    Load,
    Store,
    MultiplyAdd,
    Length,
    LoadChecked,
    StoreChecked,
    ConstructChecked,
    Coordinates,
    Prefetch,
}

impl MatrixOpcode {
    pub fn of(instruction: Instruction) -> Option<MatrixOpcode> {
        Some(match instruction.opcode {
            4457 => MatrixOpcode::Load,
            4458 => MatrixOpcode::Store,
            4459 => MatrixOpcode::MultiplyAdd,
            4460 => MatrixOpcode::Length,
            6193 => MatrixOpcode::LoadChecked,
            6194 => MatrixOpcode::StoreChecked,
            6195 => MatrixOpcode::ConstructChecked,
            6440 => MatrixOpcode::Coordinates,
            6449 => MatrixOpcode::Prefetch,
            _ => return None,
        })
    }

    pub fn has_result(self) -> bool {
        !matches!(self, MatrixOpcode::Store | MatrixOpcode::StoreChecked | MatrixOpcode::Prefetch)
    }
}
