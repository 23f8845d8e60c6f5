//! LLVM's own instructions.

use checks::rules::conversions;
use ir::{Binary, Builder, Cast, Compare, Math, Op, Symbol, Type, Unary, Value};
use llvm::{IntPredicate, Opcode, RealPredicate};
use smallvec::smallvec;

use super::lifter::Lifter;
use super::scalars::{Leaves, Scalars};
use super::values::leaf_range;
use crate::error::{Result, unsupported};
use crate::form::NO_SIGNED_WRAP;

pub fn binary(opcode: Opcode) -> Option<Binary> {
    use Opcode::*;
    Some(match opcode {
        LLVMAdd => Binary::Add,
        LLVMSub => Binary::Sub,
        LLVMMul => Binary::Mul,
        LLVMSDiv => Binary::SDiv,
        LLVMUDiv => Binary::UDiv,
        LLVMSRem => Binary::SRem,
        LLVMURem => Binary::URem,
        LLVMAnd => Binary::And,
        LLVMOr => Binary::Or,
        LLVMXor => Binary::Xor,
        LLVMShl => Binary::Shl,
        LLVMLShr => Binary::LShr,
        LLVMAShr => Binary::AShr,
        LLVMFAdd => Binary::FAdd,
        LLVMFSub => Binary::FSub,
        LLVMFMul => Binary::FMul,
        LLVMFDiv => Binary::FDiv,
        _ => return None,
    })
}

fn cast(opcode: Opcode) -> Option<Cast> {
    use Opcode::*;
    Some(match opcode {
        LLVMTrunc => Cast::Truncate,
        LLVMZExt => Cast::ZeroExtend,
        LLVMSExt => Cast::SignExtend,
        LLVMFPTrunc | LLVMFPExt => Cast::FloatResize,
        LLVMSIToFP => Cast::SignedToFloat,
        LLVMUIToFP => Cast::UnsignedToFloat,
        _ => return None,
    })
}

fn compare_integers(b: &mut Builder, predicate: IntPredicate, x: Value, y: Value) -> Value {
    use IntPredicate::*;
    let kind = match predicate {
        LLVMIntEQ => Compare::Eq,
        LLVMIntNE => Compare::Ne,
        LLVMIntULT | LLVMIntUGT => Compare::ULt,
        LLVMIntULE | LLVMIntUGE => Compare::ULe,
        LLVMIntSLT | LLVMIntSGT => Compare::SLt,
        LLVMIntSLE | LLVMIntSGE => Compare::SLe,
    };
    let swapped = matches!(predicate, LLVMIntUGT | LLVMIntUGE | LLVMIntSGT | LLVMIntSGE);
    if swapped { b.compare(kind, y, x) } else { b.compare(kind, x, y) }
}

fn compare_floats(b: &mut Builder, predicate: RealPredicate, x: Value, y: Value) -> Value {
    use RealPredicate::*;
    let holds = match predicate {
        LLVMRealPredicateFalse | LLVMRealPredicateTrue => b.constant(Type::BOOL, 0),
        LLVMRealOEQ => b.compare(Compare::FEq, x, y),
        LLVMRealUNE => b.compare(Compare::FNe, x, y),
        LLVMRealOLT | LLVMRealUGE => b.compare(Compare::FLt, x, y),
        LLVMRealOLE | LLVMRealUGT => b.compare(Compare::FLe, x, y),
        LLVMRealOGT | LLVMRealULE => b.compare(Compare::FLt, y, x),
        LLVMRealOGE | LLVMRealULT => b.compare(Compare::FLe, y, x),
        LLVMRealUNO | LLVMRealORD => b.compare(Compare::FUnordered, x, y),
        LLVMRealONE | LLVMRealUEQ => {
            let (less, greater) = (b.compare(Compare::FLt, x, y), b.compare(Compare::FLt, y, x));
            b.or(less, greater)
        }
    };
    match predicate {
        LLVMRealPredicateTrue | LLVMRealUGE | LLVMRealUGT | LLVMRealULE | LLVMRealULT | LLVMRealORD | LLVMRealUEQ => {
            b.not(holds)
        }
        _ => holds,
    }
}

