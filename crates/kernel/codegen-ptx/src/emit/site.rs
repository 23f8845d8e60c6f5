//! The sites that a work-item passes by itself.

use ir::image::Step;
use ir::{Service, SiteKind, Tag, Type, Value};

use super::emitter::{Emitter, call};

/// The most results that a service has.
const MOST_RESULTS: usize = 4;

impl Emitter<'_> {
    pub(super) fn site(&mut self, site: u32, operands: &[Value], results: &[Value]) {
        let variant = self.unit.variant;
        match self.unit.sites[site as usize].kind {
            SiteKind::Load(access) => self.load(site, access, operands, results),
            SiteKind::Store(access) => self.store(site, access, operands),
            SiteKind::Atomic(access) => self.atomic(site, access, operands, results),
            SiteKind::Copy { to, from } => self.copy(site, to, from, operands),
            SiteKind::Fill(access) => self.fill(site, access, operands),
            SiteKind::Declare(variable) => self.declare(variable),
            SiteKind::Fence(fence) => self.fence(fence),
            SiteKind::Service { ref service, .. } => self.service(site, service, operands, results),
            SiteKind::Probe { ref probe, .. } => self.probe(site, probe.aborts, operands),
            SiteKind::Undefined { .. } => self.used_undefined(site, operands),
            SiteKind::Unwritten(_) => self.probe(site, false, operands),
            SiteKind::Visit { counter, once } => self.visit(counter, once, operands[0]),
            SiteKind::Loop if variant.polls => self.poll(site),
            SiteKind::Idle => self.iterated(site, operands),
            SiteKind::Progress(_) => call!(self, set_progress(self.thread, self.word(operands[0]))),
            SiteKind::Enter(_) => {
                self.step();
                self.report_deferred();
                self.report_kept(false);
                call!(self, before_call(self.thread, site));
            }
            SiteKind::Loop | SiteKind::Leave => {}
            SiteKind::Barrier { .. } | SiteKind::Collective { .. } | SiteKind::Sample { .. } => {
                unreachable!("these are done together")
            }
            SiteKind::Mark { .. } => unreachable!("a GPU's threads have no planes"),
        }
    }

    fn probe(&mut self, site: u32, aborts: bool, operands: &[Value]) {
        if aborts {
            self.report_deferred();
            self.report_kept(false);
        }
        self.in_case(self.get(operands[0]), |emitter| {
            let word = |at: usize| operands.get(at).map_or(emitter.b.i64(0), |value| emitter.word(*value));
            call!(emitter, hit(emitter.thread, site, u32::from(aborts), word(1), word(2), word(3), word(4)));
        });
    }

    /// Counts as a hit of the probe that the tag names.
    fn used_undefined(&mut self, site: u32, operands: &[Value]) {
        self.in_case(self.get(operands[0]), |emitter| {
            let (b, tag) = (emitter.b, emitter.word(operands[1]));
            let (origin, here) = (b.and(tag, Tag::SITE), b.or(b.and(tag, !Tag::SITE), site));
            let word = |at: usize| operands.get(at).map_or(b.i64(0), |value| emitter.word(*value));
            call!(emitter, hit(emitter.thread, origin, 0, here, word(2), word(3), word(4)));
        });
    }

    fn service(&mut self, site: u32, service: &Service, operands: &[Value], results: &[Value]) {
        self.report_deferred();
        let (b, word) = (self.b, self.b.number(Type::I64));
        let [input, output] = [operands.len(), MOST_RESULTS].map(|words| b.at_entry().alloca(word.array(words as u64)));
        for (number, operand) in operands.iter().enumerate() {
            b.store(self.word(*operand), b.at(input, 8 * number));
        }
        b.store(word.zero(), output);
        match service {
            Service::Print => call!(self, print(self.thread, site, input, operands.len())),
            Service::Image(Step::Locate) => call!(self, locate(input, output)),
            Service::Image(Step::Decode) => call!(self, decode(input, output)),
            Service::Image(Step::Encode) => call!(self, encode(input, output)),
            Service::Clock => call!(self, clock(output)),
        }
        for (number, result) in results.iter().enumerate() {
            self.set_word(*result, b.load(word, b.at(output, 8 * number)));
        }
    }
}
