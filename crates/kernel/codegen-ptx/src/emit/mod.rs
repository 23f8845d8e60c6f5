//! Builds a kernel as scalar code of LLVM's. Each value is a variable, which LLVM turns back into SSA.
//!
//! The other modules each add one subject to the `Emitter`.

mod access;
mod atomic;
mod control;
mod counting;
mod deferred;
mod emitter;
mod frame;
mod groups;
mod idling;
mod ids;
mod memory;
mod place;
mod site;
mod values;

use emitter::Emitter;
pub use emitter::Unit;
use ir::Function;
use llvm::Attribute;

use crate::symbols::KERNEL_SYMBOL;

/// Builds functions that have ordered blocks and closed loops.
pub fn run(unit: &Unit, functions: &[Function]) {
    let declared: Vec<_> =
        functions.iter().enumerate().map(|(number, function)| declare(unit, number, function)).collect();
    for (number, function) in functions.iter().enumerate() {
        Emitter::new(unit, &declared, number, function).define();
    }
    // The device's routines learn the size of their group from this function.
    let items = [unit.items_function().add_attributes(&[Attribute::AlwaysInline])];
    Emitter::new(unit, &items, 0, &Function::default()).define_items();
}

/// The kernel has no parameters. The others take their thread's state, its visits and whether it is present, and give a
/// struct.
fn declare<'a>(unit: &Unit<'a>, number: usize, function: &Function) -> llvm::Value<'a> {
    let (module, attributes) = (unit.module, [Attribute::Convergent, Attribute::NoUnwind]);
    if number == 0 {
        let kernel = module.declare(KERNEL_SYMBOL, module.void_type(), &[], &attributes);
        kernel.make_ptx_kernel();
        return kernel;
    }
    let mut parameters = vec![module.pointer_type(), module.pointer_type(), module.number(ir::Type::BOOL)];
    parameters.extend(function.parameters.iter().map(|value| module.number(function.type_of(*value))));
    let results: Vec<_> = function.returns.iter().map(|ty| module.number(*ty)).collect();
    let callee =
        module.declare(&format!("function{number}"), module.struct_type(&results, false), &parameters, &attributes);
    callee.add_attributes(&[Attribute::NoInline]).make_internal()
}
