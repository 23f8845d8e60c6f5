//! Ids and sizes. Blocks and grids have one dimension, which leaves the other two no limits of their own.

use std::mem::offset_of;

use ir::{Builtin, Cast, Type};
use llvm::{Form, effect, value};

use super::Emitter;
use crate::abi::State;

impl Emitter<'_> {
    pub(super) fn builtin(&mut self, builtin: Builtin, ty: Type) -> String {
        let (id, form) = (self.id(builtin), self.id_form());
        if form.ty == Type::I32 {
            let is_narrow = value!(self.text, "icmp ult i32 {id}, {}", passes::NARROW_IDS);
            effect!(self.text, "call void @llvm.assume(i1 {is_narrow})");
        }
        self.resize(form.ty, &id, ty)
    }

    fn id_form(&self) -> Form {
        Form::scalar(if self.module.variant.narrow { Type::I32 } else { Type::I64 })
    }

    fn resize(&mut self, from: Type, value: &str, to: Type) -> String {
        let kind = if from.bits() < to.bits() { Cast::ZeroExtend } else { Cast::Truncate };
        self.text.cast(kind, Form::scalar(from), value, Form::scalar(to))
    }

    fn figure(&mut self, ty: Type, offset: usize, axis: u8) -> String {
        let value = self.state(ty, offset + usize::from(axis) * ty.bytes() as usize);
        self.resize(ty, &value, self.id_form().ty)
    }

    fn register(&mut self, name: &str, end: u32) -> String {
        let value = value!(self.text, "call range(i32 0, {end}) i32 @llvm.nvvm.read.ptx.sreg.{name}.x()");
        self.resize(Type::I32, &value, self.id_form().ty)
    }

    fn missing(&mut self, axis: u8) -> String {
        if self.module.variant.uniform { "0".into() } else { self.figure(Type::I32, offset_of!(State, missing), axis) }
    }

    fn item(&mut self) -> String {
        self.register("tid", self.module.variant.most_threads())
    }

    fn items(&mut self) -> String {
        let items = value!(self.text, "call i32 @gg_items()");
        self.resize(Type::I32, &items, self.id_form().ty)
    }

    /// The function by which the device's routines learn the size of their group.
    pub(super) fn define_items(mut self) -> String {
        let [x, y, z] = [0, 1, 2].map(|axis| self.builtin(Builtin::LocalSize(axis), Type::I32));
        let plane = value!(self.text, "mul i32 {x}, {y}");
        let items = value!(self.text, "mul i32 {plane}, {z}");
        format!("define i32 @gg_items() alwaysinline {{\n{}  ret i32 {items}\n}}\n", self.text.body)
    }

    /// One coordinate of a linear id.
    fn unravel(&mut self, mut id: String, size: fn(u8) -> Builtin, axis: u8) -> String {
        if self.module.variant.flat {
            return if axis == 0 { id } else { "0".into() };
        }
        for lower in 0..(axis + 1).min(2) {
            let size = self.id(size(lower));
            id = value!(self.text, "{} {} {id}, {size}", if lower == axis { "urem" } else { "udiv" }, self.id_form());
        }
        id
    }

    fn id(&mut self, builtin: Builtin) -> String {
        let (variant, form) = (self.module.variant, self.id_form());
        let lanes = variant.sub_group_size;
        match builtin {
            Builtin::LocalSize(axis) if variant.uniform => self.id(Builtin::FullLocalSize(axis)),
            Builtin::LocalSize(axis) => {
                let [group, count, full] =
                    [Builtin::GroupId, Builtin::GroupCount, Builtin::FullLocalSize].map(|part| self.id(part(axis)));
                let next = value!(self.text, "add {form} {group}, 1");
                let (is_last, missing) = (value!(self.text, "icmp eq {form} {next}, {count}"), self.missing(axis));
                let missing = value!(self.text, "select i1 {is_last}, {form} {missing}, {form} 0");
                value!(self.text, "sub {form} {full}, {missing}")
            }
            Builtin::FullLocalSize(1..) | Builtin::GroupCount(1..) if variant.flat => "1".into(),
            Builtin::FullLocalSize(axis) if let Some(size) = variant.group_size => size[usize::from(axis)].to_string(),
            Builtin::FullLocalSize(axis) => self.figure(Type::I32, offset_of!(State, group_size), axis),
            Builtin::GroupCount(axis) => self.figure(Type::I64, offset_of!(State, group_count), axis),
            Builtin::GlobalOffset(axis) => self.figure(Type::I64, offset_of!(State, global_offset), axis),
            Builtin::Dimensions => self.figure(Type::I32, offset_of!(State, dimensions), 0),
            Builtin::LocalId(axis) => {
                let item = self.item();
                self.unravel(item, Builtin::LocalSize, axis)
            }
            Builtin::GroupId(axis) => {
                let first = self.figure(Type::I64, offset_of!(State, first_group), 0);
                let block = self.register("ctaid", i32::MAX as u32);
                let group = value!(self.text, "add {form} {first}, {block}");
                self.unravel(group, Builtin::GroupCount, axis)
            }
            Builtin::GlobalSize(axis) => {
                let [count, size] = [Builtin::GroupCount, Builtin::FullLocalSize].map(|part| self.id(part(axis)));
                let (whole, missing) = (value!(self.text, "mul {form} {count}, {size}"), self.missing(axis));
                value!(self.text, "sub {form} {whole}, {missing}")
            }
            Builtin::GlobalId(axis) => {
                let parts = [Builtin::GroupId, Builtin::FullLocalSize, Builtin::LocalId, Builtin::GlobalOffset];
                let [group, size, local, offset] = parts.map(|part| self.id(part(axis)));
                let first = value!(self.text, "mul {form} {group}, {size}");
                let first = value!(self.text, "add {form} {first}, {offset}");
                value!(self.text, "add {form} {first}, {local}")
            }
            Builtin::SubGroupMaxSize => lanes.to_string(),
            Builtin::SubGroupId | Builtin::SubGroupLocalId => {
                let (item, name) = (self.item(), if builtin == Builtin::SubGroupId { "udiv" } else { "urem" });
                value!(self.text, "{name} {form} {item}, {lanes}")
            }
            Builtin::SubGroupCount => {
                let items = self.items();
                let rounded = value!(self.text, "add {form} {items}, {}", lanes - 1);
                value!(self.text, "udiv {form} {rounded}, {lanes}")
            }
            Builtin::SubGroupSize => {
                let (item, items) = (self.item(), self.items());
                let first = value!(self.text, "and {form} {item}, -{lanes}");
                let left = value!(self.text, "sub {form} {items}, {first}");
                self.text.intrinsic("umin", form, &[left, lanes.to_string()])
            }
        }
    }
}
