//! What is known of a kernel before an engine compiles it.

use std::sync::{Arc, OnceLock};

use engine::{BuildError, KernelInfo, LocalArray};
use ir::{LocationId, Root, Space, VariableId};
use passes::{Ownership, Prepared, RaceFacts};
use protocol::{Frame, Setup};

use crate::cache::Key;
use crate::memory::{Block, Memory, Origin};
use crate::variables::Variables;

pub struct CoreKernel {
    pub prepared: Prepared,
    pub memory: Memory,
    pub globals: Vec<Arc<Block>>,
    /// Sorted, and without private variables.
    pub roots: Vec<Root>,
    pub may_spin: bool,
    pub info: KernelInfo,
    pub key: Key,
    _variables: Arc<Variables>,
    race_facts: OnceLock<RaceFacts>,
    ownership: OnceLock<Ownership>,
    declarations: OnceLock<Vec<Origin>>,
}

fn frames(kernel: &ir::Kernel, location: Option<LocationId>) -> Vec<Frame> {
    let frame = |at: &ir::Location| Frame {
        function: Some(at.function.clone()).filter(|name| !name.is_empty()),
        file: Some(at.file.clone()),
        line: Some(at.line).filter(|line| *line > 0),
        column: Some(at.column).filter(|column| *column > 0),
    };
    kernel.inlining_chain(location).map(frame).collect()
}

impl CoreKernel {
    pub fn new(prepared: Prepared, key: Key, variables: Arc<Variables>) -> Result<CoreKernel, BuildError> {
        let kernel = &prepared.kernel;
        let local_array = |variable: &ir::Variable| LocalArray {
            name: variable.name.clone(),
            size: variable.size,
            declared: frames(kernel, variable.declared),
        };
        let info = KernelInfo {
            name: kernel.name.clone(),
            parameters: kernel.parameters.clone(),
            local_arrays: kernel
                .variables
                .iter()
                .filter(|variable| variable.space == Space::Local && !variable.written_by_all)
                .map(local_array)
                .collect(),
            private_bytes: prepared.frames.iter().map(|frame| frame.bytes).sum(),
            required_group_size: kernel.required_group_size,
            required_sub_group_size: kernel.required_sub_group_size,
            features: prepared.features,
        };
        Ok(CoreKernel {
            memory: variables.memory,
            globals: variables.place(&kernel.globals)?,
            roots: prepared.roots(),
            may_spin: prepared.accesses.iter().any(|access| access.may_spin),
            info,
            key,
            _variables: variables,
            race_facts: OnceLock::new(),
            ownership: OnceLock::new(),
            declarations: OnceLock::new(),
            prepared,
        })
    }

    /// The settings and the sink of its engine.
    pub fn setup(&self) -> Setup {
        self.memory.setup
    }

    pub fn frames(&self, location: Option<LocationId>) -> Vec<Frame> {
        frames(&self.prepared.kernel, location)
    }

    pub fn pointer_name(&self, offset: u32) -> Option<String> {
        self.prepared.kernel.pointer_names.iter().find(|(at, _)| *at == offset).map(|(_, name)| name.clone())
    }

    pub fn global_of(&self, block: &Arc<Block>) -> Option<&ir::Global> {
        Some(&self.prepared.kernel.globals[self.globals.iter().position(|own| Arc::ptr_eq(own, block))?])
    }

    pub fn origin_of(&self, variable: VariableId) -> Origin {
        let origin = |variable: &ir::Variable| Origin::Variable {
            name: variable.name.clone(),
            space: variable.space,
            declared: self.frames(variable.declared).into(),
        };
        self.declarations.get_or_init(|| self.prepared.kernel.variables.iter().map(origin).collect())[variable.index()]
            .clone()
    }

    pub fn race_facts(&self) -> &RaceFacts {
        self.race_facts.get_or_init(|| RaceFacts::of(&self.prepared))
    }

    pub fn ownership(&self) -> &Ownership {
        self.ownership.get_or_init(|| Ownership::of(&self.prepared))
    }
}
