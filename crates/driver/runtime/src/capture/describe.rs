//! Writes a launch in the terms of its file.

use std::fs::File;
use std::io;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use capture::{Code, MemoryId, StackId, Writer};
use engine::{Allocation, Argument, Contents, Division, Geometry, MemoryKind, Origin, Source, Variable};
use protocol::{Draft, HostStack, Trace};
use rustc_hash::FxHashMap;

use super::snapshot::{Snapshot, Subject};
use crate::Restriction;

struct Describer<'a> {
    subject: Subject<'a>,
    writer: Writer<&'a File>,
    stacks: FxHashMap<Trace, StackId>,
    /// Those that the launch reaches come first.
    memory: Vec<Arc<Allocation>>,
    /// Their positions, by id.
    positions: FxHashMap<u64, MemoryId>,
    variables: Vec<Variable>,
}

/// Only the user may read the file, since it holds their data.
pub fn write(subject: Subject, before: &Snapshot, reach: &[Arc<Allocation>]) -> io::Result<Draft> {
    let file = tempfile::Builder::new().prefix(".draft-").tempfile_in(&subject.capturing.directory)?;
    let (writer, variables, (stacks, memory, positions)) =
        (Writer::new(file.as_file())?, subject.kernel.variables(), Default::default());
    let mut describer = Describer { subject, writer, stacks, memory, positions, variables };
    reach.iter().for_each(|allocation| _ = describer.position(allocation));
    let mut memory = Vec::new();
    while let Some(allocation) = describer.memory.get(memory.len()).cloned() {
        let is_reached = memory.len() < reach.len();
        let contents = (is_reached && allocation.freed.get().is_none()).then(|| before.contents(subject, &allocation));
        let contents = contents.map(|contents| describer.contents(contents)).transpose()?;
        memory.push(describer.allocation(&allocation, is_reached, contents));
    }
    let launch = describer.launch(memory)?;
    describer.writer.finish(&launch)?;
    let mut stacks = Vec::from_iter(describer.stacks);
    stacks.sort_by_key(|(_, number)| *number);
    Ok(Draft {
        file: file.into_temp_path().keep()?.file_name().unwrap_or_default().into(),
        kernel: launch.kernel,
        stacks: stacks.into_iter().map(|(trace, _)| trace).collect(),
        sources: subject.kernel.source_files(),
    })
}

