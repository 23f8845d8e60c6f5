//! Operations on scalars or vectors. None may trap or give poison, whatever an idle lane holds.

use ir::{Binary, Cast, Compare, Op, Space, Type, Unary, Value};

use super::Emitter;
use super::text::{Form, Text, effect, value};
use crate::abi::address;

impl Emitter<'_> {
    /// `form` is the result's. The operands have as many lanes, except a select's uniform condition.
    pub(super) fn compute(&mut self, op: &Op, form: Form, operands: &[String]) -> String {
        let a = &operands[0];
        let input = form.with(self.ty(op.operands()[0]));
        match *op {
            Op::Unary(kind, _) => match kind {
                Unary::FNeg => value!(self.text, "fneg {form} {a}"),
                Unary::Abs => value!(self.text, "call {form} @llvm.abs({form} {a}, i1 false)"),
                Unary::LeadingZeros => value!(self.text, "call {form} @llvm.ctlz({form} {a}, i1 false)"),
                Unary::TrailingZeros => value!(self.text, "call {form} @llvm.cttz({form} {a}, i1 false)"),
                Unary::PopCount => self.text.intrinsic("ctpop", form, operands),
                Unary::ByteSwap => self.text.intrinsic("bswap", form, operands),
                Unary::BitReverse => self.text.intrinsic("bitreverse", form, operands),
            },
            Op::Binary(kind, _, right) => self.binary(kind, form, operands, right),
            Op::Offset(..) => value!(self.text, "add {form} {a}, {}", operands[1]),
            Op::Compare(kind, ..) => value!(self.text, "{} {input} {a}, {}", comparison(kind), operands[1]),
            Op::Cast(kind, _) => self.text.cast(kind, input, a, form),
            Op::Select(condition, ..) => {
                let chooser = if self.shapes[condition].is_uniform() { Form::scalar(Type::BOOL) } else { input };
                value!(self.text, "select {chooser} {a}, {form} {}, {form} {}", operands[1], operands[2])
            }
            Op::InSpace(space, _) => {
                let tag = value!(self.text, "lshr {input} {a}, {}", input.constant(address::SPACE_BITS.into()));
                // Struct arguments count as private.
                let (test, first, count) = match space {
                    Space::Local => ("ult", address::LOCAL, 1),
                    Space::Private => ("ult", address::PRIVATE, 2),
                    Space::Global | Space::Constant => ("uge", address::LOCAL, 3),
                };
                let number = value!(self.text, "sub {input} {tag}, {}", input.constant(first as i64));
                value!(self.text, "icmp {test} {input} {number}, {}", input.constant(count))
            }
            Op::Math(function, ref arguments) => {
                let forms: Vec<Form> = arguments.iter().map(|argument| form.with(self.ty(*argument))).collect();
                self.math(function, &forms, operands, form)
            }
            _ => unreachable!("{op:?} is no arithmetic"),
        }
    }

    fn binary(&mut self, kind: Binary, form: Form, operands: &[String], right: Value) -> String {
        let (a, b) = (&operands[0], &operands[1]);
        let name = format!("{kind:?}").to_lowercase();
        match kind {
            Binary::SMin | Binary::SMax | Binary::UMin | Binary::UMax => self.text.intrinsic(&name, form, operands),
            Binary::SAddSat | Binary::UAddSat | Binary::SSubSat | Binary::USubSat => {
                self.text.intrinsic(&name.replace("sat", ".sat"), form, operands)
            }
            Binary::Shl | Binary::LShr | Binary::AShr => {
                let count = value!(self.text, "urem {form} {b}, {}", form.constant(form.ty.bits().into()));
                value!(self.text, "{name} {form} {a}, {count}")
            }
            Binary::SDiv | Binary::UDiv | Binary::SRem | Binary::URem
                if self.definitions.constant(right).is_none_or(|divisor| matches!(divisor, 0 | -1)) =>
            {
                let signed = matches!(kind, Binary::SDiv | Binary::SRem);
                let quotient = self.divide(signed, form, a, b);
                if matches!(kind, Binary::SDiv | Binary::UDiv) {
                    return quotient;
                }
                let product = value!(self.text, "mul {form} {quotient}, {b}");
                value!(self.text, "sub {form} {a}, {product}")
            }
            _ => value!(self.text, "{name} {form} {a}, {b}"),
        }
    }

    /// Dividing by zero gives the dividend.
    fn divide(&mut self, signed: bool, form: Form, a: &str, b: &str) -> String {
        let (flag, one) = (form.with(Type::BOOL), form.constant(1));
        let zero = value!(self.text, "icmp eq {form} {b}, zeroinitializer");
        let divisor = value!(self.text, "select {flag} {zero}, {form} {one}, {form} {b}");
        match form.lanes {
            Some(_) if form.ty.bits() <= 32 => self.text.divide_as_doubles(signed, form, a, &divisor),
            Some(_) if form.ty == Type::I64 => {
                let name = self.wide_division(signed, form);
                value!(self.text, "call {form} @{name}({form} {a}, {form} {divisor})")
            }
            _ => self.text.divide_as_integers(signed, form, a, &divisor),
        }
    }

    /// The processor has no vector division of integers, but 64-bit indices nearly always fit in 32 bits.
    fn wide_division(&mut self, signed: bool, form: Form) -> String {
        let name = format!("divide.{signed}");
        let (mut text, narrow) = (Text::default(), form.with(Type::I32));
        let either = value!(text, "or {form} %a, %b");
        let highest = value!(text, "call i64 @llvm.vector.reduce.or({form} {either})");
        let small = value!(text, "icmp ult i64 {highest}, 2147483648");
        text.expect(&small, "large");
        let [a, b] = ["%a", "%b"].map(|operand| value!(text, "trunc {form} {operand} to {narrow}"));
        let quotient = text.divide_as_doubles(true, narrow, &a, &b);
        let quotient = value!(text, "zext {narrow} {quotient} to {form}");
        effect!(text, "ret {form} {quotient}");
        text.label("large");
        let quotient = text.divide_as_integers(signed, form, "%a", "%b");
        effect!(text, "ret {form} {quotient}");
        self.define_pure(&name, &format!("{form} @{name}({form} %a, {form} %b)"), &text);
        name
    }

    pub(super) fn define_pure(&mut self, name: &str, signature: &str, text: &Text) {
        let attributes = "noinline willreturn speculatable memory(none) #0";
        let definition = format!("define internal {signature} {attributes} {{\nentry:\n{}}}\n", text.body);
        self.support.definitions.insert(name.to_owned(), definition);
    }
}

