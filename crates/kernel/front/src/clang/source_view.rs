//! Describes the user's variables for a debugger.

use ir::{SourceMember, SourceType, SourceTypeId};
use llvm::{Node, TypeTag, Value};

use crate::descriptions::{self, MAX_NESTING, VOID};
use crate::form::Described;

pub type Descriptions<'m> = descriptions::Descriptions<Node<'m>>;

impl<'m> Descriptions<'m> {
    /// Gives the number of the description of one of a function's variables.
    pub fn add(&mut self, variable: Node<'m>, function: Value<'m>) -> Option<usize> {
        let (scope, is_parameter) = (variable.scope()?, variable.is_parameter());
        let first = if is_parameter { 0 } else { variable.line()? };
        let places = function.instructions().filter_map(Value::location);
        let inside = places.filter(|place| place.scope().scopes().any(|around| around == scope));
        let (last, ty) = (inside.map(|place| place.line()).fold(first, u32::max), self.ty(variable.base_type(), 0));
        self.variables.push(Described { ty, name: variable.name()?, is_parameter, lines: first..=last });
        Some(self.variables.len() - 1)
    }

    fn ty(&mut self, node: Option<Node<'m>>, depth: usize) -> SourceTypeId {
        let Some(node) = node.filter(|_| depth < MAX_NESTING) else { return VOID };
        if let Some(TypeTag::Qualified) = node.type_tag() {
            return self.ty(node.base_type(), depth + 1);
        }
        self.intern(node, |all| read_type(node, &mut |part| all.ty(part.base_type(), depth + 1)))
    }
}

/// `base` gives the type that a node is made from.
fn read_type<'m>(node: Node<'m>, base: &mut dyn FnMut(Node<'m>) -> SourceTypeId) -> SourceType {
    let (name, bits, elements) =
        (node.name().unwrap_or_default(), node.bits().len() as u32, node.elements().into_iter());
    let length = |range: Node| range.count().unwrap_or(0);
    match node.type_tag() {
        Some(TypeTag::Scalar(encoding)) => SourceType::Scalar { name, bits, encoding },
        Some(TypeTag::Pointer) => SourceType::Pointer { to: base(node), is_reference: false },
        Some(TypeTag::Alias | TypeTag::Enumeration) => SourceType::Alias { name, of: base(node) },
        // A vector of three takes the room of four.
        Some(TypeTag::Vector) => SourceType::Array {
            element: base(node),
            lengths: elements.map(length).map(u32::next_power_of_two).collect(),
        },
        Some(TypeTag::Array) => SourceType::Array { element: base(node), lengths: elements.map(length).collect() },
        Some(TypeTag::Record) => {
            let member = |member: Node<'m>| SourceMember {
                name: member.name(),
                ty: base(member),
                first_bit: member.bits().start,
                bits: member.bits().len() as u32,
            };
            SourceType::Record { name, bits, members: elements.map(member).collect() }
        }
        Some(TypeTag::Qualified) | None => SourceType::Void,
    }
}
