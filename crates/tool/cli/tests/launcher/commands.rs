//! Faults of commands whose reports differ from run to run.

use crate::support::Program;

/// Who first touches the dead frame depends on where its pages begin, so the runs go through several layouts.
#[test]
fn a_copy_into_a_dead_frame_is_found_and_harms_nothing() {
    let program = Program::named("commands.cpp");
    for _ in 0..20 {
        let run = program.run(&[], &["destination_out_of_scope"]);
        assert_eq!((run.kinds(), run.stdout.as_str()), (vec!["host-race"], "ok\n"), "{run}");
    }
}
