//! Debug information, in any of its encodings. What is malformed reads as absent.

use crate::records::*;
pub use crate::records::{
    TYPE_ARRAY, TYPE_BASIC, TYPE_COMPOSITE, TYPE_ENUM, TYPE_POINTER, TYPE_QUALIFIER, TYPE_TEMPLATE, TYPE_VECTOR,
    TYPEDEF,
};
use crate::{Id, Instruction, InstructionSet, Module, Op};

/// Ends chains of records that form a cycle.
const MAX_CHAIN: usize = 256;

/// A place in the source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Position {
    /// For [`Module::path`].
    pub file: Id,
    /// From one. Zero is no line in particular.
    pub line: u32,
    /// From one, or zero if it is not known.
    pub column: u32,
}

/// What an instruction in a function says about those that follow it, or about a value.
#[derive(Clone, Copy, Debug)]
pub enum Note {
    /// They are at this place.
    Line(Position),
    /// They have no place.
    NoLine,
    /// They are in a function or a block of the source.
    Scope {
        /// For [`Module::scope`].
        scope: Id,
        /// For [`Module::inlined_at`], if their function was inlined.
        inlined_at: Option<Id>,
    },
    /// They are in none.
    NoScope,
    /// The value is the variable, or its address.
    Variable {
        /// For [`Module::variable`].
        variable: Id,
        /// An id of the function.
        value: Id,
        /// Whether the variable is in memory, where the value points.
        is_address: bool,
    },
}

/// A function or a block of the source.
#[derive(Clone, Copy, Debug)]
pub struct Scope {
    /// The record of the function around it.
    pub function: Id,
    /// For [`Module::path`].
    pub file: Id,
}

/// A call whose place the callee's code has taken.
#[derive(Clone, Copy, Debug)]
pub struct InlinedAt {
    /// In the file of `scope`.
    pub line: u32,
    /// Zero in the encodings that lack it.
    pub column: u32,
    /// The caller's function or block.
    pub scope: Id,
    /// The call at which the caller was inlined in turn.
    pub outer: Option<Id>,
}

/// A variable of the source.
#[derive(Clone, Debug)]
pub struct Variable {
    /// Empty for one that has none.
    pub name: String,
    /// For [`Module::debug_type`].
    pub ty: Id,
    /// Where it is declared.
    pub position: Position,
    /// The function, the block or the namespace around it.
    pub scope: Id,
    /// Whether its function gets it from the caller.
    pub is_parameter: bool,
}

/// A type without its aliases and qualifiers.
#[derive(Clone, Debug)]
pub enum Type {
    /// A pointer or a reference.
    Pointer {
        /// The record of what it leads to.
        pointee: Id,
    },
    /// An array of any dimensions.
    Array {
        /// The record of its innermost elements.
        element: Id,
    },
    /// A struct, a class or a union.
    Composite {
        /// Empty for a lambda's.
        name: String,
        /// For [`Module::path`]: where it is defined.
        file: Id,
        /// With its padding.
        bytes: u64,
        /// With the base classes, and without what is static.
        members: Vec<Member>,
    },
    /// One that has no parts.
    Other,
}

/// A field or a base class of a composite.
#[derive(Clone, Debug)]
pub struct Member {
    /// Empty for a base class.
    pub name: String,
    /// For [`Module::debug_type`].
    pub ty: Id,
    /// In whole bytes from the composite's start.
    pub offset: u64,
    /// Zero where it is not given.
    pub bytes: u64,
    /// The same place, exactly.
    pub bits: std::ops::Range<u32>,
    /// Whether it is inherited from, and not a field.
    pub is_base: bool,
}

/// One instruction of debug information. Its methods count operands from the first of its own.
#[derive(Clone, Copy)]
pub struct Record<'m> {
    module: &'m Module,
    set: &'m InstructionSet,
    /// Its number, such as [`TYPE_BASIC`].
    pub kind: u32,
    /// Without the type, the result, the set and the number.
    pub operands: &'m [u32],
}

