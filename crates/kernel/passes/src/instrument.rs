//! The steps that depend on the launch.

use ir::{Flow, Site, edit};

use crate::{Prepared, flow};

/// The kernel's functions with ordered blocks and closed loops, and their sites. With `tracked_loads`,
/// they follow unwritten bits.
pub fn instrument(prepared: &Prepared, tracked_loads: Option<&[bool]>) -> (Vec<ir::Function>, Vec<Site>) {
    let mut functions = prepared.kernel.functions.clone();
    let mut sites = prepared.sites.clone();
    for function in &mut functions {
        if let Some(tracked_loads) = tracked_loads {
            checks::unwritten::instrument(function, &mut sites, tracked_loads);
            edit::hoist_leaves(function);
            edit::remove_unused(function);
        }
        flow::close_loops(function, &Flow::of(function));
    }
    (functions, sites)
}
