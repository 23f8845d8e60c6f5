//! Gives a slice sites and accesses of its own, and makes a kernel of it.

use ir::{Access, AccessId, Builder, Function, Instruction, Kernel, Op, Site, SiteKind, Value, edit};

use super::Slice;
use crate::{Needs, Prepared};

#[derive(Default)]
pub struct Tables {
    pub sites: Vec<Site>,
    accesses: Vec<Access>,
}

impl Tables {
    pub fn access(&mut self, access: Access) -> AccessId {
        self.accesses.push(Access { may_spin: false, has_witnesses: false, is_witness: false, ..access });
        self.accesses.len() as AccessId - 1
    }

    pub fn site(&mut self, b: &Builder, kind: SiteKind, operands: Vec<Value>) -> Op {
        self.sites.push(Site::new(kind, b.location));
        Op::Site(self.sites.len() as u32 - 1, operands)
    }

    /// Appends a site of the kernel, with those operands.
    pub fn repeat(&mut self, prepared: &Prepared, b: &mut Builder, instruction: Instruction) {
        let Op::Site(site, operands) = instruction.op else { return edit::keep(b, instruction) };
        let mut kind = prepared.sites[site as usize].kind.clone();
        let ids = match &mut kind {
            SiteKind::Load(id) | SiteKind::Store(id) | SiteKind::Atomic(id) | SiteKind::Fill(id) => vec![id],
            SiteKind::Copy { to, from } => vec![to, from],
            _ => Vec::new(),
        };
        ids.into_iter().for_each(|id| *id = self.access(prepared.accesses[*id as usize].clone()));
        b.define(self.site(b, kind, operands), instruction.results);
    }
}

impl Slice<'_> {
    /// `stand_in` appends whatever takes the place of a marked site, which makes that access.
    pub(super) fn kernel(
        &self,
        mut function: Function,
        mut stand_in: impl FnMut(&mut Builder, &mut Tables, AccessId, &Instruction),
    ) -> Prepared {
        let (prepared, mut tables) = (self.prepared, Tables::default());
        edit::rewrite(&mut function, |b, instruction| {
            if let Op::Site(site, _) = instruction.op
                && self.marks[site as usize]
            {
                prepared.sites[site as usize].kind.accesses().for_each(|id| stand_in(b, &mut tables, id, &instruction));
                if !self.relevance.sites[site as usize] {
                    return;
                }
            }
            tables.repeat(prepared, b, instruction);
        });
        edit::hoist_leaves(&mut function);
        edit::remove_unused(&mut function);
        let Tables { sites, accesses } = tables;
        let kernel = Kernel { functions: vec![function], sites, accesses, ..prepared.kernel.clone() };
        let (features, visits) = Default::default();
        Prepared { needs: Needs::of(&kernel), kernel, frames: prepared.frames.clone(), features, visits }
    }
}
