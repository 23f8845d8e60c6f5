//! Declares the variables and functions of a form that have a [`Meaning`].

use llvm::{Attribute, Builder, Module, Type, Value};
use rustc_hash::FxHashMap;

use crate::form::{DESCRIBE, Intrinsic, Meaning};
use crate::subscripts::Arrays;

/// What a call of an intrinsic does besides giving its result.
#[derive(Clone, Copy, PartialEq)]
pub enum Effects {
    /// Nothing, so it may be merged with another or dropped.
    None,
    /// It may touch memory, or depend on who else makes the call.
    Any,
}

impl Effects {
    pub fn unless(is_pure: bool) -> Effects {
        if is_pure { Effects::None } else { Effects::Any }
    }

    /// Of a function of OpenCL's, which has effects only through its pointers.
    pub fn through(arguments: &[Value]) -> Effects {
        Effects::unless(!arguments.iter().any(|argument| argument.ty().is_pointer()))
    }
}

pub struct Symbols<'m> {
    pub module: &'m Module,
    pub meanings: FxHashMap<String, Meaning>,
    pub arrays: Arrays<'m>,
    /// By intrinsic, result and parameters.
    intrinsics: FxHashMap<(Intrinsic, Type<'m>, Vec<Type<'m>>), Value<'m>>,
}

impl<'m> Symbols<'m> {
    pub fn new(module: &'m Module) -> Symbols<'m> {
        Symbols { module, meanings: FxHashMap::default(), arrays: Arrays::default(), intrinsics: FxHashMap::default() }
    }

    /// The address of a variable, which is declared if it is new.
    pub fn variable(&mut self, name: String, meaning: Meaning) -> Value<'m> {
        let address = self.module.declare_bytes(&name, 0, 0);
        self.meanings.insert(name, meaning);
        address
    }

    pub fn built_in(&mut self, which: spirv::BuiltIn) -> Value<'m> {
        self.variable(format!("built_in.{}", which as u32), Meaning::BuiltIn(which))
    }

    /// What marks the private variable of this declaration as never written, when it is copied there.
    pub fn unwritten(&mut self, declaration: usize) -> Value<'m> {
        self.variable(format!("unwritten.{declaration}"), Meaning::Unwritten(declaration))
    }

    pub fn call(
        &mut self,
        b: Builder<'m>,
        (intrinsic, effects): (Intrinsic, Effects),
        result: Type<'m>,
        arguments: &[Value<'m>],
    ) -> Value<'m> {
        let (number, parameters) = (self.intrinsics.len(), arguments.iter().map(|argument| argument.ty()).collect());
        let function = self.intrinsics.entry((intrinsic, result, parameters)).or_insert_with_key(|(.., parameters)| {
            let name = format!("intrinsic.{number}");
            let attributes: &[Attribute] = match effects {
                Effects::None => &[Attribute::NoUnwind, Attribute::NoMemory, Attribute::WillReturn],
                Effects::Any => &[Attribute::NoUnwind, Attribute::Convergent],
            };
            let function = self.module.declare(&name, result, parameters, attributes);
            self.meanings.insert(name, Meaning::Intrinsic(intrinsic));
            function
        });
        b.call(*function, arguments)
    }
}

/// Lets a variable escape into a call of [`DESCRIBE`], which inlining copies and gives the place of each copy.
pub fn describe<'m>(b: Builder<'m>, address: Value<'m>, number: usize) {
    let attributes = [Attribute::NoUnwind, Attribute::WillReturn];
    b.call_named(DESCRIBE, b.module().void_type(), &[address, b.i32(number)], &attributes);
}
