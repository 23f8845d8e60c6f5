//! Turns what a launch has tallied into findings.

mod access;
mod control;
mod race;
mod tally;
mod unwritten;

use std::sync::Arc;

use compiler::{Access, Fault, Root};
use engine::Launch;
use ir::LocationId;
use protocol::{Finding, Frame, Kind, Role, Trace};
pub use tally::{Detail, Elsewhere, Key, Problem, Subject, Tally, What};
use tally::{Entry, Item};

use crate::kernel::CpuKernel;
use crate::launch::Run;
use crate::memory::Block;

/// An overflowing stack is shown by this many of its innermost calls, and as many of the outermost.
const CALLS_AT_EACH_END: usize = 8;

pub fn report(run: &Run, tally: Tally, interruption: Option<&str>, emit: &mut dyn FnMut(Finding)) {
    let mut entries: Vec<(Key, Entry)> = tally.entries.into_iter().collect();
    entries.sort_by_cached_key(|(key, _)| (key.site, format!("{:?}", key.what)));
    let spinning = entries.iter().any(|(key, _)| key.what == What::Interrupted);
    let all = &entries;
    for (key, entry) in all.iter().filter(|(key, _)| is_wanted(run, key.what) && !race::is_outranked(key, all)) {
        let case = Case { run, key: *key, entry };
        let mut finding = match key.what {
            What::Access { access, problem } => case.faulty_access(access, problem, tally.retired),
            What::Race { access, other, same_value } => case.race(access, other, same_value),
            What::Plain(Fault::Unwritten(usage)) => case.unwritten(usage),
            What::Plain(fault) => case.plain(fault),
            What::Divergence => case.divergence(),
            What::Assertion => case.assertion(),
            What::BadFormat => case.bad_format(),
            What::UnequalCopy => case.unequal_copy(),
            What::StackOverflow => case.stack_overflow(),
            What::Interrupted => case.interrupted(interruption.unwrap_or("interrupted")),
        };
        finding.count = entry.work_items;
        finding.discriminator = Some(case.discriminator());
        emit(of_launch(run.kernel, run.launch, case.with_counts(finding)));
    }
    if let Some(reason) = interruption.filter(|_| !spinning && run.has_ended()) {
        let finding = Finding::error(Kind::Deadlock, format!("{reason} while this kernel was running"));
        emit(of_launch(
            run.kernel,
            run.launch,
            finding.note("its work-groups were finishing, so it was slow and not stuck"),
        ));
    }
    if tally.ticks_ran_out {
        let message = "a work-group passed more barriers than can be counted, and its later races are not looked for";
        emit(of_launch(run.kernel, run.launch, Finding::warning(Kind::Unsupported, message)));
    }
}

fn is_wanted(run: &Run, what: What) -> bool {
    let checks = run.launch.checks;
    match what {
        What::Plain(Fault::Unwritten(_)) => checks.uninitialized,
        What::Access { .. } | What::Plain(_) | What::BadFormat => checks.memory,
        _ => true,
    }
}

/// Adds the kernel and where it was launched.
pub fn of_launch(kernel: &CpuKernel, launch: &Launch, finding: Finding) -> Finding {
    let geometry = &launch.geometry;
    let axes = (0..3).rfind(|axis| geometry.global_size()[*axis] > 1).unwrap_or(0) + 1;
    let size = |sizes: [u64; 3]| sizes[..axes].iter().map(u64::to_string).collect::<Vec<_>>().join(" x ");
    let label = match geometry.global_size() {
        [1, 1, 1] => "launched here: 1 work-item".to_owned(),
        global => format!(
            "launched here: {} work-items in groups of {}",
            size(global),
            size(geometry.group_size.map(u64::from))
        ),
    };
    Finding {
        kernel: Some(kernel.prepared.kernel.name.clone()),
        ..finding.at(Role::Launch, launch.stack.clone(), label)
    }
}

/// One entry of the tally.
struct Case<'a> {
    run: &'a Run<'a>,
    key: Key,
    entry: &'a Entry,
}

