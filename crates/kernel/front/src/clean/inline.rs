//! Chooses what to inline: everything but one function of each cycle of calls.

use rustc_hash::FxHashMap;

use crate::llvm::{Module, Value};
use crate::{Result, unsupported};

/// Of one function, after inlining and before anything is simplified.
const MAX_INSTRUCTIONS: u64 = 8_000_000;

struct Visit {
    function: Value,
    callees: Vec<Value>,
    next: usize,
}

impl Visit {
    fn new(function: Value) -> Visit {
        let callees = function.instructions().filter_map(Value::callee).filter(|callee| callee.is_defined_function());
        Visit { function, callees: callees.collect(), next: 0 }
    }
}

pub fn choose(module: &Module) -> Result<()> {
    // The size that a call grows to; none while the function is being visited.
    let mut sizes: FxHashMap<Value, Option<u64>> = FxHashMap::default();
    let mut recursive = Vec::new();
    for root in module.functions() {
        if sizes.contains_key(&root) {
            continue;
        }
        sizes.insert(root, None);
        let mut path = vec![Visit::new(root)];
        while let Some(visit) = path.last_mut() {
            if let Some(&callee) = visit.callees.get(visit.next) {
                visit.next += 1;
                match sizes.get(&callee) {
                    Some(None) => recursive.push(callee),
                    Some(Some(_)) => {}
                    None => {
                        sizes.insert(callee, None);
                        path.push(Visit::new(callee));
                    }
                }
                continue;
            }
            let function = visit.function;
            let inlined: u64 = visit.callees.iter().filter_map(|callee| sizes[callee]).sum();
            let size = inlined + function.instructions().count() as u64;
            if size > MAX_INSTRUCTIONS {
                return unsupported(format!("a kernel that inlines to more than {MAX_INSTRUCTIONS} instructions"));
            }
            let stays = recursive.contains(&function);
            module.add_attribute(function, if stays { "noinline" } else { "alwaysinline" });
            sizes.insert(function, Some(if stays { 0 } else { size }));
            path.pop();
        }
    }
    Ok(())
}

/// Removes the marks of lifetimes. A copy from [`crate::form::Meaning::Unwritten`] says all that matters of them.
pub fn forget_lifetimes(function: Value) {
    let marks: Vec<Value> = function.instructions().filter(|call| call.calls("llvm.lifetime")).collect();
    marks.into_iter().for_each(Value::erase);
}
