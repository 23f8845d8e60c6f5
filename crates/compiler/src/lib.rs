//! Weaves checks into a kernel and vectorises it across work-items.
//!
//! [`prepare`] runs once for a kernel, and [`compile`] once for each [`Variant`] that its launches need.
//! With `GPUGRIND_DUMP` set to a folder, each step's output is written there.

pub mod abi;
mod checks;
mod dwarf;
mod edit;
mod flow;
mod identity;
pub mod llvm;
mod loader;
mod machine;
mod prepare;
mod races;
mod site;
mod together;
mod variant;
mod vectorise;

use std::path::PathBuf;
use std::sync::atomic::{AtomicU32, Ordering};

pub use flow::Flow;
pub use identity::identity;
pub use loader::load;
pub use machine::Target;
pub use prepare::{Frame, Needs, Placed, Prepared, prepare};
pub use races::{Ownership, RaceFacts, Range, Span};
use serde::{Deserialize, Serialize};
pub use site::{Access, AccessId, AccessKind, Fault, Root, Site, SiteKind, Source, Use};
pub use together::gathers_whole_groups;
pub use variant::{Layout, Variant};
pub use vectorise::{Routine, irregularity};

#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Unsupported(String),
    #[error("a fault in gpugrind's compiler: {0}")]
    Internal(String),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Compiled {
    pub object: Vec<u8>,
    /// The kernel's name in the object, made from its code.
    pub symbol: String,
    pub routines: Vec<Routine>,
    /// The prepared kernel's sites, and those that this variant adds.
    pub sites: Vec<Site>,
}

/// The kernel's functions with ordered blocks and closed loops, and their sites. With `tracked_loads`, as in a
/// [`Variant`], they follow unwritten bits.
pub fn instrument(prepared: &Prepared, tracked_loads: Option<&[bool]>) -> (Vec<ir::Function>, Vec<Site>) {
    let mut functions = prepared.kernel.functions.clone();
    let mut sites = prepared.sites.clone();
    for function in &mut functions {
        if let Some(tracked_loads) = tracked_loads {
            checks::unwritten::instrument(function, &mut sites, tracked_loads);
            edit::hoist_leaves(function);
            edit::remove_unused(function);
        }
        flow::close_loops(function, &flow::Flow::of(function));
    }
    (functions, sites)
}

pub fn compile(prepared: &Prepared, variant: &Variant, target: &Target) -> Result<Compiled, Error> {
    let dump = Dump::begin();
    let (functions, sites) = instrument(prepared, variant.tracked_loads.as_deref());
    dump.write("ir", || {
        format!("{variant:?}\n{}", ir::Kernel { functions: functions.clone(), ..prepared.kernel.clone() })
    });
    let keeps_shadows = variant.tracked_loads.is_some();
    let module = vectorise::Module { prepared, sites: &sites, layout: variant.layout, keeps_shadows, target };
    let (mut text, routines) = module.emit(&functions);
    let view = prepared.kernel.source_view.as_ref();
    if let Some(view) = view {
        text = dwarf::annotate(&text, prepared, view);
    }
    dump.write("vector.ll", || &text);
    let symbol = format!("{}.{:032x}", abi::KERNEL_SYMBOL, xxhash_rust::xxh3::xxh3_128(text.as_bytes()));
    let object = target.object(&text.replacen(abi::KERNEL_SYMBOL, &symbol, 1), view.is_none(), &dump)?;
    Ok(Compiled { object, symbol, routines, sites })
}

/// The start of the names of one compilation's dumps.
pub struct Dump(Option<PathBuf>);

impl Dump {
    pub fn begin() -> Dump {
        static COUNT: AtomicU32 = AtomicU32::new(0);
        let name = format!("{}-{}", std::process::id(), COUNT.fetch_add(1, Ordering::Relaxed));
        Dump(std::env::var_os("GPUGRIND_DUMP").map(|folder| PathBuf::from(folder).join(name)))
    }

    pub fn write<T: AsRef<[u8]>>(&self, extension: &str, content: impl FnOnce() -> T) {
        if let Some(path) = self.0.as_ref().map(|start| start.with_extension(extension))
            && let Err(error) = std::fs::write(&path, content())
        {
            eprintln!("gpugrind: cannot write {}: {error}", path.display());
        }
    }
}