impl Describer<'_> {
    fn trace(&mut self, trace: Trace) -> StackId {
        let next = self.stacks.len();
        *self.stacks.entry(trace).or_insert(next)
    }

    fn stack(&mut self, stack: &HostStack) -> StackId {
        self.trace(stack.clone().into())
    }

    fn position(&mut self, allocation: &Arc<Allocation>) -> MemoryId {
        *self.positions.entry(allocation.id).or_insert_with(|| {
            self.memory.push(allocation.clone());
            self.memory.len() - 1
        })
    }

    fn launch(&mut self, memory: Vec<capture::Allocation>) -> io::Result<capture::Launch> {
        let Subject { name, kernel, launch, command, .. } = self.subject;
        let code = match kernel.source() {
            Source::Spirv(modules) => {
                let saved = modules.iter().map(|it| Ok((self.writer.part(&it.bytes)?, it.specializations.clone())));
                Code::Spirv(saved.collect::<io::Result<_>>()?)
            }
            Source::Llvm(units) => {
                Code::Llvm(units.iter().map(|it| self.writer.part(it.as_bytes())).collect::<io::Result<_>>()?)
            }
        };
        let argument = |argument: &Argument| match *argument {
            Argument::Value(ref bytes) => capture::Argument::Value(bytes.clone()),
            Argument::Pointer(address) => capture::Argument::Pointer(address),
            Argument::Local(bytes) => capture::Argument::Local(bytes),
        };
        let sub_buffer = |it: &engine::SubBuffer| capture::SubBuffer {
            parameter: it.parameter,
            offsets: it.bytes.clone(),
            noun: it.noun.into(),
            created: self.stack(&it.created),
        };
        let Geometry { dimensions, group_count, group_size, missing, offset, sub_group_size } = launch.geometry;
        Ok(capture::Launch {
            sub_buffers: launch.sub_buffers.iter().map(sub_buffer).collect(),
            kernel: name.into(),
            code,
            range: capture::WorkItems { dimensions, group_count, group_size, missing, offset, sub_group_size },
            arguments: launch.arguments.iter().map(argument).collect(),
            memory,
            context: launch.context.0,
            label: launch.label.as_deref().map(String::from),
            stack: self.stack(&launch.stack),
            restrictions: command.restrictions.iter().filter_map(|rule| self.restriction(rule)).collect(),
        })
    }

    fn restriction(&mut self, rule: &Restriction) -> Option<capture::Restriction> {
        let Restriction { ref allocation, parameter, start, ref bytes, reads, writes, ref finding } = *rule;
        Some(capture::Restriction {
            parameter,
            memory: *self.positions.get(&allocation.id)?,
            start,
            offsets: bytes.ranges().into(),
            reads,
            writes,
            kind: finding.kind,
            severity: finding.severity,
            message: finding.message.clone(),
            places: finding.stacks.iter().map(|it| (it.role, self.trace(it.trace.clone()), it.label.clone())).collect(),
            notes: finding.notes.clone(),
            help: finding.help.clone(),
        })
    }

    fn contents(&mut self, Contents { bytes, written, origins }: Contents) -> io::Result<capture::Contents> {
        let mut runs = Vec::<(Origin, Vec<_>)>::new();
        for (run, origin) in origins.into_iter().filter(|_| !written.is_empty()) {
            match runs.iter_mut().find(|(known, _)| *known == origin) {
                Some((_, known)) => known.push(run),
                None => runs.push((origin, vec![run])),
            }
        }
        Ok(capture::Contents {
            bytes: self.writer.part(&bytes)?,
            written: (!written.is_empty()).then(|| self.writer.part(&written)).transpose()?,
            origins: runs.into_iter().map(|(origin, runs)| (self.origin(origin), runs)).collect(),
        })
    }

    fn origin(&mut self, origin: Origin) -> capture::Origin {
        match origin {
            Origin::Allocation(allocation) => capture::Origin::Memory(self.position(&allocation)),
            Origin::Variable { name, space, holds, declared } => capture::Origin::Variable {
                name,
                is_local: space == ir::Space::Local,
                holds: holds.to_string(),
                declared: declared.to_vec(),
            },
        }
    }

    fn allocation(
        &mut self,
        it: &Allocation,
        is_reached: bool,
        contents: Option<capture::Contents>,
    ) -> capture::Allocation {
        let (request, residency) = (&it.request, self.subject.launch.residency.as_ref());
        let piece = |part: engine::Part| capture::Piece {
            offsets: part.addresses.start - it.address..part.addresses.end - it.address,
            readable: part.readable,
            writable: part.writable,
            made: self.stack(&part.made),
            freed: part.freed.map(|stack| self.stack(&stack)),
        };
        let pieces = it.parts.all().into_iter().map(piece).collect();
        let division = it.parts.division.get().map(|division| match division {
            Division::Pool => capture::Division::Pool,
            Division::Reservation => capture::Division::Reservation,
        });
        capture::Allocation {
            id: it.id,
            address: it.address,
            size: request.size,
            align: request.align.max(1),
            kind: match request.kind {
                MemoryKind::Device => capture::MemoryKind::Device,
                MemoryKind::Host => capture::MemoryKind::Host,
                MemoryKind::Shared => capture::MemoryKind::Shared,
                MemoryKind::Variable => capture::MemoryKind::Variable,
            },
            context: request.context.0,
            read_only: request.read_only,
            stack: self.stack(&request.stack),
            declared: it.declared.get().map(|stack| self.stack(stack)),
            freed: it.freed.get().map(|stack| self.stack(stack)),
            is_reached,
            contents,
            undeclared: residency.filter(|rules| !rules.covers(it)).map(|rules| (rules.advice)(request.kind)),
            variable: self
                .variables
                .iter()
                .find(|own| own.allocation.id == it.id)
                .map(|own| (own.key.clone(), own.name.clone())),
            mapped_as: it.mapped_as.get().cloned(),
            purpose: it.purpose.get().map(|purpose| (*purpose).into()),
            array: it.array.get().map(|array| (array.header, array.noun.into(), array.label.clone())),
            end: Some(it.unrounded.load(Ordering::Relaxed)).filter(|end| *end != 0),
            division: division.map(|division| (division, pieces)),
        }
    }
}
