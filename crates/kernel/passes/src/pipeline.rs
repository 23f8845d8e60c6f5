//! The passes, in order. Each leaves a kernel that verifies and that computes what it did before.

use checks::Assumptions;
use ir::text::Listing;
use ir::{Flow, Function, Kernel, Site, Space, Tag, Witnesses, edit};
use protocol::Checks;

use crate::needs::Needs;
use crate::prepare::{arguments, calls, copies, frames, idling, library, sites, visits, witnesses};
use crate::prepared::{Frame, Prepared};
use crate::{Dump, Error, flow, gauges, progress};

/// One step of the compiler.
#[derive(Clone, Copy)]
pub struct Pass {
    /// How file tests and `scripts/opt` ask for it.
    pub name: &'static str,
    /// The pass without which it cannot run.
    pub after: Option<&'static str>,
    run: fn(&mut Prepared, Options),
}

/// What a launch asks of the passes.
#[derive(Clone, Copy)]
pub struct Options<'a> {
    /// The probes of other checks are dropped, and without races the witnesses of loads are.
    pub checks: Checks,
    /// So are the probes that these rule out.
    pub assumptions: Assumptions,
    /// For each access, whether it may read unwritten bits. Without this, none are followed.
    pub tracked_loads: Option<&'a [bool]>,
}

/// The passes that run once for a kernel.
pub const FOR_KERNEL: &[Pass] = &[
    Pass::new("library-barriers", |it, _| library::widen_barriers(&mut it.kernel)),
    Pass::new("direct-calls", |it, _| calls::make_direct(&mut it.kernel.functions)),
    Pass::new("order-blocks", |it, _| each(it, flow::order_blocks)),
    Pass::new("visits", |it, _| it.visits = visits::count(&mut it.kernel)).after("order-blocks"),
    Pass::new("checks", |it, _| checks::place(&mut it.kernel, &Vec::from_iter(checks::all_rules())))
        .after("order-blocks"),
    Pass::new("frames", |it, _| it.frames = it.functions.iter().map(|f| frames::lay_out(f, &it.variables)).collect())
        .after("order-blocks"),
    Pass::new("expand-copies", |it, _| with_frames(it, copies::expand)).after("frames"),
    Pass::new("split-accesses", |it, _| with_frames(it, frames::split_wide_accesses)).after("frames"),
    Pass::new("arguments", |it, _| arguments::read_directly(&mut it.kernel)),
    Pass::new("hoist", |it, _| each(it, edit::hoist_leaves)),
    Pass::new("sites", |it, _| sites::place(&mut it.kernel)).after("order-blocks"),
    Pass::new("idling", |it, _| idling::watch(&mut it.kernel)).after("sites"),
    Pass::new("prune", |it, _| each(it, edit::remove_unused)),
    Pass::new("witnesses", |it, _| witnesses::place(&mut it.kernel)).after("sites"),
    Pass::new("needs", |it, _| it.needs = Needs::of(it)).after("sites"),
];

/// The passes that run after those, once for each variant.
pub const FOR_VARIANT: &[Pass] = &[
    Pass::new("gauges", |it, options| _ = options.checks.efficiency.then(|| gauges::place(&mut it.kernel)))
        .after("sites"),
    Pass::new("drop-probes", |it, options| checks::drop_probes(&mut it.kernel, options.checks, options.assumptions))
        .after("sites"),
    Pass::new("drop-witnesses", |it, options| witnesses::drop_unless(options.checks.races, &mut it.kernel))
        .after("sites"),
    Pass::new("undefined", |it, options| follow_undefined(&mut it.kernel, options)).after("drop-probes"),
    Pass::new("unwritten", |it, options| follow_unwritten(&mut it.kernel, options.tracked_loads)).after("sites"),
    Pass::new("prune", |it, _| each(it, edit::remove_unused)),
    Pass::new("close-loops", |it, _| each(it, |f| flow::close_loops(f, &Flow::of(f)))).after("order-blocks"),
    Pass::new("progress", |it, _| progress::mark_meetings(&mut it.kernel)).after("close-loops"),
];

