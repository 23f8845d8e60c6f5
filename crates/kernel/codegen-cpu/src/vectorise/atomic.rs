//! Atomic updates of scattered addresses, as in a histogram. The engine does all other atomics: it combines those of
//! one address, and lets a gang yield that may be waiting.

use ir::{AccessId, AccessKind, AtomicKind, Cast, Combine, Root, Type, Value};
use llvm::{Form, atomic_update, effect, value};

use super::Emitter;

impl Emitter<'_> {
    fn update_of(&self, id: AccessId) -> Option<(Combine, &'static str)> {
        let access = &self.module.prepared.accesses[id as usize];
        let AccessKind::Atomic { kind: AtomicKind::Update(combine), .. } = access.kind else { return None };
        Some((combine, atomic_update(combine, access.element)?))
    }

    pub(super) fn is_inline_atomic(&self, id: AccessId, address: Value) -> bool {
        let access = &self.module.prepared.accesses[id as usize];
        let shared = matches!(access.fixed_root(), Some(Root::Argument(_) | Root::Local(_)));
        shared && !access.may_spin && self.update_of(id).is_some() && !self.shapes[address].is_uniform()
    }

    /// Leaves the old values in the result's slot. From the first lane that needs it on, the engine takes over.
    pub(super) fn atomic(&mut self, site: u32, id: AccessId, operands: &[Value]) {
        let access = &self.module.prepared.accesses[id as usize];
        let Some((combine, name)) = self.update_of(id) else { return };
        let (slow, done, left) = (self.text.new_label(), self.text.new_label(), self.text.variable(self.mask_form()));
        let (one, bits) = (Form::scalar(access.element), Form::scalar(access.element.as_int()));
        effect!(self.text, "store {} {}, ptr {left}", self.mask_form(), self.mask);
        self.fill_slots(operands, 2, 1);
        let (values, results) = (self.slot(2), self.slot(3));
        let window = self.window(id, access, operands[0], &slow);
        let location = self.locate_each(&window, access, operands[1], &slow);
        self.for_each_lane(&location, |emitter, lane| {
            if emitter.module.keeps_shadows {
                let mask = emitter.text.cast(Cast::Truncate, Form::scalar(Type::I32), &lane.left, emitter.mask_form());
                effect!(emitter.text, "store {} {mask}, ptr {left}", emitter.mask_form());
                emitter.if_shadowed(&window, |emitter| {
                    let shadow = emitter.text.at(&window.shadow, &lane.offset);
                    let shadow = emitter.text.field(bits, &shadow, 0);
                    let written = value!(emitter.text, "icmp eq {bits} {shadow}, -1");
                    emitter.text.expect(&written, &slow);
                });
            }
            let text = &mut emitter.text;
            let (target, operand) = (text.at(&window.data, &lane.offset), text.element(one, &values, &lane.number));
            let old = if window.exclusive {
                let old = text.field(one, &target, 0);
                let new = text.combine(combine, one, &old, &operand);
                text.set_field(&format!("{one} {new}"), &target, 0);
                old
            } else {
                value!(text, "atomicrmw {name} ptr {target}, {one} {operand} seq_cst")
            };
            let result = value!(text, "getelementptr {one}, ptr {results}, i32 {}", lane.number);
            effect!(text, "store {one} {old}, ptr {result}");
        });
        self.text.jump(&done);
        self.text.label(&slow);
        self.hand_over_address(access, operands);
        let mask = value!(self.text, "load {}, ptr {left}", self.mask_form());
        self.visit(site, &mask);
        self.text.jump(&done);
        self.text.label(&done);
    }
}
