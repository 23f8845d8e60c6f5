//! Takes a shadow through a group algorithm, by more of the same kind.

use ir::{
    Binary, Builder, Builtin, Collective, CollectiveKind, Combine, Compare, Op, Scope, Site, SiteKind, Type, Value,
};

use super::shadow::Shadow;
use super::sites::as_site;

/// Each bit of a ballot stands for one lane, and programs mask those that they do not mean.
pub fn passes(kind: CollectiveKind) -> bool {
    kind != CollectiveKind::Ballot
}

pub fn only_moves(site: &SiteKind) -> bool {
    matches!(site, SiteKind::Collective { kind: CollectiveKind::Shuffle | CollectiveKind::First, .. })
}

/// `like` is the operation on the value itself.
pub fn shadow_of(builder: &mut Builder, sites: &mut Vec<Site>, like: &Collective, shadow: &Shadow) -> Shadow {
    use CollectiveKind::{Reduce, Shuffle};
    let mut apply = |builder: &mut Builder, kind: CollectiveKind, value: Value, source: Option<Value>| {
        let op = as_site(builder, sites, Op::Collective(Collective { kind, value, source, orders: false, ..*like }));
        builder.value(op, builder.type_of(value))
    };
    let greatest = like.kind.recombined(Combine::UMax).map_or(like.kind, |(kind, _)| kind);
    // The rules whose values get here have a detail that is not zero.
    let zero = builder.constant(builder.type_of(shadow.words[0]), 0);
    let own = builder.select(shadow.flag, shadow.words[0], zero);
    let tag = apply(builder, greatest, own, like.source);
    let flag = builder.compare(Compare::Ne, tag, zero);
    if shadow.words.len() == 1 {
        return Shadow { flag, words: [tag].into_iter().collect() };
    }
    if matches!(like.kind, Shuffle | CollectiveKind::First) {
        let operands = shadow.words[1..].iter().map(|word| apply(builder, like.kind, *word, like.source));
        return Shadow { flag, words: [tag].into_iter().chain(operands).collect() };
    }
    // The words have to stay together, so all take those of the first work-item that has any.
    let id = match like.group {
        Scope::SubGroup => builder.value(Op::Builtin(Builtin::SubGroupLocalId), Type::I32),
        _ => linear_local_id(builder),
    };
    let nobody = builder.constant(Type::I32, -1);
    let candidate = builder.select(shadow.flag, id, nobody);
    let first = apply(builder, Reduce(Combine::UMin), candidate, None);
    Shadow { flag, words: shadow.words.iter().map(|word| apply(builder, Shuffle, *word, Some(first))).collect() }
}

fn linear_local_id(builder: &mut Builder) -> Value {
    let mut id = builder.constant(Type::I64, 0);
    for axis in [2, 1, 0] {
        let [size, own] =
            [Builtin::LocalSize(axis), Builtin::LocalId(axis)].map(|it| builder.value(Op::Builtin(it), Type::I64));
        let before = builder.binary(Binary::Mul, id, size);
        id = builder.binary(Binary::Add, before, own);
    }
    builder.resize(id, Type::I32)
}
