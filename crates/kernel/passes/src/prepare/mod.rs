//! The steps that are the same for every launch of a kernel.

mod arguments;
mod calls;
mod copies;
mod frames;
mod library;
mod loops;
mod origins;
mod sites;

use ir::{Access, AccessKind, Builtin, Kernel, Op, Root, Scope, Site, SiteKind, Space, edit};
use serde::{Deserialize, Serialize};

use crate::{Error, flow};

pub use self::frames::{Frame, Placed};

/// A kernel whose effects have all become sites, with what is known about it before a launch.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Prepared {
    /// Its argument block has grown by the address of each global.
    pub kernel: Kernel,
    pub accesses: Vec<Access>,
    pub sites: Vec<Site>,
    /// The private memory of each function.
    pub frames: Vec<Frame>,
    pub needs: Needs,
    pub features: ir::Features,
}

/// What a kernel asks of the way it is run.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Needs {
    /// It can tell which work-group a work-item is in.
    pub groups: bool,
    pub sub_groups: bool,
    /// Work-items may wait for others.
    pub suspension: bool,
    /// Atomics or fences may order accesses.
    pub clocks: bool,
}

pub fn prepare(mut kernel: Kernel) -> Result<Prepared, Error> {
    if let Some(large) = kernel.variables.iter().find(|variable| variable.size > ir::address::LARGEST_VARIABLE)
        && large.space == Space::Private
    {
        return Err(Error::Unsupported(format!("a private variable of {} bytes", large.size)));
    }
    let features = kernel.features();
    library::widen_barriers(&mut kernel);
    let mut tables = sites::Tables::default();
    let mut frames = Vec::new();
    let mut functions = std::mem::take(&mut kernel.functions);
    let callable = calls::Callable::list(&functions);
    let block = arguments::Block::of(&kernel);
    for function in &mut functions {
        calls::make_direct(function, &callable);
        flow::order_blocks(function);
        checks::place(function);
        let granules = frames::choose_granules(function, &kernel.variables, &block);
        copies::expand(function, &kernel.variables, &block, &granules);
        frames::split_wide_accesses(function, &kernel.variables, &block, &granules);
        arguments::read_directly(function, &block);
        edit::hoist_leaves(function);
        sites::place(function, &kernel.variables, &block, &mut tables);
        edit::remove_unused(function);
        frames.push(Frame::lay_out(function, &kernel.variables, &granules));
    }
    kernel.functions = functions;
    kernel.argument_bytes = block.bytes;
    let needs = needs(&kernel, &tables);
    Ok(Prepared { kernel, accesses: tables.accesses, sites: tables.sites, frames, needs, features })
}

impl Prepared {
    /// Those of all accesses that are known before a launch: sorted, and without private variables.
    pub fn roots(&self) -> Vec<Root> {
        let all = self.accesses.iter().flat_map(|access| access.roots.iter().copied());
        let mut roots: Vec<Root> = all.filter(|root| !matches!(root, Root::Private(_) | Root::Unknown)).collect();
        roots.sort();
        roots.dedup();
        roots
    }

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

fn needs(kernel: &Kernel, tables: &sites::Tables) -> Needs {
    let mut scopes = Vec::new();
    let (mut atomics, mut orders) = (false, false);
    for access in &tables.accesses {
        if let AccessKind::Atomic { order, scope, .. } = access.kind {
            scopes.push(scope);
            atomics = true;
            orders |= order != ir::Order::Relaxed;
        }
    }
    for site in &tables.sites {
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
    let sub_groups = scopes.contains(&Scope::SubGroup);
    Needs {
        groups: local_memory || sub_groups || scopes.contains(&Scope::WorkGroup),
        sub_groups,
        suspension: tables.sites.iter().any(|site| site.kind.gathers() == Some(Scope::WorkGroup))
            || tables.accesses.iter().any(|access| access.may_spin),
        clocks: atomics && orders,
    }
}
