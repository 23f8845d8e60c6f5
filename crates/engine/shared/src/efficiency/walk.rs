//! How the addresses of an access change: from lane to lane, from turn to turn, and along the other axes of the range.

use super::turn::Turn;
use crate::Execution;

#[derive(Clone, Copy, Debug, Default)]
pub struct Walk {
    /// The bytes between neighbouring work-items, unless they are scattered.
    pub stride: Option<i64>,
    /// Whether the stride is the same in most turns.
    pub is_steady: bool,
    /// Whether a sub-group spans several rows of its work-group, each of which would be fine.
    pub has_short_rows: bool,
    /// The bytes by which a work-item goes on from its first turn to its second.
    pub in_time: Option<i64>,
    /// Another axis, and the bytes for a step along it. Of two it is the one with the shorter.
    pub across: Option<(usize, i64)>,
}

impl Walk {
    /// `all` are the turns at one gauge, in order, and `example` is one of them.
    pub fn of(execution: &Execution, all: &[&Turn], example: &Turn) -> Walk {
        let stride = example.stride();
        let weight = |is_it: &dyn Fn(&Turn) -> bool| all.iter().filter(|it| is_it(it)).map(|it| it.weight).sum::<f64>();
        let is_steady = weight(&|it| it.stride() == stride) >= 0.75 * weight(&|it| it.stride().is_some());
        let (width, lanes) = (execution.group_size[0], Vec::from_iter(example.lanes()));
        let row = |lane: u32| (example.sub_group.1 + lane) / width;
        let mut in_rows = lanes.windows(2).filter(|pair| row(pair[0].0) == row(pair[1].0));
        let has_short_rows = lanes.first().map(|it| row(it.0)) != lanes.last().map(|it| row(it.0))
            && in_rows.all(|pair| pair[0].1.abs_diff(pair[1].1) <= example.bytes);
        let in_time = all.windows(2).find(|pair| pair[0].sub_group == pair[1].sub_group).and_then(|pair| {
            let (lane, later) = pair[1].lanes().find(|(lane, _)| pair[0].pattern.mask >> lane & 1 != 0)?;
            Some(later.wrapping_sub(pair[0].pattern.addresses[lane as usize]) as i64)
        });
        let across = step_across(execution, all, if has_short_rows { None } else { stride });
        Walk { stride, is_steady, has_short_rows, in_time, across }
    }
}

fn step_across(execution: &Execution, all: &[&Turn], stride: Option<i64>) -> Option<(usize, i64)> {
    let firsts = all.iter().filter(|turn| turn.pattern.turn == 0).flat_map(|turn| {
        turn.lanes().map(|(lane, address)| (execution.ids((turn.sub_group.0, turn.sub_group.1 + lane))[0], address))
    });
    let (start, base) = firsts.clone().next()?;
    let along = |axis: usize| {
        let is_beside = |(id, _): &([u64; 3], u64)| id[axis] != start[axis] && id[3 - axis] == start[3 - axis];
        let (id, address) = firsts.clone().filter(is_beside).min_by_key(|(id, _)| id[0].abs_diff(start[0]))?;
        let steps = |axis: usize| id[axis].wrapping_sub(start[axis]) as i64;
        let along_row = if steps(0) == 0 { 0 } else { steps(0).wrapping_mul(stride?) };
        Some((axis, (address.wrapping_sub(base) as i64).wrapping_sub(along_row).checked_div(steps(axis))?))
    };
    [1, 2].into_iter().filter_map(along).min_by_key(|(_, step)| step.unsigned_abs())
}
