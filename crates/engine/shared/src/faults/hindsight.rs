//! What [retracing](ir::interpret::retrace) a work-item shows of its fault: its variables, and where a subscript led.

use ir::interpret::retrace::{Moment, Past, retrace};
use ir::{Access, Encoding, GlobalId, Kernel, LocationId, SourceType, SourceTypeId, SourceView, VariableId, address};
use protocol::{Cause, Variable};

use super::{Case, Item, Subject};
use crate::Execution;

/// Retracing takes up to a tenth of a second, so a kernel with many faults gets it for the first ones.
const MOST_RETRACED: usize = 24;

struct Launched<'a> {
    execution: &'a Execution<'a>,
    kernel: &'a Kernel,
}

impl Past for Launched<'_> {
    fn arguments(&self) -> &[u8] {
        &self.execution.bindings.arguments
    }

    fn global(&self, id: GlobalId) -> Option<u64> {
        let ran = self.execution.kernel;
        let number =
            ran.prepared.kernel.globals.iter().position(|own| own.key == self.kernel.globals[id.index()].key)?;
        Some(ran.globals[number].allocation.address)
    }

    fn read(&self, address: u64, length: u64) -> Option<Vec<u8>> {
        let block = self.execution.kernel.memory.find(address)?;
        match block.allocation.offset_of(address, length).filter(|_| block.allocation.freed.get().is_none()) {
            Some(offset) => (self.execution.peek)(&block, offset, length),
            None => Some(vec![0; length as usize]),
        }
    }
}

/// The access that a subscript was for.
pub struct Subscripted {
    pub subject: Subject,
    pub offset: i64,
    pub bytes: u64,
    pub variables: Vec<Variable>,
}

impl Case<'_> {
    /// Those in scope where a work-item made an access to that offset, or to a cell that starts there.
    pub(super) fn variables_at(
        &self,
        item: Item,
        access: &Access,
        (subject, offset): (&Subject, i64),
    ) -> Vec<Variable> {
        let wanted = match subject {
            Subject::Block(block) => block.allocation.address.wrapping_add_signed(offset),
            _ => offset as u64,
        };
        let is_it = |moment: &Moment| {
            let start =
                if let Subject::Block(_) = subject { moment.address } else { offset_in_variable(moment.address) };
            moment.writes == access.writes() && wanted.wrapping_sub(start) < moment.bytes.max(1)
        };
        let memory = if let Subject::Block(block) = subject { Some(block.allocation.stack()) } else { None };
        let fault = Cause::of((
            self.key.site,
            std::mem::discriminant(&self.key.what),
            access.location,
            memory,
            item == self.entry.first,
        ));
        self.retrace(fault, item, access.location, &|moment| is_it(moment).then_some(()))
            .map(|it| it.1)
            .unwrap_or_default()
    }

    /// For a hit of this site's probe with that first operand.
    pub(super) fn subscripted(&self, rule: &str, operand: u64) -> Option<Subscripted> {
        let (kernel, _) = self.execution.kernel.as_written()?;
        let find = |moment: &Moment| {
            moment.hits.iter().find(|(probe, own)| *probe.rule == *rule && *own == Some(operand.into()))?;
            let variable = moment.state.variable_at(moment.address).map(|id| &kernel.variables[id.index()]);
            Some((self.place_of(moment.address, variable)?, moment.bytes))
        };
        let (((subject, offset), bytes), variables) =
            self.retrace(Cause::of(self.key.site), self.entry.first, self.location(), &find)?;
        Some(Subscripted { subject, offset, bytes, variables })
    }

    /// The memory of the launch that an address of the retraced work-item is in.
    fn place_of(&self, at: u64, variable: Option<&ir::Variable>) -> Option<(Subject, i64)> {
        let Execution { kernel, bindings, .. } = self.execution;
        let is_same = |own: &ir::Variable| {
            variable.is_some_and(|it| (&it.name, it.size, it.space) == (&own.name, own.size, own.space))
        };
        let id = kernel.prepared.kernel.variables.iter().position(is_same).map(|number| VariableId(number as u32));
        let is_there = |it: &crate::bindings::LocalArray| {
            id.map_or(address::split(it.address) == address::split(at), |id| it.variable == Some(id))
        };
        match bindings.locals.iter().position(is_there).map(Subject::Local).or(id.map(Subject::Private)) {
            Some(subject) => Some((subject, offset_in_variable(at) as i64)),
            None => kernel
                .memory
                .find(at)
                .map(|block| (Subject::Block(block.clone()), at.wrapping_sub(block.allocation.address) as i64)),
        }
    }

    /// Stops at the first access at that place for which `find` has a result.
    fn retrace<T>(
        &self,
        fault: Cause,
        item: Item,
        location: Option<LocationId>,
        find: &dyn Fn(&Moment) -> Option<T>,
    ) -> Option<(T, Vec<Variable>)> {
        let (execution, ran) = (self.execution, self.execution.kernel);
        let (kernel, view) = ran.as_written()?;
        let mut retraced = ran.retraced.lock();
        (retraced.len() < MOST_RETRACED && retraced.insert(fault)).then_some(())?;
        let (geometry, [_, local, [x, y, z]]) = (execution.launch.geometry, execution.ids(item));
        let group = x + geometry.group_count[0] * (y + geometry.group_count[1] * z);
        let place = |at: &ir::Location| (at.line, at.column);
        let wanted = Vec::from_iter(ran.prepared.inlining_chain(location).map(place));
        retrace(kernel, (geometry, group, local), &Launched { execution, kernel }, &mut |moment| {
            kernel.inlining_chain(moment.location).map(place).eq(wanted.iter().copied()).then_some(())?;
            Some((find(moment)?, in_scope(kernel, view, moment)))
        })
    }
}

