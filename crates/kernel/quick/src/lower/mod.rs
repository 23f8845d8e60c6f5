//! Turns the functions of a variant into steps.

mod action;
mod edges;
mod site;

use std::cell::LazyCell;
use std::sync::atomic::AtomicUsize;

use codegen_cpu::{Instrumented, Target};
use ir::{Callee, Instruction, Op, SiteKind, Space, Symbol, Terminator, Type, Value, address};
use passes::{Frame, Prepared};

use crate::lifetimes::allocate;
use crate::program::Program;
use crate::steps::{Action, Block, Class, Exit, Function, Leaf, Register, Routine, Step, Typed, Values, room_for};

/// What the kernel may take of its gang's stack, and what a call may.
const MOST_BYTES: [usize; 2] = [4 << 20, 512 << 10];

/// There is no quick code for a kernel whose live values do not fit on a stack, that has integers of over 128 bits, or
/// that marks planes.
pub fn lower(prepared: &Prepared, instrumented: &Instrumented, target: &Target) -> Option<Program> {
    if instrumented.sites.iter().any(|site| matches!(site.kind, SiteKind::Mark { .. })) {
        return None;
    }
    let (variant, mut constants, mut functions) = (instrumented.variant, Vec::new(), Vec::new());
    for (number, original) in instrumented.functions.iter().enumerate() {
        if original.types.iter().any(|ty| ty.bits() > 128) {
            return None;
        }
        let function = &edges::with_separate_inputs(original);
        let room = room_for(variant.layout.lanes);
        let mut registers = vec![None; function.types.len()];
        for instruction in function.instructions() {
            if let Some(bits) = constant(prepared, &instruction.op) {
                let result = instruction.results[0];
                registers[result.index()] = Some(add_constant(&mut constants, function.type_of(result), bits, room));
            }
        }
        let allocation = allocate(function, room, |value| registers[value.index()].is_some());
        registers.iter_mut().zip(allocation.registers).for_each(|(constant, own)| *constant = constant.or(own));
        let is_uniform = LazyCell::new(|| instrumented.uniform_values(prepared, number));
        let lowering = Lowering {
            prepared,
            instrumented,
            target,
            function,
            frame: &prepared.frames[number],
            registers,
            is_used: allocation.is_used,
            is_uniform: &|value| is_uniform[value.index()],
        };
        let lowered = lowering.function(allocation.bytes);
        if lowered.register_bytes + lowered.slot_bytes > MOST_BYTES[number.min(1)] {
            return None;
        }
        functions.push(lowered);
    }
    let (layout, keeps_shadows) = (variant.layout, variant.tracked_loads.is_some());
    Some(Program { functions, constants, layout, keeps_shadows, successor: AtomicUsize::new(0) })
}

/// The bits of what is the same in every launch.
fn constant(prepared: &Prepared, op: &Op) -> Option<i64> {
    match *op {
        Op::Constant(bits) => Some(bits),
        Op::Undefined(_) | Op::Symbol(Symbol::Global(_)) => Some(0),
        Op::Symbol(Symbol::Arguments) => Some(address::of(address::ARGUMENTS, 0) as i64),
        Op::Symbol(Symbol::Variable(id)) if prepared.variables[id.index()].space == Space::Local => {
            Some(address::of(address::LOCAL, id.0.into()) as i64)
        }
        _ => None,
    }
}

fn add_constant(constants: &mut Vec<u8>, ty: Type, bits: i64, room: usize) -> Register {
    let (register, class) = (Register(constants.len() as u32 | Register::CONSTANT), Class::of(ty));
    let bits = ir::scalar::truncated(ty, i128::from(bits).cast_unsigned());
    match class {
        Class::Mask => constants.extend((bits as u32).wrapping_neg().to_le_bytes()),
        _ => (0..room).for_each(|_| constants.extend(&bits.to_le_bytes()[..class.bytes(1)])),
    }
    register
}

/// Makes one step of each run of [`Action::MaskOr`].
fn with_runs(steps: impl Iterator<Item = Step>) -> Vec<Step> {
    let mask_or = |step: &Step| match *step {
        Step::Compute { action: Action::MaskOr, to, operands: [a, b, _] } => Some([to, a, b]),
        _ => None,
    };
    let (mut steps, mut all) = (steps.peekable(), Vec::new());
    while let Some(step) = steps.next() {
        let rest = std::iter::from_fn(|| mask_or(&steps.next_if(|next| mask_or(next).is_some())?));
        all.push(mask_or(&step).map_or(step, |first| Step::MaskOrs([first].into_iter().chain(rest).collect())));
    }
    all
}