impl<'a> Lifter<'a, '_> {
    /// `types` are those of the result's leaves.
    pub(super) fn instruction(&mut self, instruction: llvm::Value<'a>, types: &[Type]) -> Result<Leaves> {
        use Opcode::*;
        let unknown = || unsupported(format!("`{instruction}`"));
        let Some(opcode) = instruction.opcode() else { return unknown() };
        match opcode {
            LLVMCall => return self.call(instruction, types),
            LLVMLoad | LLVMStore => return self.access(instruction),
            LLVMAlloca if instruction.operand(0).int() == Some(1) => return Ok(smallvec![self.alloca(instruction)]),
            LLVMGetElementPtr if types.len() == 1 => {
                let base = self.scalar(instruction.operand(0))?;
                return Ok(smallvec![self.displace(base, instruction)?]);
            }
            _ => {}
        }
        let mut operands = instruction.operands().map(|operand| self.leaves(operand)).collect::<Result<Vec<_>>>()?;
        let (b, ty) = (&mut self.b, types.first().copied().unwrap_or(Type::BOOL));
        match opcode {
            LLVMFreeze | LLVMAddrSpaceCast => Ok(operands.swap_remove(0)),
            LLVMBitCast => Ok(b.repack(&operands[0], types)),
            LLVMFNeg => b.each(&operands, |b, [x]| b.unary(Unary::FNeg, x)),
            LLVMFPToSI | LLVMFPToUI => {
                b.each(&operands, |b, [x]| conversions::to_integer(b, opcode == LLVMFPToSI, x, ty))
            }
            LLVMFRem => b.each(&operands, |b, [x, y]| b.math(Math::Fmod, &[x, y])),
            LLVMICmp => b.each(&operands, |b, [x, y]| compare_integers(b, instruction.int_predicate(), x, y)),
            LLVMFCmp => b.each(&operands, |b, [x, y]| compare_floats(b, instruction.real_predicate(), x, y)),
            LLVMSelect if types.is_empty() => Ok(smallvec![]),
            LLVMSelect => b.each(&operands, |b, [condition, x, y]| b.select(condition, x, y)),
            LLVMPtrToInt | LLVMPtrToAddr => b.each(&operands, |b, [pointer]| {
                let address = b.bits_of(pointer);
                b.resize(address, ty)
            }),
            LLVMIntToPtr => b.each(&operands, |b, [address]| {
                let address = b.resize(address, Type::I64);
                b.cast(Cast::IntToPtr, address, Type::Pointer)
            }),
            LLVMExtractElement => {
                let known = instruction.operand(1).int().and_then(|index| operands[0].get(index as usize).copied());
                let component = known.unwrap_or_else(|| b.pick(&operands[0], operands[1][0]));
                self.check_component(instruction.operand(1), &[component])?;
                Ok(smallvec![component])
            }
            LLVMInsertElement => {
                let (new, index, known) = (operands[1][0], operands[2][0], instruction.operand(2).int());
                let replaced = operands[0].iter().zip(0..).map(|(&old, position)| match known {
                    Some(known) if known == position => new,
                    Some(_) => old,
                    None => {
                        let index = b.resize(index, Type::I64);
                        let here = b.compare_with(Compare::Eq, index, position);
                        b.select(here, new, old)
                    }
                });
                let vector: Leaves = replaced.collect();
                self.check_component(instruction.operand(2), &vector)?;
                Ok(vector)
            }
            LLVMShuffleVector => {
                let all: Leaves = operands.into_iter().flatten().collect();
                Ok(instruction
                    .mask()
                    .map(|index| index.map_or_else(|| b.constant(ty, 0), |index| all[index]))
                    .collect())
            }
            LLVMExtractValue => {
                Ok(operands[0][leaf_range(instruction.operand(0).ty(), &instruction.indices())?].into())
            }
            LLVMInsertValue => {
                let mut whole = operands[0].clone();
                whole[leaf_range(instruction.ty(), &instruction.indices())?].copy_from_slice(&operands[1]);
                Ok(whole)
            }
            _ => match (binary(opcode), cast(opcode)) {
                (Some(kind), _) => {
                    let leaves = b.each(&operands, |b, [x, y]| b.binary(kind, x, y))?;
                    if instruction.may_wrap() && instruction.is_marked(NO_SIGNED_WRAP) {
                        b.function.no_signed_wrap.extend(&leaves);
                    }
                    Ok(leaves)
                }
                (_, Some(kind)) => b.each(&operands, |b, [x]| b.cast(kind, x, ty)),
                _ => unknown(),
            },
        }
    }

    fn alloca(&mut self, alloca: llvm::Value<'a>) -> Value {
        let size = self.form.module.size_of(alloca.allocated_type());
        let id = self.tables.add_variable(self.form.declaration_of(alloca), ir::Space::Private, size, alloca.align());
        self.b.function.frame.push(id);
        self.frame.insert(alloca, id);
        self.b.value(Op::Symbol(Symbol::Variable(id)), Type::Pointer)
    }

    /// Adds the steps of a `getelementptr` to a pointer or to a number.
    pub(super) fn displace(&mut self, mut base: Value, gep: llvm::Value<'a>) -> Result<Value> {
        let displacement = self.form.module.displacement(gep);
        let mut steps = Leaves::new();
        if displacement.constant != 0 {
            steps.push(self.b.constant(Type::I64, displacement.constant));
        }
        for (index, bytes) in displacement.scaled {
            let index = self.scalar(index)?;
            let index = self.b.fit(index, Type::I64, true);
            steps.push(if bytes == 1 { index } else { self.b.binary_with(Binary::Mul, index, bytes) });
        }
        for step in steps {
            let ty = self.b.type_of(base);
            base = if ty == Type::Pointer { self.b.value(Op::Offset(base, step), ty) } else { self.b.add(base, step) };
        }
        Ok(base)
    }
}
