//! Appends instructions to a block.

use smallvec::{SmallVec, smallvec};

use crate::{Binary, BlockId, Cast, Compare, Function, Instruction, LocationId, Math, Op, Type, Value};

/// A place at which instructions are appended.
pub struct Builder<'f> {
    /// The function that grows.
    pub function: &'f mut Function,
    /// The block at whose end they go.
    pub block: BlockId,
    /// Given to every instruction from now on.
    pub location: Option<LocationId>,
}

impl<'f> Builder<'f> {
    /// Its instructions have no location.
    pub fn new(function: &'f mut Function, block: BlockId) -> Self {
        Builder { function, block, location: None }
    }

    /// As [`Function::type_of`].
    pub fn type_of(&self, value: Value) -> Type {
        self.function.type_of(value)
    }

    /// Appends an operation whose results exist already.
    pub fn define(&mut self, op: Op, results: SmallVec<[Value; 2]>) {
        self.function[self.block].instructions.push(Instruction { op, results, location: self.location });
    }

    /// Appends an operation without results.
    pub fn effect(&mut self, op: Op) {
        self.define(op, smallvec![]);
    }

    /// Appends an operation, and gives its new result.
    pub fn value(&mut self, op: Op, ty: Type) -> Value {
        let result = self.function.new_value(ty);
        self.define(op, smallvec![result]);
        result
    }

    /// Appends an operation, and gives its new results.
    pub fn values(&mut self, op: Op, types: impl IntoIterator<Item = Type>) -> SmallVec<[Value; 2]> {
        let results: SmallVec<[Value; 2]> = types.into_iter().map(|ty| self.function.new_value(ty)).collect();
        self.define(op, results.clone());
        results
    }

    /// Of `bits`, only as many count as the type has.
    pub fn constant(&mut self, ty: Type, bits: i64) -> Value {
        let unused = 64 - ty.bits().min(64);
        self.value(Op::Constant(bits << unused >> unused), ty)
    }

    /// The result has the type of `a`.
    pub fn binary(&mut self, kind: Binary, a: Value, b: Value) -> Value {
        self.value(Op::Binary(kind, a, b), self.type_of(a))
    }

    /// `a` combined with an integer constant of its type.
    pub fn binary_with(&mut self, kind: Binary, a: Value, constant: i64) -> Value {
        let b = self.constant(self.type_of(a), constant);
        self.binary(kind, a, b)
    }

    /// Flips every bit.
    pub fn not(&mut self, a: Value) -> Value {
        self.binary_with(Binary::Xor, a, -1)
    }

    /// Gives a boolean.
    pub fn compare(&mut self, kind: Compare, a: Value, b: Value) -> Value {
        self.value(Op::Compare(kind, a, b), Type::BOOL)
    }

    /// `a` compared with a constant of its type.
    pub fn compare_with(&mut self, kind: Compare, a: Value, constant: i64) -> Value {
        let b = self.constant(self.type_of(a), constant);
        self.compare(kind, a, b)
    }

    /// The result has the type of `then`.
    pub fn select(&mut self, condition: Value, then: Value, otherwise: Value) -> Value {
        self.value(Op::Select(condition, then, otherwise), self.type_of(then))
    }

    /// Converts, unless `a` has that type already.
    pub fn cast(&mut self, kind: Cast, a: Value, to: Type) -> Value {
        if self.type_of(a) == to { a } else { self.value(Op::Cast(kind, a), to) }
    }

    /// Truncates or zero-extends an integer.
    pub fn resize(&mut self, a: Value, to: Type) -> Value {
        let narrows = to.bits() < self.type_of(a).bits();
        self.cast(if narrows { Cast::Truncate } else { Cast::ZeroExtend }, a, to)
    }

    /// The same bits as another type of the same width.
    pub fn reinterpret(&mut self, a: Value, to: Type) -> Value {
        let from = self.type_of(a);
        if from == to {
            return a;
        }
        let bits = self.cast(if from == Type::Pointer { Cast::PtrToInt } else { Cast::Bits }, a, from.as_int());
        self.cast(if to == Type::Pointer { Cast::IntToPtr } else { Cast::Bits }, bits, to)
    }

    /// A pointer plus a constant.
    pub fn offset_by(&mut self, pointer: Value, bytes: i64) -> Value {
        if bytes == 0 {
            return pointer;
        }
        let bytes = self.constant(Type::I64, bytes);
        self.value(Op::Offset(pointer, bytes), Type::Pointer)
    }

    /// The nearest float of that type.
    pub fn float_of(&mut self, ty: Type, value: f64) -> Value {
        self.constant(ty, crate::scalar::from_float(ty, value) as i64)
    }

    /// A function whose result has the type of its first argument.
    pub fn math(&mut self, function: Math, arguments: &[Value]) -> Value {
        self.value(Op::Math(function, arguments.into()), self.type_of(arguments[0]))
    }
}
