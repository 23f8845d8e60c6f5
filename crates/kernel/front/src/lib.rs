//! Turns SPIR-V and compiled OpenCL C into the scalar kernel form.
//!
//! A kernel takes three steps, of which only the first knows the source language:
//!
//! 1. `translate` builds what the kernel reaches as LLVM's code. With a table of what its symbols mean, that is a
//!    `Form`. For OpenCL C, `clang` makes one from that compiler's output.
//! 2. `clean` inlines, and turns private variables into values, without losing any fault of the program.
//! 3. `lift` reads the result into an [`ir::Kernel`].
//!
//! LLVM's passes are sound only for a correct program, so a form promises them nothing, and hides the sizes of its
//! variables. What the program's own compiler has already optimised away cannot be brought back. Signed arithmetic on
//! constants is folded as it wraps, and so loses its entry in [`ir::Function::no_signed_wrap`].

#![forbid(unsafe_code)]

mod built_ins;
mod clang;
mod clean;
mod descriptions;
mod error;
mod esimd;
mod form;
mod image_blocks;
mod images;
mod layout;
mod lift;
mod link;
mod matrix;
mod partial;
mod subject;
mod subscripts;
mod symbols;
mod target_region;
mod translate;
mod visits;

use std::sync::Arc;

pub use clang::SourceParameter;
pub use error::Error;
use error::{Result, invalid};
pub use form::Purpose;
use link::Linked;
pub use link::Module;
use protocol::coverage::Point;

/// Units of OpenCL C that are linked together.
pub struct CProgram(clang::Linked);

impl CProgram {
    /// Each unit is the assembly that clang makes for `spir64`, with debug information and before any pass.
    pub fn new(units: &[Arc<str>], for_debugger: bool) -> Result<CProgram> {
        clang::Linked::new(units, for_debugger, false).map(CProgram)
    }

    /// The same, with a [`ir::Probe::VISIT`] in its kernels for each of its [points](CProgram::points).
    pub fn with_coverage(units: &[Arc<str>], for_debugger: bool) -> Result<CProgram> {
        clang::Linked::new(units, for_debugger, true).map(CProgram)
    }

    /// Those of coverage, by their numbers.
    pub fn points(&self) -> &[Point] {
        &self.0.coverage.points
    }

    /// In the order of their definitions.
    pub fn kernel_names(&self) -> Vec<String> {
        self.0.kernel_names()
    }

    /// Functions and variables that are declared, and that neither a unit nor OpenCL supplies.
    pub fn missing_imports(&self) -> Vec<String> {
        self.0.missing_imports()
    }

    /// A kernel's parameters, and its attributes that are only hints.
    pub fn signature(&self, kernel: &str) -> Option<(&[SourceParameter], &str)> {
        self.0.signature(kernel)
    }

    /// Lifts one kernel. This is where the time goes, and it needs a deep stack.
    pub fn kernel(&self, name: &str) -> Result<ir::Kernel> {
        let mut form = self.0.form(name)?;
        clean::run(&mut form)?;
        lift::run(&form, &self.0.coverage.stretches)
    }
}

/// Modules that are linked together.
pub struct Program {
    linked: Linked,
}

impl Program {
    /// Checks only the modules' outline. A fault in a function fails the kernels that reach it.
    pub fn from_spirv(modules: Vec<Module>) -> Result<Program> {
        Ok(Program { linked: Linked::new(modules)? })
    }

    /// The same, with a [`ir::Probe::VISIT`] in its kernels for each of its [points](Program::points).
    #[must_use]
    pub fn with_coverage(mut self) -> Program {
        self.linked.is_covered = true;
        self
    }

    /// Those of coverage, by their numbers. The first use reads all of the modules' code.
    pub fn points(&self) -> &[Point] {
        &self.linked.coverage().map.points
    }

    /// In the order of their entry points, each once.
    pub fn kernel_names(&self) -> Vec<String> {
        self.linked.kernel_names()
    }

    /// Functions and variables that are used, and that neither a module nor the front end supplies.
    pub fn missing_imports(&self) -> Vec<String> {
        self.linked.missing_imports(|import, name| translate::supplies_import(&self.linked, import, name))
    }

    /// Lifts one kernel. This is where the time goes, and it needs a deep stack.
    pub fn kernel(&self, name: &str) -> Result<ir::Kernel> {
        self.kernel_for(name, Purpose::Running)
    }

    /// The same, for any purpose.
    pub fn kernel_for(&self, name: &str, purpose: Purpose) -> Result<ir::Kernel> {
        let Some(entry) = self.linked.kernel(name) else { return invalid(format!("no kernel is named {name}")) };
        let mut form = translate::kernel(&self.linked, entry, name, purpose)?;
        clean::run(&mut form)?;
        let stretches = &self.linked.coverage().map.stretches;
        if !quirks::libomptarget::is_kernel(name) {
            return lift::run(&form, stretches);
        }
        target_region::leave_loads_to_the_storer(&mut form)?;
        let mut kernel = lift::run(&form, stretches)?;
        target_region::relax_alignment(&mut kernel);
        Ok(kernel)
    }

    /// A variable, by its linkage name or its name for the host, with those that its initial value points to.
    pub fn global(&self, name: &str) -> Option<(ir::GlobalId, Vec<ir::Global>)> {
        translate::global(&self.linked, self.linked.variable(name)?)
    }
}
