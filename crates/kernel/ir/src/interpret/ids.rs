//! Who a work-item is.

use crate::{Builtin, Geometry};

#[derive(Clone, Copy)]
pub struct Ids {
    geometry: Geometry,
    group: [u64; 3],
    /// That of this group, which may be cut short.
    size: [u64; 3],
    /// Within the group, with x the fastest.
    pub linear: u64,
}

fn unravelled(linear: u64, [x, y, _]: [u64; 3]) -> [u64; 3] {
    [linear % x, linear / x % y, linear / x / y]
}

impl Ids {
    pub fn of_group(geometry: Geometry, number: u64) -> impl Iterator<Item = Ids> {
        let group = unravelled(number, geometry.group_count);
        let size = std::array::from_fn(|axis| {
            let is_last = group[axis] + 1 == geometry.group_count[axis];
            u64::from(geometry.group_size[axis] - if is_last { geometry.missing[axis] } else { 0 })
        });
        (0..size.iter().product()).map(move |linear| Ids { geometry, group, size, linear })
    }

    pub fn local(&self) -> [u64; 3] {
        unravelled(self.linear, self.size)
    }

    pub fn global(&self) -> [u64; 3] {
        let Geometry { offset, group_size, .. } = self.geometry;
        std::array::from_fn(|axis| offset[axis] + self.group[axis] * u64::from(group_size[axis]) + self.local()[axis])
    }

    pub fn builtin(&self, builtin: Builtin) -> u64 {
        let (geometry, items) = (self.geometry, self.size.iter().product::<u64>());
        let width = u64::from(geometry.sub_group_size);
        match builtin {
            Builtin::GlobalId(axis) => self.global()[usize::from(axis)],
            Builtin::GlobalSize(axis) => geometry.global_size()[usize::from(axis)],
            Builtin::GlobalOffset(axis) => geometry.offset[usize::from(axis)],
            Builtin::LocalId(axis) => self.local()[usize::from(axis)],
            Builtin::LocalSize(axis) => self.size[usize::from(axis)],
            Builtin::FullLocalSize(axis) => geometry.group_size[usize::from(axis)].into(),
            Builtin::GroupId(axis) => self.group[usize::from(axis)],
            Builtin::GroupCount(axis) => geometry.group_count[usize::from(axis)],
            Builtin::Dimensions => geometry.dimensions.into(),
            Builtin::SubGroupId => self.linear / width,
            Builtin::SubGroupLocalId => self.linear % width,
            Builtin::SubGroupSize => width.min(items - self.linear / width * width),
            Builtin::SubGroupMaxSize => width,
            Builtin::SubGroupCount => items.div_ceil(width),
        }
    }
}
