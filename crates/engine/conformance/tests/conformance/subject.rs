//! Runs a kernel on an engine, through the interface that the runtime uses.

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};

use engine::{Allocation, BuildError, ContextId, Engine, MemoryKind, Place, Request};
use engine_cpu::CpuEngine;
use engine_cuda::CudaEngine;
use filetests::Launch;
use ir::interpret::{Argument, Buffer};
use protocol::{CodeKind, Finding, HostStack, Settings, Setup};
use sys::mapping::Mapping;

const CONTEXT: ContextId = ContextId(1);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Subject {
    /// With that many lanes.
    Cpu(u32, CodeKind),
    Cuda,
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Subject::Cpu(lanes, CodeKind::Quick) => write!(f, "quick{lanes}"),
            Subject::Cpu(lanes, CodeKind::Both) => write!(f, "both{lanes}"),
            Subject::Cpu(lanes, _) => write!(f, "cpu{lanes}"),
            Subject::Cuda => write!(f, "cuda"),
        }
    }
}

type Loaded = Result<Arc<dyn engine::Kernel>, BuildError>;

impl Subject {
    pub const ALL: [Subject; 10] = [
        Subject::Cpu(1, CodeKind::Tuned),
        Subject::Cpu(8, CodeKind::Tuned),
        Subject::Cpu(16, CodeKind::Tuned),
        Subject::Cpu(32, CodeKind::Tuned),
        Subject::Cpu(1, CodeKind::Quick),
        Subject::Cpu(8, CodeKind::Quick),
        Subject::Cpu(16, CodeKind::Quick),
        Subject::Cpu(32, CodeKind::Quick),
        Subject::Cpu(16, CodeKind::Both),
        Subject::Cuda,
    ];

    fn load(self, kernel: ir::Kernel, setup: Setup) -> (Loaded, Box<dyn Engine>) {
        if self == Subject::Cuda {
            let engine = CudaEngine::new(setup);
            (engine.load(kernel, CONTEXT), Box::new(engine))
        } else {
            let engine = CpuEngine::new(setup);
            (engine.load(kernel, CONTEXT), Box::new(engine))
        }
    }

    /// Gives the bytes of each buffer afterwards, and the findings.
    pub fn run(self, kernel: &ir::Kernel, launch: &Launch) -> Result<(Vec<Vec<u8>>, Vec<Finding>), String> {
        // Engines run one launch at a time in a process.
        static TURN: Mutex<()> = Mutex::new(());
        let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
        let (lanes, code) =
            if let Subject::Cpu(lanes, code) = self { (Some(lanes), code) } else { (None, CodeKind::Auto) };
        // With more threads, all groups could start before the first has ended.
        let num_threads = (code == CodeKind::Both).then_some(1);
        let settings = Settings { checks: launch.checks, lanes, code, num_threads, ..Settings::default() };
        let (setup, sink) = Setup::collecting(settings);
        let (kernel, engine) = self.load(kernel.clone(), setup);
        let mut allocations = Vec::new();
        let argument = |argument: &Argument| match argument {
            Argument::Value(bytes) => engine::Argument::Value(bytes.clone()),
            Argument::Local(bytes) => engine::Argument::Local(*bytes),
            Argument::Buffer(buffer) => {
                allocations.push(upload(&*engine, buffer));
                engine::Argument::Pointer(allocations[allocations.len() - 1].address)
            }
        };
        let launch = engine::Launch {
            label: None,
            geometry: launch.geometry,
            arguments: launch.arguments.iter().map(argument).collect(),
            context: CONTEXT,
            device: 0,
            checks: launch.checks,
            stack: HostStack::default(),
            sub_buffers: Vec::new(),
            forbidden: Vec::new(),
            residency: None,
        };
        kernel.map_err(|error| error.to_string())?.run(&launch, &[], &engine::Alone);
        Ok((allocations.iter().map(|allocation| download(&*engine, allocation)).collect(), sink.findings()))
    }
}

fn upload(engine: &dyn Engine, Buffer { bytes, written }: &Buffer) -> Arc<Allocation> {
    let (kind, size, stack) = (MemoryKind::Device, bytes.len() as u64, HostStack::default());
    let request = Request { kind, size, align: 64, context: CONTEXT, device: Some(0), read_only: false, stack };
    let (allocation, host) = (engine.allocate(request).unwrap(), staging(bytes.len()));
    bytes.iter().enumerate().for_each(|(offset, byte)| host.write(offset, *byte));
    engine.copy(Place::Allocation(&allocation, 0), Place::Host(host), size);
    if *written < bytes.len() {
        engine.mark_unwritten(&allocation, *written as u64, size - *written as u64);
    }
    allocation
}

fn download(engine: &dyn Engine, allocation: &Allocation) -> Vec<u8> {
    let host = staging(allocation.size() as usize);
    engine.copy(Place::Host(host), Place::Allocation(allocation, 0), allocation.size());
    engine.free(allocation, HostStack::default());
    (0..host.len()).map(|offset| host.read(offset)).collect()
}

fn staging(bytes: usize) -> sys::mapping::Bytes {
    Mapping::private(bytes).unwrap().leak().bytes(0..bytes)
}
