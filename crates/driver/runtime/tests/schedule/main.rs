//! The scheduler, over an engine whose kernels only claim to touch memory.

mod fake;
mod model;
mod reporting;

use std::sync::atomic::Ordering;
use std::time::Duration;

use engine::TouchKind::{Read, Write};
use fake::{Access, Bench, CONTEXT};
use gpugrind_runtime::{Command, Event, Order, Patience, Release};
use protocol::Kind;

const BRIEFLY: Patience = Patience::Limited(Duration::ZERO);

#[test]
fn a_command_runs_only_when_it_is_needed() {
    let bench = Bench::new();
    let (queue, done) = (bench.queue(Order::OutOfOrder), Event::default());
    bench.submit(&queue, bench.kernel(1, vec![]), &[], None);
    bench.submit(&queue, bench.kernel(2, vec![]), &[], Some(&done));
    assert!(bench.ran().is_empty());
    assert_eq!(bench.runtime.wait(&done, Patience::Endless), Ok(true));
    assert_eq!(bench.ran(), [2]);
    bench.runtime.finish_process();
    assert_eq!(bench.ran(), [2, 1]);
}

#[test]
fn a_poll_counts_only_when_it_repeats_without_a_submission() {
    let bench = Bench::new();
    let (queue, done) = (bench.queue(Order::OutOfOrder), Event::default());
    bench.submit(&queue, bench.kernel(1, vec![]), &[], Some(&done));
    for _ in 0..10 {
        assert_eq!(bench.runtime.wait(&done, Patience::None), Ok(false));
        bench.submit(&queue, bench.kernel(2, vec![]), &[], None);
    }
    assert!((0..5).any(|_| bench.runtime.wait(&done, Patience::None) == Ok(true)));
    assert_eq!(bench.ran(), [1]);
}

#[test]
fn a_wait_before_a_reset_means_the_next_signal() {
    let bench = Bench::new();
    let (queue, go) = (bench.queue(Order::InOrder), Event::default());
    for round in 1..=2 {
        bench.submit(&queue, bench.kernel(round, vec![]), std::slice::from_ref(&go), None);
        bench.submit(&queue, Command::reset(go.clone()), &[], None);
    }
    for expected in [&[][..], &[1]] {
        assert_eq!(bench.runtime.finish(&queue, BRIEFLY), Ok(false));
        assert_eq!(bench.ran(), expected);
        bench.runtime.signal(&go);
    }
    assert_eq!(bench.runtime.finish(&queue, BRIEFLY), Ok(true));
    assert_eq!(bench.runtime.wait(&go, BRIEFLY), Ok(false));
}

#[test]
fn the_host_sees_a_signal_that_a_later_command_resets() {
    let bench = Bench::new();
    let (queue, ready, go) = (bench.queue(Order::InOrder), Event::default(), Event::default());
    bench.submit(&queue, bench.kernel(1, vec![]), &[], Some(&ready));
    bench.submit(&queue, Command::reset(ready.clone()), std::slice::from_ref(&go), None);
    assert_eq!(bench.runtime.wait(&ready, BRIEFLY), Ok(true));
    bench.runtime.signal(&go);
    assert_eq!(bench.runtime.finish(&queue, BRIEFLY), Ok(true));
    assert_eq!(bench.runtime.wait(&ready, BRIEFLY), Ok(false));
}

#[test]
fn only_a_blocking_free_waits_for_its_users() {
    for (release, freed_when_run) in [(Release::Blocking, 0), (Release::AtOnce, 1)] {
        let bench = Bench::new();
        let (queue, memory) = (bench.queue(Order::InOrder), bench.allocate());
        bench.submit(&queue, bench.kernel(1, vec![Access::plain(&memory, Read, 0..4)]), &[], None);
        bench.runtime.free(CONTEXT, memory.address, release).unwrap();
        assert_eq!(bench.ran(), [1]);
        assert_eq!(bench.log.met_freed.load(Ordering::Relaxed), freed_when_run);
    }
}

#[test]
fn freeing_under_a_command_that_ran_early_is_found() {
    let bench = Bench::new();
    let (queue, first, second) = (bench.queue(Order::InOrder), bench.allocate(), bench.allocate());
    let accesses = vec![Access::plain(&first, Read, 0..4), Access::plain(&second, Write, 0..4)];
    bench.submit(&queue, bench.kernel(1, accesses), &[], None);
    bench.runtime.free(CONTEXT, first.address, Release::AtOnce).unwrap();
    assert!(bench.findings().is_empty());
    bench.runtime.free(CONTEXT, second.address, Release::AtOnce).unwrap();
    assert_eq!(bench.findings().iter().map(|finding| finding.kind).collect::<Vec<_>>(), [Kind::UseAfterFree]);
}

#[test]
fn many_commands_neither_pile_up_nor_hide_a_race() {
    let bench = Bench::new();
    let (queue, memory) = (bench.queue(Order::OutOfOrder), bench.allocate());
    let write = |line, at: u64| bench.kernel(line, vec![Access::plain(&memory, Write, at..at + 1)]);
    for index in 0..10_000 {
        bench.submit(&queue, write(1, index), &[], None);
    }
    assert!(bench.ran().len() > 8_000);
    assert!(bench.findings().is_empty());
    bench.submit(&queue, write(2, 9_900), &[], None);
    bench.runtime.finish(&queue, Patience::Endless).unwrap();
    assert_eq!(bench.findings().len(), 1);
}

#[test]
fn many_commands_can_wait_behind_one_gate() {
    let bench = Bench::new();
    let (queue, go) = (bench.queue(Order::InOrder), Event::default());
    bench.submit(&queue, Command::gate(), std::slice::from_ref(&go), None);
    (0..20_000).for_each(|line| bench.submit(&queue, bench.kernel(line, vec![]), &[], None));
    assert!(bench.ran().is_empty());
    bench.runtime.signal(&go);
    bench.runtime.finish(&queue, Patience::Endless).unwrap();
    assert!(bench.ran().into_iter().eq(0..20_000));
}

#[test]
fn threads_submit_wait_and_free_at_once() {
    let bench = Bench::new();
    let work = || {
        let queue = bench.queue(Order::InOrder);
        for _ in 0..20 {
            let memory = bench.allocate();
            (0..100).for_each(|_| {
                bench.submit(&queue, bench.kernel(1, vec![Access::plain(&memory, Write, 0..4)]), &[], None)
            });
            bench.runtime.finish(&queue, Patience::Endless).unwrap();
            bench.runtime.free(CONTEXT, memory.address, Release::AtOnce).unwrap();
        }
    };
    std::thread::scope(|scope| (0..16).for_each(|_| _ = scope.spawn(work)));
    bench.runtime.finish_process();
    assert_eq!(bench.ran().len(), 16 * 20 * 100);
    assert_eq!(bench.log.met_freed.load(Ordering::Relaxed), 0);
    assert!(bench.findings().is_empty());
}
