//! Finds accesses to the variables of a call that has returned.
//!
//! Inlining makes a callee's variables last as long as its caller's, but it also notes in each location which calls it
//! came through. An access that did not come through the call which owns its variable runs after that call.

use llvm::{Attribute, Opcode, Value};

use super::guard::OWNER;
use super::uses::Uses;
use crate::form::Form;

/// Comes before such an access. Takes whether that writes, and the number of the variable's declaration or -1.
pub const DEAD_VARIABLE: &str = "gpugrind.dead";

/// Has to see a variable before it leaves memory.
pub fn check(form: &Form, alloca: Value, uses: &Uses) {
    let Some(call) = uses.pins.iter().find(|pin| pin.calls(OWNER)).and_then(|pin| pin.location()?.inlined_at()) else {
        return;
    };
    for access in uses.accesses.iter().filter(|access| !access.merged) {
        let Some(location) = access.instruction.location().filter(|location| location.line() > 0) else { continue };
        if std::iter::successors(location.inlined_at(), |it| it.inlined_at()).all(|through| through != call) {
            let b = form.module.before(access.instruction);
            let number = Form::declaration_number(alloca).map_or(-1, |number| number as i64);
            let arguments = [b.i32(u8::from(access.writes)), b.i32(number)];
            b.call_named(DEAD_VARIABLE, form.module.void_type(), &arguments, &[Attribute::NoUnwind]);
        }
    }
}

/// For the variables that stay in memory.
pub fn check_remaining(form: &Form, function: Value) {
    let variables = Vec::from_iter(function.instructions().filter(|it| it.is(Opcode::LLVMAlloca)));
    variables.into_iter().for_each(|alloca| check(form, alloca, &Uses::of(&form.module, alloca)));
}
