//! What a compiled kernel assumes about its launch.

/// The assumptions and the checks of one compilation.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Variant {
    /// Without one it serves groups of any size.
    pub group_size: Option<[u32; 3]>,
    /// A power of two, at most the size of a warp.
    pub sub_group_size: u32,
    /// No sub-group is cut short.
    pub full_sub_groups: bool,
    /// No group is cut short.
    pub uniform: bool,
    /// The launch has one work-item along y and z.
    pub flat: bool,
    /// It has fewer than [`passes::NARROW_IDS`] work-items, and no greater id.
    pub narrow: bool,
    /// Its groups may start in another order than that of their numbers.
    pub reorders: bool,
    /// By access.
    pub accesses: Vec<Treatment>,
    /// Set where unwritten bits are followed: for each access, whether it may read some.
    pub tracked_loads: Option<Vec<bool>>,
    /// Where each local variable is in shared memory.
    pub local_offsets: Vec<(ir::VariableId, u32)>,
    /// Whether local memory has a shadow of written bits.
    pub local_shadows: bool,
    /// Whether races are looked for in local memory.
    pub local_cells: bool,
    /// Whether acquires may order accesses that are watched.
    pub synchronises: bool,
    /// The checks whose probes it has. With races, it has the witnesses of loads.
    pub checks: protocol::Checks,
    /// Whether loops look out for an interruption.
    pub polls: bool,
}

/// What is checked and recorded at one access.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Treatment {
    /// How its address is checked.
    pub bounds: Bounds,
    /// Whether the race detector sees it.
    pub races: bool,
    /// Set where the kernel is to look at the cells by itself.
    pub cells: Option<Cells>,
    /// Whether the range of bytes that it touches is recorded.
    pub footprint: bool,
    /// Nothing writes its memory during the launch.
    pub constant: bool,
}

/// The layout of a memory's race cells, where it is known before the launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Cells {
    /// As in [`crate::abi::Region`].
    pub shift: u32,
    /// The classes of access that have cells, as a mask.
    pub classes: u32,
}

/// How much is left to find out about the address of an access.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Bounds {
    /// It is proven to be inside and aligned, or nobody wants to know.
    Untested,
    /// Its root is fixed and aligned, and only its offset can be wrong.
    Tested,
    /// The device finds its memory, and whatever is wrong with it.
    LookedUp,
}

impl Variant {
    pub(crate) fn options(&self) -> passes::Options<'_> {
        let assumptions = passes::Assumptions {
            most_items: self.narrow.then_some(passes::NARROW_IDS),
            group_size: self.group_size,
            full_sub_group: self.full_sub_groups.then_some(self.sub_group_size),
        };
        passes::Options { checks: self.checks, assumptions, tracked_loads: self.tracked_loads.as_deref() }
    }

    pub(crate) fn most_threads(&self) -> u32 {
        self.group_size.map_or(1 << crate::abi::ITEM_BITS, |size| size.iter().product())
    }

    /// The variant that assumes the most, with the checks of memory alone.
    pub fn special(prepared: &passes::Prepared, sub_group_size: u32) -> Variant {
        let treatment =
            Treatment { bounds: Bounds::Tested, races: false, cells: None, footprint: false, constant: false };
        Variant {
            group_size: Some([256, 1, 1]),
            full_sub_groups: true,
            uniform: true,
            flat: true,
            narrow: true,
            reorders: false,
            accesses: vec![treatment; prepared.accesses.len()],
            tracked_loads: None,
            local_shadows: false,
            local_cells: false,
            synchronises: false,
            ..Variant::general(prepared, sub_group_size)
        }
    }

    /// The variant that assumes the least. It watches every access.
    pub fn general(prepared: &passes::Prepared, sub_group_size: u32) -> Variant {
        let treatment =
            Treatment { bounds: Bounds::LookedUp, races: true, cells: None, footprint: true, constant: false };
        Variant {
            group_size: None,
            sub_group_size,
            full_sub_groups: false,
            uniform: false,
            flat: false,
            narrow: false,
            reorders: true,
            accesses: vec![treatment; prepared.accesses.len()],
            tracked_loads: Some(vec![true; prepared.accesses.len()]),
            local_offsets: Vec::new(),
            local_shadows: true,
            local_cells: true,
            synchronises: true,
            checks: protocol::Checks::ALL,
            polls: true,
        }
    }
}
