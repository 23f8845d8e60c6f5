//! Random command graphs, judged by the runtime and by an exhaustive happens-before model.

use std::collections::BTreeSet;
use std::sync::Arc;

use engine::{Allocation, TouchKind};
use gpugrind_runtime::{Command, Event, Order};
use ir::Scope;
use protocol::{Kind, Trace};

use crate::BRIEFLY;
use crate::fake::{Access, Bench};

/// Step `n` signals event `n`, and may wait for any event, also a later one.
const STEPS: usize = 24;
/// The runtime reports one command's races with up to eight others.
const KERNELS: usize = 9;

struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 = self.0.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (self.0 >> 33) as usize % bound
    }

    fn access(&mut self, allocations: &[Arc<Allocation>]) -> Access {
        let (start, width, stride) = (self.below(8) as u64, 1 + self.below(2) as u64, 2 + self.below(3) as u64);
        Access {
            allocation: allocations[self.below(allocations.len())].clone(),
            kind: [TouchKind::Read, TouchKind::Write][self.below(2)],
            atomic: [None, None, None, Some(Scope::WorkGroup), Some(Scope::Device)][self.below(5)],
            bytes: (0..=self.below(3) as u64).map(|index| start + index * stride).map(|at| at..at + width).collect(),
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Step {
    Kernel,
    Barrier,
    Marker,
    Gate,
    Host,
}

struct Node {
    step: Step,
    queue: usize,
    after: Vec<usize>,
    accesses: Vec<Access>,
}

/// All that happens before a step, unless it can never happen.
fn ancestors(nodes: &[Node], step: usize) -> Option<BTreeSet<usize>> {
    let reach = |from: usize| {
        let (mut seen, mut open) = (BTreeSet::new(), nodes.get(from)?.after.clone());
        while let Some(next) = open.pop() {
            if seen.insert(next) {
                open.extend(&nodes.get(next)?.after);
            }
        }
        Some(seen).filter(|seen| !seen.contains(&from))
    };
    reach(step).filter(|all| all.iter().all(|each| reach(*each).is_some()))
}

fn conflict(a: &Access, b: &Access) -> bool {
    let bytes = |access: &Access| access.bytes.iter().cloned().flatten().collect::<BTreeSet<_>>();
    a.allocation.id == b.allocation.id
        && (a.kind == TouchKind::Write || b.kind == TouchKind::Write)
        && (a.atomic, b.atomic) != (Some(Scope::Device), Some(Scope::Device))
        && !bytes(a).is_disjoint(&bytes(b))
}

/// Gives each kernel a call stack of its own, because races between the same two places are reported once.
#[inline(never)]
fn at_depth<T>(depth: usize, work: &mut dyn FnMut() -> T) -> T {
    std::hint::black_box(if depth == 0 { work() } else { at_depth(std::hint::black_box(depth - 1), work) })
}

fn play(bench: &Bench, random: &mut Random) -> Vec<Node> {
    let allocations = [bench.allocate(), bench.allocate()];
    let queues = [Order::InOrder, Order::OutOfOrder, Order::OutOfOrder].map(|order| bench.queue(order));
    let events: Vec<Event> = (0..STEPS).map(|_| Event::default()).collect();
    let (mut nodes, mut seen_by_host) = (Vec::<Node>::new(), Vec::new());
    for index in 0..STEPS {
        let queue = random.below(queues.len());
        let in_queue: Vec<_> =
            (0..index).filter(|n| nodes[*n].queue == queue && nodes[*n].step != Step::Host).collect();
        let awaited = random.below(STEPS);
        let waited = match random.below(10) {
            0 => Some((in_queue.clone(), bench.runtime.finish(&queues[queue], BRIEFLY))),
            1 | 2 => Some((vec![awaited], bench.runtime.wait(&events[awaited], BRIEFLY))),
            _ => None,
        };
        if let Some((goal, finished)) = waited {
            assert_eq!(finished, Ok(goal.iter().all(|step| ancestors(&nodes, *step).is_some())));
            seen_by_host.extend(goal.into_iter().filter(|_| finished == Ok(true)));
        }

        let kernels = nodes.iter().filter(|node| node.step == Step::Kernel).count();
        let step = match random.below(12) {
            0 => Step::Barrier,
            1 => Step::Marker,
            2 => Step::Gate,
            3..9 if kernels < KERNELS => Step::Kernel,
            _ => Step::Host,
        };
        let mut node = Node { step, queue, after: seen_by_host.clone(), accesses: Vec::new() };
        if step == Step::Host {
            bench.runtime.signal(&events[index]);
        } else {
            let horizon = if random.below(8) == 0 { STEPS } else { index.max(1) };
            let waits: Vec<_> = (0..random.below(3)).map(|_| random.below(horizon)).collect();
            let follows_all = queues[queue].order == Order::InOrder || matches!(step, Step::Barrier | Step::Marker);
            let blocks = |n: &usize| matches!(nodes[*n].step, Step::Barrier | Step::Gate);
            node.after.extend(in_queue.into_iter().filter(|n| follows_all || blocks(n)).chain(waits.clone()));
            let command = match step {
                Step::Barrier => Command::barrier(),
                Step::Marker => Command::marker(),
                Step::Gate => Command::gate(),
                _ => {
                    node.accesses = (0..=random.below(3)).map(|_| random.access(&allocations)).collect();
                    at_depth(kernels, &mut || bench.kernel(index as u32, node.accesses.clone()))
                }
            };
            let waits: Vec<_> = waits.iter().map(|wait| events[*wait].clone()).collect();
            bench.submit(&queues[queue], command, &waits, Some(&events[index]));
        }
        nodes.push(node);
    }
    queues.iter().for_each(|queue| _ = bench.runtime.finish(queue, BRIEFLY));
    nodes
}

#[test]
fn races_and_order_agree_with_the_model() {
    let (mut races, mut ordered_conflicts) = (0, 0);
    for seed in 0..3000 {
        let bench = Bench::new();
        let nodes = play(&bench, &mut Random(seed));
        let before: Vec<_> = (0..STEPS).map(|step| ancestors(&nodes, step)).collect();
        let ran: Vec<_> = bench.ran().into_iter().map(|line| line as usize).collect();
        let runnable = (0..STEPS).filter(|step| nodes[*step].step == Step::Kernel && before[*step].is_some());
        assert_eq!(ran.iter().copied().collect::<BTreeSet<_>>(), runnable.collect(), "seed {seed}");

        let mut expected = BTreeSet::new();
        for (first, second) in ran.iter().enumerate().flat_map(|(at, a)| ran[at + 1..].iter().map(move |b| (*a, *b))) {
            let precedes = |a, b: usize| before[b].as_ref().unwrap().contains(&a);
            assert!(!precedes(second, first), "seed {seed}");
            if nodes[first].accesses.iter().any(|a| nodes[second].accesses.iter().any(|b| conflict(a, b))) {
                match precedes(first, second) {
                    true => ordered_conflicts += 1,
                    false => _ = expected.insert(BTreeSet::from([first, second])),
                }
            }
        }
        let line = |stack: &protocol::Stack| match &stack.trace {
            Trace::Source(frames) => frames[0].line.map(|line| line as usize),
            Trace::Host(_) | Trace::Script(..) => None,
        };
        let findings = bench.findings();
        assert!(findings.iter().all(|finding| finding.kind == Kind::CommandRace));
        let found = findings.iter().map(|finding| finding.stacks.iter().filter_map(line).collect());
        assert_eq!(found.collect::<BTreeSet<BTreeSet<_>>>(), expected, "seed {seed}");
        races += expected.len();
    }
    assert!(races > 3000 && ordered_conflicts > 3000, "{races} races, {ordered_conflicts} ordered conflicts");
}
