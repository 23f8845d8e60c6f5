//! Seeded kernels with divergent control flow, private memory, wild reads, barriers and group algorithms, and launches
//! for them.

use fastrand::Rng;
use ir::{
    Binary, BlockId, Builtin, Cast, CollectiveKind, Combine, Compare, Fence, Geometry, Op, Order, Scope, Space,
    Terminator, Type, Value,
};

use crate::{Launch, Writer};

/// How many words each work-item writes.
pub const VARIABLES: usize = 4;
const DEEPEST: usize = 3;
const INPUT_WORDS: usize = 700;
const PRIVATE_WORDS: i64 = 6;

struct Generator {
    rng: Rng,
    w: Writer,
    input: Value,
    private: Value,
    /// Targets of `continue` and `break`, from the outermost loop.
    loops: Vec<[BlockId; 2]>,
    end: BlockId,
}

impl Generator {
    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.rng.usize(..choices.len())]
    }

    fn small(&mut self) -> Value {
        let constant = self.pick(&[0, 1, 1, 2, 3, 4, 5, 7, 8, 15, 16, 31, 32, 48, 100, -1, -16, 0x7fff_fff8]);
        self.w.int(constant)
    }

    fn expression(&mut self, depth: u32) -> Value {
        use Binary::*;
        match self.rng.u32(..if depth == 0 { 5 } else { 14 }) {
            0 => self.small(),
            1 | 2 => {
                let builtin = self.pick(&[
                    Builtin::GlobalId(0),
                    Builtin::LocalId(0),
                    Builtin::LocalId(0),
                    Builtin::LocalId(1),
                    Builtin::GroupId(0),
                ]);
                self.w.id(builtin)
            }
            3 | 4 => self.w.variables[self.rng.usize(..VARIABLES + DEEPEST)],
            5..=9 => {
                let kind = self.pick(&[
                    Add, Add, Add, Sub, Mul, And, Or, Xor, Shl, LShr, AShr, SDiv, UDiv, SRem, URem, SMin, UMax,
                ]);
                let a = self.expression(depth - 1);
                let b = if self.rng.bool() { self.small() } else { self.expression(depth - 1) };
                let ty = self.pick(&[Type::I32, Type::I32, Type::I32, Type::I64, Type::I16]);
                let extend =
                    if ty == Type::I16 { Cast::Truncate } else { self.pick(&[Cast::SignExtend, Cast::ZeroExtend]) };
                let [a, b] = [a, b].map(|operand| self.w.b().cast(extend, operand, ty));
                let result = self.w.b().binary(kind, a, b);
                if matches!(kind, Add | Sub | Mul) && self.rng.bool() {
                    self.w.b().function.no_signed_wrap.insert(result);
                }
                self.w.b().resize(result, Type::I32)
            }
            10 => {
                let (condition, a, b) =
                    (self.condition(depth - 1), self.expression(depth - 1), self.expression(depth - 1));
                self.w.b().select(condition, a, b)
            }
            11 => {
                let address = self.private_element();
                self.w.load(address, Type::I32)
            }
            _ => {
                let (index, ty) = (self.expression(depth - 1), self.pick(&[Type::I32, Type::I32, Type::I8, Type::I64]));
                let extend = self.pick(&[Cast::SignExtend, Cast::ZeroExtend]);
                let address = self.w.element(self.input, index, ty.bytes().into(), extend);
                let value = self.w.load(address, ty);
                self.w.b().resize(value, Type::I32)
            }
        }
    }

    fn private_element(&mut self) -> Value {
        let index = self.expression(0);
        let index = self.w.b().binary_with(Binary::URem, index, PRIVATE_WORDS + 1);
        self.w.element(self.private, index, 4, Cast::ZeroExtend)
    }

    fn condition(&mut self, depth: u32) -> Value {
        let kind = self.pick(&[Compare::Eq, Compare::Ne, Compare::SLt, Compare::ULt, Compare::SLe]);
        let (a, b) = (self.expression(depth), self.expression(0));
        let mask = self.pick(&[1, 3, 7, -1]);
        let [a, b] = [a, b].map(|side| self.w.b().binary_with(Binary::And, side, mask));
        self.w.b().compare(kind, a, b)
    }

    fn statements(&mut self, depth: usize) {
        for _ in 0..self.rng.u32(1..=3) {
            self.w.next_line();
            match self.rng.u32(..if depth == 0 { 5 } else { 9 }) {
                0..=2 => {
                    let (value, variable) = (self.expression(2), self.rng.usize(..VARIABLES));
                    self.w.variables[variable] = value;
                }
                3 => {
                    let (address, value) = (self.private_element(), self.expression(1));
                    self.w.store(address, value);
                }
                4 => {
                    let targets: Vec<BlockId> = self.loops.iter().flatten().copied().chain([self.end]).collect();
                    let (condition, target) = (self.condition(1), self.pick(&targets));
                    self.w.unless(condition, target);
                }
                5 | 6 => {
                    let (condition, otherwise, join) = (self.condition(1), self.w.new_block(), self.w.new_block());
                    self.w.unless(condition, otherwise);
                    self.statements(depth - 1);
                    self.w.leave(Terminator::Jump(join));
                    self.w.enter(otherwise);
                    if self.rng.bool() {
                        self.statements(depth - 1);
                    }
                    self.w.fall_into(join);
                }
                _ => self.repeat(depth - 1),
            }
        }
    }

    fn repeat(&mut self, depth: usize) {
        let (counter, [header, exit]) = (VARIABLES + depth, [(); 2].map(|()| self.w.new_block()));
        let bound = self.expression(1);
        let bound = self.w.b().binary_with(Binary::And, bound, 3);
        self.w.variables[counter] = self.w.int(-1);
        self.w.fall_into(header);
        let count = self.w.variables[counter];
        let count = self.w.b().binary_with(Binary::Add, count, 1);
        self.w.variables[counter] = count;
        let goes_on = self.w.b().compare(Compare::SLe, count, bound);
        self.w.unless(goes_on, exit);
        self.loops.push([header, exit]);
        self.statements(depth);
        self.loops.pop();
        self.w.leave(Terminator::Jump(header));
        self.w.enter(exit);
    }

    /// A barrier that each work-item passes in two of four iterations, which need not be the same two.
    fn barrier_in_loop(&mut self) {
        let group = self.pick(&[Scope::SubGroup, Scope::WorkGroup, Scope::WorkGroup]);
        let id = self.pick(&[Builtin::SubGroupId, Builtin::SubGroupId, Builtin::SubGroupLocalId, Builtin::GroupId(0)]);
        let (shift, w) = (if id == Builtin::SubGroupLocalId { 3 } else { self.pick(&[0, 1]) }, &mut self.w);
        let [header, latch, exit] = [(); 3].map(|()| w.new_block());
        w.next_line();
        w.variables[VARIABLES] = w.int(0);
        w.fall_into(header);
        let (round, id) = (w.variables[VARIABLES], w.id(id));
        let goes_on = w.b().compare_with(Compare::ULt, round, 4);
        w.unless(goes_on, exit);
        let part = w.b().binary_with(Binary::LShr, id, shift);
        let turn = w.b().binary(Binary::Add, part, round);
        let takes_part = w.b().cast(Cast::Truncate, turn, Type::BOOL);
        w.unless(takes_part, latch);
        let fence = Fence { order: Order::AcquireRelease, scope: group, local: true, global: true };
        w.b().effect(Op::Barrier { group, fence });
        w.fall_into(latch);
        w.variables[VARIABLES] = w.b().binary_with(Binary::Add, round, 1);
        w.leave(Terminator::Jump(header));
        w.enter(exit);
    }

    fn collective(&mut self) {
        use CollectiveKind::*;
        let operation = self.pick(&[Combine::Add, Combine::Min, Combine::UMax, Combine::Xor]);
        let kind = self.pick(&[Reduce(operation), InclusiveScan(operation), ExclusiveScan(operation), Shuffle]);
        let group = self.pick(&[Scope::SubGroup, Scope::WorkGroup]);
        let source = if group == Scope::WorkGroup { self.w.int(2) } else { self.w.id(Builtin::SubGroupLocalId) };
        let source = Some(self.w.b().binary_with(Binary::Xor, source, 3)).filter(|_| kind == Shuffle);
        let collective =
            ir::Collective { kind, group, partial: false, orders: true, value: self.w.variables[0], source };
        self.w.variables[1] = self.w.b().value(Op::Collective(collective), Type::I32);
    }
}

