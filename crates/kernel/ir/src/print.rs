//! The text form, for dumps and tests.

use std::fmt::{self, Display, Formatter};

use crate::{Function, Kernel, Type, Value};

impl Display for Type {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Type::Int(bits) => write!(f, "i{bits}"),
            Type::Pointer => write!(f, "ptr"),
            float => write!(f, "f{}", float.bits()),
        }
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let typed = |values: &[Value]| -> String {
            let each: Vec<String> = values.iter().map(|v| format!("v{}: {}", v.0, self.type_of(*v))).collect();
            each.join(", ")
        };
        let short = |item: &dyn fmt::Debug| format!("{item:?}").replace("Value(", "v(").replace("BlockId(", "b(");
        writeln!(f, "function {}({})", self.name, typed(&self.parameters))?;
        for (number, block) in self.blocks.iter().enumerate() {
            writeln!(f, "b{number}:")?;
            for phi in &block.phis {
                writeln!(f, "  {} = Phi{}", typed(&[phi.result]), short(&phi.incoming))?;
            }
            for instruction in &block.instructions {
                let equals = if instruction.results.is_empty() { "" } else { " = " };
                writeln!(f, "  {}{equals}{}", typed(&instruction.results), short(&instruction.op))?;
            }
            writeln!(f, "  {}", short(&block.terminator))?;
        }
        Ok(())
    }
}

impl Display for Kernel {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        writeln!(f, "kernel {}", self.name)?;
        self.parameters.iter().try_for_each(|parameter| writeln!(f, "{parameter:?}"))?;
        self.variables.iter().try_for_each(|variable| writeln!(f, "{variable:?}"))?;
        self.globals.iter().try_for_each(|global| writeln!(f, "Global {} of {} bytes", global.key, global.size))?;
        self.functions.iter().try_for_each(|function| write!(f, "{function}"))
    }
}
