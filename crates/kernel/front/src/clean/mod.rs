//! Makes unoptimised code as lean as optimised code, and keeps its faults.
//!
//! LLVM's passes assume a correct program, so they only get to see what they cannot misuse. Until the last step:
//!
//! - Accesses to memory that may change are volatile, so they are neither dropped, merged nor moved.
//! - A private variable escapes into a call that pins it, until all its accesses are known to be in range.
//! - A division, a shift or a subscript is a call until its operand is known to be harmless.
//!
//! LLVM never learns that signed arithmetic is promised not to wrap; `promises` looks after the mark that says so.

mod choices;
mod fold;
mod guard;
mod inline;
mod promises;
mod promote;
mod returned;
mod uses;

pub use guard::{PIN, SOURCE_VOLATILE, STOP};
use llvm::{Module, Value};
pub use returned::DEAD_VARIABLE;

use crate::error::Result;
use crate::form::Form;

/// Without speculation, which would turn a branch on an unwritten value into a silent select.
const SIMPLIFY: &str = "function(simplifycfg<no-simplify-cond-branch;no-speculate-blocks>)";
/// Only loops that go away entirely: those over the dimensions of an id or the elements of a vector.
const UNROLL: &str =
    "function(loop-unroll<O3;no-partial;no-peeling;no-profile-peeling;no-runtime;no-upperbound;full-unroll-max=16>)";
/// Each round frees the variables that one more level of pointers led to. Stopping early only costs speed.
const MAX_ROUNDS: usize = 24;
const MAX_UNROLLINGS: usize = 3;

/// Applies a step to every function, and tells whether it holds for any.
fn each(form: &Form, step: fn(&Form, Value) -> bool) -> bool {
    form.module.functions().into_iter().fold(false, |changed, function| step(form, function) | changed)
}

fn size(module: &Module) -> usize {
    module.functions().into_iter().flat_map(Value::instructions).count()
}

fn simplify(module: &mut Module) -> Result<()> {
    promises::merge(module)?;
    Ok(module.run(SIMPLIFY)?)
}

pub fn run(form: &mut Form) -> Result<()> {
    let module = &mut form.module;
    inline::choose(module)?;
    module.functions().into_iter().for_each(|function| guard::apply(module, function));
    module.run("function(unreachableblockelim,mem2reg),always-inline,globaldce")?;
    module.functions().into_iter().for_each(|function| inline::forget_lifetimes(module, function));
    simplify(module)?;
    each(form, fold::calls);

    // A debugger wants one copy of each line, which reads the variables as the user may have set them.
    let for_debugger = form.kernel.source_view.is_some();
    let mut unrollings = if for_debugger { MAX_UNROLLINGS } else { 0 };
    for _ in 0..MAX_ROUNDS {
        let promoted = each(form, promote::run);
        if promoted {
            form.module.run("function(break-crit-edges,sroa<modify-cfg>)")?;
        }
        if each(form, fold::run) || promoted {
            simplify(&mut form.module)?;
        } else if unrollings < MAX_UNROLLINGS && each(form, promote::has_indexed_variable) {
            let before = size(&form.module);
            form.module.run("function(sccp)")?;
            promises::unroll(&mut form.module, UNROLL)?;
            simplify(&mut form.module)?;
            unrollings = if size(&form.module) == before { MAX_UNROLLINGS } else { unrollings + 1 };
        } else if !each(form, choices::run) && !each(form, promote::split_copies) {
            break;
        }
    }

    form.module.functions().into_iter().for_each(|function| returned::check_remaining(form, function));
    form.module.run("function(sccp,adce)")?;
    each(form, fold::calls);
    simplify(&mut form.module)?;
    if !for_debugger {
        form.module.functions().into_iter().for_each(guard::release_loads);
    }
    promises::merge(&mut form.module)?;
    Ok(form.module.run("function(lower-switch,unreachableblockelim,fix-irreducible),globaldce")?)
}
