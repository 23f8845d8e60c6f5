//! What rules are told about a function holds when it runs. Each test brings a rule of its own.

use std::collections::BTreeSet;

use checks::{Context, Placement, Question, Range, Rule, Spread};
use gpugrind_filetests::{Stage, random};
use ir::interpret::{self, Argument, Event};
use ir::text::Parsed;
use ir::{Binary, Builder, Cast, Compare, Instruction, Kernel, Op, SiteKind, Type};

fn after(seed: u64, pass: &str) -> Kernel {
    let stage = Stage::new(Parsed { kernel: random::kernel(seed), names: Vec::new() }).unwrap();
    stage.after([pass]).unwrap().prepared.kernel
}

/// Gives the work-items that hit a probe, by their linear ids, and the output.
fn run(seed: u64, mut kernel: Kernel, placement: Placement) -> (BTreeSet<usize>, Vec<u8>) {
    let rule = Rule { placement, ..Rule::new("test", |_| unreachable!()) };
    match placement {
        Placement::WhereUsed(..) => checks::undefined::instrument(&mut kernel, &[&rule], Default::default()),
        _ => checks::place(&mut kernel, &[&rule]),
    }
    assert!(ir::verify(&kernel).is_ok(), "seed {seed}");
    let mut launch = random::launch(seed);
    let records = interpret::run(&kernel, launch.geometry, &mut launch.arguments).unwrap();
    let hits = records.iter().filter(|record| matches!(record.event, Event::Hit(..)));
    let width = launch.geometry.global_size()[0];
    let Some(Argument::Buffer(output)) = launch.arguments.pop() else { unreachable!() };
    (hits.map(|record| (record.global_id[1] * width + record.global_id[0]) as usize).collect(), output.bytes)
}

/// Holds where an operand that is no constant lies outside its range, once that is narrowed by `MARGIN` at both ends.
fn leaves_range<const MARGIN: i128>(b: &mut Builder, instruction: &Instruction, context: &Context) -> Option<Question> {
    let mut outside = Vec::new();
    for value in instruction.op.operands().into_iter().filter(|value| context.definitions.constant(*value).is_none()) {
        let (ty, range) = (b.type_of(value), context.range(value, b.block));
        if ty.is_int() && range != Range::of(ty) {
            let [lowest, highest] =
                [range.lowest + MARGIN, range.highest - MARGIN].map(|end| b.constant(ty, end as i64));
            outside.extend([b.compare(Compare::SLt, value, lowest), b.compare(Compare::SLt, highest, value)]);
        }
    }
    let condition = outside.into_iter().reduce(|one, other| b.binary(Binary::Or, one, other))?;
    Some(Question { condition, operands: Vec::new() })
}

fn breaks_promise(b: &mut Builder, instruction: &Instruction, _: &Context) -> Option<Question> {
    let result = *instruction.results.first().filter(|result| b.function.no_signed_wrap.contains(result))?;
    let Op::Binary(kind, x, y) = instruction.op else { return None };
    let [x, y, result] = [x, y, result].map(|value| b.cast(Cast::SignExtend, value, Type::Int(128)));
    let exact = b.binary(kind, x, y);
    Some(Question { condition: b.compare(Compare::Ne, exact, result), operands: Vec::new() })
}

#[test]
fn no_value_leaves_its_range_before_an_overflow() {
    let hits = |seed: u64, ask| run(seed, after(seed, "order-blocks"), Placement::AtInstruction(ask)).0;
    for seed in random::seeds(40) {
        let outside = hits(seed, leaves_range::<0>);
        assert!(outside.is_empty() || outside.is_subset(&hits(seed, breaks_promise)), "seed {seed}");
    }
    assert!((0..5).any(|seed| !hits(seed, leaves_range::<1>).is_empty()), "no range is tight");
}

/// Every `xor` counts as undefined. A work-item that is said to use none gets the same results if they all change.
#[test]
fn what_is_not_used_does_not_matter() {
    fn ask(builder: &mut Builder, instruction: &Instruction, _: &Context) -> Option<Question> {
        let Op::Binary(Binary::Xor, ..) = instruction.op else { return None };
        let always = builder.constant(Type::BOOL, 1);
        Some(Question::tagged(builder, always, 1, &[]))
    }
    let (mut spared, mut changed) = (0, 0);
    for seed in random::seeds(60) {
        let mut kernel = after(seed, "sites");
        if kernel.sites.iter().any(|site| matches!(site.kind, SiteKind::Collective { .. })) {
            continue;
        }
        let (computing, _) = run(seed, after(seed, "order-blocks"), Placement::AtInstruction(ask));
        let (using, before) = run(seed, kernel.clone(), Placement::WhereUsed(Spread::Forbidden, ask));
        assert!(using.is_subset(&computing), "seed {seed}");
        for instruction in kernel.functions[0].blocks.iter_mut().flat_map(|block| &mut block.instructions) {
            if let Op::Binary(kind @ Binary::Xor, ..) = &mut instruction.op {
                *kind = Binary::Sub;
            }
        }
        let (_, after) = run(seed, kernel, Placement::Lowering);
        let records = before.chunks(4 * random::VARIABLES).zip(after.chunks(4 * random::VARIABLES));
        for (item, _) in records.enumerate().filter(|(_, (before, after))| before != after) {
            assert!(using.contains(&item), "seed {seed}, work-item {item}");
            changed += 1;
        }
        spared += computing.len() - using.len();
    }
    assert!(spared > 0 && changed > 0, "{spared} {changed}");
}
