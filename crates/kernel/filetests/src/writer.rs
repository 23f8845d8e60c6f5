//! Writes kernels with mutable variables and structured control flow.

use ir::{
    Binary, BlockId, Builder, Builtin, Cast, Function, Kernel, Location, LocationId, Op, Parameter, ParameterKind, Phi,
    Space, Symbol, Terminator, Type, Value, Variable, VariableId,
};
use smallvec::smallvec;

/// Every block has a phi for every variable, and trivial ones are removed at the end.
pub struct Writer {
    kernel: Kernel,
    function: Function,
    block: BlockId,
    /// The current value of each, all of 32 bits.
    pub variables: Vec<Value>,
}

impl Writer {
    /// A kernel with that many pointers as parameters.
    pub fn new(pointers: u32) -> Writer {
        let pointer = |number: u32| Parameter { name: None, kind: ParameterKind::Pointer, offset: 8 * number, size: 8 };
        let kernel = Kernel {
            parameters: (0..pointers).map(pointer).collect(),
            argument_bytes: 8 * pointers,
            ..Kernel::default()
        };
        let mut function = Function::default();
        let block = function.new_block();
        let mut writer = Writer { kernel, function, block, variables: Vec::new() };
        writer.next_line();
        writer
    }

    /// Gives the line that code is on from now.
    pub fn next_line(&mut self) -> u32 {
        let line = self.kernel.locations.len() as u32 + 1;
        self.kernel.locations.push(Location {
            function: "kernel".into(),
            file: "kernel".into(),
            line,
            column: 1,
            inlined_at: None,
        });
        line
    }

    fn location(&self) -> Option<LocationId> {
        Some(LocationId(self.kernel.locations.len() as u32 - 1))
    }

    /// Appends to the current block.
    pub fn b(&mut self) -> Builder<'_> {
        Builder { location: self.location(), function: &mut self.function, block: self.block }
    }

    /// A constant of 32 bits.
    pub fn int(&mut self, value: i64) -> Value {
        self.b().constant(Type::I32, value)
    }

    /// In 32 bits.
    pub fn id(&mut self, builtin: Builtin) -> Value {
        let narrow = matches!(builtin, Builtin::SubGroupId | Builtin::SubGroupLocalId | Builtin::SubGroupSize);
        let id = self.b().value(Op::Builtin(builtin), if narrow { Type::I32 } else { Type::I64 });
        self.b().resize(id, Type::I32)
    }

    /// Loads it from the argument block.
    pub fn pointer(&mut self, parameter: i64) -> Value {
        let block = self.b().value(Op::Symbol(Symbol::Arguments), Type::Pointer);
        let address = self.b().offset_by(block, 8 * parameter);
        self.b().value(Op::Load { address, align: 8, volatile: false }, Type::Pointer)
    }

    /// The address of a new private or local variable.
    pub fn array(&mut self, space: Space, size: u64) -> Value {
        let id = VariableId(self.kernel.variables.len() as u32);
        self.kernel.variables.push(Variable {
            name: None,
            space,
            size,
            align: 8,
            declared: None,
            written_by_all: false,
            holds: ir::Holds::Bytes,
        });
        if space == Space::Private {
            self.function.frame.push(id);
            self.b().effect(Op::Declare(id));
        }
        self.b().value(Op::Symbol(Symbol::Variable(id)), Type::Pointer)
    }

    /// `base` plus `index` times `size` bytes.
    pub fn element(&mut self, base: Value, index: Value, size: i64, extend: Cast) -> Value {
        let wide = self.b().cast(extend, index, Type::I64);
        let bytes = self.b().binary_with(Binary::Mul, wide, size);
        self.b().value(Op::Offset(base, bytes), Type::Pointer)
    }

    /// One aligned element.
    pub fn load(&mut self, address: Value, ty: Type) -> Value {
        self.b().value(Op::Load { address, align: ty.bytes(), volatile: false }, ty)
    }

    /// One aligned element.
    pub fn store(&mut self, address: Value, value: Value) {
        let align = self.function.type_of(value).bytes();
        self.b().effect(Op::Store { address, values: smallvec![value], align, volatile: false });
    }

    /// It has a phi for each variable that there is by now.
    pub fn new_block(&mut self) -> BlockId {
        let block = self.function.new_block();
        let phi = |_| Phi { result: self.function.new_value(Type::I32), incoming: Vec::new() };
        self.function[block].phis = self.variables.iter().map(phi).collect();
        block
    }

    /// Goes on in a block, with the variables as they arrive there.
    pub fn enter(&mut self, block: BlockId) {
        self.block = block;
        self.variables = self.function[block].phis.iter().map(|phi| phi.result).collect();
    }

    /// Ends the current block.
    pub fn leave(&mut self, terminator: Terminator) {
        for target in terminator.successors() {
            for (phi, value) in self.function[target].phis.iter_mut().zip(&self.variables) {
                phi.incoming.push((self.block, *value));
            }
        }
        (self.function[self.block].terminator, self.function[self.block].location) = (terminator, self.location());
    }

    /// Goes on in a new block if the condition holds.
    pub fn unless(&mut self, condition: Value, otherwise: BlockId) {
        let then = self.new_block();
        self.leave(Terminator::Branch { condition, then, otherwise });
        self.enter(then);
    }

    /// Jumps to a block, and goes on there.
    pub fn fall_into(&mut self, block: BlockId) {
        self.leave(Terminator::Jump(block));
        self.enter(block);
    }

    /// Returns from the current block.
    pub fn finish(mut self) -> Kernel {
        self.leave(Terminator::Return(Vec::new()));
        while let Some((trivial, only)) = self.trivial_phi() {
            for block in &mut self.function.blocks {
                block.phis.retain(|phi| phi.result != trivial);
                let inputs = block.phis.iter_mut().flat_map(|phi| &mut phi.incoming).map(|(_, value)| value);
                let operands = block.instructions.iter_mut().flat_map(|instruction| instruction.op.operands_mut());
                let all = inputs.chain(operands).chain(block.terminator.operands_mut());
                all.filter(|value| **value == trivial).for_each(|value| *value = only);
            }
        }
        Kernel { functions: vec![self.function], ..self.kernel }
    }

    fn trivial_phi(&self) -> Option<(Value, Value)> {
        self.function.blocks.iter().flat_map(|block| &block.phis).find_map(|phi| {
            let mut others = phi.incoming.iter().map(|(_, value)| *value).filter(|value| *value != phi.result);
            let first = others.next()?;
            others.all(|other| other == first).then_some((phi.result, first))
        })
    }
}
