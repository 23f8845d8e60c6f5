//! `command-race`: two commands that nothing orders touch the same bytes.

use std::ops::Range;

use engine::{Allocation, Touch, TouchKind};
use ir::Scope;
use protocol::{Finding, Kind, Role};

use super::{IdSet, Key, Schedule, Trace};
use crate::{Runtime, byte_count};

/// With how many of the latest commands one command's races on one allocation are reported.
const RIVALS_REPORTED: usize = 8;

impl Runtime {
    /// Compares a command that has just run with those that ran before it, and keeps its trace for later ones.
    pub(super) fn add_trace(&self, schedule: &mut Schedule, key: Key, trace: Trace, history: &IdSet) {
        let unordered = schedule.remembered().without(history);
        let Some(users) = schedule.users.get_mut(&key) else { return };
        if !unordered.is_empty() {
            // The least scope of an atomic access that includes both commands.
            let scope = |other: &Trace| {
                if self.node.overlap(other.device, trace.device) { Scope::Device } else { Scope::System }
            };
            let is_rival = |other: &&Trace| may_race(other, &trace, scope(other)) && unordered.contains(other.id);
            let rivals = users.traces.iter().rev().filter(is_rival);
            let races = rivals.filter_map(|other| Some((other, conflict(other, &trace, scope(other))?)));
            let mut reported: Vec<&Trace> = Vec::new();
            for (other, (theirs, ours, bytes)) in races.take(RIVALS_REPORTED) {
                if reported.iter().all(|earlier| earlier.command.stack != other.command.stack) {
                    let mut sides = [(&trace, ours), (other, theirs)];
                    sides.sort_by_key(|(side, _)| std::cmp::Reverse(side.id));
                    self.report(describe(sides, bytes, users.allocation.as_deref()));
                    reported.push(other);
                }
            }
        }
        users.traces.push(trace);
    }
}

fn may_race(a: &Trace, b: &Trace, common: Scope) -> bool {
    let overlap = |x: &Range<u64>, y: &Range<u64>| x.start < y.end && y.start < x.end;
    (overlap(&a.written, &b.touched) || overlap(&b.written, &a.touched)) && !are_atomic(a.atomic, b.atomic, common)
}

/// Whether both accesses are atomic, each in a scope that includes the other command.
fn are_atomic(a: Option<Scope>, b: Option<Scope>, common: Scope) -> bool {
    a.min(b) >= Some(common)
}

/// Two touches that race, with a write of `b` if there is one, and the first bytes that they share.
fn conflict<'a>(a: &'a Trace, b: &'a Trace, common: Scope) -> Option<(&'a Touch, &'a Touch, Range<u64>)> {
    let pairs = a.touches.iter().flat_map(|x| b.touches.iter().map(move |y| (x, y)));
    let writes = |touch: &Touch| u8::from(touch.kind == TouchKind::Write);
    let racy = pairs.filter(|(x, y)| writes(x) + writes(y) > 0 && !are_atomic(x.atomic, y.atomic, common));
    let races = racy.filter_map(|(x, y)| Some((x, y, x.bytes.first_common(&y.bytes)?)));
    races.min_by_key(|(x, y, _)| (1 - writes(y), 1 - writes(x)))
}

fn describe(sides: [(&Trace, &Touch); 2], bytes: Range<u64>, allocation: Option<&Allocation>) -> Finding {
    let [(later, later_touch), (earlier, earlier_touch)] = sides;
    let verb = |touch: &Touch| if touch.kind == TouchKind::Write { "writes" } else { "reads" };
    let name = later_touch.name.as_ref().or(earlier_touch.name.as_ref());
    let memory = name.map_or("memory".into(), |name| format!("`{name}`"));
    let (later_noun, earlier_noun) = (later.command.noun(), earlier.command.noun());
    let message = format!(
        "a {later_noun} {} {memory} that an earlier {earlier_noun} {}, and nothing orders the two",
        verb(later_touch),
        verb(earlier_touch)
    );
    let mut finding = later.command.explain(Finding::error(Kind::CommandRace, message), Role::Access, later_touch);
    finding = earlier.command.explain(finding, Role::OtherAccess, earlier_touch);
    let count = byte_count(bytes.end - bytes.start);
    finding = match allocation {
        Some(allocation) => allocation.explain(finding).note(format!("both touch {count} at offset {}", bytes.start)),
        None => finding.note(format!("both touch {count} of host memory")),
    };
    if later_touch.atomic.is_some() && earlier_touch.atomic.is_some() {
        finding = finding.note("both accesses are atomic, but their scopes do not reach the other kernel");
    }
    let reason = match later.queue == earlier.queue {
        true => "they are in one out-of-order queue, which orders only what it is told to",
        false => "they are in different queues, which do not order each other",
    };
    let help =
        format!("make the later {later_noun} depend on the earlier {earlier_noun}'s event, or wait between them");
    finding.note(reason).help(help)
}
