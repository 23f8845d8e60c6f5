//! A program: its kernels, made when they are asked for, and the memory of its variables.

use std::sync::Arc;

use engine::{
    Allocation, BuildError, ContextId, Declaration, DeclaredParameter, Kernel, MemoryKind, Program, Request, Source,
};
use ir::Global;
use parking_lot::Mutex;
use protocol::{Blame, HostStack};
use rustc_hash::FxHashMap;

use crate::CoreKernel;
use crate::cache::{self, Key};
use crate::compiling::{compiling, from_compiler};
use crate::memory::{Block, Memory};

pub struct CoreProgram {
    source: Code,
    key: Key,
    variables: Arc<Variables>,
    complete: Box<dyn Fn(CoreKernel) -> Made + Send + Sync>,
    kernels: Mutex<FxHashMap<String, Made>>,
}

type Made = Result<Arc<dyn Kernel>, BuildError>;

enum Code {
    Spirv(front::Program),
    C(Box<front::CProgram>),
}

/// A program's global and constant variables, by key. They are freed when the program and its kernels are gone.
pub struct Variables {
    pub memory: Memory,
    context: ContextId,
    device: u32,
    blocks: Mutex<FxHashMap<String, Arc<Block>>>,
}

fn from_frontend(error: front::Error) -> BuildError {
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
        let complete = Box::new(complete);
        let modules = match source {
            Source::Spirv(modules) => modules,
            Source::Llvm(units) => {
                let source = Code::C(
                    front::CProgram::new(&units, variables.memory.setup.settings.debugger)
                        .map_err(from_frontend)?
                        .into(),
                );
                return Ok(CoreProgram {
                    source,
                    key: Key::default().with(&units),
                    variables,
                    complete,
                    kernels: Mutex::default(),
                });
            }
        };
        let key =
            modules.iter().fold(Key::default(), |key, module| key.with(&(&module.bytes, &module.specializations)));
        let module = |module: engine::SpirvModule| front::Module {
            bytes: module.bytes,
            specializations: module.specializations,
        };
        let source = front::Program::from_spirv(modules.into_iter().map(module).collect()).map_err(from_frontend)?;
        Ok(CoreProgram { source: Code::Spirv(source), key, variables, complete, kernels: Mutex::default() })
    }

    fn make_kernel(&self, name: &str) -> Made {
        let settings = self.variables.memory.setup.settings;
        let for_debugger = settings.debugger;
        let key = self.key.with(&(name, for_debugger));
        let lift = || match &self.source {
            Code::Spirv(source) if for_debugger => source.kernel_for_debugger(name),
            Code::Spirv(source) => source.kernel(name),
            Code::C(source) => source.kernel(name),
        };
        let prepare = || passes::prepare(lift().map_err(from_frontend)?).map_err(from_compiler);
        let prepared = cache::get_or_make(settings, key, || compiling(prepare).map_err(from_compiler)?)?;
        (self.complete)(CoreKernel::new(prepared, key, self.variables.clone())?)
    }
}

impl Program for CoreProgram {
    fn kernel_names(&self) -> Vec<String> {
        match &self.source {
            Code::Spirv(source) => source.kernel_names(),
            Code::C(source) => source.kernel_names(),
        }
    }

    fn missing_imports(&self) -> Vec<String> {
        match &self.source {
            Code::Spirv(source) => source.missing_imports(),
            Code::C(source) => source.missing_imports(),
        }
    }

    fn declaration(&self, kernel: &str) -> Option<Declaration> {
        let Code::C(source) = &self.source else { return None };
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
        let blocks = self.variables.blocks.lock();
        blocks.values().filter(|block| !block.allocation.request.read_only).map(|block| block.allocation.size()).sum()
    }

    fn global(&self, name: &str) -> Option<Arc<Allocation>> {
        let Code::Spirv(source) = &self.source else { return None };
        let (id, globals) = source.global(name)?;
        Some(self.variables.place(&globals).ok()?[id.index()].allocation.clone())
    }
}

impl Variables {
    pub fn new(memory: Memory, context: ContextId, device: u32) -> Arc<Variables> {
        Arc::new(Variables { memory, context, device, blocks: Mutex::default() })
    }

    /// The memory of each of `globals`. Those that are new get their initial values.
    pub fn place(&self, globals: &[Global]) -> Result<Vec<Arc<Block>>, BuildError> {
        let mut known = self.blocks.lock();
        let new: Vec<&Global> = globals.iter().filter(|global| !known.contains_key(&global.key)).collect();
        for global in &new {
            let request = Request {
                kind: MemoryKind::Variable,
                size: global.size,
                align: global.align.into(),
                context: self.context,
                device: Some(self.device),
                read_only: global.read_only,
                stack: HostStack::default(),
            };
            let block = self
                .memory
                .allocate(request, global.name.clone())
                .map_err(|error| Blame::Limit.error(format!("{error} of variables")))?;
            block.data().slice(0, global.initial.len()).copy_from_slice(&global.initial);
            block.mark_written(0, block.data().len());
            known.insert(global.key.clone(), block);
        }
        for global in new {
            let data = known[&global.key].data();
            for relocation in &global.relocations {
                let address = known[&globals[relocation.pointee.index()].key].allocation.address;
                data.write(
                    relocation.offset as usize,
                    data.read::<u64>(relocation.offset as usize).wrapping_add(address),
                );
            }
        }
        Ok(globals.iter().map(|global| known[&global.key].clone()).collect())
    }
}

impl Drop for Variables {
    fn drop(&mut self) {
        self.blocks.get_mut().values().for_each(|block| self.memory.free(&block.allocation, HostStack::default()));
    }
}