impl Record<'_> {
    /// An operand that refers to another record.
    pub fn id(&self, index: usize) -> Option<Id> {
        self.operands.get(index).copied()
    }

    /// An operand that is the id of a constant in every encoding.
    pub fn constant(&self, index: usize) -> Option<u32> {
        let constant = self.module.find(self.id(index)?)?;
        if constant.is(Op::Constant) { constant.get(2) } else { constant.is(Op::ConstantNull).then_some(0) }
    }

    /// An operand that is a literal in one encoding, and the id of a constant in the others.
    pub fn number(&self, index: usize) -> Option<u32> {
        if *self.set == InstructionSet::OpenClDebug { self.id(index) } else { self.constant(index) }
    }

    fn bytes(&self, index: usize) -> Option<u64> {
        self.constant(index).map(|bits| u64::from(bits / 8))
    }

    /// An operand that is the id of a string. Empty if it is not.
    pub fn text(&self, index: usize) -> String {
        self.id(index).and_then(|id| self.module.text(id)).unwrap_or_default()
    }

    /// A source, a line and a column in a row.
    fn position(&self, index: usize) -> Option<Position> {
        Some(Position { file: self.id(index)?, line: self.number(index + 1)?, column: self.number(index + 2)? })
    }
}

impl Module {
    fn decode<'m>(&'m self, instruction: Instruction<'m>) -> Option<Record<'m>> {
        use InstructionSet::{OpenClDebug, ShaderDebug100, ShaderDebug200};
        if !instruction.is(Op::ExtInst) && !instruction.is(Op::ExtInstWithForwardRefsKHR) {
            return None;
        }
        let set = self.instruction_set(instruction.get(2)?)?;
        let record = Record { module: self, set, kind: instruction.get(3)?, operands: instruction.rest(FIRST) };
        matches!(set, OpenClDebug | ShaderDebug100 | ShaderDebug200).then_some(record)
    }

