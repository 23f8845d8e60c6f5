//! A program: its kernels, made when they are asked for, and the memory of its variables.

use std::convert::Infallible;
use std::sync::Arc;

use engine::{Allocation, BuildError, Declaration, DeclaredParameter, Kernel, Program, Source};
use front::Purpose;
use parking_lot::Mutex;
use protocol::coverage::{Point, Visits};
use protocol::{Blame, Compilation, HostStack};
use rustc_hash::FxHashMap;

use crate::CoreKernel;
use crate::compiling::{compiling, from_compiler};
pub use crate::variables::Variables;
use cache::Key;

/// The [`Program`] of every engine. A kernel is made once, and so is its error.
pub struct CoreProgram {
    source: Arc<Code>,
    /// Kept only if launches are captured.
    given: Option<Source>,
    key: Key,
    variables: Arc<Variables>,
    complete: Box<dyn Fn(CoreKernel) -> Made + Send + Sync>,
    kernels: Mutex<FxHashMap<String, Made>>,
}

type Made = Result<Arc<dyn Kernel>, BuildError>;

enum Code {
    Spirv(front::Program),
    C(Box<front::CProgram>, Vec<Arc<str>>),
}

impl Code {
    fn lift(&self, name: &str, purpose: Purpose) -> Result<ir::Kernel, front::Error> {
        match self {
            Code::Spirv(source) => source.kernel_for(name, purpose),
            Code::C(_, units) if purpose == Purpose::Wording => front::CProgram::new(units, true)?.kernel(name),
            Code::C(source, _) => source.kernel(name),
        }
    }

    fn points(&self) -> &[Point] {
        match self {
            Code::Spirv(source) => source.points(),
            Code::C(source, _) => source.points(),
        }
    }
}

/// Says whose fault a failure of the front end is.
fn with_blame(error: front::Error) -> BuildError {
    match error {
        front::Error::Invalid(log) => Blame::Program.error(log),
        front::Error::Unsupported(log) => Blame::Gap.error(log),
        front::Error::Internal(log) => Blame::Bug.error(log),
    }
}

impl CoreProgram {
    /// `complete` makes each kernel one of the engine's own.
    pub fn build(
        source: Source,
        variables: Arc<Variables>,
        complete: impl Fn(CoreKernel) -> Made + Send + Sync + 'static,
    ) -> Result<CoreProgram, BuildError> {
        let (setup, complete) = (variables.memory.setup, Box::new(complete));
        let (is_covered, given) = (setup.settings.coverage, setup.settings.capturing.is_some().then(|| source.clone()));
        let (code, key) = match source {
            Source::Spirv(modules) => {
                let key = modules.iter().fold(Key::default(), |key, it| key.with(&(&it.bytes, &it.specializations)));
                let module =
                    |it: engine::SpirvModule| front::Module { bytes: it.bytes, specializations: it.specializations };
                let linked =
                    front::Program::from_spirv(modules.into_iter().map(module).collect()).map_err(with_blame)?;
                (Code::Spirv(if is_covered { linked.with_coverage() } else { linked }), key)
            }
            Source::Llvm(units) => {
                let new = if is_covered { front::CProgram::with_coverage } else { front::CProgram::new };
                let link = || compiling(|| new(&units, setup.settings.debugger));
                let linked = setup.while_compiling(Compilation::Program, link).map_err(from_compiler)?;
                (Code::C(linked.map_err(with_blame)?.into(), units.clone()), Key::default().with(&units))
            }
        };
        let key = key.with(&is_covered);
        let program = CoreProgram { source: code.into(), given, key, variables, complete, kernels: Mutex::default() };
        if is_covered {
            program.list_points();
        }
        Ok(program)
    }

    /// So that the kernels count which are never launched.
    fn list_points(&self) {
        let (setup, read) = (self.variables.memory.setup, || Ok::<_, Infallible>(self.source.points().to_vec()));
        let Ok(points) = cache::get_or_make(setup.settings, self.key.with(&"points"), read);
        let builder = if let Code::C(..) = *self.source { HostStack::capture_native() } else { HostStack::default() };
        setup.sink.cover(&Vec::from_iter(points.into_iter().map(|point| (point, Visits::Counted(0)))), &builder);
    }

    fn make_kernel(&self, name: &str) -> Made {
        let setup = self.variables.memory.setup;
        let purpose = if setup.settings.debugger { Purpose::Debugging } else { Purpose::Running };
        let key = self.key.with(&(name, purpose));
        let prepare = || {
            let prepared =
                passes::prepare(self.source.lift(name, purpose).map_err(with_blame)?).map_err(from_compiler)?;
            let point = |&(point, counter): &(u32, u32)| (self.source.points()[point as usize].clone(), counter);
            let points = Vec::from_iter(prepared.visits.points.iter().map(point));
            Ok((prepared, points))
        };
        let make = || setup.while_compiling(Compilation::Kernel(name.into()), || compiling(prepare));
        let (prepared, points) = cache::get_or_make(setup.settings, key, || make().map_err(from_compiler)?)?;
        let (source, name) = (self.source.clone(), name.to_owned());
        // Without this form a finding only says less, so its errors are dropped.
        let relift = move || {
            let lift = || compiling(|| source.lift(&name, Purpose::Wording)).ok().and_then(Result::ok).ok_or(());
            cache::get_or_make(setup.settings, key.with(&Purpose::Wording), lift).ok()
        };
        let mut kernel = CoreKernel::new(prepared, key, self.variables.clone())?;
        kernel.relift = Some(Box::new(relift));
        (kernel.source, kernel.points) = (self.given.clone(), setup.settings.coverage.then_some(points));
        (self.complete)(kernel)
    }
}

impl Program for CoreProgram {
    fn kernel_names(&self) -> Vec<String> {
        match &*self.source {
            Code::Spirv(source) => source.kernel_names(),
            Code::C(source, _) => source.kernel_names(),
        }
    }

    fn missing_imports(&self) -> Vec<String> {
        match &*self.source {
            Code::Spirv(source) => source.missing_imports(),
            Code::C(source, _) => source.missing_imports(),
        }
    }

    fn declaration(&self, kernel: &str) -> Option<Declaration> {
        let Code::C(source, _) = &*self.source else { return None };
        let declared = |front::SourceParameter { name, type_name, qualifiers, access, space, .. }| DeclaredParameter {
            name,
            type_name,
            qualifiers,
            access,
            space,
        };
        let (parameters, hints) = source.signature(kernel)?;
        Some(Declaration { parameters: parameters.iter().cloned().map(declared).collect(), hints: hints.into() })
    }

    fn kernel(&self, name: &str) -> Result<Arc<dyn Kernel>, BuildError> {
        self.kernels.lock().entry(name.to_owned()).or_insert_with(|| self.make_kernel(name)).clone()
    }

    fn variable_bytes(&self) -> u64 {
        // A variable gets its memory with the first kernel that uses it.
        self.kernel_names().iter().for_each(|name| drop(self.kernel(name)));
        self.variables.writable_bytes()
    }

    fn adopt_variable(&self, key: &str, allocation: &Allocation) {
        self.variables.adopt(key, allocation);
    }

    fn global(&self, name: &str) -> Option<Arc<Allocation>> {
        let Code::Spirv(source) = &*self.source else { return None };
        let report = |BuildError { blame, message }| {
            self.variables.memory.setup.sink.emit(blame.finding(format!("cannot build the variable {name}: {message}")))
        };
        let (id, globals) = compiling(|| source.global(name)).map_err(from_compiler).map_err(report).ok()??;
        Some(self.variables.place(&globals).ok()?[id.index()].allocation.clone())
    }
}
