//! A launch as its findings describe it.

use std::sync::Arc;

use engine::Launch;
use ir::{Access, Root, Site};

use crate::CoreKernel;
use crate::bindings::Bindings;
use crate::dialect::{Axes, Language};
use crate::faults::{Item, Subject};
use crate::memory::{Block, Origin};

type Peek<'a> = dyn Fn(&Arc<Block>, u64, u64) -> Option<Vec<u8>> + 'a;

/// A launch together with the way in which an engine ran it.
pub struct Execution<'a> {
    /// What ran.
    pub kernel: &'a CoreKernel,
    /// What the program asked for.
    pub launch: &'a Launch,
    /// The memory that it ran on.
    pub bindings: &'a Bindings,
    /// Those of the variant that ran.
    pub sites: &'a [Site],
    /// The groups that ran, which are not always the program's.
    pub group_size: [u32; 3],
    /// How many of those groups lie along each axis.
    pub group_count: [u64; 3],
    /// Whether releases and acquires were followed.
    pub synchronises: bool,
    /// Reads that many bytes at an offset in a live allocation, as the launch has left them.
    pub peek: Box<Peek<'a>>,
}

/// The coordinates of a linear number in a box of that size, with x the fastest.
#[inline]
pub fn unravel(linear: u64, size: [u64; 3]) -> [u64; 3] {
    if linear < size[0] {
        [linear, 0, 0]
    } else {
        [linear % size[0], linear / size[0] % size[1], linear / size[0] / size[1]]
    }
}

impl Execution<'_> {
    /// The global, local and group id, in the program's own groups.
    pub fn ids(&self, (group, item): Item) -> [[u64; 3]; 3] {
        let (geometry, ran) = (&self.launch.geometry, self.group_size.map(u64::from));
        let (group, global) = (unravel(group, self.group_count), geometry.global_size());
        let left = |axis: usize| global[axis].saturating_sub(group[axis] * ran[axis]).clamp(1, ran[axis]);
        let local = unravel(item.into(), if geometry.is_uniform() { ran } else { std::array::from_fn(left) });
        let (from_start, size) =
            (|axis: usize| group[axis] * ran[axis] + local[axis], geometry.group_size.map(u64::from));
        [
            std::array::from_fn(|axis| geometry.offset[axis] + from_start(axis)),
            std::array::from_fn(|axis| from_start(axis) % size[axis]),
            std::array::from_fn(|axis| from_start(axis) / size[axis]),
        ]
    }

    pub(crate) fn language(&self) -> Language {
        Language::of(&self.kernel.prepared.kernel.name)
    }

    pub(crate) fn axes(&self) -> Axes {
        Axes::of(&self.kernel.prepared.kernel.name, &self.launch.geometry)
    }

    /// A work-item's ids, in the program's order.
    pub fn who(&self, item: Item) -> String {
        let [global, local, _] = self.ids(item);
        self.axes().work_item(global, local)
    }

    /// Where the unwritten byte at an offset came from, unless this launch has copied it there.
    pub fn origin_in(&self, subject: &Subject, offset: usize) -> Option<Origin> {
        Some(match subject {
            Subject::Block(block) => block.origin_at(offset),
            Subject::Private(variable) => self.kernel.origin_of(*variable),
            Subject::Local(local) => match &self.bindings.locals[*local] {
                local if let Some(variable) = local.variable => self.kernel.origin_of(variable),
                local => Origin::Variable {
                    name: local.name.clone(),
                    space: ir::Space::Local,
                    holds: ir::Holds::Bytes,
                    declared: [].into(),
                },
            },
            Subject::Arguments | Subject::Nothing => return None,
        })
    }

    /// The user's name for the pointer behind an access, or for another that points into the same allocation.
    pub fn name_of(&self, access: &Access, block: Option<&Arc<Block>>) -> Option<String> {
        let leads_there = |root: &&Root| {
            let pointer = self.bindings.pointer(**root).unwrap_or(0);
            block.map_or(access.fixed_root() == Some(**root), |block| block.placement.claim.contains(&pointer))
        };
        let name =
            |root: &Root| if let Root::Argument(offset) = root { self.kernel.pointer_name(*offset) } else { None };
        // Under a debugger, captures stay in memory and are no roots.
        let captured = || {
            let kernel = Some(&self.kernel.prepared.kernel).filter(|kernel| kernel.source_view.is_some())?;
            let roots: Vec<_> = kernel.pointer_names.iter().map(|(offset, _)| Root::Argument(*offset)).collect();
            roots.iter().filter(leads_there).find_map(name)
        };
        let label = |block: &Block| block.allocation.array.get().map(|array| array.label.clone());
        let own = block.and_then(|block| block.name.clone().or_else(|| label(block)));
        own.or_else(|| access.roots.iter().chain(&self.kernel.roots).filter(leads_there).find_map(name))
            .or_else(captured)
            .or_else(|| block?.allocation.mapped_name().map(str::to_owned))
    }
}
