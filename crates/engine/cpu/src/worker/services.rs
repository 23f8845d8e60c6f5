//! What kernels ask of the engine: printing, probes, the time and the arithmetic of images.

use std::sync::LazyLock;
use std::time::Instant;

use checks::Operand;
use engine::Ending;
use engine_shared::faults::{Detail, What};
use engine_shared::print::{self, Argument};
use ir::image::Step;
use ir::{Probe, Service, SiteKind, Tag, Type};

use super::{Next, SiteCall, Worker};

/// A string without an end is cut here.
const LONGEST_STRING: usize = 1 << 20;

static FIRST_READING: LazyLock<Instant> = LazyLock::new(Instant::now);

impl Worker<'_> {
    pub(super) fn service(&mut self, call: &SiteCall, service: &Service, types: &[Type]) -> Next {
        for lane in call.lanes() {
            let argument = |(slot, ty): (usize, &Type)| Argument { ty: *ty, bits: call.slots.get(slot, lane, *ty) };
            let arguments: Vec<Argument> = types.iter().enumerate().map(argument).collect();
            let mut string = |pointer: u64| self.string_at(call.gang, lane, pointer);
            match (service, &arguments[..]) {
                (Service::Print, [format, values @ ..]) => {
                    let text = string(format.bits).and_then(|format| print::format(&format, values, &mut string));
                    call.slots.set(types.len(), lane, Type::I32, if text.is_some() { 0 } else { u64::MAX });
                    match text {
                        Some(text) => self.output.extend(text),
                        None => self.note(call, lane, What::BadFormat, || Detail::None),
                    }
                }
                (Service::Clock, _) => call.slots.set(0, lane, Type::I64, FIRST_READING.elapsed().as_nanos() as u64),
                (Service::Image(step), _) => {
                    let operands: Vec<u64> = arguments.iter().map(|argument| argument.bits).collect();
                    let results: &[Type] = match step {
                        Step::Locate => &[Type::I64, Type::F32, Type::I32],
                        Step::Decode => &[Type::I32; 4],
                        Step::Encode => &[Type::I64; 2],
                    };
                    let values = math::texel::compute(*step, &operands).unwrap_or_default();
                    for (index, (ty, bits)) in results.iter().zip(values).enumerate() {
                        call.slots.set(types.len() + index, lane, *ty, bits);
                    }
                }
                _ => {}
            }
        }
        Next::Continue
    }

    /// The lanes of `call` are those that have hit the probe.
    pub(super) fn probe(&mut self, call: &SiteCall, probe: &Probe, types: &[Type]) -> Next {
        for lane in call.lanes().take(if self.run.is_slice { 1 } else { usize::MAX }) {
            let shown = self.results.tally.would_show(call.id, What::Probe, (self.number, call.item(lane)));
            let read = |(number, ty): (usize, &Type)| {
                let bits = call.slots.get(1 + number, lane, *ty);
                Operand::new(*ty, bits, |pointer| self.string_at(call.gang, lane, pointer))
            };
            let operands = if shown { types.iter().enumerate().map(read).collect() } else { Vec::new() };
            self.note(call, lane, What::Probe, || Detail::Operands(operands));
        }
        if !probe.aborts {
            return Next::Continue;
        }
        self.run.end(Ending::AssertionFailed);
        Next::EndLaunch
    }

    /// Counts each lane of `call` as a hit of the probe that its tag names.
    pub(super) fn used_undefined(&mut self, call: &SiteCall, types: &[Type]) -> Next {
        for lane in call.lanes() {
            let word = |number: usize| call.slots.get(1 + number, lane, types[number]);
            let tag = Tag(word(0));
            let SiteKind::Probe { operands, .. } = &self.run.code.sites[tag.site() as usize].kind else { continue };
            let read = |(number, ty): (usize, &Type)| {
                Operand::new(*ty, if number == 0 { tag.at(call.id).0 } else { word(number) }, |_| None)
            };
            let detail = || Detail::Operands(operands.iter().enumerate().map(read).collect());
            self.note(&SiteCall { id: tag.site(), ..*call }, lane, What::Probe, detail);
        }
        Next::Continue
    }

    /// The string that a pointer leads to, as far as its allocation goes.
    fn string_at(&mut self, gang: usize, lane: usize, pointer: u64) -> Option<Vec<u8>> {
        let (start, view) = self.private_view(gang, pointer, lane).or_else(|| self.readable_view(pointer))?;
        let offset = usize::try_from(pointer.checked_sub(start)?).ok().filter(|offset| *offset < view.size)?;
        let bytes = (offset..view.size).take(LONGEST_STRING).map(|at| view.read(view.data, at, 1) as u8);
        Some(bytes.take_while(|byte| *byte != 0).collect())
    }

    pub(super) fn flush_output(&mut self) {
        if !self.output.is_empty() {
            print::write_out(&std::mem::take(&mut self.output));
        }
    }
}
