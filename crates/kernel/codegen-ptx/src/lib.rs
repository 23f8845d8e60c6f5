//! Compiles a prepared kernel, with its checks, for an NVIDIA GPU.
//!
//! A thread runs a work-item, and a block a work-group. The emitter writes the accesses and their bounds itself; all
//! else that checks need is C++ in `device/`, which is linked in as bitcode.

#![forbid(unsafe_code)]

pub mod abi;
mod codes;
mod emit;
mod machine;
mod variant;

pub use codes::{classes_of, scope_of};
use ir::Site;
use passes::{Dump, Error, Prepared};
use serde::{Deserialize, Serialize};

pub use machine::Target;
pub use variant::{Bounds, Cells, Treatment, Variant};

/// It has no parameters.
pub const KERNEL_SYMBOL: &str = "gg_kernel";
/// The constant memory that [`abi::State`] describes.
pub const STATE_SYMBOL: &str = "gg_state";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Compiled {
    pub ptx: String,
    /// The prepared kernel's sites, and those that this variant adds.
    pub sites: Vec<Site>,
    /// Whether it needs [`abi::State::waiting`].
    pub barriers_may_diverge: bool,
}

pub fn compile(prepared: &Prepared, variant: &Variant, target: Target) -> Result<Compiled, Error> {
    let dump = Dump::begin();
    let (functions, sites) = passes::instrument(prepared, variant.checks, variant.tracked_loads.as_deref());
    if sites.len().max(prepared.accesses.len()) >> abi::ID_BITS != 0 {
        return Err(Error::Unsupported(format!("a kernel with {} checked operations on a GPU", sites.len())));
    }
    dump.write("ir", || {
        format!("{variant:?}\n{}", ir::Kernel { functions: functions.clone(), ..prepared.kernel.clone() })
    });
    let module = emit::Module::new(prepared, variant, &functions, &sites);
    let (text, barriers_may_diverge) = (module.emit(&functions), module.barriers_may_diverge);
    dump.write("gpu.ll", || &text);
    Ok(Compiled { ptx: target.ptx(&text, prepared, &dump)?, sites, barriers_may_diverge })
}
