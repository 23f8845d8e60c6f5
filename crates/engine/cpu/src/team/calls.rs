//! Calls that were not inlined, and the private memory of each.

use engine::Ending;
use engine_shared::faults::{Detail, What};
use ir::{FunctionId, VariableId, address};

use super::view::{Interleaving, Owner, View};
use super::{Next, Team, Visit};

pub const DEEPEST: usize = 2048;
/// What one call's machine code may need of the stack.
const STACK_RESERVE: usize = 1 << 20;

#[derive(Clone, Copy, Debug, Default)]
pub struct Call {
    pub site: u32,
    function: usize,
    /// Of its frame in the gang's private memory.
    offset: usize,
    first_variable: u64,
}

impl Team<'_> {
    fn current_call(&self, gang: usize) -> Call {
        self.members[gang].calls.last().copied().unwrap_or_default()
    }

    /// Tells compiled code where the running function's variables are.
    pub(super) fn show_frame(&mut self, gang: usize) {
        let (call, [data, shadow]) = (self.current_call(gang), self.storage.private(gang));
        let record = self.fibers.gang_mut(gang);
        (record.frame, record.frame_shadow) = (data.start() + call.offset, shadow.start() + call.offset);
        record.first_variable = call.first_variable;
    }

    pub(super) fn enter(&mut self, visit: &Visit, function: FunctionId) -> Next {
        let (caller, frames) = (self.current_call(visit.gang), &self.run.kernel.prepared.frames);
        let end_of = |call: &Call| {
            let frame = &frames[call.function];
            (call.offset + frame.bytes as usize * self.lanes(), call.first_variable + frame.variables.len() as u64)
        };
        let (offset, first_variable) = end_of(&caller);
        let call = Call { site: visit.id, function: function.index(), offset, first_variable };
        let ((bytes, variables), member) = (end_of(&call), &self.members[visit.gang]);
        let fits = member.calls.len() < DEEPEST
            && bytes <= self.storage.private(visit.gang)[0].len()
            && variables <= address::SLOTS
            && self.fibers.gang(visit.gang).context.stack_top() - member.stack.start() > STACK_RESERVE;
        if !fits {
            visit.lanes().for_each(|lane| self.note(visit, lane, What::StackOverflow, || Detail::None));
            self.run.end(Ending::Abandoned);
            return Next::EndLaunch;
        }
        self.members[visit.gang].calls.push(call);
        self.show_frame(visit.gang);
        Next::Continue
    }

    pub(super) fn leave(&mut self, visit: &Visit) -> Next {
        self.members[visit.gang].calls.pop();
        self.show_frame(visit.gang);
        Next::Continue
    }

    /// The address of a variable of the running function.
    pub(super) fn private_address(&self, gang: usize, variable: VariableId) -> u64 {
        let call = self.current_call(gang);
        let number = self.run.kernel.prepared.frames[call.function].find(variable).map_or(0, |(number, _)| number);
        address::of(address::PRIVATE, call.first_variable + number as u64)
    }

    /// The start and one lane's bytes of the live variable that a pointer is in or near.
    pub(super) fn private_view(&self, gang: usize, pointer: u64, lane: usize) -> Option<(u64, View)> {
        let (address::PRIVATE, number) = address::split(pointer) else { return None };
        let call =
            self.members[gang].calls.iter().rfind(|call| call.first_variable <= number).copied().unwrap_or_default();
        let placed =
            self.run.kernel.prepared.frames[call.function].variables.get((number - call.first_variable) as usize)?;
        let (lanes, size) = (self.lanes(), placed.size as usize);
        let start = call.offset + placed.offset as usize * lanes;
        let [data, shadow] =
            self.storage.private(gang).map(|bytes| bytes.slice(start, size.next_multiple_of(8) * lanes));
        let view = View {
            owner: Owner::Private(placed.id),
            data,
            shadow: self.run.code.keeps_shadows.then_some(shadow),
            offset: 0,
            size,
            interleaving: Some(Interleaving { granule: placed.granule as usize, lanes, lane }),
        };
        Some((address::of(address::PRIVATE, number), view))
    }
}