impl Pass {
    const fn new(name: &'static str, run: fn(&mut Prepared, Options)) -> Pass {
        Pass { name, after: None, run }
    }

    const fn after(self, name: &'static str) -> Pass {
        Pass { after: Some(name), ..self }
    }

    /// Runs it, and then the verifier.
    pub fn run_verified(&self, prepared: &mut Prepared, options: Options) -> Result<(), Error> {
        (self.run)(prepared, options);
        ir::verify(prepared).map_err(|flaws| {
            let listing = Listing { kernel: prepared, names: &[], flaws: &flaws }.to_string();
            let lines = Vec::from_iter(listing.lines().filter(|line| line.contains("; error: ")).take(10));
            Error::Internal(format!("after the pass `{}`:\n{}", self.name, lines.join("\n")))
        })
    }
}

fn run_all(passes: &[Pass], mut prepared: Prepared, options: Options) -> Result<Prepared, Error> {
    let verifies = std::env::var_os("GPUGRIND_VERIFY").is_some();
    for pass in passes {
        if verifies {
            pass.run_verified(&mut prepared, options)?;
        } else {
            (pass.run)(&mut prepared, options);
        }
    }
    Ok(prepared)
}

/// Runs [`FOR_KERNEL`].
pub fn prepare(kernel: Kernel) -> Result<Prepared, Error> {
    let is_too_large = |it: &&ir::Variable| it.space == Space::Private && it.size > ir::address::LARGEST_VARIABLE;
    if let Some(large) = kernel.variables.iter().find(is_too_large) {
        return Err(Error::Unsupported(format!("a private variable of {} bytes", large.size)));
    }
    Dump::begin().write("lifted.ir", || kernel.to_string());
    run_all(
        FOR_KERNEL,
        Prepared::new(kernel),
        Options { checks: Checks::ALL, assumptions: Assumptions::default(), tracked_loads: None },
    )
}

/// Runs [`FOR_VARIANT`]. Gives the functions, with ordered blocks and closed loops, and their sites.
pub fn instrument(prepared: &Prepared, options: Options) -> Result<(Vec<Function>, Vec<Site>), Error> {
    let kernel = run_all(FOR_VARIANT, prepared.clone(), options)?.kernel;
    if kernel.sites.len() >> Tag::SITE_BITS != 0 {
        return Err(Error::Unsupported(format!("a kernel with {} checked operations", kernel.sites.len())));
    }
    Ok((kernel.functions, kernel.sites))
}

fn each(prepared: &mut Prepared, pass: impl Fn(&mut Function)) {
    prepared.kernel.functions.iter_mut().for_each(pass);
}

fn with_frames(prepared: &mut Prepared, pass: fn(&mut Function, &[ir::Variable], &Frame)) {
    let Kernel { functions, variables, .. } = &mut prepared.kernel;
    functions.iter_mut().zip(&prepared.frames).for_each(|(function, frame)| pass(function, variables, frame));
}

fn follow_undefined(kernel: &mut Kernel, Options { checks, assumptions, .. }: Options) {
    let rules = Vec::from_iter(checks::all_rules().filter(|rule| rule.spread().is_some() && (rule.is_on)(checks)));
    checks::undefined::instrument(kernel, &rules, assumptions);
}

fn follow_unwritten(Kernel { functions, sites, accesses, variables, .. }: &mut Kernel, tracked_loads: Option<&[bool]>) {
    let Some(tracked_loads) = tracked_loads else { return };
    for function in functions {
        let witnesses = Witnesses::of(function, sites, accesses);
        checks::unwritten::instrument(function, sites, variables, &witnesses, tracked_loads);
        edit::hoist_leaves(function);
    }
}
