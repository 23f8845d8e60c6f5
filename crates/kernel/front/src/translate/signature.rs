//! A kernel's parameters and attributes, and the function that loads its arguments.

use std::rc::Rc;

use spirv::{Decoration, ExecutionMode, FunctionParameterAttribute, Id, Module, Op, StorageClass};

use super::translator::Translator;
use super::types::{Kind, Type};
use super::{captures, names};
use crate::error::{Result, unsupported};
use crate::form::{ARGUMENTS, ENTRY, Meaning};
use crate::link::Item;

const MAX_ARGUMENT_BYTES: u64 = 1 << 24;
const MAX_PARAMETERS: usize = 4096;

fn parameter_ids(module: &Module, function: Id) -> impl Iterator<Item = (Id, Id)> {
    let head = module.body(function).take_while(|instruction| !instruction.is(Op::Label));
    head.filter(|instruction| instruction.is(Op::FunctionParameter)).filter_map(|found| found.get(0).zip(found.get(1)))
}

/// The function that holds a kernel's code: the entry point may only pass its arguments on.
fn implementation(module: &Module, entry: Id) -> Id {
    let parameters: Vec<Id> = parameter_ids(module, entry).map(|(_, id)| id).collect();
    let overhead = [Op::FunctionParameter, Op::Label, Op::Return];
    let mut code = module.body(entry).filter(|instruction| !overhead.iter().any(|&op| instruction.is(op)));
    match (code.next(), code.next()) {
        (Some(call), None) if call.is(Op::FunctionCall) && call.rest(3) == parameters => call.get(2).unwrap_or(entry),
        _ => entry,
    }
}

