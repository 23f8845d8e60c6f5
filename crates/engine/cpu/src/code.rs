//! The code for one variant of a kernel: quick, or tuned from the cache or the compiler.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use cache::Key;
use codegen_cpu::{Compiled, Instrumented, Routine, Target, Variant};
use engine_shared::CoreKernel;
use engine_shared::compiling::compiling;
use ir::Site;
use passes::Error;
use protocol::Compilation;

use crate::effort::{self, Demand};

pub struct Code {
    pub variant: Variant,
    pub sites: Vec<Site>,
    pub keeps_shadows: bool,
    /// About how long tuning takes, or has taken.
    pub tuning_time: Duration,
    body: Body,
}

enum Body {
    /// Its entry.
    Tuned(usize),
    Quick {
        program: Box<quick::Program>,
        is_being_tuned: AtomicBool,
    },
}

pub fn target() -> &'static Target {
    static TARGET: OnceLock<Target> = OnceLock::new();
    TARGET.get_or_init(|| Target::host(|Routine { function, ty, lanes }| math::routine(function, ty, lanes)))
}

impl Code {
    /// Takes tuned code if the cache has it, and otherwise makes what suits the demand.
    pub fn build(kernel: &CoreKernel, variant: Variant, demand: Demand) -> Result<Code, Error> {
        let (settings, prepared, key) = (kernel.setup().settings, &kernel.prepared, key_of(kernel, &variant));
        let tuned = |compiled: Compiled| Ok((Body::Tuned(load(kernel, &compiled)?), compiled.sites));
        let build = || {
            if let Some(compiled) = effort::takes_cached(settings).then(|| cache::get(settings, key)).flatten() {
                return Ok((tuned(compiled)?, Duration::ZERO));
            }
            let instrumented = Instrumented::new(prepared, &variant)?;
            let tuning_time = effort::tuning_time(&instrumented);
            if effort::starts_quick(settings, prepared, tuning_time, demand)
                && let Some(program) = quick::lower(prepared, &instrumented, target())
            {
                let body = Body::Quick { program: program.into(), is_being_tuned: AtomicBool::new(false) };
                return Ok(((body, instrumented.sites), tuning_time));
            }
            let compiled = cache::get_or_make(settings, key, || codegen_cpu::tune(prepared, instrumented, target()))?;
            Ok((tuned(compiled)?, tuning_time))
        };
        let ((body, sites), tuning_time) = announced(kernel, build)?;
        Ok(Code { keeps_shadows: variant.tracked_loads.is_some(), variant, sites, tuning_time, body })
    }

    /// What a gang begins with.
    pub fn entry(&self) -> usize {
        match &self.body {
            Body::Tuned(entry) => *entry,
            Body::Quick { program, .. } => program.successor().unwrap_or(quick::entry as *const () as usize),
        }
    }

    /// For [`codegen_cpu::abi::Group::program`].
    pub fn program(&self) -> usize {
        if let Body::Quick { program, .. } = &self.body { &raw const **program as usize } else { 0 }
    }

    #[inline]
    pub fn is_quick(&self) -> bool {
        matches!(&self.body, Body::Quick { program, .. } if program.successor().is_none())
    }

    /// Replaces quick code, even while it runs. Only the first caller waits for that, and it is not tried again.
    pub fn tune(&self, kernel: &CoreKernel) -> Result<(), Error> {
        let Body::Quick { program, is_being_tuned } = &self.body else { return Ok(()) };
        if is_being_tuned.swap(true, Ordering::Relaxed) {
            return Ok(());
        }
        let entry = announced(kernel, || {
            let compile = || codegen_cpu::compile(&kernel.prepared, &self.variant, target());
            load(kernel, &cache::get_or_make(kernel.setup().settings, key_of(kernel, &self.variant), compile)?)
        })?;
        // SAFETY: it is the same variant, and loaded code stays.
        unsafe { program.hand_over(entry) };
        Ok(())
    }
}

fn key_of(kernel: &CoreKernel, variant: &Variant) -> Key {
    kernel.key.with(&(variant, target().identity()))
}

fn announced<T: Send>(kernel: &CoreKernel, step: impl FnOnce() -> Result<T, Error> + Send) -> Result<T, Error> {
    kernel.setup().while_compiling(Compilation::Kernel(kernel.info.name.clone()), || compiling(step))?
}

fn load(kernel: &CoreKernel, compiled: &Compiled) -> Result<usize, Error> {
    let routines =
        compiled.routines.iter().filter_map(|routine| Some((routine.symbol(), (target().routine)(*routine)?)));
    let imports = routines.chain([crate::fiber::site_import()]);
    let for_debugger = kernel.prepared.kernel.source_view.is_some();
    // SAFETY: the object was compiled for this host, just now or by this build for the user's own cache, whose
    // entries have checksums. Its symbol is a hash of what it is made of, and a routine has one address.
    let entry = unsafe { llvm::load(&compiled.object, &compiled.symbol, imports, for_debugger) };
    entry.map_err(|error| Error::Internal(error.to_string()))
}
