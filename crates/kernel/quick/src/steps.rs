//! What quick code is made of.

use ir::{Binary, Builtin, CollectiveKind, Compare, Math, Op, Scope, Space, Type};

/// A gang of more than one lane is worked on in whole chunks of this many.
pub const CHUNK: usize = 16;

/// How many lanes a register has room for.
pub fn room_for(lanes: u32) -> usize {
    if lanes == 1 { 1 } else { (lanes as usize).next_multiple_of(CHUNK) }
}

/// How a register holds the lanes of a value. Each is zero-extended, and an idle one may hold anything.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    /// One bit for each, in 32 bits.
    Mask,
    /// 32 bits for each.
    Word,
    /// 64 bits for each.
    Double,
    /// 128 bits for each.
    Quad,
}

impl Class {
    #[inline(always)]
    pub fn of(ty: Type) -> Class {
        match ty.bits() {
            1 => Class::Mask,
            ..=32 => Class::Word,
            33..=64 => Class::Double,
            _ => Class::Quad,
        }
    }

    /// The size of a register with room for so many lanes.
    #[inline(always)]
    pub fn bytes(self, room: usize) -> usize {
        match self {
            Class::Mask => 4,
            Class::Word => 4 * room,
            Class::Double => 8 * room,
            Class::Quad => 16 * room,
        }
    }
}

/// An offset among the registers of a call, or with [`Register::CONSTANT`] among the program's constants.
#[derive(Clone, Copy, Debug, Default)]
pub struct Register(pub u32);

impl Register {
    pub const CONSTANT: u32 = 1 << 31;
}

/// A register, and the type of its value.
#[derive(Clone, Copy, Debug)]
pub struct Typed {
    pub register: Register,
    pub ty: Type,
}

pub struct Function {
    /// In the order of [`passes::flow::order_blocks`].
    pub blocks: Vec<Block>,
    pub parameters: Vec<Typed>,
    /// What a call needs of the stack: its registers, and then its slots.
    pub register_bytes: usize,
    pub slot_bytes: usize,
}

pub struct Block {
    pub steps: Vec<Step>,
    pub exit: Exit,
}

pub enum Exit {
    Jump(Edge),
    Branch { condition: Register, then: Edge, otherwise: Edge },
    Return(Vec<Typed>),
}

pub struct Edge {
    pub target: u32,
    /// Set the target's phis for the lanes that go there, in this order.
    pub moves: Vec<Move>,
}

#[derive(Clone, Copy)]
pub struct Move {
    pub to: Register,
    pub from: Register,
    pub class: Class,
}

pub enum Step {
    Compute {
        action: Action,
        to: Register,
        operands: [Register; 3],
    },
    /// A run of [`Action::MaskOr`], each as its result and its operands. Those gather the unwritten flags of long
    /// vectors.
    MaskOrs(Box<[[Register; 3]]>),
    Leaf(Leaf, Typed),
    /// An operation that is rare, or on a rare type. It is done one lane at a time, as the interpreter does it.
    General(Box<(Op, Values)>),
    Math(Box<(Routine, Values)>),
    Site(Box<Site>),
    Call(Box<(usize, Values)>),
}

/// The operands of a step and its results. A result that nothing uses may be left out.
pub struct Values {
    pub operands: Vec<Typed>,
    pub results: Vec<Option<Typed>>,
}

/// A common operation. A number after its kind is the width of its integers.
#[derive(Clone, Copy, Debug)]
pub enum Action {
    MaskAnd,
    MaskOr,
    MaskXor,
    MaskSelect,
    Word(Binary, u8),
    Double(Binary, u8),
    CompareWords(Compare, u8),
    CompareDoubles(Compare, u8),
    SelectWords,
    SelectDoubles,
    NegateWords,
    NegateDoubles,
    MathOnWords(Math),
    MathOnDoubles(Math),
    /// Between integers or their bits. The operand's `unused` top bits of 64 are filled with its sign first.
    Resize {
        from: Class,
        to: Class,
        unused: u8,
        bits: u8,
    },
    Convert(Number, Number),
    InSpace(Space),
}

/// What is converted to a float, or from one.
#[derive(Clone, Copy, Debug)]
pub enum Number {
    I32,
    U32,
    I64,
    U64,
    F32,
    F64,
}

/// What depends on the launch, the gang or the call alone.
#[derive(Clone, Copy)]
pub enum Leaf {
    Argument(u32),
    Builtin(Builtin),
    /// The address of the private variable with that number in its function's frame.
    Private(u32),
}

/// A math function, as [`math::routine`] gives it.
pub struct Routine {
    pub address: usize,
    pub lanes: usize,
}

pub struct Site {
    pub id: u32,
    pub handling: Handling,
    pub values: Values,
}

/// How much of a site is done without the engine.
pub enum Handling {
    Access(Access),
    /// The engine gets the lanes in which the first operand holds.
    Probe,
    Loop,
    Idle,
    Progress,
    /// With its counter.
    Visit(u32),
    Sample,
    /// Of a gang with more than one lane. It says whether the operation orders memory.
    Collective(CollectiveKind, Scope, bool),
    /// The barrier of a sub-group that is one gang.
    OwnBarrier,
    /// The gang waits for its work-group.
    Wait,
    Engine,
}

pub struct Access {
    pub memory: Memory,
    pub writes: bool,
    pub tracked: bool,
    pub count: usize,
    /// Of one element, in bytes.
    pub size: usize,
    pub align: u64,
}

pub enum Memory {
    /// That of an access. Unless `is_fixed`, it may be for another origin.
    Window { id: u32, is_fixed: bool },
    /// A variable of the frame, whose granule is the size of an element.
    Private { number: u32, offset: usize, limit: u64 },
}