struct Lowering<'a> {
    prepared: &'a Prepared,
    instrumented: &'a Instrumented<'a>,
    target: &'a Target,
    function: &'a ir::Function,
    frame: &'a Frame,
    registers: Vec<Option<Register>>,
    is_used: Vec<bool>,
    /// As tuned code sees it.
    is_uniform: &'a dyn Fn(Value) -> bool,
}

impl Lowering<'_> {
    fn function(&self, register_bytes: usize) -> Function {
        let function = self.function;
        let mut edges = edges::Edges::of(function, |value| self.typed(value));
        let block = |id| {
            let steps = with_runs(function[id].instructions.iter().filter_map(|instruction| self.step(instruction)));
            let exit = match &function[id].terminator {
                Terminator::Jump(target) => Exit::Jump(edges.take(id, *target)),
                Terminator::Branch { condition, then, otherwise } => Exit::Branch {
                    condition: self.typed(*condition).register,
                    then: edges.take(id, *then),
                    otherwise: edges.take(id, *otherwise),
                },
                Terminator::Return(values) => Exit::Return(values.iter().map(|value| self.typed(*value)).collect()),
                Terminator::Unreachable => unreachable!("ordered blocks have one exit"),
            };
            Block { steps, exit }
        };
        let slots = function.instructions().filter_map(|instruction| match &instruction.op {
            Op::Site(_, operands) => Some(operands.len() + instruction.results.len()),
            _ => None,
        });
        Function {
            blocks: function.block_ids().map(block).collect(),
            parameters: function.parameters.iter().map(|parameter| self.typed(*parameter)).collect(),
            register_bytes: register_bytes.next_multiple_of(64),
            slot_bytes: (slots.max().unwrap_or(0) + 1) * 8 * self.lanes() as usize,
        }
    }

    fn lanes(&self) -> u32 {
        self.instrumented.variant.layout.lanes
    }

    fn typed(&self, value: Value) -> Typed {
        let register = self.registers[value.index()].expect("a value that is named has a register");
        Typed { register, ty: self.function.type_of(value) }
    }

    fn values(&self, instruction: &Instruction) -> Values {
        let result = |result: &Value| self.is_used[result.index()].then(|| self.typed(*result));
        Values {
            operands: instruction.op.operands().iter().map(|operand| self.typed(*operand)).collect(),
            results: instruction.results.iter().map(result).collect(),
        }
    }

    fn step(&self, instruction: &Instruction) -> Option<Step> {
        let (op, result) = (&instruction.op, || self.typed(instruction.results[0]));
        Some(match *op {
            Op::Site(id, _) => {
                let handling = site::handling(self.prepared, self.instrumented, self.frame, id)?;
                Step::Site(Box::new(crate::steps::Site { id, handling, values: self.values(instruction) }))
            }
            Op::Call(Callee::Direct(callee), _) => Step::Call(Box::new((callee.index(), self.values(instruction)))),
            _ if constant(self.prepared, op).is_some() || !self.is_used[instruction.results[0].index()] => return None,
            Op::Argument(offset) => Step::Leaf(Leaf::Argument(offset), result()),
            Op::Builtin(builtin) => Step::Leaf(Leaf::Builtin(builtin), result()),
            Op::Symbol(Symbol::Variable(id)) => {
                let (number, _) = self.frame.find(id).expect("a private variable is in its function's frame");
                Step::Leaf(Leaf::Private(number as u32), result())
            }
            _ => self.computation(instruction),
        })
    }

    fn computation(&self, instruction: &Instruction) -> Step {
        let (op, result) = (&instruction.op, instruction.results[0]);
        let (inputs, mut operands) = (op.operands(), [Register::default(); 3]);
        let ty = self.function.type_of(inputs[0]);
        match (action::of(op, ty, self.function.type_of(result)), op) {
            (Some(action), _) => {
                operands.iter_mut().zip(inputs).for_each(|(operand, input)| *operand = self.typed(input).register);
                Step::Compute { action, to: self.typed(result).register, operands }
            }
            (None, &Op::Math(function, _)) if !action::is_instruction(function) => {
                let ty = if ty == Type::F16 { Type::F32 } else { ty };
                let mut routine = self.target.widest_routine(function, ty, self.lanes());
                // Routines of two widths may round differently, so it has to be the one that tuned code calls.
                if routine.lanes > 1 && (self.is_uniform)(result) {
                    routine.lanes = 1;
                }
                let address = math::routine(function, ty, routine.lanes).expect("there is a routine of that width");
                let routine = Routine { address, lanes: routine.lanes as usize };
                Step::Math(Box::new((routine, self.values(instruction))))
            }
            _ => Step::General(Box::new((op.clone(), self.values(instruction)))),
        }
    }
}
