//! What a kernel asks of the way it is run.

use ir::{AccessKind, Builtin, Kernel, Op, Scope, SiteKind, Space};
use serde::{Deserialize, Serialize};

/// What an engine has to provide. A kernel that needs less can be run in a cheaper way.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Needs {
    /// It can tell which work-group a work-item is in.
    pub groups: bool,
    /// It can tell which sub-group a work-item is in.
    pub sub_groups: bool,
    /// Work-items may wait for others.
    pub suspension: bool,
    /// Atomics or fences may order accesses.
    pub clocks: bool,
    /// It has loops that tell when they are idle, so a launch that is stuck in them can be ended.
    pub idles: bool,
}

impl Needs {
    /// Of a kernel whose effects have become sites.
    pub(crate) fn of(kernel: &Kernel) -> Needs {
        let mut scopes = Vec::new();
        let (mut atomics, mut orders) = (false, false);
        for access in &kernel.accesses {
            if let AccessKind::Atomic { order, scope, .. } = access.kind {
                scopes.push(scope);
                atomics = true;
                orders |= order != ir::Order::Relaxed;
            }
        }
        for site in &kernel.sites {
            scopes.extend(site.kind.gathers());
            match site.kind {
                SiteKind::Fence(fence) => {
                    scopes.push(fence.scope);
                    orders |= fence.order != ir::Order::Relaxed;
                }
                SiteKind::Barrier { group, fence } => orders |= fence.scope > group,
                _ => {}
            }
        }
        for instruction in kernel.functions.iter().flat_map(|function| function.instructions()) {
            scopes.extend(match instruction.op {
                Op::Builtin(Builtin::GlobalId(_) | Builtin::GlobalSize(_) | Builtin::GlobalOffset(_)) => None,
                Op::Builtin(Builtin::Dimensions) => None,
                Op::Builtin(Builtin::LocalId(_) | Builtin::LocalSize(_) | Builtin::FullLocalSize(_)) => {
                    Some(Scope::WorkGroup)
                }
                Op::Builtin(Builtin::GroupId(_) | Builtin::GroupCount(_)) => Some(Scope::WorkGroup),
                Op::Builtin(_) => Some(Scope::SubGroup),
                _ => None,
            });
        }
        let local_memory = kernel.variables.iter().any(|variable| variable.space == Space::Local)
            || kernel.parameters.iter().any(|parameter| parameter.kind == ir::ParameterKind::Local);
        let idles = kernel.sites.iter().any(|site| matches!(site.kind, SiteKind::Idle));
        // A work-item may wait for one of another sub-group, so the two must not run in lockstep.
        let sub_groups = scopes.contains(&Scope::SubGroup) || idles;
        Needs {
            groups: local_memory || sub_groups || scopes.contains(&Scope::WorkGroup),
            sub_groups,
            suspension: kernel.sites.iter().any(|site| site.kind.gathers() == Some(Scope::WorkGroup))
                || kernel.accesses.iter().any(|access| access.may_spin),
            clocks: atomics && orders,
            idles,
        }
    }
}
