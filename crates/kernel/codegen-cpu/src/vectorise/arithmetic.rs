//! Operations on uniform values or on vectors.

use ir::{Binary, Op, Type};
use llvm::{Form, Text, effect, value};

use super::Emitter;

impl Emitter<'_> {
    /// `form` is the result's. The operands have as many lanes, except a select's uniform condition.
    pub(super) fn compute(&mut self, op: &Op, form: Form, operands: &[String]) -> String {
        let input = form.with(self.ty(op.operands()[0]));
        match *op {
            Op::Select(condition, ..) if self.shapes[condition].is_uniform() => {
                self.text.compute(op, Form::scalar(Type::BOOL), form, operands, None)
            }
            Op::Math(function, ref arguments) => {
                let forms: Vec<Form> = arguments.iter().map(|argument| form.with(self.ty(*argument))).collect();
                self.math(function, &forms, operands, form)
            }
            Op::Binary(kind, _, right) => match self.definitions.constant(right) {
                right if Text::may_trap(kind, right) && form.lanes.is_some() && form.ty == Type::I64 => {
                    let name = self.wide_division(matches!(kind, Binary::SDiv | Binary::SRem), form);
                    let call = |text: &mut Text, divisor: &str| {
                        value!(text, "call {form} @{name}({form} {}, {form} {divisor})", operands[0])
                    };
                    self.text.divide(kind, form, operands, call)
                }
                right => self.text.compute(op, input, form, operands, right),
            },
            _ => self.text.compute(op, input, form, operands, None),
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
