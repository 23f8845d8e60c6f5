//! The scalar kernel form: what one work-item does, in SSA over scalars.
//!
//! Front ends produce a [`Kernel`]; back ends weave checks into it and compile it. They may rely on this:
//!
//! - There are no vectors and no aggregates. A vector access is one [`Op::Load`] or [`Op::Store`] of several elements.
//! - Nothing is undefined behaviour. Integers wrap, shift counts are masked, conversions saturate, and a bad access
//!   or a division by zero is the back end's to report.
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
mod identity;
pub mod image;
mod kernel;
mod math;
mod op;
mod print;
mod site;
mod source;

pub use builder::Builder;
pub use features::Features;
pub use flow::Flow;
pub use function::{Block, BlockId, Function, Instruction, Phi, Terminator, Type, Value};
pub use identity::identity;
pub use kernel::{
    FunctionId, Global, GlobalId, Kernel, Location, LocationId, Parameter, ParameterKind, Relocation, Space, Variable,
    VariableId,
};
pub use math::Math;
pub use op::{
    Atomic, AtomicKind, Binary, Builtin, Callee, Cast, Collective, CollectiveKind, Combine, Compare, Fence, Op, Order,
    Probe, Scope, Service, Symbol, Unary,
};
pub use site::{Access, AccessId, AccessKind, Root, Site, SiteKind, Source, Use};
pub use source::{Encoding, SourceMember, SourceType, SourceTypeId, SourceVariable, SourceView};

/// Declares a typed index into one of a kernel's or a function's tables.
macro_rules! index {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize, serde::Deserialize)]
        pub struct $name(pub u32);

        impl $name {
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    };
}
pub(crate) use index;
