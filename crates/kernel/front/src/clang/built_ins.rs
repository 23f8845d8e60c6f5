//! Bodies for OpenCL C's built-in functions.

use std::fmt::Write;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;
use spirv::{BuiltIn, FPRoundingMode, Op, OpenClOp};

use super::functions::{Header, KERNEL_BODY};
use super::mangled::Mangled;
use super::words;
use crate::form::{Conversion, Intrinsic, Meaning};

pub struct Library<'a> {
    pub text: &'a mut String,
    pub meanings: &'a mut FxHashMap<String, Meaning>,
}

/// A type, a space and a value.
pub type Typed = String;

/// One function that is being written.
pub struct Body<'a, 'l> {
    pub library: &'a mut Library<'l>,
    pub function: Mangled<'a>,
    pub result: &'a str,
    pub arguments: Vec<Typed>,
    code: String,
}

pub fn type_of(value: &str) -> &str {
    words::split_type(value).0
}

pub fn untyped(value: &str) -> &str {
    words::split_type(value).1
}

/// The type with the same number of other elements.
pub fn with_element(ty: &str, element: &str) -> String {
    ty.split_once(" x ").map_or_else(|| element.to_owned(), |(count, _)| format!("{count} x {element}>"))
}

impl Library<'_> {
    /// Returns whether the function is OpenCL's. One that we lack stays a declaration, and fails its callers.
    pub fn supply(&mut self, name: &str, line: &str) -> bool {
        let Some(header) = Header::of(line) else { return false };
        let types: Vec<&str> = header.parameters.iter().map(|parameter| type_of(parameter)).collect();
        let arguments: Vec<Typed> = types.iter().enumerate().map(|(index, ty)| format!("{ty} %a{index}")).collect();
        let (result, parameters) = (header.result, arguments.join(", "));
        let mut body = Body { library: self, function: Mangled::new(name), result, arguments, code: String::new() };
        if let Some(value) = body.write() {
            let (code, value) = (body.code, if result == "void" { result } else { &value });
            let _ = writeln!(self.text, "define internal {result} @{name}({parameters}) {{\n{code}  ret {value}\n}}");
            return true;
        }
        if name == "printf" {
            self.meanings.insert(name.into(), Meaning::Intrinsic(Intrinsic::OpenCl(OpenClOp::printf)));
        }
        let _ = writeln!(self.text, "declare {result} @\"{name}\"({}) nounwind convergent", types.join(", "));
        name == "printf" || name.starts_with("_Z") || name.starts_with("__") && !name.starts_with(KERNEL_BODY)
    }
}

fn opencl_op(name: &str) -> Option<OpenClOp> {
    static BY_NAME: LazyLock<FxHashMap<String, OpenClOp>> =
        LazyLock::new(|| (0..256).filter_map(OpenClOp::from_u32).map(|op| (format!("{op:?}"), op)).collect());
    BY_NAME.get(name).copied()
}

fn rounding(name: &str) -> Option<FPRoundingMode> {
    use FPRoundingMode::*;
    [("_rte", RTE), ("_rtz", RTZ), ("_rtp", RTP), ("_rtn", RTN)]
        .into_iter()
        .find(|(end, _)| name.ends_with(end))
        .map(|(_, mode)| mode)
}

impl Body<'_, '_> {
    pub fn emit(&mut self, ty: &str, instruction: impl std::fmt::Display) -> Typed {
        let name = format!("%t{}", self.code.len());
        let _ = if ty == "void" {
            writeln!(self.code, "  {instruction}")
        } else {
            writeln!(self.code, "  {name} = {instruction}")
        };
        format!("{ty} {name}")
    }

    pub fn cast(&mut self, how: &str, value: &str, to: &str) -> Typed {
        if type_of(value) == to { value.to_owned() } else { self.emit(to, format_args!("{how} {value} to {to}")) }
    }

    pub fn call(&mut self, intrinsic: Intrinsic, result: &str, arguments: &[Typed]) -> Typed {
        let is_pure = match intrinsic {
            Intrinsic::Core(op) => matches!(crate::lift::subject(op), Some(crate::lift::Subject::Arithmetic)),
            Intrinsic::OpenCl(_) => arguments.iter().all(|argument| type_of(argument) != "ptr"),
            _ => matches!(intrinsic, Intrinsic::Convert(_) | Intrinsic::CastTo(_)),
        };
        let name = format!("intrinsic.{}", self.library.meanings.len());
        let types = arguments.iter().map(|argument| type_of(argument)).collect::<Vec<_>>().join(", ");
        let attributes = if is_pure { "memory(none) willreturn" } else { "convergent" };
        let _ = writeln!(self.library.text, "declare {result} @{name}({types}) nounwind {attributes}");
        let value = self.emit(result, format_args!("call {result} @{name}({})", arguments.join(", ")));
        self.library.meanings.insert(name, Meaning::Intrinsic(intrinsic));
        value
    }

    /// Calls an intrinsic with the function's own arguments and result.
    fn forward(&mut self, intrinsic: Intrinsic) -> Typed {
        self.call(intrinsic, self.result, &self.arguments.clone())
    }

    /// Gives the result, or nothing if the function is unknown.
    fn write(&mut self) -> Option<Typed> {
        let kinds = [
            Self::work_item,
            Self::relation,
            Self::conversion,
            Self::vector_access,
            Self::synchronization,
            Self::image,
            Self::arithmetic,
        ];
        kinds.into_iter().find_map(|kind| kind(self))
    }

