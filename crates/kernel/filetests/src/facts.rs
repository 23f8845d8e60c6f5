//! What the passes find out and prove about a kernel, as text.

use ir::interpret::Argument;
use ir::{AccessId, Scope};
use passes::{FOR_KERNEL, Needs, Ownership, Prepared, RaceFacts, Range};

use crate::{Launch, Stage};

fn named<const N: usize>(flags: [(bool, &str); N]) -> String {
    let names = Vec::from_iter(flags.into_iter().filter_map(|(holds, name)| holds.then_some(name)));
    if names.is_empty() { "none".into() } else { names.join(", ") }
}

pub fn facts(stage: Stage, launch: &Launch) -> Result<String, String> {
    let prepared = stage.after(FOR_KERNEL.iter().map(|pass| pass.name))?.prepared;
    let options = passes::Options { checks: launch.checks, assumptions: Default::default(), tracked_loads: None };
    let (functions, sites) = passes::instrument(&prepared, options).map_err(|error| error.to_string())?;
    let Needs { groups, sub_groups, suspension, clocks, idles } = prepared.needs;
    let needs = named([
        (groups, "groups"),
        (sub_groups, "sub-groups"),
        (suspension, "suspension"),
        (clocks, "clocks"),
        (idles, "idles"),
    ]);
    let may_diverge = |group| !passes::gathers_whole_groups(&functions, &sites, group);
    let diverging =
        named([(may_diverge(Scope::WorkGroup), "work-groups"), (may_diverge(Scope::SubGroup), "sub-groups")]);
    let mut text = format!("needs: {needs}\nmay diverge: {diverging}\n");
    for placed in prepared.frames.iter().flat_map(|frame| &frame.variables) {
        text += &format!("var{}: at {} in granules of {}\n", placed.id.0, placed.offset, placed.granule);
    }
    Ok(text + &of_accesses(&prepared, launch))
}

/// Every pointer among the arguments is zero, so that addresses are offsets.
fn of_accesses(prepared: &Prepared, launch: &Launch) -> String {
    let mut arguments = vec![0; prepared.argument_bytes as usize];
    for (parameter, argument) in prepared.parameters.iter().zip(&launch.arguments) {
        if let Argument::Value(bytes) = argument {
            arguments[parameter.offset as usize..].iter_mut().zip(bytes).for_each(|(to, from)| *to = *from);
        }
    }
    let ir::Geometry { group_size, group_count, offset, sub_group_size, .. } = launch.geometry;
    let range =
        Range { group_size: group_size.map(u64::from), group_count, offset, sub_group_size: sub_group_size.into() };
    let (races, ownership) = (RaceFacts::of(prepared), Ownership::of(prepared));
    let line = |id: &AccessId| {
        let location = prepared.inlining_chain(prepared.accesses[*id as usize].location).next();
        location.map_or(0, |location| location.line).to_string()
    };
    let mut text = String::new();
    for (id, access) in (0..).zip(&prepared.accesses) {
        let is_local = access.fixed_root().is_some_and(|root| prepared.is_local(root));
        let alike =
            Vec::from_iter((0..).zip(&prepared.accesses).filter(|(_, it)| it.roots == access.roots).map(|(id, _)| id));
        let own = alike.partition_point(|other| *other < id);
        let span = ownership.span(prepared, id, &arguments, range);
        let span = span.map_or("anywhere".into(), |span| format!("at {}..={}", span.lowest, span.highest));
        let rivals = Vec::from_iter(races.rivals[id as usize].iter().map(line)).join(" ");
        let facts = named([
            (true, &span),
            (ownership.cleared(prepared, &alike, &arguments, range, is_local)[own], "is cleared"),
            (is_local && races.same_in_every_group[id as usize], "the same in every group"),
            (!rivals.is_empty(), &format!("may race with line {rivals}")),
            (access.may_spin, "may spin"),
            (access.seeds_exchange, "seeds an exchange"),
            (access.has_witnesses, "has witnesses"),
            (access.is_witness, "is a witness"),
        ]);
        text += &format!("line {}: {facts}\n", line(&id));
    }
    text
}
