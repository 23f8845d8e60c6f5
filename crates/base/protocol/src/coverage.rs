//! What `--coverage` counts.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// Something in the source that a work-item may run.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Point {
    /// The path as the compiler had it.
    pub file: Arc<str>,
    /// Counted from 1.
    pub line: u32,
    /// What it is on that line.
    pub subject: Subject,
}

/// The kinds of [`Point`].
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Subject {
    /// Any code of the line.
    Line,
    /// Any code of the function that begins there, by its symbol or else its name.
    Function(Arc<str>),
    /// One way out of a branch.
    Arm {
        /// That of the branch.
        column: u32,
        /// Tells apart the branches of one column, as a macro has them.
        ordinal: u32,
        /// Of two, the one for a true condition is the first.
        arm: u32,
    },
}

/// How many work-items have run a point.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Visits {
    /// That many more than have been told of.
    Counted(u64),
    /// As many as the board's counter of that number will say at the end.
    OnBoard(usize),
}
