//! Puts the marks of a [`coverage::Map`] into a form, as calls that cleaning keeps where they are.

use coverage::Marks;
use llvm::{Attribute, Block, Builder, Module, Opcode, Value};
use rustc_hash::FxHashMap;

/// Takes a condition, and the number of the stretch that is run if that holds.
pub const VISIT: &str = "gpugrind.visit";

/// A block of the source, which may have become several.
pub struct Marked<'m, 'a> {
    pub first: Block<'m>,
    pub last: Block<'m>,
    pub marks: &'a Marks,
}

/// Each once, in the order of the terminator.
pub fn distinct_successors(block: Block) -> Vec<Block> {
    let mut seen = rustc_hash::FxHashSet::default();
    block.successors().into_iter().filter(|next| seen.insert(*next)).collect()
}

/// The function is complete.
pub fn mark<'m>(module: &'m Module, function: Value<'m>, blocks: &[Marked<'m, '_>]) {
    let mut ways_in = FxHashMap::<Block, usize>::default();
    function.blocks().flat_map(distinct_successors).for_each(|next| *ways_in.entry(next).or_default() += 1);
    let at_start = |block: Block<'m>, stretch: u32| {
        let first = block.instructions().find(|it| !it.is(Opcode::LLVMPHI));
        first.map(|first| module.before(first)).inspect(|b| visit(*b, b.bool(true), stretch));
    };
    for Marked { first, last, marks } in blocks {
        marks.start.inspect(|stretch| at_start(*first, *stretch));
        let Some(exit) = last.terminator() else { continue };
        for (target, stretch) in distinct_successors(*last).into_iter().zip(&marks.arms) {
            if ways_in[&target] == 1 {
                at_start(target, *stretch);
            } else {
                let b = module.before(exit);
                visit(b, leads_to(b, (*last, exit), target), *stretch);
            }
        }
    }
}

fn leads_to<'m>(b: Builder<'m>, (block, exit): (Block<'m>, Value<'m>), target: Block<'m>) -> Value<'m> {
    // That is the arm for a true condition, or the default.
    let is_first = block.successors()[0] == target;
    if !exit.is(Opcode::LLVMSwitch) {
        return if is_first { exit.operand(0) } else { b.not(exit.operand(0)) };
    }
    let cases = exit.cases().filter(|(_, own)| (*own == target) != is_first);
    let is_any = cases.fold(b.bool(false), |any, (value, _)| b.or(any, b.eq(exit.operand(0), value)));
    if is_first { b.not(is_any) } else { is_any }
}

/// The call is kept since it might not return, and it does not come between two accesses to memory.
fn visit<'m>(b: Builder<'m>, condition: Value<'m>, stretch: u32) {
    b.call_named(
        VISIT,
        b.module().void_type(),
        &[condition, b.i32(stretch)],
        &[Attribute::NoMemory, Attribute::NoUnwind],
    );
}