/// It reads its first buffer, and writes a record of words for each work-item to its second.
pub fn kernel(seed: u64) -> ir::Kernel {
    let mut w = Writer::new(2);
    let (input, output, private) = (w.pointer(0), w.pointer(1), w.array(Space::Private, 4 * PRIVATE_WORDS as u64));
    for word in 0..PRIVATE_WORDS {
        let (address, value) = (w.b().offset_by(private, 4 * word), w.int(word));
        w.store(address, value);
    }
    w.variables = (0..VARIABLES + DEEPEST).map(|number| w.int(number as i64)).collect();
    let mut generator =
        Generator { rng: Rng::with_seed(seed), end: w.new_block(), w, input, private, loops: Vec::new() };
    generator.statements(DEEPEST);
    generator.statements(DEEPEST);
    generator.w.fall_into(generator.end);
    if seed.is_multiple_of(3) {
        generator.collective();
    } else if seed % 3 == 1 {
        generator.barrier_in_loop();
    }
    let mut w = generator.w;
    w.next_line();
    let [x, y, width] =
        [Builtin::GlobalId(0), Builtin::GlobalId(1), Builtin::GlobalSize(0)].map(|builtin| w.id(builtin));
    let row = w.b().binary(Binary::Mul, y, width);
    let item = w.b().binary(Binary::Add, row, x);
    let record = w.element(output, item, 4 * VARIABLES as i64, Cast::SignExtend);
    for number in 0..VARIABLES {
        let address = w.b().offset_by(record, 4 * number as i64);
        w.store(address, w.variables[number]);
    }
    w.finish()
}

/// The seeds that a test tries: its usual number, or as many as `GPUGRIND_SEEDS` says.
pub fn seeds(usual: u64) -> std::ops::Range<u64> {
    0..std::env::var("GPUGRIND_SEEDS").map_or(usual, |count| count.parse().expect("GPUGRIND_SEEDS is a number"))
}

/// For every fourth seed, most of the input has never been written.
pub fn launch(seed: u64) -> Launch {
    let mut rng = Rng::with_seed(seed);
    let group_size = [[64, 1, 1], [32, 2, 1], [37, 1, 1], [5, 7, 1], [12, 3, 1]][rng.usize(..5)];
    let geometry = Geometry {
        dimensions: 2,
        group_count: [3, 2, 1],
        group_size,
        missing: [0; 3],
        offset: [0; 3],
        sub_group_size: 16,
    };
    let (mut launch, unwritten) = (Launch::new(geometry), if seed % 4 == 1 { 690 } else { 0 });
    launch.push_buffer(Type::I32, (unwritten..INPUT_WORDS).map(|_| rng.u128(..200)), unwritten);
    launch.push_buffer(Type::I32, [], VARIABLES * geometry.global_size().iter().product::<u64>() as usize);
    launch
}
