//! Ids and sizes. Blocks and grids have one dimension, which leaves the other two no limits of their own.

use std::mem::offset_of;

use ir::{Builtin, Type};
use llvm::{Attribute, Value};

use super::emitter::{Emitter, call};
use crate::abi::State;

impl<'a> Emitter<'a> {
    pub(super) fn builtin(&self, builtin: Builtin, ty: Type) -> Value<'a> {
        let (b, id) = (self.b, self.id(builtin));
        if self.unit.variant.narrow {
            b.intrinsic("assume", &[], self.unit.module.void_type(), &[b.ult(id, passes::NARROW_IDS)]);
        }
        b.resize(id, ty)
    }

    /// Gives an integer the width in which ids are computed.
    fn as_id(&self, value: Value<'a>) -> Value<'a> {
        self.b.resize(value, if self.unit.variant.narrow { Type::I32 } else { Type::I64 })
    }

    fn known(&self, number: u32) -> Value<'a> {
        self.as_id(self.b.i32(number))
    }

    fn figure(&self, ty: Type, offset: usize, axis: u8) -> Value<'a> {
        self.as_id(self.state(ty, offset + usize::from(axis) * ty.bytes() as usize))
    }

    fn register(&self, name: &str, end: u32) -> Value<'a> {
        let value = self.b.intrinsic(&format!("nvvm.read.ptx.sreg.{name}.x"), &[], self.b.number(Type::I32), &[]);
        self.as_id(value.add_result_attribute(Attribute::Below(end)))
    }

    fn missing(&self, axis: u8) -> Value<'a> {
        if self.unit.variant.uniform { self.known(0) } else { self.figure(Type::I32, offset_of!(State, missing), axis) }
    }

    fn item(&self) -> Value<'a> {
        self.register("tid", self.unit.variant.most_threads())
    }

    fn items(&self) -> Value<'a> {
        self.as_id(self.b.call(self.unit.items_function(), &[]))
    }

    /// The body of [`super::Unit::items_function`].
    pub(super) fn define_items(self) {
        let [x, y, z] = [0, 1, 2].map(|axis| self.builtin(Builtin::LocalSize(axis), Type::I32));
        self.b.ret(Some(self.b.mul(self.b.mul(x, y), z)));
    }

    /// One coordinate of a linear id.
    fn unravel(&self, id: Value<'a>, size: fn(u8) -> Builtin, axis: u8) -> Value<'a> {
        if self.unit.variant.flat {
            return if axis == 0 { id } else { self.known(0) };
        }
        (0..(axis + 1).min(2)).fold(id, |id, lower| {
            let size = self.id(size(lower));
            if lower == axis { self.b.urem(id, size) } else { self.b.udiv(id, size) }
        })
    }

    fn id(&self, builtin: Builtin) -> Value<'a> {
        let (b, variant, lanes) = (self.b, self.unit.variant, self.unit.variant.sub_group_size);
        match builtin {
            Builtin::LocalSize(axis) if variant.uniform => self.id(Builtin::FullLocalSize(axis)),
            Builtin::LocalSize(axis) => {
                let [group, count, full] =
                    [Builtin::GroupId, Builtin::GroupCount, Builtin::FullLocalSize].map(|part| self.id(part(axis)));
                b.sub(full, b.select(b.eq(b.add(group, 1), count), self.missing(axis), 0))
            }
            Builtin::FullLocalSize(1..) | Builtin::GroupCount(1..) if variant.flat => self.known(1),
            Builtin::FullLocalSize(axis) if let Some(size) = variant.group_size => self.known(size[usize::from(axis)]),
            Builtin::FullLocalSize(axis) => self.figure(Type::I32, offset_of!(State, group_size), axis),
            Builtin::GroupCount(axis) => self.figure(Type::I64, offset_of!(State, group_count), axis),
            Builtin::GlobalOffset(axis) => self.figure(Type::I64, offset_of!(State, global_offset), axis),
            Builtin::Dimensions => self.figure(Type::I32, offset_of!(State, dimensions), 0),
            Builtin::LocalId(axis) => self.unravel(self.item(), Builtin::LocalSize, axis),
            Builtin::GroupId(axis) if variant.reorders => {
                self.unravel(self.as_id(call!(self, group_number() -> i64)), Builtin::GroupCount, axis)
            }
            Builtin::GroupId(axis) => {
                let first = self.figure(Type::I64, offset_of!(State, first_group), 0);
                self.unravel(b.add(first, self.register("ctaid", i32::MAX as u32)), Builtin::GroupCount, axis)
            }
            Builtin::GlobalSize(axis) => {
                let [count, size] = [Builtin::GroupCount, Builtin::FullLocalSize].map(|part| self.id(part(axis)));
                b.sub(b.mul(count, size), self.missing(axis))
            }
            Builtin::GlobalId(axis) => {
                let parts = [Builtin::GroupId, Builtin::FullLocalSize, Builtin::LocalId, Builtin::GlobalOffset];
                let [group, size, local, offset] = parts.map(|part| self.id(part(axis)));
                b.add(b.add(b.mul(group, size), offset), local)
            }
            Builtin::SubGroupMaxSize => self.known(lanes),
            Builtin::SubGroupId => b.udiv(self.item(), lanes),
            Builtin::SubGroupLocalId => b.urem(self.item(), lanes),
            Builtin::SubGroupCount => b.udiv(b.add(self.items(), lanes - 1), lanes),
            Builtin::SubGroupSize => {
                let (item, items) = (self.item(), self.items());
                b.lanewise("umin", &[b.sub(items, b.and(item, -i64::from(lanes))), self.known(lanes)])
            }
        }
    }
}
