//! Frees variables that a pointer chooses among, as the references that `std::min` and `std::clamp` return do.
//!
//! The choice becomes a number, and an access through the pointer becomes one to each variable and a select.

use llvm::{Module, Opcode, Value};
use rustc_hash::FxHashMap;

use super::guard::pin;
use super::uses::Uses;
use crate::form::Form;

const MAX_POINTERS: usize = 24;

fn is_choice(pointer: Value) -> bool {
    pointer.is(Opcode::LLVMPHI) || pointer.is(Opcode::LLVMSelect)
}

fn alternatives<'m>(choice: Value<'m>) -> impl Iterator<Item = Value<'m>> {
    choice.operands().skip(usize::from(choice.is(Opcode::LLVMSelect)))
}

/// A phi or a select that chooses as another does, with zero for all its alternatives.
fn numbers_like<'m>(module: &'m Module, choice: Value<'m>) -> Value<'m> {
    let (b, zero) = (module.before(choice), module.int(32, 0));
    if choice.is(Opcode::LLVMSelect) {
        // The builder would fold a select of constants.
        let frozen = b.freeze(zero);
        return b.select(choice.operand(0), frozen, frozen);
    }
    let phi = b.phi(zero.ty());
    choice.incoming().for_each(|(block, _)| b.add_incoming(phi, block, zero));
    phi
}

/// The choices that lead to a pointer, and the places in variables that they start from.
#[derive(Default)]
struct Web<'m> {
    choices: Vec<Value<'m>>,
    /// Each pointer with its variable and its offset in that.
    places: Vec<(Value<'m>, Value<'m>, i64)>,
}

impl<'m> Web<'m> {
    /// None unless every place is in a variable that can leave memory.
    fn of(module: &Module, last: Value<'m>) -> Option<Web<'m>> {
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
    fn numbered(&self, module: &'m Module) -> Value<'m> {
        let places = self.places.iter().zip(0..).map(|(&(pointer, ..), number)| (pointer, module.int(32, number)));
        let mut numbers: FxHashMap<Value, Value> = places.collect();
        numbers.extend(self.choices.iter().map(|&choice| (choice, numbers_like(module, choice))));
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
            let address = insert.at(alloca, offset.wrapping_add(distance));
            let (here, old) = (insert.eq(chosen, number), insert.load(access.accessed_type(), address).aligned(1));
            if access.is(Opcode::LLVMStore) {
                insert.store(insert.select(here, access.operand(0), old), address).aligned(1);
            } else {
                loaded = Some(loaded.map_or(old, |otherwise| insert.select(here, old, otherwise)));
            }
        }
        match loaded {
            Some(value) => module.replace(access, value),
            None => module.erase(access),
        }
        // The next round then finds them ready.
        web.places.iter().for_each(|&(_, alloca, _)| pin(module, alloca));
        changed = true;
    }
    changed
}
