//! Marks the indexes that can leave their array without leaving its memory.
//!
//! A marked index is a call that gives the index back. LLVM may merge or drop it like any arithmetic, and `clean` puts
//! the index in its place once that is known to be in range. Whatever is left is checked as it is lifted, but only
//! for an address that is read or written: `&a[n]` is no fault, and neither is where a pointer then goes from there.
//!
//! Two habits of C are left alone. The last member of a struct may be open if it has at most one element, and the
//! first row of an array may be used for all its rows. An optimiser drops an index of zero, so any array that is not
//! known to be a member or a later row is left alone if the kernel has rows of its type.

use llvm::{Attribute, Builder, Module, Shape, Type, Value};
use rustc_hash::FxHashSet;

/// Takes what it stands for, an index, a length and the number of an [`Indexed`].
const SUBSCRIPT: &str = "gpugrind.subscript";

/// What an index is into.
#[derive(Clone, Copy, PartialEq)]
pub enum Indexed {
    Member,
    Row,
    Vector,
    /// That dimension of a SYCL accessor.
    Accessor(u8),
}

const ALL: [Indexed; 6] =
    [Indexed::Member, Indexed::Row, Indexed::Vector, Indexed::Accessor(0), Indexed::Accessor(1), Indexed::Accessor(2)];

/// A call of [`SUBSCRIPT`].
#[derive(Clone, Copy)]
pub struct Subscript<'m> {
    /// The index itself, or an accessor's linear one.
    pub value: Value<'m>,
    /// Of 64 bits, as the length is.
    pub index: Value<'m>,
    pub length: Value<'m>,
    pub into: Indexed,
}

impl<'m> Subscript<'m> {
    pub fn of(call: Value<'m>) -> Option<Subscript<'m>> {
        let into = *call.calls(SUBSCRIPT).then(|| ALL.get(call.operand(3).int()? as usize))??;
        Some(Subscript { value: call.operand(0), index: call.operand(1), length: call.operand(2), into })
    }

    /// For an array or a vector.
    pub fn new(b: Builder<'m>, index: Value<'m>, length: u64, into: Indexed) -> Subscript<'m> {
        Subscript { value: index, index: b.resize_signed(index, ir::Type::I64), length: b.i64(length), into }
    }

    pub fn is_surely_inside(self) -> bool {
        self.index.int().zip(self.length.int()).is_some_and(|(index, length)| (0..length).contains(&index))
    }

    /// Gives what stands for the value.
    pub fn mark(self, b: Builder<'m>) -> Value<'m> {
        if self.is_surely_inside() {
            return self.value;
        }
        let (ty, into) = (self.value.ty(), b.i32(ALL.iter().take_while(|it| **it != self.into).count()));
        let attributes = [Attribute::NoMemory, Attribute::NoUnwind, Attribute::WillReturn];
        b.call_named(
            &format!("{SUBSCRIPT}.{}", ty.bits()),
            ty,
            &[self.value, self.index, self.length, into],
            &attributes,
        )
    }
}

/// How the source has got to what a pointer points to.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Place {
    #[default]
    Unknown,
    /// By an index of zero.
    FirstElement,
    OtherElement,
    Member {
        is_last: bool,
    },
}

impl Place {
    /// `later` are the members after it.
    pub fn of_member(module: &Module, later: &[Type]) -> Place {
        // Compilers write the padding at a struct's end as an array of bytes.
        let is_padding = |ty: &Type| matches!(ty.shape(), Shape::Array(byte, _) if module.size_of(byte) == 1);
        Place::Member { is_last: later.len() <= 1 && later.iter().all(is_padding) }
    }

    /// The place of a `wanted` at the very start of a `whole` that has this place. An optimiser drops the way there.
    pub fn at_start(mut self, module: &Module, mut whole: Type, wanted: Type) -> Place {
        while whole != wanted {
            (self, whole) = match whole.shape() {
                Shape::Array(element, _) => (Place::FirstElement, element),
                Shape::Struct(members) if !members.is_empty() => (Place::of_member(module, &members[1..]), members[0]),
                _ => return Place::Unknown,
            };
        }
        self
    }

    fn of_element(index: Value) -> Place {
        if index.int() == Some(0) { Place::FirstElement } else { Place::OtherElement }
    }
}

/// What is known of the arrays of all functions that are being built.
#[derive(Default)]
pub struct Arrays<'m> {
    /// The types of elements.
    rows: FxHashSet<Type<'m>>,
    /// The marks of arrays of unknown place, each with the array's type.
    unplaced: Vec<(Value<'m>, Type<'m>)>,
}

impl<'m> Arrays<'m> {
    /// For `pointer[index]`. The first index of an address is zero also where the source has none.
    pub fn step_over(&mut self, pointee: Type<'m>, index: Value<'m>, place: Place) -> Place {
        if index.int() == Some(0) {
            return place;
        }
        self.rows.insert(pointee);
        Place::OtherElement
    }

    /// Gives the index to use, and the place of the element.
    pub fn subscript(&mut self, b: Builder<'m>, array: Type<'m>, index: Value<'m>, place: Place) -> (Value<'m>, Place) {
        let Shape::Array(element, length) = array.shape() else { return (index, Place::Unknown) };
        self.rows.insert(element);
        let into = match place {
            _ if length == 0 || index.ty().lanes().is_some() => None,
            Place::FirstElement => None,
            Place::Unknown | Place::Member { is_last: true } if length == 1 => None,
            Place::Member { .. } => Some(Indexed::Member),
            Place::Unknown | Place::OtherElement => Some(Indexed::Row),
        };
        let marked = into.map_or(index, |into| Subscript::new(b, index, length, into).mark(b));
        self.unplaced.extend((place == Place::Unknown && marked != index).then_some((marked, array)));
        (marked, Place::of_element(index))
    }

    /// Once all functions are built.
    pub fn finish(&mut self, module: &Module) {
        for (mark, _) in self.unplaced.drain(..).filter(|(_, array)| self.rows.contains(array)) {
            module.replace(mark, mark.operand(0));
        }
    }
}

/// The index to use for a component of a vector.
pub fn component<'m>(b: Builder<'m>, vector: Value<'m>, index: Value<'m>) -> Value<'m> {
    vector.ty().lanes().map_or(index, |length| Subscript::new(b, index, length.into(), Indexed::Vector).mark(b))
}