fn comparison(kind: Compare) -> &'static str {
    match kind {
        Compare::Eq => "icmp eq",
        Compare::Ne => "icmp ne",
        Compare::SLt => "icmp slt",
        Compare::SLe => "icmp sle",
        Compare::ULt => "icmp ult",
        Compare::ULe => "icmp ule",
        Compare::FEq => "fcmp oeq",
        Compare::FNe => "fcmp une",
        Compare::FLt => "fcmp olt",
        Compare::FLe => "fcmp ole",
        Compare::FUnordered => "fcmp uno",
    }
}

impl Text {
    pub(super) fn intrinsic(&mut self, name: &str, form: Form, operands: &[String]) -> String {
        let operands: Vec<String> = operands.iter().map(|operand| format!("{form} {operand}")).collect();
        value!(self, "call {form} @llvm.{name}({})", operands.join(", "))
    }

    pub(super) fn cast(&mut self, kind: Cast, from: Form, a: &str, to: Form) -> String {
        let name = match kind {
            _ if from.to_string() == to.to_string() => return a.to_owned(),
            Cast::FloatToSigned => return self.saturate(true, from, a, to),
            Cast::FloatToUnsigned => return self.saturate(false, from, a, to),
            Cast::Truncate => "trunc",
            Cast::ZeroExtend => "zext",
            Cast::SignExtend => "sext",
            Cast::FloatResize if to.ty.bits() > from.ty.bits() => "fpext",
            Cast::FloatResize => "fptrunc",
            Cast::SignedToFloat => "sitofp",
            Cast::UnsignedToFloat => "uitofp",
            Cast::Bits | Cast::PtrToInt | Cast::IntToPtr => "bitcast",
        };
        value!(self, "{name} {from} {a} to {to}")
    }

    /// LLVM's own saturating conversions work one lane at a time.
    fn saturate(&mut self, signed: bool, from: Form, a: &str, to: Form) -> String {
        let float = if from.ty == Type::F16 { from.with(Type::F32) } else { from };
        let a = self.cast(Cast::FloatResize, from, a, float);
        let bits = to.ty.bits().min(64);
        let (name, lowest, highest) =
            if signed { ("fptosi", i64::MIN >> (64 - bits), i64::MAX >> (64 - bits)) } else { ("fptoui", 0, -1) };
        let converted = value!(self, "{name} {float} {a} to {to}");
        let mut result = value!(self, "freeze {to} {converted}");
        let beyond = 2f64.powi((bits - u32::from(signed)) as i32);
        for (test, bound, saturated) in [("oge", beyond, highest), ("ole", lowest as f64, lowest), ("uno", 0.0, 0)] {
            let outside = value!(self, "fcmp {test} {float} {a}, {}", float.float(bound));
            let flag = to.with(Type::BOOL);
            result = value!(self, "select {flag} {outside}, {to} {}, {to} {result}", to.constant(saturated));
        }
        result
    }

    /// Exact for up to 32 bits.
    fn divide_as_doubles(&mut self, signed: bool, form: Form, a: &str, b: &str) -> String {
        let (double, sign) = (form.with(Type::F64), if signed { 's' } else { 'u' });
        let [wide_a, wide_b] = [a, b].map(|operand| value!(self, "{sign}itofp {form} {operand} to {double}"));
        let quotient = value!(self, "fdiv {double} {wide_a}, {wide_b}");
        let whole = value!(self, "fpto{sign}i {double} {quotient} to {form}");
        let whole = value!(self, "freeze {form} {whole}");
        if signed { self.negated_for_minus_one(form, a, b, &whole) } else { whole }
    }

    fn divide_as_integers(&mut self, signed: bool, form: Form, a: &str, b: &str) -> String {
        if !signed {
            return value!(self, "udiv {form} {a}, {b}");
        }
        let minus_one = value!(self, "icmp eq {form} {b}, {}", form.constant(-1));
        let safe =
            value!(self, "select {} {minus_one}, {form} {}, {form} {b}", form.with(Type::BOOL), form.constant(1));
        let quotient = value!(self, "sdiv {form} {a}, {safe}");
        self.negated_for_minus_one(form, a, b, &quotient)
    }

    /// The lowest integer divided by -1 wraps around.
    fn negated_for_minus_one(&mut self, form: Form, a: &str, b: &str, quotient: &str) -> String {
        let minus_one = value!(self, "icmp eq {form} {b}, {}", form.constant(-1));
        let negated = value!(self, "sub {form} zeroinitializer, {a}");
        value!(self, "select {} {minus_one}, {form} {negated}, {form} {quotient}", form.with(Type::BOOL))
    }
}
