//! Findings about accesses that were refused.

use std::ops::Range;

use engine::SubBuffer;
use ir::{Access, AccessId};
use protocol::{Finding, Kind, Role};

use super::elements::Elements;
use super::tally::Entry;
use super::{Case, Detail, Key, Problem, Subject, plural, verb};

impl Case<'_> {
    pub(super) fn faulty_access(&self, id: AccessId, problem: Problem, retired: bool, all: &[(Key, Entry)]) -> Finding {
        let Detail::Access { ref subject, offset, .. } = self.entry.detail else { unreachable!() };
        let (access, mut finding) = (self.access(id), self.word_access(id, problem, retired));
        if let Some(outside) = self.outside_image(all) {
            let image = self.name(access, subject).map_or("an image".into(), |name| format!("`{name}`"));
            finding.message = format!("{} {image} {}", verb_with_object(access), outside.message);
            finding.stacks[0].label = self.who(self.entry.first);
            finding.notes.retain(|note| !note.starts_with("it "));
            (finding.help, finding.extent) = (outside.help, None);
        } else if matches!(problem, Problem::Outside | Problem::Excluded | Problem::Misaligned | Problem::Part(_)) {
            finding.stacks[0].variables = self.variables_at(self.entry.first, access, (subject, offset));
        }
        Finding { is_write: access.writes(), array: self.name(access, subject), ..finding }
    }

    fn word_access(&self, id: AccessId, problem: Problem, retired: bool) -> Finding {
        let Detail::Access { ref subject, address, offset, bytes } = self.entry.detail else { unreachable!() };
        let (access, size) = (self.access(id), self.size_of(subject));
        let (what, target) = (format!("{} of {}", verb(access), plural(bytes, "byte")), self.call(access, subject));
        if let (Problem::Part(fault), Subject::Block(block)) = (problem, subject) {
            let (bytes, parts) = (address..address.saturating_add(bytes), &block.allocation.parts);
            let (kind, words) = engine::Parts::describe(fault, &bytes);
            let finding = self.finding(kind, format!("{what} through {target}{words}"), "");
            return parts.explain(finding, fault, &bytes);
        }
        if let (Problem::Excluded, Subject::Block(block)) = (problem, subject)
            && let Some(sub_buffer) = self.execution.bindings.sub_buffer_of(self.execution.kernel, access, block)
        {
            return self.outside_sub_buffer(access, subject, sub_buffer, offset as u64..offset as u64 + bytes);
        }
        let from_start = self.in_payload(subject, offset);
        let named = self.name(access, subject).is_some() || access.fixed_root().is_some();
        let through = if named { format!(" through {target}") } else { String::new() };
        let elements = self.elements(access, subject);
        let is_outside = matches!(problem, Problem::Outside | Problem::Excluded);
        let in_elements =
            elements.as_ref().filter(|_| is_outside).and_then(|it| outside_elements(access, it, from_start, bytes));
        let (kind, message, help) = match problem {
            Problem::Outside | Problem::Excluded => (Kind::OutOfBounds, in_elements.clone().unwrap_or_else(|| format!("{what}, {} of {target}", outside(from_start, bytes, size))), self.bounds_help(subject, from_start, bytes, &target)),
            Problem::Misaligned => (
                Kind::Misaligned,
                format!("{what} in {target}, at an address that is not a multiple of {}", access.align),
                Some("align the data, or move its bytes with memcpy".to_owned()),
            ),
            Problem::Freed => (
                Kind::UseAfterFree,
                format!("{what} in {target}, which has been freed"),
                Some("a kernel needs its memory until it has finished; free it after the last wait, and keep no stale copy of the pointer".into()),
            ),
            Problem::OtherContext => (
                Kind::WrongContext,
                format!("{what} in {target}, which was allocated in another context"),
                Some("USM is valid only in its own context; allocate it with this kernel's queue, or build both queues on one context".into()),
            ),
            Problem::NotResident => (
                Kind::InaccessibleMemory,
                format!("{what} in memory that is no argument of the kernel, and is not declared for indirect access"),
                self.residency_help(subject),
            ),
            Problem::ReadOnly => (Kind::ReadOnlyWrite, format!("{what} in {target}, which is read-only"), None),
            Problem::HostAtomic => (
                Kind::ResourceLimit,
                format!("{what} in {target}, but the device has no atomics on host memory"),
                Some("keep it in device or shared memory".into()),
            ),
            Problem::Null if named => (
                Kind::NullPointer,
                format!("{what}{through}, which is null"),
                Some("a failed or zero-sized allocation, and an empty buffer, give a kernel a null pointer".into()),
            ),
            Problem::Null => (Kind::NullPointer, format!("{what} through a null pointer"), None),
            Problem::Foreign => (
                Kind::InaccessibleMemory,
                format!("{what}{through} in memory that the device cannot reach"),
                Some(format!("kernels cannot use memory from new, malloc, std::vector or the host's stack; use {}", self.execution.language().reachable_memory())),
            ),
            Problem::Divided | Problem::Part(_) => unreachable!("only allocations have parts"),
            Problem::Returned => (Kind::UseAfterFree, format!("{what} in a variable of a function that has returned"), None),
        };
        let label = match (problem, self.name(access, subject)) {
            (Problem::Foreign | Problem::Returned, None) => format!("address {address:#x}"),
            _ if in_elements.is_some() => String::new(),
            _ => self.position(
                access,
                subject,
                offset,
                elements.as_ref().filter(|_| problem != Problem::Misaligned && size > 0),
            ),
        };
        let mut finding = self.explain(
            Finding { help, ..self.finding(kind, message, &label) },
            subject,
            elements.and_then(|it| it.amount()),
        );
        if problem == Problem::HostAtomic {
            let profiles = &self.execution.kernel.setup().settings.profiles;
            finding.notes.extend(protocol::fitting_profiles(profiles, |other| other.host_atomics));
        }
        if size > 0 {
            finding = finding.extent(from_start, bytes, size);
        }
        if let Some(other) = self.execution.kernel.memory.find(address).filter(|_| problem == Problem::Outside)
            && other.allocation.offset_of(address, 1).is_some()
            && !matches!(subject, Subject::Block(own) if own.allocation.id == other.allocation.id)
        {
            finding = finding.note("the address lies in another allocation, which this pointer was not derived from");
        }
        if retired { finding.note("work-items that kept faulting were stopped") } else { finding }
    }

    /// `bytes` are offsets in the allocation.
    fn outside_sub_buffer(&self, access: &Access, subject: &Subject, within: &SubBuffer, bytes: Range<u64>) -> Finding {
        let SubBuffer { parameter, bytes: Range { start, end }, noun, ref created } = *within;
        let verb = if access.writes() { "writes" } else { "reads" };
        let name = self.name(access, subject).map(|name| format!("`{name}`"));
        let label = format!("the kernel {verb} {}", name.as_deref().unwrap_or("it"));
        let message = format!("a kernel {verb} {} outside its {noun}", name.unwrap_or(format!("argument {parameter}")));
        let stray =
            if bytes.start < start { bytes.start..bytes.end.min(start) } else { bytes.start.max(end)..bytes.end };
        let (count, offset) = (plural(stray.end - stray.start, "byte"), stray.start as i64 - start as i64);
        self.finding(Kind::OutOfBounds, message, &label)
            .at(Role::Launch, self.execution.launch.stack.clone(), "the kernel is launched here")
            .at(Role::Allocation, created.clone(), format!("a {noun} of {} bytes, created here", end - start))
            .note(format!("it {verb} {count} from offset {offset} on"))
    }

    fn residency_help(&self, subject: &Subject) -> Option<String> {
        let Subject::Block(block) = subject else { return None };
        Some((self.execution.launch.residency.as_ref()?.advice)(block.allocation.request.kind))
    }

    fn bounds_help(&self, subject: &Subject, offset: i64, bytes: u64, target: &str) -> Option<String> {
        let (geometry, size) = (&self.execution.launch.geometry, self.size_of(subject));
        let [global, local, _] = self.execution.ids(self.entry.first);
        let indexed_by = |id: u64| offset >= 0 && id.checked_mul(bytes) == Some(offset as u64) && offset as u64 >= size;
        match subject {
            Subject::Block(_) if bytes > 1 && size == geometry.global_size().iter().product::<u64>() => Some(format!(
                "{target} has as many bytes as the launch has work-items; its size may lack the size of an element"
            )),
            Subject::Block(_) if indexed_by(global[0]) && geometry.global_size()[1..] == [1, 1] => Some(format!(
                "the launch has more work-items than {target} has elements; guard the access or shrink the range"
            )),
            Subject::Local(_) if indexed_by(local[0]) => {
                Some(format!("the work-group has more work-items than {target} has elements"))
            }
            _ => None,
        }
    }
}

