//! Shuffles and broadcasts from a work-item that the group does not have.

use ir::{Binary, Builder, Builtin, Compare, Op, Scope, Tag, Type, Value};
use protocol::{Finding, Kind};

use crate::{Hit, Placement, Question, Rule, Spread, Wording};

pub(crate) const RULES: &[Rule] = &[ABSENT, BEYOND_GROUP];

/// It has only its tag, which takes one more shuffle wherever the value takes one.
const ABSENT: Rule = Rule {
    is_on: |checks| checks.uninitialized,
    placement: Placement::Marked(Spread::Lane),
    ..Rule::new("absent_lane", word_lane)
};
/// The operands are the source and the size of the work-group.
const BEYOND_GROUP: Rule = Rule { is_on: |checks| checks.uninitialized, ..Rule::new("beyond_group", word_group) };

/// The detail has the size less one in these bits, and above them the source, counted from one at [`LOWEST_SOURCE`].
const SIZE_BITS: u32 = 5;
/// Sources at or beyond these two are not told apart.
const LOWEST_SOURCE: i64 = -48;
const HIGHEST_SOURCE: i64 = 78;

/// What to tell of a value from such a lane.
pub const HELP: &str = "use it only where the source is below the sub-group's local range; the last sub-group of a \
                        work-group may be shorter than the others";

/// For the results of a shuffle that the source has asked for. `source` has 32 bits.
pub fn check_source(builder: &mut Builder, group: Scope, source: Value, results: &[Value]) {
    if group != Scope::SubGroup {
        let [x, y, z] = [0, 1, 2].map(|axis| builder.value(Op::Builtin(Builtin::LocalSize(axis)), Type::I64));
        let all = [y, z].into_iter().fold(x, |all, size| builder.binary(Binary::Mul, all, size));
        let size = builder.resize(all, Type::I32);
        let is_beyond = builder.compare(Compare::ULe, size, source);
        return BEYOND_GROUP.probe(builder, is_beyond, &[source, size]);
    }
    let size = builder.value(Op::Builtin(Builtin::SubGroupSize), Type::I32);
    let condition = builder.compare(Compare::ULe, size, source);
    let not_too_low = builder.binary_with(Binary::SMax, source, LOWEST_SOURCE);
    let shown = builder.binary_with(Binary::SMin, not_too_low, HIGHEST_SOURCE);
    let biased = builder.binary_with(Binary::Sub, shown, LOWEST_SOURCE - 1);
    let (high, last) =
        (builder.binary_with(Binary::Shl, biased, SIZE_BITS.into()), builder.binary_with(Binary::Sub, size, 1));
    let detail = builder.binary(Binary::Or, high, last);
    let question =
        Question { condition, operands: vec![builder.binary_with(Binary::Shl, detail, Tag::SITE_BITS.into())] };
    results.iter().for_each(|result| ABSENT.mark(builder, *result, &question));
}

fn word_lane(hit: &Hit) -> Wording {
    let detail = hit.tag().detail().cast_signed();
    let lane = match (detail >> SIZE_BITS) + LOWEST_SOURCE - 1 {
        LOWEST_SOURCE | HIGHEST_SOURCE => "a lane far outside".into(),
        source => format!("lane {source} of"),
    };
    let size = detail % (1 << SIZE_BITS) + 1;
    Finding::error(Kind::InactiveLane, format!("a value from {lane} a sub-group of {size} is used")).help(HELP).into()
}

fn word_group(hit: &Hit) -> Wording {
    let (source, size) = (hit.operands[0].signed(), hit.operands[1].bits);
    Finding::error(Kind::InactiveLane, format!("a broadcast from work-item {source} of a work-group of {size}")).into()
}
