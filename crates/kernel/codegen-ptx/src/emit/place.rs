//! Finds the bytes of an access on the device, and whether it may touch them.

use std::mem::offset_of;

use ir::{AccessId, Root, Type};
use llvm::{Opcode, Value};

use super::emitter::{Deferred, Emitter, Odds, call};
use super::memory::{Memory, Shadow};
use crate::abi::View;
use crate::codes::{self, Use};
use crate::{Bounds, Cells};

/// No instruction gains from more, and no memory is sure to have more than 64.
const WIDEST_ALIGNMENT: u32 = 16;

/// Those of a [`View`], in the order of [`Place`].
const VIEW_FIELDS: [usize; 4] =
    [offset_of!(View, data), offset_of!(View, shadow), offset_of!(View, subject), offset_of!(View, offset)];

/// The bytes of one access. Only `by` and `allowed` mean anything if it is not allowed.
pub struct Place<'a> {
    pub by: Use<'a>,
    pub allowed: Value<'a>,
    pub data: Value<'a>,
    pub shadow: Shadow<'a>,
    pub subject: Value<'a>,
    pub offset: Value<'a>,
    pub bytes: Value<'a>,
    pub align: u32,
    /// If not, the access has been reported, and is made byte by byte.
    pub is_aligned: Value<'a>,
    /// Whether it is known to be local or private memory.
    pub is_passing: bool,
}

impl<'a> Emitter<'a> {
    pub(super) fn use_of(&self, site: u32, id: AccessId, is_source: bool) -> Use<'a> {
        let (access, races) =
            (&self.unit.prepared.accesses[id as usize], self.unit.variant.accesses[id as usize].races);
        Use { site, id, access, class: codes::class_of(access), is_source, races }
    }

    /// The place of a load, a store or an atomic.
    pub(super) fn place_of(&mut self, site: u32, id: AccessId, pointers: &[ir::Value]) -> Place<'a> {
        let by = self.use_of(site, id, false);
        self.place(by, pointers, self.b.i64(by.access.bytes()))
    }

    /// `pointers` are the origin and the address.
    pub(super) fn place(&mut self, by: Use<'a>, pointers: &[ir::Value], bytes: Value<'a>) -> Place<'a> {
        let (b, bounds) = (self.b, self.unit.variant.accesses[by.id as usize].bounds);
        let (origin, address) = (self.get(pointers[0]), self.get(pointers[1]));
        let Some(root) = by.access.fixed_root().filter(|_| bounds != Bounds::LookedUp) else {
            return self.look_up(by, origin, address, bytes);
        };
        let Memory { data, shadow, offset, size, subject, .. } = self.memory_of(root);
        let step = b.sub(address, origin);
        let (offset, mut allowed, mut is_aligned) = (b.add(step, offset), b.bool(true), b.bool(true));
        if bounds == Bounds::Tested {
            let inside = b.ult(offset, b.lanewise("usub.sat", &[b.add(size, 1), bytes]));
            is_aligned = self.is_multiple(step, by.access.align);
            let faultless = b.both(inside, is_aligned);
            self.defer(Deferred { by, root, allowed: faultless, origin, step, bytes });
            allowed = if by.access.atomic_scope().is_some() { faultless } else { inside };
        }
        let (data, shadow) = (b.at(data, step), Shadow { start: b.at(shadow.start, step), ..shadow });
        let is_passing = matches!(root, Root::Private(_)) || self.unit.prepared.is_local(root);
        Place {
            by,
            allowed,
            data,
            shadow,
            subject,
            offset,
            bytes,
            align: by.access.align.min(WIDEST_ALIGNMENT),
            is_aligned,
            is_passing,
        }
    }

    fn is_multiple(&self, number: Value<'a>, align: u32) -> Value<'a> {
        if align == 1 { self.b.bool(true) } else { self.b.eq(self.b.and(number, align - 1), 0) }
    }

    /// Builds what touches the bytes of a place, for the alignment that it turns out to have.
    pub(super) fn by_alignment(&mut self, is_aligned: Value<'a>, align: u32, touch: impl Fn(&mut Self, u32)) {
        self.either(is_aligned, Odds::Likely, |emitter| touch(emitter, align), |emitter| touch(emitter, 1));
    }

    fn look_up(&self, by: Use<'a>, origin: Value<'a>, address: Value<'a>, bytes: Value<'a>) -> Place<'a> {
        let (b, view) = (self.b, self.new_view());
        call!(self, look_up(self.thread, view, by.code(), origin, address, bytes));
        let [data, shadow, subject, offset] = VIEW_FIELDS.map(|field| b.field(b.number(Type::I64), view, field));
        let allowed = b.ne(data, 0);
        let exists = if self.unit.variant.tracked_loads.is_some() { b.ne(shadow, 0) } else { b.bool(false) };
        let [data, start] = [data, shadow].map(|address| b.cast(Opcode::LLVMIntToPtr, address, b.pointer()));
        let (align, is_aligned) = (by.access.align.min(WIDEST_ALIGNMENT), self.is_multiple(address, by.access.align));
        let shadow = Shadow { exists, start };
        Place { by, allowed, data, shadow, subject, offset, bytes, align, is_aligned, is_passing: false }
    }

    fn new_view(&self) -> Value<'a> {
        self.b.reserve(size_of::<View>() as u64, 8)
    }

    /// For the device's routines.
    pub(super) fn view_of(&self, place: &Place<'a>) -> Value<'a> {
        let (b, view) = (self.b, self.new_view());
        let shadow = b.select(place.shadow.exists, place.shadow.start, 0);
        let [data, shadow] =
            [place.data, shadow].map(|pointer| b.cast(Opcode::LLVMPtrToInt, pointer, b.number(Type::I64)));
        for (value, field) in [data, shadow, place.subject, place.offset].into_iter().zip(VIEW_FIELDS) {
            b.set_field(value, view, field);
        }
        view
    }

    /// Shows an allowed access to the race detector and adds it to its footprint, if the launch wants that.
    ///
    /// `hash` stands for the value that it writes. A misaligned access would share cells with its neighbours, so it is
    /// left out.
    pub(super) fn watch(&mut self, place: &Place<'a>, by: Use, hash: impl FnOnce(&Self) -> Value<'a>) {
        let treatment = self.unit.variant.accesses[by.id as usize];
        if by.races || treatment.footprint || treatment.cells.is_some() {
            self.usually(place.is_aligned, |emitter| emitter.watch_aligned(place, by, || hash(emitter)));
        }
    }

    fn watch_aligned(&self, place: &Place<'a>, by: Use, hash: impl FnOnce() -> Value<'a>) {
        let treatment = self.unit.variant.accesses[by.id as usize];
        if let Some((Cells { shift, classes }, root)) = treatment.cells.zip(by.access.fixed_root()) {
            let (cells, hash) = (self.memory_of(root).cells, hash());
            for at in (0..by.access.bytes()).step_by(1 << shift) {
                let offset = self.b.add(place.offset, at);
                call!(self, watch_cell(self.thread, by.code(), place.subject, cells, offset, shift, classes, hash));
            }
        } else if by.races || treatment.footprint {
            let hash = if by.races { hash() } else { self.b.i64(0) };
            call!(self, watch(self.thread, by.code(), place.subject, place.offset, place.bytes, hash));
        }
    }

    /// As [`Emitter::watch`], for an access whose value does not matter.
    pub(super) fn watch_unhashed(&mut self, place: &Place<'a>, by: Use) {
        self.watch(place, by, |emitter| emitter.b.i64(0));
    }
}
