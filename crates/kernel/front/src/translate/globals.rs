//! Variables outside functions.

use std::rc::Rc;

use quirks::dpcpp::device_code::CLOSURE;
use spirv::{BuiltIn, Decoration, Op, StorageClass};

use super::translator::Translator;
use super::types::Type;
use crate::error::{Result, invalid, unsupported, untranslatable};
use crate::form::{Declaration, Meaning};
use crate::link::Item;

const MAX_INITIAL_BYTES: u64 = 1 << 30;
const MAX_ALIGN: u32 = 1 << 16;

/// What `OpVariable` and its untyped twin say.
pub struct Variable<'p> {
    pub ty: Rc<Type<'p>>,
    pub class: Option<StorageClass>,
    pub initial: Option<Item>,
    pub align: u32,
}

impl<'p> Translator<'p> {
    /// The alignment of what a variable or a parameter points to.
    pub(super) fn alignment(&self, pointer: Item, pointee: &Type) -> Result<u32> {
        match self.linked.module(pointer).decoration(pointer.id, Decoration::Alignment) {
            None | Some(0) => Ok(pointee.layout.align as u32),
            Some(align) if align.is_power_of_two() && align <= MAX_ALIGN => Ok(align),
            Some(align) if align.is_power_of_two() => unsupported(format!("an alignment of {align} bytes")),
            Some(align) => invalid(format!("{align} is not an alignment")),
        }
    }

    pub(super) fn variable(&mut self, item: Item, definition: spirv::Instruction) -> Result<Variable<'p>> {
        let untyped = definition.is(Op::UntypedVariableKHR);
        let ty = if untyped {
            self.ty(item.with(definition.word(3)?))?
        } else {
            let pointer = self.ty(item.with(definition.word(0)?))?;
            self.pointee(&pointer)?
        };
        let initial = definition.get(3 + usize::from(untyped)).map(|id| item.with(id));
        Ok(Variable {
            class: StorageClass::from_u32(definition.word(2)?),
            initial,
            align: self.alignment(item, &ty)?,
            ty,
        })
    }

    pub(super) fn address_of(&mut self, item: Item) -> Result<llvm::Value<'p>> {
        if let Some(number) = self.linked.module(item).decoration(item.id, Decoration::BuiltIn) {
            let Some(built_in) = BuiltIn::from_u32(number) else {
                return unsupported(format!("the built-in {number}"));
            };
            return Ok(self.symbols.built_in(built_in));
        }
        let item = self.linked.resolve(item)?;
        let variable = self.variable(item, self.definition(item)?)?;
        let is_constant = self.linked.module(item).decoration(item.id, Decoration::Constant).is_some();
        let is_private = variable.class == Some(StorageClass::Private) && !is_constant;
        if variable.class != Some(StorageClass::Workgroup) && !is_private {
            let id = self.global(item)?;
            return Ok(self.symbols.variable(format!("global.{}", id.0), Meaning::Global(id)));
        }
        let number = *self.globals.locals.entry(item).or_insert(self.declarations.len());
        if number == self.declarations.len() {
            let (name, declared) = self.describe_global(item);
            let (size, align) = (variable.ty.layout.size, variable.align);
            // A hierarchical kernel keeps its lambda here, and one with scratch memory a pointer to that.
            let is_closure = self
                .linked
                .module(item)
                .name(item.id)
                .is_some_and(|symbol| symbol.contains(CLOSURE) || symbol.contains(quirks::dpcpp::SCRATCH_POINTER));
            self.declarations.push(Declaration { name, size, align, declared, is_closure, holds: ir::Holds::Bytes });
        }
        if is_private {
            let initial = self.global(item)?;
            return Ok(self
                .symbols
                .variable(format!("private.{number}"), Meaning::Private { declaration: number, initial }));
        }
        Ok(self.symbols.variable(format!("local.{number}"), Meaning::Local(number)))
    }

    pub(super) fn global(&mut self, item: Item) -> Result<ir::GlobalId> {
        if let Some(&id) = self.globals.ids.get(&item) {
            return Ok(id);
        }
        let module = self.linked.module(item);
        let definition = self.definition(item)?;
        let variable = self.variable(item, definition)?;
        let constant = module.decoration(item.id, Decoration::Constant).is_some();
        let read_only = match variable.class {
            // Of a private variable, this is the initial value.
            Some(StorageClass::UniformConstant | StorageClass::Private) => true,
            Some(StorageClass::Function) if constant => true,
            Some(StorageClass::CrossWorkgroup | StorageClass::Generic) => {
                constant && module.host_name(item.id).is_none()
            }
            _ => return unsupported(format!("the storage class of {definition}, outside functions,")),
        };
        let id = ir::GlobalId(self.globals.list.len() as u32);
        let (name, declared) = self.describe_global(item);
        self.globals.list.push(ir::Global {
            key: self.linked.number(item).to_string(),
            name,
            read_only,
            size: variable.ty.layout.size,
            align: variable.align,
            initial: Vec::new(),
            relocations: Vec::new(),
            declared: None,
        });
        self.globals.declared.push(declared);
        self.globals.ids.insert(item, id);
        self.globals.pending.extend(variable.initial.map(|initial| (id, initial)));
        Ok(id)
    }

    pub(super) fn initialize_globals(&mut self) -> Result<()> {
        while let Some((id, initial)) = self.globals.pending.pop() {
            self.write_constant(id, 0, initial, 0)?;
        }
        Ok(())
    }

    fn write_constant(&mut self, id: ir::GlobalId, offset: u64, constant: Item, depth: usize) -> Result<()> {
        let depth = self.descend(depth)?;
        let (definition, ty) = (self.definition(constant)?, self.type_of_constant(constant)?);
        match definition.op() {
            Some(Op::ConstantNull | Op::Undef) => return Ok(()),
            Some(Op::ConstantComposite | Op::SpecConstantComposite) => {
                for (index, member) in self.linked.module(constant).members(definition, 2).into_iter().enumerate() {
                    self.write_constant(id, offset + ty.part(index as u64)?.0, constant.with(member), depth)?;
                }
                return Ok(());
            }
            _ if ty.leaves > 1 || ty.bits() > 64 => return unsupported(format!("{definition} as an initial value")),
            _ => {}
        }
        let scalar = self.scalar(constant, depth)?;
        let bytes = &scalar.bits.to_le_bytes()[..ty.bits().div_ceil(8) as usize];
        let end = offset + bytes.len() as u64;
        if end > self.globals.list[id.index()].size || (scalar.base.is_some() && bytes.len() < 8) {
            return untranslatable(format!("{definition} does not fit the variable that it initialises"));
        }
        if let Some(base) = scalar.base {
            let pointee = self.global(self.linked.resolve(base)?)?;
            self.globals.list[id.index()].relocations.push(ir::Relocation { offset, pointee });
        }
        if scalar.bits != 0 {
            if end > MAX_INITIAL_BYTES {
                return unsupported(format!("an initial value of more than {MAX_INITIAL_BYTES} bytes"));
            }
            let initial = &mut self.globals.list[id.index()].initial;
            initial.resize(initial.len().max(end as usize), 0);
            initial[offset as usize..end as usize].copy_from_slice(bytes);
        }
        Ok(())
    }
}
