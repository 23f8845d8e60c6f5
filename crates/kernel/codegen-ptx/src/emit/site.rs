//! The sites that a work-item passes by itself.

use ir::image::Step;
use ir::{Service, SiteKind, Value};
use llvm::{effect, value};

use super::{Emitter, THREAD, call};

/// The most results that a service has.
const MOST_RESULTS: usize = 4;

impl Emitter<'_> {
    pub(super) fn site(&mut self, site: u32, operands: &[Value], results: &[Value]) {
        let variant = self.module.variant;
        match self.module.sites[site as usize].kind {
            SiteKind::Load(access) => self.load(site, access, operands, results),
            SiteKind::Store(access) => self.store(site, access, operands),
            SiteKind::Atomic(access) => self.atomic(site, access, operands, results),
            SiteKind::Copy { to, from } => self.copy(site, to, from, operands),
            SiteKind::Fill(access) => self.fill(site, access, operands),
            SiteKind::Declare(variable) => self.declare(variable),
            SiteKind::Fence(fence) => self.fence(fence),
            SiteKind::Service { ref service, .. } => self.service(site, service, operands, results),
            SiteKind::Probe { ref probe, .. } => self.probe(site, probe.aborts, operands),
            SiteKind::Unwritten(_) => self.probe(site, false, operands),
            SiteKind::Loop if variant.polls => self.poll(site),
            SiteKind::Enter(_) => {
                self.report_doubts();
                self.report_kept(false);
                call!(self, "before_call"(ptr THREAD, i64 site));
            }
            SiteKind::Loop | SiteKind::Leave => {}
            SiteKind::Barrier { .. } | SiteKind::Collective { .. } => unreachable!("these need company"),
        }
    }

    fn probe(&mut self, site: u32, aborts: bool, operands: &[Value]) {
        if aborts {
            self.report_doubts();
            self.report_kept(false);
        }
        let condition = self.get(operands[0]);
        self.in_case(&condition, |emitter| {
            let [a, b, c, d] = [1, 2, 3, 4].map(|at| operands.get(at).map_or("0".into(), |value| emitter.word(*value)));
            call!(emitter, "hit"(ptr THREAD, i64 site, i64 u32::from(aborts), i64 a, i64 b, i64 c, i64 d));
        });
    }

    fn service(&mut self, site: u32, service: &Service, operands: &[Value], results: &[Value]) {
        self.report_doubts();
        let [input, output] =
            [operands.len(), MOST_RESULTS].map(|words| self.text.variable(format!("[{words} x i64]")));
        for (number, operand) in operands.iter().enumerate() {
            let (word, pointer) = (self.word(*operand), self.text.at(&input, 8 * number));
            effect!(self.text, "store i64 {word}, ptr {pointer}");
        }
        effect!(self.text, "store i64 0, ptr {output}");
        match service {
            Service::Print => call!(self, "print"(ptr THREAD, i64 site, ptr input, i64 operands.len())),
            Service::Image(Step::Locate) => call!(self, "locate"(ptr input, ptr output)),
            Service::Image(Step::Decode) => call!(self, "decode"(ptr input, ptr output)),
            Service::Image(Step::Encode) => call!(self, "encode"(ptr input, ptr output)),
            Service::Clock => call!(self, "clock"(ptr output)),
        };
        for (number, result) in results.iter().enumerate() {
            let pointer = self.text.at(&output, 8 * number);
            let word = value!(self.text, "load i64, ptr {pointer}");
            self.set_word(*result, &word);
        }
    }
}