fn offset_in_variable(at: u64) -> u64 {
    let (space, number) = address::split(at);
    at.wrapping_sub(address::of(space, number))
}

/// The integers of each call at an access. A kernel's captures count as its lambdas'.
fn in_scope(kernel: &Kernel, view: &SourceView, moment: &Moment) -> Vec<Variable> {
    let mut found = Vec::new();
    for (frame, here) in kernel.inlining_chain(moment.location).enumerate() {
        let mut add = |name: &str, ty: SourceTypeId, at: u64, line: u32| {
            let numbers = integers(view, (name, ty), moment, at, 0);
            found.extend(numbers.into_iter().map(|(name, value)| Variable { name, value, frame, line }));
        };
        for (offset, name, ty) in view.captures.iter().filter(|_| here.function.starts_with("operator()")) {
            add(name, *ty, address::of(address::ARGUMENTS, 0) + u64::from(*offset), 0);
        }
        for variable in view.variables.iter().filter(|it| it.lines.contains(&here.line)) {
            let call = &kernel.locations[variable.call.index()];
            let is_of_call = (&call.function, call.inlined_at) == (&here.function, here.inlined_at);
            // A lambda sees the variables of the one around it.
            let is_around = here.function.starts_with("operator()")
                && call.file == here.file
                && kernel
                    .inlining_chain(here.inlined_at)
                    .any(|it| (&it.function, it.inlined_at) == (&call.function, call.inlined_at));
            if let Some(at) = moment.state.address_of(variable.storage).filter(|_| is_of_call || is_around) {
                add(&variable.name, variable.ty, at, *variable.lines.start());
            }
        }
    }
    found
}

/// A variable itself, its members, or the numbers of an id.
fn integers(
    view: &SourceView,
    (name, ty): (&str, SourceTypeId),
    moment: &Moment,
    at: u64,
    depth: u32,
) -> Vec<(String, String)> {
    // What the access itself is to may have changed since.
    let is_accessed = at.wrapping_sub(moment.address) < moment.bytes;
    let number = |at: u64, bits: u32| moment.state.number_at(at, u64::from(bits / 8).min(8)).filter(|_| !is_accessed);
    match *view.resolved(ty) {
        SourceType::Scalar {
            bits: bits @ (8 | 16 | 32 | 64),
            encoding: encoding @ (Encoding::Signed | Encoding::Unsigned),
            ..
        } => {
            let signed = |value| ir::scalar::signed(ir::Type::Int(bits as u16), value).to_string();
            let text = number(at, bits)
                .map(|value| if let Encoding::Signed = encoding { signed(value) } else { value.to_string() });
            Vec::from_iter(text.map(|text| (name.to_owned(), text)))
        }
        SourceType::Pointer { to, is_reference: true } if depth == 0 => {
            number(at, 64).map_or(Vec::new(), |at| integers(view, (name, to), moment, at as u64, depth + 1))
        }
        SourceType::Record { name: ref class, bits, .. } if quirks::dpcpp::device_code::is_id(class) => {
            let each: Option<Vec<_>> =
                (0..u64::from(bits / 64)).map(|axis| Some(number(at + 8 * axis, 64)?.to_string())).collect();
            let text =
                each.map(|each| if each.len() == 1 { each.concat() } else { format!("{{{}}}", each.join(", ")) });
            Vec::from_iter(text.map(|text| (name.to_owned(), text)))
        }
        SourceType::Record { ref members, .. } if depth < 3 => {
            let of_member = |member: &ir::SourceMember| {
                let name = match (name, &member.name) {
                    (name, Some(own)) => format!("{name}.{own}"),
                    (name, None) => name.to_owned(),
                };
                integers(view, (&name, member.ty), moment, at + u64::from(member.first_bit / 8), depth + 1)
            };
            members
                .iter()
                .filter(|it| it.first_bit % 8 == 0 && u64::from(it.bits) % 8 == 0)
                .take(16)
                .flat_map(of_member)
                .collect()
        }
        _ => Vec::new(),
    }
}