fn verb_with_object(access: &Access) -> String {
    format!("{} {}", verb(access), if access.reads() { "of" } else { "to" })
}

fn outside_elements(access: &Access, elements: &Elements, offset: i64, bytes: u64) -> Option<String> {
    let (name, count, place) = (&elements.name, elements.count()?, elements.at(offset, bytes));
    let what = match elements.spans_several(bytes) {
        true => format!("{} of {} at `{place}`", verb(access), plural(bytes, "byte")),
        false => format!("{} `{place}`", verb_with_object(access)),
    };
    Some(match (offset < 0, elements.start) {
        (true, 0) => format!("{what}, before the start of `{name}`"),
        (true, _) => format!("{what}, before the start of the memory that `{name}` points into"),
        (false, 0) => format!("{what}, but `{name}` has {count}"),
        (false, _) => format!("{what}, but its memory has {count} from `{name}` on"),
    })
}

fn outside(offset: i64, bytes: u64, size: u64) -> String {
    match u64::try_from(offset) {
        Err(_) => format!("{} before the start", plural(offset.unsigned_abs(), "byte")),
        Ok(offset) if offset >= size => format!("{} past the end", plural(offset - size, "byte")),
        Ok(offset) => format!("{} of them past the end", bytes - (size - offset)),
    }
}
