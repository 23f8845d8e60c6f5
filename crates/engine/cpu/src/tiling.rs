//! How a launch's work-items are dealt out to groups, gangs and lanes.

use codegen_cpu::Layout;
use codegen_cpu::abi::{MAX_LANES, Plan};
use engine::Geometry;
use engine_shared::unravel;
use passes::Needs;
use protocol::GroupOrder;

/// Groups that the engine makes for itself have rows of this length.
const OWN_ROW: u32 = 512;
/// Rows shorter than this share gangs.
const SHORTEST_ROW: u32 = 6;

pub struct Tiling {
    pub layout: Layout,
    /// Whether anything depends on the program's groups: the kernel, or the order in which they start.
    pub keeps_groups: bool,
    /// The program's groups, or the engine's own where the kernel cannot tell and those would leave lanes idle.
    pub group_size: [u32; 3],
    pub group_count: [u64; 3],
    /// The bits of an index say along which axes a group is the last, where that makes it shorter.
    shapes: Vec<Shape>,
    short_axes: usize,
    offset: [u64; 3],
}

pub struct Shape {
    pub size: [u32; 3],
    pub plans: Vec<Plan>,
}

impl Tiling {
    /// `counters` are those of the kernel's visits.
    pub fn of(geometry: &Geometry, needs: Needs, order: GroupOrder, preferred_lanes: u32, counters: usize) -> Tiling {
        let (mut group_size, mut group_count, global) =
            (geometry.group_size, geometry.group_count, geometry.global_size());
        let mut lanes = if needs.sub_groups { preferred_lanes.min(geometry.sub_group_size) } else { preferred_lanes };
        let mut missing = geometry.missing;
        let leaves_lanes_idle = group_size[0] % lanes != 0 && global[0] > u64::from(group_size[0]);
        let keeps_groups = needs.groups || order != GroupOrder::Forward;
        if !keeps_groups && (leaves_lanes_idle || !geometry.is_uniform()) {
            let row = global[0].min(OWN_ROW.into());
            (group_size, missing) = ([row as u32, 1, 1], [((row - global[0] % row) % row) as u32, 0, 0]);
            group_count = [global[0].div_ceil(row), global[1], global[2]];
        }
        let one_row = group_size[1] * group_size[2] == 1;
        if !needs.sub_groups && !one_row && group_size[0] >= SHORTEST_ROW {
            lanes = lanes.min(group_size[0].next_power_of_two());
        }
        let fills_rows = group_size[0] % lanes == 0 && missing[0].is_multiple_of(lanes);
        let rows = one_row || fills_rows || !needs.sub_groups && group_size[0] >= SHORTEST_ROW;
        let short_axes = (0..3).filter(|axis| missing[*axis] > 0).map(|axis| 1 << axis).sum();
        let shape = |last: usize| {
            let size = std::array::from_fn(|axis| group_size[axis] - missing[axis] * (last >> axis & 1) as u32);
            let mut plans = plans(size, lanes, rows);
            plans.iter_mut().zip(0..).for_each(|(plan, number)| plan.visits = 4 * number * counters as u32);
            Shape { size, plans }
        };
        let shapes: Vec<Shape> = (0..=short_axes).map(shape).collect();
        let is_full = |plan: &Plan| plan.mask.count_ones() == lanes;
        let layout = Layout {
            lanes,
            sub_group_size: if needs.sub_groups { geometry.sub_group_size } else { lanes },
            full_sub_groups: needs.sub_groups && geometry.has_full_sub_groups(),
            rows,
            whole: shapes.iter().flat_map(|shape| &shape.plans).all(is_full)
                && geometry.offset[0].is_multiple_of(lanes.into()),
            narrow: (0..3)
                .all(|axis| global[axis].saturating_add(geometry.offset[axis]) < passes::NARROW_IDS - MAX_LANES as u64),
        };
        Tiling { layout, keeps_groups, group_size, group_count, shapes, short_axes, offset: geometry.offset }
    }

    pub fn groups(&self) -> u64 {
        self.group_count.iter().product()
    }

    pub fn items_in_group(&self) -> u32 {
        self.group_size.iter().product()
    }

    pub fn group_id(&self, group: u64) -> [u64; 3] {
        unravel(group, self.group_count)
    }

    pub fn first_global_id(&self, group_id: [u64; 3]) -> [u64; 3] {
        std::array::from_fn(|axis| self.offset[axis] + group_id[axis] * u64::from(self.group_size[axis]))
    }

    pub fn items(&self) -> u64 {
        self.groups() * u64::from(self.items_in_group())
    }

    pub fn shape_of(&self, group_id: [u64; 3]) -> &Shape {
        let last = |axis: usize| usize::from(group_id[axis] + 1 == self.group_count[axis]) << axis;
        &self.shapes[(last(0) | last(1) | last(2)) & self.short_axes]
    }
}

fn plans(size: [u32; 3], lanes: u32, rows: bool) -> Vec<Plan> {
    let items: u32 = size.iter().product();
    let run = if rows { size[0] } else { items };
    let plan = |first_item: u32, count: u32| {
        let mut plan = Plan { mask: u32::MAX >> (32 - count), first_item, visits: 0, local_id: [[0; MAX_LANES]; 3] };
        for lane in 0..if rows { 1 } else { count } {
            let id = unravel((first_item + lane).into(), size.map(u64::from));
            (0..3).for_each(|axis| plan.local_id[axis][lane as usize] = id[axis] as u16);
        }
        plan
    };
    let of_run = |start: u32| (0..run).step_by(lanes as usize).map(move |at| plan(start + at, lanes.min(run - at)));
    (0..items).step_by(run as usize).flat_map(of_run).collect()
}
