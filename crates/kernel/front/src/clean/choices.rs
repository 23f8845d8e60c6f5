//! Frees variables that a pointer chooses among, as the references that `std::min` and `std::clamp` return do.
//!
//! The choice becomes a number, and an access through the pointer becomes one to each variable and a select.

use rustc_hash::FxHashMap;

use super::guard::pin;
use super::uses::Uses;
use crate::form::Form;
use crate::llvm::{Module, Opcode, Value};

const MAX_POINTERS: usize = 24;

fn is_choice(pointer: Value) -> bool {
    pointer.is(Opcode::LLVMPHI) || pointer.is(Opcode::LLVMSelect)
}

fn alternatives(choice: Value) -> impl Iterator<Item = Value> {
    choice.operands().skip(usize::from(choice.is(Opcode::LLVMSelect)))
}

/// The choices that lead to a pointer, and the places in variables that they start from.
#[derive(Default)]
struct Web {
    choices: Vec<Value>,
    /// Each pointer with its variable and its offset in that.
    places: Vec<(Value, Value, i64)>,
}

impl Web {
    /// None unless every place is in a variable that can leave memory.
    fn of(module: &Module, last: Value) -> Option<Web> {
        let mut web = Web::default();
        let mut seen = vec![last];
        while let Some(&pointer) = seen.get(web.choices.len() + web.places.len()) {
            if is_choice(pointer) {
                web.choices.push(pointer);
                alternatives(pointer).for_each(|next| seen.extend((!seen.contains(&next)).then_some(next)));
            } else {
                let (alloca, offset) = module.origin(pointer);
                web.places.push((pointer, Some(alloca).filter(|origin| origin.is(Opcode::LLVMAlloca))?, offset?));
            }
            if seen.len() > MAX_POINTERS {
                return None;
            }
        }
        let is_free = |alloca: Value| Uses::of(module, alloca).stay_within(module.size_of(alloca.allocated_type()));
        (!web.places.is_empty() && web.places.iter().all(|&(_, alloca, _)| is_free(alloca))).then_some(web)
    }

    /// Repeats the choices with numbers for places, and gives the number that the last pointer stands for.
    fn numbered(&self, module: &Module) -> Value {
        let places = self.places.iter().zip(0..).map(|(&(pointer, ..), number)| (pointer, module.int(32, number)));
        let mut numbers: FxHashMap<Value, Value> = places.collect();
        numbers.extend(
            self.choices.iter().map(|&choice| (choice, module.before(choice).choice_like(choice, module.int(32, 0)))),
        );
        for choice in &self.choices {
            let first = usize::from(choice.is(Opcode::LLVMSelect));
            for (index, alternative) in alternatives(*choice).enumerate() {
                numbers[choice].set_operand(first + index, numbers[&alternative]);
            }
        }
        numbers[&self.choices[0]]
    }
}

pub fn run(form: &Form, function: Value) -> bool {
    let module = &form.module;
    let mut changed = false;
    for access in function.instructions().filter(|instruction| instruction.is_access()).collect::<Vec<_>>() {
        let (pointer, Some(distance)) = module.origin(access.address()) else { continue };
        let Some(web) = is_choice(pointer).then(|| Web::of(module, pointer)).flatten() else { continue };
        let (chosen, insert) = (web.numbered(module), module.before(access));
        let mut loaded = None;
        for (&(_, alloca, offset), number) in web.places.iter().zip(0..) {
            let address = insert.offset(alloca, module.int(64, offset.wrapping_add(distance) as u64));
            let (here, old) =
                (insert.equal(chosen, module.int(32, number)), insert.load(access.accessed_type(), address, 1));
            if access.is(Opcode::LLVMStore) {
                insert.store(insert.select(here, access.operand(0), old), address, 1);
            } else {
                loaded = Some(loaded.map_or(old, |otherwise| insert.select(here, old, otherwise)));
            }
        }
        match loaded {
            Some(value) => access.replace(value),
            None => access.erase(),
        }
        // The next round then finds them ready.
        web.places.iter().for_each(|&(_, alloca, _)| pin(module, alloca));
        changed = true;
    }
    changed
}
