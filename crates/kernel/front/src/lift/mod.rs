//! Reads a cleaned [`Form`] into the scalar kernel form.
//!
//! An LLVM value becomes its *leaves*: the scalars of its vectors, arrays and structs, in order.

mod async_copies;
mod atomics;
mod control;
mod convert;
mod core;
mod esimd;
mod floats;
mod groups;
mod instruction;
mod integers;
mod intrinsics;
mod matrix;
mod memory;
mod opencl;
mod prune;
mod scalars;
mod values;
mod work_items;

use ir::{BlockId, Builder, FunctionId, LocationId, Terminator, VariableId};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

pub use self::core::{Subject, subject};
pub use self::esimd::{Message as EsimdMessage, Operation as EsimdOperation};
use crate::form::{Declaration, ENTRY, Form, Meaning};
use crate::llvm::{self, Opcode};
use crate::{Result, invalid, unsupported};

type Leaves = SmallVec<[ir::Value; 4]>;

/// Holds a function's constants, so that they come before every use.
const PROLOGUE: BlockId = BlockId(0);

/// What the functions of a kernel share.
struct Tables<'a> {
    form: &'a Form,
    kernel: ir::Kernel,
    functions: FxHashMap<llvm::Value, FunctionId>,
    locations: FxHashMap<llvm::Location, LocationId>,
    interned: FxHashMap<ir::Location, LocationId>,
    /// By declaration: local variables, and private ones that are only named.
    variables: FxHashMap<usize, VariableId>,
    /// The local memory that ESIMD reaches by offsets.
    slm: Option<VariableId>,
}

struct Lifter<'a, 't> {
    form: &'a Form,
    tables: &'t mut Tables<'a>,
    b: Builder<'t>,
    values: FxHashMap<llvm::Value, Leaves>,
    /// The variable of each `alloca`.
    frame: FxHashMap<llvm::Value, VariableId>,
    copies: async_copies::Copies,
    /// Stand for symbols that have no address, and must end up unused.
    placeholders: Vec<ir::Value>,
    constants: control::Constants,
    /// Set in the entry, which holds the variables that all of a work-item's functions share.
    is_entry: bool,
    esimd: esimd::State,
}

pub fn run(form: &Form) -> Result<ir::Kernel> {
    let mut functions = form.module.functions();
    functions.sort_by_key(|function| function.name() != ENTRY);
    let mut tables = Tables {
        form,
        kernel: form.kernel.clone(),
        functions: functions.iter().zip(0..).map(|(&function, index)| (function, FunctionId(index))).collect(),
        locations: FxHashMap::default(),
        interned: FxHashMap::default(),
        variables: FxHashMap::default(),
        slm: None,
    };

    for source in functions {
        let mut function = match form.meaning(source) {
            Some(Meaning::Function { name, address }) => {
                ir::Function { name: name.clone(), address: *address, ..Default::default() }
            }
            _ => ir::Function { name: form.kernel.name.clone(), address: u32::MAX, ..Default::default() },
        };
        function.new_block();
        let b = Builder::new(&mut function, PROLOGUE);
        let mut lifter = Lifter {
            form,
            tables: &mut tables,
            b,
            values: FxHashMap::default(),
            frame: FxHashMap::default(),
            copies: Default::default(),
            placeholders: Vec::new(),
            constants: control::Constants::default(),
            is_entry: source.name() == ENTRY,
            esimd: esimd::State::default(),
        };
        lifter.function(source)?;
        lifter.check_unwaited_copies();
        let placeholders = lifter.placeholders;
        if form.esimd_local_bytes.is_some() {
            esimd::restore_origins(&mut function);
        }
        let used = prune::values(&mut function);
        if placeholders.iter().any(|placeholder| used[placeholder.index()]) {
            return unsupported("taking the address of a built-in variable");
        }
        tables.kernel.functions.push(function);
    }
    let kept = prune::globals(&mut tables.kernel);
    for (index, old) in kept.into_iter().enumerate() {
        let declared = form.globals_declared[old.index()].clone();
        tables.kernel.globals[index].declared = declared.map(|location| tables.intern(location));
    }
    verified(tables.kernel)
}

/// LLVM has checked its own instructions, but knows nothing of what our intrinsics take.
fn verified(kernel: ir::Kernel) -> Result<ir::Kernel> {
    let Err(flaws) = ir::verify(&kernel) else { return Ok(kernel) };
    let flaw = &flaws[0];
    let instruction = flaw.place.and_then(|(id, place)| kernel.functions[id.index()].positioned().find(|(at, _)| *at == place));
    match (flaw.invariant, instruction) {
        (ir::Invariant::Type, Some((_, ir::Instruction { op, .. }))) => {
            invalid(format!("the operands of a built-in function have the wrong types, in {op:?}"))
        }
        _ => Err(crate::Error::Internal(format!("the front end made a flawed kernel: {flaw}"))),
    }
}

