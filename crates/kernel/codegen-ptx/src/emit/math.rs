//! Math functions: instructions where there are some, otherwise the routines of `device/math.cl`.

use ir::{Cast, Math, Type, Value};
use llvm::{Form, math_intrinsic};

use super::Emitter;

pub fn needs_routine(function: Math) -> bool {
    math_intrinsic(function).is_none()
}

impl Emitter<'_> {
    pub(super) fn math(&mut self, function: Math, values: &[Value], result: Form) -> String {
        let operands: Vec<String> = values.iter().map(|value| self.get(*value)).collect();
        if let Some(name) = math_intrinsic(function) {
            return self.text.intrinsic(name, result, &operands);
        }
        let widened = |form: Form| if form.ty == Type::F16 { form.with(Type::F32) } else { form };
        let types: Vec<String> = values.iter().map(|value| widened(self.form(*value)).to_string()).collect();
        let mut arguments = Vec::new();
        for ((value, operand), ty) in values.iter().zip(&operands).zip(&types) {
            let form = self.form(*value);
            arguments.push((ty.as_str(), self.text.cast(Cast::FloatResize, form, operand, widened(form))));
        }
        let name = format!("gg_{function:?}_f{}", widened(self.form(values[0])).ty.bits());
        let wide = self.call(&name, widened(result), &arguments);
        self.text.cast(Cast::FloatResize, widened(result), &wide, result)
    }
}
