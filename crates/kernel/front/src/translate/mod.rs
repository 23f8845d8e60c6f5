//! Writes what a kernel reaches as LLVM assembly.
//!
//! Going through text lets LLVM's parser and verifier turn a malformed module into an error. All pointers are in one
//! address space, and nothing that promises well-defined behaviour (`inbounds`, `nsw`, assumptions, aliasing) is kept.

mod arithmetic;
mod calls;
mod constants;
mod function;
mod globals;
mod images;
mod instruction;
mod invoke_simd;
mod locations;
mod matrices;
mod memory;
mod names;
mod signature;
mod source_view;
mod types;

use std::fmt::Write;

pub use calls::supplies;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::form::{Declaration, Form, Intrinsic, Meaning};
use crate::layout::DATA_LAYOUT;
use crate::link::{Item, Linked};
use crate::{Error, Result, llvm};

struct Translator<'p> {
    linked: &'p Linked,
    types: types::Types,
    metadata: locations::Metadata,
    globals: globals::Globals,
    declarations: Vec<Declaration>,
    meanings: FxHashMap<String, Meaning>,
    /// The assembly that declares symbols.
    header: String,
    /// By intrinsic and signature.
    intrinsics: FxHashMap<(Intrinsic, String), usize>,
    /// Functions that pointers may lead to.
    exported: Vec<Item>,
    /// What is left of the steps that working out constants may take.
    fuel: u64,
    /// The kernel's, or the one that its code has turned out to need.
    sub_group_size: Option<u32>,
    /// Whether any function is ESIMD.
    has_esimd: bool,
    surfaces: Vec<usize>,
    /// Only for a debugger.
    source: Option<source_view::Descriptions>,
}

/// A function as assembly.
struct Translated {
    /// From the result's type on.
    text: String,
    callees: Vec<Item>,
}

pub fn kernel(linked: &Linked, entry: Item, name: &str, for_debugger: bool) -> Result<Form> {
    let mut translator = Translator::new(linked);
    translator.source = for_debugger.then(source_view::Descriptions::new);
    let mut kernel = ir::Kernel { name: name.to_owned(), ..Default::default() };
    let mut text = translator.entry(entry, &mut kernel)?;
    for (item, function) in translator.functions(entry)? {
        let linkage = if translator.exported.contains(&item) { "" } else { "internal " };
        let _ = write!(text, "define {linkage}{function}");
    }
    translator.initialize_globals()?;
    kernel.required_sub_group_size = translator.sub_group_size;

    let Translator { has_esimd, surfaces, types, metadata, globals, declarations, meanings, header, source, .. } =
        translator;
    let (types, metadata) = (types.definitions, metadata.finish());
    let text = format!("target datalayout = \"{DATA_LAYOUT}\"\n{types}{header}{text}{metadata}");
    let module = llvm::Module::parse(&text)
        .map_err(|problem| Error::Invalid(format!("the code of {name} is malformed: {}", problem.trim())))?;
    kernel.globals = globals.list;
    let (types, described) = source.map(|source| (source.types, source.variables)).unzip();
    kernel.source_view = types.map(|types| ir::SourceView { types, variables: Vec::new() });
    let source = linked.module(entry);
    let sized = source.execution_mode(entry.id, spirv::ExecutionMode::SharedLocalMemorySizeINTEL);
    let esimd_local_bytes = has_esimd.then(|| sized.and_then(|size| size.first().copied()).unwrap_or(0));
    Ok(Form {
        module,
        kernel,
        globals_declared: globals.declared,
        declarations,
        meanings,
        esimd_local_bytes,
        surfaces,
        described: described.unwrap_or_default(),
    })
}

pub fn global(linked: &Linked, variable: Item) -> Option<(ir::GlobalId, Vec<ir::Global>)> {
    let mut translator = Translator::new(linked);
    let id = translator.global(linked.resolve(variable).ok()?).ok()?;
    translator.initialize_globals().ok()?;
    Some((id, translator.globals.list))
}

impl<'p> Translator<'p> {
    fn new(linked: &'p Linked) -> Self {
        Translator {
            linked,
            types: Default::default(),
            metadata: Default::default(),
            globals: Default::default(),
            declarations: Vec::new(),
            meanings: FxHashMap::default(),
            header: "declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)\n".into(),
            intrinsics: FxHashMap::default(),
            exported: Vec::new(),
            fuel: 1 << 26,
            sub_group_size: None,
            has_esimd: false,
            surfaces: Vec::new(),
            source: None,
        }
    }

    fn definition(&self, item: Item) -> Result<spirv::Instruction<'p>> {
        Ok(self.linked.module(item).definition(item.id)?)
    }

    /// Declares a variable that has a meaning, and gives its operand.
    fn symbol(&mut self, name: String, meaning: Meaning) -> String {
        let operand = format!("@{name}");
        if self.meanings.insert(name, meaning).is_none() {
            let _ = writeln!(self.header, "{operand} = external global [0 x i8]");
        }
        operand
    }

    /// Every function that is reached, callers first. Inlining in that order copies each instruction once.
    fn functions(&mut self, entry: Item) -> Result<Vec<(Item, String)>> {
        let mut finished = Vec::new();
        let mut seen = FxHashSet::default();
        let mut roots = 0;
        let mut path: Vec<(Item, Translated)> = Vec::new();
        let mut next = Some(entry);
        loop {
            if let Some(item) = next.filter(|&item| seen.insert(item)) {
                path.push((item, function::translate(self, item)?));
            }
            next = path.last_mut().and_then(|(_, function)| function.callees.pop());
            if next.is_some() {
                continue;
            }
            if let Some((item, function)) = path.pop() {
                finished.push((item, function.text));
            } else if let Some(&root) = self.exported.get(roots) {
                (next, roots) = (Some(root), roots + 1);
            } else {
                finished.reverse();
                return Ok(finished);
            }
        }
    }
}
