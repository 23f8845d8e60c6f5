//! A kernel: its signature, functions, variables and source locations.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString};

use crate::{Access, Function, GlobalId, LocationId, Site, Space};

/// One entry point with everything that it reaches.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Kernel {
    /// The name by which the API finds it.
    pub name: String,
    /// What a launch has to give.
    pub parameters: Vec<Parameter>,
    /// Size of the argument block, which holds every parameter at its [`Parameter::offset`].
    pub argument_bytes: u32,
    /// The source names of pointers in the argument block, by offset: `out`, or `view.data` inside a struct.
    pub pointer_names: Vec<(u32, String)>,
    /// A library's arrays of several dimensions in the argument block.
    pub strided_arrays: Vec<StridedArray>,
    /// The first is the entry. It has no parameters, and loads its arguments through [`crate::Symbol::Arguments`].
    pub functions: Vec<Function>,
    /// The private and local ones of all its functions.
    pub variables: Vec<Variable>,
    /// Only those that it reaches.
    pub globals: Vec<Global>,
    /// The places in the source that its parts name.
    pub locations: Vec<Location>,
    /// Where the argument block holds the address of each global, once a pass has put them there.
    pub global_addresses: Option<u32>,
    /// What each [`crate::Op::Site`] is. A front end leaves this and the next empty.
    pub sites: Vec<Site>,
    /// The reads and writes that the sites make.
    pub accesses: Vec<Access>,
    /// The only work-group size that it may be launched with.
    pub required_group_size: Option<[u32; 3]>,
    /// The only sub-group size that it may be launched with.
    pub required_sub_group_size: Option<u32>,
    /// It asks for twice the usual registers, which only bears on the limits of a device.
    pub large_registers: bool,
    /// It was written for a device that multiplies a sub-group's matrices.
    pub matrix_units: bool,
    /// It was written for a device that moves two-dimensional blocks.
    pub blocks_2d: bool,
    /// Where its function or its lambda begins.
    pub defined: Option<Location>,
    /// Only in a kernel that was made for a debugger, or to word a finding.
    pub source_view: Option<crate::SourceView>,
}

/// One of a kernel's parameters.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Parameter {
    /// As in the source.
    pub name: Option<String>,
    /// How it is passed.
    pub kind: ParameterKind,
    /// Position in the argument block: a multiple of the type's alignment, and of 8.
    pub offset: u32,
    /// Its bytes in the argument block.
    pub size: u32,
}

/// What an argument is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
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

/// An array whose index is `i + stride * j`, where `i` has to be below the stride. Its words are given by their offsets
/// in the argument block.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StridedArray {
    /// To its first element.
    pub pointer: u32,
    /// In elements, as a number of 64 bits.
    pub stride: u32,
    /// The other words between the pointer and this offset are its extents.
    pub end: u32,
    /// Whether it may be a SYCL accessor, and is no `View` of Kokkos. Only its use as such confirms that.
    pub is_accessor: bool,
}

/// A private or local variable. A private one that lives in registers is listed only to name it in reports.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Variable {
    /// As in the source.
    pub name: Option<String>,
    /// Private or local.
    pub space: Space,
    /// In bytes.
    pub size: u64,
    /// A power of two.
    pub align: u32,
    /// Where the source declares it.
    pub declared: Option<LocationId>,
    /// Local memory that the compiler's own code lets every work-item set up at once. Its races are not the user's.
    pub written_by_all: bool,
    /// What it means that it is unwritten.
    pub holds: Holds,
}

/// What a variable stands for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Holds {
    /// A struct, an array or a vector, which may have padding and parts that nobody needs.
    #[default]
    Bytes,
    /// One number or pointer, which is a result as soon as it is stored.
    Scalar,
    /// The same, as what the function whose name it has returns.
    Result,
    /// What a shuffle at its place gets from a lane that does not exist.
    AbsentLane,
}

/// A variable in global or constant memory, which outlives launches and is shared by a program's kernels.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Global {
    /// The same in every kernel of a program, and different for every variable.
    pub key: String,
    /// As in the source.
    pub name: Option<String>,
    /// Whether it is in constant memory.
    pub read_only: bool,
    /// In bytes.
    pub size: u64,
    /// A power of two.
    pub align: u32,
    /// The first bytes of the initial value. The rest are zero.
    pub initial: Vec<u8>,
    /// The pointers in its initial value.
    pub relocations: Vec<Relocation>,
    /// Where the source declares it.
    pub declared: Option<LocationId>,
}

/// A pointer in a global's initial value: the pointee's address is added to the eight bytes at `offset`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Relocation {
    /// Counted from the start of the global that holds the pointer.
    pub offset: u64,
    /// The global that it points into.
    pub pointee: GlobalId,
}

/// A place in the source, in a chain of inlined calls.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Location {
    /// The function as the user wrote it, without namespaces or parameters.
    pub function: String,
    /// An absolute path where the debug information has one.
    pub file: String,
    /// From 1, or 0 if it is not known.
    pub line: u32,
    /// From 1, or 0 if it is not known.
    pub column: u32,
    /// The call that brought this code into its function.
    pub inlined_at: Option<LocationId>,
}

impl Kernel {
    /// A location and the calls around it, from the innermost outwards.
    pub fn inlining_chain(&self, innermost: Option<LocationId>) -> impl Iterator<Item = &Location> {
        let at = |id: Option<LocationId>| id.map(|id| &self.locations[id.index()]);
        std::iter::successors(at(innermost), move |location| at(location.inlined_at))
    }
}
