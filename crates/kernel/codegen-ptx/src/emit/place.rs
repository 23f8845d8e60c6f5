//! Finds the bytes of an access on the device, and whether it may touch them.

use std::mem::offset_of;

use ir::{AccessId, Root, Symbol, Type, Value};
use llvm::{Form, value};

use super::doubts::Doubt;
use super::{Emitter, THREAD, call, frame};
use crate::abi::{self, View, Window};
use crate::codes::{self, Use};
use crate::{Bounds, Cells};

/// No instruction gains from more, and no memory is sure to have more than 64.
const WIDEST_ALIGNMENT: u32 = 16;

pub struct Place<'a> {
    pub by: Use<'a>,
    pub allowed: String,
    pub data: String,
    /// Whether there is one, and where.
    pub shadow: (String, String),
    pub subject: String,
    pub offset: String,
    pub bytes: String,
    pub align: u32,
    /// Whether it is known to be local or private memory.
    pub is_passing: bool,
}

/// The memory of a fixed root, from where the root points.
pub struct Memory {
    data: String,
    shadow: (String, String),
    cells: String,
    pub offset: String,
    pub size: String,
    pub subject: String,
}

impl<'a> Emitter<'a> {
    pub(super) fn use_of(&self, site: u32, id: AccessId, is_source: bool) -> Use<'a> {
        let (access, races) =
            (&self.module.prepared.accesses[id as usize], self.module.variant.accesses[id as usize].races);
        Use { site, id, access, class: codes::class_of(access), is_source, races }
    }

    pub(super) fn pointer_of(&mut self, root: Root) -> String {
        match root {
            Root::Argument(offset) => self.state(Type::I64, self.module.arguments_offset() + offset as usize),
            Root::Local(variable) | Root::Private(variable) => self.address_of(Symbol::Variable(variable)),
            Root::ArgumentBlock | Root::Unknown => self.address_of(Symbol::Arguments),
        }
    }

    /// `pointers` are the origin and the address.
    pub(super) fn place(
        &mut self,
        site: u32,
        id: AccessId,
        pointers: &[Value],
        bytes: &str,
        is_source: bool,
    ) -> Place<'a> {
        let (prepared, treatment) = (self.module.prepared, self.module.variant.accesses[id as usize]);
        let access = &prepared.accesses[id as usize];
        let by = self.use_of(site, id, is_source);
        let (origin, address, align) =
            (self.get(pointers[0]), self.get(pointers[1]), access.align.min(WIDEST_ALIGNMENT));
        let Some(root) = access.fixed_root().filter(|_| treatment.bounds != Bounds::LookedUp) else {
            return self.look_up(by, &origin, &address, bytes);
        };
        let Memory { data, shadow, offset, size, subject, .. } = self.memory_of(root);
        let step = value!(self.text, "sub i64 {address}, {origin}");
        let offset = value!(self.text, "add i64 {step}, {offset}");
        let mut allowed = "true".to_owned();
        if treatment.bounds == Bounds::Tested {
            let end = value!(self.text, "add i64 {size}, 1");
            let limit = value!(self.text, "call i64 @llvm.usub.sat(i64 {end}, i64 {bytes})");
            let inside = value!(self.text, "icmp ult i64 {offset}, {limit}");
            let misalignment = value!(self.text, "and i64 {step}, {}", access.align - 1);
            let aligned = value!(self.text, "icmp eq i64 {misalignment}, 0");
            allowed = self.text.both(&inside, &aligned);
            let (allowed, step, bytes) = (allowed.clone(), step.clone(), bytes.to_owned());
            self.doubt(Doubt { by, root, allowed, origin, step, bytes });
        }
        let (data, shadow) = (self.text.at(&data, &step), (shadow.0, self.text.at(&shadow.1, &step)));
        let is_passing = matches!(root, Root::Private(_)) || prepared.is_local(root);
        Place { by, allowed, data, shadow, subject, offset, bytes: bytes.into(), align, is_passing }
    }

    fn look_up(&mut self, by: Use<'a>, origin: &str, address: &str, bytes: &str) -> Place<'a> {
        let view = self.new_view();
        call!(self, "look_up"(ptr THREAD, ptr view, i64 by, i64 origin, i64 address, i64 bytes));
        let fields =
            [offset_of!(View, data), offset_of!(View, shadow), offset_of!(View, subject), offset_of!(View, offset)];
        let [data, shadow, subject, offset] = fields.map(|field| self.text.field("i64", &view, field));
        let keeps_shadows = self.module.variant.tracked_loads.is_some();
        let (allowed, has_shadow) =
            (self.is_set(&data), if keeps_shadows { self.is_set(&shadow) } else { "false".into() });
        let [data, shadow] = [data, shadow].map(|address| value!(self.text, "inttoptr i64 {address} to ptr"));
        let (bytes, align) = (bytes.into(), by.access.align.min(WIDEST_ALIGNMENT));
        Place { by, allowed, data, shadow: (has_shadow, shadow), subject, offset, bytes, align, is_passing: false }
    }

    fn new_view(&mut self) -> String {
        self.text.variable(format!("[{} x i8], align 8", size_of::<View>()))
    }

    /// For the device's routines.
    pub(super) fn view_of(&mut self, place: &Place) -> String {
        let (view, (has_shadow, shadow)) = (self.new_view(), &place.shadow);
        let shadow = value!(self.text, "select i1 {has_shadow}, ptr {shadow}, ptr null");
        let [data, shadow] = [&place.data, &shadow].map(|pointer| value!(self.text, "ptrtoint ptr {pointer} to i64"));
        for (field, value) in [
            (offset_of!(View, data), &data),
            (offset_of!(View, shadow), &shadow),
            (offset_of!(View, subject), &place.subject),
            (offset_of!(View, offset), &place.offset),
        ] {
            self.text.set_field(&format!("i64 {value}"), &view, field);
        }
        view
    }

    pub(super) fn memory_of(&mut self, root: Root) -> Memory {
        let (module, no_shadow) = (self.module, ("false".to_owned(), "null".to_owned()));
        if let Root::Private(variable) = root {
            return Memory {
                data: frame::data(variable),
                shadow: self.private_shadow(variable).map_or(no_shadow, |shadow| ("true".into(), shadow)),
                cells: "null".into(),
                offset: "0".into(),
                size: self.size_of(variable).to_string(),
                subject: frame::subject(variable).to_string(),
            };
        }
        let window =
            size_of::<abi::State>() + size_of::<Window>() * module.roots.partition_point(|other| *other < root);
        let mut field = |offset: usize| self.state(Type::I64, window + offset);
        let (mut data, shadow) = (field(offset_of!(Window, data)), field(offset_of!(Window, shadow)));
        let (offset, mut size) = (field(offset_of!(Window, offset)), field(offset_of!(Window, size)));
        let (subject, cells) = (field(offset_of!(Window, subject)), field(offset_of!(Window, cells)));
        // The kind of a subject is known here, and decides much in the routines.
        let number = value!(self.text, "and i64 {subject}, -4");
        let is_local = module.prepared.is_local(root);
        let subject =
            value!(self.text, "or i64 {number}, {}", if is_local { abi::LOCAL_SUBJECT } else { abi::GLOBAL_SUBJECT });
        if !is_local {
            let shadowed = module.variant.tracked_loads.is_some();
            let shadow = if shadowed { (self.is_set(&shadow), self.in_global(&shadow)) } else { no_shadow };
            return Memory {
                data: self.in_global(&data),
                shadow,
                cells: self.in_global(&cells),
                offset,
                size,
                subject,
            };
        }
        if let Some((variable, at)) = module.variant.local_offsets.iter().find(|(id, _)| root == Root::Local(*id)) {
            (data, size) = (at.to_string(), self.size_of(*variable).to_string());
        }
        let shadow = if module.variant.local_shadows { ("true".into(), self.in_shared(&shadow)) } else { no_shadow };
        Memory { data: self.in_shared(&data), shadow, cells: self.in_shared(&cells), offset: "0".into(), size, subject }
    }

    fn in_global(&mut self, address: &str) -> String {
        let pointer = value!(self.text, "inttoptr i64 {address} to ptr addrspace(1)");
        value!(self.text, "addrspacecast ptr addrspace(1) {pointer} to ptr")
    }

    /// The mask shows the alignment, so that neighbouring loads merge.
    fn in_shared(&mut self, offset: &str) -> String {
        let aligned = value!(self.text, "and i64 {offset}, {}", 0xff_ffc0);
        self.text.at("addrspacecast (ptr addrspace(3) @gg_shared to ptr)", aligned)
    }

    /// Shows an allowed access to the race detector and adds it to its footprint, if the launch wants that.
    pub(super) fn watch(&mut self, place: &Place, by: Use, hash: impl FnOnce(&mut Self) -> String) {
        let treatment = self.module.variant.accesses[by.id as usize];
        if let Some((Cells { shift, classes }, root)) = treatment.cells.zip(by.access.fixed_root()) {
            let (cells, hash) = (self.memory_of(root).cells, hash(self));
            for at in (0..by.access.bytes()).step_by(1 << shift) {
                let offset = value!(self.text, "add i64 {}, {at}", place.offset);
                call!(self, "watch_cell"(ptr THREAD, i64 by, i64 place.subject, ptr cells, i64 offset, i64 shift, i64 classes, i64 hash));
            }
        } else if by.races || treatment.footprint {
            let hash = if by.races { hash(self) } else { "0".into() };
            call!(self, "watch"(ptr THREAD, i64 by, i64 place.subject, i64 place.offset, i64 place.bytes, i64 hash));
        }
    }

    pub(super) fn mark_written(&mut self, place: &Place) {
        let (has_shadow, shadow) = &place.shadow;
        self.when(has_shadow, |emitter| match place.by.access.count {
            0 => emitter.set_bytes(shadow, place.align, "-1", &place.bytes),
            count => {
                let one = Form::scalar(place.by.access.element.as_int());
                emitter.write(
                    super::access::elements(one.ty, count),
                    shadow,
                    place,
                    &vec![one.constant(-1); count as usize],
                );
            }
        });
    }
}
