//! One instruction and its operands.

use crate::{Error, Op, Result};

/// Words that are not decoded yet. It displays as its name and its offset.
#[derive(Clone, Copy, Debug)]
pub struct Instruction<'m> {
    /// The grammar need not know it.
    pub opcode: u16,
    /// Every word after the first, so a result's type and id come first.
    pub operands: &'m [u32],
    /// In words, from the start of the module.
    pub position: usize,
}

impl<'m> Instruction<'m> {
    /// The instruction at `position`, if all of it is there.
    pub(crate) fn at(words: &'m [u32], position: usize) -> Option<Self> {
        let first = *words.get(position)?;
        let operands = words.get(position + 1..position + (first >> 16) as usize)?;
        Some(Instruction { opcode: first as u16, operands, position })
    }

    /// The position of the next instruction.
    pub(crate) fn end(&self) -> usize {
        self.position + 1 + self.operands.len()
    }

    /// Nothing for an opcode that the grammar lacks.
    pub fn op(&self) -> Option<Op> {
        Op::from_u32(self.opcode.into())
    }

    /// Compares the opcode without looking it up.
    pub fn is(&self, op: Op) -> bool {
        u32::from(self.opcode) == op as u32
    }

    /// An operand that may be absent.
    pub fn get(&self, index: usize) -> Option<u32> {
        self.operands.get(index).copied()
    }

    /// An operand that has to be there.
    pub fn word(&self, index: usize) -> Result<u32> {
        self.get(index).ok_or_else(|| self.error("has too few operands"))
    }

    /// The operands from `index` on.
    pub fn rest(&self, index: usize) -> &'m [u32] {
        self.operands.get(index..).unwrap_or_default()
    }

    /// The text that starts at an operand, and the index of the operand after it.
    pub fn string(&self, index: usize) -> (String, usize) {
        let bytes: Vec<u8> = self.rest(index).iter().flat_map(|w| w.to_le_bytes()).take_while(|&b| b != 0).collect();
        (String::from_utf8_lossy(&bytes).into_owned(), index + bytes.len() / 4 + 1)
    }

    /// Blames the module. `problem` goes on from the instruction's name, as in "has no code".
    pub fn error(&self, problem: &str) -> Error {
        Error::Invalid(format!("{self} {problem}"))
    }
}

impl std::fmt::Display for Instruction<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self.op() {
            Some(op) => write!(f, "Op{op:?} at byte {}", self.position * 4),
            None => write!(f, "unknown instruction {} at byte {}", self.opcode, self.position * 4),
        }
    }
}

/// A run of instructions.
#[derive(Clone, Debug)]
pub struct Instructions<'m> {
    pub(crate) words: &'m [u32],
    pub(crate) position: usize,
}

impl<'m> Iterator for Instructions<'m> {
    type Item = Instruction<'m>;

    fn next(&mut self) -> Option<Instruction<'m>> {
        let instruction = Instruction::at(self.words, self.position)?;
        self.position = instruction.end();
        Some(instruction)
    }
}
