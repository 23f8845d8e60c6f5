//! Math functions: instructions where there are some, otherwise the widest routine that the target has.

use ir::{Cast, Math, Type};
use llvm::{Form, Text, effect, math_intrinsic, value};
use serde::{Deserialize, Serialize};

use super::Emitter;

/// A function that compiled code imports.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Routine {
    pub function: Math,
    pub ty: Type,
    pub lanes: u32,
}

impl Routine {
    pub fn symbol(&self) -> String {
        format!("gpugrind.{:?}.{}.{}", self.function, self.ty, self.lanes)
    }
}

fn typed(forms: &[Form], operands: &[String]) -> String {
    forms.iter().zip(operands).map(|(form, operand)| format!("{form} {operand}")).collect::<Vec<_>>().join(", ")
}

impl Emitter<'_> {
    pub(super) fn math(&mut self, function: Math, forms: &[Form], operands: &[String], result: Form) -> String {
        if let Some(name) = math_intrinsic(function) {
            return self.text.intrinsic(name, result, operands);
        }
        let ty = forms[0].ty;
        if ty == Type::F16 {
            let widened = |form: Form| if form.ty == Type::F16 { form.with(Type::F32) } else { form };
            let widen = |(form, a): (&Form, &String)| self.text.cast(Cast::FloatResize, *form, a, widened(*form));
            let operands: Vec<String> = forms.iter().zip(operands).map(widen).collect();
            let forms: Vec<Form> = forms.iter().copied().map(widened).collect();
            let wide = self.math(function, &forms, &operands, widened(result));
            return self.text.cast(Cast::FloatResize, widened(result), &wide, result);
        }
        if function == Math::Rsqrt {
            let root = self.text.intrinsic("sqrt", result, operands);
            return value!(self.text, "fdiv {result} {}, {root}", result.float(1.0));
        }
        let lanes = result.lanes.unwrap_or(1);
        let widths = [512, 256, 128].into_iter().filter(|bits| *bits <= self.module.target.vector_bits);
        let routine = widths
            .map(|bits| Routine { function, ty, lanes: bits / ty.bits() })
            .find(|routine| routine.lanes <= lanes && (self.module.target.routine)(*routine).is_some())
            .unwrap_or(Routine { function, ty, lanes: 1 });
        let narrowed = |form: Form| Form { lanes: Some(routine.lanes).filter(|lanes| *lanes > 1), ..form };
        let (pieces, piece) = (forms.iter().copied().map(narrowed).collect::<Vec<_>>(), narrowed(result));
        let symbol = self.import(routine, &pieces, piece);
        if routine.lanes == lanes {
            return value!(self.text, "call {result} @{symbol}({})", typed(forms, operands));
        }
        if routine.lanes == 1 {
            let name = self.lane_by_lane(&symbol, forms, result);
            return value!(self.text, "call {result} @{name}({})", typed(forms, operands));
        }
        let call = |start: u32| {
            let cut = |(form, a): (&Form, &String)| self.text.shuffle(*form, a, "poison", start..start + routine.lanes);
            let operands: Vec<String> = forms.iter().zip(operands).map(cut).collect();
            value!(self.text, "call {piece} @{symbol}({})", typed(&pieces, &operands))
        };
        let parts = (0..lanes).step_by(routine.lanes as usize).map(call).collect();
        self.text.concatenate(piece, parts).1
    }

    fn import(&mut self, routine: Routine, parameters: &[Form], result: Form) -> String {
        let symbol = routine.symbol();
        let parameters: Vec<String> = parameters.iter().map(Form::to_string).collect();
        let declaration = format!("declare {result} @{symbol}({}) willreturn memory(none) #0\n", parameters.join(", "));
        if self.support.definitions.insert(symbol.clone(), declaration).is_none() {
            self.support.routines.push(routine);
        }
        symbol
    }

    fn lane_by_lane(&mut self, symbol: &str, forms: &[Form], result: Form) -> String {
        let name = format!("{symbol}.each");
        let parameters: Vec<String> = (0..forms.len()).map(|number| format!("%a{number}")).collect();
        let scalars: Vec<Form> = forms.iter().map(|form| Form::scalar(form.ty)).collect();
        let (mut text, one) = (Text::default(), Form::scalar(result.ty));
        text.jump("each");
        text.label("each");
        let lane = value!(text, "phi i32 [0, %entry], [%next, %each]");
        let done = value!(text, "phi {result} [zeroinitializer, %entry], [%more, %each]");
        let extract = |(form, a): (&Form, &String)| value!(text, "extractelement {form} {a}, i32 {lane}");
        let operands: Vec<String> = forms.iter().zip(&parameters).map(extract).collect();
        let answer = value!(text, "call {one} @{symbol}({})", typed(&scalars, &operands));
        effect!(text, "%more = insertelement {result} {done}, {one} {answer}, i32 {lane}");
        effect!(text, "%next = add i32 {lane}, 1");
        let last = value!(text, "icmp eq i32 %next, {}", self.lanes);
        text.unless(&last, "each");
        effect!(text, "ret {result} %more");
        self.define_pure(&name, &format!("{result} @{name}({})", typed(forms, &parameters)), &text);
        name
    }
}
