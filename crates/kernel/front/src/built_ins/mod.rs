//! Bodies for OpenCL C's built-in functions, in terms of the intrinsics that SPIR-V's instructions become.
//!
//! Compiled OpenCL C calls them, and so does SPIR-V whose producer has left them to the driver.

mod body;
mod groups;
mod images;
mod intel;
mod mangled;
mod synchronization;

use std::sync::LazyLock;

use llvm::{IntPredicate, Opcode, RealPredicate, Type, Value};
use rustc_hash::FxHashMap;
use spirv::{BuiltIn, FPRoundingMode, Op, OpenClOp};

use self::body::Body;
use self::mangled::Mangled;
use crate::form::{Conversion, Intrinsic};
use crate::symbols::Symbols;

/// Whether a symbol is overloaded on OpenCL C's own types alone, which one of C++ with the same name need not be.
pub fn may_be_named(symbol: &str) -> bool {
    let Mangled { name, first, .. } = Mangled::new(symbol);
    let type_name = first.trim_start_matches(|digit: char| digit.is_ascii_digit());
    let is_own_type =
        if type_name == first { !first.starts_with(['I', 'N', 'O', 'R', 'S']) } else { type_name.starts_with("ocl_") };
    name != symbol && is_own_type || ["__to_", intel::OF_THE_COMPILER].iter().any(|start| symbol.starts_with(start))
}

/// Defines the function for a name and a type, if it is one that we have.
pub fn supply<'m>(
    symbols: &mut Symbols<'m>,
    name: &str,
    result: Type<'m>,
    parameters: &[Type<'m>],
) -> Option<Value<'m>> {
    let function = symbols.module.add_function("built_in_function", result, parameters, false);
    let (b, arguments) = (symbols.module.define(function), function.parameters().collect::<Vec<_>>());
    let mut body = Body { b, symbols, function: Mangled::new(name), result, arguments: &arguments };
    let kinds = [
        Body::work_item,
        Body::relation,
        Body::conversion,
        Body::vector_access,
        Body::synchronization,
        Body::intel,
        Body::of_group,
        Body::image,
        Body::dot_product,
        Body::arithmetic,
    ];
    let value = kinds.into_iter().find_map(|kind| kind(&mut body));
    match value {
        Some(value) => b.ret(Some(value).filter(|_| !result.is_void())),
        // Nothing calls it, so it goes with the first pass.
        None => b.unreachable(),
    }
    Some(function.make_internal()).filter(|_| value.is_some())
}

fn opencl_op(name: &str) -> Option<OpenClOp> {
    static BY_NAME: LazyLock<FxHashMap<String, OpenClOp>> =
        LazyLock::new(|| (0..256).filter_map(OpenClOp::from_u32).map(|op| (format!("{op:?}"), op)).collect());
    BY_NAME.get(name).copied()
}

fn starts_with_type(text: &str) -> bool {
    let name = text.split(|c: char| !c.is_ascii_lowercase()).next().unwrap_or(text).trim_start_matches('u');
    ["char", "short", "int", "long", "half", "float", "double"].contains(&name)
}

fn rounding(name: &str) -> Option<FPRoundingMode> {
    use FPRoundingMode::*;
    [("_rte", RTE), ("_rtz", RTZ), ("_rtp", RTP), ("_rtn", RTN)]
        .into_iter()
        .find(|(end, _)| name.ends_with(end))
        .map(|(_, mode)| mode)
}

