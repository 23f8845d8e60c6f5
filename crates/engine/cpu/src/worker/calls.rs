//! Calls that were not inlined, and the private memory of each.

use engine::Ending;
use engine_shared::faults::{Detail, What};
use ir::{FunctionId, VariableId, address};

use super::gang::Activation;
use super::view::{Interleaving, Owner, View};
use super::{Next, SiteCall, Worker};

const DEEPEST: usize = 2048;
/// What one call's machine code may need of the stack.
const STACK_RESERVE: usize = 1 << 20;

impl Worker<'_> {
    fn current_activation(&self, gang: usize) -> Activation {
        self.gangs[gang].activations.last().copied().unwrap_or_default()
    }

    /// Tells compiled code where the running function's variables are.
    pub(super) fn show_frame(&mut self, gang: usize) {
        let (activation, [data, shadow]) = (self.current_activation(gang), self.storage.private(gang));
        let record = self.fibers.gang_mut(gang);
        (record.frame, record.frame_shadow) = (data.start() + activation.offset, shadow.start() + activation.offset);
        record.first_variable = activation.first_variable;
    }

    pub(super) fn enter(&mut self, call: &SiteCall, function: FunctionId) -> Next {
        let (caller, frames) = (self.current_activation(call.gang), &self.run.kernel.prepared.frames);
        let end_of = |activation: &Activation| {
            let frame = &frames[activation.function];
            (
                activation.offset + frame.bytes as usize * self.lanes(),
                activation.first_variable + frame.variables.len() as u64,
            )
        };
        let (offset, first_variable) = end_of(&caller);
        let activation = Activation { site: call.id, function: function.index(), offset, first_variable };
        let ((bytes, variables), state) = (end_of(&activation), &self.gangs[call.gang]);
        let fits = state.activations.len() < DEEPEST
            && bytes <= self.storage.private(call.gang)[0].len()
            && variables <= address::SLOTS
            && self.fibers.gang(call.gang).context.stack_top() - state.stack.start() > STACK_RESERVE;
        if !fits {
            call.lanes().for_each(|lane| self.note(call, lane, What::StackOverflow, || Detail::None));
            self.run.end(Ending::Abandoned);
            return Next::EndLaunch;
        }
        self.gangs[call.gang].activations.push(activation);
        self.show_frame(call.gang);
        Next::Continue
    }

    pub(super) fn leave(&mut self, call: &SiteCall) -> Next {
        self.gangs[call.gang].activations.pop();
        self.show_frame(call.gang);
        Next::Continue
    }

    /// The address of a variable of the running function.
    pub(super) fn private_address(&self, gang: usize, variable: VariableId) -> u64 {
        let activation = self.current_activation(gang);
        let number =
            self.run.kernel.prepared.frames[activation.function].find(variable).map_or(0, |(number, _)| number);
        address::of(address::PRIVATE, activation.first_variable + number as u64)
    }

    /// The start and one lane's bytes of the live variable that a pointer is in or near.
    pub(super) fn private_view(&self, gang: usize, pointer: u64, lane: usize) -> Option<(u64, View)> {
        let (address::PRIVATE, number) = address::split(pointer) else { return None };
        let activation = self.gangs[gang]
            .activations
            .iter()
            .rfind(|activation| activation.first_variable <= number)
            .copied()
            .unwrap_or_default();
        let placed = self.run.kernel.prepared.frames[activation.function]
            .variables
            .get((number - activation.first_variable) as usize)?;
        let (lanes, size) = (self.lanes(), placed.size as usize);
        let start = activation.offset + placed.offset as usize * lanes;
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
