//! Turns the records that a launch has left on the GPU into findings.
//!
//! The device merges faults into one record for each key, as `device/report.hpp` says, and sets a flag in host memory,
//! so a clean launch copies nothing. Otherwise the records are read and cleared. Those of copied unwritten bytes go
//! first, since they give the origins that others name. The rest become entries of a [`Tally`], so that both engines
//! word a finding with the same code.
//!
//! A fault is found on the device, and only put into words here. What the device could not judge is reported as
//! `unsupported`: more kinds of fault than it has records for, more barriers than a stamp can count, and accesses that
//! releases and acquires may or may not order. Of those last only one pair is shown. The origin of unwritten bits is a
//! guess from a work-item's latest loads, which can name the wrong memory but never makes a finding.

use checks::Operand;
use codegen_ptx::abi::{self, Read, Record, Report};
use engine::{ContextId, Ending, PartFault};
use engine_shared::Execution;
use engine_shared::faults::{
    self, Conflict, Detail, Elsewhere, Entry, Key, Problem, Stall, Subject, Tally, Wait, What,
};
use engine_shared::memory::Origin;
use ir::{AccessId, Holds, Scope, SiteKind, Source, Type, Use};
use protocol::{Finding, Kind, Role, Trace};
use rustc_hash::FxHashMap;

use super::memories::Memories;
use super::output::{self, item_of};
use super::waiting::Waited;
use super::workspace::Workspace;
use crate::cuda::Result;
use crate::run::{OTHER_ENGINE, Run};

/// Reads and clears the report.
fn take(
    run: Run,
    execution: &Execution,
    memories: &Memories,
    workspace: &Workspace,
) -> Result<(Report, Vec<Record>, Tally)> {
    let words: Vec<u64> = workspace.report.all().peek(run.gpu)?;
    workspace.report.all().fill(run.gpu, 0)?;
    let (head, records) = words.split_at(size_of::<Report>() / 8);
    let (head, records): (Report, &[Record]) = (bytemuck::cast_slice(head)[0], bytemuck::cast_slice(records));
    let records = records.iter().filter(|record| record.inverted_first != 0).map(Noted);
    let carries = records.clone().filter(|record| record.what() == abi::CARRIED);
    // What a kernel has put into local memory itself started elsewhere.
    let is_start = |read: &Read| match read.subject {
        abi::NO_SUBJECT => false,
        subject if subject % abi::SUBJECT_KINDS == abi::GLOBAL_SUBJECT => true,
        subject => carries.clone().all(|carry| carry.id() != subject),
    };
    let others_reads = head.sampled_reads.into_iter().filter(is_start).collect();
    let mut reader = Reader { run, execution, memories, others_reads, carried: FxHashMap::default() };
    carries.for_each(|record| reader.carry(record));
    let mut tally = Tally { retired: head.retired != 0, ..Tally::default() };
    for record in records.clone() {
        let Some((what, detail)) = reader.explain(record) else { continue };
        let (first, last) = (item_of(!record.0.inverted_first), item_of(record.0.last));
        let entry = Entry::new(first, last, record.0.work_items, detail, record.callers());
        tally.entries.insert(Key { site: record.site(), what }, entry);
    }
    drop_lost_updates(&mut tally);
    Ok((head, records.map(|record| *record.0).collect(), tally))
}

/// Of a launch that reports nothing. There is none unless all of it has been run and judged.
pub fn tally(
    run: Run,
    execution: &Execution,
    memories: &Memories,
    workspace: &Workspace,
    waited: &Waited,
) -> Result<Option<Tally>> {
    if matches!(waited, Waited::Clean) {
        return Ok(Some(Tally::default()));
    }
    let (head, records, tally) = take(run, execution, memories, workspace)?;
    let is_undecided = records.iter().map(Noted).any(Noted::is_undecided);
    let has_gap = is_undecided || head.ticks_ran_out != 0 || head.records_ran_out != 0;
    Ok(Some(tally).filter(|_| !has_gap && !waited.has_stopped()))
}

