//! Finds Kokkos's `View`s among a kernel's arguments by the names of their types, and what may be SYCL's accessors.

use ir::StridedArray;
use quirks::kokkos;
use spirv::Op;

use super::translator::Translator;
use super::types::Kind;
use crate::error::Result;
use crate::link::Item;

/// A pointer, a stride and two extents.
const SMALLEST_VIEW: u64 = 32;

impl Translator<'_> {
    /// Adds those within a value of that type, which lies at `offset` in the argument block.
    pub(super) fn find_views(&mut self, item: Item, offset: u64, found: &mut Vec<StridedArray>) -> Result<()> {
        let (module, ty) = (self.linked.module(item), self.ty(item)?);
        let definition = module.definition(item.id)?;
        match &ty.kind {
            _ if ty.layout.size < SMALLEST_VIEW => {}
            Kind::Array(element, count) if element.layout.size >= SMALLEST_VIEW && definition.is(Op::TypeArray) => {
                for index in 0..*count {
                    self.find_views(item.with(definition.word(1)?), offset + index * element.layout.size, found)?;
                }
            }
            Kind::Struct(members) if definition.is(Op::TypeStruct) => {
                let ids = module.members(definition, 1);
                if module.name(item.id).is_some_and(|name| kokkos::is_view(&name))
                    && let [_, (start @ 8.., mapping), ..] = &members[..]
                    && let Some(member) = module.name(ids[1]).and_then(|name| kokkos::stride_member(&name))
                    && let Kind::Struct(parts) = &mapping.kind
                    && let Some((within, _)) = parts.get(member).filter(|(_, stride)| stride.layout.size == 8)
                {
                    let [pointer, stride, end] =
                        [start - 8, start + within, start + mapping.layout.size].map(|at| (offset + at) as u32);
                    found.push(StridedArray { pointer, stride, end, is_accessor: false });
                    return Ok(());
                }
                for (id, (within, _)) in ids.into_iter().zip(members) {
                    self.find_views(item.with(id), offset + within, found)?;
                }
            }
            _ => {}
        }
        Ok(())
    }
}

/// DPC++ passes an accessor as a pointer, its range, that of its memory and its offset, and leaves out those that the
/// kernel does not use. Linking merges their types, so each that may hold a stride is listed.
pub fn possible_accessors(parameters: &[ir::Parameter]) -> Vec<StridedArray> {
    // They have one name, which optimised code may lose.
    let is_part = |one: &ir::Parameter, next: &ir::Parameter| {
        next.kind == ir::ParameterKind::Value
            && matches!(next.size, 16 | 24)
            && (next.name.is_none() || next.name == one.name)
    };
    let mut found = Vec::new();
    for parts in parameters.chunk_by(is_part).filter(|parts| parts[0].kind != ir::ParameterKind::Value) {
        let ends = parts.iter().map(|part| part.offset + part.size);
        let (pointer, end) = (parts[0].offset, ends.clone().max().unwrap_or(0));
        found.extend(ends.skip(1).map(|own| StridedArray { pointer, stride: own - 8, end, is_accessor: true }));
    }
    found
}
