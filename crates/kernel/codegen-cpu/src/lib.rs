//! Vectorises a prepared kernel across work-items, and compiles it for the host's processor.

pub mod abi;
mod dwarf;
mod loader;
mod machine;
mod variant;
mod vectorise;

use ir::Site;
pub use loader::load;
pub use machine::Target;
use passes::{Dump, Error, Prepared, instrument};
use serde::{Deserialize, Serialize};
pub use variant::{Layout, Variant};
pub use vectorise::{Routine, irregularity};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Compiled {
    pub object: Vec<u8>,
    /// The kernel's name in the object, made from its code.
    pub symbol: String,
    pub routines: Vec<Routine>,
    /// The prepared kernel's sites, and those that this variant adds.
    pub sites: Vec<Site>,
}

pub fn compile(prepared: &Prepared, variant: &Variant, target: &Target) -> Result<Compiled, Error> {
    let dump = Dump::begin();
    let (functions, sites) = instrument(prepared, variant.checks, variant.tracked_loads.as_deref());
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
