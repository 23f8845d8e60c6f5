//! When a kernel gets quick code, and when tuned code.
//!
//! Quick code is made at once and is about ten times as slow. So a kernel keeps it until it has run for half as long as
//! tuning would take, or until a launch shows that it will. That bounds what either choice can lose. Tuned code takes
//! over only where a gang starts, so a kernel of ordinary length that may run for long gets it from the start.

use std::time::Duration;

use codegen_cpu::Instrumented;
use ir::{Callee, Op, SiteKind};
use passes::Prepared;
use protocol::{CodeKind, Settings};

/// A launch of this many work-items is taken to run for long, or to be followed by more like it.
pub const MANY_ITEMS: u64 = 1 << 12;
/// So is one of this many even of a kernel that is up to [`MEDIUM`] in length.
const VERY_MANY_ITEMS: u64 = 1 << 16;
/// With this many groups, the first ones are a small part of a launch even as quick code.
const MANY_GROUPS: u64 = 16;
/// Lengths of kernels, by the time that tuning takes.
const SHORT: Duration = Duration::from_millis(125);
const MEDIUM: Duration = Duration::from_millis(1000);

/// What is known of a kernel's use when it needs code.
#[derive(Clone, Copy, Debug)]
pub enum Demand {
    Launch {
        items: u64,
        groups: u64,
    },
    /// It has run for long enough to repay tuning.
    Hot,
}

/// An estimate from the size of the code, so that the choice does not depend on how busy the host is.
pub fn tuning_time(instrumented: &Instrumented) -> Duration {
    let microseconds = |op: &Op| match op {
        Op::Site(id, operands) => match instrumented.sites[*id as usize].kind {
            SiteKind::Load(_) | SiteKind::Store(_) | SiteKind::Atomic(_) => 2000 + 50 * operands.len() as u64,
            _ => 500,
        },
        _ => 60,
    };
    let instructions = instrumented.functions.iter().flat_map(|function| function.instructions());
    Duration::from_micros(5000 + instructions.map(|instruction| microseconds(&instruction.op)).sum::<u64>())
}

pub fn takes_cached(settings: &Settings) -> bool {
    matches!(settings.code, CodeKind::Auto | CodeKind::Tuned)
}

pub fn starts_quick(settings: &Settings, prepared: &Prepared, tuning_time: Duration, demand: Demand) -> bool {
    match (settings.code, demand) {
        _ if prepared.source_view.is_some() => false,
        (CodeKind::Quick | CodeKind::Both, _) => true,
        (CodeKind::Tuned, _) | (_, Demand::Hot) => false,
        // Quick code takes more of the stack for a call, and must not be the cause of an overflow.
        _ if is_recursive(prepared) => false,
        _ if tuning_time > MEDIUM => true,
        (_, Demand::Launch { items, groups }) => {
            match (tuning_time > SHORT, prepared.functions.iter().any(has_loops)) {
                (true, true) if groups < MANY_GROUPS => items < MANY_ITEMS,
                (true, _) => items < VERY_MANY_ITEMS,
                (false, loops) => !loops && items < MANY_ITEMS,
            }
        }
    }
}

/// How long a kernel has to run before it gets another tuned variant, if that is more than a short kernel takes.
pub fn patience(tuning_time: Duration) -> Option<Duration> {
    (tuning_time > SHORT).then(|| tuning_time / 2)
}

/// How far a launch in quick code has got.
#[derive(Clone, Copy)]
pub struct Progress {
    /// The time of the kernel's earlier launches.
    pub before: Duration,
    pub elapsed: Duration,
    pub groups_done: u64,
    pub groups: u64,
}

pub fn repays_tuning(settings: &Settings, tuning_time: Duration, progress: Progress) -> bool {
    let Progress { before, elapsed, groups_done, groups } = progress;
    // The first moments of a launch say little, since it touches its memory for the first time.
    let foretells = groups_done > 0 && elapsed > tuning_time / 32;
    let expected = if foretells { elapsed.mul_f64(groups as f64 / groups_done as f64) } else { elapsed };
    match settings.code {
        CodeKind::Quick => false,
        CodeKind::Both => groups_done > 0 || !before.is_zero(),
        CodeKind::Auto | CodeKind::Tuned => before + expected >= tuning_time / 2,
    }
}

fn has_loops(function: &ir::Function) -> bool {
    function.block_ids().any(|block| function[block].terminator.successors().iter().any(|next| *next <= block))
}

/// Whether some functions remain after all that call none of the remaining ones have been taken away.
fn is_recursive(prepared: &Prepared) -> bool {
    let callees = |function: &ir::Function| {
        let callee = |op: &Op| if let Op::Call(Callee::Direct(callee), _) = op { Some(callee.index()) } else { None };
        Vec::from_iter(function.instructions().filter_map(|instruction| callee(&instruction.op)))
    };
    let calls = Vec::from_iter(prepared.functions.iter().map(callees));
    let mut remains = vec![true; calls.len()];
    while let Some(leaf) = (0..calls.len()).find(|at| remains[*at] && calls[*at].iter().all(|callee| !remains[*callee]))
    {
        remains[leaf] = false;
    }
    remains.contains(&true)
}
