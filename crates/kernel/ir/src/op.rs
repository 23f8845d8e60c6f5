//! What instructions do. Each has one result unless its description says otherwise.

use serde::{Deserialize, Serialize};
use smallvec::{SmallVec, smallvec};
use strum::{Display, EnumString, VariantArray};

use crate::{FunctionId, GlobalId, Math, Space, Value, VariableId};

/// An operation with its operands.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the description of each operation covers its fields")]
pub enum Op {
    /// An integer, sign-extended to the result's width (so `true` is -1), or the bits of a float or a pointer.
    Constant(i64),
    /// The value of a private variable that was never written: zero, for a kernel that looks.
    Undefined(VariableId),
    /// The address of something.
    Symbol(Symbol),
    /// One of the ids and sizes of the launch.
    Builtin(Builtin),
    /// The result has the type of the operand.
    Unary(Unary, Value),
    /// Arithmetic on two integers or two floats.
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
    /// A floating-point function.
    Math(Math, SmallVec<[Value; 4]>),
    /// Reads one element for each result, all of one type, from consecutive addresses.
    Load { address: Value, align: u32, volatile: bool },
    /// Writes elements of one type to consecutive addresses. No result.
    Store { address: Value, values: SmallVec<[Value; 4]>, align: u32, volatile: bool },
    /// Moves a 64-bit number of bytes; the two ranges may overlap. No result.
    Copy { to: Value, from: Value, bytes: Value, align: u32 },
    /// Sets a 64-bit number of bytes to one 8-bit value. No result.
    Fill { to: Value, byte: Value, bytes: Value, align: u32 },
    /// A variable of the frame comes into scope, so all its bytes are unwritten again. No result.
    Declare(VariableId),
    /// The result is the old value. A store has none.
    Atomic(Atomic),
    /// No result.
    Fence(Fence),
    /// Waits for the sub-group, the work-group or the whole launch. Orders the memory that `fence` names. No result.
    /// It may be one [half](Fence::half) of a work-group's split barrier.
    Barrier { group: Scope, fence: Fence },
    /// A group algorithm.
    Collective(Collective),
    /// Asks the engine for something, one work-item at a time.
    Service(Service, Vec<Value>),
    /// A condition, then the operands to report. A pointer among them stands for the string behind it. No result.
    Probe(Probe, Vec<Value>),
    /// One result for each that the callee returns.
    Call(Callee, Vec<Value>),
    /// The value at that offset in the argument block. A front end loads it, and a pass makes this of the load.
    Argument(u32),
    /// An effect with its checks: an index into [`crate::Kernel::sites`], and the operands. Only passes make these.
    Site(u32, Vec<Value>),
}

/// Something with an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Symbol {
    /// The argument block, which is read-only: a front end copies a struct argument that the kernel writes.
    Arguments,
    /// A local variable, or a private one in this function's frame.
    Variable(VariableId),
    /// A variable in global or constant memory.
    Global(GlobalId),
}

/// Those with a dimension (0 to 2) give 64 bits, the others 32.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[expect(missing_docs, reason = "named as OpenCL C's work-item functions")]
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

/// An operation on one integer, or one float for `FNeg`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Display, EnumString, VariantArray)]
#[strum(serialize_all = "lowercase")]
#[expect(missing_docs, reason = "named as in LLVM")]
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

/// Both operands and the result have one type, which is never a pointer. Integers wrap, and a shift's count is taken
/// modulo the width. Dividing by zero gives the dividend, as the quotient and as the remainder.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Display, EnumString, VariantArray)]
#[strum(serialize_all = "lowercase")]
#[expect(missing_docs, reason = "named as in LLVM")]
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
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Display, EnumString, VariantArray)]
#[strum(serialize_all = "lowercase")]
#[expect(missing_docs, reason = "named as in LLVM")]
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

/// A conversion. The operand and the result give the types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Display, EnumString, VariantArray)]
#[strum(serialize_all = "snake_case")]
#[expect(missing_docs, reason = "the names say it")]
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
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
#[expect(missing_docs, reason = "named as SYCL's memory scopes")]
pub enum Scope {
    WorkItem,
    SubGroup,
    WorkGroup,
    Device,
    System,
}

/// How an atomic or a fence orders other accesses.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
#[expect(missing_docs, reason = "named as C++'s memory orders")]
pub enum Order {
    Relaxed,
    Acquire,
    Release,
    AcquireRelease,
    Sequential,
}

impl Order {
    /// Whether later accesses stay after it.
    pub fn acquires(self) -> bool {
        !matches!(self, Order::Relaxed | Order::Release)
    }

    /// Whether earlier accesses stay before it.
    pub fn releases(self) -> bool {
        !matches!(self, Order::Relaxed | Order::Acquire)
    }
}