/// The global, local and group id, in the program's own groups, which are not always the ones that ran.
pub fn ids(run: &Run, (group, item): Item) -> [[u64; 3]; 3] {
    let (global, geometry) = (run.tiling.global_id(group, item), &run.launch.geometry);
    let (from_start, size) = (|axis: usize| global[axis] - geometry.offset[axis], geometry.group_size.map(u64::from));
    [
        global,
        std::array::from_fn(|axis| from_start(axis) % size[axis]),
        std::array::from_fn(|axis| from_start(axis) / size[axis]),
    ]
}

fn plural(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn list([x, y, z]: [u64; 3]) -> String {
    format!("[{x},{y},{z}]")
}

impl Case<'_> {
    fn access(&self, id: compiler::AccessId) -> &Access {
        &self.run.kernel.prepared.accesses[id as usize]
    }

    fn location(&self) -> Option<LocationId> {
        self.run.code.sites[self.key.site as usize].location
    }

    fn trace(&self) -> Trace {
        let (kernel, callers) = (self.run.kernel, &self.entry.callers);
        let shown =
            |(depth, _): &(usize, &u32)| *depth < CALLS_AT_EACH_END || depth + CALLS_AT_EACH_END >= callers.len();
        let outer = callers
            .iter()
            .enumerate()
            .filter(shown)
            .rev()
            .map(|(_, site)| self.run.code.sites[*site as usize].location);
        Trace::Source(
            [self.location()]
                .into_iter()
                .chain(outer)
                .flat_map(|location| kernel.frames(location))
                .collect::<Vec<Frame>>(),
        )
    }

    /// A finding that points at the site.
    fn finding(&self, kind: Kind, message: String, label: &str) -> Finding {
        let who = self.who(self.entry.first);
        Finding::error(kind, message).at(
            Role::Access,
            self.trace(),
            if label.is_empty() { who } else { format!("{label}, {who}") },
        )
    }

    fn who(&self, item: Item) -> String {
        let [global, local, _] = ids(self.run, item);
        format!("global id {}, local id {}", list(global), list(local))
    }

    fn with_counts(&self, mut finding: Finding) -> Finding {
        let ([first, ..], [last, ..]) = (ids(self.run, self.entry.first), ids(self.run, self.entry.last));
        let is_flat = self.run.launch.geometry.global_size()[1..] == [1, 1];
        if self.entry.work_items > 1 && self.key.what != What::Divergence {
            let id = |id: [u64; 3]| if is_flat { id[0].to_string() } else { list(id) };
            finding.notes.insert(
                0,
                format!("{} work-items did this, global ids {} to {}", self.entry.work_items, id(first), id(last)),
            );
        }
        if !is_flat && self.run.kernel.prepared.kernel.name.starts_with("_ZTS") {
            finding.notes.push("ids are [x,y,z]; SYCL lists its dimensions the other way round, with x last".into());
        }
        finding
    }

    /// The same in every variant of the kernel.
    fn discriminator(&self) -> String {
        match self.key.what {
            What::Race { access, other, .. } => format!("accesses {} and {}", access.min(other), access.max(other)),
            What::Access { access, .. } => format!("access {access}"),
            What::Plain(Fault::Unwritten(usage)) => format!("{usage:?}"),
            _ => format!("site {}", self.key.site),
        }
    }

    /// What to call the memory of an access: the user's name in backticks if there is one.
    fn call(&self, access: &Access, subject: &Subject) -> String {
        let kernel = &self.run.kernel.prepared.kernel;
        let argument = || match access.fixed_root() {
            Some(Root::Argument(offset)) => {
                kernel.parameters.iter().enumerate().rfind(|(_, parameter)| parameter.offset <= offset)
            }
            _ => None,
        };
        match (self.name(access, subject), subject, argument()) {
            (Some(name), ..) => format!("`{name}`"),
            (_, Subject::Private(_), _) => "a private variable".into(),
            (_, Subject::Arguments, _) => "the kernel's arguments".into(),
            (_, Subject::Block(block), _) if block.allocation.request.kind == engine::MemoryKind::Variable => {
                "a global variable".into()
            }
            (.., Some((number, parameter))) if parameter.kind == ir::ParameterKind::Value => {
                format!("a pointer in argument {number}")
            }
            (.., Some((number, _))) => format!("argument {number}"),
            (_, Subject::Local(_), _) => "a local array".into(),
            (_, Subject::Block(_), _) => "an allocation".into(),
            (_, Subject::Nothing, _) => "a pointer".into(),
        }
    }

    fn name(&self, access: &Access, subject: &Subject) -> Option<String> {
        match subject {
            Subject::Block(block) => self.run.name_of(access, Some(block)),
            Subject::Local(local) => self.run.bindings.locals[*local].name.clone(),
            Subject::Private(variable) => self.run.kernel.prepared.kernel.variables[variable.index()].name.clone(),
            Subject::Nothing => self.run.name_of(access, None),
            Subject::Arguments => None,
        }
    }

    /// As in "out + 4000 bytes".
    fn position(&self, access: &Access, subject: &Subject, offset: i64) -> String {
        match self.name(access, subject) {
            Some(name) => {
                format!("{name} {} {}", if offset < 0 { '-' } else { '+' }, plural(offset.unsigned_abs(), "byte"))
            }
            None => format!("offset {offset}"),
        }
    }

    fn size_of(&self, subject: &Subject) -> u64 {
        match subject {
            Subject::Block(block) => block.allocation.size(),
            Subject::Local(local) => self.run.bindings.locals[*local].size as u64,
            Subject::Private(variable) => self.run.kernel.prepared.kernel.variables[variable.index()].size,
            Subject::Arguments => self.run.bindings.arguments.len() as u64,
            Subject::Nothing => 0,
        }
    }

    /// Adds where the memory was allocated or declared.
    fn explain(&self, finding: Finding, subject: &Subject) -> Finding {
        let (kernel, size) = (self.run.kernel, plural(self.size_of(subject), "byte"));
        let declared = |variable: ir::VariableId| kernel.prepared.kernel.variables[variable.index()].declared;
        let (memory, location) = match subject {
            Subject::Block(block) if let Some(global) = kernel.global_of(block) => {
                (if global.read_only { "constant" } else { "global" }, global.declared)
            }
            Subject::Block(block) => return block.allocation.explain(finding),
            Subject::Local(local) => ("local", self.run.bindings.locals[*local].variable.and_then(declared)),
            Subject::Private(variable) => ("private", declared(*variable)),
            Subject::Arguments | Subject::Nothing => return finding,
        };
        match location {
            Some(_) => finding.at(
                Role::Allocation,
                Trace::Source(kernel.frames(location)),
                format!("{size} of {memory} memory, declared here"),
            ),
            None => finding.note(format!("it has {size} of {memory} memory")),
        }
    }
}