/// Also gives whether the tally [clears races](Tally::clears_races).
pub fn report(
    run: Run,
    execution: &Execution,
    memories: &Memories,
    workspace: &Workspace,
    waited: &Waited,
) -> Result<(Ending, bool)> {
    if matches!(waited, Waited::Clean) {
        return Ok((Ending::Completed, true));
    }
    let (head, records, mut tally) = take(run, execution, memories, workspace)?;
    let records = records.iter().map(Noted);
    if let Some(output) = workspace.output.as_ref().filter(|_| head.output_words > 0) {
        output::print(run, execution, output.all(), head.output_words, &mut tally)?;
    }
    let has = |what: What| tally.entries.keys().any(|key| key.what == what);
    let (ending, reason) = match waited {
        Waited::Interrupted(reason) | Waited::Stuck(reason) => (Ending::Interrupted, Some(reason.as_str())),
        _ if records.clone().any(|record| record.what() == abi::ABORTED) => (Ending::AssertionFailed, None),
        Waited::Abandoned => (Ending::Abandoned, None),
        Waited::Stalled(_) if head.given_up != 0 => (Ending::Stalled, None),
        Waited::Clean | Waited::Noted | Waited::Stalled(_) => (Ending::Completed, None),
    };
    if let (Waited::Stuck(reason), false) = (waited, has(What::Interrupted)) {
        let finding = Finding::error(Kind::Deadlock, format!("{reason} while this kernel was running"));
        run.report(finding.help("--engine=cpu shows where it is"));
    }
    tally.cut_short = matches!(waited, Waited::Interrupted(_));
    let has_no_race = tally.clears_races() && !waited.has_stopped();
    run.kernel.setup().sink.emit_all(faults::findings(execution, tally, reason));
    if let (Waited::Stalled(outlook), Ending::Stalled) = (waited, ending) {
        let waits = records.clone().filter(|record| record.what() == abi::WAITED).map(Noted::wait).collect();
        let stall =
            Stall { waits, names_all_groups: false, never_started: head.late_groups.into(), outlook: outlook.clone() };
        run.kernel.setup().sink.emit(stall.finding(execution));
    }
    if let Some(record) = records.clone().filter(|record| record.is_undecided()).min_by_key(|record| record.0.key) {
        run.report(undecided(execution, record));
    }
    if head.ticks_ran_out != 0 {
        run.admit(
            "a work-group passed more barriers than the CUDA engine can count, so its later races are not judged",
        );
    }
    if head.records_ran_out != 0 {
        run.admit(format!("the CUDA engine keeps only {} different faults of a launch", abi::RECORDS));
    }
    Ok((ending, has_no_race))
}

/// Work-items that update a value at once write the same one, which is not the harmless kind of race.
fn drop_lost_updates(tally: &mut Tally) {
    let in_error = |key: &Key| match key.what {
        What::Race { access, other, same_value: false, .. } => Some([access, other]),
        _ => None,
    };
    let racing: Vec<AccessId> = tally.entries.keys().filter_map(in_error).flatten().collect();
    tally
        .entries
        .retain(|key, _| !matches!(key.what, What::Race { access, same_value: true, .. } if racing.contains(&access)));
}

fn undecided(execution: &Execution, record: Noted) -> Finding {
    let message = "the CUDA engine cannot tell whether releases and acquires keep these accesses from racing";
    let other = execution.kernel.prepared.accesses[record.id() as usize].location;
    let [own, other] =
        [execution.sites[record.site() as usize].location, other].map(|at| Trace::Source(execution.kernel.frames(at)));
    let finding = Finding::warning(Kind::Unsupported, message).at(Role::Access, own, "no barrier orders this access");
    finding.at(Role::OtherAccess, other, "and this one").help(OTHER_ENGINE)
}

#[derive(Clone, Copy)]
struct Noted<'a>(&'a Record);

impl Noted<'_> {
    fn field(self, shift: u32, bits: u32) -> u32 {
        (self.0.key >> shift) as u32 % (1 << bits)
    }

    fn site(self) -> u32 {
        self.field(0, abi::ID_BITS)
    }

    fn id(self) -> u32 {
        self.field(abi::ACCESS_SHIFT, abi::ID_BITS)
    }

    fn code(self) -> u32 {
        self.field(abi::CODE_SHIFT, 8)
    }

    fn what(self) -> u32 {
        self.field(abi::WHAT_SHIFT, 8)
    }

    fn is_undecided(self) -> bool {
        self.what() == abi::RACE && self.code() & abi::UNDECIDED != 0
    }

    fn wait(self) -> Wait {
        let (item, [address, seen, ..]) = (item_of(!self.0.inverted_first), self.0.details);
        Wait { access: self.id(), item, work_items: self.0.work_items, address, seen }
    }

    /// From the outermost. Reports leave out the middle of a deep stack, as the device does.
    fn callers(self) -> Vec<u32> {
        let (depth, half) = (self.0.depth as usize, abi::CALLS / 2);
        let position = |inner: usize| {
            if depth <= abi::CALLS || inner < half {
                inner
            } else {
                (inner + abi::CALLS).saturating_sub(depth).max(half)
            }
        };
        (0..depth).rev().map(|inner| self.0.calls[position(inner)]).collect()
    }
}

