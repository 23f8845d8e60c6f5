//! The work-items of a launch.

/// How many work-items a launch has, and how they are grouped. Each array runs along x, y and z, with x the fastest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Geometry {
    /// How many axes the program named. The others have one work-item.
    pub dimensions: u32,
    /// The work-groups along each axis.
    pub group_count: [u64; 3],
    /// At most [`Geometry::MOST_ITEMS_IN_GROUP`] work-items in all.
    pub group_size: [u32; 3],
    /// How many work-items the last group along each axis lacks. Only OpenCL has such groups.
    pub missing: [u32; 3],
    /// The first global id.
    pub offset: [u64; 3],
    /// At most 32, and a power of two.
    pub sub_group_size: u32,
}

impl Geometry {
    /// One work-item.
    pub fn single(sub_group_size: u32) -> Geometry {
        let (group_count, group_size) = ([1; 3], [1; 3]);
        Geometry { dimensions: 1, group_count, group_size, missing: [0; 3], offset: [0; 3], sub_group_size }
    }

    /// No device has larger work-groups.
    pub const MOST_ITEMS_IN_GROUP: u32 = 1024;

    /// Whether every sub-group is sure to have as many work-items as it can.
    pub fn has_full_sub_groups(&self) -> bool {
        self.is_uniform() && self.group_size.iter().product::<u32>().is_multiple_of(self.sub_group_size)
    }

    /// The work-items along each axis.
    pub fn global_size(&self) -> [u64; 3] {
        std::array::from_fn(|axis| {
            self.group_count[axis] * u64::from(self.group_size[axis]) - u64::from(self.missing[axis])
        })
    }

    /// Whether all work-groups have one size.
    pub fn is_uniform(&self) -> bool {
        self.missing == [0; 3]
    }

    /// The work-items of a group that lacks none.
    pub fn items_in_group(&self) -> u32 {
        self.group_size.iter().product()
    }

    /// How many work-groups there are in all.
    pub fn groups(&self) -> u64 {
        self.group_count.iter().product()
    }
}
