//! Writes a kernel as text.

use std::fmt::{self, Display, Formatter};

use super::grammar::Line;
use super::syntax::{Names, Printer, Syntax};
use crate::{
    Flaw, Function, FunctionId, GlobalId, Instruction, Kernel, LocationId, Op, Position, Value, VariableId, scalar,
};

/// A kernel with what to show of it.
pub struct Listing<'a> {
    /// What is listed.
    pub kernel: &'a Kernel,
    /// For each function, as far as there are any.
    pub names: &'a [Names],
    /// Each is shown as a comment on its line.
    pub flaws: &'a [Flaw],
}

impl Display for Kernel {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        Listing { kernel: self, names: &[], flaws: &[] }.fmt(f)
    }
}

impl Display for Listing<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        for flaw in self.flaws.iter().filter(|flaw| flaw.place.is_none()) {
            writeln!(f, "; error: {}", flaw.message)?;
        }
        for line in tables(self.kernel) {
            let mut printer = Printer::default();
            line.print(&mut printer);
            writeln!(f, "{}", printer.line)?;
        }
        (0..).map(FunctionId).zip(&self.kernel.functions).try_for_each(|(id, function)| self.function(f, id, function))
    }
}

fn tables(kernel: &Kernel) -> impl Iterator<Item = Line> {
    fn each<T: Clone>(table: &[T], line: fn(u32, T) -> Line) -> impl Iterator<Item = Line> {
        (0..).zip(table).map(move |(id, entry)| line(id, entry.clone()))
    }
    let heading = Line::Kernel {
        name: kernel.name.clone(),
        argument_bytes: kernel.argument_bytes,
        global_addresses: kernel.global_addresses,
        group_size: kernel.required_group_size,
        sub_group_size: kernel.required_sub_group_size,
        large_registers: kernel.large_registers,
        matrix_units: kernel.matrix_units,
        blocks_2d: kernel.blocks_2d,
    };
    std::iter::once(heading)
        .chain(each(&kernel.parameters, |_, parameter| Line::Parameter(parameter)))
        .chain(each(&kernel.pointer_names, |_, name| Line::PointerName(name)))
        .chain(each(&kernel.strided_arrays, |_, array| Line::StridedArray(array)))
        .chain(each(&kernel.variables, |id, variable| Line::Variable(VariableId(id), variable)))
        .chain(each(&kernel.globals, |id, global| Line::Global(GlobalId(id), global)))
        .chain(each(&kernel.locations, |id, location| Line::Location(LocationId(id), location)))
        .chain(each(&kernel.accesses, Line::Access))
        .chain(each(&kernel.sites, Line::Site))
}

impl Listing<'_> {
    fn function(&self, f: &mut Formatter, id: FunctionId, function: &Function) -> fmt::Result {
        let names = self.names.get(id.index()).cloned().unwrap_or_default();
        let typed = |values: &[Value]| Vec::from_iter(values.iter().map(|value| (*value, function.type_of(*value))));
        let literal = |instruction: &Instruction| match (&instruction.op, &instruction.results[..]) {
            (&Op::Constant(bits), &[value]) if !names.contains_key(&value) => {
                let ty = function.type_of(value);
                Some((
                    value,
                    format!("{}:{ty}", scalar::format(ty, scalar::truncated(ty, i128::from(bits).cast_unsigned()))),
                ))
            }
            _ => None,
        };
        let named = names.iter().map(|(value, name)| (*value, format!("%{name}")));
        let mut printer = Printer {
            spellings: named.chain(function.instructions().filter_map(literal)).collect(),
            ..Printer::default()
        };
        let mut write = |position: Option<Position>, results: &[Value], line: Line| {
            printer.line = if position.is_some() { "  ".into() } else { String::new() };
            printer.results(&typed(results));
            line.print(&mut printer);
            write!(f, "{}", printer.line)?;
            for flaw in self.flaws.iter().filter(|flaw| position.is_some_and(|at| flaw.place == Some((id, at)))) {
                write!(f, " ; error: {}", flaw.message)?;
            }
            writeln!(f)
        };
        let heading = Line::Function {
            id,
            name: Some(function.name.clone()).filter(|name| !name.is_empty()),
            parameters: typed(&function.parameters),
            returns: function.returns.clone(),
            frame: function.frame.clone(),
            address: function.address,
        };
        write(None, &[], heading)?;
        for (block, contents) in function.block_ids().zip(&function.blocks) {
            write(None, &[], Line::Label(block))?;
            let mut positions = (0..).map(|line| Position { block, line });
            for phi in &contents.phis {
                write(positions.next(), &[phi.result], Line::Phi(phi.incoming.clone()))?;
            }
            for instruction @ Instruction { op, results, location } in &contents.instructions {
                let position = positions.next();
                if literal(instruction).is_none() {
                    let nsw = results.first().is_some_and(|result| function.no_signed_wrap.contains(result));
                    write(position, results, Line::Instruction { op: op.clone(), nsw, location: *location })?;
                }
            }
            write(positions.next(), &[], Line::Terminator(contents.terminator.clone(), contents.location))?;
        }
        Ok(())
    }
}
