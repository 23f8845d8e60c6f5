//! What instructions do. Each has one result unless its description says otherwise.

use serde::{Deserialize, Serialize};
use smallvec::{SmallVec, smallvec};

use crate::{FunctionId, GlobalId, Math, Space, Value, VariableId};

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Op {
    /// An integer, sign-extended to the result's width (so `true` is -1), or the bits of a float or a pointer.
    Constant(i64),
    /// The value of a private variable that was never written.
    Undefined(VariableId),
    /// The address of something.
    Symbol(Symbol),
    Builtin(Builtin),
    Unary(Unary, Value),
    Binary(Binary, Value, Value),
    /// Compares integers, pointers (as addresses) or floats.
    Compare(Compare, Value, Value),
    /// Converts to the result's type.
    Cast(Cast, Value),
    /// Condition, value if true, value if false.
    Select(Value, Value, Value),
    /// A pointer plus a 64-bit number of bytes.
    Offset(Value, Value),
    /// Whether a pointer is in that space. Constant memory counts as global.
    InSpace(Space, Value),
    Math(Math, SmallVec<[Value; 4]>),
    /// Reads one element for each result, all of one type, from consecutive addresses.
    Load {
        address: Value,
        align: u32,
        volatile: bool,
    },
    /// Writes elements of one type to consecutive addresses. No result.
    Store {
        address: Value,
        values: SmallVec<[Value; 4]>,
        align: u32,
        volatile: bool,
    },
    /// Moves a 64-bit number of bytes; the two ranges may overlap. No result.
    Copy {
        to: Value,
        from: Value,
        bytes: Value,
        align: u32,
    },
    /// Sets a 64-bit number of bytes to one 8-bit value. No result.
    Fill {
        to: Value,
        byte: Value,
        bytes: Value,
        align: u32,
    },
    /// A variable of the frame comes into scope, so all its bytes are unwritten again. No result.
    Declare(VariableId),
    /// The result is the old value. A store has none.
    Atomic(Atomic),
    /// No result.
    Fence(Fence),
    /// Waits for the work-group or the sub-group. Orders the memory that `fence` names. No result.
    Barrier {
        group: Scope,
        fence: Fence,
    },
    Collective(Collective),
    /// Asks the engine for something, one work-item at a time.
    Service(Service, Vec<Value>),
    /// A condition, then the operands to report. A pointer among them stands for the string behind it. No result.
    Probe(Probe, Vec<Value>),
    /// One result for each that the callee returns.
    Call(Callee, Vec<Value>),
    /// The value at that offset in the argument block. Only a back end makes these.
    Argument(u32),
    /// An operation with its checks, described by the back end's table. Only a back end makes these.
    Site(u32, Vec<Value>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Symbol {
    /// The argument block, which is read-only: a front end copies a struct argument that the kernel writes.
    Arguments,
    /// A local variable, or a private one in this function's frame.
    Variable(VariableId),
    Global(GlobalId),
}

/// Those with a dimension (0 to 2) give 64 bits, the others 32.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Builtin {
    /// Includes the global offset.
    GlobalId(u8),
    GlobalSize(u8),
    GlobalOffset(u8),
    LocalId(u8),
    LocalSize(u8),
    /// That of a whole work-group, which differs where the last one along an axis is cut short.
    FullLocalSize(u8),
    GroupId(u8),
    GroupCount(u8),
    Dimensions,
    SubGroupId,
    SubGroupLocalId,
    /// The last sub-group of a work-group may be smaller than the others.
    SubGroupSize,
    SubGroupMaxSize,
    SubGroupCount,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Unary {
    FNeg,
    /// Absolute value of a signed integer; the lowest stays as it is.
    Abs,
    PopCount,
    /// Zero gives the width.
    LeadingZeros,
    /// Zero gives the width.
    TrailingZeros,
    ByteSwap,
    BitReverse,
}

/// Both operands and the result have one type, which is never a pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Binary {
    Add,
    Sub,
    Mul,
    SDiv,
    UDiv,
    SRem,
    URem,
    And,
    Or,
    Xor,
    Shl,
    LShr,
    AShr,
    SMin,
    SMax,
    UMin,
    UMax,
    SAddSat,
    UAddSat,
    SSubSat,
    USubSat,
    FAdd,
    FSub,
    FMul,
    FDiv,
}

/// Greater-than is less-than with the operands swapped. Float comparisons are false for a NaN, except `FNe` and
/// `FUnordered`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Compare {
    Eq,
    Ne,
    SLt,
    SLe,
    ULt,
    ULe,
    FEq,
    FNe,
    FLt,
    FLe,
    FUnordered,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Cast {
    Truncate,
    ZeroExtend,
    SignExtend,
    /// Between float types, to the nearest.
    FloatResize,
    /// Towards zero, saturating; a NaN gives zero.
    FloatToSigned,
    FloatToUnsigned,
    SignedToFloat,
    UnsignedToFloat,
    /// Between an integer and a float of one width.
    Bits,
    /// To 64 bits.
    PtrToInt,
    /// From 64 bits.
    IntToPtr,
}

/// A set of work-items. Wider scopes compare greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Scope {
    WorkItem,
    SubGroup,
    WorkGroup,
    Device,
    System,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Order {
    Relaxed,
    Acquire,
    Release,
    AcquireRelease,
    Sequential,
}

impl Order {
    pub fn acquires(self) -> bool {
        !matches!(self, Order::Relaxed | Order::Release)
    }

    pub fn releases(self) -> bool {
        !matches!(self, Order::Relaxed | Order::Acquire)
    }
}

/// A scope or an order that is not constant becomes the strongest, which can hide a race but not invent one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Fence {
    pub order: Order,
    pub scope: Scope,
    pub local: bool,
    pub global: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Atomic {
    pub kind: AtomicKind,
    pub address: Value,
    /// None for a load; the new and then the expected value for a compare-exchange; otherwise one.
    pub operands: SmallVec<[Value; 2]>,
    pub order: Order,
    pub scope: Scope,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum AtomicKind {
    Load,
    Store,
    Exchange,
    /// Holds the order of an exchange that fails.
    CompareExchange(Order),
    Update(Combine),
}

/// An associative operation. `Add` and `Mul` serve integers and floats; `Min` and `Max` signed integers and floats.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Combine {
    Add,
    Mul,
    Min,
    Max,
    UMin,
    UMax,
    And,
    Or,
    Xor,
}

/// An operation on one value (a boolean too) from each work-item of a group.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Collective {
    pub kind: CollectiveKind,
    /// The work-group or the sub-group.
    pub group: Scope,
    /// Whether it is meant for just those work-items of the sub-group that get here together.
    /// A work-group always takes part as a whole; there this says that the operation orders no memory.
    pub partial: bool,
    pub value: Value,
    /// The 32-bit linear id within the group of the work-item to read, for a shuffle.
    pub source: Option<Value>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum CollectiveKind {
    Reduce(Combine),
    /// Reduces within runs of that many work-items.
    ClusteredReduce(Combine, u32),
    InclusiveScan(Combine),
    ExclusiveScan(Combine),
    /// A broadcast is a shuffle with one source for all. A source beyond the group gives the work-item's own value.
    Shuffle,
    /// The value of the first work-item that takes part.
    First,
    /// 32 bits: one for each work-item that takes part with `true`.
    Ballot,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Service {
    /// OpenCL's `printf`: the format's address, then the arguments, vectors element by element. Gives 32 bits.
    Print,
    Image(crate::image::Step),
    /// Gives 64 bits that grow with time.
    Clock,
}

/// A question that a check puts to the running kernel. An engine counts the work-items for which its condition
/// holds, and hands back the first one's operands.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Probe {
    /// The name of the rule that words a hit. It means nothing to an engine.
    pub rule: String,
    /// Whether a hit ends the launch and the program, as a failed assertion does.
    pub aborts: bool,
}

impl Probe {
    /// Not counting the condition.
    pub const MOST_OPERANDS: usize = 4;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Callee {
    Direct(FunctionId),
    /// A pointer that holds some function's [`crate::Function::address`].
    Indirect(Value),
}

/// Lists the operands of `$op` by shared or by mutable reference.
macro_rules! operands {
    ($op:expr) => {
        match $op {
            Op::Constant(_) | Op::Undefined(_) | Op::Symbol(_) | Op::Builtin(_) => smallvec![],
            Op::Declare(_) | Op::Fence(_) | Op::Barrier { .. } | Op::Argument(_) => smallvec![],
            Op::Unary(_, a) | Op::Cast(_, a) | Op::InSpace(_, a) | Op::Load { address: a, .. } => smallvec![a],
            Op::Binary(_, a, b) | Op::Compare(_, a, b) | Op::Offset(a, b) => smallvec![a, b],
            Op::Select(a, b, c)
            | Op::Copy { to: a, from: b, bytes: c, .. }
            | Op::Fill { to: a, byte: b, bytes: c, .. } => smallvec![a, b, c],
            Op::Math(_, values) => values.into_iter().collect(),
            Op::Store { address, values, .. } => [address].into_iter().chain(values).collect(),
            Op::Atomic(Atomic { address, operands, .. }) => [address].into_iter().chain(operands).collect(),
            Op::Collective(Collective { value, source, .. }) => [value].into_iter().chain(source).collect(),
            Op::Service(_, values)
            | Op::Probe(_, values)
            | Op::Site(_, values)
            | Op::Call(Callee::Direct(_), values) => values.into_iter().collect(),
            Op::Call(Callee::Indirect(target), values) => [target].into_iter().chain(values).collect(),
        }
    };
}

impl Op {
    pub fn operands(&self) -> SmallVec<[Value; 4]> {
        let operands: SmallVec<[&Value; 4]> = operands!(self);
        operands.into_iter().copied().collect()
    }

    pub fn operands_mut(&mut self) -> SmallVec<[&mut Value; 4]> {
        operands!(self)
    }

    /// Whether the result depends on the operands and the work-item alone.
    pub fn is_pure(&self) -> bool {
        matches!(
            self,
            Op::Constant(_)
                | Op::Undefined(_)
                | Op::Symbol(_)
                | Op::Builtin(_)
                | Op::Argument(_)
                | Op::Unary(..)
                | Op::Binary(..)
                | Op::Compare(..)
                | Op::Cast(..)
                | Op::Select(..)
                | Op::Offset(..)
                | Op::InSpace(..)
                | Op::Math(..)
        )
    }
}
