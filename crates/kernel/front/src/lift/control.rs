//! Branches, loops and arrays, for operations that are more than straight code.

use checks::Rule;
use ir::{Binary, Compare, Op, Phi, Space, Symbol, Terminator, Type, Value, VariableId};

use super::lifter::{Lifter, PROLOGUE, Place};
use super::scalars::Leaves;

impl Lifter<'_, '_> {
    pub(super) fn known(&mut self, value: Value) -> Option<i64> {
        let (state, prologue) = (&mut self.constants, &self.b.function[PROLOGUE].instructions);
        for instruction in &prologue[std::mem::replace(&mut state.scanned, prologue.len())..] {
            if let Op::Constant(bits) = instruction.op {
                state.values.insert(instruction.results[0], bits);
            }
        }
        state.values.get(&value).copied()
    }

    /// Reports the work-items for which the condition holds. The branch makes an unwritten condition a finding too.
    pub(super) fn report_if(&mut self, condition: Value, rule: Rule, operands: &[Value]) {
        let [then, otherwise] = [(); 2].map(|()| self.b.function.new_block());
        self.terminate(Terminator::Branch { condition, then, otherwise });
        self.b.block = then;
        let always = self.b.constant(Type::BOOL, -1);
        rule.probe(&mut self.b, always, operands);
        self.terminate(Terminator::Jump(otherwise));
        self.b.block = otherwise;
    }

    /// Gives what `then` gives, or `otherwise` where the condition fails.
    pub(super) fn when(
        &mut self,
        condition: Value,
        otherwise: &[Value],
        then: impl FnOnce(&mut Self) -> Leaves,
    ) -> Leaves {
        if let Some(bits) = self.known(condition) {
            return if bits == 0 { otherwise.into() } else { then(self) };
        }
        let (before, [inside, after]) = (self.b.block, [(); 2].map(|()| self.b.function.new_block()));
        self.terminate(Terminator::Branch { condition, then: inside, otherwise: after });
        self.b.block = inside;
        let values = then(self);
        self.terminate(Terminator::Jump(after));
        let (last, function) = (std::mem::replace(&mut self.b.block, after), &mut *self.b.function);
        let join = |(&value, &other): (&Value, &Value)| {
            let result = function.new_value(function.type_of(value));
            function[after].phis.push(Phi { result, incoming: vec![(before, other), (last, value)] });
            result
        };
        values.iter().zip(otherwise).map(join).collect()
    }

    /// A loop of at least one round, which carries values along. `body` gets them after the round's 32-bit number.
    pub(super) fn repeat(
        &mut self,
        rounds: usize,
        initial: &[Value],
        body: impl FnOnce(&mut Self, Value, &[Value]) -> Leaves,
    ) -> Leaves {
        let initial = [initial, &[self.b.constant(Type::I32, 0)]].concat();
        let carried: Leaves = initial.iter().map(|&value| self.b.function.new_value(self.b.type_of(value))).collect();
        let (before, [head, after]) = (self.b.block, [(); 2].map(|()| self.b.function.new_block()));
        self.terminate(Terminator::Jump(head));
        self.b.block = head;
        let round = carried[carried.len() - 1];
        let results = body(self, round, &carried[..carried.len() - 1]);
        let next = self.b.binary_with(Binary::Add, round, 1);
        let condition = self.b.compare_with(Compare::ULt, next, rounds as i64);
        self.terminate(Terminator::Branch { condition, then: head, otherwise: after });
        let last = std::mem::replace(&mut self.b.block, after);
        for ((result, first), &later) in carried.into_iter().zip(initial).zip(results.iter().chain([&next])) {
            self.b.function[head].phis.push(Phi { result, incoming: vec![(before, first), (last, later)] });
        }
        results
    }

    pub(super) fn variable_address(&mut self, variable: VariableId) -> Value {
        self.in_prologue(|lifter| lifter.b.value(Op::Symbol(Symbol::Variable(variable)), Type::Pointer))
    }

    /// Being ours, they take none of the program's local memory, and have no races.
    pub(super) fn own_local_words(&mut self, name: &str, count: usize) -> Value {
        let variable = self.tables.add_variable(None, Space::Local, 4 * count as u64, 4);
        let own = &mut self.tables.kernel.variables[variable.index()];
        (own.name, own.written_by_all) = (Some(name.into()), true);
        self.variable_address(variable)
    }

    /// Puts a vector into private memory, where a variable index can reach its elements.
    pub(super) fn spill(&mut self, name: &str, values: &[Value]) -> Place {
        let place = self.reserve(name, self.b.type_of(values[0]), values.len());
        self.store(place, values);
        place
    }

    /// Private memory for that many elements.
    pub(super) fn reserve(&mut self, name: &str, element: Type, count: usize) -> Place {
        let align = element.bytes().next_power_of_two();
        let variable = self.tables.add_variable(None, Space::Private, u64::from(align) * count as u64, align);
        self.tables.kernel.variables[variable.index()].name = Some(name.into());
        self.b.function.frame.push(variable);
        Place { address: self.variable_address(variable), align, volatile: false }
    }
}
