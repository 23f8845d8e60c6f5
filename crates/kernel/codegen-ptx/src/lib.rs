//! Compiles a prepared kernel, with its checks, for an NVIDIA GPU.
//!
//! A thread runs a work-item, and a block a work-group. The emitter writes the accesses and their bounds itself; all
//! else that checks need is C++ in `device/`, which is linked in as bitcode.
//!
//! A [`Variant`] says what the engine has proven of a launch, and the code checks only the rest. Nothing here tests
//! those assumptions, so a variant must not run a launch that it was not chosen for.

#![forbid(unsafe_code)]

pub mod abi;
mod codes;
mod emit;
mod machine;
mod symbols;
mod variant;

pub use codes::{classes_of, scope_of};
use ir::Site;
use passes::{Dump, Error, Prepared};
use serde::{Deserialize, Serialize};

pub use machine::Target;
pub use symbols::{KERNEL_SYMBOL, STATE_SYMBOL};
pub use variant::{Bounds, Cells, Treatment, Variant};

/// One variant of a kernel, as the cache keeps it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Compiled {
    /// What NVIDIA's driver compiles for the GPU at hand.
    pub ptx: String,
    /// The prepared kernel's sites, and those that this variant adds.
    pub sites: Vec<Site>,
    /// Whether it needs [`abi::State::waiting`].
    pub barriers_may_diverge: bool,
}

/// Those that [`compile`] would give, at a small part of its cost.
pub fn sites_of(prepared: &Prepared, variant: &Variant) -> Result<Vec<Site>, Error> {
    Ok(passes::instrument(prepared, variant.options())?.1)
}

/// Needs no GPU. With `GPUGRIND_DUMP` set, each step's output is written there.
pub fn compile(prepared: &Prepared, variant: &Variant, target: Target) -> Result<Compiled, Error> {
    let dump = Dump::begin();
    let (functions, sites) = passes::instrument(prepared, variant.options())?;
    if sites.len().max(prepared.accesses.len()) >> abi::ID_BITS != 0 {
        return Err(Error::Unsupported(format!("a kernel with {} checked operations on a GPU", sites.len())));
    }
    dump.variant(variant, prepared, &functions, &sites);
    let (module, internal) = (llvm::Module::default(), |error: llvm::Error| Error::Internal(error.to_string()));
    let unit = emit::Unit::new(&module, prepared, variant, &functions, &sites);
    emit::run(&unit, &functions);
    let barriers_may_diverge = unit.barriers_may_diverge;
    dump.write("gpu.ll", || module.to_string());
    module.verify().map_err(internal)?;
    let mut operations = functions.iter().flat_map(ir::Function::instructions).map(|instruction| &instruction.op);
    let needs_math = operations.any(|op| matches!(op, ir::Op::Math(function, _) if !llvm::has_instruction(*function)));
    if needs_math && machine::MATH.is_empty() {
        return Err(Error::Unsupported("math functions on a GPU, since it was built without libclc".into()));
    }
    Ok(Compiled { ptx: target.ptx(module, needs_math, &dump).map_err(internal)?, sites, barriers_may_diverge })
}
