//! Describes the user's variables for a debugger.

use ir::{Encoding, SourceMember, SourceType, SourceTypeId};

use super::metadata::Metadata;
use crate::descriptions::{self, MAX_NESTING, VOID};
use crate::form::Described;

pub type Descriptions = descriptions::Descriptions<String>;

impl Descriptions {
    /// Gives the number of the description. `places` are the locations of the function's code.
    pub fn add(&mut self, metadata: &Metadata, variable: &str, places: &[&str]) -> Option<usize> {
        let (scope, is_parameter) = (metadata.field(variable, "scope")?, metadata.field(variable, "arg").is_some());
        let first = if is_parameter { 0 } else { metadata.number(variable, "line")? };
        let inside = places.iter().filter(|place| metadata.scopes_around(place).any(|around| around == scope));
        let last = inside.filter_map(|place| metadata.number(place, "line")).fold(first, u32::max);
        let ty = self.ty(metadata, metadata.field(variable, "type"), 0);
        self.variables.push(Described { ty, name: metadata.name(variable)?, is_parameter, lines: first..=last });
        Some(self.variables.len() - 1)
    }

    fn ty(&mut self, metadata: &Metadata, node: Option<&str>, depth: usize) -> SourceTypeId {
        let Some(node) = node.filter(|_| depth < MAX_NESTING) else { return VOID };
        let (tag, base) = (metadata.field(node, "tag").unwrap_or_default(), metadata.field(node, "baseType"));
        if ["const", "volatile", "restrict", "atomic"].iter().any(|qualifier| tag.contains(qualifier)) {
            return self.ty(metadata, base, depth + 1);
        }
        self.intern(node.into(), |all| read_type(metadata, node, &mut |part| all.ty(metadata, part, depth + 1)))
    }
}

fn read_type(metadata: &Metadata, node: &str, part: &mut dyn FnMut(Option<&str>) -> SourceTypeId) -> SourceType {
    let (tag, base) = (metadata.field(node, "tag").unwrap_or_default(), metadata.field(node, "baseType"));
    let (name, number) =
        (metadata.name(node).unwrap_or_default(), |node, field| metadata.number(node, field).unwrap_or(0));
    let elements = metadata.parts(metadata.field(node, "elements").unwrap_or_default()).into_iter();
    match (tag, metadata.field(node, "encoding")) {
        (_, Some(encoding)) => {
            let kinds = [("boolean", Encoding::Boolean), ("float", Encoding::Float), ("unsigned", Encoding::Unsigned)];
            let encoding =
                kinds.into_iter().find(|(word, _)| encoding.contains(word)).map_or(Encoding::Signed, |(_, kind)| kind);
            SourceType::Scalar { name, bits: number(node, "size"), encoding }
        }
        ("DW_TAG_pointer_type", _) => SourceType::Pointer { to: part(base), is_reference: false },
        ("DW_TAG_typedef" | "DW_TAG_enumeration_type", _) => SourceType::Alias { name, of: part(base) },
        // A vector of three takes the room of four.
        ("DW_TAG_array_type", _) if metadata.field(node, "flags") == Some("DIFlagVector") => {
            let lengths = elements.map(|range| number(range, "count").next_power_of_two()).collect();
            SourceType::Array { element: part(base), lengths }
        }
        ("DW_TAG_array_type", _) => {
            SourceType::Array { element: part(base), lengths: elements.map(|range| number(range, "count")).collect() }
        }
        ("DW_TAG_structure_type" | "DW_TAG_union_type", _) => {
            let member = |member| SourceMember {
                name: metadata.name(member),
                ty: part(metadata.field(member, "baseType")),
                first_bit: number(member, "offset"),
                bits: number(member, "size"),
            };
            SourceType::Record { name, bits: number(node, "size"), members: elements.map(member).collect() }
        }
        _ => SourceType::Void,
    }
}
