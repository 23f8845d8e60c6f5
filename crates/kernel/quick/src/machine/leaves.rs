//! Arguments, ids and the addresses of private variables.

use ir::Builtin;

use super::call::Call;
use crate::steps::{Leaf, Typed};

impl<const N: usize> Call<'_, N> {
    #[inline(always)]
    pub fn leaf(&self, leaf: Leaf, to: Typed) {
        let bits = match leaf {
            Leaf::Argument(offset) => self.gang.argument(offset, to.ty.bytes()).read_int(0, to.ty.bytes() as usize),
            Leaf::Private(number) => self.private_address(number),
            Leaf::Builtin(builtin) => return self.builtin(builtin, to),
        };
        self.registers.splat(to, bits);
    }

    #[inline(never)]
    fn builtin(&self, builtin: Builtin, to: Typed) {
        let (gang, layout) = (self.gang, self.gang.program.layout);
        let (size, item) = (layout.sub_group_size, gang.plan(|plan| plan.first_item));
        let each = |id: &dyn Fn(usize) -> u64| {
            (0..self.lanes()).for_each(|lane| self.registers.set(to, lane, id(lane).into()));
        };
        // Where gangs lie in rows, idle lanes go on counting, as in tuned code.
        let local_id = |axis: u8, lane: usize| {
            let stored = |lane: usize| u64::from(gang.plan(|plan| plan.local_id[usize::from(axis)][lane]));
            if layout.rows { stored(0) + if axis == 0 { lane as u64 } else { 0 } } else { stored(lane) }
        };
        let same = gang.group(|group| {
            Some(match builtin {
                Builtin::GlobalSize(axis) => group.global_size[usize::from(axis)],
                Builtin::GlobalOffset(axis) => group.global_offset[usize::from(axis)],
                Builtin::LocalSize(axis) => group.local_size[usize::from(axis)],
                Builtin::FullLocalSize(axis) => group.full_size[usize::from(axis)],
                Builtin::GroupCount(axis) => group.count[usize::from(axis)],
                Builtin::GroupId(axis) => group.id[usize::from(axis)],
                Builtin::Dimensions => group.dimensions.into(),
                Builtin::SubGroupMaxSize => size.into(),
                Builtin::SubGroupId => (item / size).into(),
                Builtin::SubGroupCount => group.items.div_ceil(size).into(),
                Builtin::SubGroupSize => (group.items - item / size * size).min(size).into(),
                Builtin::LocalId(_) | Builtin::GlobalId(_) | Builtin::SubGroupLocalId => return None,
            })
        });
        match (same, builtin) {
            (Some(same), _) => self.registers.splat(to, same),
            (_, Builtin::LocalId(axis)) => each(&|lane| local_id(axis, lane)),
            (_, Builtin::GlobalId(axis)) => {
                let first = gang.group(|group| group.first_global_id[usize::from(axis)]);
                each(&|lane| first.wrapping_add(local_id(axis, lane)));
            }
            _ => each(&|lane| u64::from(item % size) + lane as u64),
        }
    }
}
