//! What a check has to say: where its probes go, and how a hit reads.

use ir::{Builder, Instruction, LocationId, Op, Probe, Tag, Type, Value};
use protocol::{Checks, Finding, Frame};

use crate::context::Context;

/// One thing that a kernel must not do.
#[derive(Clone, Copy)]
pub struct Rule {
    /// How probes name it. No two rules share one.
    pub name: &'static str,
    /// Whether `--checks` asks for it.
    pub is_on: fn(Checks) -> bool,
    /// Who puts its probes into a kernel.
    pub placement: Placement,
    /// Whether a hit ends the launch and the program.
    pub aborts: bool,
    /// Whether it is about the next access, whose memory its wording names.
    pub is_subscript: bool,
    /// The finding for a hit. The engine adds where it was, who did it, and how many did.
    pub word: fn(&Hit) -> Wording,
}

/// Decides whether an instruction needs a probe, and appends what its condition needs after the instruction.
type Ask = fn(&mut Builder, &Instruction, &Context) -> Option<Question>;

/// Who puts a rule's probes into a kernel.
#[derive(Clone, Copy)]
pub enum Placement {
    /// Whoever lowers the construct that it is about, through [`Rule::probe`].
    Lowering,
    /// The rule itself, after each instruction that it has a question for.
    AtInstruction(Ask),
    /// The rule itself, for an instruction whose result is undefined if the condition holds. The probe points at the
    /// instruction, but only work-items that go on to use the result hit it. The first operand is a [`Tag`] without
    /// a site.
    WhereUsed(Spread, Ask),
    /// The same, for a result that a lowering [marks](Rule::mark).
    Marked(Spread),
}

/// How far an undefined value goes, and what counts as its use.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Spread {
    /// The source must not compute it. Only an optimiser may have, and then no effect depends on it.
    Forbidden,
    /// It is any value. It may pass through group algorithms and through local and private memory.
    Lane,
    /// A NaN or an infinity. It is gone where arithmetic makes a number of it, and testing for one is no use.
    NotFinite,
}

/// A probe that is yet to be placed.
pub struct Question {
    /// True for a work-item that breaks the rule.
    pub condition: Value,
    /// What the report needs: at most [`Probe::MOST_OPERANDS`] values, of at most 64 bits.
    pub operands: Vec<Value>,
}

/// The first work-item for which a probe's condition held.
pub struct Hit<'a> {
    /// In the order of the probe.
    pub operands: &'a [Operand],
    /// Along x, y and z.
    pub global_id: [u64; 3],
    /// Along x, y and z.
    pub local_id: [u64; 3],
    /// For a rule that [is about a subscript](Rule::is_subscript): the user's name for the memory, if it is known.
    pub array: Option<&'a str>,
    /// And for the element, as in `grid[3][16]`.
    pub element: Option<&'a str>,
}

/// The value of one of a probe's operands.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Operand {
    /// Its type in the kernel.
    pub ty: Type,
    /// Zero-extended.
    pub bits: u64,
    /// The string that a pointer leads to. Empty for a number, and where the pointer leads nowhere.
    pub text: String,
}

/// What is said about a hit.
pub struct Wording {
    /// Without stacks.
    pub finding: Finding,
    /// Where to point if the kernel has no debug information.
    pub place: Option<Frame>,
    /// What the program would write to its standard error on a GPU.
    pub output: String,
    /// Where the variable that it is about is declared.
    pub declared: Option<LocationId>,
    /// The local id of the work-item to blame, if that is another of the same group.
    pub culprit: Option<[u64; 3]>,
}

impl Rule {
    /// A rule that is always on, and whose probes come from a lowering.
    pub const fn new(name: &'static str, word: fn(&Hit) -> Wording) -> Rule {
        Rule { name, is_on: |_| true, placement: Placement::Lowering, aborts: false, is_subscript: false, word }
    }

    /// Appends a probe for this rule.
    pub fn probe(&self, builder: &mut Builder, condition: Value, operands: &[Value]) {
        let probe = Probe { rule: self.name.into(), aborts: self.aborts };
        builder.effect(Op::Probe(probe, [&[condition], operands].concat()));
    }

    /// Says that a value which nothing has used yet is undefined where the question's condition holds.
    pub fn mark(&self, builder: &mut Builder, value: Value, question: &Question) {
        self.probe(builder, question.condition, &[&question.operands[..], &[value]].concat());
    }

    /// There is none unless it is about undefined values.
    pub fn spread(&self) -> Option<Spread> {
        match self.placement {
            Placement::WhereUsed(spread, _) | Placement::Marked(spread) => Some(spread),
            Placement::Lowering | Placement::AtInstruction(_) => None,
        }
    }
}

impl Question {
    /// About an undefined value, with a detail of at most 12 bits that is always the same.
    pub fn tagged(builder: &mut Builder, condition: Value, detail: u32, operands: &[Value]) -> Question {
        let tag = builder.constant(Type::I32, i64::from(detail) << Tag::SITE_BITS);
        Question { condition, operands: [&[tag], operands].concat() }
    }
}

impl Hit<'_> {
    /// Of a rule about undefined values. Its site is the use.
    pub fn tag(&self) -> Tag {
        Tag(self.operands[0].bits)
    }
}

impl Operand {
    /// `string_at` reads the string behind a pointer, without its final zero.
    pub fn new(ty: Type, bits: u64, string_at: impl FnOnce(u64) -> Option<Vec<u8>>) -> Operand {
        let bytes = (ty == Type::Pointer).then(|| string_at(bits)).flatten().unwrap_or_default();
        Operand { ty, bits, text: String::from_utf8_lossy(&bytes).into_owned() }
    }

    /// As a float of its type is written in a program.
    pub fn float(&self) -> String {
        match ir::scalar::to_float(self.ty, self.bits.into()) {
            value if self.ty == Type::F64 => format!("{value:?}"),
            value => format!("{:?}", value as f32),
        }
    }

    /// As a signed integer of its width.
    pub fn signed(&self) -> i64 {
        let unused = 64 - self.ty.bits();
        self.bits.cast_signed() << unused >> unused
    }
}

impl From<Finding> for Wording {
    fn from(finding: Finding) -> Wording {
        Wording { finding, place: None, output: String::new(), declared: None, culprit: None }
    }
}
