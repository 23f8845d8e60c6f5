//! Turns what clang makes of OpenCL C into a [`Form`].
//!
//! LLVM cannot change a type in place, so the units are copied into one new module. The copy has a single address space
//! and none of the promises of well-defined behaviour, and its names of different units are apart.
//!
//! `link` decides what each name stands for. `functions` names private variables and marks them as unwritten,
//! `instructions` copies the code, and [`crate::built_ins`] gives each of OpenCL's functions a body. The result is kept
//! as bitcode, from which each kernel gets a module of its own.

mod components;
mod functions;
mod instructions;
mod link;
mod linker;
mod outline;
mod shelves;
mod signature;
mod source_view;
mod variables;

use std::borrow::Cow;
use std::sync::Arc;

use linker::Linker;
use llvm::Module;
use rustc_hash::FxHashMap;
use shelves::Shelf;
pub use signature::SourceParameter;

use crate::error::{Error, Result, invalid};
use crate::form::{ARGUMENTS, Declaration, Form, Meaning};
use crate::layout::new_module;

/// Units that are linked together.
pub struct Linked {
    /// All but the function that loads a kernel's arguments.
    code: Shelf,
    kernels: Vec<signature::Kernel>,
    /// With the places where they are declared. An initial value that cannot be read fails the kernels, not the build.
    globals: Result<(Vec<ir::Global>, Vec<Option<ir::Location>>)>,
    declarations: Vec<Declaration>,
    meanings: FxHashMap<String, Meaning>,
    /// Only for a debugger.
    described: Option<(ir::SourceView, Vec<crate::form::Described>)>,
    missing: Vec<String>,
    /// Empty unless it was asked for.
    pub coverage: coverage::Map,
}

fn unreadable(problem: llvm::Error) -> Error {
    Error::Unsupported(format!("cannot read what clang made: {problem}"))
}

/// Renames the one word of an older clang's assembly that our LLVM no longer knows: a kernel's calling convention in
/// debug information, which nothing here reads.
///
/// It has to be done in the text, since LLVM upgrades only bitcode and its parser stops at the word. Stored program
/// binaries hold assembly. No string of the user's can be hit: clang escapes the line breaks in strings, so none starts
/// a line, and this kind of node has no strings of its own.
fn upgraded(assembly: &str) -> String {
    let is_function_type = |line: &str| {
        let node = line.strip_prefix('!').map(|rest| rest.trim_start_matches(|digit: char| digit.is_ascii_digit()));
        node.is_some_and(|node| node.starts_with(" = !DISubroutineType("))
    };
    let upgrade = |line| match is_function_type(line) {
        true => Cow::from(line.replace("cc: DW_CC_LLVM_OpenCLKernel", "cc: 0")),
        false => Cow::from(line),
    };
    assembly.split_inclusive('\n').map(upgrade).collect()
}

/// Whether a `typedef` states an alignment, which may be less than that of its type. Only debug information shows it.
fn has_unaligned_types(assembly: &str) -> bool {
    const ALIGNMENTS: [&str; 3] = ["align: 8)", "align: 16)", "align: 32)"];
    assembly.lines().any(|line| {
        line.starts_with('!') && line.contains("DW_TAG_typedef") && ALIGNMENTS.iter().any(|it| line.contains(it))
    })
}

fn parse(beside: &Module, assembly: &str) -> Result<Module> {
    beside.parse_beside(upgraded(assembly).as_bytes()).map_err(unreadable)
}

impl Linked {
    pub fn new(units: &[Arc<str>], for_debugger: bool, is_covered: bool) -> Result<Linked> {
        let module = new_module();
        let has_unaligned_types = units.iter().any(|unit| has_unaligned_types(unit));
        let units = units.iter().map(|unit| parse(&module, unit)).collect::<Result<Vec<_>>>()?;
        let mut linker = Linker::new(&module, for_debugger);
        linker.has_unaligned_types = has_unaligned_types;
        linker.coverage = is_covered.then(coverage::Map::default);
        let (functions, missing) = linker.resolve(&units)?;
        let kernels = functions.iter().filter(|function| function.is_spir_kernel());
        let kernels =
            kernels.map(|kernel| signature::Kernel::new(&module, *kernel, linker.addresses[kernel].name())).collect();
        functions.into_iter().for_each(|function| functions::copy(&mut linker, function));
        linker.symbols.arrays.finish(&module);
        module.verify().map_err(unreadable)?;
        Ok(Linked {
            code: Shelf::of(&module),
            kernels,
            globals: linker.globals(),
            declarations: linker.declarations,
            meanings: linker.symbols.meanings,
            described: linker.descriptions.map(source_view::Descriptions::finish),
            missing,
            coverage: linker.coverage.unwrap_or_default(),
        })
    }

    pub fn kernel_names(&self) -> Vec<String> {
        self.kernels.iter().map(|kernel| kernel.name.clone()).collect()
    }

    pub fn missing_imports(&self) -> Vec<String> {
        self.missing.clone()
    }

    pub fn signature(&self, kernel: &str) -> Option<(&[SourceParameter], &str)> {
        self.kernels.iter().find(|found| found.name == kernel).map(|found| (&*found.parameters, &*found.hints))
    }

    pub fn form(&self, name: &str) -> Result<Form> {
        let Some((number, source)) = self.kernels.iter().enumerate().find(|(_, kernel)| kernel.name == name) else {
            return invalid(format!("no kernel is named {name}"));
        };
        let symbols = Vec::from_iter(self.kernels.iter().map(|kernel| kernel.symbol.as_str()));
        let mut module = self.code.module_with(&symbols, number)?;
        let (mut kernel, (globals, globals_declared)) = (source.interface(&module), self.globals.clone()?);
        module.run("globaldce")?;
        let (source_view, described) = self.described.clone().unzip();
        kernel.globals = globals;
        kernel.source_view = source_view;
        let mut form = Form {
            module,
            kernel,
            globals_declared,
            declarations: self.declarations.clone(),
            meanings: self.meanings.clone(),
            esimd_local_bytes: None,
            surfaces: Vec::new(),
            described: described.unwrap_or_default(),
            groups_order_memory: false,
        };
        form.meanings.insert(ARGUMENTS.into(), Meaning::Arguments);
        Ok(form)
    }
}
