//! Follows undefined values from the operations that make them to their uses.
//!
//! Optimisers and correct programs both compute such values and drop them, so none is a finding where it is made. A
//! *mark* is a probe that says when a value is undefined. Every value that a mark can reach gets a shadow: a flag, a
//! [tag](ir::Tag) that names the mark, and the operands that the report shows. Shadows pass through phis, selects and
//! group algorithms as values do, and cost nothing until two meet. A use of the value then tests its flag.
//!
//! Most results of arithmetic are sure to be used, and are tested at once. Each [`Spread`] has its own shadows, and
//! none follows a value through memory or into a call.

mod choices;
mod groups;
mod reach;
mod shadow;
mod sites;
mod spreading;
mod subject;
mod tracker;

use ir::{Kernel, Op, Site, SiteKind, Witnesses, edit};

use self::choices::Choices;
use self::sites::as_site;
use self::subject::Subject;
use crate::context::Context;
use crate::ranges::Assumptions;
use crate::rule::{Placement, Rule, Spread};

/// Asks those rules for their marks, and replaces all of their marks by tests at the uses. Needs sites.
pub fn instrument(kernel: &mut Kernel, rules: &[&Rule], assumptions: Assumptions) {
    for number in 0..kernel.functions.len() {
        let context = Context::of(kernel, &kernel.functions[number], assumptions);
        let Kernel { functions, sites, accesses, variables, .. } = kernel;
        let function = &mut functions[number];
        edit::rewrite(function, |builder, instruction| {
            edit::keep(builder, instruction.clone());
            let start = builder.function[builder.block].instructions.len();
            for rule in rules {
                if let Placement::WhereUsed(_, ask) = rule.placement
                    && let Some(question) = ask(builder, &instruction, &context)
                {
                    rule.mark(builder, instruction.results[0], &question);
                }
            }
            for asked in builder.function[builder.block].instructions.split_off(start) {
                let op = as_site(builder, sites, asked.op);
                builder.define(op, asked.results);
            }
        });
        for spread in [Spread::Forbidden, Spread::Lane, Spread::NotFinite] {
            let is_mark = |site: &Site| match &site.kind {
                SiteKind::Probe { probe, .. } => {
                    rules.iter().any(|rule| rule.name == probe.rule && rule.spread() == Some(spread))
                }
                _ => false,
            };
            let marks: Vec<bool> = sites.iter().map(is_mark).collect();
            let is_placed = |op: &Op| matches!(op, Op::Site(site, _) if marks[*site as usize]);
            if function.instructions().any(|instruction| is_placed(&instruction.op)) {
                let witnesses = &Witnesses::of(function, sites, accesses);
                // Lanes that drop their results may take either way.
                let choices =
                    if spread == Spread::Lane { Choices::make_explicit(function, sites) } else { Choices::default() };
                tracker::run(
                    function,
                    sites,
                    variables,
                    &Subject { spread, marks: &marks, witnesses, choices: &choices },
                );
                choices.unwrap(function);
                edit::remove_unused(function);
            }
        }
        edit::hoist_leaves(function);
    }
}
