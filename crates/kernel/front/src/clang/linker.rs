//! What is known while units are copied into one module, and what their types become.

use llvm::{Module, Node, Shape, Type, Value};
use rustc_hash::FxHashMap;

use super::source_view::Descriptions;
use crate::form::Declaration;
use crate::symbols::Symbols;

pub struct Linker<'m> {
    pub module: &'m Module,
    pub symbols: Symbols<'m>,
    /// What each function and variable of the units has become.
    pub addresses: FxHashMap<Value<'m>, Value<'m>>,
    /// The units' variables in global and constant memory, by [`ir::GlobalId`].
    pub variables: Vec<Value<'m>>,
    /// The new address and the description of each variable in local memory.
    pub local_variables: Vec<(Value<'m>, Node<'m>)>,
    pub declarations: Vec<Declaration>,
    /// Only for a debugger.
    pub descriptions: Option<Descriptions<'m>>,
    /// Whether the source may have asked for an access that is less aligned than its type.
    pub has_unaligned_types: bool,
    /// Set if blocks get their marks of coverage.
    pub coverage: Option<coverage::Map>,
    structs: FxHashMap<Type<'m>, Type<'m>>,
}

impl<'m> Linker<'m> {
    pub fn new(module: &'m Module, for_debugger: bool) -> Linker<'m> {
        Linker {
            module,
            symbols: Symbols::new(module),
            addresses: FxHashMap::default(),
            variables: Vec::new(),
            local_variables: Vec::new(),
            declarations: Vec::new(),
            descriptions: for_debugger.then(Descriptions::new),
            has_unaligned_types: false,
            coverage: None,
            structs: FxHashMap::default(),
        }
    }

    /// A type without address spaces. A sampler is its bits, and an image or an event is an address.
    pub fn ty(&mut self, ty: Type<'m>) -> Type<'m> {
        match (ty.target_name(), ty.shape()) {
            (Some("spirv.Sampler"), _) => self.module.number(ir::Type::I64),
            (Some(_), _) | (_, Shape::Scalar(ir::Type::Pointer)) => self.module.pointer_type(),
            (_, Shape::Vector(element, count)) if element.is_pointer() => self.ty(element).vector(count as u32),
            (_, Shape::Array(element, count)) if element.is_sized() => self.ty(element).array(count),
            (_, Shape::Struct(_)) if let Some(&known) = self.structs.get(&ty) => known,
            (_, Shape::Struct(members)) => {
                let new: Vec<Type> = members.iter().map(|member| self.ty(*member)).collect();
                let new = if new == members { ty } else { self.module.distinct_struct_type(&new, ty.is_packed()) };
                self.structs.insert(ty, new);
                new
            }
            _ => ty,
        }
    }

    /// Adds the declaration of a private or a local variable, and gives its number.
    pub fn declare(&mut self, source: Option<Node>, column: u32, ty: Type, align: u32) -> usize {
        let (name, declared) = (source.and_then(Node::name), source.and_then(|source| declared_at(source, column)));
        let (size, holds) = (self.module.size_of(ty), Declaration::holding(ty));
        self.declarations.push(Declaration { name, size, align, declared, is_closure: false, holds });
        self.declarations.len() - 1
    }
}

pub fn declared_at(variable: Node, column: u32) -> Option<ir::Location> {
    let function = variable.function_name().unwrap_or_default();
    Some(ir::Location { function, file: variable.path()?, line: variable.line()?, column, inlined_at: None })
}
