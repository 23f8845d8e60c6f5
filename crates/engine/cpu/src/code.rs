//! Machine code for one variant of a kernel: from the cache or the compiler, and loaded.

use std::sync::OnceLock;

use codegen_cpu::{Compiled, Routine, Target, Variant};
use engine_shared::cache::{self, Key};
use engine_shared::compiling::compiling;
use ir::Site;
use passes::{Error, Prepared};

pub struct Code {
    pub variant: Variant,
    pub entry: usize,
    pub sites: Vec<Site>,
    pub keeps_shadows: bool,
}

pub fn target() -> &'static Target {
    static TARGET: OnceLock<Target> = OnceLock::new();
    TARGET.get_or_init(|| Target::host(|Routine { function, ty, lanes }| math::routine(function, ty, lanes)))
}

impl Code {
    pub fn build(
        settings: &protocol::Settings,
        prepared: &Prepared,
        key: Key,
        variant: Variant,
    ) -> Result<Code, Error> {
        let build = || {
            let key = key.with(&(&variant, target().identity()));
            let compiled: Compiled =
                cache::get_or_make(settings, key, || codegen_cpu::compile(prepared, &variant, target()))?;
            let routines =
                compiled.routines.iter().filter_map(|routine| Some((routine.symbol(), (target().routine)(*routine)?)));
            let imports = routines.chain([crate::fiber::site_import()]);
            let for_debugger = prepared.kernel.source_view.is_some();
            // SAFETY: the object was compiled for this host, just now or by this build for the user's own cache, whose
            // entries have checksums. Its symbol is a hash of what it is made of, and a routine has one address.
            let entry = unsafe { llvm::load(&compiled.object, &compiled.symbol, imports, for_debugger) };
            let entry = entry.map_err(|error| Error::Internal(error.to_string()))?;
            Ok((entry, compiled.sites))
        };
        let (entry, sites) = compiling(build)??;
        Ok(Code { keeps_shadows: variant.tracked_loads.is_some(), variant, entry, sites })
    }
}
