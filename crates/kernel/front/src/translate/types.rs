//! SPIR-V's types, with their layout and their name in LLVM.

use std::fmt::{self, Display, Write};
use std::rc::Rc;

use rustc_hash::FxHashMap;
use spirv::{Decoration, Op, StorageClass};

use super::Translator;
use crate::layout::Layout;
use crate::link::Item;
use crate::matrix::Matrix;
use crate::{Result, invalid, unsupported};

const MAX_NESTING: usize = 128;
const MAX_BYTES: u64 = 1 << 40;
const MAX_INT_BITS: u32 = 1024;
const MAX_VECTOR_LENGTH: u32 = 4096;

pub struct Type {
    pub kind: Kind,
    pub layout: Layout,
    /// The scalars in it, with one for an empty part.
    pub leaves: u64,
    /// Set for a vector that is a work-item's share of a matrix.
    pub matrix: Option<Matrix>,
    nesting: usize,
    text: String,
}

pub enum Kind {
    Void,
    /// A boolean has one bit.
    Int(u32),
    Float(u32),
    /// An event is a pointer to nothing.
    Pointer {
        class: StorageClass,
        pointee: Option<Item>,
    },
    Vector(Rc<Type>, u64),
    Array(Rc<Type>, u64),
    /// Members with their offsets.
    Struct(Vec<(u64, Rc<Type>)>),
}

#[derive(Default)]
pub struct Types {
    known: FxHashMap<Item, Rc<Type>>,
    /// Structs of the same members share a name, so that modules agree on them.
    names: FxHashMap<String, usize>,
    pub definitions: String,
    depth: usize,
}

impl Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl Type {
    /// The type itself, or that of a vector's elements.
    pub fn scalar(&self) -> &Type {
        if let Kind::Vector(element, _) = &self.kind { element } else { self }
    }

    /// Of [`Type::scalar`].
    pub fn bits(&self) -> u32 {
        if let Kind::Int(bits) | Kind::Float(bits) = self.scalar().kind { bits } else { 64 }
    }

    pub fn is_void(&self) -> bool {
        matches!(self.kind, Kind::Void)
    }

    pub fn is_pointer(&self) -> bool {
        matches!(self.kind, Kind::Pointer { .. })
    }

    pub fn is_aggregate(&self) -> bool {
        matches!(self.kind, Kind::Array(..) | Kind::Struct(_))
    }

    /// The offset and the type of a member or an element.
    pub fn part(&self, index: u64) -> Result<(u64, Rc<Type>)> {
        match &self.kind {
            Kind::Vector(element, count) | Kind::Array(element, count) if index < *count => {
                Ok((index * element.layout.size, element.clone()))
            }
            Kind::Struct(members) if index < members.len() as u64 => Ok(members[index as usize].clone()),
            _ => invalid(format!("the type {self} has no part {index}")),
        }
    }

    /// An integer constant in every element.
    pub fn splat(&self, value: i64) -> String {
        if let Kind::Vector(element, _) = &self.kind { format!("splat ({element} {value})") } else { value.to_string() }
    }
}

