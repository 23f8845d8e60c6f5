//! How much of each site quick code does by itself.

use codegen_cpu::Instrumented;
use ir::{AccessId, Root, Scope, SiteKind};
use passes::{Frame, Prepared};

use crate::steps::{Access, Handling, Memory};

/// There is none for a site with nothing to do.
pub fn handling(prepared: &Prepared, instrumented: &Instrumented, frame: &Frame, id: u32) -> Option<Handling> {
    let (site, variant) = (&instrumented.sites[id as usize], instrumented.variant);
    let holds_a_sub_group = variant.layout.lanes == variant.layout.sub_group_size;
    Some(match site.kind {
        SiteKind::Load(id) | SiteKind::Store(id) => {
            access(prepared, frame, id, site.tracked).map_or(Handling::Engine, Handling::Access)
        }
        SiteKind::Declare(_) if variant.tracked_loads.is_none() => return None,
        SiteKind::Probe { .. } | SiteKind::Undefined { .. } | SiteKind::Unwritten(_) => Handling::Probe,
        SiteKind::Loop => Handling::Loop,
        SiteKind::Idle => Handling::Idle,
        SiteKind::Visit { counter, .. } => Handling::Visit(counter),
        SiteKind::Sample { .. } => Handling::Sample,
        // The lanes of a gang are always in one iteration.
        SiteKind::Progress(Scope::SubGroup) if holds_a_sub_group => return None,
        SiteKind::Progress(_) => Handling::Progress,
        SiteKind::Collective { kind, group, orders, .. } if variant.layout.lanes > 1 => {
            Handling::Collective(kind, group, orders)
        }
        SiteKind::Barrier { group: Scope::SubGroup, .. } if holds_a_sub_group => Handling::OwnBarrier,
        _ if site.kind.gathers() == Some(Scope::WorkGroup) => Handling::Wait,
        _ => Handling::Engine,
    })
}

/// There is none for an access that does not suit the interleaving of its private variable.
fn access(prepared: &Prepared, frame: &Frame, id: AccessId, tracked: bool) -> Option<Access> {
    let access = &prepared.accesses[id as usize];
    let (size, mut align) = (access.element.bytes(), access.align);
    let memory = match access.fixed_root() {
        Some(Root::Private(variable)) => {
            let (number, placed) = frame.find(variable).filter(|(_, placed)| placed.granule == size)?;
            align = align.max(size);
            let limit = (placed.size + 1).saturating_sub(access.bytes().into());
            Memory::Private { number: number as u32, offset: placed.offset as usize, limit }
        }
        root => Memory::Window { id, is_fixed: root.is_some() },
    };
    let (writes, count) = (access.writes(), access.count as usize);
    Some(Access { memory, writes, tracked, count, size: size as usize, align: align.into() })
}
