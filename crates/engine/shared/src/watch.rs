//! Decides which accesses of a launch could race, and so have to be watched.
//!
//! Watching costs many times what an access does, so each is let off if one of these holds:
//!
//! - The launch's arguments keep it from running.
//! - Nothing in the launch writes its memory, or all accesses to that are atomic in a wide enough scope.
//! - It is local, and a barrier lies between it and every access that it could conflict with.
//! - With this launch's range and arguments, a proof shows that it conflicts with no access of another work-item.
//!
//! Each of those rules a race out, so none can hide one. An access whose pointer cannot be traced counts as one to
//! every memory.
//!
//! Local accesses whose addresses and conditions are the same in every group race in all groups or in none. They are
//! watched in the first, and in the others only once it has shown a race.

use ir::{Access, AccessId, Root, Scope};

use crate::CoreKernel;
use crate::bindings::{Bindings, Bound};

/// In which groups an access is shown to the race detector.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Watch {
    /// It cannot race.
    Never,
    /// All groups do the same there.
    FirstGroup,
    /// Nothing is known.
    Always,
}

/// The sizes of cells are powers of two, given by their exponents. Memory without one is not watched.
#[derive(Clone)]
pub struct Watches {
    /// By access. Whether it is watched where its memory is.
    pub accesses: Vec<Watch>,
    /// As [`Bindings::blocks`].
    pub blocks: Vec<Option<u32>>,
    /// As [`Bindings::locals`].
    pub locals: Vec<Option<u32>>,
    /// For allocations that only pointers from memory lead to.
    pub elsewhere: Option<u32>,
    /// Whether the code needs the witnesses of its loads.
    pub any_witness: bool,
}

impl Watches {
    /// For a launch whose races are not looked for.
    pub fn none(kernel: &CoreKernel, bindings: &Bindings) -> Watches {
        Watches {
            accesses: vec![Watch::Never; kernel.prepared.accesses.len()],
            blocks: vec![None; bindings.blocks.len()],
            locals: vec![None; bindings.locals.len()],
            elsewhere: None,
            any_witness: false,
        }
    }

    /// `proves` says that the launch is worth proving which addresses belong to one work-item.
    pub fn of(kernel: &CoreKernel, bindings: &Bindings, geometry: &engine::Geometry, proves: bool) -> Watches {
        let ids = 0..kernel.prepared.accesses.len() as AccessId;
        let mut sieve = Sieve { kernel, bindings, geometry, proves, accesses: Vec::new() };
        sieve.accesses = ids.map(|id| sieve.by_barriers(id)).collect();
        let elsewhere = sieve.cell_size(&|access| access.roots.contains(&Root::Unknown), Scope::Device);
        let mut of =
            |bound: Bound, scope: Scope| sieve.cell_size(&|access| bindings.may_reach(&access.roots, bound), scope);
        let mut watches = Watches {
            any_witness: false,
            blocks: (0..bindings.blocks.len()).map(|block| of(Bound::Block(block), Scope::Device)).collect(),
            locals: (0..bindings.locals.len()).map(|local| of(Bound::Local(local), Scope::WorkGroup)).collect(),
            elsewhere,
            accesses: sieve.accesses,
        };
        watches.find_witnesses(kernel, bindings);
        watches
    }

    fn find_witnesses(&mut self, kernel: &CoreKernel, bindings: &Bindings) {
        let has_cells = |root: &Root| match bindings.bound(*root) {
            Bound::Block(block) => self.blocks[block].is_some(),
            Bound::Local(local) => self.locals[local].is_some(),
            Bound::Arguments | Bound::Nothing => *root == Root::Unknown && self.any(),
        };
        let accesses = kernel.prepared.accesses.iter().zip(&self.accesses);
        let mut watched = accesses.filter(|(_, watch)| **watch != Watch::Never);
        self.any_witness = watched.any(|(access, _)| access.is_witness && access.roots.iter().any(has_cells));
    }

    /// Each memory that needs cells, with the accesses that are watched there.
    pub(crate) fn suspects(&self, kernel: &CoreKernel, bindings: &Bindings) -> Vec<(Bound, Vec<AccessId>)> {
        let blocks = self.blocks.iter().enumerate().map(|(number, shift)| (Bound::Block(number), shift));
        let locals = self.locals.iter().enumerate().map(|(number, shift)| (Bound::Local(number), shift));
        let users = |bound: Bound| {
            let accesses = (0..).zip(&kernel.prepared.accesses).zip(&self.accesses);
            let watched =
                accesses.filter(|((_, it), watch)| **watch != Watch::Never && bindings.may_reach(&it.roots, bound));
            watched.map(|((id, _), _)| id).collect()
        };
        blocks.chain(locals).filter(|(_, shift)| shift.is_some()).map(|(bound, _)| (bound, users(bound))).collect()
    }

