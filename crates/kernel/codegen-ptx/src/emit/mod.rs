//! Writes a kernel as LLVM text. Each value is a variable, which LLVM turns back into SSA.

mod access;
mod atomic;
mod control;
mod doubts;
mod frame;
mod groups;
mod ids;
mod math;
mod place;
mod site;

use std::collections::BTreeSet;
use std::fmt::Display;

use ir::{Cast, Function, Instruction, Op, Root, Scope, Site, Type, Value};
use llvm::{Form, Text, effect, value};
use passes::{Prepared, gathers_whole_groups};

use crate::{Variant, abi};

pub use math::needs_routine;

/// What the functions of one module share.
pub struct Module<'a> {
    prepared: &'a Prepared,
    variant: &'a Variant,
    sites: &'a [Site],
    roots: Vec<Root>,
    pub barriers_may_diverge: bool,
    /// The lanes of a sub-group walk through all blocks together, so that they can tell who is at each of its
    /// operations and none waits for ever.
    lockstep: bool,
}

struct Emitter<'a> {
    module: &'a Module<'a>,
    declarations: &'a mut BTreeSet<String>,
    number: usize,
    function: &'a Function,
    /// By value.
    constants: Vec<Option<i64>>,
    text: Text,
    doubts: Vec<doubts::Doubt<'a>>,
    kept: Vec<doubts::Kept<'a>>,
    /// The private variables whose elements are chosen without an address.
    in_registers: Vec<ir::VariableId>,
}

/// Calls a routine of the device. Integers have 64 bits.
macro_rules! call {
    ($emitter:expr, $name:literal ($($ty:ident $argument:expr),*) $(-> $result:ident)?) => {{
        let result = [$(stringify!($result),)? "void"][0];
        let arguments: &[(&str, String)] = &[$((stringify!($ty), $argument.to_string())),*];
        $emitter.call(concat!("gg_", $name), result, arguments)
    }};
}

use call;

const THREAD: &str = "%thread";

impl<'a> Module<'a> {
    pub fn new(prepared: &'a Prepared, variant: &'a Variant, functions: &[Function], sites: &'a [Site]) -> Module<'a> {
        let has = |group: Scope| sites.iter().any(|site| site.kind.gathers() == Some(group));
        let may_diverge = |group: Scope| has(group) && !gathers_whole_groups(functions, sites, group);
        let barriers_may_diverge = may_diverge(Scope::WorkGroup);
        let lockstep = may_diverge(Scope::SubGroup) || has(Scope::SubGroup) && barriers_may_diverge;
        Module { prepared, variant, sites, roots: prepared.roots(), barriers_may_diverge, lockstep }
    }

    pub fn emit(&self, functions: &[Function]) -> String {
        let (mut declarations, mut module) = (BTreeSet::new(), String::new());
        for (number, function) in functions.iter().enumerate() {
            module += &Emitter::new(self, &mut declarations, number, function).define();
        }
        module += &Emitter::new(self, &mut declarations, 0, &Function::default()).define_items();
        let bytes = self.arguments_offset() + self.prepared.kernel.argument_bytes as usize;
        let state = crate::STATE_SYMBOL;
        module += &format!(
            "@{state} = addrspace(4) externally_initialized global [{bytes} x i8] zeroinitializer, align 16\n"
        );
        module += "@gg_shared = external addrspace(3) global [0 x i8], align 128\n";
        module.extend(declarations);
        module + llvm::METADATA
    }

    fn arguments_offset(&self) -> usize {
        size_of::<abi::State>() + size_of::<abi::Window>() * self.roots.len()
    }
}

impl<'a> Emitter<'a> {
    fn new(module: &'a Module, declarations: &'a mut BTreeSet<String>, number: usize, function: &'a Function) -> Self {
        let mut constants = vec![None; function.types.len()];
        for instruction in function.instructions() {
            match instruction.op {
                Op::Constant(bits) => constants[instruction.results[0].index()] = Some(bits),
                Op::Undefined(_) => constants[instruction.results[0].index()] = Some(0),
                _ => {}
            }
        }
        Emitter {
            module,
            declarations,
            number,
            function,
            constants,
            text: Text::default(),
            doubts: Vec::new(),
            kept: Vec::new(),
            in_registers: Vec::new(),
        }
    }

    fn form(&self, value: Value) -> Form {
        Form::scalar(self.function.type_of(value))
    }

    fn get(&mut self, value: Value) -> String {
        match self.constants[value.index()] {
            Some(bits) => self.form(value).constant(bits),
            None => value!(self.text, "load {}, ptr %v{}", self.form(value), value.0),
        }
    }

