//! A scope, an order or a fence's flags that a kernel computes act as the constant of the same value does.

use ir::interpret::{self, Argument, Buffer, Event};
use ir::{Atomic, AtomicKind, Geometry, Kernel, Op, Probe, Scope, Type, edit};

use crate::assembler::lift;

const OPERATIONS: [&str; 7] = [
    "ControlBarrier %2 %scope %flags",
    "ControlBarrier %3 %scope %flags",
    "MemoryBarrier %scope %flags",
    "AtomicLoad %int %old %out %scope %flags",
    "AtomicStore %out %scope %flags %1",
    "AtomicIAdd %int %old %out %scope %flags %1",
    "AtomicCompareExchange %int %old %out %scope %flags %flags %1 %2",
];
const ORDERS: [u32; 5] = [0, 0x2, 0x4, 0x8, 0x10];
const MEMORIES: [u32; 4] = [0, 0x100, 0x200, 0x300];

/// All that the race detector takes from an operation that synchronises.
fn effect_of(op: &Op) -> Option<String> {
    let reach = |scope: Scope| scope.min(Scope::Device);
    Some(match *op {
        Op::Barrier { group, fence } => format!("{:?}", (group, reach(fence.scope), fence.local, fence.global)),
        Op::Fence(fence) => format!("{:?}", (reach(fence.scope), fence.order.acquires(), fence.order.releases())),
        Op::Atomic(Atomic { kind, order, scope, .. }) => {
            let (acquires, releases) =
                (order.acquires() && kind != AtomicKind::Store, order.releases() && kind != AtomicKind::Load);
            let acquires_in_failure = matches!(kind, AtomicKind::CompareExchange(failure) if failure.acquires());
            format!("{:?}", (reach(scope), acquires, releases, acquires_in_failure))
        }
        _ => return None,
    })
}

/// The effects that one work-item has, with those words in its buffer.
fn effects(mut kernel: Kernel, words: [u32; 2]) -> Vec<String> {
    edit::rewrite(&mut kernel.functions[0], |b, instruction| {
        if let Some(rule) = effect_of(&instruction.op) {
            let always = b.constant(Type::BOOL, -1);
            b.effect(Op::Probe(Probe { rule, aborts: false }, vec![always]));
        }
        edit::keep(b, instruction);
    });
    let buffer = Buffer { bytes: words.map(u32::to_le_bytes).concat(), written: 8 };
    let records =
        interpret::run(&kernel, Geometry::single(8), &mut [Argument::Buffer(buffer), Argument::Value(vec![0; 4])]);
    let hits = records.unwrap().into_iter().map(|record| record.event);
    hits.filter_map(|event| if let Event::Hit(probe, _) = event { Some(probe.rule) } else { None }).collect()
}

#[test]
fn computed_operands_synchronise_as_constants_do() {
    for operation in OPERATIONS {
        let loads = "Load %int %scope %out; PtrAccessChain %global %second %out %1; Load %int %flags %second";
        let computed = lift("", &format!("{loads}; {operation}"));
        for (scope, order) in (0..5).flat_map(|scope| ORDERS.map(|order| (scope, order))) {
            for flags in MEMORIES.map(|memory| order | memory) {
                let constant = lift(&format!("Constant %int %scope {scope}; Constant %int %flags {flags}"), operation);
                let expected = effects(constant, [0; 2]);
                assert_eq!(expected.len(), 1);
                assert_eq!(effects(computed.clone(), [scope, flags]), expected, "{operation}: {scope}, {flags:#x}");
            }
        }
    }
}
