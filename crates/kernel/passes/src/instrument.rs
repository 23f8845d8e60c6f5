//! The steps that depend on the launch.

use ir::{Flow, Function, Op, Site, SiteKind, edit};
use protocol::Checks;

use crate::{Prepared, flow};

/// The kernel's functions with ordered blocks and closed loops, and their sites. Only the probes of `checks` stay.
/// With `tracked_loads`, which says for each access whether it may read unwritten bits, they follow those.
pub fn instrument(prepared: &Prepared, checks: Checks, tracked_loads: Option<&[bool]>) -> (Vec<Function>, Vec<Site>) {
    let mut functions = prepared.kernel.functions.clone();
    let mut sites = prepared.sites.clone();
    for function in &mut functions {
        drop_probes(function, &sites, checks);
        if let Some(tracked_loads) = tracked_loads {
            checks::unwritten::instrument(function, &mut sites, tracked_loads);
            edit::hoist_leaves(function);
        }
        edit::remove_unused(function);
        flow::close_loops(function, &Flow::of(function));
    }
    (functions, sites)
}

fn drop_probes(function: &mut Function, sites: &[Site], checks: Checks) {
    let is_off = |site: u32| match &sites[site as usize].kind {
        SiteKind::Probe { probe, .. } => checks::rule_of(probe).is_some_and(|rule| !(rule.is_on)(checks)),
        _ => false,
    };
    for block in &mut function.blocks {
        block.instructions.retain(|instruction| !matches!(instruction.op, Op::Site(site, _) if is_off(site)));
    }
}
