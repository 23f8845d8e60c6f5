//! The scalar kernel form: what one work-item does, in SSA over scalars.
//!
//! Front ends produce a [`Kernel`], passes weave checks into it, and code generators compile it. It can be printed and
//! parsed ([`text`]), checked ([`verify()`]) and run ([`interpret`]), so each of those can be tested alone. The
//! interpreter is the meaning of every operation. `docs/internals/ir.md` is the short reference.
//!
//! All may rely on this:
//!
//! - There are no vectors and no aggregates. A vector access is one [`Op::Load`] or [`Op::Store`] of several elements.
//! - Nothing is undefined behaviour. Integers wrap, shift counts are masked, conversions saturate, and a bad access
//!   reads zero and writes nothing. Reporting any of that is the job of a check.
//! - A pointer is a 64-bit address that is unique across all address spaces, so casts between spaces are no
//!   operations. [`Op::Offset`] keeps a pointer's origin; [`Cast::IntToPtr`] makes a new one.
//! - Block 0 is the entry and has no predecessor, every block is reachable, and control flow is reducible.
//! - Only recursive and indirect calls remain.

#![forbid(unsafe_code)]

pub mod address;
mod builder;
pub mod edit;
mod features;
mod flow;
mod function;
mod geometry;
mod identity;
mod ids;
pub mod image;
pub mod interpret;
mod kernel;
mod math;
mod op;
pub mod scalar;
pub mod shadow;
mod site;
mod source;
pub mod text;
mod types;
mod verify;
mod witnesses;

pub use builder::Builder;
pub use features::Features;
pub use flow::Flow;
pub use function::{Block, Function, Instruction, Phi, Position, Terminator};
pub use geometry::Geometry;
pub use identity::identity;
pub use ids::{AccessId, BlockId, FunctionId, GlobalId, LocationId, SourceTypeId, Value, VariableId};
pub use kernel::{Global, Holds, Kernel, Location, Parameter, ParameterKind, Relocation, StridedArray, Variable};
pub use math::Math;
pub use op::{
    Atomic, AtomicKind, Binary, Builtin, Callee, Cast, Collective, CollectiveKind, Combine, Compare, Fence, Half, Op,
    Order, Probe, Scope, Service, Symbol, Unary,
};
pub use site::{Access, AccessKind, Root, Site, SiteKind, Source, Tag, Use};
pub use source::{Encoding, SourceMember, SourceType, SourceVariable, SourceView};
pub use types::{Space, Type};
pub use verify::{Flaw, Invariant, verify};
pub use witnesses::Witnesses;
