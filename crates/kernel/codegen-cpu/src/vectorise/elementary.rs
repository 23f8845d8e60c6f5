//! The [`math::elementary`] functions as straight vector code. A call would lose all vector registers, and keep the
//! vectors of a wide gang from overlapping.

use ir::{Binary, Cast, Compare, Math, Type};
use llvm::{Builder, Opcode, RealPredicate, Value};
use math::elementary::{Words, compute};

use super::emitter::Emitter;

/// Words are vectors of this type, which has integers.
#[derive(Clone, Copy)]
struct Vectors<'a>(Builder<'a>, llvm::Type<'a>);

impl<'a> Vectors<'a> {
    fn floats(self, word: Value<'a>) -> Value<'a> {
        self.0.bitcast(word, self.1.with(Type::F32))
    }

    fn word(self, floats: Value<'a>) -> Value<'a> {
        self.0.bitcast(floats, self.1)
    }
}

impl<'a> Words for Vectors<'a> {
    type Word = Value<'a>;
    type Truth = Value<'a>;

    fn constant(self, bits: u32) -> Value<'a> {
        self.1.constant(bits.cast_signed().into())
    }

    fn binary(self, kind: Binary, x: Value<'a>, y: Value<'a>) -> Value<'a> {
        let (b, on_floats) = (self.0, |opcode| self.word(self.0.binary(opcode, self.floats(x), self.floats(y))));
        match kind {
            Binary::Add => b.add(x, y),
            Binary::Sub => b.sub(x, y),
            Binary::And => b.and(x, y),
            Binary::Xor => b.xor(x, y),
            Binary::Shl => b.shl(x, y),
            Binary::AShr => b.binary(Opcode::LLVMAShr, x, y),
            Binary::FAdd => on_floats(Opcode::LLVMFAdd),
            Binary::FSub => on_floats(Opcode::LLVMFSub),
            Binary::FMul => on_floats(Opcode::LLVMFMul),
            Binary::FDiv => on_floats(Opcode::LLVMFDiv),
            _ => unreachable!("no series has {kind:?}"),
        }
    }

    fn compare(self, kind: Compare, x: Value<'a>, y: Value<'a>) -> Value<'a> {
        match kind {
            Compare::Eq => self.0.eq(x, y),
            Compare::FEq => self.0.fcmp(RealPredicate::LLVMRealOEQ, self.floats(x), self.floats(y)),
            Compare::FLt => self.0.fcmp(RealPredicate::LLVMRealOLT, self.floats(x), self.floats(y)),
            _ => unreachable!("no series has {kind:?}"),
        }
    }

    fn select(self, truth: Value<'a>, then: Value<'a>, otherwise: Value<'a>) -> Value<'a> {
        self.word(self.0.select(truth, self.floats(then), self.floats(otherwise)))
    }

    fn fma(self, x: Value<'a>, y: Value<'a>, z: Value<'a>) -> Value<'a> {
        self.word(self.0.lanewise("fma", &[x, y, z].map(|word| self.floats(word))))
    }

    fn to_float(self, x: Value<'a>) -> Value<'a> {
        self.word(self.0.convert(Cast::SignedToFloat, x, self.1.with(Type::F32)))
    }
}

impl<'a> Emitter<'a> {
    pub(super) fn elementary(&mut self, function: Math, x: Value<'a>) -> Value<'a> {
        let (b, vectors) = (self.b, Vectors(self.b, x.ty().with(Type::I32)));
        let (usual, wrong) = compute(vectors, function, vectors.word(x));
        let Some(wrong) = wrong else { return vectors.floats(usual) };
        let result = b.variable(x.ty());
        b.set(result, vectors.floats(usual));
        self.unless(b.eq(b.and(self.compress(wrong), self.mask), 0), |emitter| {
            b.set(result, emitter.routine(function, &[x], x.ty()));
        });
        b.get(result)
    }
}
