//! Loads, stores, copies and fills, with their shadows. A refused load gives zeros.

use ir::{AccessId, Root, Type, Value};
use llvm::{Form, effect, value};

use super::place::Place;
use super::{Emitter, LIKELY, THREAD, call};

pub fn elements(ty: Type, count: u32) -> Form {
    Form { ty, lanes: Some(count).filter(|count| *count > 1) }
}

impl<'a> Emitter<'a> {
    pub(super) fn place_of(&mut self, site: u32, id: AccessId, pointers: &[Value]) -> Place<'a> {
        self.place(site, id, pointers, &self.module.prepared.accesses[id as usize].bytes().to_string(), false)
    }

    fn read(&mut self, form: Form, pointer: &str, place: &Place, metadata: &str) -> Vec<String> {
        let volatile = if place.by.access.may_spin { " volatile" } else { "" };
        if let Some(candidates) = self.candidates(place, pointer) {
            let choose = |other: String, (pointer, is_it): &(String, String)| {
                let own = value!(self.text, "load {form}, ptr {pointer}");
                let own = value!(self.text, "freeze {form} {own}");
                value!(self.text, "select i1 {is_it}, {form} {own}, {form} {other}")
            };
            return vec![candidates.iter().fold("zeroinitializer".into(), choose)];
        }
        let mut all = value!(self.text, "load{volatile} {form}, ptr {pointer}, align {}{metadata}", place.align);
        if place.by.access.roots.iter().any(|root| matches!(root, Root::Private(_))) {
            // To LLVM, what was never written is undefined.
            all = value!(self.text, "freeze {form} {all}");
        }
        let Some(count) = form.lanes else { return vec![all] };
        (0..count).map(|element| value!(self.text, "extractelement {form} {all}, i32 {element}")).collect()
    }

    pub(super) fn write(&mut self, form: Form, pointer: &str, place: &Place, values: &[String]) {
        if let Some(candidates) = self.candidates(place, pointer) {
            for (pointer, is_it) in candidates {
                let old = value!(self.text, "load {form}, ptr {pointer}");
                let new = value!(self.text, "select i1 {is_it}, {form} {}, {form} {old}", values[0]);
                effect!(self.text, "store {form} {new}, ptr {pointer}");
            }
            return;
        }
        let insert = |all: String, (element, own): (usize, &String)| match form.lanes {
            Some(_) => value!(self.text, "insertelement {form} {all}, {} {own}, i32 {element}", Form::scalar(form.ty)),
            None => own.clone(),
        };
        let all = values.iter().enumerate().fold("poison".to_owned(), insert);
        effect!(self.text, "store {form} {all}, ptr {pointer}, align {}", place.align);
    }

    pub(super) fn load(&mut self, site: u32, id: AccessId, operands: &[Value], results: &[Value]) {
        let place = self.place_of(site, id, operands);
        let (access, is_constant) = (place.by.access, self.module.variant.accesses[id as usize].constant);
        let (values, marks) = results.split_at(access.count as usize);
        self.zero(results);
        let load = |emitter: &mut Self| {
            emitter.watch(&place, place.by, |_| "0".into());
            let metadata = if is_constant { ", !invariant.load !0" } else { "" };
            let loaded = emitter.read(elements(access.element, access.count), &place.data, &place, metadata);
            values.iter().zip(&loaded).for_each(|(value, loaded)| emitter.set(*value, loaded));
            if !marks.is_empty() {
                emitter.when(&place.shadow.0, |emitter| emitter.load_marks(&place, marks));
            }
        };
        self.either(&place.allowed, LIKELY, load, |_| {});
    }

    /// `marks` are the bits of each element, then whether it has any, then whether they are computed.
    fn load_marks(&mut self, place: &Place, marks: &[Value]) {
        let (ty, count) = (place.by.access.element.as_int(), marks.len() / 3);
        let (one, shadows) = (Form::scalar(ty), self.read(elements(ty, count as u32), &place.shadow.1, place, ""));
        let common = shadows.iter().fold("-1".to_owned(), |all, own| value!(self.text, "and {one} {all}, {own}"));
        let written = value!(self.text, "icmp eq {one} {common}, -1");
        self.unless(&written, |emitter| {
            let mut first = "0".to_owned();
            for (element, shadow) in shadows.iter().enumerate().rev() {
                let (unwritten, shadow) = (value!(emitter.text, "xor {one} {shadow}, -1"), emitter.widen(ty, shadow));
                let computed = call!(emitter, "computed_bytes"(i64 place.subject, i64 shadow) -> i64);
                let unwritten = emitter.widen(ty, &unwritten);
                let bits = value!(emitter.text, "or i64 {unwritten}, {computed}");
                let (any, computed) = (emitter.is_set(&bits), emitter.is_set(&computed));
                emitter.set_word(marks[element], &bits);
                emitter.set(marks[count + element], &any);
                emitter.set(marks[2 * count + element], &computed);
                first = value!(emitter.text, "select i1 {any}, i64 {}, i64 {first}", element as u32 * ty.bytes());
            }
            let offset = value!(emitter.text, "add i64 {}, {first}", place.offset);
            call!(emitter, "read_unwritten"(ptr THREAD, i64 place.by, i64 place.subject, i64 offset));
        });
    }

    pub(super) fn store(&mut self, site: u32, id: AccessId, operands: &[Value]) {
        let place = self.place_of(site, id, operands);
        let access = place.by.access;
        let (values, marks) = operands[2..].split_at(access.count as usize);
        let store = |emitter: &mut Self| {
            emitter.watch(&place, place.by, |emitter| emitter.hash(values));
            let values: Vec<String> = values.iter().map(|value| emitter.get(*value)).collect();
            emitter.write(elements(access.element, access.count), &place.data, &place, &values);
            let Some((any, marks)) = marks.split_last() else { return emitter.mark_written(&place) };
            let any = emitter.get(*any);
            let written = value!(emitter.text, "xor i1 {any}, true");
            emitter.either(
                &written,
                LIKELY,
                |emitter| emitter.mark_written(&place),
                |emitter| emitter.store_marks(&place, marks),
            );
        };
        self.either(&place.allowed, LIKELY, store, |_| {});
    }

    fn hash(&mut self, values: &[Value]) -> String {
        values.iter().fold("0".into(), |hash, value| {
            let word = self.word(*value);
            call!(self, "hash"(i64 hash, i64 word) -> i64)
        })
    }

    /// `marks` are the bits of each element, then whether they are computed.
    fn store_marks(&mut self, place: &Place, marks: &[Value]) {
        let (ty, count) = (place.by.access.element.as_int(), marks.len() / 2);
        let mut of_element = |element: usize| {
            // The fourth element may be the padding of a vector of three, which optimised code computes on.
            let is_padding = count == 4 && element == 3;
            (self.word(marks[element]), if is_padding { "0".into() } else { self.word(marks[count + element]) })
        };
        let elements_marks: Vec<(String, String)> = (0..count).map(&mut of_element).collect();
        if !place.is_passing {
            let view = self.view_of(place);
            for ((bits, computed), at) in elements_marks.iter().zip((0..).step_by(ty.bytes() as usize)) {
                call!(self, "store_marks"(ptr THREAD, i64 place.by, ptr view, i64 at, i64 ty.bytes(), i64 bits, i64 computed));
            }
            return;
        }
        // No routine gets the address of a private variable, which can then live in registers.
        self.when(&place.shadow.0, |emitter| {
            let shadow = |(bits, computed): &(String, String)| {
                let word = call!(emitter, "marks"(i64 bits, i64 computed) -> i64);
                emitter.text.cast(ir::Cast::Truncate, Form::scalar(Type::I64), &word, Form::scalar(ty))
            };
            let shadows: Vec<String> = elements_marks.iter().map(shadow).collect();
            emitter.write(elements(ty, count as u32), &place.shadow.1, place, &shadows);
            call!(emitter, "carried"(ptr THREAD, i64 place.by, i64 place.subject));
        });
    }

    /// Nothing is wrong with an access of no bytes.
    fn with_length(&mut self, length: Value, then: impl FnOnce(&mut Self, &str)) {
        self.report_doubts();
        let bytes = self.word(length);
        let any = self.is_set(&bytes);
        self.when(&any, |emitter| {
            then(emitter, &bytes);
            emitter.report_doubts();
        });
    }

    fn set_all(&mut self, place: &Place, byte: &str) {
        self.set_bytes(&place.data, place.align, byte, &place.bytes);
        self.mark_written(place);
    }

    pub(super) fn fill(&mut self, site: u32, id: AccessId, operands: &[Value]) {
        self.with_length(operands[3], |emitter, bytes| {
            let place = emitter.place(site, id, operands, bytes, false);
            emitter.when(&place.allowed, |emitter| {
                emitter.watch(&place, place.by, |emitter| emitter.hash(&operands[2..3]));
                let byte = emitter.get(operands[2]);
                emitter.set_all(&place, &byte);
            });
        });
    }

    pub(super) fn copy(&mut self, site: u32, to: AccessId, from: AccessId, operands: &[Value]) {
        self.with_length(operands[4], |emitter, bytes| {
            let source = emitter.place(site, from, &operands[2..], bytes, true);
            let target = emitter.place(site, to, operands, bytes, false);
            emitter.when(&source.allowed, |emitter| emitter.watch(&source, source.by, |_| "0".into()));
            emitter.when(&target.allowed, |emitter| {
                let copy = |emitter: &mut Self| emitter.move_bytes(&target, &source);
                emitter.either(&source.allowed, LIKELY, copy, |emitter| emitter.set_all(&target, "0"));
            });
        });
    }

    fn move_bytes(&mut self, target: &Place, source: &Place) {
        let bytes = &target.bytes;
        self.watch(target, target.by, |emitter| call!(emitter, "hash_bytes"(ptr source.data, i64 bytes) -> i64));
        let [to, from] = [target, source].map(|place| format!("ptr align {} {}", place.align, place.data));
        effect!(self.text, "call void @llvm.memmove({to}, {from}, i64 {bytes}, i1 false)");
        let copy_marks = |emitter: &mut Self| {
            let (to, from) = (emitter.view_of(target), emitter.view_of(source));
            call!(emitter, "copy_marks"(ptr THREAD, i64 target.by, i64 source.by, ptr to, ptr from, i64 bytes));
        };
        self.either(&source.shadow.0, "", copy_marks, |emitter| emitter.mark_written(target));
    }
}
