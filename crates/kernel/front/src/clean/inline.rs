//! Chooses what to inline: everything but one function of each cycle of calls.

use llvm::{Attribute, Module, Value};
use rustc_hash::FxHashMap;

use crate::error::{Result, unsupported};

/// Of one function, after inlining and before anything is simplified.
const MAX_INSTRUCTIONS: u64 = 8_000_000;

/// A function on the path of a walk along calls.
struct Caller<'m> {
    function: Value<'m>,
    callees: Vec<Value<'m>>,
    next: usize,
}

impl<'m> Caller<'m> {
    fn new(function: Value<'m>) -> Caller<'m> {
        let callees = function.instructions().filter_map(Value::callee).filter(|callee| callee.is_defined_function());
        Caller { function, callees: callees.collect(), next: 0 }
    }
}

pub fn choose(module: &Module) -> Result<()> {
    // The size that a call grows to; none while the function is on the path.
    let mut sizes: FxHashMap<Value, Option<u64>> = FxHashMap::default();
    let mut recursive = Vec::new();
    for root in module.functions() {
        if sizes.contains_key(&root) {
            continue;
        }
        sizes.insert(root, None);
        let mut path = vec![Caller::new(root)];
        while let Some(caller) = path.last_mut() {
            if let Some(&callee) = caller.callees.get(caller.next) {
                caller.next += 1;
                match sizes.get(&callee) {
                    Some(None) => recursive.push(callee),
                    Some(Some(_)) => {}
                    None => {
                        sizes.insert(callee, None);
                        path.push(Caller::new(callee));
                    }
                }
                continue;
            }
            let function = caller.function;
            let inlined: u64 = caller.callees.iter().filter_map(|callee| sizes[callee]).sum();
            let size = inlined + function.instructions().count() as u64;
            if size > MAX_INSTRUCTIONS {
                return unsupported(format!("a kernel that inlines to more than {MAX_INSTRUCTIONS} instructions"));
            }
            let stays = recursive.contains(&function);
            function.add_attributes(&[if stays { Attribute::NoInline } else { Attribute::AlwaysInline }]);
            sizes.insert(function, Some(if stays { 0 } else { size }));
            path.pop();
        }
    }
    Ok(())
}

/// Removes the marks of lifetimes. A copy from [`crate::form::Meaning::Unwritten`] says all that matters of them.
pub fn forget_lifetimes(module: &Module, function: Value) {
    let marks: Vec<Value> = function.instructions().filter(|call| call.calls("llvm.lifetime")).collect();
    marks.into_iter().for_each(|mark| module.erase(mark));
}
