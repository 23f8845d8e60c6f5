//! Writes LLVM's text form. Text keeps this crate in safe code, and a mistake becomes a parse error.

use std::fmt::{Arguments, Write};

use ir::Type;

/// Appends an instruction with a result, and gives the result's name.
#[macro_export]
macro_rules! value {
    ($text:expr, $($format:tt)*) => {{
        let instruction = format!($($format)*);
        $text.value(&instruction)
    }};
}

/// Appends an instruction without a result.
#[macro_export]
macro_rules! effect {
    ($text:expr, $($format:tt)*) => {{
        let instruction = format!($($format)*);
        $text.line(format_args!("  {instruction}"))
    }};
}

/// Metadata that every module defines.
pub const METADATA: &str = "!0 = !{}\n!1 = !{!\"branch_weights\", i32 2000, i32 1}\n";

/// A type for one value or for a value in each lane. Pointers are 64-bit integers until they are used.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Form {
    pub ty: Type,
    pub lanes: Option<u32>,
}

impl Form {
    pub fn scalar(ty: Type) -> Form {
        Form { ty, lanes: None }
    }

    pub fn vector(ty: Type, lanes: u32) -> Form {
        Form { ty, lanes: Some(lanes) }
    }

    pub fn with(self, ty: Type) -> Form {
        Form { ty, ..self }
    }

    /// An integer, or the bits of a float, in every lane.
    pub fn constant(self, bits: i64) -> String {
        let unused = 64 - self.ty.bits().min(64);
        let one = match self.ty {
            Type::F16 => format!("0xH{:04X}", bits as u16),
            Type::F32 => return self.float_from_bits(bits as u32),
            Type::F64 => format!("0x{bits:016X}"),
            Type::Int(1) => (bits & 1 != 0).to_string(),
            _ => (bits << unused >> unused).to_string(),
        };
        self.repeated(one)
    }

    /// A float is written as the double of the same value.
    fn float_from_bits(self, bits: u32) -> String {
        let value = f32::from_bits(bits);
        let nan = u64::from(bits >> 31) << 63 | 0x7ff << 52 | u64::from(bits & 0x7f_ffff) << 29;
        self.repeated(format!("0x{:016X}", if value.is_nan() { nan } else { f64::from(value).to_bits() }))
    }

    /// A number that a float or a double holds exactly.
    pub fn float(self, value: f64) -> String {
        self.repeated(format!("0x{:016X}", value.to_bits()))
    }

    fn repeated(self, one: String) -> String {
        if self.lanes.is_some() { format!("splat ({} {one})", Form::scalar(self.ty)) } else { one }
    }

    /// The vector 0, stride, 2 × stride, and so on.
    pub fn steps(self, stride: i64) -> String {
        let scalar = Form::scalar(self.ty);
        let step = |lane: u32| format!("{scalar} {}", scalar.constant(stride.wrapping_mul(lane.into())));
        format!("<{}>", (0..self.lanes.unwrap_or(1)).map(step).collect::<Vec<_>>().join(", "))
    }
}

impl std::fmt::Display for Form {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match (self.lanes, self.ty) {
            (Some(lanes), ty) => write!(f, "<{lanes} x {}>", Form::scalar(ty)),
            (None, Type::F16) => f.write_str("half"),
            (None, Type::F32) => f.write_str("float"),
            (None, Type::F64) => f.write_str("double"),
            (None, ty) => write!(f, "i{}", ty.bits()),
        }
    }
}

/// The body of one function.
#[derive(Default)]
pub struct Text {
    pub entry: String,
    pub body: String,
    names: u32,
}

impl Text {
    pub fn line(&mut self, line: Arguments) {
        let _ = writeln!(self.body, "{line}");
    }

    pub fn value(&mut self, instruction: &str) -> String {
        self.names += 1;
        let name = format!("%t{}", self.names);
        self.line(format_args!("  {name} = {instruction}"));
        name
    }

