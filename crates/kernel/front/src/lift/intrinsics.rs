//! Calls: of functions, of our intrinsics and of LLVM's.

use checks::rules;
use ir::{Binary, Callee, Compare, Math, Op, Probe, Service, Type, Unary};
use smallvec::smallvec;

use super::call::Call;
use super::lifter::Lifter;
use super::scalars::{Leaves, Scalars, scalar_at};
use super::{convert, instruction, integers, narrow_floats, rounding};
use crate::clean::{DEAD_VARIABLE, PIN, STOP};
use crate::error::{Result, internal, unsupported};
use crate::form::{Intrinsic, Meaning};
use crate::partial;
use crate::subject::{Subject, subject};
use crate::subscripts::Subscript;
use crate::visits::VISIT;

impl<'a> Lifter<'a, '_> {
    pub(super) fn call(&mut self, call: llvm::Value<'a>, types: &[Type]) -> Result<Leaves> {
        let Some(callee) = call.callee() else { return internal("the front end made a call without a callee") };
        if !callee.is_function() || callee.is_defined_function() {
            let target = match self.tables.functions.get(&callee) {
                Some(&id) => Callee::Direct(id),
                None => Callee::Indirect(self.scalar(callee)?),
            };
            let arguments = self.flatten(call.arguments())?;
            return Ok(self.b.values(Op::Call(target, arguments), types.iter().copied()).into_iter().collect());
        }
        let name = callee.name();
        if name == crate::form::DESCRIBE {
            self.describe(call);
            return Ok(smallvec![]);
        }
        if name == VISIT {
            return self.visit(call);
        }
        let ignored =
            [PIN, STOP, "llvm.assume", "llvm.lifetime", "llvm.experimental.noalias", "llvm.prefetch", "llvm.dbg"];
        if ignored.iter().any(|start| name.starts_with(start)) {
            return Ok(smallvec![]);
        }
        if name.starts_with("llvm.mem") {
            return self.block_operation(call);
        }
        if let Some(subscript) = Subscript::of(call) {
            return self.leaves(subscript.value);
        }
        if name == DEAD_VARIABLE {
            return self.dead_variable(call);
        }
        if let Some(Meaning::Intrinsic(Intrinsic::Core(op))) = self.form.meaning(callee)
            && matches!(subject(*op), Some(Subject::Synchronization))
        {
            call.arguments().take(1).try_for_each(|address| self.check_subscripts(address))?;
        }
        let operands = call.arguments().map(|argument| self.leaves(argument)).collect::<Result<Vec<_>>>()?;
        let constants: Vec<Option<i64>> = call.arguments().map(llvm::Value::int).collect();
        let call = Call { operands: &operands, constants: &constants, types };
        let opcode = partial::opcode_of(callee);
        match (self.form.meaning(callee), opcode.and_then(instruction::binary)) {
            (Some(Meaning::Intrinsic(intrinsic)), _) => self.intrinsic(*intrinsic, &call),
            (Some(Meaning::Unsupported(what)), _) => unsupported(what),
            (_, Some(kind)) if opcode.is_some_and(partial::is_division) => {
                self.b.each(&operands, |b, [x, y]| b.binary(kind, x, y))
            }
            (_, Some(kind)) => self.b.each(&operands, |b, [x, y]| rules::shifts::shift(b, kind, x, y)),
            _ => self.llvm_intrinsic(name, &call),
        }
    }

    fn visit(&mut self, call: llvm::Value<'a>) -> Result<Leaves> {
        let stretch = call.operand(1).int().and_then(|number| self.tables.stretches.get(number as usize));
        let Some(points) = stretch else { return internal("the front end has lost a mark of coverage") };
        let condition = self.scalar(call.operand(0))?;
        for point in points {
            let operands = vec![condition, self.b.constant(Type::I32, (*point).into())];
            self.b.effect(Op::Probe(Probe { rule: Probe::VISIT.into(), aborts: false }, operands));
        }
        Ok(smallvec![])
    }

    fn intrinsic(&mut self, intrinsic: Intrinsic, call: &Call) -> Result<Leaves> {
        match intrinsic {
            Intrinsic::Core(op) => self.core(op, None, call),
            Intrinsic::Group(op, operation) => self.core(op, Some(operation), call),
            Intrinsic::Esimd(operation) => self.esimd(operation, call),
            Intrinsic::Matrix(operation) => self.matrix(operation, call),
            Intrinsic::OpenCl(op) => self.opencl(op, call),
            Intrinsic::Convert(conversion) => {
                let ty = call.ty()?;
                self.b.each(call.operands, |b, [x]| convert::convert_checked(b, conversion, x, ty))
            }
            Intrinsic::Rounded(operation, mode) => rounding::apply(&mut self.b, operation, mode, call.operands),
            Intrinsic::Decode(encoding) => self.b.each(call.operands, |b, [x]| narrow_floats::decode(b, encoding, x)),
            Intrinsic::Encode(encoding, conversion) => {
                self.b.each(call.operands, |b, [x]| narrow_floats::encode(b, encoding, conversion, x))
            }
            Intrinsic::SplitProduct => self.sub_group_product(true, call),
            Intrinsic::CastTo(space) => self.b.each(call.operands, |b, [pointer]| {
                let (inside, null) = (b.value(Op::InSpace(space, pointer), Type::BOOL), b.constant(Type::Pointer, 0));
                b.select(inside, pointer, null)
            }),
            Intrinsic::Image(step) => {
                let service = Op::Service(Service::Image(step), call.operands.iter().flatten().copied().collect());
                Ok(self.b.values(service, call.types.iter().copied()).into_iter().collect())
            }
            Intrinsic::CheckImage { colour, writes } => {
                rules::images::check_type(&mut self.b, scalar_at(call.operands, 0)?, colour, writes);
                Ok(smallvec![])
            }
            Intrinsic::CheckTexel => {
                let operands = (0..5).map(|index| scalar_at(call.operands, index)).collect::<Result<Vec<_>>>()?;
                rules::images::OUTSIDE.probe(&mut self.b, operands[0], &operands[1..]);
                Ok(smallvec![])
            }
            Intrinsic::NoReturnValue => self.report(rules::returns::NO_VALUE, &[]),
            Intrinsic::AssertionFailed => {
                let operands = (0..4).map(|index| scalar_at(call.operands, index)).collect::<Result<Vec<_>>>()?;
                self.report(rules::assertion::FAILED, &operands)
            }
        }
    }

    /// A call without results that is a fault in itself.
    fn report(&mut self, rule: checks::Rule, operands: &[ir::Value]) -> Result<Leaves> {
        let always = self.b.constant(Type::BOOL, -1);
        rule.probe(&mut self.b, always, operands);
        Ok(smallvec![])
    }

    fn dead_variable(&mut self, call: llvm::Value<'a>) -> Result<Leaves> {
        let declaration = call.operand(1).int().and_then(|number| self.form.declarations.get(number as usize));
        let declared = declaration.and_then(|it| it.declared.clone()).map(|at| self.tables.intern(at));
        let operands =
            [self.scalar(call.operand(0))?, self.b.constant(Type::I32, declared.map_or(-1, |at| at.0.into()))];
        self.report(rules::returns::DEAD_VARIABLE, &operands)
    }

    fn llvm_intrinsic(&mut self, name: &str, call: &Call) -> Result<Leaves> {
        let (b, operands) = (&mut self.b, call.operands);
        let parts: Vec<&str> = name.split('.').collect();
        let unary = |b: &mut ir::Builder, kind| b.each(operands, |b, [x]| b.unary(kind, x));
        let binary = |b: &mut ir::Builder, kind| b.each(operands, |b, [x, y]| b.binary(kind, x, y));
        match parts.strip_prefix(&["llvm"]).unwrap_or_default() {
            ["expect" | "annotation", ..] | ["ptr", "annotation", ..] => b.each(operands, |_, [x]| x),
            ["abs", ..] => unary(b, Unary::Abs),
            ["ctpop", ..] => unary(b, Unary::PopCount),
            ["ctlz", ..] => unary(b, Unary::LeadingZeros),
            ["cttz", ..] => unary(b, Unary::TrailingZeros),
            ["bswap", ..] => unary(b, Unary::ByteSwap),
            ["bitreverse", ..] => unary(b, Unary::BitReverse),
            ["smin", ..] => binary(b, Binary::SMin),
            ["smax", ..] => binary(b, Binary::SMax),
            ["umin", ..] => binary(b, Binary::UMin),
            ["umax", ..] => binary(b, Binary::UMax),
            ["sadd", "sat", ..] => binary(b, Binary::SAddSat),
            ["uadd", "sat", ..] => binary(b, Binary::UAddSat),
            ["ssub", "sat", ..] => binary(b, Binary::SSubSat),
            ["usub", "sat", ..] => binary(b, Binary::USubSat),
            ["fshl", ..] => b.each(operands, |b, [high, low, by]| integers::funnel(b, high, low, by, true)),
            ["fshr", ..] => b.each(operands, |b, [high, low, by]| integers::funnel(b, high, low, by, false)),
            [operation @ ("sadd" | "uadd" | "ssub" | "usub" | "smul" | "umul"), "with", "overflow", ..] => {
                let kind =
                    [("add", Binary::Add), ("sub", Binary::Sub)].into_iter().find(|(end, _)| operation.ends_with(end));
                let (kind, signed) = (kind.map_or(Binary::Mul, |(_, kind)| kind), operation.starts_with('s'));
                let mut leaves = b.each(operands, |b, [x, y]| b.binary(kind, x, y))?;
                leaves.extend(b.each(operands, |b, [x, y]| {
                    let exact = integers::widened(b, kind, x, y, signed);
                    let wrapped = b.resize(exact, b.type_of(x));
                    let wrapped = b.fit(wrapped, b.type_of(exact), signed);
                    b.compare(Compare::Ne, exact, wrapped)
                })?);
                Ok(leaves)
            }
            ["fabs", ..] => b.each(operands, |b, [x]| b.abs(x)),
            ["sqrt", ..] => b.each(operands, |b, [x]| b.math(Math::Sqrt, &[x])),
            ["fmuladd", ..] => b.each(operands, |b, all: [_; 3]| b.math(Math::Mad, &all)),
            ["fma", ..] => b.each(operands, |b, all: [_; 3]| b.math(Math::Fma, &all)),
            _ => unsupported(format!("the function {name}")),
        }
    }
}
