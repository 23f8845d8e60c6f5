//! One work-item, which runs until it ends or has to wait for others.

use super::call::{Call, Datum};
use super::effects::Effects;
use super::ids::Ids;
use super::memory::{Byte, Memory, Object};
use super::outcome::{Error, Event, Record};
use super::step::{Action, Step};
use crate::scalar::Bits;
use crate::{BlockId, CollectiveKind, Flow, Kernel, LocationId, Scope, Terminator, Type};

const MOST_STEPS: u64 = 1 << 22;
const MOST_CALLS: usize = 1000;

/// What all work-items of a launch share.
pub struct Machine<'k> {
    kernel: &'k Kernel,
    flows: Vec<Flow>,
    pub memory: Memory,
    pub records: Vec<Record>,
    pub is_aborted: bool,
}

impl<'k> Machine<'k> {
    pub fn new(kernel: &'k Kernel, memory: Memory) -> Result<Machine<'k>, Error> {
        if kernel.functions.iter().flat_map(|function| &function.types).any(|ty| ty.bits() > Bits::BITS) {
            return Err(Error::Unsupported("integers of more than 128 bits"));
        }
        let flows = kernel.functions.iter().map(Flow::of).collect();
        Ok(Machine { kernel, flows, memory, records: Vec::new(), is_aborted: false })
    }
}

/// A work-item's part in a barrier or a group algorithm.
#[derive(Clone, Copy)]
pub struct Wait {
    pub group: Scope,
    pub partial: bool,
    /// There is none at a barrier.
    pub algorithm: Option<(CollectiveKind, Type)>,
    pub value: Bits,
    pub source: Bits,
    pub unwritten: Bits,
    pub location: Option<LocationId>,
}

pub struct Item<'k> {
    pub ids: Ids,
    pub wait: Option<Wait>,
    calls: Vec<Call<'k>>,
    private: Vec<Object>,
    steps: u64,
}

impl<'k> Item<'k> {
    pub fn new(kernel: &'k Kernel, ids: Ids) -> Item<'k> {
        let mut item = Item { ids, wait: None, calls: Vec::new(), private: Vec::new(), steps: 0 };
        item.enter(kernel, 0, &[]);
        item
    }

    fn enter(&mut self, kernel: &'k Kernel, number: usize, arguments: &[Bits]) {
        let function = &kernel.functions[number];
        let mut values = vec![Datum::default(); function.types.len()];
        function.parameters.iter().zip(arguments).for_each(|(value, bits)| values[value.index()] = Datum::from(*bits));
        let first_variable = self.private.len();
        self.private.extend(function.frame.iter().map(|id| Object::fresh(kernel.variables[id.index()].size)));
        self.calls.push(Call {
            number,
            function,
            values,
            block: BlockId(0),
            next: 0,
            loops: Vec::new(),
            first_variable,
        });
    }

    /// How far it has got. Of two work-items, the one with the lesser is earlier in the kernel.
    pub fn progress(&self, machine: &Machine) -> Vec<usize> {
        let of_call = |call: &Call| {
            let rank = |block: BlockId| machine.flows[call.number].rank(block);
            let loops = call.loops.iter().flat_map(|(header, iteration)| [rank(*header), *iteration]);
            Vec::from_iter([call.number].into_iter().chain(loops).chain([rank(call.block), call.next]))
        };
        self.calls.iter().flat_map(of_call).collect()
    }

    pub fn record(&self, machine: &mut Machine, event: Event, location: Option<LocationId>) {
        machine.records.push(Record { event, location, global_id: self.ids.global(), local_id: self.ids.local() });
    }

    /// Ends the instruction that it is at with these results, as far as it has any.
    pub fn complete(&mut self, results: impl IntoIterator<Item = Bits>) {
        self.wait = None;
        if let Some(call) = self.calls.last_mut() {
            call.complete(results.into_iter().map(Datum::from));
        }
    }

    pub fn advance(&mut self, machine: &mut Machine<'k>) -> Result<(), Error> {
        while let Some(call) = self.calls.last_mut().filter(|_| self.wait.is_none() && !machine.is_aborted) {
            self.steps += 1;
            if self.steps > MOST_STEPS {
                return Err(Error::Endless);
            }
            let (flow, block) = (&machine.flows[call.number], &call.function[call.block]);
            match (block.instructions.get(call.next), &block.terminator) {
                (Some(instruction), _) if instruction.op.is_pure() => {
                    let result = call.compute(instruction, &self.ids, &machine.memory);
                    call.complete([result]);
                }
                (Some(instruction), _) => {
                    let step = Step::of(machine.kernel, call, instruction);
                    self.perform(&step, machine)?;
                }
                (None, Terminator::Jump(target)) => call.jump(*target, flow),
                (None, &Terminator::Branch { condition, then, otherwise }) => {
                    call.jump(if call.bits(condition) != 0 { then } else { otherwise }, flow);
                }
                (None, leaving) => {
                    let results = Vec::from_iter(leaving.operands().iter().map(|value| call.bits(*value)));
                    self.private.truncate(call.first_variable);
                    self.calls.pop();
                    self.complete(results);
                }
            }
        }
        Ok(())
    }

    fn perform(&mut self, step: &Step, machine: &mut Machine<'k>) -> Result<(), Error> {
        let (kernel, Step { bits, location, .. }) = (machine.kernel, step);
        let mut results = Vec::new();
        match step.action {
            Action::Nothing => {}
            Action::Call(callee) => {
                let pointed_to =
                    || kernel.functions.iter().position(|function| Bits::from(function.address) == bits[0]);
                let arguments = usize::from(callee.is_none());
                let fits = |number: &usize| *number > 0 && step.can_call(&kernel.functions[*number], arguments);
                if self.calls.len() == MOST_CALLS {
                    return Err(Error::Endless);
                }
                // A pointer that leads to no such function gives zeros.
                if let Some(number) = callee.map(|id| id.index()).or_else(pointed_to).filter(fits) {
                    self.enter(kernel, number, &bits[arguments..]);
                    return Ok(());
                }
            }
            Action::Meet { group, partial, kind } => {
                let [value, source, unwritten] = [0, 1, 2].map(|number| bits.get(number).copied().unwrap_or(0));
                let algorithm = kind.map(|kind| (kind, step.operand_types[0]));
                self.wait = Some(Wait { group, partial, algorithm, value, source, unwritten, location: *location });
                return Ok(());
            }
            Action::Declare(variable) => {
                if let Some(number) = self.calls.last().and_then(|call| call.variable(variable)) {
                    self.private[number].bytes.fill(Byte::FRESH);
                }
            }
            Action::Clock => results.push(self.steps.into()),
            Action::Image => return Err(Error::Unsupported("images")),
            Action::Effect(effect) => {
                let mut events = Vec::new();
                results = Effects { memory: &mut machine.memory, private: &mut self.private, events: &mut events }
                    .run(effect, step);
                machine.is_aborted = events.iter().any(|event| matches!(event, Event::Hit(probe, _) if probe.aborts));
                events.into_iter().for_each(|event| self.record(machine, event, *location));
            }
        }
        self.complete(results);
        Ok(())
    }
}
