//! The engine with no runtime, driver or launcher around it.

use engine::*;
use gpugrind_engine_cpu::CpuEngine;
use protocol::{Checks, HostStack, Kind, Settings, Setup};
use sys::mapping::Mapping;

const CONTEXT: ContextId = ContextId(1);

/// `kernel void f(global int* p) { if (p[0] == 0) p[1] = 1; }`
#[rustfmt::skip]
const MODULE: &[u32] = &[
    0x0723_0203, 0x1_0000, 0, 18, 0,
    2 << 16 | 17, 4, 2 << 16 | 17, 6, 3 << 16 | 14, 2, 2, 4 << 16 | 15, 6, 5, b'f' as u32,
    2 << 16 | 19, 1, 4 << 16 | 21, 2, 32, 0, 4 << 16 | 32, 3, 5, 2, 4 << 16 | 33, 4, 1, 3, 2 << 16 | 20, 7,
    4 << 16 | 43, 2, 9, 0, 4 << 16 | 43, 2, 10, 1,
    5 << 16 | 54, 1, 5, 0, 4, 3 << 16 | 55, 3, 6,
    2 << 16 | 248, 8, 4 << 16 | 61, 2, 11, 6, 5 << 16 | 170, 7, 12, 11, 9, 4 << 16 | 250, 12, 13, 14,
    2 << 16 | 248, 13, 5 << 16 | 67, 3, 15, 6, 10, 3 << 16 | 62, 15, 10, 2 << 16 | 249, 14,
    2 << 16 | 248, 14, 1 << 16 | 253, 1 << 16 | 56,
];

/// Runs the kernel on an allocation of that size, whose first word may be zeroed. Gives the kinds of its findings.
fn run(checks: Checks, size: u64, zeroes: bool) -> Vec<Kind> {
    let (setup, sink) = Setup::collecting(Settings { checks, num_threads: Some(1), ..Settings::default() });
    let (engine, stack) = (CpuEngine::new(setup), HostStack::default());
    let (kind, device) = (MemoryKind::Device, Some(0));
    let request = Request { kind, size, align: 4, context: CONTEXT, device, read_only: false, stack: stack.clone() };
    let memory = engine.allocate(request).unwrap();
    if zeroes {
        let zeros = Mapping::private(4).unwrap().leak().bytes(0..4);
        engine.copy(Place::Allocation(&memory, 0), Place::Host(zeros), 4);
    }
    let bytes = MODULE.iter().flat_map(|word| word.to_le_bytes()).collect();
    let program = engine.build(Source::Spirv(vec![SpirvModule { bytes, specializations: Vec::new() }]), CONTEXT, 0);
    let geometry = Geometry::single(16);
    let arguments = vec![Argument::Pointer(memory.address)];
    let launch = Launch {
        label: None,
        geometry,
        arguments,
        context: CONTEXT,
        device: 0,
        checks,
        stack,
        sub_buffers: Vec::new(),
        forbidden: Vec::new(),
        residency: None,
    };
    assert_eq!(program.unwrap().kernel("f").unwrap().run(&launch, &[], &engine::Alone).ending, Ending::Completed);
    sink.findings().iter().map(|finding| finding.kind).collect()
}

#[test]
fn each_engine_follows_its_own_settings_and_tells_its_own_sink() {
    assert_eq!(run(Checks::ALL, 4, true), [Kind::OutOfBounds]);
    assert_eq!(run(Checks::ALL, 8, true), []);
    assert_eq!(run(Checks::ALL, 8, false), [Kind::Uninitialized]);
    assert_eq!(run(Checks { uninitialized: false, ..Checks::ALL }, 8, false), []);
}
