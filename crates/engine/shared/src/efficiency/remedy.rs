//! The likely remedy for an access that wastes cache lines or banks, from the way in which its addresses change.

use super::turn::{Addresses, Banks, Turn, WORD};
use super::walk::Walk;
use crate::Execution;
use crate::dialect::Language;
use crate::faults::plural;

/// A longer stride is more likely a row than a struct.
const LARGEST_STRUCT: u64 = 128;

pub struct Circumstances<'a> {
    pub execution: &'a Execution<'a>,
    /// As in "`out`".
    pub memory: &'a str,
    pub example: &'a Turn<'a>,
    pub walk: Walk,
}

impl Circumstances<'_> {
    /// The stride in accesses, if it is a whole number of them.
    fn elements(&self) -> Option<u64> {
        let stride = self.walk.stride?.unsigned_abs();
        stride.is_multiple_of(self.example.bytes).then(|| stride / self.example.bytes)
    }

    /// The one along which the lanes of a sub-group lie, as the program counts them.
    fn fastest_dimension(&self) -> &'static str {
        if quirks::dpcpp::is_kernel(&self.execution.kernel.info.name) { "the last dimension" } else { "dimension 0" }
    }
}

/// What the report writes under the access.
pub fn label(case: &Circumstances) -> String {
    let Some(stride) = case.walk.stride else {
        let rows = "a sub-group spans several rows of the work-group, which lie apart";
        return if case.walk.has_short_rows { rows } else { "neighbouring work-items have scattered addresses" }.into();
    };
    let who = if case.walk.has_short_rows { "rows of the work-group" } else { "work-items" };
    let elements = case.elements().map(|count| format!(" ({})", plural(count, "element"))).unwrap_or_default();
    let varies = if case.walk.is_steady { "" } else { " in some iterations" };
    format!("a stride of {} bytes{elements} between neighbouring {who}{varies}", stride.unsigned_abs())
}

/// `needs_order_kept` says whether other accesses would suffer as much if an axis became the fastest.
pub fn for_lines(case: &Circumstances, line: u64, needs_order_kept: &dyn Fn(usize) -> bool) -> String {
    let (Circumstances { execution, memory, walk, example }, fastest) = (case, case.fastest_dimension());
    let (language, lanes) = (execution.language(), execution.launch.geometry.sub_group_size);
    let is_near = |step: i64| step.unsigned_abs() < line;
    let is_own_run = walk.in_time.is_some_and(|step| step != 0 && is_near(step));
    match (walk.stride.map(i64::unsigned_abs), walk.across.filter(|(_, step)| is_near(*step))) {
        _ if walk.has_short_rows => {
            format!("make the work-group at least {lanes} wide in {fastest}, so that a sub-group stays in one row")
        }
        (Some(stride), Some((axis, _))) if stride >= line && needs_order_kept(axis) => format!(
            "swapping the dimensions would only move the stride to another array; pass a tile through local \
             memory, so that both are accessed along {fastest}"
        ),
        (Some(stride), Some(_)) if stride >= line && language != Language::Kokkos => {
            format!(
                "swap the dimensions: neighbouring work-items differ in {fastest}, so that id \
                 should be the last index of {memory}"
            )
        }
        (Some(LARGEST_STRUCT..), _) if language == Language::Kokkos => {
            format!(
                "give {memory} the device's default layout, or swap its dimensions, so that neighbouring \
                 iterations take neighbouring elements"
            )
        }
        (Some(_), _) if is_own_run => format!(
            "each work-item goes through its own run of {memory}; let neighbouring work-items take neighbouring \
             elements and step by their number, or swap the dimensions of {memory}"
        ),
        (None, _) if is_own_run => format!(
            "each work-item goes through its own run of {memory}; give each run to a \
             sub-group, whose lanes take neighbouring elements"
        ),
        (Some(stride), _) if stride <= LARGEST_STRUCT && walk.is_steady => format!(
            "only {} of every {stride} bytes are used here; keep those in an array of their \
             own, as a struct of arrays does",
            example.bytes
        ),
        (Some(_), _) => format!(
            "let neighbouring work-items take neighbouring elements: swap the dimensions of {memory}, or the \
             order in which the id is split"
        ),
        (None, _) => {
            format!("sort the indices or reorder {memory}, so that neighbouring work-items take nearby elements")
        }
    }
}

pub fn for_banks(case: &Circumstances, banks: u64) -> String {
    let Circumstances { memory, walk, example, .. } = case;
    let Some(stride) = walk.stride.map(i64::unsigned_abs).filter(|_| walk.is_steady) else {
        let run = (banks * WORD / example.bytes).max(1);
        return format!(
            "let neighbouring work-items take neighbouring elements, or pad {memory} with 1 element after every \
             {run}, so that `i` becomes `i + i / {run}`"
        );
    };
    let (addresses, unit) = (example.addresses(), example.bytes.max(WORD));
    let lowest = addresses.iter().copied().min().unwrap_or(0);
    let cycles = |padding: &u64| {
        let padded = Addresses::from_iter(addresses.iter().map(|at| at.wrapping_add((at - lowest) / stride * padding)));
        let Banks { cycles, is_crowded, .. } = Banks::of(&padded, example.bytes, banks);
        (is_crowded, cycles)
    };
    let padding = (1..=banks).map(|units| units * unit).min_by_key(cycles).unwrap_or(unit);
    let (amount, from, to) = match case.elements().filter(|_| padding.is_multiple_of(example.bytes)) {
        Some(count) => (plural(padding / example.bytes, "element"), count, count + padding / example.bytes),
        None => (plural(padding, "byte"), stride, stride + padding),
    };
    match stride < banks * WORD / 2 {
        true => format!(
            "let neighbouring work-items take neighbouring elements, or pad the stride in \
             {memory} by {amount}, from {from} to {to}"
        ),
        false => format!("pad each row of {memory} by {amount}, so that the stride goes from {from} to {to}"),
    }
}
