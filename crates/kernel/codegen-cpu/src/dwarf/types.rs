//! The source's types as LLVM's debug metadata.

use ir::{Encoding, SourceMember, SourceType, SourceTypeId};

use super::{Metadata, Node, quoted};

/// Void has no node.
pub struct Types(Vec<Option<Node>>);

impl Types {
    pub fn describe(all: &[SourceType], metadata: &mut Metadata) -> Types {
        let types = Types(all.iter().map(|ty| (!matches!(ty, SourceType::Void)).then(|| metadata.reserve())).collect());
        for (ty, node) in all.iter().zip(&types.0) {
            node.map(|node| metadata.define(node, &types.content(ty, node)));
        }
        types
    }

    pub fn of(&self, ty: SourceTypeId) -> String {
        self.0[ty.index()].map_or("null".into(), |node| format!("!{node}"))
    }

    fn content(&self, ty: &SourceType, node: Node) -> String {
        let list = |items: Vec<String>| format!("elements: !{{{}}}", items.join(", "));
        match ty {
            SourceType::Void => String::new(),
            SourceType::Scalar { name, bits, encoding } => {
                let encoding = match (encoding, bits) {
                    (Encoding::Boolean, _) => "boolean",
                    (Encoding::Float, _) => "float",
                    (Encoding::Signed, 8) => "signed_char",
                    (Encoding::Signed, _) => "signed",
                    (Encoding::Unsigned, 8) => "unsigned_char",
                    (Encoding::Unsigned, _) => "unsigned",
                };
                format!("!DIBasicType(name: {}, size: {bits}, encoding: DW_ATE_{encoding})", quoted(name))
            }
            SourceType::Pointer { to, is_reference } => {
                let tag = if *is_reference { "reference" } else { "pointer" };
                format!("!DIDerivedType(tag: DW_TAG_{tag}_type, baseType: {}, size: 64)", self.of(*to))
            }
            SourceType::Alias { name, of } => {
                format!("!DIDerivedType(tag: DW_TAG_typedef, name: {}, baseType: {})", quoted(name), self.of(*of))
            }
            SourceType::Array { element, .. } if self.0[element.index()].is_none() => {
                "!DIBasicType(name: \"array\")".into()
            }
            SourceType::Array { element, lengths } => {
                let ranges = list(lengths.iter().map(|length| format!("!DISubrange(count: {length})")).collect());
                format!("!DICompositeType(tag: DW_TAG_array_type, baseType: {}, {ranges})", self.of(*element))
            }
            SourceType::Record { name, bits, members } => {
                let members = list(members.iter().filter_map(|member| self.member(member, node)).collect());
                format!(
                    "distinct !DICompositeType(tag: DW_TAG_structure_type, name: {}, size: {bits}, {members})",
                    quoted(name)
                )
            }
            SourceType::Enumeration { name, bits, values } => {
                let value =
                    |(name, value): &(String, i64)| format!("!DIEnumerator(name: {}, value: {value})", quoted(name));
                let values = list(values.iter().map(value).collect());
                format!(
                    "!DICompositeType(tag: DW_TAG_enumeration_type, name: {}, size: {bits}, {values})",
                    quoted(name)
                )
            }
        }
    }

    fn member(&self, SourceMember { name, ty, first_bit, bits }: &SourceMember, owner: Node) -> Option<String> {
        let place = format!("scope: !{owner}, baseType: !{}, offset: {first_bit}", self.0[ty.index()]?);
        let Some(name) = name else { return Some(format!("!DIDerivedType(tag: DW_TAG_inheritance, {place})")) };
        let packing = if (first_bit | bits) % 8 == 0 { "" } else { ", flags: DIFlagBitField, extraData: i64 0" };
        Some(format!("!DIDerivedType(tag: DW_TAG_member, name: {}, {place}, size: {bits}{packing})", quoted(name)))
    }
}
