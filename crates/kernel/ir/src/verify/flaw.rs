//! What the verifier has to say.

use std::fmt;

use crate::{FunctionId, Position};

/// One way in which a kernel breaks the rules.
#[derive(Clone, Debug)]
pub struct Flaw {
    /// Which sort of rule it breaks.
    pub invariant: Invariant,
    /// There is none for a flaw in a table.
    pub place: Option<(FunctionId, Position)>,
    /// It names no value, since only a [`crate::text::Listing`] gives them names.
    pub message: String,
}

/// The sorts of rule that a kernel keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Invariant {
    /// An index names an entry of its table.
    Reference,
    /// The graph of blocks has the promised shape.
    Control,
    /// A value is defined once, before its uses.
    Dominance,
    /// Operands and results fit their operation.
    Type,
    /// A site is used as its kind says.
    Site,
}

impl fmt::Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some((function, Position { block, line })) = self.place {
            write!(f, "fn{} b{} line {line}: ", function.0, block.0)?;
        }
        f.write_str(&self.message)
    }
}

pub struct Flaws {
    pub all: Vec<Flaw>,
    /// The one that is being checked.
    pub function: FunctionId,
}

impl Default for Flaws {
    fn default() -> Flaws {
        Flaws { all: Vec::new(), function: FunctionId(0) }
    }
}

impl Flaws {
    pub fn add(&mut self, invariant: Invariant, position: impl Into<Option<Position>>, message: impl Into<String>) {
        let place = position.into().map(|position| (self.function, position));
        self.all.push(Flaw { invariant, place, message: message.into() });
    }
}
