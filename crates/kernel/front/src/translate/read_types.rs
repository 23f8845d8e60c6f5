//! Reads the definitions of types, within limits.

use std::rc::Rc;

use spirv::{Decoration, FPEncoding, Op, StorageClass};

use super::translator::Translator;
use super::types::{Kind, Type};
use crate::error::{Result, unsupported, untranslatable};
use crate::layout::Layout;
use crate::link::Item;

const MAX_NESTING: usize = 128;
const MAX_BYTES: u64 = 1 << 40;
const MAX_INT_BITS: u32 = 1024;
const MAX_VECTOR_LENGTH: u32 = 4096;

impl<'p> Translator<'p> {
    pub(super) fn ty(&mut self, item: Item) -> Result<Rc<Type<'p>>> {
        if let Some(known) = self.types.known.get(&item) {
            return Ok(known.clone());
        }
        let too_deep = || unsupported(format!("a type that is nested more than {MAX_NESTING} deep"));
        if self.types.depth > MAX_NESTING {
            return too_deep();
        }
        self.types.depth += 1;
        let ty = self.read_type(item);
        self.types.depth -= 1;
        let ty = Rc::new(ty?);
        if ty.nesting > MAX_NESTING {
            return too_deep();
        }
        if ty.layout.size > MAX_BYTES || ty.leaves > MAX_BYTES {
            return unsupported(format!("a type of more than {MAX_BYTES} bytes or members"));
        }
        self.types.known.insert(item, ty.clone());
        Ok(ty)
    }

    pub(super) fn pointee(&mut self, pointer: &Type) -> Result<Rc<Type<'p>>> {
        match pointer.kind {
            Kind::Pointer { pointee: Some(pointee), .. } => self.ty(pointee),
            _ => untranslatable(format!("the type {pointer} does not say what it points to")),
        }
    }

    fn read_type(&mut self, item: Item) -> Result<Type<'p>> {
        let definition = self.definition(item)?;
        let module = self.symbols.module;
        let scalar = |kind, bits: u32, llvm| {
            Ok(Type {
                kind,
                layout: Layout::scalar(bits.into()),
                leaves: 1,
                matrix: None,
                encoding: None,
                nesting: 0,
                llvm,
            })
        };
        let integer = |bits| scalar(Kind::Int(bits), bits, module.int_type(bits));
        let float = |ty: ir::Type| scalar(Kind::Float(ty.bits()), ty.bits(), module.number(ty));
        let pointer = |class, pointee| scalar(Kind::Pointer { class, pointee }, 64, module.pointer_type());
        match definition.op() {
            Some(Op::TypeVoid) => scalar(Kind::Void, 8, module.void_type()),
            Some(Op::TypeBool) => integer(1),
            Some(Op::TypeInt) => match definition.word(1)? {
                bits @ 1..=MAX_INT_BITS => integer(bits),
                bits => unsupported(format!("an integer of {bits} bits")),
            },
            Some(Op::TypeFloat) => match definition.rest(1) {
                [16] => float(ir::Type::F16),
                [32] => float(ir::Type::F32),
                [64] => float(ir::Type::F64),
                &[bits, number]
                    if let Some(encoding) = FPEncoding::from_u32(number)
                        && bits == if encoding == FPEncoding::BFloat16KHR { 16 } else { 8 } =>
                {
                    Ok(Type { encoding: Some(encoding), ..integer(bits)? })
                }
                _ => unsupported(format!("the floating-point format of {definition}")),
            },
            Some(Op::TypePointer | Op::TypeUntypedPointerKHR) => match StorageClass::from_u32(definition.word(1)?) {
                Some(class) => pointer(class, definition.get(2).map(|pointee| item.with(pointee))),
                None => unsupported(format!("the storage class {}", definition.word(1)?)),
            },
            Some(Op::TypeEvent) => pointer(StorageClass::Function, None),
            Some(Op::TypeImage) => pointer(StorageClass::Image, None),
            Some(Op::TypeSampler) => integer(64),
            Some(Op::TypeSampledImage) => {
                Ok(self.structure(vec![Rc::new(pointer(StorageClass::Image, None)?), Rc::new(integer(64)?)], false))
            }
            Some(Op::TypeOpaque | Op::TypeFunction) => integer(8),
            Some(Op::TypeBufferSurfaceINTEL) => pointer(StorageClass::CrossWorkgroup, None),
            Some(op @ (Op::TypeVector | Op::TypeCooperativeMatrixKHR)) => {
                let element = self.ty(item.with(definition.word(1)?))?;
                let matrix = (op != Op::TypeVector).then(|| self.matrix_type(item)).transpose()?;
                // The compiler takes a matrix to be aligned as a pointer is.
                let count = matrix.map_or(definition.word(2)?, |matrix| matrix.slots().max(64 / element.bits()));
                if element.nesting > 0 || element.is_void() || count == 0 {
                    return Err(definition.error("is not a vector of scalars").into());
                }
                if count > MAX_VECTOR_LENGTH {
                    return unsupported(format!("a vector of more than {MAX_VECTOR_LENGTH} elements"));
                }
                Ok(Type {
                    layout: Layout::vector(element.bits().into(), count.into()),
                    leaves: count.into(),
                    matrix,
                    encoding: element.encoding,
                    nesting: 1,
                    llvm: element.llvm.vector(count),
                    kind: Kind::Vector(element, count.into()),
                })
            }
            Some(op @ (Op::TypeArray | Op::TypeRuntimeArray)) => {
                let element = self.ty(item.with(definition.word(1)?))?;
                let count = if op == Op::TypeArray { self.integer(item.with(definition.word(2)?))? } else { 0 };
                if element.is_void() {
                    return Err(definition.error("is an array of nothing").into());
                }
                Ok(Type {
                    layout: Layout { size: element.layout.size.saturating_mul(count), ..element.layout },
                    leaves: element.leaves.saturating_mul(count).max(1),
                    matrix: None,
                    encoding: None,
                    nesting: element.nesting + 1,
                    llvm: element.llvm.array(count),
                    kind: Kind::Array(element, count),
                })
            }
            Some(Op::TypeStruct) => self.read_struct(item, definition),
            Some(op) if op.is_type() => unsupported(format!("Op{op:?}")),
            _ => Err(definition.error("is used as a type").into()),
        }
    }

    fn read_struct(&mut self, item: Item, definition: spirv::Instruction) -> Result<Type<'p>> {
        let module = self.linked.module(item);
        let members = module.members(definition, 1).into_iter().map(|member| self.ty(item.with(member)));
        let members = members.collect::<Result<Vec<_>>>()?;
        if members.len() > 1 << 20 {
            return unsupported(format!("{definition}, with so many members,"));
        }
        Ok(self.structure(members, module.decoration(item.id, Decoration::CPacked).is_some()))
    }

    fn structure(&mut self, members: Vec<Rc<Type<'p>>>, packed: bool) -> Type<'p> {
        let (layout, offsets) = Layout::structure(members.iter().map(|member| member.layout), packed);
        let (module, types) = (self.symbols.module, members.iter().map(|member| member.llvm).collect());
        let known = self.types.structs.entry((types, packed));
        Type {
            layout,
            leaves: members.iter().map(|member| member.leaves).sum::<u64>().max(1),
            matrix: None,
            encoding: None,
            nesting: members.iter().map(|member| member.nesting).max().unwrap_or(0) + 1,
            llvm: *known.or_insert_with_key(|(types, _)| module.distinct_struct_type(types, packed)),
            kind: Kind::Struct(offsets.into_iter().zip(members).collect()),
        }
    }
}
