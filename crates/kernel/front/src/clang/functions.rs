//! Copies a function, and gives its private variables their names and their marks.

use llvm::{Location, Node, Opcode, Type, Value};
use rustc_hash::FxHashMap;

use super::components::PartialStore;
use super::instructions::Copier;
use super::link::KERNEL_BODY;
use super::linker::Linker;
use crate::form::Declaration;
use crate::symbols;
use crate::visits::{self, Marked};

/// Calls that mean nothing here, or that make promises.
const DROPPED: [&str; 2] = ["llvm.lifetime.", "llvm.assume"];

/// The variable in which clang keeps what a function with several exits returns.
const RETURN_VALUE: &str = "retval";

/// An `alloca`, or the copy of a parameter that is passed by value.
#[derive(Clone, Copy)]
struct Private<'m> {
    address: Value<'m>,
    ty: Type<'m>,
    declaration: Option<usize>,
}

struct Function<'l, 'm> {
    copier: Copier<'l, 'm>,
    source: Value<'m>,
    /// By their addresses in the source.
    privates: FxHashMap<Value<'m>, Private<'m>>,
}

pub fn copy<'m>(linker: &mut Linker<'m>, source: Value<'m>) {
    let target = linker.addresses[&source];
    let b = linker.module.define(target);
    // A kernel that only passes its arguments on would be a frame that the source does not have.
    let implementation = format!("{KERNEL_BODY}{}", source.name());
    let is_wrapper = source.is_spir_kernel()
        && source.instructions().filter_map(Value::callee).any(|callee| callee.name() == implementation);
    let subprogram = source.description().filter(|_| !is_wrapper);
    subprogram.inspect(|subprogram| target.describe_as(*subprogram));

    let order = source.reverse_postorder();
    let mut blocks: FxHashMap<_, _> = order.iter().map(|block| (*block, b.block())).collect();
    for block in source.blocks().skip(1) {
        blocks.entry(block).and_modify(|new| *new = b.new_block());
    }
    let values = source.parameters().zip(target.make_internal().parameters()).collect();
    let mut function = Function {
        copier: Copier { linker, b, values, blocks, places: FxHashMap::default() },
        source,
        privates: FxHashMap::default(),
    };
    function.make_room(subprogram.is_some());
    function.copy_code(&order, subprogram.is_some());
    let Copier { linker, blocks, .. } = function.copier;
    if let Some((map, subprogram)) = linker.coverage.as_mut().zip(subprogram) {
        let marks = super::outline::add(map, subprogram, &order);
        let marked =
            order.iter().zip(&marks).map(|(old, marks)| Marked { first: blocks[old], last: blocks[old], marks });
        visits::mark(linker.module, target, &Vec::from_iter(marked));
    }
}

impl<'m> Function<'_, 'm> {
    fn make_room(&mut self, is_described: bool) {
        let Copier { linker, b, values, .. } = &mut self.copier;
        let declared = self.source.instructions().filter(|_| is_described).flat_map(Value::declarations);
        let declared: FxHashMap<_, _> =
            declared.map(|(address, variable, at)| (address, (variable, at.column()))).collect();
        let passed = (0..).zip(self.source.parameters());
        let passed =
            passed.filter_map(|(at, it)| Some((it, self.source.by_value(at)?, self.source.argument_align(at))));
        let entry = self.source.blocks().take(1).flat_map(llvm::Block::instructions);
        let allocas = entry.filter(|it| it.is(Opcode::LLVMAlloca) && it.operand(0).int() == Some(1));
        for (old, ty, align) in passed.chain(allocas.map(|it| (it, it.allocated_type(), it.align()))) {
            let ty = linker.ty(ty);
            let address = b.at_entry().alloca(ty).aligned(align);
            let declaration =
                declared.get(&old).map(|&(variable, column)| linker.declare(Some(variable), column, ty, align));
            declaration.inspect(|number| _ = address.named(&Declaration::alloca_name(*number)));
            // The callee makes the copy, so that inlining leaves one that has a name.
            if let Some(original) = values.insert(old, address) {
                b.copy((address, 1), (original, 1), b.i64(linker.module.size_of(ty)), false);
            }
            if old.name() == RETURN_VALUE && !ty.is_aggregate() {
                let number = linker.declare(self.source.description(), 0, ty, align);
                linker.declarations[number].holds = ir::Holds::Result;
                b.store(b.load(ty, linker.symbols.unwritten(number)).aligned(1), address);
            }
            self.privates.insert(old, Private { address, ty, declaration });
        }
    }

    fn copy_code(&mut self, order: &[llvm::Block<'m>], is_described: bool) {
        let b = self.copier.b;
        // Private variables stay as they are: nobody else sees them, and whole accesses let them leave memory.
        let partial = self.source.instructions().filter_map(PartialStore::of);
        let partial = partial.filter(|partial| !self.privates.contains_key(&partial.store.address()));
        let partial: FxHashMap<_, _> = partial.flat_map(|it| [(it.load, None), (it.store, Some(it))]).collect();
        let mut phis = Vec::new();
        for block in order {
            b.resume(self.copier.blocks[block]);
            for old in block.instructions() {
                for (address, variable, location) in old.declarations().into_iter().filter(|_| is_described) {
                    self.enter_scope(address, variable, location);
                }
                b.set_location(old.location().filter(|_| is_described));
                let copier = &mut self.copier;
                match partial.get(&old) {
                    Some(None) => _ = copier.values.insert(old, copier.linker.ty(old.ty()).zero()),
                    Some(Some(store)) if store.copy(copier).is_some() => {}
                    _ if self.privates.contains_key(&old) || DROPPED.iter().any(|name| old.calls(name)) => {}
                    _ if old.is(Opcode::LLVMPHI) => {
                        copier.values.insert(old, b.phi(copier.linker.ty(old.ty())));
                        phis.push(old);
                    }
                    _ => copier.instruction(old),
                }
            }
        }
        // LLVM's verifier finds a phi that is left without one of its values.
        for (phi, (from, value)) in phis.into_iter().flat_map(|phi| phi.incoming().map(move |edge| (phi, edge))) {
            if let Some((from, value)) =
                self.copier.blocks.get(&from).copied().and_then(|from| Some((from, self.copier.value(value)?)))
            {
                b.add_incoming(self.copier.values[&phi], from, value);
            }
        }
    }

    /// Marks a variable as never written, and tells a debugger of it and of the function's variables in local memory.
    fn enter_scope(&mut self, old: Value<'m>, variable: Node<'m>, location: Location<'m>) {
        let (Copier { linker, b, .. }, private) = (&mut self.copier, self.privates.get(&old));
        if let Some(&Private { address, ty, declaration: Some(number) }) = private.filter(|_| !variable.is_parameter())
        {
            let marker = linker.symbols.unwritten(number);
            b.set_location(ty.is_aggregate().then_some(location));
            if ty.is_aggregate() {
                b.copy((address, 1), (marker, 1), b.i64(linker.module.size_of(ty)), false);
            } else {
                b.store(b.load(ty, marker).aligned(1), address);
            }
        }
        let Some(descriptions) = &mut linker.descriptions else { return };
        b.set_location(Some(location));
        let locals = linker.local_variables.extract_if(.., |(_, local)| local.scope() == self.source.description());
        for (address, variable) in locals.chain(private.map(|private| (private.address, variable))) {
            descriptions.add(variable, self.source).inspect(|number| symbols::describe(*b, address, *number));
        }
    }
}
