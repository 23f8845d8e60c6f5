//! Runs a saved launch with no program around it.
//!
//! Each allocation gets its former address, so stored pointers lead where they did. Nothing else is mapped or read for
//! a number in the file: the kernel goes through the engine as any other does, which keeps it inside its allocations.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use capture::{Capture, Code, Error, StackId};
use engine::{
    Allocation, Argument, Contents, ContextId, Division, Ending, Former, Geometry, HeadedArray, KernelInfo, Launch,
    MemoryKind, Origin, Outlook, Polled, Request, Residency, Source, SpirvModule, SubBuffer, Surroundings,
};
use ir::ParameterKind;
use protocol::{Count, Finding, HostStack};

use crate::command::Action;
use crate::{Command, Restriction, Runtime};

/// Nobody is left to release work-items that wait.
struct Nobody {
    resident_groups: u64,
}

impl Surroundings for Nobody {
    fn resident_groups(&self) -> u64 {
        self.resident_groups
    }

    fn outlook(&self, _: &Polled) -> Outlook {
        Outlook::Hopeless
    }
}

/// The launcher knows a stack of one number for that of the file.
fn stack(id: StackId) -> HostStack {
    HostStack([id].into())
}

/// The process has one launch to run, so its few words may as well stay.
fn lasting(text: &str) -> &'static str {
    text.to_owned().leak()
}

fn damaged(how: &str) -> Error {
    Error::Damaged(how.into())
}

impl Runtime {
    /// What the launch finds is reported, and so is a kernel that cannot be built or does not fit the device.
    pub fn replay(&self, file: &[u8]) -> Result<(), Error> {
        // The launcher has held it to the user's limit.
        let capture = Capture::read(file, u64::MAX)?;
        let (saved, context) = (&capture.launch, ContextId(capture.launch.context));
        let memory = self.restore_memory(&capture)?;
        let Ok(program) = self.build(source(&capture)?, context, 0) else { return Ok(()) };
        for (it, allocation) in saved.memory.iter().zip(&memory) {
            it.variable.iter().for_each(|(key, _)| program.adopt_variable(key, allocation));
        }
        let Ok(kernel) = self.kernel(&*program, &saved.kernel, "") else { return Ok(()) };
        let (info, launch) = (kernel.info(), self.launch_of(saved, kernel.info())?);
        if let Some(finding) = self.replay_fault(info, &launch, saved.range.sub_group_size) {
            self.report(Finding { kernel: Some(info.name.clone()), ..finding });
            return Ok(());
        }
        let action = Action::Launch { kernel: kernel.clone(), launch: launch.clone(), counts: None, condition: None };
        let restrictions = saved.restrictions.iter().map(|rule| restriction(rule, &memory)).collect();
        let command = Command::new(action, launch.stack.clone()).restricted(restrictions);
        let (items, local_bytes) = (launch.geometry.items_in_group(), info.local_bytes_with(&launch.arguments));
        let nobody =
            Nobody { resident_groups: self.cooperative_groups(self.profile(0), info, items, local_bytes).into() };
        self.setup.sink.count_launches(Count::Checked, 1);
        match self.run_restricted(&command, &*kernel, &launch, &[], &nobody).ending {
            Ending::NotRun => self.setup.sink.count_launches(Count::Checked, -1),
            Ending::Interrupted => host::end_interrupted(),
            _ => {}
        }
        Ok(())
    }

    fn restore_memory(&self, capture: &Capture) -> Result<Vec<Arc<Allocation>>, Error> {
        let all = capture.launch.memory.iter().map(|it| self.allocate_again(it)).collect::<Result<Vec<_>, _>>()?;
        for (it, allocation) in capture.launch.memory.iter().zip(&all) {
            let Some(capture::Contents { bytes, written, origins }) = &it.contents else { continue };
            let runs = origins.iter().flat_map(|(own, runs)| runs.iter().map(|run| (run.clone(), origin(own, &all))));
            let written = written.map_or(Ok(Vec::new()), |part| capture.unpack(part))?;
            self.engine
                .restore(allocation, &Contents { bytes: capture.unpack(*bytes)?, written, origins: runs.collect() });
        }
        Ok(all)
    }

    fn allocate_again(&self, it: &capture::Allocation) -> Result<Arc<Allocation>, Error> {
        let &capture::Allocation { id, address, size, align, read_only, .. } = it;
        let (kind, context) = (kind_of(it), ContextId(it.context));
        let request = Request { kind, size, align, context, device: Some(0), read_only, stack: stack(it.stack) };
        let former =
            Former { id, address, name: it.variable.clone().and_then(|(_, name)| name), freed: it.freed.map(stack) };
        let allocation = match it.is_reached {
            true => self.engine.allocate_again(request, former).map_err(|_| Error::NoPlace(address, size))?,
            false => Arc::new(Allocation {
                freed: former.freed.map_or_else(Default::default, Into::into),
                ..Allocation::new(id, address, request)
            }),
        };
        it.declared.map(|declared| allocation.declared.set(stack(declared)));
        it.mapped_as.clone().map(|item| allocation.mapped_as.set(item));
        it.purpose.as_deref().map(|purpose| allocation.purpose.set(lasting(purpose)));
        it.array
            .clone()
            .map(|(header, noun, label)| allocation.array.set(HeadedArray { header, noun: lasting(&noun), label }));
        allocation.unrounded.store(it.end.unwrap_or(0), Ordering::Relaxed);
        if let Some((division, pieces)) = &it.division {
            let is_pool = matches!(division, capture::Division::Pool);
            allocation.parts.division.get_or_init(|| if is_pool { Division::Pool } else { Division::Reservation });
            for &capture::Piece { ref offsets, readable, writable, made, freed } in pieces {
                let addresses = address + offsets.start..address + offsets.end;
                allocation.parts.put(engine::Part {
                    addresses,
                    readable,
                    writable,
                    made: stack(made),
                    freed: freed.map(stack),
                });
            }
        }
        Ok(allocation)
    }

