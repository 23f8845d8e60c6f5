//! A launch's argument block, its local memory, and the allocations behind its pointers.
//!
//! The compiler has traced each access to its *roots*: the arguments and variables that its pointer can have started
//! from. Once the arguments are known, each root is looked up here, once for the launch. An access is then judged
//! against the memory of its root, wherever its address has strayed to.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use engine::{Argument, Launch, Reach, Reached, SubBuffer};
use ir::{Access, Root, Space, VariableId, address};

use crate::CoreKernel;
use crate::memory::Block;

/// What a kernel's roots mean in one launch.
pub struct Bindings {
    /// The argument block: all arguments at their offsets, then the addresses of the program's variables.
    pub arguments: Vec<u8>,
    /// The kernel's own arrays, then those that its arguments ask for.
    pub locals: Vec<LocalArray>,
    /// For one group, with the padding between the arrays.
    pub local_bytes: usize,
    /// The allocations that roots lead to, each once. Freed ones are among them.
    pub blocks: Vec<Arc<Block>>,
    /// What each of the kernel's roots leads to.
    roots: Vec<(Root, Bound)>,
    /// None unless the launch checks memory.
    sub_buffers: Vec<SubBuffer>,
    live: OnceLock<Vec<bool>>,
}

/// One array in local memory.
pub struct LocalArray {
    /// What the kernel sees. It is only a number, with nothing mapped there.
    pub address: u64,
    /// In the group's local memory.
    pub offset: usize,
    /// In bytes.
    pub size: usize,
    /// An argument's array has none.
    pub variable: Option<VariableId>,
    /// That of the variable or the parameter.
    pub name: Option<String>,
}

/// The global memory that a launch may write.
pub struct Writes {
    /// As [`Bindings::blocks`].
    pub blocks: Vec<bool>,
    /// Whether some write may go to any allocation.
    pub anywhere: bool,
}

/// The memory that a root leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Bound {
    /// By position in [`Bindings::blocks`].
    Block(usize),
    /// By position in [`Bindings::locals`].
    Local(usize),
    /// The argument block itself.
    Arguments,
    /// Private memory, a pointer that is not known yet, or one to nothing that a device can reach.
    Nothing,
}

impl Bindings {
    /// Lays the arguments out, and looks every root up.
    pub fn of(kernel: &CoreKernel, launch: &Launch) -> Bindings {
        let ir = &kernel.prepared.kernel;
        let arguments = vec![0; ir.argument_bytes as usize];
        let sub_buffers = if launch.checks.memory { launch.sub_buffers.clone() } else { Vec::new() };
        let mut bindings = Bindings {
            arguments,
            locals: Vec::new(),
            local_bytes: 0,
            blocks: Vec::new(),
            roots: Vec::new(),
            sub_buffers,
            live: OnceLock::new(),
        };
        for (variable, id) in ir.variables.iter().zip(0..).filter(|(variable, _)| variable.space == Space::Local) {
            bindings.add_local(id.into(), variable.size, Some(VariableId(id)), variable.name.clone());
        }
        for ((parameter, argument), number) in
            ir.parameters.iter().zip(&launch.arguments).zip(ir.variables.len() as u64..)
        {
            match *argument {
                Argument::Value(ref bytes) => {
                    bindings.set(parameter.offset, &bytes[..bytes.len().min(parameter.size as usize)])
                }
                Argument::Pointer(pointer) => bindings.set(parameter.offset, &pointer.to_le_bytes()),
                Argument::Local(size) => {
                    let pointer = bindings.add_local(number, size, None, kernel.pointer_name(parameter.offset));
                    bindings.set(parameter.offset, &pointer.to_le_bytes());
                }
            }
        }
        for (number, global) in kernel.globals.iter().enumerate() {
            bindings.set(kernel.prepared.global_offset(number), &global.allocation.address.to_le_bytes());
        }
        bindings.roots = kernel.roots.iter().map(|root| (*root, bindings.bind(kernel, *root))).collect();
        bindings
    }

    fn set(&mut self, offset: u32, bytes: &[u8]) {
        self.arguments[offset as usize..][..bytes.len()].copy_from_slice(bytes);
    }

    fn add_local(&mut self, number: u64, size: u64, variable: Option<VariableId>, name: Option<String>) -> u64 {
        let (address, size) = (address::of(address::LOCAL, number), size as usize);
        self.locals.push(LocalArray { address, offset: self.local_bytes, size, variable, name });
        self.local_bytes += size.next_multiple_of(64);
        address
    }

    fn bind(&mut self, kernel: &CoreKernel, root: Root) -> Bound {
        let Some(pointer) = self.pointer(root) else { return Bound::Nothing };
        let Some(block) = kernel.memory.find(pointer) else { return self.bound_at(pointer) };
        Bound::Block(self.blocks.iter().position(|known| Arc::ptr_eq(known, &block)).unwrap_or_else(|| {
            self.blocks.push(block);
            self.blocks.len() - 1
        }))
    }

    /// The local array or the argument block that an address is in or near.
    pub fn bound_at(&self, pointer: u64) -> Bound {
        let slot = address::split(pointer);
        match self.locals.iter().position(|local| address::split(local.address) == slot) {
            Some(local) => Bound::Local(local),
            None if slot == (address::ARGUMENTS, 0) => Bound::Arguments,
            None => Bound::Nothing,
        }
    }

