//! A kernel: its signature, functions, variables and source locations.

use serde::{Deserialize, Serialize};

use crate::{Function, index};

index!(
    /// Index into [`Kernel::functions`].
    FunctionId
);
index!(
    /// Index into [`Kernel::variables`].
    VariableId
);
index!(
    /// Index into [`Kernel::globals`].
    GlobalId
);
index!(
    /// Index into [`Kernel::locations`].
    LocationId
);

/// One entry point with everything that it reaches.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Kernel {
    /// The name by which the API finds it.
    pub name: String,
    pub parameters: Vec<Parameter>,
    /// Size of the argument block, which holds every parameter at its [`Parameter::offset`].
    pub argument_bytes: u32,
    /// The source names of pointers in the argument block, by offset: `out`, or `view.data` inside a struct.
    pub pointer_names: Vec<(u32, String)>,
    /// The first is the entry. It has no parameters, and loads its arguments through [`crate::Symbol::Arguments`].
    pub functions: Vec<Function>,
    pub variables: Vec<Variable>,
    pub globals: Vec<Global>,
    pub locations: Vec<Location>,
    pub required_group_size: Option<[u32; 3]>,
    pub required_sub_group_size: Option<u32>,
    /// Only in a kernel that was made for a debugger.
    pub source_view: Option<crate::SourceView>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Parameter {
    pub name: Option<String>,
    pub kind: ParameterKind,
    /// Position in the argument block: a multiple of the type's alignment, and of 8.
    pub offset: u32,
    pub size: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ParameterKind {
    /// A scalar, a vector or a struct, passed as its bytes.
    Value,
    /// A pointer to global or constant memory.
    Pointer,
    /// A pointer to local memory whose size the launch gives.
    Local,
    /// Passed as the bytes of its description; see [`crate::image::Word`].
    Image,
    /// Passed as its 64 bits.
    Sampler,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Space {
    Private,
    Local,
    Global,
    Constant,
}

/// A private or local variable. A private one that lives in registers is listed only to name it in reports.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Variable {
    pub name: Option<String>,
    pub space: Space,
    pub size: u64,
    pub align: u32,
    pub declared: Option<LocationId>,
    /// Local memory that the compiler's own code lets every work-item set up at once. Its races are not the user's.
    pub written_by_all: bool,
}

/// A variable in global or constant memory, which outlives launches and is shared by a program's kernels.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Global {
    /// The same in every kernel of a program, and different for every variable.
    pub key: String,
    pub name: Option<String>,
    pub read_only: bool,
    pub size: u64,
    pub align: u32,
    /// The first bytes of the initial value. The rest are zero.
    pub initial: Vec<u8>,
    pub relocations: Vec<Relocation>,
    pub declared: Option<LocationId>,
}

/// A pointer in a global's initial value: the pointee's address is added to the eight bytes at `offset`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Relocation {
    pub offset: u64,
    pub pointee: GlobalId,
}

/// A place in the source, in a chain of inlined calls.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Location {
    /// The function as the user wrote it, without namespaces or parameters.
    pub function: String,
    /// An absolute path where the debug information has one.
    pub file: String,
    pub line: u32,
    pub column: u32,
    pub inlined_at: Option<LocationId>,
}

impl Kernel {
    /// A location and the calls around it, from the innermost outwards.
    pub fn inlining_chain(&self, innermost: Option<LocationId>) -> impl Iterator<Item = &Location> {
        let at = |id: Option<LocationId>| id.map(|id| &self.locations[id.index()]);
        std::iter::successors(at(innermost), move |location| at(location.inlined_at))
    }
}
