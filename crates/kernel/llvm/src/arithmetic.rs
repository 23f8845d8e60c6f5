//! Operations on scalars or vectors. None may trap or give poison, whatever an idle lane holds.

use ir::{Binary, Cast, Combine, Compare, Math, Op, Space, Type, Unary, address};

use super::{Form, Text, value};

impl Text {
    /// Any pure operation with operands but [`Op::Math`]. `input` is the first operand's form, and `right` the second
    /// operand if it is constant.
    pub fn compute(&mut self, op: &Op, input: Form, form: Form, operands: &[String], right: Option<i64>) -> String {
        let a = &operands[0];
        match *op {
            Op::Unary(kind, _) => match kind {
                Unary::FNeg => value!(self, "fneg {form} {a}"),
                Unary::Abs => value!(self, "call {form} @llvm.abs({form} {a}, i1 false)"),
                Unary::LeadingZeros => value!(self, "call {form} @llvm.ctlz({form} {a}, i1 false)"),
                Unary::TrailingZeros => value!(self, "call {form} @llvm.cttz({form} {a}, i1 false)"),
                Unary::PopCount => self.intrinsic("ctpop", form, operands),
                Unary::ByteSwap => self.intrinsic("bswap", form, operands),
                Unary::BitReverse => self.intrinsic("bitreverse", form, operands),
            },
            Op::Binary(kind, ..) => self.binary(kind, form, operands, right),
            Op::Offset(..) => value!(self, "add {form} {a}, {}", operands[1]),
            Op::Compare(kind, ..) => value!(self, "{} {input} {a}, {}", comparison(kind), operands[1]),
            Op::Cast(kind, _) => self.cast(kind, input, a, form),
            Op::Select(..) => value!(self, "select {input} {a}, {form} {}, {form} {}", operands[1], operands[2]),
            Op::InSpace(space, _) => {
                let tag = value!(self, "lshr {input} {a}, {}", input.constant(address::SPACE_BITS.into()));
                // Struct arguments count as private.
                let (test, first, count) = match space {
                    Space::Local => ("ult", address::LOCAL, 1),
                    Space::Private => ("ult", address::PRIVATE, 2),
                    Space::Global | Space::Constant => ("uge", address::LOCAL, 3),
                };
                let number = value!(self, "sub {input} {tag}, {}", input.constant(first as i64));
                value!(self, "icmp {test} {input} {number}, {}", input.constant(count))
            }
            _ => unreachable!("{op:?} is no arithmetic"),
        }
    }

    fn binary(&mut self, kind: Binary, form: Form, operands: &[String], right: Option<i64>) -> String {
        let (a, b) = (&operands[0], &operands[1]);
        let name = format!("{kind:?}").to_lowercase();
        match kind {
            Binary::SMin | Binary::SMax | Binary::UMin | Binary::UMax => self.intrinsic(&name, form, operands),
            Binary::SAddSat | Binary::UAddSat | Binary::SSubSat | Binary::USubSat => {
                self.intrinsic(&name.replace("sat", ".sat"), form, operands)
            }
            Binary::Shl | Binary::LShr | Binary::AShr => {
                let count = value!(self, "urem {form} {b}, {}", form.constant(form.ty.bits().into()));
                value!(self, "{name} {form} {a}, {count}")
            }
            _ if Text::may_trap(kind, right) => {
                let signed = matches!(kind, Binary::SDiv | Binary::SRem);
                self.divide(kind, form, operands, |text, divisor| match form.lanes {
                    Some(_) if form.ty.bits() <= 32 => text.divide_as_doubles(signed, form, a, divisor),
                    _ => text.divide_as_integers(signed, form, a, divisor),
                })
            }
            _ => value!(self, "{name} {form} {a}, {b}"),
        }
    }

    /// Whether an operation can trap, given its right operand if that is constant.
    pub fn may_trap(kind: Binary, right: Option<i64>) -> bool {
        matches!(kind, Binary::SDiv | Binary::UDiv | Binary::SRem | Binary::URem)
            && right.is_none_or(|divisor| matches!(divisor, 0 | -1))
    }

