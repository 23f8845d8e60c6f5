//! Builds what a kernel of SPIR-V reaches as LLVM's code.
//!
//! The builder and LLVM's verifier turn a malformed module into an error, so little is checked here. They refuse a
//! mistake of ours in the same way, so that error is `Unsupported`. `Invalid` is only for a rule of SPIR-V that the
//! module's own words are seen to break.
//!
//! All pointers are in one address space, and nothing that promises well-defined behaviour (`inbounds`, `nsw`,
//! assumptions, aliasing) is handed to LLVM.
//!
//! A `Translator` holds what a kernel's functions share, and a `Writer` is at work on one of them. The other modules
//! each add one subject to these.

mod addresses;
mod arithmetic;
mod calls;
mod captures;
mod constants;
mod declare;
mod function;
mod globals;
mod images;
mod instruction;
mod invoke_simd;
mod locations;
mod matrices;
mod memory;
mod names;
mod narrow_floats;
mod opcodes;
mod operands;
mod read_types;
mod signature;
mod source_types;
mod source_view;
mod translator;
mod types;
mod views;
mod writer;

use rustc_hash::FxHashSet;
use translator::Translator;

use crate::error::{Result, untranslatable};
use crate::form::{Form, Purpose};
use crate::layout::new_module;
use crate::link::{Item, Linked};

pub fn kernel(linked: &Linked, entry: Item, name: &str, purpose: Purpose) -> Result<Form> {
    let module = new_module();
    let mut kernel = ir::Kernel { name: name.to_owned(), ..Default::default() };
    let (has_esimd, surfaces, globals, declarations, meanings, source) = {
        let mut translator = Translator::new(linked, &module);
        translator.source = (purpose != Purpose::Running).then(source_types::Descriptions::new);
        translator.keeps_values = purpose == Purpose::Wording;
        translator.marks_visits = linked.is_covered && purpose != Purpose::Wording;
        translator.entry(entry, &mut kernel)?;
        define_all(&mut translator, entry)?;
        translator.symbols.arrays.finish(&module);
        // Unoptimised code has its accessors' indexes marked, which says more.
        kernel.strided_arrays.retain(|array| !array.is_accessor || !translator.marks_accessors);
        translator.initialize_globals()?;
        kernel.required_sub_group_size = translator.sub_group_size;
        let Translator { has_esimd, surfaces, globals, declarations, symbols, source, .. } = translator;
        (has_esimd, surfaces, globals, declarations, symbols.meanings, source)
    };
    module.verify().or_else(untranslatable)?;
    kernel.globals = globals.list;
    let described;
    (kernel.source_view, described) = source.map(source_types::Descriptions::finish).unzip();
    let source = linked.module(entry);
    let sized = source.execution_mode(entry.id, spirv::ExecutionMode::SharedLocalMemorySizeINTEL);
    let esimd_local_bytes = has_esimd.then(|| sized.and_then(|size| size.first().copied()).unwrap_or(0));
    Ok(Form {
        meanings,
        module,
        kernel,
        globals_declared: globals.declared,
        declarations,
        esimd_local_bytes,
        surfaces,
        described: described.unwrap_or_default(),
        groups_order_memory: !source.is_opencl_c
            || quirks::dpcpp::is_kernel(name)
            || quirks::libomptarget::is_kernel(name),
    })
}

pub fn global(linked: &Linked, variable: Item) -> Option<(ir::GlobalId, Vec<ir::Global>)> {
    let module = new_module();
    let mut translator = Translator::new(linked, &module);
    let id = translator.global(linked.resolve(variable).ok()?).ok()?;
    translator.initialize_globals().ok()?;
    Some((id, translator.globals.list))
}

/// Whether an import that no module defines is the implementation's to provide.
pub fn supplies_import(linked: &Linked, import: Item, name: &str) -> bool {
    let is_built_in = || Translator::new(linked, &new_module()).built_in_function(import, name).is_some();
    calls::supplies(name) || crate::built_ins::may_be_named(name) && is_built_in()
}

/// Translates every function that is reached, by calls or through pointers.
fn define_all(translator: &mut Translator, entry: Item) -> Result<()> {
    let (mut seen, mut pending, mut roots) = (FxHashSet::default(), vec![entry], 0);
    loop {
        while let Some(item) = pending.pop() {
            if seen.insert(item) {
                pending.extend(function::translate(translator, item)?.into_iter().rev());
            }
        }
        let Some(&root) = translator.exported.get(roots) else { break };
        (pending, roots) = (vec![root], roots + 1);
    }
    for item in seen.into_iter().filter(|item| !translator.exported.contains(item)) {
        translator.functions[&item].make_internal();
    }
    Ok(())
}
