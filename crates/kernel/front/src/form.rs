//! A kernel as an LLVM module, in which every source language meets.
//!
//! The module holds only code. Its variables are declarations that [`Meaning`] explains, so LLVM knows neither their
//! size nor their contents and cannot reason a bad access away.

use llvm::{Module, Value};
use rustc_hash::FxHashMap;
use spirv::{BuiltIn, FPEncoding, FPRoundingMode, GroupOperation, Op, OpenClOp};

/// The function that loads the arguments and calls the kernel.
pub const ENTRY: &str = "gpugrind.entry";

/// The variable that stands for the argument block.
pub const ARGUMENTS: &str = "gpugrind.arguments";

/// Takes the address of a variable and its number in [`Form::described`], and does nothing.
pub const DESCRIBE: &str = "gpugrind.describe";

/// Marks an instruction whose result the source promises to fit its signed type. It is metadata and not LLVM's own
/// flag, since passes would take that to mean that the promise is kept.
pub const NO_SIGNED_WRAP: &str = "gpugrind.nsw";

/// What a kernel is lifted for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Purpose {
    /// Only to run.
    Running,
    /// To run under a debugger. The user's variables stay in memory, and have a [`ir::SourceView`].
    Debugging,
    /// To word a finding. The same holds, and also for the integers that optimised code has in registers.
    Wording,
}

pub struct Form {
    pub module: Module,
    /// Complete but for its functions, variables and locations, and the places where its globals are declared.
    pub kernel: ir::Kernel,
    /// One for each of the kernel's globals.
    pub globals_declared: Vec<Option<ir::Location>>,
    /// Private and local variables. An `alloca` of number N has a name that starts with
    /// [`Declaration::alloca_name`].
    pub declarations: Vec<Declaration>,
    /// By the names of the module's variables and functions.
    pub meanings: FxHashMap<String, Meaning>,
    /// Set for an ESIMD kernel: the bytes of local memory that it reaches by offsets.
    pub esimd_local_bytes: Option<u32>,
    /// The parameters that ESIMD reaches through surface indices.
    pub surfaces: Vec<usize>,
    pub described: Vec<Described>,
    /// Whether reductions and shuffles are barriers too. SYCL says so, and OpenCL C does not.
    pub groups_order_memory: bool,
}

/// What all copies of an [`ir::SourceVariable`] share.
#[derive(Clone)]
pub struct Described {
    pub name: String,
    pub ty: ir::SourceTypeId,
    pub is_parameter: bool,
    pub lines: std::ops::RangeInclusive<u32>,
}

#[derive(Clone, Debug)]
pub struct Declaration {
    pub name: Option<String>,
    pub size: u64,
    pub align: u32,
    pub declared: Option<ir::Location>,
    /// A lambda's object, whose members are variables of their own: no pointer leads from one to the next.
    pub is_closure: bool,
    pub holds: ir::Holds,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Meaning {
    Arguments,
    Global(ir::GlobalId),
    /// A variable in local memory, by its declaration.
    Local(usize),
    /// A variable outside functions, of which each work-item has its own.
    Private {
        declaration: usize,
        initial: ir::GlobalId,
    },
    /// What a private variable is copied from when it comes into scope, by its declaration.
    Unwritten(usize),
    /// A variable to read an id or a size from.
    BuiltIn(BuiltIn),
    Function {
        name: String,
        address: u32,
    },
    Intrinsic(Intrinsic),
    /// A function that stands for what could not be translated, which this names.
    Unsupported(String),
}

/// An operation that LLVM lacks. It is called with the operands of the SPIR-V instruction that are values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Intrinsic {
    Core(Op),
    OpenCl(OpenClOp),
    Esimd(crate::esimd::Operation),
    Matrix(crate::matrix::Operation),
    /// A reduction or a scan.
    Group(Op, GroupOperation),
    Convert(Conversion),
    /// Arithmetic that does not round to the nearest.
    Rounded(Rounded, FPRoundingMode),
    /// From the bits of a narrow float to one of 32 bits.
    Decode(FPEncoding),
    /// The other way. Only `saturate` and `rounding` matter.
    Encode(FPEncoding, Conversion),
    /// As SPIR-V's matrix multiply-accumulate, where two sub-groups each give half of the rows of A.
    SplitProduct,
    /// Gives the pointer, or null if it is in another space.
    CastTo(ir::Space),
    /// Takes the operands of [`checks::rules::assertion::FAILED`].
    AssertionFailed,
    Image(ir::image::Step),
    /// Takes an image's data type, and says what a read or a write takes it for.
    CheckImage {
        colour: checks::rules::images::Colour,
        writes: bool,
    },
    /// Takes the condition and the operands of [`checks::rules::images::OUTSIDE`].
    CheckTexel,
    /// Stands where a function should have returned a value.
    NoReturnValue,
}

/// Between integers and floats of any width. The signs matter only for integers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Conversion {
    pub from_signed: bool,
    pub to_signed: bool,
    pub saturate: bool,
    pub rounding: Option<FPRoundingMode>,
}

/// The operations on floats that have an exact result to round.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Rounded {
    Add,
    Sub,
    Mul,
    Div,
    Sqrt,
    Fma,
}

impl Declaration {
    /// What a private variable of that type holds.
    pub fn holding(ty: llvm::Type) -> ir::Holds {
        if matches!(ty.shape(), llvm::Shape::Scalar(_)) { ir::Holds::Scalar } else { ir::Holds::Bytes }
    }

    /// LLVM appends to it when it copies the variable.
    pub fn alloca_name(number: usize) -> String {
        format!("v{number}.")
    }
}

impl Form {
    pub fn meaning(&self, symbol: Value) -> Option<&Meaning> {
        symbol.is_global().then(|| self.meanings.get(symbol.name())).flatten()
    }

    pub fn declaration_number(alloca: Value) -> Option<usize> {
        alloca.name().strip_prefix('v')?.split_once('.')?.0.parse().ok()
    }

    pub fn declaration_of(&self, alloca: Value) -> Option<&Declaration> {
        self.declarations.get(Form::declaration_number(alloca)?)
    }
}
