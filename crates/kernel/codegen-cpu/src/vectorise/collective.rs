//! Group algorithms. A gang that is a whole sub-group does that group's by itself. For a work-group's reductions and
//! scans it combines its own lanes, and the engine combines one value from each gang.

use std::mem::offset_of;

use ir::{Cast, CollectiveKind, Combine, Scope, Type, Value};
use llvm::{Form, effect, value};

use super::Emitter;
use crate::abi::Group;

impl Emitter<'_> {
    pub(super) fn holds_a_sub_group(&self) -> bool {
        self.lanes == self.module.layout.sub_group_size
    }

    pub(super) fn is_unwatched(&mut self) -> String {
        let watched = self.text.field("i32", "%group", offset_of!(Group, watched));
        value!(self.text, "icmp eq i32 {watched}, 0")
    }

    pub(super) fn collective(
        &mut self,
        id: u32,
        kind: CollectiveKind,
        group: Scope,
        operands: &[Value],
        results: &[Value],
    ) {
        let values = match (group, kind) {
            (Scope::SubGroup, _) => self.of_sub_group(id, kind, operands, results),
            (
                _,
                CollectiveKind::Reduce(operation)
                | CollectiveKind::InclusiveScan(operation)
                | CollectiveKind::ExclusiveScan(operation),
            ) => self.folded(id, kind, operation, operands, results),
            _ => {
                self.fill_slots(operands, 0, results.len());
                self.wait_at(id);
                self.results(operands, results)
            }
        };
        results.iter().zip(values).for_each(|(result, value)| self.hold(*result, value));
    }

    fn results(&mut self, operands: &[Value], results: &[Value]) -> Vec<String> {
        results
            .iter()
            .enumerate()
            .map(|(position, result)| self.read_slot(operands.len() + position, *result))
            .collect()
    }

    fn folded(
        &mut self,
        id: u32,
        kind: CollectiveKind,
        operation: Combine,
        operands: &[Value],
        results: &[Value],
    ) -> Vec<String> {
        let mut parts = Vec::new();
        for (slot, operation) in [(0, operation), (2, Combine::Or)].into_iter().take(results.len()) {
            let (form, vector) = (self.wide(self.ty(operands[slot])), self.vector(operands[slot]));
            let running = self.expand(&self.mask.clone());
            let identity = form.constant(ir::identity(operation, form.ty) as i64);
            let own =
                value!(self.text, "select {} {running}, {form} {vector}, {form} {identity}", form.with(Type::BOOL));
            let (total, pointer) = (self.reduce(operation, form, &own, self.lanes), self.slot(slot));
            effect!(self.text, "store {form} {total}, ptr {pointer}, align 8");
            parts.push((operation, form, own));
        }
        self.slot(operands.len() + results.len());
        self.wait_at(id);
        if let CollectiveKind::Reduce(_) = kind {
            return self.results(operands, results);
        }
        let finish = |(position, (operation, form, own)): (usize, (Combine, Form, String))| {
            let (slot, lane) = (self.slot(operands.len() + position), self.first_running_lane());
            let before = self.text.element(Form::scalar(form.ty), &slot, &lane);
            let (before, within) = (self.text.splat(form, &before), self.scan(kind, operation, form, &own));
            self.text.combine(operation, form, &before, &within)
        };
        parts.into_iter().enumerate().map(finish).collect()
    }

    pub(super) fn first_running_lane(&mut self) -> String {
        let mask = self.mask_word(&self.mask.clone());
        value!(self.text, "call i32 @llvm.cttz(i32 {mask}, i1 true)")
    }

    fn of_sub_group(&mut self, id: u32, kind: CollectiveKind, operands: &[Value], results: &[Value]) -> Vec<String> {
        let (engine, done) = (self.text.new_label(), self.text.new_label());
        let variables: Vec<String> = results.iter().map(|result| self.text.variable(self.form(*result))).collect();
        let keep = |emitter: &mut Self, values: Vec<String>| {
            for ((result, variable), value) in results.iter().zip(&variables).zip(values) {
                effect!(emitter.text, "store {} {value}, ptr {variable}", emitter.form(*result));
            }
            emitter.text.jump(&done);
        };
        if self.holds_a_sub_group() {
            let full = self.is_full();
            self.text.expect(&full, &engine);
            if let Some(&unwritten) = operands.get(2) {
                let (form, bits) = (self.wide(self.ty(unwritten)), self.vector(unwritten));
                let any = value!(self.text, "call {} @llvm.vector.reduce.or({form} {bits})", Form::scalar(form.ty));
                let written = value!(self.text, "icmp eq {} {any}, 0", Form::scalar(form.ty));
                self.text.expect(&written, &engine);
            }
            let (value, unwatched) = (self.within_gang(kind, operands, results[0]), self.is_unwatched());
            self.visit_unless(&unwatched, id, "0");
            keep(self, vec![value, "zeroinitializer".into()]);
        } else {
            self.text.jump(&engine);
        }
        self.text.label(&engine);
        self.fill_slots(operands, 0, results.len());
        self.visit(id, &self.mask.clone());
        let values = self.results(operands, results);
        keep(self, values);
        self.text.label(&done);
        results
            .iter()
            .zip(&variables)
            .map(|(result, variable)| value!(self.text, "load {}, ptr {variable}", self.form(*result)))
            .collect()
    }

    fn within_gang(&mut self, kind: CollectiveKind, operands: &[Value], result: Value) -> String {
        let (form, vector) = (self.wide(self.ty(operands[0])), self.vector(operands[0]));
        let all = match kind {
            CollectiveKind::Ballot => {
                let bits = self.bits(operands[0]);
                return self.mask_word(&bits);
            }
            CollectiveKind::First => vector,
            CollectiveKind::Reduce(operation) => self.reduce(operation, form, &vector, self.lanes),
            CollectiveKind::ClusteredReduce(operation, size) => {
                self.reduce(operation, form, &vector, size.min(self.lanes))
            }
            CollectiveKind::InclusiveScan(operation) | CollectiveKind::ExclusiveScan(operation) => {
                self.scan(kind, operation, form, &vector)
            }
            CollectiveKind::Shuffle => self.permute(form, &vector, operands[1]),
        };
        if self.shapes[result].is_uniform() { value!(self.text, "extractelement {form} {all}, i32 0") } else { all }
    }

    /// Gives each lane the total of its run of `size`.
    fn reduce(&mut self, operation: Combine, form: Form, vector: &str, size: u32) -> String {
        let mut all = vector.to_owned();
        for gap in (0..size.max(1).ilog2()).rev().map(|step| 1 << step) {
            let partner = self.text.shuffle(form, &all, "poison", (0..self.lanes).map(|lane| lane ^ gap));
            all = self.text.combine(operation, form, &all, &partner);
        }
        all
    }

    fn scan(&mut self, kind: CollectiveKind, operation: Combine, form: Form, vector: &str) -> String {
        let (identity, lanes) = (form.constant(ir::identity(operation, form.ty) as i64), self.lanes);
        let earlier = |gap: u32| (0..lanes).map(move |lane| lane.checked_sub(gap).unwrap_or(lanes));
        let mut all = vector.to_owned();
        for step in 0..lanes.ilog2() {
            let before = self.text.shuffle(form, &all, &identity, earlier(1 << step));
            all = self.text.combine(operation, form, &before, &all);
        }
        if let CollectiveKind::ExclusiveScan(_) = kind {
            self.text.shuffle(form, &all, &identity, earlier(1))
        } else {
            all
        }
    }

    /// Written register by register, in which form LLVM finds the processor's variable permutes.
    fn permute(&mut self, form: Form, vector: &str, source: Value) -> String {
        let (indices, flags, lanes) = (self.wide(Type::I32), self.wide(Type::BOOL), self.lanes);
        let sources = self.vector(source);
        let inside = value!(self.text, "icmp ult {indices} {sources}, {}", indices.constant(lanes.into()));
        let sources = value!(self.text, "select {flags} {inside}, {indices} {sources}, {indices} {}", indices.steps(1));
        let width = if form.ty.bits() == 32 { (self.module.target.vector_bits / 32).min(lanes) } else { lanes };
        let (piece, picks) = (Form::vector(form.ty, width), Form::vector(Type::I32, width));
        let mut pieces = Vec::new();
        for start in (0..lanes).step_by(width as usize) {
            let wanted = self.text.shuffle(indices, &sources, "poison", start..start + width);
            let within = value!(self.text, "and {picks} {wanted}, {}", picks.constant(i64::from(width) - 1));
            let mut chosen = None;
            for from in (0..lanes).step_by(width as usize) {
                let table = self.text.shuffle(form, vector, "poison", from..from + width);
                let picked = self.look_up(piece, &table, &within);
                let here = value!(self.text, "icmp uge {picks} {wanted}, {}", picks.constant(from.into()));
                let flags = piece.with(Type::BOOL);
                chosen = Some(match chosen {
                    Some(lower) => value!(self.text, "select {flags} {here}, {piece} {picked}, {piece} {lower}"),
                    None => picked,
                });
            }
            pieces.extend(chosen);
        }
        self.text.concatenate(piece, pieces).1
    }

    fn look_up(&mut self, form: Form, table: &str, indices: &str) -> String {
        let words = form.with(Type::I32);
        if form.ty.bits() == 32 && form.lanes == Some(8) && self.module.target.vector_bits >= 256 {
            let table = self.text.cast(Cast::Bits, form, table, words);
            let picked = value!(self.text, "call {words} @llvm.x86.avx2.permd({words} {table}, {words} {indices})");
            return self.text.cast(Cast::Bits, words, &picked, form);
        }
        let (one, mut picked) = (Form::scalar(form.ty), "poison".to_owned());
        for lane in 0..form.lanes.unwrap_or(1) {
            let index = value!(self.text, "extractelement {words} {indices}, i32 {lane}");
            let element = value!(self.text, "extractelement {form} {table}, i32 {index}");
            picked = value!(self.text, "insertelement {form} {picked}, {one} {element}, i32 {lane}");
        }
        picked
    }
}