struct Reader<'a> {
    run: Run<'a>,
    execution: &'a Execution<'a>,
    memories: &'a Memories,
    /// Loads of unwritten bytes by any work-item.
    others_reads: Vec<Read>,
    /// By subject: where the unwritten bytes that were stored in local or private memory came from.
    carried: FxHashMap<u32, Origin>,
}

impl Reader<'_> {
    fn explain(&self, record: Noted) -> Option<(What, Detail)> {
        let (site, [a, b, c, d]) = (&self.execution.sites[record.site() as usize], record.0.details);
        Some(match (record.what(), &site.kind) {
            (abi::REFUSED, _) => {
                let subject = self.memories.subject(a);
                let problem = problem_of(record.code(), &subject, a >> 32, self.run.launch.context)?;
                (
                    What::Access { access: record.id(), problem },
                    Detail::Access { subject, address: b, offset: c as i64, bytes: d },
                )
            }
            (abi::RACE, kind) if !record.is_undecided() => {
                let access = kind.accesses().nth(usize::from(record.code() & abi::BY_SOURCE != 0))?;
                let ((position, item), distance) = (item_of(c), codegen_ptx::scope_of(d as u32));
                let groups = self.run.launch.geometry.groups();
                let group = self.run.order().group_at(position.min(groups - 1), groups);
                let conflict = Conflict { access: record.id(), group, item, distance, unfenced_barrier: d >> 32 != 0 };
                let [same_value, in_sub_group] =
                    [abi::SAME_VALUE, abi::IN_SUB_GROUP].map(|bit| record.code() & bit != 0);
                let what = What::Race { access, other: record.id(), same_value, in_sub_group };
                (what, Detail::Race { subject: self.memories.subject(a), offset: b, conflict })
            }
            (abi::HIT, SiteKind::Unwritten(usage)) => self.unwritten(record, *usage),
            (abi::STORED_UNWRITTEN, _) => self.unwritten(record, Use::StoredResult),
            (abi::ATOMIC_UNWRITTEN, _) => self.unwritten(record, Use::Atomic),
            (abi::HIT | abi::ABORTED, SiteKind::Probe { operands, .. }) => {
                let read = |(ty, bits): (&Type, u64)| Operand::new(*ty, bits, |at| output::string_at(self.run, at));
                (What::Probe, Detail::Operands(operands.iter().zip(record.0.details).map(read).collect()))
            }
            (abi::DIVERGED, kind) => (What::Divergence, self.divergence(record, kind.gathers()?)),
            (abi::OVERFLOWED, _) => (What::StackOverflow, Detail::None),
            (abi::INTERRUPTED, _) => (What::Interrupted, Detail::None),
            _ => return None,
        })
    }

    fn divergence(&self, record: Noted, group: Scope) -> Detail {
        let ((number, item), geometry) = (item_of(!record.0.inverted_first), &self.run.launch.geometry);
        let (id, global) = (engine_shared::unravel(number, geometry.group_count), geometry.global_size());
        let size = |axis: usize| {
            u64::from(geometry.group_size[axis]).min(global[axis] - id[axis] * u64::from(geometry.group_size[axis]))
        };
        let items = (0..3).map(size).product::<u64>() as u32;
        let first = item / geometry.sub_group_size * geometry.sub_group_size;
        let expected =
            if group == Scope::SubGroup { first..items.min(first + geometry.sub_group_size) } else { 0..items };
        let word = |item: u32| {
            if group == Scope::SubGroup { record.0.details[1] as u32 } else { record.0.arrived[item as usize / 32] }
        };
        let arrived = expected.clone().filter(|item| word(*item) >> (item % 32) & 1 != 0).collect();
        let elsewhere = match record.0.details[0] as u32 {
            abi::FINISHED => Elsewhere::Finished,
            abi::ABSENT => Elsewhere::Branch,
            abi::LATER => Elsewhere::Later,
            site => Elsewhere::Waiting(site),
        };
        Detail::Divergence { group, arrived, expected, elsewhere }
    }

    fn unwritten(&self, record: Noted, usage: Use) -> (What, Detail) {
        let (origin, read) = self.origin(record);
        let read = read.map(|read| (read.access, self.memories.subject(read.subject.into()), read.offset));
        (What::Unwritten(usage), Detail::Unwritten { origin, read })
    }

    /// The latest load among those that the value can come from, or else the variable, or else any load. Another
    /// work-item's load is likelier than a lane that does not exist.
    fn origin(&self, record: Noted) -> (Option<Origin>, Option<Read>) {
        let site = &self.execution.sites[record.site() as usize];
        let mut reads = record.0.reads.iter().copied().filter(|read| read.subject != abi::NO_SUBJECT);
        let is_source =
            |id: AccessId| site.sources.contains(&Source::Load(id)) || site.kind.accesses().any(|own| own == id);
        let latest = reads.clone().find(|read| is_source(read.access));
        let variable =
            site.sources.iter().find_map(|source| if let Source::Variable(id) = source { Some(*id) } else { None });
        let variable = variable.map(|id| self.execution.kernel.origin_of(id));
        let may_be_shuffled = matches!(variable, None | Some(Origin::Variable { holds: Holds::AbsentLane, .. }));
        let of_other = || self.others_reads.iter().copied().find(|read| may_be_shuffled && is_source(read.access));
        let latest = latest.or_else(of_other);
        if latest.is_none() && variable.is_some() {
            return (variable, None);
        }
        let Some(read) = latest.or_else(|| reads.next()) else { return (None, None) };
        let own = || self.execution.origin_in(&self.memories.subject(read.subject.into()), read.offset as usize);
        (self.carried.get(&read.subject).cloned().or_else(own), Some(read))
    }

    /// Records are in the order in which they were first made, so a chain of copies is followed.
    fn carry(&mut self, record: Noted) {
        let (origin, bytes) = (self.origin(record).0, !record.0.inverted_start..record.0.end);
        let (number, kind) = (record.id() / abi::SUBJECT_KINDS, record.id() % abi::SUBJECT_KINDS);
        let memory = self.memories.all.get(number as usize).filter(|_| kind == abi::GLOBAL_SUBJECT);
        match memory.and_then(|memory| memory.block().zip(memory.resident.as_ref())) {
            Some((block, resident)) => {
                resident.marks.lock().received_unwritten(bytes.start);
                origin.inspect(|origin| block.set_origin(bytes.start as usize..bytes.end as usize, origin));
            }
            None => self.carried.extend(origin.map(|origin| (record.id(), origin))),
        }
    }
}

