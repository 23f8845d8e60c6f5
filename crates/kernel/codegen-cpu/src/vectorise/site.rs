//! Hands sites to the engine, by a call or by suspending the gang.

use std::mem::offset_of;

use ir::{Cast, Scope, SiteKind, Type, Value};
use llvm::{Form, effect, value};

use super::Emitter;
use crate::abi::{self, Context, Gang, Group};

/// How far the vector of an address is computed again for the engine.
pub const FRESH_DEPTH: u32 = 8;

impl Emitter<'_> {
    pub(super) fn site(&mut self, id: u32, operands: &[Value], results: &[Value]) {
        let (site, mask) = (&self.module.sites[id as usize], self.mask.clone());
        match site.kind {
            SiteKind::Load(access) | SiteKind::Store(access) => return self.access(id, access, operands, results),
            SiteKind::Atomic(access) if self.is_inline_atomic(access, operands[1]) => {
                self.atomic(id, access, operands);
            }
            SiteKind::Declare(_) if !self.module.keeps_shadows => {}
            SiteKind::Probe { .. } | SiteKind::Unwritten(_) => {
                let (lanes, bits) = (self.mask_form(), self.bits(operands[0]));
                let faulty = value!(self.text, "and {lanes} {bits}, {mask}");
                let fine = value!(self.text, "icmp eq {lanes} {faulty}, 0");
                let (hit, done) = (self.text.new_label(), self.text.new_label());
                self.text.expect(&fine, &hit);
                self.text.jump(&done);
                self.text.label(&hit);
                self.fill_slots(operands, 1, 0);
                self.visit(id, &faulty);
                self.text.jump(&done);
                self.text.label(&done);
            }
            SiteKind::Loop => {
                let attention = self.text.fixed_field("ptr", "%group", offset_of!(Group, attention));
                let wanted = value!(self.text, "load atomic i8, ptr {attention} monotonic, align 1");
                let fine = value!(self.text, "icmp eq i8 {wanted}, 0");
                self.visit_unless(&fine, id, &mask);
            }
            SiteKind::Collective { kind, group, .. } if self.lanes > 1 => {
                return self.collective(id, kind, group, operands, results);
            }
            SiteKind::Barrier { group: Scope::SubGroup, .. } if self.holds_a_sub_group() => {
                let (unseen, full) = (self.is_unwatched(), self.is_full());
                let fine = self.text.both(&unseen, &full);
                self.visit_unless(&fine, id, &mask);
            }
            _ if site.kind.gathers() == Some(Scope::WorkGroup) && !self.is_for_debugger() => {
                self.fill_slots(operands, 0, results.len());
                self.wait_at(id);
            }
            _ => {
                self.fill_slots(operands, 0, results.len());
                self.visit(id, &mask);
            }
        }
        for (position, result) in results.iter().enumerate() {
            let value = self.read_slot(operands.len() + position, *result);
            self.hold(*result, value);
        }
    }

    /// Suspends at a site whose slots are filled.
    pub(super) fn wait_at(&mut self, id: u32) {
        let mask = self.mask_word(&self.mask.clone());
        self.text.set_field(&format!("i32 {mask}"), "%gang", offset_of!(Gang, mask));
        self.text.set_field("ptr %slots", "%gang", offset_of!(Gang, slots));
        self.suspend(id);
    }

    pub(super) fn visit_unless(&mut self, fine: &str, id: u32, mask: &str) {
        let (visit, done) = (self.text.new_label(), self.text.new_label());
        self.text.expect(fine, &visit);
        self.text.jump(&done);
        self.text.label(&visit);
        self.visit(id, mask);
        self.text.jump(&done);
        self.text.label(&done);
    }

    pub(super) fn visit(&mut self, id: u32, mask: &str) {
        let mask = self.mask_word(mask);
        effect!(self.text, "call void @{}(ptr %gang, i32 {}, i32 {mask}, ptr %slots)", abi::SITE_SYMBOL, id as i32);
    }

    pub(super) fn mask_word(&mut self, mask: &str) -> String {
        self.text.cast(Cast::ZeroExtend, self.mask_form(), mask, Form::scalar(Type::I32))
    }

    pub(super) fn slot(&mut self, number: usize) -> String {
        self.slots = self.slots.max(number + 1);
        format!("%slot{number}")
    }

    /// Leaves out the first `skipped` operands.
    pub(super) fn fill_slots(&mut self, operands: &[Value], skipped: usize, results: usize) {
        self.slots = self.slots.max(operands.len() + results);
        for (number, &operand) in operands.iter().enumerate().skip(skipped) {
            let slot = self.slot(number);
            if self.ty(operand) == Type::BOOL {
                let bits = self.bits(operand);
                let word = self.mask_word(&bits);
                effect!(self.text, "store i32 {word}, ptr {slot}");
            } else {
                let vector = self.fresh_vector(operand, FRESH_DEPTH);
                effect!(self.text, "store {} {vector}, ptr {slot}, align 8", self.wide(self.ty(operand)));
            }
        }
    }

    /// A result in its [`Emitter::form`]. A uniform one is taken from the first running lane.
    pub(super) fn read_slot(&mut self, number: usize, result: Value) -> String {
        let (slot, form) = (self.slot(number), self.form(result));
        let lane = self.shapes[result].is_uniform().then(|| self.first_running_lane());
        if self.ty(result) == Type::BOOL {
            let word = value!(self.text, "load i32, ptr {slot}");
            let word = value!(self.text, "lshr i32 {word}, {}", lane.as_deref().unwrap_or("0"));
            return self.text.cast(Cast::Truncate, Form::scalar(Type::I32), &word, form);
        }
        let pointer = lane.map(|lane| value!(self.text, "getelementptr {form}, ptr {slot}, i32 {lane}"));
        value!(self.text, "load {form}, ptr {}, align 1", pointer.unwrap_or(slot))
    }

    /// Switches to the gang's `next` context. Declaring every register lost makes LLVM save just what is live.
    pub(super) fn suspend(&mut self, site: u32) {
        self.text.set_field(&format!("i32 {}", site as i32), "%gang", offset_of!(Gang, site));
        let (rsp, rbp) = (offset_of!(Context, rsp), offset_of!(Context, rbp));
        let (rbx, rip, next) = (offset_of!(Context, rbx), offset_of!(Context, rip), offset_of!(Gang, next));
        let code = format!(
            "leaq 1f(%rip), %rax; movq %rax, {rip}(%rdi); movq %rsp, {rsp}(%rdi); movq %rbp, {rbp}(%rdi); \
             movq %rbx, {rbx}(%rdi); movq {next}(%rdi), %rdi; movq {rsp}(%rdi), %rsp; movq {rbp}(%rdi), %rbp; \
             movq {rbx}(%rdi), %rbx; jmpq *{rip}(%rdi); 1:"
        );
        let general = ["rax", "rcx", "rdx", "rsi", "memory", "flags", "dirflag", "fpsr"].map(String::from).into_iter();
        let numbered = |prefix: &'static str, range: std::ops::Range<u32>| range.map(move |n| format!("{prefix}{n}"));
        let (vectors, masks) = if self.module.target.vector_bits == 512 { (32, 8) } else { (16, 0) };
        let lost =
            general.chain(numbered("r", 8..16)).chain(numbered("xmm", 0..vectors)).chain(numbered("k", 0..masks));
        let lost: String = lost.map(|register| format!(",~{{{register}}}")).collect();
        value!(self.text, "call ptr asm sideeffect \"{code}\", \"={{rdi}},0{lost}\"(ptr %gang)");
    }
}