    /// For a memory that is known to have no race in this launch.
    pub(crate) fn clear(&mut self, kernel: &CoreKernel, bindings: &Bindings, bound: Bound) {
        match bound {
            Bound::Block(block) => self.blocks[block] = None,
            Bound::Local(local) => self.locals[local] = None,
            Bound::Arguments | Bound::Nothing => {}
        }
        self.find_witnesses(kernel, bindings);
    }

    /// Whether some allocation needs cells.
    pub fn any_global(&self) -> bool {
        self.elsewhere.is_some() || self.blocks.iter().any(Option::is_some)
    }

    /// Whether some allocation or local array needs cells.
    pub fn any(&self) -> bool {
        self.any_global() || self.locals.iter().any(Option::is_some)
    }
}

/// Lets the accesses of one launch off.
struct Sieve<'a> {
    kernel: &'a CoreKernel,
    bindings: &'a Bindings,
    geometry: &'a engine::Geometry,
    proves: bool,
    accesses: Vec<Watch>,
}

impl<'a> Sieve<'a> {
    fn access(&self, id: AccessId) -> &'a Access {
        &self.kernel.prepared.accesses[id as usize]
    }

    /// By whether an access runs, and by what it can meet between two barriers.
    fn by_barriers(&self, id: AccessId) -> Watch {
        let (access, facts) = (self.access(id), self.kernel.race_facts());
        let is_live = |id: &AccessId| !self.proves || self.bindings.live(self.kernel)[*id as usize];
        let mut rivals = facts.rivals[id as usize].iter().copied().filter(is_live).peekable();
        if access.has_witnesses || !is_live(&id) {
            Watch::Never
        } else if !access.fixed_root().is_some_and(|root| self.kernel.prepared.is_local(root)) {
            Watch::Always
        } else if rivals.peek().is_none() {
            Watch::Never
        } else if self.geometry.is_uniform() && rivals.chain([id]).all(|id| facts.same_in_every_group[id as usize]) {
            Watch::FirstGroup
        } else {
            Watch::Always
        }
    }

    /// For a memory that work-items share within `scope`, if it needs cells.
    fn cell_size(&mut self, reaches: &dyn Fn(&Access) -> bool, scope: Scope) -> Option<u32> {
        let is_user = |id: &AccessId| self.accesses[*id as usize] != Watch::Never && reaches(self.access(*id));
        let mut users = Vec::from_iter((0..self.accesses.len() as AccessId).filter(is_user));
        let each = || users.iter().map(|id| self.access(*id));
        if each().all(|it| it.atomic_scope() >= Some(scope)) || !each().any(Access::writes) {
            return None;
        }
        let is_costly = users.iter().any(|id| self.accesses[*id as usize] == Watch::Always);
        if self.proves && is_costly && self.geometry.is_uniform() && each().all(|it| it.fixed_root().is_some()) {
            self.by_proof(&mut users, scope == Scope::WorkGroup);
        }
        users.iter().map(|id| self.access(*id).granule().ilog2()).min()
    }

    /// Keeps those of a memory's users that have to be watched.
    fn by_proof(&mut self, users: &mut Vec<AccessId>, within_group: bool) {
        let (kernel, range) = (self.kernel, range_of(self.geometry));
        let cleared =
            kernel.ownership().cleared(&kernel.prepared, users, &self.bindings.arguments, range, within_group);
        let is_suspect = cleared.contains(&false);
        // An atomic may order others, and an inspection that reads an allocation has to know all writes to it.
        let stays = |it: &Access| it.atomic_scope().is_some() || is_suspect && !within_group && it.writes();
        for (id, is_cleared) in users.iter().zip(cleared) {
            if is_cleared && !stays(self.access(*id)) {
                self.accesses[*id as usize] = Watch::Never;
            }
        }
        users.retain(|id| is_suspect && self.accesses[*id as usize] != Watch::Never);
    }
}

/// A launch's range in the terms of the proofs, which take all groups to be full.
pub fn range_of(geometry: &engine::Geometry) -> passes::Range {
    passes::Range {
        group_size: geometry.group_size.map(u64::from),
        group_count: geometry.group_count,
        offset: geometry.offset,
        sub_group_size: geometry.sub_group_size.into(),
    }
}
