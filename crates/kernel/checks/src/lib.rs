//! The checks that are woven into a kernel, apart from bounds and races, which need the engines.
//!
//! A check is a file in `src/rules` with one or more [`Rule`]s. A rule says where to put a probe, which is a condition
//! and a few operands, and how to word a hit. Engines count the work-items that hit a probe and hand back the first
//! one's operands; they know no rule. So a rule runs on every engine, and in `ir`'s interpreter, once it is written.
//!
//! Most rules look at a kernel's instructions, in [`place`]. Some are about what is gone by then, such as the
//! members of a struct, and the front end asks them for a probe while it still sees that.
//!
//! A rule may also say that a result is undefined, and [`undefined`] then follows it to where it is used.
//!
//! [`unwritten`] is the one check that is no rule: its values pass through memory, whose shadows the engines keep.

#![forbid(unsafe_code)]

mod addresses;
mod context;
mod placing;
mod ranges;
mod rule;
mod subscripts;
pub mod undefined;
pub mod unwritten;

/// One module for each file in `src/rules`.
pub mod rules {
    include!(concat!(env!("OUT_DIR"), "/rules.rs"));
}

pub use context::Context;
pub use placing::{all_rules, drop_probes, place, rule_of};
pub use ranges::{Assumptions, Range};
pub use rule::{Hit, Operand, Placement, Question, Rule, Spread, Wording};
pub use subscripts::{Row, Subscripts};
