//! Where the memory of a root is, if that is known before the launch.

use std::mem::offset_of;

use ir::{Root, Symbol, Type};
use llvm::{Opcode, Value};

use super::emitter::{Emitter, GLOBAL_SPACE};
use super::frame;
use crate::abi::{self, Window};

/// The written bits of some memory.
#[derive(Clone, Copy)]
pub struct Shadow<'a> {
    pub exists: Value<'a>,
    pub start: Value<'a>,
}

/// The memory of a fixed root, from where the root points.
pub struct Memory<'a> {
    pub data: Value<'a>,
    pub shadow: Shadow<'a>,
    pub cells: Value<'a>,
    /// From the start of the memory.
    pub offset: Value<'a>,
    pub size: Value<'a>,
    pub subject: Value<'a>,
}

impl<'a> Emitter<'a> {
    /// The address that the program knows a root by.
    pub(super) fn pointer_of(&self, root: Root) -> Value<'a> {
        match root {
            Root::Argument(offset) => self.state(Type::I64, self.unit.arguments_offset + offset as usize),
            Root::Local(variable) | Root::Private(variable) => self.address_of(Symbol::Variable(variable)),
            Root::ArgumentBlock | Root::Unknown => self.address_of(Symbol::Arguments),
        }
    }

    /// One that certainly exists, or certainly does not.
    fn shadow(&self, start: Option<Value<'a>>) -> Shadow<'a> {
        Shadow { exists: self.b.bool(start.is_some()), start: start.unwrap_or(self.b.pointer().zero()) }
    }

    pub(super) fn memory_of(&self, root: Root) -> Memory<'a> {
        let (b, unit) = (self.b, self.unit);
        if let Root::Private(variable) = root {
            let private = self.private(variable);
            return Memory {
                data: private.data,
                shadow: self.shadow(private.shadow),
                cells: b.pointer().zero(),
                offset: b.i64(0),
                size: b.i64(self.size_of(variable)),
                subject: b.i64(frame::subject(variable)),
            };
        }
        let window = size_of::<abi::State>() + size_of::<Window>() * unit.roots.partition_point(|other| *other < root);
        let field = |offset: usize| self.state(Type::I64, window + offset);
        let (mut data, shadow) = (field(offset_of!(Window, data)), field(offset_of!(Window, shadow)));
        let (offset, mut size) = (field(offset_of!(Window, offset)), field(offset_of!(Window, size)));
        let (subject, cells) = (field(offset_of!(Window, subject)), field(offset_of!(Window, cells)));
        // The kind of a subject is known here, and decides much in the routines.
        let is_local = unit.prepared.is_local(root);
        let subject = b.or(b.and(subject, -4), if is_local { abi::LOCAL_SUBJECT } else { abi::GLOBAL_SUBJECT });
        if !is_local {
            let shadow = match unit.variant.tracked_loads {
                Some(_) => Shadow { exists: b.ne(shadow, 0), start: self.in_global(shadow) },
                None => self.shadow(None),
            };
            return Memory { data: self.in_global(data), shadow, cells: self.in_global(cells), offset, size, subject };
        }
        if let Some(&(variable, at)) = unit.variant.local_offsets.iter().find(|(id, _)| root == Root::Local(*id)) {
            (data, size) = (b.i64(at), b.i64(self.size_of(variable)));
        }
        let shadow = self.shadow(unit.variant.local_shadows.then(|| self.in_shared(shadow)));
        Memory { data: self.in_shared(data), shadow, cells: self.in_shared(cells), offset: b.i64(0), size, subject }
    }

    fn generic(&self, pointer: Value<'a>) -> Value<'a> {
        self.b.cast(Opcode::LLVMAddrSpaceCast, pointer, self.b.pointer())
    }

    fn in_global(&self, address: Value<'a>) -> Value<'a> {
        self.generic(self.b.cast(Opcode::LLVMIntToPtr, address, self.unit.module.pointer_type_in(GLOBAL_SPACE)))
    }

    /// The mask shows the alignment, so that neighbouring loads merge.
    fn in_shared(&self, offset: Value<'a>) -> Value<'a> {
        self.b.at(self.generic(self.unit.shared), self.b.and(offset, 0xff_ffc0))
    }
}