/// All of it is constant. Where a program computes a part, the front end branches among the forms that it can take.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Fence {
    /// Which way it orders accesses.
    pub order: Order,
    /// The work-items that it orders them for.
    pub scope: Scope,
    /// Whether it orders local memory.
    pub local: bool,
    /// Whether it orders global memory.
    pub global: bool,
}

/// A split barrier orders what comes before its arrival with what comes after its wait, and nothing between the two.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the names say it")]
pub enum Half {
    Arrival,
    Wait,
}

impl Fence {
    /// A barrier that only releases or only acquires is half of a split one.
    pub fn half(self) -> Option<Half> {
        match self.order {
            Order::Release => Some(Half::Arrival),
            Order::Acquire => Some(Half::Wait),
            _ => None,
        }
    }
}

/// An atomic access to one integer, float or pointer.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Atomic {
    /// What it does there.
    pub kind: AtomicKind,
    /// A pointer.
    pub address: Value,
    /// None for a load; the new and then the expected value for a compare-exchange; otherwise one.
    pub operands: SmallVec<[Value; 2]>,
    /// How it orders other accesses.
    pub order: Order,
    /// The work-items for which it is atomic.
    pub scope: Scope,
}

/// What an atomic access does.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum AtomicKind {
    /// Only reads.
    Load,
    /// Only writes.
    Store,
    /// Writes, and gives the old value.
    Exchange,
    /// Holds the order of an exchange that fails.
    CompareExchange(Order),
    /// Combines the old value with its operand.
    Update(Combine),
}

/// An associative operation. `Add` and `Mul` serve integers and floats; `Min` and `Max` signed integers and floats.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Display, EnumString, VariantArray)]
#[strum(serialize_all = "lowercase")]
#[expect(missing_docs, reason = "named as the binary operations")]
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

impl Combine {
    /// The operation that combines two integers.
    pub fn on_integers(self) -> Binary {
        match self {
            Combine::Add => Binary::Add,
            Combine::Mul => Binary::Mul,
            Combine::Min => Binary::SMin,
            Combine::Max => Binary::SMax,
            Combine::UMin => Binary::UMin,
            Combine::UMax => Binary::UMax,
            Combine::And => Binary::And,
            Combine::Or => Binary::Or,
            Combine::Xor => Binary::Xor,
        }
    }
}

/// An operation on one value (a boolean too) from each work-item of a group.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Collective {
    /// What it computes.
    pub kind: CollectiveKind,
    /// The work-group or the sub-group.
    pub group: Scope,
    /// Whether it is meant for just those work-items of the sub-group that get here together.
    /// A work-group always takes part as a whole.
    pub partial: bool,
    /// Whether it orders the memory accesses of those that take part, as SYCL's do and OpenCL C's do not.
    pub orders: bool,
    /// What this work-item puts in.
    pub value: Value,
    /// The 32-bit linear id within the group of the work-item to read, for a shuffle.
    pub source: Option<Value>,
}

/// What a group algorithm computes. Floats are combined in no fixed order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum CollectiveKind {
    /// The total of all.
    Reduce(Combine),
    /// Reduces within runs of that many work-items.
    ClusteredReduce(Combine, u32),
    /// The total up to this work-item.
    InclusiveScan(Combine),
    /// The total of those before this work-item.
    ExclusiveScan(Combine),
    /// A broadcast is a shuffle with one source for all. A source beyond the group gives the work-item's own value.
    Shuffle,
    /// The value of the first work-item that takes part.
    First,
    /// 32 bits: one for each work-item that takes part with `true`.
    Ballot,
}

impl CollectiveKind {
    /// The same reduction or scan by another operation, and the one that it had. The other kinds combine nothing.
    pub fn recombined(mut self, operation: Combine) -> Option<(CollectiveKind, Combine)> {
        use CollectiveKind::{ClusteredReduce, ExclusiveScan, InclusiveScan, Reduce};
        let (Reduce(own) | ClusteredReduce(own, _) | InclusiveScan(own) | ExclusiveScan(own)) = &mut self else {
            return None;
        };
        let before = std::mem::replace(own, operation);
        Some((self, before))
    }
}

/// What compiled code leaves to its engine.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Service {
    /// OpenCL's `printf`: the format's address, then the arguments, vectors element by element. Gives 32 bits.
    Print,
    /// Arithmetic about an image, which touches no memory.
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
    /// In place of a rule: where the condition holds, the point of coverage is run whose number is the operand.
    pub const VISIT: &str = "visit";
}

/// What a call calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Callee {
    /// Never the entry.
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
    /// The values that it reads, in the order of its description.
    pub fn operands(&self) -> SmallVec<[Value; 4]> {
        let operands: SmallVec<[&Value; 4]> = operands!(self);
        operands.into_iter().copied().collect()
    }

    /// As [`Op::operands`], to replace them.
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