    /// A variable, which LLVM turns into phis.
    pub fn variable(&mut self, ty: impl std::fmt::Display) -> String {
        self.names += 1;
        let _ = writeln!(self.entry, "  %s{} = alloca {ty}", self.names);
        format!("%s{}", self.names)
    }

    pub fn new_label(&mut self) -> String {
        self.names += 1;
        format!("l{}", self.names)
    }

    pub fn label(&mut self, label: &str) {
        self.line(format_args!("{label}:"));
    }

    pub fn jump(&mut self, label: &str) {
        effect!(self, "br label %{label}");
    }

    /// Goes on in a new block if the condition holds.
    pub fn unless(&mut self, condition: &str, otherwise: &str) {
        let next = self.new_label();
        effect!(self, "br i1 {condition}, label %{next}, label %{otherwise}");
        self.label(&next);
    }

    /// As [`Text::unless`], for a condition that nearly always holds.
    pub fn expect(&mut self, condition: &str, otherwise: &str) {
        if condition != "true" {
            let next = self.new_label();
            effect!(self, "br i1 {condition}, label %{next}, label %{otherwise}, !prof !1");
            self.label(&next);
        }
    }

    pub fn both(&mut self, a: &str, b: &str) -> String {
        match (a, b) {
            ("true", other) | (other, "true") => other.to_owned(),
            _ => value!(self, "and i1 {a}, {b}"),
        }
    }

    pub fn splat(&mut self, form: Form, scalar: &str) -> String {
        let Some(lanes) = form.lanes else { return scalar.to_owned() };
        if !scalar.starts_with('%') {
            return form.repeated(scalar.to_owned());
        }
        let first = value!(self, "insertelement {form} poison, {} {scalar}, i64 0", Form::scalar(form.ty));
        value!(self, "shufflevector {form} {first}, {form} poison, <{lanes} x i32> zeroinitializer")
    }

    /// Picks elements from two vectors, numbered one after the other.
    pub fn shuffle(&mut self, form: Form, a: &str, b: &str, picks: impl Iterator<Item = u32>) -> String {
        let picks: Vec<String> = picks.map(|pick| format!("i32 {pick}")).collect();
        value!(self, "shufflevector {form} {a}, {form} {b}, <{} x i32> <{}>", picks.len(), picks.join(", "))
    }

    /// Joins vectors into one, padded to a power of two of them.
    pub fn concatenate(&mut self, mut form: Form, mut parts: Vec<String>) -> (Form, String) {
        while parts.len() > 1 {
            let lanes = 2 * form.lanes.unwrap_or(1);
            let join = |pair: &[String]| self.shuffle(form, &pair[0], &pair[pair.len() - 1], 0..lanes);
            parts = parts.chunks(2).map(join).collect();
            form.lanes = Some(lanes);
        }
        (form, parts.remove(0))
    }

    pub fn at(&mut self, base: &str, offset: impl std::fmt::Display) -> String {
        value!(self, "getelementptr i8, ptr {base}, i64 {offset}")
    }

    pub fn field(&mut self, ty: impl std::fmt::Display, base: &str, offset: usize) -> String {
        let pointer = self.at(base, offset);
        value!(self, "load {ty}, ptr {pointer}, align 1")
    }

    pub fn element(&mut self, form: Form, array: &str, number: &str) -> String {
        let pointer = value!(self, "getelementptr {form}, ptr {array}, i32 {number}");
        value!(self, "load {form}, ptr {pointer}")
    }

    /// A field that does not change during a launch.
    pub fn fixed_field(&mut self, ty: impl std::fmt::Display, base: &str, offset: usize) -> String {
        let pointer = self.at(base, offset);
        value!(self, "load {ty}, ptr {pointer}, align 1, !invariant.load !0")
    }

    pub fn set_field(&mut self, typed_value: &str, base: &str, offset: usize) {
        let pointer = self.at(base, offset);
        effect!(self, "store {typed_value}, ptr {pointer}, align 1");
    }
}