impl Translator<'_> {
    pub(super) fn ty(&mut self, item: Item) -> Result<Rc<Type>> {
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

    pub(super) fn pointee(&mut self, pointer: &Type) -> Result<Rc<Type>> {
        match pointer.kind {
            Kind::Pointer { pointee: Some(pointee), .. } => self.ty(pointee),
            _ => invalid(format!("a value of type {pointer} is used as a typed pointer")),
        }
    }

    fn read_type(&mut self, item: Item) -> Result<Type> {
        let definition = self.definition(item)?;
        let scalar = |kind, bits: u32, text: &str| {
            Ok(Type {
                kind,
                layout: Layout::scalar(bits.into()),
                leaves: 1,
                matrix: None,
                nesting: 0,
                text: text.into(),
            })
        };
        let pointer = |class, pointee| scalar(Kind::Pointer { class, pointee }, 64, "ptr");
        match definition.op() {
            Some(Op::TypeVoid) => scalar(Kind::Void, 8, "void"),
            Some(Op::TypeBool) => scalar(Kind::Int(1), 1, "i1"),
            Some(Op::TypeInt) => match definition.word(1)? {
                bits @ 1..=MAX_INT_BITS => scalar(Kind::Int(bits), bits, &format!("i{bits}")),
                bits => unsupported(format!("an integer of {bits} bits")),
            },
            Some(Op::TypeFloat) => match definition.rest(1) {
                [16] => scalar(Kind::Float(16), 16, "half"),
                [32] => scalar(Kind::Float(32), 32, "float"),
                [64] => scalar(Kind::Float(64), 64, "double"),
                _ => unsupported(format!("the floating-point format of {definition}")),
            },
            Some(Op::TypePointer | Op::TypeUntypedPointerKHR) => match StorageClass::from_u32(definition.word(1)?) {
                Some(class) => pointer(class, definition.get(2).map(|pointee| item.with(pointee))),
                None => unsupported(format!("the storage class {}", definition.word(1)?)),
            },
            Some(Op::TypeEvent) => pointer(StorageClass::Function, None),
            Some(Op::TypeImage) => pointer(StorageClass::Image, None),
            Some(Op::TypeSampler) => scalar(Kind::Int(64), 64, "i64"),
            Some(Op::TypeSampledImage) => {
                let members = vec![
                    (0, Rc::new(pointer(StorageClass::Image, None)?)),
                    (8, Rc::new(scalar(Kind::Int(64), 64, "i64")?)),
                ];
                let (layout, text) = (Layout { size: 16, align: 8 }, "{ptr,i64}".into());
                Ok(Type { kind: Kind::Struct(members), layout, leaves: 2, matrix: None, nesting: 1, text })
            }
            Some(Op::TypeOpaque | Op::TypeFunction) => scalar(Kind::Int(8), 8, "i8"),
            Some(Op::TypeBufferSurfaceINTEL) => pointer(StorageClass::CrossWorkgroup, None),
            Some(op @ (Op::TypeVector | Op::TypeCooperativeMatrixKHR)) => {
                let element = self.ty(item.with(definition.word(1)?))?;
                let matrix = (op != Op::TypeVector).then(|| self.matrix_type(item)).transpose()?;
                // The compiler takes a matrix to be aligned as a pointer is.
                let count = matrix.map_or(definition.word(2)?, |matrix| matrix.slots().max(64 / element.bits()));
                if element.nesting > 0 || element.is_void() || !(1..=MAX_VECTOR_LENGTH).contains(&count) {
                    return Err(definition.error("is not a vector of a few scalars").into());
                }
                let (layout, text) =
                    (Layout::vector(element.bits().into(), count.into()), format!("<{count} x {element}>"));
                Ok(Type {
                    kind: Kind::Vector(element, count.into()),
                    layout,
                    leaves: count.into(),
                    matrix,
                    nesting: 1,
                    text,
                })
            }
            Some(op @ (Op::TypeArray | Op::TypeRuntimeArray)) => {
                let element = self.ty(item.with(definition.word(1)?))?;
                let count = if op == Op::TypeArray { self.integer(item.with(definition.word(2)?))? } else { 0 };
                Ok(Type {
                    layout: Layout { size: element.layout.size.saturating_mul(count), ..element.layout },
                    leaves: element.leaves.saturating_mul(count).max(1),
                    matrix: None,
                    nesting: element.nesting + 1,
                    text: format!("[{count} x {element}]"),
                    kind: Kind::Array(element, count),
                })
            }
            Some(Op::TypeStruct) => self.read_struct(item, definition),
            Some(op) if op.is_type() => unsupported(format!("Op{op:?}")),
            _ => Err(definition.error("is used as a type").into()),
        }
    }

    fn read_struct(&mut self, item: Item, definition: spirv::Instruction) -> Result<Type> {
        let module = self.linked.module(item);
        let members = module.members(definition, 1).into_iter().map(|member| self.ty(item.with(member)));
        let members = members.collect::<Result<Vec<_>>>()?;
        if members.len() > 1 << 20 {
            return unsupported(format!("{definition}, with so many members,"));
        }
        let packed = module.decoration(item.id, Decoration::CPacked).is_some();
        let (layout, offsets) = Layout::structure(members.iter().map(|member| member.layout), packed);
        let list = members.iter().map(|member| member.text.as_str()).collect::<Vec<_>>().join(", ");
        let body = if packed { format!("<{{{list}}}>") } else { format!("{{{list}}}") };
        let Types { names, definitions, .. } = &mut self.types;
        let next = names.len();
        let number = *names.entry(body).or_insert_with_key(|body| {
            let _ = writeln!(definitions, "%T{next} = type {body}");
            next
        });
        Ok(Type {
            layout,
            leaves: members.iter().map(|member| member.leaves).sum::<u64>().max(1),
            matrix: None,
            nesting: members.iter().map(|member| member.nesting).max().unwrap_or(0) + 1,
            text: format!("%T{number}"),
            kind: Kind::Struct(offsets.into_iter().zip(members).collect()),
        })
    }
}