    /// Dividing by zero gives the dividend. `quotient` gets a divisor that is not zero.
    pub fn divide(
        &mut self,
        kind: Binary,
        form: Form,
        operands: &[String],
        quotient: impl FnOnce(&mut Text, &str) -> String,
    ) -> String {
        let (a, b) = (&operands[0], &operands[1]);
        let (flag, one) = (form.with(Type::BOOL), form.constant(1));
        let zero = value!(self, "icmp eq {form} {b}, zeroinitializer");
        let divisor = value!(self, "select {flag} {zero}, {form} {one}, {form} {b}");
        let quotient = quotient(self, &divisor);
        if matches!(kind, Binary::SDiv | Binary::UDiv) {
            return quotient;
        }
        let product = value!(self, "mul {form} {quotient}, {b}");
        value!(self, "sub {form} {a}, {product}")
    }

    pub fn combine(&mut self, operation: Combine, form: Form, a: &str, b: &str) -> String {
        let name = match (operation, form.ty.is_float()) {
            (Combine::Add, true) => return value!(self, "fadd {form} {a}, {b}"),
            (Combine::Mul, true) => return value!(self, "fmul {form} {a}, {b}"),
            (Combine::Min, true) => "minimumnum",
            (Combine::Max, true) => "maximumnum",
            (Combine::Min, false) => "smin",
            (Combine::Max, false) => "smax",
            (Combine::UMin, _) => "umin",
            (Combine::UMax, _) => "umax",
            _ => return value!(self, "{} {form} {a}, {b}", format!("{operation:?}").to_lowercase()),
        };
        self.intrinsic(name, form, &[a.to_owned(), b.to_owned()])
    }
}

/// The intrinsic of a function that processors have an instruction for.
pub fn math_intrinsic(function: Math) -> Option<&'static str> {
    Some(match function {
        Math::Ceil => "ceil",
        Math::Copysign => "copysign",
        Math::Fabs => "fabs",
        Math::Floor => "floor",
        Math::Fma => "fma",
        Math::Fmax => "maximumnum",
        Math::Fmin => "minimumnum",
        Math::Mad => "fmuladd",
        Math::Rint => "roundeven",
        Math::Round => "round",
        Math::Sqrt => "sqrt",
        Math::Trunc => "trunc",
        _ => return None,
    })
}

/// The name of an operation in `atomicrmw`, where every processor has it.
pub fn atomic_update(combine: Combine, ty: Type) -> Option<&'static str> {
    Some(match (combine, ty.is_float()) {
        (Combine::Add, true) => "fadd",
        (Combine::Add, false) => "add",
        (Combine::Min, false) => "min",
        (Combine::Max, false) => "max",
        (Combine::UMin, _) => "umin",
        (Combine::UMax, _) => "umax",
        (Combine::And, _) => "and",
        (Combine::Or, _) => "or",
        (Combine::Xor, _) => "xor",
        _ => return None,
    })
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
    pub fn intrinsic(&mut self, name: &str, form: Form, operands: &[String]) -> String {
        let operands: Vec<String> = operands.iter().map(|operand| format!("{form} {operand}")).collect();
        value!(self, "call {form} @llvm.{name}({})", operands.join(", "))
    }

    pub fn cast(&mut self, kind: Cast, from: Form, a: &str, to: Form) -> String {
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
    pub fn divide_as_doubles(&mut self, signed: bool, form: Form, a: &str, b: &str) -> String {
        let (double, sign) = (form.with(Type::F64), if signed { 's' } else { 'u' });
        let [wide_a, wide_b] = [a, b].map(|operand| value!(self, "{sign}itofp {form} {operand} to {double}"));
        let quotient = value!(self, "fdiv {double} {wide_a}, {wide_b}");
        let whole = value!(self, "fpto{sign}i {double} {quotient} to {form}");
        let whole = value!(self, "freeze {form} {whole}");
        if signed { self.negated_for_minus_one(form, a, b, &whole) } else { whole }
    }

    pub fn divide_as_integers(&mut self, signed: bool, form: Form, a: &str, b: &str) -> String {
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