fn problem_of(code: u32, subject: &Subject, part: u64, context: ContextId) -> Option<Problem> {
    let block = || match subject {
        Subject::Block(block) => block.allocation.parts.all().get(part as usize).map(|part| part.addresses.start),
        _ => None,
    };
    Some(match code {
        abi::OUTSIDE => Problem::Outside,
        abi::EXCLUDED => Problem::Excluded,
        abi::MISALIGNED => Problem::Misaligned,
        abi::FREED => Problem::Freed,
        abi::OTHER_CONTEXT if matches!(subject, Subject::Block(it) if it.allocation.request.context == context) => {
            Problem::NotResident
        }
        abi::OTHER_CONTEXT => Problem::OtherContext,
        abi::READ_ONLY => Problem::ReadOnly,
        abi::HOST_ATOMIC => Problem::HostAtomic,
        abi::NULL_POINTER => Problem::Null,
        abi::RETURNED => Problem::Returned,
        abi::OUTSIDE_BLOCK => Problem::Part(PartFault::OutsideBlock(block()?)),
        abi::FREED_BLOCK => Problem::Part(PartFault::FreedBlock(block()?)),
        abi::UNMAPPED => Problem::Part(PartFault::Unmapped),
        abi::MAPPED_READ_ONLY => Problem::Part(PartFault::ReadOnly),
        _ => Problem::Foreign,
    })
}
