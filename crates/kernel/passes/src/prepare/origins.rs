//! Traces each pointer back to the one that it was derived from. Bounds are those of the origin's allocation.

use ir::edit::{self, Definitions};
use ir::{Cast, Function, Op, Phi, Root, Space, Symbol, Value, Variable};
use rustc_hash::FxHashMap;
use smallvec::smallvec;

pub struct Origins {
    origin: FxHashMap<Value, Value>,
    /// The origins that a phi or a select chooses among.
    choices: FxHashMap<Value, Vec<Value>>,
    definitions: Definitions,
}

impl Origins {
    /// Needs ordered blocks. Where origins meet, the pointer that joins them stands as the origin.
    pub fn trace(function: &Function) -> Origins {
        let mut origins = Origins {
            origin: function.parameters.iter().map(|value| (*value, *value)).collect(),
            choices: FxHashMap::default(),
            definitions: Definitions::of(function),
        };
        let is_pointer = |value: &Value| function.type_of(*value) == ir::Type::Pointer;
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for block in &function.blocks {
                for phi in block.phis.iter().filter(|phi| is_pointer(&phi.result)) {
                    let inputs: Vec<Value> = phi.incoming.iter().map(|(_, value)| *value).collect();
                    changed |= origins.derive(phi.result, &inputs);
                }
                for instruction in &block.instructions {
                    for &result in instruction.results.iter().filter(|result| is_pointer(result)) {
                        changed |= match instruction.op {
                            Op::Offset(base, _) => origins.derive(result, &[base]),
                            Op::Select(_, a, b) => origins.derive(result, &[a, b]),
                            _ => origins.derive(result, &[]),
                        };
                    }
                }
            }
        }
        origins
    }

    fn derive(&mut self, pointer: Value, inputs: &[Value]) -> bool {
        let mut found: Vec<Value> = inputs.iter().filter_map(|input| self.origin.get(input).copied()).collect();
        found.sort();
        found.dedup();
        let origin = match found[..] {
            [only] if !self.choices.contains_key(&pointer) => only,
            [] => pointer,
            _ => {
                self.choices.insert(pointer, found);
                pointer
            }
        };
        self.origin.insert(pointer, origin) != Some(origin)
    }

    pub fn roots(&self, pointer: Value, variables: &[Variable]) -> Vec<Root> {
        let mut seen = vec![self.of(pointer)];
        let mut roots = Vec::new();
        let mut next = 0;
        while let Some(&origin) = seen.get(next) {
            next += 1;
            match self.choices.get(&origin) {
                Some(choices) => {
                    let new: Vec<Value> = choices.iter().copied().filter(|choice| !seen.contains(choice)).collect();
                    seen.extend(new);
                }
                None => roots.push(self.root(origin, variables)),
            }
        }
        roots.sort();
        roots.dedup();
        roots
    }

    fn root(&self, origin: Value, variables: &[Variable]) -> Root {
        let op = match self.definitions.op(origin) {
            Some(Op::Cast(Cast::IntToPtr, integer)) => self.definitions.op(*integer),
            op => op,
        };
        match op {
            Some(Op::Argument(offset)) => Root::Argument(*offset),
            Some(Op::Symbol(Symbol::Arguments)) => Root::ArgumentBlock,
            Some(Op::Symbol(Symbol::Variable(id))) if variables[id.index()].space == Space::Local => Root::Local(*id),
            Some(Op::Symbol(Symbol::Variable(id))) => Root::Private(*id),
            _ => Root::Unknown,
        }
    }

    fn of(&self, pointer: Value) -> Value {
        self.origin.get(&pointer).copied().unwrap_or(pointer)
    }

    /// Adds phis and selects that choose an origin wherever pointers are chosen, and gives each pointer's origin.
    pub fn carry(&self, function: &mut Function) -> impl Fn(Value) -> Value + use<'_> {
        let mut joins: Vec<Value> = self.choices.keys().copied().collect();
        joins.sort();
        let twins: FxHashMap<Value, Value> =
            joins.into_iter().map(|join| (join, function.new_value(ir::Type::Pointer))).collect();
        let carried = |pointer: Value| twins.get(&self.of(pointer)).copied().unwrap_or(self.of(pointer));
        for block in &mut function.blocks {
            let twin = |phi: &Phi| {
                let incoming = phi.incoming.iter().map(|(from, value)| (*from, carried(*value))).collect();
                Some(Phi { result: *twins.get(&phi.result)?, incoming })
            };
            let added: Vec<Phi> = block.phis.iter().filter_map(twin).collect();
            block.phis.extend(added);
        }
        edit::rewrite(function, |builder, instruction| {
            if let Op::Select(condition, a, b) = instruction.op
                && let Some(twin) = twins.get(&instruction.results[0])
            {
                builder.define(Op::Select(condition, carried(a), carried(b)), smallvec![*twin]);
            }
            edit::keep(builder, instruction);
        });
        move |pointer| twins.get(&self.of(pointer)).copied().unwrap_or(self.of(pointer))
    }
}
