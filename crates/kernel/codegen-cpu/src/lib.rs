//! Vectorises a prepared kernel across work-items, and compiles it for the host's processor.
//!
//! [`compile`] makes one [`Variant`] of a kernel. It adds the tracking of unwritten bits that the variant asks for,
//! `vectorise` builds LLVM's code for a *gang* of work-items, and a short list of passes tidies that. The engine links
//! the object into its process. [`abi`] says how the code and the engine call each other.
//!
//! Compiled code finds no fault by itself. It does an access only if the engine's window for it allows that, and hands
//! everything else to the engine, so a shortcut here can cost time but cannot lose a finding.

#![forbid(unsafe_code)]

pub mod abi;
mod dwarf;
mod instrumented;
mod target;
mod variant;
mod vectorise;

pub use instrumented::Instrumented;
use ir::Site;
use llvm::{Effort, Module};
use passes::{Error, Prepared};
use serde::{Deserialize, Serialize};
pub use target::{Routine, Target};
pub use variant::{Layout, Variant};
pub use vectorise::irregularity;

/// The vectoriser leaves little to find, and a first run is mostly compilation.
const PASSES: &str = "function(mem2reg,early-cse,simplifycfg,instcombine<no-verify-fixpoint>,reassociate,\
    loop-mssa(licm),early-cse,jump-threading,simplifycfg,instcombine<no-verify-fixpoint>,loop-mssa(licm),adce),globaldce";

/// One variant of a kernel, as the cache keeps it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Compiled {
    /// A relocatable ELF file.
    pub object: Vec<u8>,
    /// The kernel's name in the object, made from its code.
    pub symbol: String,
    /// The math routines that it imports.
    pub routines: Vec<Routine>,
    /// The prepared kernel's sites, and those that this variant adds.
    pub sites: Vec<Site>,
}

fn internal(error: llvm::Error) -> Error {
    Error::Internal(error.to_string())
}

/// Instruments a kernel and makes tuned code of it.
pub fn compile(prepared: &Prepared, variant: &Variant, target: &Target) -> Result<Compiled, Error> {
    tune(prepared, Instrumented::new(prepared, variant)?, target)
}

/// A kernel with a [`ir::SourceView`] gets debug information, and is not optimised.
pub fn tune(prepared: &Prepared, instrumented: Instrumented, target: &Target) -> Result<Compiled, Error> {
    let Instrumented { variant, functions, sites, dump } = instrumented;
    let (mut module, keeps_shadows) = (Module::default(), variant.tracked_loads.is_some());
    let unit =
        vectorise::Unit { module: &module, prepared, sites: &sites, layout: variant.layout, keeps_shadows, target };
    let routines = vectorise::run(&unit, &functions);
    dump.write("vector.ll", || module.to_string());
    module.verify().map_err(internal)?;
    let symbol = format!("{}.{:032x}", abi::KERNEL_SYMBOL, xxhash_rust::xxh3::xxh3_128(&module.bitcode()));
    module.rename(abi::KERNEL_SYMBOL, &symbol);
    let for_debugger = prepared.kernel.source_view.is_some();
    let (effort, passes) = if for_debugger { (Effort::None, "globaldce") } else { (Effort::Default, PASSES) };
    let machine = target.machine(effort).map_err(internal)?;
    machine.optimise(&mut module, passes).map_err(internal)?;
    dump.write("optimised.ll", || module.to_string());
    let object = machine.object(module).map_err(internal)?;
    dump.write("o", || &object);
    Ok(Compiled { object, symbol, routines, sites })
}