    /// The address that a root has throughout the launch, if it has one.
    pub fn pointer(&self, root: Root) -> Option<u64> {
        match root {
            Root::Argument(offset) => Some(u64::from_le_bytes(*self.arguments.get(offset as usize..)?.first_chunk()?)),
            Root::ArgumentBlock => Some(address::of(address::ARGUMENTS, 0)),
            Root::Local(variable) => Some(address::of(address::LOCAL, variable.0.into())),
            Root::Private(_) | Root::Unknown => None,
        }
    }

    /// Looks up what [`Bindings::of`] has found.
    pub fn bound(&self, root: Root) -> Bound {
        self.roots.binary_search_by_key(&root, |(root, _)| *root).map_or(Bound::Nothing, |at| self.roots[at].1)
    }

    /// The parameter that an access to an allocation goes through, unless it may be one of several.
    pub(crate) fn parameter_of(&self, kernel: &CoreKernel, access: &Access, block: &Block) -> Option<usize> {
        let is_used = |root: Root| access.roots.contains(&root) || access.roots.contains(&Root::Unknown);
        let leads_there = |root: Root| self.pointer(root).is_some_and(|to| block.placement.claim.contains(&to));
        let roots = kernel.prepared.kernel.parameters.iter().map(|parameter| Root::Argument(parameter.offset));
        let mut found = roots.enumerate().filter(|(_, root)| is_used(*root) && leads_there(*root));
        found.next().filter(|_| found.next().is_none()).map(|(index, _)| index)
    }

    /// The sub-buffer that an access has to stay in, where it goes to that allocation.
    pub(crate) fn sub_buffer_of(&self, kernel: &CoreKernel, access: &Access, block: &Block) -> Option<&SubBuffer> {
        let parameter = self.parameter_of(kernel, access, block)?;
        self.sub_buffers.iter().find(|sub_buffer| sub_buffer.parameter == parameter)
    }

    /// By access: the offsets in an allocation that it may touch. Empty if each may touch all of them.
    pub fn bounds_in(&self, kernel: &CoreKernel, block: &Block) -> Vec<Range<u64>> {
        let (whole, payload) = (0..block.allocation.size(), block.allocation.payload());
        if self.sub_buffers.is_empty() && payload == whole {
            return Vec::new();
        }
        let of = |access| self.sub_buffer_of(kernel, access, block).map_or(&payload, |narrow| &narrow.bytes).clone();
        let bounds: Vec<Range<u64>> = kernel.prepared.accesses.iter().map(of).collect();
        if bounds.iter().all(|own| *own == whole) { Vec::new() } else { bounds }
    }

    /// Whether an access with these roots may touch what `bound` stands for.
    pub fn may_reach(&self, roots: &[Root], bound: Bound) -> bool {
        roots.iter().any(|root| *root == Root::Unknown || self.bound(*root) == bound)
    }

    /// Whether a root may lead to any allocation: it is not known, or it points into none and is not null.
    pub fn leads_anywhere(&self, root: Root) -> bool {
        root == Root::Unknown || self.bound(root) == Bound::Nothing && self.pointer(root).is_some_and(|to| to != 0)
    }

    /// By access: whether the arguments let the launch reach it. It is worked out at the first use.
    pub(crate) fn live(&self, kernel: &CoreKernel) -> &[bool] {
        self.live.get_or_init(|| kernel.switches().live_accesses(&kernel.prepared, &self.arguments))
    }

    /// What the launch may write. That is less once it is known which accesses are [live](Bindings::live).
    pub(crate) fn writes(&self, kernel: &CoreKernel) -> Writes {
        let mut writes = Writes { blocks: vec![false; self.blocks.len()], anywhere: false };
        let may_write = |(id, access): &(usize, &Access)| access.writes() && self.live.get().is_none_or(|it| it[*id]);
        for root in kernel.prepared.accesses.iter().enumerate().filter(may_write).flat_map(|(_, it)| &it.roots) {
            writes.anywhere |= self.leads_anywhere(*root);
            if let Bound::Block(block) = self.bound(*root) {
                writes.blocks[block] = true;
            }
        }
        writes
    }

    /// Gives new versions to all that the launch may have written. Where it can write anywhere, that is all that it has
    /// `reached`, or every allocation if the engine cannot tell.
    pub fn note_writes(&self, kernel: &CoreKernel, reached: Option<&mut dyn Iterator<Item = &Arc<Block>>>) {
        let writes = self.writes(kernel);
        match (writes.anywhere, reached) {
            (true, Some(reached)) => reached.for_each(|block| block.note_write()),
            (true, None) => kernel.memory.note_unplaced_write(),
            (false, _) => self.blocks.iter().zip(writes.blocks).filter(|it| it.1).for_each(|it| it.0.note_write()),
        }
    }
}

impl CoreKernel {
    /// What [`engine::Kernel::reach`] answers.
    pub fn reach(&self, launch: &Launch) -> Reach {
        let bindings = Bindings::of(self, launch);
        let any = |test: &dyn Fn(&Root) -> bool, does: fn(&Access) -> bool| {
            self.prepared.accesses.iter().any(|access| does(access) && access.roots.iter().any(test))
        };
        let reached = |(number, block): (usize, &Arc<Block>)| {
            let leads_there = |root: &Root| bindings.bound(*root) == Bound::Block(number);
            let (reads, writes) = (any(&leads_there, Access::reads), any(&leads_there, Access::writes));
            Reached { allocation: block.allocation.clone(), reads, writes }
        };
        let is_unknown = |root: &Root| *root == Root::Unknown;
        Reach {
            known: bindings.blocks.iter().enumerate().map(reached).collect(),
            reads_anywhere: any(&is_unknown, Access::reads),
            writes_anywhere: any(&is_unknown, Access::writes),
        }
    }
}
