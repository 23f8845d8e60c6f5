//! Turns the assembly that clang makes of OpenCL C into a [`Form`].
//!
//! `words` drops address spaces and every promise of well-defined behaviour, and keeps the names of units apart.
//! `functions` names private variables and marks them as unwritten, `variables` gives the others their meaning, and
//! `built_ins` writes a body for each mangled function in terms of the intrinsics that SPIR-V uses too.

mod built_ins;
mod components;
mod functions;
mod images;
mod mangled;
mod members;
mod metadata;
mod signature;
mod source_view;
mod synchronization;
mod variables;
mod words;

use std::fmt::Write;
use std::sync::Arc;

use metadata::Metadata;
use rustc_hash::{FxHashMap, FxHashSet};
pub use signature::SourceParameter;

use crate::form::{DESCRIBE, Declaration, Form, Meaning};
use crate::layout::DATA_LAYOUT;
use crate::{Error, Result, invalid, llvm};

/// Units that are linked together.
#[derive(Default)]
pub struct Linked {
    /// All but the function that loads a kernel's arguments.
    text: String,
    kernels: Vec<signature::Kernel>,
    variables: Vec<variables::Variable>,
    declarations: Vec<Declaration>,
    meanings: FxHashMap<String, Meaning>,
    /// Only for a debugger.
    descriptions: Option<source_view::Descriptions>,
    /// The symbol and the metadata of each variable in local memory.
    local_variables: Vec<(String, String)>,
    /// Whether each definition may be repeated, as that of an `inline` function.
    defined: FxHashMap<String, bool>,
    /// What units declare, with the line for a function.
    imports: Vec<(String, Option<String>)>,
}

impl Linked {
    pub fn new(units: &[Arc<str>], for_debugger: bool) -> Result<Linked> {
        let mut linked = Linked { text: format!("target datalayout = \"{DATA_LAYOUT}\"\n"), ..Linked::default() };
        if for_debugger {
            linked.descriptions = Some(source_view::Descriptions::new());
            let _ = writeln!(linked.text, "declare void @{DESCRIBE}(ptr, i32) nounwind willreturn");
        }
        let mut nodes = 0;
        for (number, unit) in units.iter().enumerate() {
            let lines = words::normalize(unit, number, &mut nodes);
            linked.add(&lines)?;
        }
        let mut seen: FxHashSet<String> = linked.defined.keys().cloned().collect();
        linked.imports.retain(|(name, _)| seen.insert(name.clone()));
        let mut library = built_ins::Library { text: &mut linked.text, meanings: &mut linked.meanings };
        linked.imports.retain(|(name, line)| line.as_ref().is_none_or(|line| !library.supply(name, line)));
        Ok(linked)
    }

    fn add(&mut self, lines: &[String]) -> Result<()> {
        let metadata = Metadata::new(lines);
        let mut rest = lines;
        while let Some(line) = rest.split_off_first() {
            if line.starts_with("define ") {
                let end = rest.iter().position(|line| line == "}").unwrap_or(rest.len());
                self.add_function(line, rest.split_off(..end).unwrap_or_default(), &metadata)?;
            } else if line.starts_with("declare ") {
                // LLVM declares its own intrinsics.
                let name = words::symbol(line).filter(|name| !name.starts_with("llvm."));
                self.imports.extend(name.map(|name| (name.to_owned(), Some(line.clone()))));
            } else if line.starts_with('@') {
                self.add_variable(line, &metadata)?;
            } else if line.starts_with(['%', '!']) && !line.starts_with("!llvm.module.flags") {
                let _ = writeln!(self.text, "{line}");
            }
        }
        Ok(())
    }

    /// Returns whether this is the name's first definition.
    fn define(&mut self, name: &str, may_repeat: bool) -> Result<bool> {
        match self.defined.insert(name.to_owned(), may_repeat) {
            Some(false) if !may_repeat => invalid(format!("error: `{name}` is defined twice")),
            earlier => Ok(earlier.is_none()),
        }
    }

    pub fn kernel_names(&self) -> Vec<String> {
        self.kernels.iter().map(|kernel| kernel.name.clone()).collect()
    }

    pub fn missing_imports(&self) -> Vec<String> {
        self.imports.iter().map(|(name, _)| name.trim_start_matches(functions::KERNEL_BODY).into()).collect()
    }

    pub fn signature(&self, kernel: &str) -> Option<(&[SourceParameter], &str)> {
        self.kernels.iter().find(|found| found.name == kernel).map(|found| (&*found.parameters, &*found.hints))
    }

    pub fn form(&self, name: &str) -> Result<Form> {
        let Some(source) = self.kernels.iter().find(|kernel| kernel.name == name) else {
            return invalid(format!("no kernel is named {name}"));
        };
        let parse = |text: &str| {
            let unreadable =
                |problem: String| Error::Unsupported(format!("cannot read what clang made: {}", problem.trim()));
            llvm::Module::parse(text).map_err(unreadable)
        };
        let types = self.text.lines().filter(|line| line.starts_with(['t', '%']));
        let layouts = parse(&(types.flat_map(|line| [line, "\n"]).collect::<String>() + &source.layout_probes()))?;
        let (kernel, entry) = source.interface(&layouts);
        let module = parse(&format!("{}{entry}", self.text))?;
        let mut meanings = self.meanings.clone();
        meanings.insert("gpugrind.arguments".into(), Meaning::Arguments);
        let mut form = Form {
            esimd_local_bytes: Default::default(),
            surfaces: Vec::new(),
            described: Vec::new(),
            module,
            kernel,
            globals_declared: Vec::new(),
            declarations: self.declarations.clone(),
            meanings,
        };
        if let Some(source) = &self.descriptions {
            form.kernel.source_view = Some(ir::SourceView { types: source.types.clone(), variables: Vec::new() });
            form.described.clone_from(&source.variables);
        }
        variables::read(&self.variables, &mut form)?;
        form.module.run("globaldce").map_err(Error::Internal)?;
        functions::fill_in_sizes(&mut form);
        members::add_checks(&mut form);
        Ok(form)
    }
}
