//! Sites are used as [`SiteKind`] describes.

use super::flaw::{Flaws, Invariant};
use crate::{AccessId, AccessKind, AtomicKind, CollectiveKind, FunctionId, Kernel, Op, Site, SiteKind, Type};

/// Findings are counted by site, so no two instructions share one.
pub fn check_unique(kernel: &Kernel, flaws: &mut Flaws) {
    let mut used = vec![false; kernel.sites.len()];
    for (id, function) in (0..).map(FunctionId).zip(&kernel.functions) {
        flaws.function = id;
        for (position, instruction) in function.positioned() {
            if let Op::Site(site, _) = instruction.op
                && std::mem::replace(&mut used[site as usize], true)
            {
                flaws.add(Invariant::Site, position, "the site is used twice");
            }
        }
    }
}

/// How many values an atomic takes beside its address, and how many it gives.
pub fn atomic_counts(kind: AtomicKind) -> (usize, usize) {
    match kind {
        AtomicKind::Load => (0, 1),
        AtomicKind::Store => (1, 0),
        AtomicKind::CompareExchange(_) => (2, 1),
        AtomicKind::Exchange | AtomicKind::Update(_) => (1, 1),
    }
}

/// What a site takes and gives. The table does not say what a service gives, so there `results` stand.
pub fn signature(kernel: &Kernel, site: &Site, results: &[Type]) -> Result<(Vec<Type>, Vec<Type>), &'static str> {
    const PLACE: &[Type] = &[Type::Pointer; 2];
    const MISMATCH: &str = "the site and its access are of different kinds";
    let access = |id: AccessId, kind| Some(&kernel.accesses[id as usize]).filter(|it| it.kind == kind).ok_or(MISMATCH);
    let if_tracked = |types: Vec<Type>| if site.tracked { types } else { Vec::new() };
    Ok(match &site.kind {
        &SiteKind::Load(id) => {
            let (ty, count) = access(id, AccessKind::Read).map(|it| (it.element, it.count as usize))?;
            let shadows = if_tracked([vec![ty.as_int(); count], vec![Type::BOOL; 2 * count]].concat());
            (PLACE.into(), [vec![ty; count], shadows].concat())
        }
        &SiteKind::Store(id) => {
            let (ty, count) = access(id, AccessKind::Write).map(|it| (it.element, it.count as usize))?;
            let shadows = if_tracked([vec![ty.as_int(); count], vec![Type::BOOL; count + 1]].concat());
            ([PLACE.into(), vec![ty; count], shadows].concat(), Vec::new())
        }
        &SiteKind::Atomic(id) => {
            let access = &kernel.accesses[id as usize];
            let AccessKind::Atomic { kind, .. } = access.kind else { return Err(MISMATCH) };
            let (takes, gives) = atomic_counts(kind);
            ([PLACE.into(), vec![access.element; takes]].concat(), vec![access.element; gives])
        }
        &SiteKind::Copy { to, from } => {
            access(to, AccessKind::Write).and(access(from, AccessKind::Read))?;
            ([PLACE, PLACE, &[Type::I64]].concat(), Vec::new())
        }
        &SiteKind::Fill(id) => {
            access(id, AccessKind::Write)?;
            ([PLACE, &[Type::I8, Type::I64]].concat(), Vec::new())
        }
        &SiteKind::Collective { kind, ty, .. } => {
            let result = if kind == CollectiveKind::Ballot { Type::I32 } else { ty };
            let takes = [vec![ty, Type::I32], if_tracked(vec![ty.as_int()])].concat();
            (takes, [vec![result], if_tracked(vec![result.as_int()])].concat())
        }
        SiteKind::Service { operands, .. } => (operands.clone(), results.into()),
        SiteKind::Probe { operands, .. } | SiteKind::Undefined { operands } => {
            ([&[Type::BOOL], &operands[..]].concat(), Vec::new())
        }
        SiteKind::Unwritten(_) | SiteKind::Visit { .. } => (vec![Type::BOOL], Vec::new()),
        SiteKind::Sample { has_address, .. } => (vec![Type::Pointer; usize::from(*has_address)], Vec::new()),
        SiteKind::Idle => (vec![Type::BOOL, Type::I32, Type::I32, Type::I64, Type::I64], Vec::new()),
        SiteKind::Progress(_) => (vec![Type::I32], Vec::new()),
        SiteKind::Mark { .. } => (vec![Type::I64; 3], Vec::new()),
        SiteKind::Declare(_)
        | SiteKind::Fence(_)
        | SiteKind::Barrier { .. }
        | SiteKind::Loop
        | SiteKind::Enter(_)
        | SiteKind::Leave => (Vec::new(), Vec::new()),
    })
}
