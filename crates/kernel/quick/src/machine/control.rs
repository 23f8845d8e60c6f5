//! Blocks, branches and calls.
//!
//! Lanes wait at the block that they are bound for, and the gang runs the earliest block at which some wait. Tuned code
//! does the same by a schedule that is worked out beforehand.

use codegen_cpu::abi::MAX_LANES;

use super::call::{Call, Gang};
use crate::steps::{Class, Edge, Exit, Function, Step, Typed, Values};

/// Runs the gangs of the plans until there is tuned code, and gives its entry.
pub fn run_kernel<const N: usize>(gang: &Gang) -> usize {
    let kernel = &gang.program.functions[0];
    gang.with_call::<N, _>(kernel, |call| {
        loop {
            if let Some(successor) = gang.program.successor() {
                return successor;
            }
            call.run(kernel, gang.plan(|plan| plan.mask));
            gang.advance();
        }
    })
}

/// The blocks at which lanes wait, and their masks, from the latest block to the earliest.
#[derive(Default)]
struct Waiting {
    blocks: [(u32, u32); MAX_LANES],
    count: usize,
}

impl Waiting {
    #[inline(always)]
    fn add(&mut self, block: u32, mask: u32) {
        let mut at = self.count;
        while at > 0 && self.blocks[at - 1].0 < block {
            at -= 1;
        }
        if at > 0 && self.blocks[at - 1].0 == block {
            self.blocks[at - 1].1 |= mask;
            return;
        }
        let mut moved = (block, mask);
        self.count += 1;
        self.blocks[at..self.count].iter_mut().for_each(|place| std::mem::swap(place, &mut moved));
    }

    #[inline(always)]
    fn take_earliest(&mut self) -> (u32, u32) {
        self.count -= 1;
        self.blocks[self.count]
    }
}

impl<const N: usize> Call<'_, N> {
    /// Gives what the function returns.
    #[inline(never)]
    fn run<'f>(&self, function: &'f Function, mask: u32) -> &'f [Typed] {
        sys::x86::with_fused_vectors(
            #[inline(always)]
            || self.walk::<true>(function, mask),
        )
        .unwrap_or_else(|| self.walk::<false>(function, mask))
    }

    #[inline(always)]
    fn walk<'f, const FUSES: bool>(&self, function: &'f Function, mut mask: u32) -> &'f [Typed] {
        let (registers, mut waiting, mut current) = (self.registers, Waiting::default(), 0);
        loop {
            let block = &function.blocks[current as usize];
            for step in &block.steps {
                match step {
                    Step::Compute { action, to, operands } => registers.compute::<FUSES>(*action, *to, *operands),
                    Step::MaskOrs(run) => {
                        run.iter()
                            .for_each(|&[to, a, b]| registers.set_mask(to, registers.mask(a) | registers.mask(b)));
                    }
                    Step::Leaf(leaf, to) => self.leaf(*leaf, *to),
                    Step::General(general) => self.general(&general.0, &general.1),
                    Step::Math(math) => self.math(&math.0, &math.1),
                    Step::Site(site) => self.site(site, mask),
                    Step::Call(call) => self.call(&self.gang.program.functions[call.0], &call.1, mask),
                }
            }
            let ways: [(&Edge, u32); 2] = match &block.exit {
                Exit::Jump(edge) => [(edge, mask), (edge, 0)],
                Exit::Branch { condition, then, otherwise } => {
                    let taken = mask & registers.mask(*condition);
                    [(then, taken), (otherwise, mask ^ taken)]
                }
                Exit::Return(values) => return values,
            };
            for (edge, lanes) in ways {
                if lanes != 0 {
                    for step in &edge.moves {
                        registers.blend(*step, lanes);
                    }
                    waiting.add(edge.target, lanes);
                }
            }
            (current, mask) = waiting.take_earliest();
        }
    }

    #[inline(never)]
    fn call(&self, function: &Function, Values { operands, results }: &Values, mask: u32) {
        let whole = |call: &Self, value: &Typed| call.registers.whole(value.register, Class::of(value.ty));
        self.gang.with_call::<N, _>(function, |callee| {
            let own = |value: &Typed| callee.registers.whole(value.register, Class::of(value.ty));
            function.parameters.iter().zip(operands).for_each(|(to, from)| own(to).copy_from(whole(self, from)));
            for (to, from) in results.iter().zip(callee.run(function, mask)) {
                to.iter().for_each(|to| whole(self, to).copy_from(own(from)));
            }
        });
    }
}
