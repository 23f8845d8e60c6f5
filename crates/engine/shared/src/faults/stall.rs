//! The finding for a launch whose running work-items all wait.

use engine::Outlook;
use ir::{AccessId, Type};
use protocol::{Finding, Kind, Role};

use super::control::runs;
use super::{Case, Detail, Entry, Item, Key, Subject, What, of_launch, plural};
use crate::Execution;
use crate::bindings::Bound;

/// How many work-groups at one line get a note of their own.
const GROUPS_SHOWN: usize = 3;

/// Work-items of one group that keep polling at one instruction.
#[derive(Clone, Copy, Debug)]
pub struct Wait {
    /// The last poll of their loop.
    pub access: AccessId,
    /// The lowest of them, whose address and value these are.
    pub item: Item,
    /// How many they are.
    pub work_items: u64,
    /// As the kernel computed it.
    pub address: u64,
    /// The bits that it keeps finding there.
    pub seen: u64,
}

/// How a launch stood when it was given up.
#[derive(Debug)]
pub struct Stall {
    /// In no order.
    pub waits: Vec<Wait>,
    /// Otherwise the wait of the lowest group stands for all at its instruction.
    pub names_all_groups: bool,
    /// The work-groups for which there was no room.
    pub never_started: u64,
    /// Why it was given up.
    pub outlook: Outlook,
}

impl Stall {
    /// Shows each line at which some wait, and for the first few groups what they wait for.
    pub fn finding(mut self, execution: &Execution) -> Finding {
        self.waits.sort_by_key(|wait| (wait.access, wait.item));
        let name = self
            .waits
            .first()
            .map(|wait| with_case(execution, wait, |case, subject, _| case.call(case.access(wait.access), subject)));
        let spins = name.map_or("work-items spin".to_owned(), |name| format!("work-items spin on {name}"));
        let mut finding = match &self.outlook {
            Outlook::Open | Outlook::Hopeless => {
                Finding::error(Kind::Deadlock, format!("{spins}, and nothing is left that could release them"))
            }
            Outlook::KeepsCommandBack(_) => Finding::error(
                Kind::Unsupported,
                format!("{spins}, which another command may write, but gpugrind runs one command at a time"),
            ),
            Outlook::KeepsHostBack => Finding::error(
                Kind::Unsupported,
                format!(
                    "{spins}, which the host may write, but gpugrind \
                     runs a kernel to its end for a poll or a timed wait"
                ),
            ),
        };
        for (number, waits) in self.waits.chunk_by(|a, b| a.access == b.access).enumerate() {
            finding = self.with_place(execution, finding, waits, number == 0);
        }
        finding.count = self.waits.iter().map(|wait| wait.work_items).sum::<u64>().max(1);
        of_launch(execution.kernel, execution.launch, self.with_advice(execution, finding))
    }

    fn with_place(&self, execution: &Execution, finding: Finding, waits: &[Wait], is_first: bool) -> Finding {
        let mut finding = with_case(execution, &waits[0], |case, subject, _| {
            let role = if is_first { Role::Access } else { Role::OtherAccess };
            let label = format!("{}, {}", polling(execution, &waits[0]), case.who(waits[0].item));
            case.explain(
                finding.at(role, case.trace(), label),
                if is_first { subject } else { &Subject::Nothing },
                None,
            )
        });
        let groups = Vec::from_iter(waits.chunk_by(|a, b| a.item.0 == b.item.0).map(|of_group| &of_group[0]));
        let items = waits.iter().map(|wait| wait.work_items).sum();
        let (place, verb) =
            (if is_first { "here" } else { "at the next place" }, if items == 1 { "waits" } else { "wait" });
        let mut summary = format!("{} {verb} {place}", plural(items, "work-item"));
        if self.names_all_groups {
            let noun = if groups.len() == 1 { "work-group" } else { "work-groups" };
            summary += &format!(", in {noun} {}", runs(groups.iter().map(|wait| wait.item.0)));
        }
        finding = finding.note(summary);
        for wait in groups.iter().take(GROUPS_SHOWN).filter(|_| groups.len() > 1) {
            finding = finding.note(format!(
                "group {} {}",
                execution.axes().id(execution.ids(wait.item)[2]),
                polling(execution, wait)
            ));
        }
        finding
    }

    fn with_advice(&self, execution: &Execution, finding: Finding) -> Finding {
        let groups: u64 = execution.group_count.iter().product();
        match &self.outlook {
            Outlook::KeepsCommandBack(stack) => finding
                .at(Role::OtherAccess, stack.clone(), "this command cannot start meanwhile")
                .help("wait for the other command first; no API promises that the two run at once"),
            Outlook::KeepsHostBack => finding.help("run with --run-commands=at-once, which lets the host go on"),
            _ if self.never_started > 0 => finding
                .note(format!("{} of {groups} work-groups never started, for lack of room", self.never_started))
                .help(
                    "a group may wait only for one that has started: let groups take a ticket \
                     from an atomic counter, or split the launch",
                ),
            _ => finding
                .note("all work-groups have started, and their other work-items have ended or wait for these")
                .help(
                    "look for a write or an unlock that is missing, or is due from a work-item \
                     of the same sub-group or from behind a barrier",
                ),
        }
    }
}

/// As in "keeps reading 0 at ready + 8 bytes".
fn polling(execution: &Execution, wait: &Wait) -> String {
    with_case(execution, wait, |case, subject, offset| {
        let access = case.access(wait.access);
        let unused = 64 - access.element.bits().min(64);
        let value = match access.element {
            Type::Int(_) => ((wait.seen << unused) as i64 >> unused).to_string(),
            Type::F32 => f32::from_bits(wait.seen as u32).to_string(),
            Type::F64 => f64::from_bits(wait.seen).to_string(),
            _ => format!("{:#x}", wait.seen),
        };
        format!(
            "keeps reading {value} at {}",
            case.position(access, subject, offset, case.elements(access, subject).as_ref())
        )
    })
}

/// Lends the words of other findings to a wait, with the memory that it polls and the offset in that.
fn with_case<T>(execution: &Execution, wait: &Wait, word: impl FnOnce(&Case, &Subject, i64) -> T) -> T {
    let site = execution.sites.iter().position(|site| site.kind.accesses().any(|id| id == wait.access)).unwrap_or(0);
    let entry = &Entry::new(wait.item, wait.item, wait.work_items, Detail::None, Vec::new());
    let (start, subject) = match (execution.kernel.memory.find(wait.address), execution.bindings.bound_at(wait.address))
    {
        (Some(block), _) => (block.allocation.address, Subject::Block(block)),
        (None, Bound::Local(local)) => (execution.bindings.locals[local].address, Subject::Local(local)),
        _ => (wait.address, Subject::Nothing),
    };
    let case = Case { execution, key: Key { site: site as u32, what: What::Interrupted }, entry };
    word(&case, &subject, wait.address.wrapping_sub(start) as i64)
}