/// Each gives the function's result, or nothing if the function is not of its kind.
impl<'m> Body<'_, 'm> {
    fn work_item(&mut self) -> Option<Value<'m>> {
        use BuiltIn::*;
        let (which, beyond) = match self.function.name.strip_prefix("get_")? {
            "global_id" => (GlobalInvocationId, 0),
            "global_size" => (GlobalSize, 1),
            "global_offset" => (GlobalOffset, 0),
            "local_id" => (LocalInvocationId, 0),
            "local_size" => (WorkgroupSize, 1),
            "enqueued_local_size" => (EnqueuedWorkgroupSize, 1),
            "group_id" => (WorkgroupId, 0),
            "num_groups" => (NumWorkgroups, 1),
            "work_dim" => (WorkDim, 0),
            "global_linear_id" => (GlobalLinearId, 0),
            "local_linear_id" => (LocalInvocationIndex, 0),
            "sub_group_id" => (SubgroupId, 0),
            "sub_group_local_id" => (SubgroupLocalInvocationId, 0),
            "sub_group_size" => (SubgroupSize, 0),
            "max_sub_group_size" => (SubgroupMaxSize, 0),
            "num_sub_groups" => (NumSubgroups, 0),
            "enqueued_num_sub_groups" => (NumEnqueuedSubgroups, 0),
            "sub_group_eq_mask" => (SubgroupEqMask, 0),
            "sub_group_ge_mask" => (SubgroupGeMask, 0),
            "sub_group_gt_mask" => (SubgroupGtMask, 0),
            "sub_group_le_mask" => (SubgroupLeMask, 0),
            "sub_group_lt_mask" => (SubgroupLtMask, 0),
            _ => return None,
        };
        let (b, variable) = (self.b, self.symbols.built_in(which));
        let Some(asked) = self.argument(0) else { return Some(b.load(self.result, variable)) };
        Some((0..3).fold(b.i64(beyond), |otherwise, axis| {
            let value = b.load(otherwise.ty(), b.at(variable, 8 * axis));
            b.select(b.eq(asked, axis), value, otherwise)
        }))
    }

    fn relation(&mut self) -> Option<Value<'m>> {
        use RealPredicate::*;
        let (b, name, first, second) = (self.b, self.function.name, self.argument(0)?, self.argument(1));
        let (truth, compare) = (first.ty().with(ir::Type::BOOL), |test| Some(b.fcmp(test, first, second?)));
        let holds = match name {
            "isequal" => compare(LLVMRealOEQ)?,
            "isnotequal" => compare(LLVMRealUNE)?,
            "isgreater" => compare(LLVMRealOGT)?,
            "isgreaterequal" => compare(LLVMRealOGE)?,
            "isless" => compare(LLVMRealOLT)?,
            "islessequal" => compare(LLVMRealOLE)?,
            "islessgreater" => compare(LLVMRealONE)?,
            "isordered" => compare(LLVMRealORD)?,
            "isunordered" => compare(LLVMRealUNO)?,
            "isnan" => self.call(Intrinsic::Core(Op::IsNan), truth, &[first]),
            "isinf" => self.call(Intrinsic::Core(Op::IsInf), truth, &[first]),
            "isfinite" => self.call(Intrinsic::Core(Op::IsFinite), truth, &[first]),
            "isnormal" => self.call(Intrinsic::Core(Op::IsNormal), truth, &[first]),
            "signbit" => self.call(Intrinsic::Core(Op::SignBitSet), truth, &[first]),
            "any" | "all" => {
                let signs = b.icmp(IntPredicate::LLVMIntSLT, first, 0);
                self.call(Intrinsic::Core(if name == "any" { Op::Any } else { Op::All }), truth.element(), &[signs])
            }
            _ => return None,
        };
        Some(b.cast(
            if self.result.lanes().is_some() { Opcode::LLVMSExt } else { Opcode::LLVMZExt },
            holds,
            self.result,
        ))
    }

    fn conversion(&mut self) -> Option<Value<'m>> {
        let intrinsic = match self.function.name {
            "__to_global" => Intrinsic::CastTo(ir::Space::Global),
            "__to_local" => Intrinsic::CastTo(ir::Space::Local),
            "__to_private" => Intrinsic::CastTo(ir::Space::Private),
            name => Intrinsic::Convert(Conversion {
                to_signed: !name.strip_prefix("convert_").filter(|to| starts_with_type(to))?.starts_with('u'),
                from_signed: !self.function.is_unsigned(),
                saturate: name.contains("_sat"),
                rounding: rounding(name),
            }),
        };
        Some(self.forward(intrinsic))
    }

    fn vector_access(&mut self) -> Option<Value<'m>> {
        use OpenClOp::*;
        let name = self.function.name;
        let op = match (name.starts_with("vload"), name.contains("a_half"), name.contains("_half")) {
            _ if name == "prefetch" => return Some(self.nothing()),
            (true, true, _) => vloada_halfn,
            (true, _, true) => vload_halfn,
            (true, ..) => vloadn,
            _ if !name.starts_with("vstore") => return None,
            (_, true, _) => vstorea_halfn_r,
            (_, _, true) => vstore_halfn_r,
            _ => vstoren,
        };
        let mode = rounding(name).map(|mode| self.b.i32(mode as u32));
        let arguments: Vec<_> = self.arguments.iter().copied().chain(mode).collect();
        Some(self.call(Intrinsic::OpenCl(op), self.result, &arguments))
    }

    /// Of integers: `dot`, `dot_acc_sat`, and their forms such as `dot_4x8packed_us_int`.
    fn dot_product(&mut self) -> Option<Value<'m>> {
        let rest = self.function.name.strip_prefix("dot").filter(|_| !self.function.is_float())?;
        let (saturates, rest) = rest.strip_prefix("_acc_sat").map_or((false, rest), |rest| (true, rest));
        let signs = match rest.strip_prefix("_4x8packed_").map(str::as_bytes) {
            Some(&[first, second, ..]) => [first == b's', second == b's'],
            // A second vector of the same type is only referred to.
            None if rest.is_empty() => {
                let (first, is_mixed) = (!self.function.is_unsigned(), self.function.first.get(1..)?.starts_with("Dv"));
                [first, first != is_mixed]
            }
            _ => return None,
        };
        let ops = match signs {
            [true, true] => [Op::SDot, Op::SDotAccSat],
            [false, false] => [Op::UDot, Op::UDotAccSat],
            _ => [Op::SUDot, Op::SUDotAccSat],
        };
        let mut arguments = self.arguments.to_vec();
        if signs == [false, true] {
            arguments.get_mut(..2)?.reverse();
        }
        Some(self.core(ops[usize::from(saturates)], &arguments))
    }

    fn arithmetic(&mut self) -> Option<Value<'m>> {
        use OpenClOp::*;
        let (name, result) = (self.function.name, self.result);
        let op = match name {
            "dot" => return Some(self.forward(Intrinsic::Core(Op::Dot))),
            "bit_reverse" => return Some(self.forward(Intrinsic::Core(Op::BitReverse))),
            "bitfield_insert" => return Some(self.forward(Intrinsic::Core(Op::BitFieldInsert))),
            "bitfield_extract_signed" => return Some(self.forward(Intrinsic::Core(Op::BitFieldSExtract))),
            "bitfield_extract_unsigned" => return Some(self.forward(Intrinsic::Core(Op::BitFieldUExtract))),
            "max" if self.function.is_float() => fmax_common,
            "min" if self.function.is_float() => fmin_common,
            "clamp" if self.function.is_float() => fclamp,
            "printf" => return None,
            _ => opencl_op(name)
                .or_else(|| opencl_op(&format!("{}_{name}", if self.function.is_unsigned() { 'u' } else { 's' })))?,
        };
        let second = match op {
            fract | modf | sincos => result,
            frexp | lgamma_r | remquo => result.with(ir::Type::I32),
            _ => return Some(self.forward(Intrinsic::OpenCl(op))),
        };
        let (b, (pointer, arguments)) = (self.b, self.arguments.split_last()?);
        let both = self.call(Intrinsic::OpenCl(op), b.module().struct_type(&[result, second], false), arguments);
        b.store(b.member(both, 1), *pointer);
        Some(b.member(both, 0))
    }
}
