//! Each runtime follows its own settings and tells its own sink, with the kind that goes with the blame.

use engine::Source;
use engine::TouchKind::Write;
use gpugrind_runtime::{Cause, Command, Error, Order, Patience};
use protocol::{Checks, Kind, Limits, Settings, Severity};

use crate::fake::{Access, BLAMES, Bench, CONTEXT, SPACING};

fn kinds(bench: &Bench) -> Vec<Kind> {
    bench.findings().iter().map(|finding| finding.kind).collect()
}

#[test]
fn two_runtimes_keep_their_settings_and_findings_apart() {
    let with = |memory, races| {
        Bench::with(Settings { checks: Checks { memory, races, ..Checks::NONE }, ..Settings::default() })
    };
    let benches = [with(true, false), with(false, true)];
    for bench in &benches {
        let (queue, memory) = (bench.queue(Order::OutOfOrder), bench.allocate());
        for line in 1..=2 {
            bench.submit(&queue, bench.kernel(line, vec![Access::plain(&memory, Write, 0..4)]), &[], None);
        }
        bench.runtime.finish_process();
    }
    assert_eq!(benches.each_ref().map(kinds), [[Kind::Leak], [Kind::CommandRace]]);
}

#[test]
fn a_failed_build_has_the_kind_of_its_blame() {
    let bench = Bench::new();
    for device in 0..BLAMES.len() as u32 {
        assert!(bench.runtime.build(Source::Spirv(Vec::new()), CONTEXT, device).is_err());
    }
    assert_eq!(kinds(&bench), [Kind::ApiMisuse, Kind::ResourceLimit, Kind::Unsupported, Kind::InternalError]);
}

#[test]
fn a_lack_of_room_is_the_programs_only_beyond_the_devices_limit() {
    let (bench, limit) = (Bench::new(), Limits::default().largest_allocation);
    for size in [limit + 1, limit] {
        assert_eq!(bench.try_allocate(size).err(), Some(Error(Cause::OutOfMemory)));
    }
    assert_eq!(bench.runtime.reserve(CONTEXT, 4 * SPACING), Err(Error(Cause::OutOfMemory)));
    assert_eq!(kinds(&bench), [Kind::ResourceLimit, Kind::Unsupported, Kind::Unsupported]);
    assert!(bench.findings().iter().all(|finding| finding.severity == Severity::Warning));
    assert_eq!(bench.findings()[1].message, format!("gpugrind has no room for {limit} bytes of device memory"));
}

#[test]
fn a_copy_says_whether_its_faulty_end_is_written() {
    let bench = Bench::new();
    let (queue, [one, other]) = (bench.queue(Order::InOrder), [bench.allocate(), bench.allocate()]);
    let end = one.address + one.size();
    bench.submit(&queue, Command::copy(end, other.address, 4), &[], None);
    bench.submit(&queue, Command::copy(other.address, end, 4), &[], None);
    let found: Vec<_> = bench.findings().iter().map(|finding| (finding.kind, finding.is_write)).collect();
    assert_eq!(found, [(Kind::OutOfBounds, true), (Kind::OutOfBounds, false)]);
}

#[test]
fn a_panic_is_an_internal_error_and_later_commands_run() {
    let bench = Bench::new();
    let (queue, memory) = (bench.queue(Order::InOrder), bench.allocate());
    bench.submit(&queue, Command::fill(memory.address, vec![0], 4), &[], None);
    bench.submit(&queue, bench.kernel(1, vec![]), &[], None);
    assert_eq!(bench.runtime.finish(&queue, Patience::Endless), Ok(true));
    assert_eq!((kinds(&bench), bench.ran()), (vec![Kind::InternalError], vec![1]));
    let finding = &bench.findings()[0];
    assert_eq!(finding.message, "gpugrind failed in a command: no memory to fill");
    assert!(finding.notes.iter().any(|note| note.contains("maintainers")));
}
