//! Where `--checks=efficiency` looks at a sub-group: at each block, and at each access that may leave the work-item.

use ir::{AccessId, BlockId, Function, Instruction, Kernel, Op, Root, Site, SiteKind, edit};

/// One such place. A [`SiteKind::Sample`] names it by its position in [`gauges`].
#[derive(Clone, Copy, Debug)]
pub struct Gauge {
    /// By its position in the kernel.
    pub function: usize,
    /// The block that it is at the start of, or in.
    pub block: BlockId,
    /// There is none for the block itself.
    pub access: Option<AccessId>,
    /// For a block: how many instructions it has, without those of the checks.
    pub work: u32,
}

fn gauged_access(kernel_sites: &[Site], accesses: &[ir::Access], instruction: &Instruction) -> Option<AccessId> {
    let Op::Site(site, _) = instruction.op else { return None };
    let (SiteKind::Load(id) | SiteKind::Store(id) | SiteKind::Atomic(id)) = kernel_sites[site as usize].kind else {
        return None;
    };
    let (access, is_own) =
        (&accesses[id as usize], |root: &Root| matches!(root, Root::Private(_) | Root::ArgumentBlock));
    (!access.is_witness && !access.roots.iter().all(is_own)).then_some(id)
}

/// Those of a prepared kernel. A block's comes before those of its accesses.
pub fn gauges(kernel: &Kernel) -> Vec<Gauge> {
    let mut all = Vec::new();
    for (number, function) in kernel.functions.iter().enumerate() {
        for (block, work) in function.block_ids().zip(work_of_blocks(kernel, function)) {
            let instructions = function[block].instructions.iter();
            let accesses = instructions.filter_map(|it| gauged_access(&kernel.sites, &kernel.accesses, it));
            all.push(Gauge { function: number, block, access: None, work });
            all.extend(accesses.map(|id| Gauge { function: number, block, access: Some(id), work: 0 }));
        }
    }
    all
}

fn work_of_blocks(kernel: &Kernel, function: &Function) -> Vec<u32> {
    let is_check = |kind: &SiteKind| {
        kind.only_observes()
            || matches!(kind, SiteKind::Loop | SiteKind::Declare(_))
            || kind.accesses().any(|id| kernel.accesses[id as usize].is_witness)
    };
    let mut bare = function.clone();
    for block in &mut bare.blocks {
        block
            .instructions
            .retain(|it| !matches!(it.op, Op::Site(site, _) if is_check(&kernel.sites[site as usize].kind)));
    }
    edit::remove_unused(&mut bare);
    let work = |block: &ir::Block| {
        let computed = block.instructions.iter().filter(|it| !it.op.is_pure() || !it.op.operands().is_empty());
        computed.count() + block.terminator.successors().len() / 2
    };
    bare.blocks.iter().map(|block| work(block) as u32).collect()
}

/// Adds a site for each of the [`gauges`].
pub(crate) fn place(Kernel { functions, sites, accesses, .. }: &mut Kernel) {
    let mut gauge = 0;
    for block in functions.iter_mut().flat_map(|function| &mut function.blocks) {
        let mut sample = |sites: &mut Vec<Site>, address: Option<ir::Value>| {
            sites.push(Site::new(SiteKind::Sample { gauge, has_address: address.is_some() }, None));
            gauge += 1;
            let op = Op::Site(sites.len() as u32 - 1, Vec::from_iter(address));
            Instruction { op, results: Default::default(), location: None }
        };
        for instruction in std::mem::replace(&mut block.instructions, vec![sample(sites, None)]) {
            if gauged_access(sites, accesses, &instruction).is_some() {
                block.instructions.push(sample(sites, Some(instruction.op.operands()[1])));
            }
            block.instructions.push(instruction);
        }
    }
}
