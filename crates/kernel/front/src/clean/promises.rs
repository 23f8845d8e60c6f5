//! Keeps [`NO_SIGNED_WRAP`] off computations that the source has made no promise for.
//!
//! LLVM ignores the mark. Most passes keep an instruction, copy it with its mark, or make a new one that has none, and
//! all of that is sound. Two of ours do more, so they run from here, and a mark that they may have misplaced is
//! removed. That can only lose a finding.

use llvm::{Attribute, Module, Opcode, Value};
use rustc_hash::FxHashSet;

use crate::error::Result;
use crate::form::NO_SIGNED_WRAP;

/// Takes a value that may wrap, and does nothing.
const WITNESS: &str = "gpugrind.wraps";
/// Has the constant that an addition had before unrolling.
const ADDEND: &str = "gpugrind.addend";

fn is_promised(instruction: &Value) -> bool {
    instruction.may_wrap() && instruction.is_marked(NO_SIGNED_WRAP)
}

fn promised(module: &Module) -> impl Iterator<Item = Value<'_>> {
    module.functions().into_iter().flat_map(Value::instructions).filter(is_promised)
}

/// Eliminates common subexpressions. The first of two equal instructions takes the other's users, whatever their
/// marks are. So each that has none gets one more user, which afterwards leads to the instruction that stands for it.
pub fn merge(module: &mut Module) -> Result<()> {
    for function in module.functions() {
        let kind = |instruction: &Value| (instruction.opcode().map(|opcode| opcode as u32), instruction.ty().bits());
        let arithmetic = function.instructions().filter(|instruction| instruction.may_wrap() && instruction.is_used());
        let (marked, unmarked): (Vec<Value>, Vec<Value>) = arithmetic.partition(is_promised);
        let kinds: FxHashSet<_> = marked.iter().map(kind).collect();
        for value in unmarked.into_iter().filter(|value| kinds.contains(&kind(value))) {
            // It is kept since it might not return, and it does not come between two accesses to memory.
            let (ty, attributes) = (value.ty(), [Attribute::NoMemory, Attribute::NoUnwind]);
            let name = format!("{WITNESS}.{}.{}", ty.lanes().unwrap_or(0), ty.bits());
            value.next().map(|next| module.before(next).call_named(&name, module.void_type(), &[value], &attributes));
        }
    }
    module.run("function(early-cse)")?;
    for witness in module.all_functions().filter(|function| function.name().starts_with(WITNESS)).flat_map(Value::users)
    {
        Some(witness.operand(0)).filter(is_promised).inspect(|value| value.unmark(NO_SIGNED_WRAP));
        module.erase(witness);
    }
    Ok(())
}

/// Runs a pass that unrolls loops. It turns the second of two additions of constants into one of their sum.
pub fn unroll(module: &mut Module, pass: &str) -> Result<()> {
    let adds_constant = |value: &Value| value.is(Opcode::LLVMAdd) && value.operand(1).is_constant();
    promised(module).filter(adds_constant).for_each(|sum| _ = sum.mark_with(ADDEND, sum.operand(1)));
    module.run(pass)?;
    let changed = promised(module).filter(adds_constant).filter(|sum| sum.marked_with(ADDEND) != Some(sum.operand(1)));
    changed.for_each(|sum| sum.unmark(NO_SIGNED_WRAP));
    Ok(())
}
