//! Reads a cleaned [`Form`] into the scalar kernel form.
//!
//! An LLVM value becomes its *leaves*: the scalars of its vectors, arrays and structs, in order.
//!
//! What it reads is our own translation, so none of its errors blames the program.

mod async_copies;
mod atomics;
mod barriers;
mod blocks;
mod blocks_2d;
mod call;
mod control;
mod convert;
mod core;
mod esimd;
mod floats;
mod groups;
mod instruction;
mod integers;
mod intrinsics;
mod lifter;
mod matrix;
mod memory;
mod narrow_floats;
mod opencl;
mod orders;
mod precision;
mod products;
mod prune;
mod rounding;
mod scalars;
mod sub_group_blocks;
mod subscripts;
mod values;
mod work_items;

use ir::{Builder, FunctionId};
use lifter::{Lifter, PROLOGUE, Tables};
use rustc_hash::FxHashMap;

use crate::error::{Result, internal, unsupported, untranslatable};
use crate::form::{ENTRY, Form, Meaning};

/// `stretches` are those that the form's marks of coverage name.
pub fn run(form: &Form, stretches: &[Vec<u32>]) -> Result<ir::Kernel> {
    let mut functions = form.module.functions();
    functions.sort_by_key(|function| function.name() != ENTRY);
    let mut tables = Tables {
        form,
        stretches,
        kernel: form.kernel.clone(),
        functions: functions.iter().zip(0..).map(|(&function, index)| (function, FunctionId(index))).collect(),
        locations: FxHashMap::default(),
        interned: FxHashMap::default(),
        variables: FxHashMap::default(),
        slm: None,
    };

    for source in functions {
        let mut function = match form.meaning(source) {
            Some(Meaning::Function { name, address }) => {
                ir::Function { name: name.clone(), address: *address, ..Default::default() }
            }
            _ => ir::Function { name: form.kernel.name.clone(), address: u32::MAX, ..Default::default() },
        };
        function.new_block();
        let b = Builder::new(&mut function, PROLOGUE);
        let mut lifter = Lifter {
            form,
            tables: &mut tables,
            b,
            values: FxHashMap::default(),
            frame: FxHashMap::default(),
            copies: Default::default(),
            placeholders: Vec::new(),
            constants: Default::default(),
            is_entry: source.name() == ENTRY,
            esimd: Default::default(),
            tray: None,
            has_arrived: None,
        };
        lifter.function(source)?;
        lifter.check_unwaited_copies();
        let placeholders = lifter.placeholders;
        if form.esimd_local_bytes.is_some() {
            esimd::restore_origins(&mut function);
        }
        let used = prune::values(&mut function);
        if placeholders.iter().any(|placeholder| used[placeholder.index()]) {
            return unsupported("taking the address of a built-in variable");
        }
        tables.kernel.functions.push(function);
    }
    let kept = prune::globals(&mut tables.kernel);
    for (index, old) in kept.into_iter().enumerate() {
        let declared = form.globals_declared[old.index()].clone();
        tables.kernel.globals[index].declared = declared.map(|location| tables.intern(location));
    }
    verified(tables.kernel)
}

/// LLVM has checked its own instructions, but knows nothing of what our intrinsics take. Their operands come from the
/// module unchecked, so a flaw of types need not be ours.
fn verified(kernel: ir::Kernel) -> Result<ir::Kernel> {
    let Err(flaws) = ir::verify(&kernel) else { return Ok(kernel) };
    let flaw = &flaws[0];
    let instruction =
        flaw.place.and_then(|(id, place)| kernel.functions[id.index()].positioned().find(|(at, _)| *at == place));
    match (flaw.invariant, instruction) {
        (ir::Invariant::Type, Some((_, ir::Instruction { op, .. }))) => {
            untranslatable(format!("the operands of a built-in function have the wrong types, in {op:?}"))
        }
        _ => internal(format!("the front end made a flawed kernel: {flaw}")),
    }
}