impl Run<'_> {
    /// The user's name for the pointer behind an access, or for another that points into the same allocation.
    pub fn name_of(&self, access: &Access, block: Option<&Arc<Block>>) -> Option<String> {
        let leads_there = |root: &&Root| {
            let pointer = self.bindings.pointer(**root).unwrap_or(0);
            block.map_or(access.fixed_root() == Some(**root), |block| block.placement.claim.contains(&pointer))
        };
        let name =
            |root: &Root| if let Root::Argument(offset) = root { self.kernel.pointer_name(*offset) } else { None };
        // Under a debugger, captures stay in memory and are no roots.
        let captured = || {
            let kernel = Some(&self.kernel.prepared.kernel).filter(|kernel| kernel.source_view.is_some())?;
            let roots: Vec<_> = kernel.pointer_names.iter().map(|(offset, _)| Root::Argument(*offset)).collect();
            roots.iter().filter(leads_there).find_map(name)
        };
        let own = block.and_then(|block| block.name.clone());
        own.or_else(|| access.roots.iter().chain(&self.kernel.roots).filter(leads_there).find_map(name))
            .or_else(captured)
    }
}

/// As in "atomic read".
fn verb(access: &Access) -> &'static str {
    match (access.atomic_scope().is_some(), access.reads(), access.writes()) {
        (false, _, false) => "read",
        (false, _, true) => "write",
        (true, _, false) => "atomic read",
        (true, false, true) => "atomic write",
        (true, true, true) => "atomic update",
    }
}
