//! Property tests on generated kernels. `GPUGRIND_SEEDS=N` tries more of them.

mod elementary;
mod inspection;
mod model;
mod proofs;
mod races;
mod sharing;

use std::collections::BTreeSet;
use std::sync::{Arc, LazyLock};

use cache::Key;
use engine::{Argument, ContextId, Geometry, Launch, MemoryKind, Request};
use engine_shared::memory::{Block, Memory};
use engine_shared::program::Variables;
use fastrand::Rng;
use protocol::{Checks, Finding, HostStack, Kind, Settings, Setup};

use crate::kernel::CpuKernel;

const CONTEXT: ContextId = ContextId(1);
static MEMORY: LazyLock<Memory> =
    LazyLock::new(|| Memory::new(Setup::collecting(Settings { num_threads: Some(4), ..Settings::default() }).0));

fn build(kernel: ir::Kernel, lanes: u32) -> CpuKernel {
    let variables = Variables::new(*MEMORY, CONTEXT, 0);
    let mut kernel = CpuKernel::new(
        engine_shared::CoreKernel::new(passes::prepare(kernel).unwrap(), Key::default(), variables).unwrap(),
    );
    kernel.lanes = Some(lanes);
    kernel
}

/// Memory that is freed when dropped.
struct Buffer(Arc<Block>);

impl Buffer {
    /// The words after `written` stay unwritten.
    fn new(words: usize, written: &[u32]) -> Buffer {
        Buffer::of_kind(MemoryKind::Device, words, written)
    }

    fn of_kind(kind: MemoryKind, words: usize, written: &[u32]) -> Buffer {
        let request = Request {
            kind,
            size: 4 * words as u64,
            align: 64,
            context: CONTEXT,
            device: Some(0),
            read_only: false,
            stack: HostStack::default(),
        };
        let block = MEMORY.allocate(request, None).unwrap();
        written.iter().enumerate().for_each(|(word, value)| block.data().write(4 * word, *value));
        block.mark_written(0, 4 * written.len());
        Buffer(block)
    }

    fn words(&self) -> Vec<u32> {
        (0..self.0.data().len() / 4).map(|word| self.0.data().read(4 * word)).collect()
    }
}

impl Drop for Buffer {
    fn drop(&mut self) {
        MEMORY.free(&self.0.allocation, HostStack::default());
    }
}

fn run(kernel: &CpuKernel, geometry: Geometry, buffers: &[&Buffer]) -> Vec<Finding> {
    let arguments = buffers.iter().map(|buffer| Argument::Pointer(buffer.0.allocation.address)).collect();
    let launch = Launch {
        label: None,
        geometry,
        arguments,
        context: CONTEXT,
        device: 0,
        checks: Checks::ALL,
        stack: HostStack::default(),
        sub_buffers: Vec::new(),
        forbidden: Vec::new(),
        residency: None,
    };
    let mut findings = Vec::new();
    crate::launch::run(kernel, &launch, &[], &engine::Alone, &mut |more| findings.extend(more));
    findings
}

fn line_of(stack: &protocol::Stack) -> u32 {
    let protocol::Trace::Source(frames) = &stack.trace else { panic!("{stack:?} is not in a kernel") };
    frames[0].line.unwrap()
}

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

fn parse(text: &str) -> ir::Kernel {
    ir::text::parse(text, Some("test")).unwrap_or_else(|error| panic!("{error:?} in {text}")).kernel
}

/// The two lines of each.
fn races(findings: &[Finding]) -> BTreeSet<(u32, u32)> {
    let lines = |finding: &Finding| [0, 1].map(|side| line_of(&finding.stacks[side]));
    let races = findings.iter().filter(|finding| finding.kind == Kind::DataRace);
    races.map(lines).map(|[a, b]| (a.min(b), a.max(b))).collect()
}

/// Along one dimension, with sub-groups of 16.
fn groups_of(count: u32, size: u32) -> Geometry {
    Geometry { group_count: [count.into(), 1, 1], group_size: [size, 1, 1], ..Geometry::single(16) }
}
