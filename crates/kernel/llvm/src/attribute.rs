//! What is stated about functions, parameters and calls.

use llvm_sys::core::*;
use llvm_sys::prelude::*;
use llvm_sys::{LLVMAttributeFunctionIndex, LLVMAttributeReturnIndex};

use crate::ffi::{ask, non_null};
use crate::{Opcode, Type, Value};

/// Those that gpugrind uses. LLVM's language reference has them under nearly the same names.
#[derive(Clone, Copy, Debug)]
pub enum Attribute<'a> {
    /// The inliner takes it, whatever it costs.
    AlwaysInline,
    /// It works together with other threads, so a call must not come to depend on more conditions.
    Convergent,
    /// The inliner leaves it.
    NoInline,
    /// It neither reads nor writes memory.
    NoMemory,
    /// It throws nothing.
    NoUnwind,
    /// Nothing may be concluded from an access at address zero.
    NullPointerIsValid,
    /// Passes leave it alone.
    OptNone,
    /// It may be called where the source does not.
    Speculatable,
    /// It neither runs for ever nor ends the thread.
    WillReturn,
    /// A pointer is a multiple of this power of two.
    Align(u32),
    /// So many bytes can always be read through a pointer.
    Dereferenceable(u64),
    /// A result of 32 bits is below this, which is not zero.
    Below(u32),
    /// A key that a target knows, and its value.
    Target(&'a str, &'a str),
}

fn kind(name: &str) -> u32 {
    ask!(LLVMGetEnumAttributeKindForName(name.as_ptr().cast(), name.len()))
}

impl Attribute<'_> {
    fn create(self, context: LLVMContextRef) -> LLVMAttributeRef {
        let (name, number) = match self {
            Attribute::AlwaysInline => ("alwaysinline", 0),
            Attribute::Convergent => ("convergent", 0),
            Attribute::NoInline => ("noinline", 0),
            Attribute::NoMemory => ("memory", 0),
            Attribute::NoUnwind => ("nounwind", 0),
            Attribute::NullPointerIsValid => ("null_pointer_is_valid", 0),
            Attribute::OptNone => ("optnone", 0),
            Attribute::Speculatable => ("speculatable", 0),
            Attribute::WillReturn => ("willreturn", 0),
            Attribute::Align(align) => ("align", align.into()),
            Attribute::Dereferenceable(bytes) => ("dereferenceable", bytes),
            Attribute::Below(end) => {
                return ask!(end > 0, LLVMCreateConstantRangeAttribute(context, kind("range"), 32, &0, &end.into()));
            }
            Attribute::Target(key, value) => {
                let [key, value] = [key, value].map(|text| (text.as_ptr().cast(), text.len() as u32));
                return ask!(LLVMCreateStringAttribute(context, key.0, key.1, value.0, value.1));
            }
        };
        ask!(LLVMCreateEnumAttribute(context, kind(name), number))
    }
}

impl<'m> Value<'m> {
    fn attribute_at(self, index: u32, attribute: Attribute) -> Value<'m> {
        if self.is_function() {
            ask!(LLVMAddAttributeAtIndex(self.raw, index, attribute.create(self.context())));
        } else if self.is(Opcode::LLVMCall) {
            ask!(LLVMAddCallSiteAttribute(self.raw, index, attribute.create(self.context())));
        }
        self
    }

    /// States these about a function or a call.
    pub fn add_attributes(self, attributes: &[Attribute]) -> Value<'m> {
        attributes.iter().fold(self, |value, attribute| value.attribute_at(LLVMAttributeFunctionIndex, *attribute))
    }

    /// States this about one parameter of a function, or one argument of a call.
    pub fn add_parameter_attribute(self, index: u32, attribute: Attribute) -> Value<'m> {
        self.attribute_at(index + 1, attribute)
    }

    /// States this about the result of a function or a call.
    pub fn add_result_attribute(self, attribute: Attribute) -> Value<'m> {
        self.attribute_at(LLVMAttributeReturnIndex, attribute)
    }

    /// Takes an [`Attribute::Target`] from a function.
    pub fn remove_target_attribute(self, key: &str) {
        let (start, length) = (key.as_ptr().cast(), key.len() as u32);
        ask!(self.is_function(), LLVMRemoveStringAttributeAtIndex(self.raw, LLVMAttributeFunctionIndex, start, length));
    }

    fn parameter_attribute(self, index: u32, name: &str) -> Option<LLVMAttributeRef> {
        non_null(if self.is_function() {
            ask!(LLVMGetEnumAttributeAtIndex(self.raw, index + 1, kind(name)))
        } else {
            ask!(self.is(Opcode::LLVMCall), LLVMGetCallSiteEnumAttribute(self.raw, index + 1, kind(name)))
        })
    }

    /// The alignment that a call states for a pointer argument, or a function for a parameter.
    pub fn argument_align(self, index: u32) -> u32 {
        self.parameter_attribute(index, "align").map_or(1, |align| ask!(LLVMGetEnumAttributeValue(align)) as u32)
    }

    /// What a function's parameter points to, if the function gets a copy of that.
    pub fn by_value(self, index: u32) -> Option<Type<'m>> {
        self.parameter_attribute(index, "byval").map(|by_value| Type::new(ask!(LLVMGetTypeAttributeValue(by_value))))
    }
}