impl<'p> Translator<'p> {
    /// What a parameter points to, if the callee gets a copy of that.
    pub(super) fn by_value(&mut self, parameter: Item, ty: &Type) -> Result<Option<Rc<Type<'p>>>> {
        let mut attributes = self.linked.module(parameter).decorations(parameter.id, Decoration::FuncParamAttr);
        attributes.any(|found| found == FunctionParameterAttribute::ByVal as u32).then(|| self.pointee(ty)).transpose()
    }

    /// Describes the kernel's interface, and defines [`ENTRY`].
    pub(super) fn entry(&mut self, entry: Item, kernel: &mut ir::Kernel) -> Result<()> {
        let module = self.linked.module(entry);
        let mode = |mode| module.execution_mode(entry.id, mode);
        self.sub_group_size = mode(ExecutionMode::SubgroupSize).and_then(|size| size.first().copied());
        for (mode, rounding) in [
            (ExecutionMode::RoundingModeRTZ, spirv::FPRoundingMode::RTZ),
            (ExecutionMode::RoundingModeRTPINTEL, spirv::FPRoundingMode::RTP),
            (ExecutionMode::RoundingModeRTNINTEL, spirv::FPRoundingMode::RTN),
        ] {
            self.roundings.extend(module.execution_modes(entry.id, mode).flatten().map(|&bits| (bits, rounding)));
        }
        let (block, target) = (self.symbols.variable(ARGUMENTS.into(), Meaning::Arguments), self.symbols.module);
        let b = target.define(target.declare(ENTRY, target.void_type(), &[], &[]));
        let (mut arguments, mut struct_sizes) = (Vec::new(), Vec::new());
        let mut end = 0u64;
        for (ty, id) in parameter_ids(module, entry.id) {
            let opaque = module.definition(ty)?.op();
            let ty = self.ty(entry.with(ty))?;
            let copied = self.by_value(entry.with(id), &ty)?;
            let (size, align) = match &copied {
                Some(pointee) => (pointee.layout.size, self.alignment(entry.with(id), pointee)?.into()),
                None if opaque == Some(Op::TypeImage) => (8 * ir::image::WORDS as u64, 8),
                None => (ty.layout.size, ty.layout.align),
            };
            let offset = end.next_multiple_of(align.max(8));
            end = offset + size;
            if end > MAX_ARGUMENT_BYTES || arguments.len() == MAX_PARAMETERS {
                return unsupported(format!(
                    "a kernel with over {MAX_PARAMETERS} arguments or {MAX_ARGUMENT_BYTES} bytes of them"
                ));
            }
            let kind = match ty.kind {
                _ if opaque == Some(Op::TypeImage) => ir::ParameterKind::Image,
                _ if opaque == Some(Op::TypeSampler) => ir::ParameterKind::Sampler,
                Kind::Pointer { class: StorageClass::Workgroup, .. } => ir::ParameterKind::Local,
                Kind::Pointer { .. } if copied.is_none() => ir::ParameterKind::Pointer,
                _ => ir::ParameterKind::Value,
            };
            let (address, by_address) = (b.at(block, offset), copied.is_some() || kind == ir::ParameterKind::Image);
            arguments.push(if by_address { address } else { b.load(ty.llvm, address).aligned(align.min(8) as u32) });
            if matches!(opaque, Some(Op::TypeBufferSurfaceINTEL | Op::TypeImage)) {
                self.surfaces.push(kernel.parameters.len());
            }
            if let (Some(_), Kind::Pointer { pointee: Some(pointee), .. }) = (&copied, &ty.kind) {
                self.find_views(*pointee, offset, &mut kernel.strided_arrays)?;
            }
            struct_sizes.push(copied.map(|_| size));
            kernel.parameters.push(ir::Parameter { name: None, kind, offset: offset as u32, size: size as u32 });
        }
        b.call(self.function(entry)?, &arguments);
        b.ret(None);
        kernel.argument_bytes = end.next_multiple_of(8) as u32;
        self.name_parameters(entry, &struct_sizes, kernel);
        kernel.strided_arrays.extend(super::views::possible_accessors(&kernel.parameters));

        let registers = mode(ExecutionMode::MaximumRegistersINTEL).and_then(|count| count.first().copied());
        kernel.large_registers = registers.is_some_and(|count| count >= quirks::ocloc::LARGE_REGISTERS)
            || module.annotations(entry.id).any(|text| text == quirks::ocloc::LARGE_REGISTERS_ANNOTATION);
        kernel.required_group_size = mode(ExecutionMode::LocalSize).and_then(|size| size.try_into().ok());
        if let Some(&[x, y, z]) = mode(ExecutionMode::LocalSizeId) {
            let mut size = |id| self.integer(entry.with(id)).map(|size| size as u32);
            kernel.required_group_size = Some([size(x)?, size(y)?, size(z)?]);
        }
        Ok(())
    }

    fn name_parameters(&mut self, entry: Item, struct_sizes: &[Option<u64>], kernel: &mut ir::Kernel) {
        let module = self.linked.module(entry);
        let function = implementation(module, entry.id);
        let variables =
            names::parameters(module, function, struct_sizes, quirks::libomptarget::is_kernel(&kernel.name));
        kernel.defined = names::defined_at(module, function);
        for ((parameter, variable), (_, id)) in
            kernel.parameters.iter_mut().zip(variables).zip(parameter_ids(module, function))
        {
            let name = variable.as_ref().map(|variable| variable.name.clone()).or_else(|| module.name(id));
            parameter.name = name.and_then(|name| names::user_name(&name));
            let Some(name) = &parameter.name else { continue };
            let (offset, is_value) = (parameter.offset, parameter.kind == ir::ParameterKind::Value);
            let own = variable.map(|it| it.ty);
            let captured = || names::capture_type(module, function, name);
            let found = match if is_value { own.map(|own| captured().unwrap_or(own)) } else { own } {
                Some(ty) if is_value => {
                    captures::of_argument(module, name, ty, offset.into()..(offset + parameter.size).into())
                }
                ty => {
                    Vec::from_iter(ty.map(|ty| captures::Capture { offset, name: name.clone(), ty, is_pointer: false }))
                }
            };
            kernel.pointer_names.extend((!is_value).then(|| (offset, name.clone())));
            for captures::Capture { offset, name, ty, is_pointer } in found {
                kernel.pointer_names.extend(is_pointer.then(|| (offset, name.clone())));
                if let Some(source) = &mut self.source {
                    let ty = source.ty(module, entry.with(ty), 0);
                    source.captures.push((offset, name, ty));
                }
            }
        }
    }
}
