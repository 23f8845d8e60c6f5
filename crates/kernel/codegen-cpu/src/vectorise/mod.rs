//! Vectorises a kernel across work-items: whole-function vectorisation, which builds LLVM's code as it goes.
//!
//! `analysis` first finds the *shape* of each value. It is a scalar where all lanes agree or are a fixed stride apart,
//! and a vector otherwise. A value that is only likely to have a stride is both, with a test that is made at run time.
//! Branches on uniform values stay branches. At the others, lanes run one side after the other, under a mask of one bit
//! for each lane. Idle lanes compute too, which is harmless since no operation of `ir` can trap.
//!
//! The other modules each add one subject to the `Emitter`.

mod access;
mod address;
mod analysis;
mod arithmetic;
mod atomic;
mod collective;
mod control;
mod debugger;
mod elementary;
mod emitter;
mod marks;
mod math;
mod shape;
mod shape_rules;
mod site;
mod switch;
mod transfer;
mod values;

use analysis::Analysis;
pub use emitter::Unit;
use emitter::{Emitter, FRESH_DEPTH};
use ir::edit::Definitions;
use ir::{Flow, Function};
use llvm::Attribute;
use passes::Prepared;

use crate::dwarf::CompileUnit;
use crate::{Layout, Routine, abi};

/// Builds functions that have ordered blocks and closed loops, and gives the math routines that they import.
pub fn run(unit: &Unit, functions: &[Function]) -> Vec<Routine> {
    let (kernel, mut routines) = (&unit.prepared.kernel, Vec::new());
    let debug = kernel.source_view.as_ref().map(|view| CompileUnit::new(unit.module, kernel, view));
    let declared: Vec<_> =
        functions.iter().enumerate().map(|(number, function)| declare(unit, number, function)).collect();
    for (number, function) in functions.iter().enumerate() {
        let definitions = &Definitions::of(function);
        let (sites, accesses, layout) = (unit.sites, &unit.prepared.accesses, unit.layout);
        let shapes = Analysis { function, definitions, sites, accesses, layout }.run(&Flow::of(function));
        let mut emitter = Emitter::begin(unit, &declared, number, (function, definitions, &shapes));
        debug.iter().for_each(|debug| emitter.describe(debug));
        if number == 0 {
            emitter.kernel();
        } else {
            emitter.callee();
        }
        routines.extend(emitter.finish());
    }
    routines
}

/// Every function takes the kernel's parameters. The others then take their mask and their own, and give a struct.
fn declare<'a>(unit: &Unit<'a>, number: usize, function: &Function) -> llvm::Value<'a> {
    let (module, mut parameters) = (unit.module, vec![unit.module.pointer_type(); 4]);
    let declared = if number == 0 {
        module.declare(abi::KERNEL_SYMBOL, module.void_type(), &parameters, &[])
    } else {
        parameters.push(unit.mask_type());
        parameters.extend(function.parameters.iter().map(|value| unit.spread_type(function.type_of(*value))));
        let results: Vec<_> = function.returns.iter().map(|ty| unit.spread_type(*ty)).collect();
        module
            .declare(&format!("function{number}"), module.struct_type(&results, false), &parameters, &[])
            .make_internal()
    };
    // Reads from the three tables may move out of loops.
    let windows = size_of::<abi::Window>() * unit.prepared.accesses.len().max(1);
    let tables = [size_of::<abi::Group>(), windows, unit.prepared.kernel.argument_bytes.max(1) as usize];
    for (index, bytes) in (1..).zip(tables) {
        declared.add_parameter_attribute(index, Attribute::Dereferenceable(bytes as u64));
    }
    unit.target.mark(declared)
}

/// For each value, whether all lanes agree on it.
pub fn uniform_values(function: &Function, sites: &[ir::Site], prepared: &Prepared, layout: Layout) -> Vec<bool> {
    let (definitions, accesses) = (&Definitions::of(function), &prepared.accesses);
    let shapes = Analysis { function, definitions, sites, accesses, layout }.run(&Flow::of(function));
    shapes.shapes.iter().map(|shape| shape.is_some_and(|shape| shape.is_uniform())).collect()
}

/// Counts the addresses and branches that differ irregularly between lanes. Fewer lanes may have fewer.
pub fn irregularity(prepared: &Prepared, layout: Layout) -> usize {
    let function = &prepared.kernel.functions[0];
    let (definitions, sites) = (&Definitions::of(function), &prepared.sites);
    let shapes =
        Analysis { function, definitions, sites, accesses: &prepared.accesses, layout }.run(&Flow::of(function));
    let addresses = function.instructions().filter_map(|instruction| match &instruction.op {
        ir::Op::Site(site, operands) => sites[*site as usize].kind.accesses().next().map(|_| operands[1]),
        _ => None,
    });
    let conditions = function.blocks.iter().flat_map(|block| block.terminator.operands()).copied();
    addresses.chain(conditions).filter(|value| !shapes.nearly_always_linear(definitions, *value, FRESH_DEPTH)).count()
}
