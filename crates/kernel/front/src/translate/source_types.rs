//! Reads the source's types from debug information, for a debugger.

use ir::{Encoding, SourceMember, SourceType, SourceTypeId};
use spirv::debug::{self, Record};
use spirv::{Id, Module};

use crate::descriptions::{self, MAX_NESTING, VOID};
use crate::link::Item;

const REFERENCE_FLAGS: u32 = 3 << 11;

pub type Descriptions = descriptions::Descriptions<Item>;

impl Descriptions {
    pub fn ty(&mut self, module: &Module, item: Item, depth: usize) -> SourceTypeId {
        let Some(record) = module.record(item.id).filter(|_| depth < MAX_NESTING) else { return VOID };
        if matches!(record.kind, debug::TYPE_QUALIFIER | debug::TYPE_TEMPLATE) {
            return record.id(0).map_or(VOID, |inner| self.ty(module, item.with(inner), depth + 1));
        }
        self.intern(item, |all| {
            read_type(module, record, &mut |part| all.ty(module, item.with(part), depth + 1))
                .unwrap_or(SourceType::Void)
        })
    }
}

fn read_type(module: &Module, record: Record, part: &mut dyn FnMut(Id) -> SourceTypeId) -> Option<SourceType> {
    let name = record.text(0);
    Some(match record.kind {
        debug::TYPE_BASIC => {
            let encoding = match record.number(2)? {
                2 => Encoding::Boolean,
                3 => Encoding::Float,
                4 | 5 => Encoding::Signed,
                _ => Encoding::Unsigned,
            };
            SourceType::Scalar { name, bits: record.constant(1)?, encoding }
        }
        debug::TYPE_POINTER => {
            SourceType::Pointer { to: part(record.id(0)?), is_reference: record.number(2)? & REFERENCE_FLAGS != 0 }
        }
        debug::TYPEDEF => SourceType::Alias { name, of: part(record.id(1)?) },
        debug::TYPE_VECTOR => SourceType::Array { element: part(record.id(0)?), lengths: vec![record.number(1)?] },
        debug::TYPE_ARRAY => {
            // Lengths stand beside lower bounds of zero, in a list or in a record for each.
            let in_range = |index| {
                let range = module.record(record.id(index)?)?;
                (0..3).filter_map(|bound| range.constant(bound)).max()
            };
            let lengths = (1..record.operands.len()).filter_map(|index| record.constant(index).or(in_range(index)));
            SourceType::Array { element: part(record.id(0)?), lengths: lengths.filter(|length| *length > 0).collect() }
        }
        debug::TYPE_ENUM => {
            let value = |index| Some((record.text(index + 1), record.number(index)?.cast_signed().into()));
            let values = (8..record.operands.len()).step_by(2).filter_map(value).collect();
            SourceType::Enumeration { name, bits: record.constant(6)?, values }
        }
        debug::TYPE_COMPOSITE => {
            let members = record.operands.iter().skip(9).filter_map(|member| module.member(*member));
            let member = |member: debug::Member| SourceMember {
                name: Some(member.name).filter(|_| !member.is_base),
                ty: part(member.ty),
                first_bit: member.bits.start,
                bits: member.bits.len() as u32,
            };
            SourceType::Record { name, bits: record.constant(7).unwrap_or(0), members: members.map(member).collect() }
        }
        _ => return None,
    })
}
