//! What makes several findings one fault.
//!
//! The driver knows why two findings belong together, but only the launcher knows which are suppressed or have been
//! shown. So the driver ties findings by keys, and the launcher folds them.

use std::hash::{DefaultHasher, Hash, Hasher};

use serde::{Deserialize, Serialize};

/// Stands for something that findings have in common. It means nothing to another process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Cause(u64);

impl Cause {
    /// The same for equal values.
    pub fn of(parts: impl Hash) -> Cause {
        let mut hasher = DefaultHasher::new();
        parts.hash(&mut hasher);
        Cause(hasher.finish())
    }
}

/// How a finding stands to a cause.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Tie {
    /// All that have it are one fault.
    Shares(Cause),
    /// Two that have it may be two faults, but [`Tie::MANY`] are one. Those with one second value count once.
    Resembles(Cause, Option<Cause>),
    /// It has left values wrong or unwritten.
    Spoils(Cause),
    /// It would not be there without the finding that spoils.
    Follows(Cause),
}

impl Tie {
    /// For [`Tie::Resembles`].
    pub const MANY: usize = 3;
}
