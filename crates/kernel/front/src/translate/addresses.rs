//! Access chains, and the subscripts of SYCL's accessors, with their indexes marked.

use llvm::Value;
use quirks::dpcpp::device_code::is_linear_index;
use spirv::{Id, Instruction, Op};

use super::constants::is_untyped_chain;
use super::types::Kind;
use super::writer::Writer;
use crate::error::Result;
use crate::link::Item;
use crate::subscripts::{Indexed, Place, Subscript};

/// How many base classes and first members an accessor's state may be within.
const DEEPEST_STATE: usize = 4;

impl<'p> Writer<'_, 'p> {
    pub fn access_chain(&mut self, op: Op, instruction: Instruction, has_element: bool) -> Result<()> {
        let (b, first) = (self.b, 2 + usize::from(is_untyped_chain(op)));
        let (base, ids) = (self.operand_at(instruction, first)?, instruction.rest(first + 1));
        let mut ty = match is_untyped_chain(op) {
            true => self.translator.ty(self.function.with(instruction.word(2)?))?,
            false => self.translator.pointee(&base.ty)?,
        };
        let mut place = self.place_behind(instruction.word(first)?, ty.llvm);
        let is_in_bounds = matches!(
            op,
            Op::InBoundsAccessChain
                | Op::InBoundsPtrAccessChain
                | Op::UntypedInBoundsAccessChainKHR
                | Op::UntypedInBoundsPtrAccessChainKHR
        );
        let (mut constant, mut scaled) = (0i64, Vec::new());
        for (position, &id) in ids.iter().enumerate() {
            let mut index = self.value(id)?;
            let arrays = &mut self.translator.symbols.arrays;
            match &ty.kind {
                _ if position == 0 && has_element => {
                    // Alone, the first index is a subscript of the source.
                    let before = if ids.len() == 1 { Place::FirstElement } else { place };
                    place = arrays.step_over(ty.llvm, index, before);
                }
                Kind::Array(element, _) | Kind::Vector(element, _) => {
                    // An optimiser that moves part of an address into an index no longer says that it is in bounds.
                    let known = if is_in_bounds { place } else { Place::FirstElement };
                    (index, place) = arrays.subscript(b, ty.llvm, index, known);
                    ty = element.clone();
                }
                _ => {
                    let number = self.translator.integer(self.function.with(id))?;
                    let (offset, member) = ty.part(number)?;
                    let later =
                        Vec::from_iter((number + 1..).map_while(|at| ty.part(at).ok()).take(2).map(|it| it.1.llvm));
                    (constant, place, ty) =
                        (constant.wrapping_add(offset as i64), Place::of_member(b.module(), &later), member);
                    continue;
                }
            }
            match index.int() {
                Some(index) => constant = constant.wrapping_add(index.wrapping_mul(ty.layout.size as i64)),
                None => scaled.push((index, ty.layout.size)),
            }
        }
        let start = if constant != 0 || scaled.is_empty() { b.at(base.value, constant) } else { base.value };
        self.places.insert(instruction.word(1)?, place);
        self.define(
            instruction,
            scaled.into_iter().fold(start, |pointer, (index, bytes)| b.at_scaled(pointer, index, bytes)),
        )
    }

    /// That of a value of type `ty` at a pointer, which may have been cast.
    fn place_behind(&mut self, pointer: Id, ty: llvm::Type<'p>) -> Place {
        let original = self.root(pointer);
        let place = self.places.get(&original).copied().unwrap_or_default();
        match self.type_of(original).and_then(|pointer| self.translator.pointee(&pointer)) {
            Ok(whole) => place.at_start(self.b.module(), whole.llvm, ty),
            Err(_) => place,
        }
    }

    /// Gives what stands for the result of a call, which in unoptimised code may be an accessor's linear index.
    /// `ids` and `arguments` are the call's.
    pub fn marked_result(
        &mut self,
        callee: &str,
        ids: &[Id],
        arguments: &[Value<'p>],
        result: Value<'p>,
    ) -> Result<Value<'p>> {
        let (b, word) = (self.b, self.b.number(ir::Type::I64));
        let (&[accessor, _], &[state, indices]) = (ids, arguments) else { return Ok(result) };
        // ESIMD does not give its accessors their ranges.
        if !is_linear_index(callee) || result.ty() != word || !indices.ty().is_pointer() || self.is_esimd {
            return Ok(result);
        }
        let Kind::Pointer { pointee: Some(accessor), .. } = self.type_of(accessor)?.kind else { return Ok(result) };
        let dimensions = self.dimensions_of(accessor)?;
        self.translator.marks_accessors |= dimensions > 0;
        Ok((0..dimensions).fold(result, |value, dimension| {
            let read = |words, number: u8| b.load(word, b.at(words, 8 * u32::from(number))).aligned(8);
            let (index, length) = (read(indices, dimension), read(state, dimensions + dimension));
            Subscript { value, index, length, into: Indexed::Accessor(dimension) }.mark(b)
        }))
    }

    /// Zero unless the type begins with a state of three equal parts. Linking merges its name with those of others.
    fn dimensions_of(&mut self, mut ty: Item) -> Result<u8> {
        for _ in 0..DEEPEST_STATE {
            let definition = self.module.definition(ty.id)?;
            let members = if definition.is(Op::TypeStruct) { self.module.members(definition, 1) } else { Vec::new() };
            let Some(&first) = members.first() else { break };
            let size = self.translator.ty(ty)?.layout.size;
            if members.len() == 3 && size == 3 * self.translator.ty(ty.with(first))?.layout.size {
                return Ok((1..=3).find(|dimensions| size == 24 * u64::from(*dimensions)).unwrap_or(0));
            }
            ty = ty.with(first);
        }
        Ok(0)
    }
}
