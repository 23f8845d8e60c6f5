//! A kernel on its way through the passes, with what they have found out.

use std::ops::Deref;

use ir::{Kernel, Root, VariableId};
use serde::{Deserialize, Serialize};

use crate::needs::Needs;

/// After [`crate::prepare()`], its effects have all become sites.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Prepared {
    /// As the last pass has left it.
    pub kernel: Kernel,
    /// The private memory of each function.
    pub frames: Vec<Frame>,
    /// What it asks of its engine.
    pub needs: Needs,
    /// What it asks of its device.
    pub features: ir::Features,
    /// What its sites of coverage count.
    pub visits: Visits,
}

/// The counters of [`ir::SiteKind::Visit`].
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Visits {
    /// How many there are.
    pub counters: usize,
    /// The number of each point that the kernel can run, with its counter.
    pub points: Vec<(u32, u32)>,
}

/// The private variables of one function.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Frame {
    /// In the order of their offsets.
    pub variables: Vec<Placed>,
    /// For one lane.
    pub bytes: u64,
}

/// A variable in a [`Frame`].
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Placed {
    /// Which one it is.
    pub id: VariableId,
    /// For one lane: in a gang's frame it starts at this times the number of lanes.
    pub offset: u64,
    /// In bytes, for one lane.
    pub size: u64,
    /// The size of the pieces in which a gang's copies of it are interleaved.
    pub granule: u32,
}

impl Deref for Prepared {
    type Target = Kernel;

    #[inline]
    fn deref(&self) -> &Kernel {
        &self.kernel
    }
}

impl Prepared {
    /// Before the first pass.
    pub fn new(kernel: Kernel) -> Prepared {
        Prepared {
            features: kernel.features(),
            kernel,
            frames: Vec::new(),
            needs: Needs::default(),
            visits: Visits::default(),
        }
    }

    /// Those of all accesses that are known before a launch: sorted, and without private variables.
    pub fn roots(&self) -> Vec<Root> {
        let all = self.accesses.iter().flat_map(|access| access.roots.iter().copied());
        let mut roots: Vec<Root> = all.filter(|root| !matches!(root, Root::Private(_) | Root::Unknown)).collect();
        roots.sort();
        roots.dedup();
        roots
    }

    /// Whether a root is in local memory.
    pub fn is_local(&self, root: Root) -> bool {
        let local = |parameter: &ir::Parameter| parameter.kind == ir::ParameterKind::Local;
        match root {
            Root::Local(_) => true,
            Root::Argument(offset) => self.kernel.parameters.iter().any(|own| own.offset == offset && local(own)),
            _ => false,
        }
    }

    /// Where the argument block holds the address of global number `index`.
    pub fn global_offset(&self, index: usize) -> u32 {
        self.kernel.argument_bytes - 8 * (self.kernel.globals.len() - index) as u32
    }
}

impl Frame {
    /// A variable's place, and its number among the frame's variables.
    pub fn find(&self, id: VariableId) -> Option<(usize, Placed)> {
        self.variables.iter().copied().enumerate().find(|(_, placed)| placed.id == id)
    }

    /// The granule of the variable behind a pointer that can only point into one.
    pub(crate) fn granule_behind(&self, roots: &[Root]) -> Option<u32> {
        match roots {
            [Root::Private(id)] => Some(self.find(*id)?.1.granule),
            _ => None,
        }
    }
}