    pub fn built_in(&mut self, which: BuiltIn, ty: &str, index: usize) -> Typed {
        let name = format!("built_in.{which:?}");
        if self.library.meanings.insert(name.clone(), Meaning::BuiltIn(which)).is_none() {
            let _ = writeln!(self.library.text, "@{name} = external global [0 x i8]");
        }
        self.emit(ty, format_args!("load {ty}, ptr getelementptr ({ty}, ptr @{name}, i64 {index})"))
    }

    fn work_item(&mut self) -> Option<Typed> {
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
            _ => return None,
        };
        if self.arguments.is_empty() {
            return Some(self.built_in(which, self.result, 0));
        }
        Some((0..3).fold(format!("i64 {beyond}"), |otherwise, axis| {
            let (value, chosen) =
                (self.built_in(which, "i64", axis), self.emit("i1", format_args!("icmp eq i32 %a0, {axis}")));
            self.emit("i64", format_args!("select {chosen}, {value}, {otherwise}"))
        }))
    }

    fn relation(&mut self) -> Option<Typed> {
        let (name, first) = (self.function.name, self.arguments.first()?.clone());
        let truth = with_element(type_of(&first), "i1");
        let mut compare = |predicate: &str| self.emit(&truth, format_args!("fcmp {predicate} {first}, %a1"));
        let holds = match name {
            "isequal" => compare("oeq"),
            "isnotequal" => compare("une"),
            "isgreater" => compare("ogt"),
            "isgreaterequal" => compare("oge"),
            "isless" => compare("olt"),
            "islessequal" => compare("ole"),
            "islessgreater" => compare("one"),
            "isordered" => compare("ord"),
            "isunordered" => compare("uno"),
            "isnan" => self.call(Intrinsic::Core(Op::IsNan), &truth, &[first]),
            "isinf" => self.call(Intrinsic::Core(Op::IsInf), &truth, &[first]),
            "isfinite" => self.call(Intrinsic::Core(Op::IsFinite), &truth, &[first]),
            "isnormal" => self.call(Intrinsic::Core(Op::IsNormal), &truth, &[first]),
            "signbit" => self.call(Intrinsic::Core(Op::SignBitSet), &truth, &[first]),
            "any" | "all" => {
                let signs = self.emit(&truth, format_args!("icmp slt {first}, zeroinitializer"));
                self.call(Intrinsic::Core(if name == "any" { Op::Any } else { Op::All }), "i1", &[signs])
            }
            _ => return None,
        };
        Some(self.cast(if self.result.starts_with('<') { "sext" } else { "zext" }, &holds, self.result))
    }

    fn conversion(&mut self) -> Option<Typed> {
        let intrinsic = match self.function.name {
            "__to_global" => Intrinsic::CastTo(ir::Space::Global),
            "__to_local" => Intrinsic::CastTo(ir::Space::Local),
            "__to_private" => Intrinsic::CastTo(ir::Space::Private),
            name => Intrinsic::Convert(Conversion {
                to_signed: !name.strip_prefix("convert_")?.starts_with('u'),
                from_signed: !self.function.is_unsigned(),
                saturate: name.contains("_sat"),
                rounding: rounding(name),
            }),
        };
        Some(self.forward(intrinsic))
    }

    fn vector_access(&mut self) -> Option<Typed> {
        use OpenClOp::*;
        let name = self.function.name;
        let op = match (name.starts_with("vload"), name.contains("a_half"), name.contains("_half")) {
            _ if name == "prefetch" => return Some(String::new()),
            (true, true, _) => vloada_halfn,
            (true, _, true) => vload_halfn,
            (true, ..) => vloadn,
            _ if !name.starts_with("vstore") => return None,
            (_, true, _) => vstorea_halfn_r,
            (_, _, true) => vstore_halfn_r,
            _ => vstoren,
        };
        let mode = rounding(name).map(|mode| format!("i32 {}", mode as u32));
        let arguments: Vec<Typed> = self.arguments.iter().cloned().chain(mode).collect();
        Some(self.call(Intrinsic::OpenCl(op), self.result, &arguments))
    }

    fn arithmetic(&mut self) -> Option<Typed> {
        use OpenClOp::*;
        let (name, result) = (self.function.name, self.result);
        let op = match name {
            "dot" => return Some(self.forward(Intrinsic::Core(Op::Dot))),
            "max" if self.function.is_float() => fmax_common,
            "min" if self.function.is_float() => fmin_common,
            "clamp" if self.function.is_float() => fclamp,
            "printf" => return None,
            _ => opencl_op(name)
                .or_else(|| opencl_op(&format!("{}_{name}", if self.function.is_unsigned() { 'u' } else { 's' })))?,
        };
        let second = match op {
            fract | modf | sincos => result.to_owned(),
            frexp | lgamma_r | remquo => with_element(result, "i32"),
            _ => return Some(self.forward(Intrinsic::OpenCl(op))),
        };
        let mut arguments = self.arguments.clone();
        let pointer = arguments.pop()?;
        let both = self.call(Intrinsic::OpenCl(op), &format!("{{ {result}, {second} }}"), &arguments);
        let stored = self.emit(&second, format_args!("extractvalue {both}, 1"));
        self.emit("void", format_args!("store {stored}, {pointer}"));
        Some(self.emit(result, format_args!("extractvalue {both}, 0")))
    }
}
