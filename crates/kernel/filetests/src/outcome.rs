//! What a launch comes to, in terms that the interpreter and the engines share.

use std::collections::{BTreeMap, BTreeSet};

use checks::{Hit, Operand};
use ir::interpret::{self, Argument, Event, Record};
use ir::text::Parsed;
use ir::{Kernel, Type, scalar};
use protocol::Kind;

use crate::{Launch, Stage};

/// The results of a launch, and what was wrong with it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outcome {
    /// The bytes of each buffer afterwards.
    pub buffers: Vec<Vec<u8>>,
    /// Sorted by line.
    pub sightings: Vec<Sighting>,
}

/// One fault on one line, of any number of work-items.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sighting {
    /// Zero if the code has no location.
    pub line: u32,
    /// What an engine calls it. There is none for what is only printed.
    pub kind: Option<Kind>,
    /// The message of every hit, if a rule has worded it. An engine says one of them.
    pub wordings: BTreeSet<String>,
    /// For the first work-item.
    pub message: String,
    /// The rule's notes and help.
    pub remarks: Vec<String>,
    /// Their global ids.
    pub work_items: BTreeSet<[u64; 3]>,
}

fn interpreted(kernel: &Kernel, launch: &Launch) -> Result<(Vec<Vec<u8>>, Vec<Record>), String> {
    let mut arguments = launch.arguments.clone();
    let records = interpret::run(kernel, launch.geometry, &mut arguments).map_err(|error| error.to_string())?;
    let bytes = |argument| if let Argument::Buffer(buffer) = argument { Some(buffer.bytes) } else { None };
    Ok((arguments.into_iter().filter_map(bytes).collect(), records))
}

impl Outcome {
    /// Of the kernel after all passes. Fails if one of them has changed what it computes.
    pub fn of_interpreter(kernel: &Kernel, launch: &Launch) -> Result<Outcome, String> {
        let mut stage = Stage::new(Parsed { kernel: kernel.clone(), names: Vec::new() })?;
        stage.checks = launch.checks;
        let (buffers, mut records) = interpreted(kernel, launch)?;
        for pass in Stage::passes() {
            stage.run(pass.name)?;
            let after;
            (after, records) = interpreted(&stage.prepared, launch)?;
            if after != buffers {
                return Err(format!("the pass `{}` changes the results, with\n{stage}", pass.name));
            }
        }
        let mut sightings = BTreeMap::new();
        for record in &records {
            let sighting = Sighting::of(kernel, record);
            let fault = match &record.event {
                Event::Hit(probe, _) => &probe.rule,
                _ => &sighting.message,
            };
            let known = sightings.entry((sighting.line, fault.clone())).or_insert_with(|| sighting.clone());
            known.work_items.insert(record.global_id);
            known.wordings.extend(sighting.wordings);
        }
        Ok(Outcome { buffers, sightings: sightings.into_values().collect() })
    }

    /// The buffers that have changed, and the faults.
    pub fn describe(&self, kernel: &Kernel, launch: &Launch) -> String {
        let mut text = String::new();
        let parameters = kernel.parameters.iter().zip(&launch.arguments).enumerate();
        let before = parameters.filter_map(|(number, (parameter, argument))| match argument {
            Argument::Buffer(buffer) => Some((parameter.name.clone().unwrap_or(format!("argument {number}")), buffer)),
            _ => None,
        });
        for (((name, before), after), ty) in before.zip(&self.buffers).zip(&launch.elements) {
            if before.bytes != *after {
                let values = Vec::from_iter(Outcome::elements(*ty, after).map(|bits| scalar::format(*ty, bits)));
                text += &format!("{name}: {}\n", values.join(" "));
            }
        }
        for Sighting { line, kind, message, remarks, work_items, .. } in &self.sightings {
            let id = |id: &[u64; 3]| {
                Vec::from_iter(id[..launch.geometry.dimensions as usize].iter().map(u64::to_string)).join(",")
            };
            let (kind, who) = (kind.map_or("prints", Kind::name), Vec::from_iter(work_items.iter().map(id)).join(" "));
            text += &format!("line {line}: {kind}: {message} (work-items {who})\n");
            text.extend(remarks.iter().map(|remark| format!("  {remark}\n")));
        }
        text
    }

    /// The values in a buffer.
    pub fn elements(ty: Type, bytes: &[u8]) -> impl Iterator<Item = scalar::Bits> {
        bytes
            .chunks(ty.bytes() as usize)
            .map(|bytes| bytes.iter().rev().fold(0, |all, byte| all << 8 | scalar::Bits::from(*byte)))
    }
}

impl Sighting {
    fn of(kernel: &Kernel, &Record { ref event, location, global_id, local_id }: &Record) -> Sighting {
        let line = kernel.inlining_chain(location).next().map_or(0, |location| location.line);
        let plain = |kind, message| Sighting {
            line,
            kind,
            wordings: BTreeSet::new(),
            message,
            remarks: Vec::new(),
            work_items: BTreeSet::new(),
        };
        match event {
            Event::Refused => plain(Some(Kind::OutOfBounds), "the access is skipped".into()),
            Event::Unwritten(usage) => plain(Some(Kind::Uninitialized), format!("used as {usage}")),
            Event::Diverged => plain(Some(Kind::BarrierDivergence), "some of the group are missing".into()),
            Event::Printed(operands) => plain(None, shown(operands)),
            Event::Hit(probe, operands) => {
                let Some(rule) = checks::rule_of(probe) else {
                    return plain(None, format!("{} {}", probe.rule, shown(operands)));
                };
                let operand = |it: &interpret::Operand| Operand::new(it.ty, it.bits as u64, |_| it.string.clone());
                let operands = &Vec::from_iter(operands.iter().map(operand));
                let finding = (rule.word)(&Hit { operands, global_id, local_id, array: None, element: None }).finding;
                let notes = finding.notes.iter().map(|note| format!("note: {note}"));
                let remarks = notes.chain(finding.help.iter().map(|help| format!("help: {help}"))).collect();
                Sighting {
                    wordings: [finding.message.clone()].into(),
                    remarks,
                    ..plain(Some(finding.kind), finding.message)
                }
            }
        }
    }
}

fn shown(operands: &[interpret::Operand]) -> String {
    let one = |operand: &interpret::Operand| match &operand.string {
        Some(string) => format!("{:?}", String::from_utf8_lossy(string)),
        None => scalar::format(operand.ty, operand.bits),
    };
    Vec::from_iter(operands.iter().map(one)).join(" ")
}
