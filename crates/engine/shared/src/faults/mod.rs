//! Turns what a launch has tallied into findings.

mod access;
mod control;
mod probe;
mod race;
mod tally;
mod unwritten;

use engine::Launch;
use ir::{Access, LocationId, Root};
use protocol::{Finding, Frame, Kind, Role, Trace};

use crate::{CoreKernel, Scene};

pub use tally::{Conflict, Detail, Elsewhere, Entry, Item, Key, Problem, Subject, Tally, What};

/// An overflowing stack is shown by this many of its innermost calls, and as many of the outermost.
const CALLS_AT_EACH_END: usize = 8;

pub fn report(scene: &Scene, tally: Tally, interruption: Option<&str>, emit: &mut dyn FnMut(Finding)) {
    let mut entries: Vec<(Key, Entry)> = tally.entries.into_iter().collect();
    entries.sort_by_cached_key(|(key, _)| (key.site, format!("{:?}", key.what)));
    let spinning = entries.iter().any(|(key, _)| key.what == What::Interrupted);
    let all = &entries;
    for (key, entry) in all.iter().filter(|(key, _)| is_wanted(scene, key.what) && !race::is_outranked(key, all)) {
        let case = Case { scene, key: *key, entry };
        let mut finding = match key.what {
            What::Access { access, problem } => case.faulty_access(access, problem, tally.retired),
            What::Race { access, other, same_value } => case.race(access, other, same_value),
            What::Unwritten(usage) => case.unwritten(usage),
            What::Probe if let Some(finding) = case.probe(all) => finding,
            What::Probe => continue,
            What::Divergence => case.divergence(),
            What::BadFormat => case.bad_format(),
            What::StackOverflow => case.stack_overflow(),
            What::Interrupted => case.interrupted(interruption.unwrap_or("interrupted")),
        };
        finding.count = entry.work_items;
        finding.discriminator = Some(case.discriminator());
        emit(of_launch(scene.kernel, scene.launch, case.with_counts(finding)));
    }
    if let Some(reason) = interruption.filter(|_| !spinning && tally.cut_short) {
        let finding = Finding::error(Kind::Deadlock, format!("{reason} while this kernel was running"));
        emit(of_launch(
            scene.kernel,
            scene.launch,
            finding.note("its work-groups were finishing, so it was slow and not stuck"),
        ));
    }
    if tally.ticks_ran_out {
        let message = "a work-group passed more barriers than can be counted, and its later races are not looked for";
        emit(of_launch(scene.kernel, scene.launch, Finding::warning(Kind::Unsupported, message)));
    }
}

fn is_wanted(scene: &Scene, what: What) -> bool {
    let checks = scene.launch.checks;
    match what {
        What::Unwritten(_) => checks.uninitialized,
        What::Access { .. } | What::BadFormat => checks.memory,
        _ => true,
    }
}

/// Adds the kernel and where it was launched.
pub fn of_launch(kernel: &CoreKernel, launch: &Launch, finding: Finding) -> Finding {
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
    scene: &'a Scene<'a>,
    key: Key,
    entry: &'a Entry,
}

fn plural(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn list([x, y, z]: [u64; 3]) -> String {
    format!("[{x},{y},{z}]")
}

impl Case<'_> {
    fn access(&self, id: ir::AccessId) -> &Access {
        &self.scene.kernel.prepared.accesses[id as usize]
    }

    fn location(&self) -> Option<LocationId> {
        self.scene.sites[self.key.site as usize].location
    }

    fn trace(&self) -> Trace {
        let (kernel, callers) = (self.scene.kernel, &self.entry.callers);
        let shown =
            |(depth, _): &(usize, &u32)| *depth < CALLS_AT_EACH_END || depth + CALLS_AT_EACH_END >= callers.len();
        let outer =
            callers.iter().enumerate().filter(shown).rev().map(|(_, site)| self.scene.sites[*site as usize].location);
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
        let [global, local, _] = self.scene.ids(item);
        format!("global id {}, local id {}", list(global), list(local))
    }

    fn with_counts(&self, mut finding: Finding) -> Finding {
        let ([first, ..], [last, ..]) = (self.scene.ids(self.entry.first), self.scene.ids(self.entry.last));
        let is_flat = self.scene.launch.geometry.global_size()[1..] == [1, 1];
        if self.entry.work_items > 1 && self.key.what != What::Divergence {
            let id = |id: [u64; 3]| if is_flat { id[0].to_string() } else { list(id) };
            finding.notes.insert(
                0,
                format!("{} work-items did this, global ids {} to {}", self.entry.work_items, id(first), id(last)),
            );
        }
        if !is_flat && self.scene.kernel.prepared.kernel.name.starts_with("_ZTS") {
            finding.notes.push("ids are [x,y,z]; SYCL lists its dimensions the other way round, with x last".into());
        }
        finding
    }

    /// The same in every variant of the kernel.
    fn discriminator(&self) -> String {
        match self.key.what {
            What::Race { access, other, .. } => format!("accesses {} and {}", access.min(other), access.max(other)),
            What::Access { access, .. } => format!("access {access}"),
            What::Unwritten(usage) => format!("{usage:?}"),
            _ => format!("site {}", self.key.site),
        }
    }

    /// What to call the memory of an access: the user's name in backticks if there is one.
    fn call(&self, access: &Access, subject: &Subject) -> String {
        let kernel = &self.scene.kernel.prepared.kernel;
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
            Subject::Block(block) => self.scene.name_of(access, Some(block)),
            Subject::Local(local) => self.scene.bindings.locals[*local].name.clone(),
            Subject::Private(variable) => self.scene.kernel.prepared.kernel.variables[variable.index()].name.clone(),
            Subject::Nothing => self.scene.name_of(access, None),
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
            Subject::Local(local) => self.scene.bindings.locals[*local].size as u64,
            Subject::Private(variable) => self.scene.kernel.prepared.kernel.variables[variable.index()].size,
            Subject::Arguments => self.scene.bindings.arguments.len() as u64,
            Subject::Nothing => 0,
        }
    }

    /// Adds where the memory was allocated or declared.
    fn explain(&self, finding: Finding, subject: &Subject) -> Finding {
        let (kernel, size) = (self.scene.kernel, plural(self.size_of(subject), "byte"));
        let declared = |variable: ir::VariableId| kernel.prepared.kernel.variables[variable.index()].declared;
        let (memory, location) = match subject {
            Subject::Block(block) if let Some(global) = kernel.global_of(block) => {
                (if global.read_only { "constant" } else { "global" }, global.declared)
            }
            Subject::Block(block) => return block.allocation.explain(finding),
            Subject::Local(local) => ("local", self.scene.bindings.locals[*local].variable.and_then(declared)),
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