    fn set(&mut self, value: Value, to: &str) {
        effect!(self.text, "store {} {to}, ptr %v{}", self.form(value), value.0);
    }

    fn zero(&mut self, values: &[Value]) {
        values.iter().for_each(|value| self.set(*value, "zeroinitializer"));
    }

    /// The bits of a value, extended to 64.
    fn word(&mut self, value: Value) -> String {
        let (form, own) = (self.form(value), self.get(value));
        let bits = self.text.cast(Cast::Bits, form, &own, form.with(form.ty.as_int()));
        self.widen(form.ty.as_int(), &bits)
    }

    fn widen(&mut self, ty: Type, integer: &str) -> String {
        self.text.cast(Cast::ZeroExtend, Form::scalar(ty), integer, Form::scalar(Type::I64))
    }

    fn set_word(&mut self, value: Value, word: &str) {
        let form = self.form(value);
        let bits = self.text.cast(Cast::Truncate, Form::scalar(Type::I64), word, form.with(form.ty.as_int()));
        let own = self.text.cast(Cast::Bits, form.with(form.ty.as_int()), &bits, form);
        self.set(value, &own);
    }

    /// A value in constant memory.
    fn state(&mut self, ty: Type, offset: usize) -> String {
        let align = 1 << (offset | 8).trailing_zeros();
        let pointer = format!("getelementptr (i8, ptr addrspace(4) @{}, i64 {offset})", crate::STATE_SYMBOL);
        value!(self.text, "load {}, ptr addrspace(4) {pointer}, align {align}, !invariant.load !0", Form::scalar(ty))
    }

    fn call(&mut self, name: &str, result: impl Display, arguments: &[(&str, String)]) -> String {
        let types: Vec<&str> = arguments.iter().map(|(ty, _)| *ty).collect();
        self.declarations.insert(format!("declare {result} @{name}({})\n", types.join(", ")));
        let arguments: Vec<String> = arguments.iter().map(|(ty, argument)| format!("{ty} {argument}")).collect();
        let call = format!("call {result} @{name}({})", arguments.join(", "));
        if result.to_string() == "void" {
            effect!(self.text, "{call}");
            return String::new();
        }
        self.text.value(&call)
    }

    fn either(
        &mut self,
        condition: &str,
        weights: &str,
        then: impl FnOnce(&mut Self),
        otherwise: impl FnOnce(&mut Self),
    ) {
        match condition {
            "true" => return then(self),
            "false" => return otherwise(self),
            _ => {}
        }
        let [yes, no, done] = [(); 3].map(|()| self.text.new_label());
        effect!(self.text, "br i1 {condition}, label %{yes}, label %{no}{weights}");
        self.text.label(&yes);
        then(self);
        self.text.jump(&done);
        self.text.label(&no);
        otherwise(self);
        self.text.jump(&done);
        self.text.label(&done);
    }

    fn when(&mut self, condition: &str, then: impl FnOnce(&mut Self)) {
        self.either(condition, "", then, |_| {});
    }

    /// For a condition that nearly always holds.
    fn unless(&mut self, condition: &str, otherwise: impl FnOnce(&mut Self)) {
        self.either(condition, LIKELY, |_| {}, otherwise);
    }

    /// For a condition that hardly ever holds.
    fn in_case(&mut self, condition: &str, then: impl FnOnce(&mut Self)) {
        let usual = value!(self.text, "xor i1 {condition}, true");
        self.unless(&usual, then);
    }

    fn is_set(&mut self, word: &str) -> String {
        value!(self.text, "icmp ne i64 {word}, 0")
    }

    /// One that a work-item does by itself.
    fn instruction(&mut self, instruction: &Instruction) {
        let (op, results) = (&instruction.op, &instruction.results[..]);
        let result = match *op {
            Op::Constant(_) | Op::Undefined(_) => return,
            Op::Site(site, ref operands) => return self.site(site, operands, results),
            Op::Symbol(symbol) => self.address_of(symbol),
            Op::Builtin(builtin) => self.builtin(builtin, self.function.type_of(results[0])),
            Op::Argument(offset) => {
                self.state(self.function.type_of(results[0]), self.module.arguments_offset() + offset as usize)
            }
            Op::Math(function, ref operands) => self.math(function, operands, self.form(results[0])),
            _ => {
                let values = op.operands();
                let operands: Vec<String> = values.iter().map(|value| self.get(*value)).collect();
                let right = values.get(1).and_then(|right| self.constants[right.index()]);
                self.text.compute(op, self.form(values[0]), self.form(results[0]), &operands, right)
            }
        };
        self.set(results[0], &result);
    }
}

const LIKELY: &str = ", !prof !1";
