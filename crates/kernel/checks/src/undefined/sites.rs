//! Makes sites for what is added to a kernel whose effects have all become sites.

use ir::{Builder, Collective, Op, Site, SiteKind, Type, Value};

/// Gives a site to a probe or a group algorithm that is made after the others have got theirs.
pub fn as_site(builder: &mut Builder, sites: &mut Vec<Site>, op: Op) -> Op {
    let (kind, operands) = match op {
        Op::Probe(probe, values) => (SiteKind::Probe { probe, operands: types(builder, &values[1..]) }, values),
        Op::Collective(Collective { kind, group, partial, orders, value, source }) => {
            let source = source.unwrap_or_else(|| builder.constant(Type::I32, 0));
            (SiteKind::Collective { kind, group, partial, orders, ty: builder.type_of(value) }, vec![value, source])
        }
        other => return other,
    };
    sites.push(Site::new(kind, builder.location));
    Op::Site(sites.len() as u32 - 1, operands)
}

pub fn types(builder: &Builder, values: &[Value]) -> Vec<Type> {
    values.iter().map(|value| builder.type_of(*value)).collect()
}