impl Tables<'_> {
    fn intern(&mut self, location: ir::Location) -> LocationId {
        let locations = &mut self.kernel.locations;
        *self.interned.entry(location).or_insert_with_key(|location| {
            locations.push(location.clone());
            LocationId(locations.len() as u32 - 1)
        })
    }

    fn location(&mut self, innermost: llvm::Location) -> Option<LocationId> {
        let chain = std::iter::successors(Some(innermost), |location| location.inlined_at());
        let new: Vec<llvm::Location> = chain.take_while(|location| !self.locations.contains_key(location)).collect();
        for &location in new.iter().rev() {
            let id = self.intern(ir::Location {
                function: self.form.module.function_at(location).unwrap_or_default(),
                file: location.path(),
                line: location.line(),
                column: location.column(),
                inlined_at: location.inlined_at().map(|outer| self.locations[&outer]),
            });
            self.locations.insert(location, id);
        }
        self.locations.get(&innermost).copied()
    }

    fn add_variable(
        &mut self,
        declaration: Option<&Declaration>,
        space: ir::Space,
        size: u64,
        align: u32,
    ) -> VariableId {
        let name = declaration.and_then(|declaration| declaration.name.clone());
        let declared =
            declaration.and_then(|declaration| declaration.declared.clone()).map(|location| self.intern(location));
        let written_by_all = space == ir::Space::Local && declaration.is_some_and(|declaration| declaration.is_closure);
        self.kernel.variables.push(ir::Variable { name, space, size, align, declared, written_by_all });
        VariableId(self.kernel.variables.len() as u32 - 1)
    }

    fn variable(&mut self, number: usize, space: ir::Space) -> VariableId {
        self.variables.get(&number).copied().unwrap_or_else(|| {
            let declaration = &self.form.declarations[number];
            let id = self.add_variable(Some(declaration), space, declaration.size, declaration.align);
            self.variables.insert(number, id);
            id
        })
    }
}

/// The reachable blocks, each before those that it dominates.
fn reverse_postorder(function: llvm::Value) -> Vec<llvm::Block> {
    let mut order = Vec::new();
    let mut seen = FxHashSet::default();
    let mut path: Vec<_> = function.blocks().take(1).map(|entry| (entry, entry.successors())).collect();
    while let Some((block, successors)) = path.last_mut() {
        match successors.pop() {
            Some(next) if seen.insert(next) => path.push((next, next.successors())),
            Some(_) => {}
            None => {
                order.push(*block);
                path.pop();
            }
        }
    }
    order.reverse();
    order
}

impl Lifter<'_, '_> {
    fn function(&mut self, source: llvm::Value) -> Result<()> {
        self.b.function.returns = values::leaf_types(source.return_type())?.to_vec();
        for parameter in source.parameters() {
            let leaves = self.fresh(parameter)?;
            self.b.function.parameters.extend(leaves);
        }
        let order = reverse_postorder(source);
        let starts: FxHashMap<llvm::Block, BlockId> =
            order.iter().map(|&block| (block, self.b.function.new_block())).collect();
        self.b.function[PROLOGUE].terminator = Terminator::Jump(BlockId(1));

        // An operation may add blocks, so a block can end in another than it starts in.
        let mut ends = FxHashMap::default();
        let mut phis = Vec::new();
        for block in order {
            self.b.block = starts[&block];
            for instruction in block.instructions() {
                self.b.location = instruction.location().and_then(|location| self.tables.location(location));
                if instruction.is(Opcode::LLVMPHI) {
                    phis.push((self.b.block, instruction, self.fresh(instruction)?));
                } else if Some(instruction) == block.terminator() {
                    let targets: SmallVec<[BlockId; 2]> =
                        block.successors().iter().map(|target| starts[target]).collect();
                    let terminator = self.terminator(instruction, &targets)?;
                    self.terminate(terminator);
                } else {
                    self.define(instruction)?;
                }
            }
            ends.insert(block, self.b.block);
        }

        for (block, phi, results) in phis {
            let mut incoming =
                phi.incoming().filter_map(|(from, value)| Some((*ends.get(&from)?, value))).collect::<Vec<_>>();
            incoming.sort_by_key(|(from, _)| *from);
            incoming.dedup_by_key(|(from, _)| *from);
            let incoming = incoming
                .into_iter()
                .map(|(from, value)| Ok((from, self.leaves(value)?)))
                .collect::<Result<Vec<_>>>()?;
            for (index, result) in results.into_iter().enumerate() {
                let incoming = incoming.iter().map(|(from, leaves)| (*from, leaves[index])).collect();
                self.b.function[block].phis.push(ir::Phi { result, incoming });
            }
        }
        Ok(())
    }

    /// Notes which of the source's variables an address is that of.
    fn describe(&mut self, call: llvm::Value) -> Option<()> {
        let described = self.form.described.get(call.operand(1).int()? as usize)?;
        let storage = match self.form.meaning(call.operand(0)) {
            Some(Meaning::Local(number)) => self.tables.variable(*number, ir::Space::Local),
            _ => *self.frame.get(&call.operand(0))?,
        };
        self.tables.kernel.source_view.as_mut()?.variables.push(ir::SourceVariable {
            name: described.name.clone(),
            ty: described.ty,
            is_parameter: described.is_parameter,
            storage,
            call: self.b.location?,
            lines: described.lines.clone(),
        });
        Some(())
    }

    fn terminate(&mut self, terminator: Terminator) {
        let block = &mut self.b.function[self.b.block];
        (block.terminator, block.location) = (terminator, self.b.location);
    }

    fn terminator(&mut self, instruction: llvm::Value, targets: &[BlockId]) -> Result<Terminator> {
        Ok(match (instruction.opcode(), targets) {
            (Some(Opcode::LLVMBr), &[then, otherwise]) if then != otherwise => {
                Terminator::Branch { condition: self.scalar(instruction.operand(0))?, then, otherwise }
            }
            (Some(Opcode::LLVMBr), &[target, ..]) => Terminator::Jump(target),
            (Some(Opcode::LLVMRet), _) => Terminator::Return(self.flatten(instruction.operands())?),
            (Some(Opcode::LLVMUnreachable), _) => Terminator::Unreachable,
            _ => return unsupported(format!("`{instruction}`")),
        })
    }
}