    /// A kernel that requires no size of sub-group gets the one of this run's profile.
    fn launch_of(&self, saved: &capture::Launch, kernel: &KernelInfo) -> Result<Launch, Error> {
        let argument = |(argument, parameter): (&capture::Argument, &ir::Parameter)| match (argument, parameter.kind) {
            (capture::Argument::Local(bytes), ParameterKind::Local) => Some(Argument::Local(*bytes)),
            (capture::Argument::Local(_), _) | (_, ParameterKind::Local) => None,
            (capture::Argument::Pointer(address), _) => (parameter.size >= 8).then_some(Argument::Pointer(*address)),
            (capture::Argument::Value(bytes), _) => Some(Argument::Value(bytes.clone())),
        };
        let arguments: Option<Vec<_>> = saved.arguments.iter().zip(&kernel.parameters).map(argument).collect();
        let arguments = arguments.filter(|_| saved.arguments.len() == kernel.parameters.len());
        let capture::WorkItems { dimensions, group_count, group_size, missing, offset, .. } = saved.range;
        let sub_group_size = self.profile(0).sub_group_size(kernel);
        let sub_buffer = |it: &capture::SubBuffer| SubBuffer {
            parameter: it.parameter,
            bytes: it.offsets.clone(),
            noun: lasting(&it.noun),
            created: stack(it.created),
        };
        Ok(Launch {
            geometry: Geometry { dimensions, group_count, group_size, missing, offset, sub_group_size },
            arguments: arguments.ok_or_else(|| damaged("its arguments do not suit its kernel"))?,
            context: ContextId(saved.context),
            device: 0,
            checks: self.checks,
            stack: stack(saved.stack),
            label: saved.label.as_deref().map(Into::into),
            sub_buffers: saved.sub_buffers.iter().map(sub_buffer).collect(),
            forbidden: Vec::new(),
            residency: residency(&saved.memory).map(Arc::new),
        })
    }
}

fn kind_of(allocation: &capture::Allocation) -> MemoryKind {
    match allocation.kind {
        capture::MemoryKind::Device => MemoryKind::Device,
        capture::MemoryKind::Host => MemoryKind::Host,
        capture::MemoryKind::Shared => MemoryKind::Shared,
        capture::MemoryKind::Variable => MemoryKind::Variable,
    }
}

fn source(capture: &Capture) -> Result<Source, Error> {
    let module = |(part, specializations): &(_, Vec<_>)| {
        Ok(SpirvModule { bytes: capture.unpack(*part)?.into(), specializations: specializations.clone() })
    };
    let unit =
        |part: &_| Ok(String::from_utf8(capture.unpack(*part)?).map_err(|_| damaged("its code is no text"))?.into());
    Ok(match &capture.launch.code {
        Code::Spirv(modules) => Source::Spirv(modules.iter().map(module).collect::<Result<_, Error>>()?),
        Code::Llvm(units) => Source::Llvm(units.iter().map(unit).collect::<Result<_, Error>>()?),
    })
}

fn origin(origin: &capture::Origin, memory: &[Arc<Allocation>]) -> Origin {
    match origin {
        capture::Origin::Memory(id) => Origin::Allocation(memory[*id].clone()),
        capture::Origin::Variable { name, is_local, holds, declared } => Origin::Variable {
            name: name.clone(),
            space: if *is_local { ir::Space::Local } else { ir::Space::Private },
            holds: holds.parse().unwrap_or_default(),
            declared: declared[..].into(),
        },
    }
}

/// There is none if the launch may touch all of them.
fn residency(memory: &[capture::Allocation]) -> Option<Residency> {
    let undeclared = Vec::from_iter(memory.iter().filter_map(|it| Some((kind_of(it), it.undeclared.clone()?))));
    undeclared.first()?;
    let mut allocations = Vec::from_iter(memory.iter().filter(|it| it.undeclared.is_none()).map(|it| it.id));
    allocations.sort_unstable();
    let advice =
        move |kind| undeclared.iter().find(|(own, _)| *own == kind).map(|(_, how)| how.clone()).unwrap_or_default();
    Some(Residency { kinds: Vec::new(), allocations, advice: Box::new(advice) })
}

fn restriction(rule: &capture::Restriction, memory: &[Arc<Allocation>]) -> Restriction {
    let &capture::Restriction { parameter, start, reads, writes, kind, severity, .. } = rule;
    let finding =
        Finding { severity, notes: rule.notes.clone(), help: rule.help.clone(), ..Finding::error(kind, &rule.message) };
    let finding = rule.places.iter().fold(finding, |finding, (role, id, label)| finding.at(*role, stack(*id), label));
    Restriction {
        allocation: memory[rule.memory].clone(),
        parameter,
        start,
        bytes: rule.offsets.clone().into(),
        reads,
        writes,
        finding,
    }
}
