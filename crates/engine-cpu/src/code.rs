//! Machine code for one variant of a kernel: from the cache or the compiler, and loaded.

use std::sync::OnceLock;

use compiler::{Compiled, Error, Prepared, Routine, Site, Target, Variant};

use crate::cache::{self, Key};

/// LLVM recurses, and the program's thread may have little stack.
const COMPILER_STACK: usize = 256 << 20;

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

/// Runs a step of the compiler on a thread of its own. A panic there fails only that kernel.
pub fn compiling<T: Send>(step: impl FnOnce() -> T + Send) -> Result<T, Error> {
    std::thread::scope(|scope| {
        let builder = std::thread::Builder::new().name("gpugrind-compiler".into()).stack_size(COMPILER_STACK);
        let thread = builder.spawn_scoped(scope, || crate::fiber::with_default_arithmetic(step));
        thread.map_err(|error| Error::Internal(error.to_string()))?.join().map_err(|panic| {
            let text = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            Error::Internal(text.unwrap_or("a panic").to_owned())
        })
    })
}

impl Code {
    pub fn build(prepared: &Prepared, key: Key, variant: Variant) -> Result<Code, Error> {
        let build = || {
            let key = key.with(&(&variant, target().attributes()));
            let compiled: Compiled = cache::get_or_make(key, || compiler::compile(prepared, &variant, target()))?;
            let routines =
                compiled.routines.iter().filter_map(|routine| Some((routine.symbol(), (target().routine)(*routine)?)));
            let entry = compiler::load(
                &compiled,
                prepared.kernel.source_view.is_some(),
                routines.chain([crate::fiber::site_import()]),
            )?;
            Ok((entry, compiled.sites))
        };
        let (entry, sites) = compiling(build)??;
        Ok(Code { keeps_shadows: variant.tracked_loads.is_some(), variant, entry, sites })
    }
}