    /// Nothing for an id that is no debug information.
    pub fn record(&self, id: Id) -> Option<Record<'_>> {
        self.decode(self.find(id)?)
    }

    fn text(&self, id: Id) -> Option<String> {
        self.find(id).filter(|string| string.is(Op::String)).map(|string| string.string(1).0)
    }

    /// The path of a source record, or of the string that an `OpLine` names.
    pub fn path(&self, file: Id) -> Option<String> {
        self.text(file).or_else(|| self.record(file).filter(|record| record.kind == SOURCE).map(|file| file.text(0)))
    }

    /// Nothing for an instruction that is code.
    pub fn note(&self, instruction: Instruction) -> Option<Note> {
        if instruction.is(Op::Line) {
            let &[file, line, column] = instruction.operands else { return None };
            return Some(Note::Line(Position { file, line, column }));
        }
        if instruction.is(Op::NoLine) {
            return Some(Note::NoLine);
        }
        let record = self.decode(instruction)?;
        Some(match record.kind {
            LINE => Note::Line(Position { file: record.id(0)?, line: record.number(1)?, column: record.number(3)? }),
            NO_LINE => Note::NoLine,
            SCOPE => Note::Scope { scope: record.id(0)?, inlined_at: record.id(1) },
            NO_SCOPE => Note::NoScope,
            DECLARE | VALUE => {
                Note::Variable { variable: record.id(0)?, value: record.id(1)?, is_address: record.kind == DECLARE }
            }
            _ => return None,
        })
    }

    /// How many pointers lead from what a [`Note::Variable`] gives to the variable. Nothing if it gives a part of the
    /// variable, or a formula for it.
    pub fn indirections(&self, note: Instruction) -> Option<usize> {
        const DEREFERENCE: u32 = 0;
        // clang adds these steps to say which space a variable is in.
        const IN_A_SPACE: [u32; 3] = [8, 5, 6];
        let formula = self.record(self.decode(note)?.id(2)?)?;
        let steps: Vec<u32> = formula.operands.iter().map(|it| self.record(*it)?.number(0)).collect::<Option<_>>()?;
        let others = Vec::from_iter(steps.iter().copied().filter(|step| *step != DEREFERENCE));
        (others.is_empty() || others == IN_A_SPACE).then_some(steps.len() - others.len())
    }

    /// A scope and the blocks around it, up to their function.
    pub fn scopes_around(&self, innermost: Id) -> impl Iterator<Item = Id> {
        let parent = |id: &Id| match self.record(*id)? {
            block @ Record { kind: LEXICAL_BLOCK, .. } => block.id(3),
            part @ Record { kind: DISCRIMINATOR, .. } => part.id(2),
            _ => None,
        };
        std::iter::successors(Some(innermost), parent).take(MAX_CHAIN)
    }

    /// Nothing for a scope that is in no function.
    pub fn scope(&self, id: Id) -> Option<Scope> {
        let function =
            self.scopes_around(id).last().filter(|id| self.record(*id).is_some_and(|it| it.kind == FUNCTION))?;
        Some(Scope { function, file: self.record(id)?.id(if id == function { 2 } else { 0 })? })
    }

    /// The name and the position of a [`Scope::function`].
    pub fn subprogram(&self, id: Id) -> Option<(String, Position)> {
        let record = self.record(id).filter(|record| record.kind == FUNCTION)?;
        Some((record.text(0), record.position(2)?))
    }

    /// The mangled name of a [`Scope::function`], if it has one.
    pub fn symbol_of_subprogram(&self, id: Id) -> Option<String> {
        Some(self.record(id).filter(|record| record.kind == FUNCTION)?.text(6)).filter(|symbol| !symbol.is_empty())
    }

    /// What a [`Note::Scope`] or another such call refers to.
    pub fn inlined_at(&self, id: Id) -> Option<InlinedAt> {
        let record = self.record(id).filter(|record| record.kind == INLINED_AT)?;
        let has_column = *record.set == InstructionSet::ShaderDebug200;
        let column = if has_column { record.number(1)? } else { 0 };
        let scope = 1 + usize::from(has_column);
        Some(InlinedAt { line: record.number(0)?, column, scope: record.id(scope)?, outer: record.id(scope + 1) })
    }

    /// What a [`Note::Variable`] refers to.
    pub fn variable(&self, id: Id) -> Option<Variable> {
        let record = self.record(id).filter(|record| matches!(record.kind, LOCAL_VARIABLE | GLOBAL_VARIABLE))?;
        Some(Variable {
            name: record.text(0),
            ty: record.id(1)?,
            position: record.position(2)?,
            scope: record.id(5)?,
            is_parameter: record.kind == LOCAL_VARIABLE && record.id(7).is_some(),
        })
    }

    /// The source's view of one of [`Module::variables`].
    pub fn global_variable(&self, variable: Id) -> Option<Variable> {
        self.variable(*self.variable_records.get(&variable)?)
    }

    /// Looks through aliases and qualifiers.
    pub fn debug_type(&self, mut id: Id) -> Option<Type> {
        for _ in 0..MAX_CHAIN {
            let record = self.record(id)?;
            id = match record.kind {
                TYPE_QUALIFIER | TYPE_TEMPLATE => record.id(0)?,
                TYPEDEF => record.id(1)?,
                TYPE_POINTER => return Some(Type::Pointer { pointee: record.id(0)? }),
                TYPE_ARRAY => return Some(Type::Array { element: record.id(0)? }),
                TYPE_COMPOSITE => {
                    let members = record.operands.iter().skip(9).filter_map(|&member| self.member(member)).collect();
                    return Some(Type::Composite {
                        name: record.text(0),
                        file: record.id(2)?,
                        bytes: record.bytes(7)?,
                        members,
                    });
                }
                _ => return Some(Type::Other),
            };
        }
        None
    }

    /// Nothing for a method or a static member.
    pub fn member(&self, id: Id) -> Option<Member> {
        const STATIC: u32 = 1 << 9;
        let record = self.record(id)?;
        // The OpenCL encoding also names the class that a member or a base belongs to.
        let owner = usize::from(*record.set == InstructionSet::OpenClDebug);
        let (name, ty, offset) = match record.kind {
            TYPE_MEMBER if record.number(7 + owner)? & STATIC == 0 => (record.text(0), 1, 5 + owner),
            TYPE_INHERITANCE => (String::new(), owner, 1 + owner),
            _ => return None,
        };
        let bytes = record.bytes(offset + 1).unwrap_or(0);
        let first_bit = record.constant(offset)?;
        let bits = first_bit..first_bit.saturating_add(record.constant(offset + 1).unwrap_or(0));
        let is_base = record.kind == TYPE_INHERITANCE;
        Some(Member { name, ty: record.id(ty)?, offset: record.bytes(offset)?, bytes, bits, is_base })
    }
}
