//! Which frames are the user's, how many are shown, and what suppressions make of a fault with several places.

use std::fs;
use std::process::Command;

use crate::assert_has;
use crate::support::{Program, Run, gpugrind};

const LIBRARY: &str = "\
#include <level_zero/ze_api.h>
void descend(int depth) {
  if (depth > 0) descend(depth - 1); else zeContextDestroy(0);
}
";

const PROGRAM: &str = "\
#include <level_zero/ze_api.h>
void descend(int depth);
void inner(void) { descend(100); }
void middle(void) { inner(); }
int main(void) { zeInit(0); middle(); }
";

#[test]
fn a_named_library_is_passed_over_however_deep_it_goes() {
    let here = tempfile::tempdir().unwrap();
    fs::create_dir(here.path().join("vendor")).unwrap();
    [("vendor/deep.c", LIBRARY), ("main.c", PROGRAM)]
        .iter()
        .for_each(|(name, text)| fs::write(here.path().join(name), text).unwrap());
    for words in ["-shared -fPIC vendor/deep.c -o libdeep.so", "main.c libdeep.so -Wl,-rpath,$ORIGIN"] {
        let build = Run::of(Command::new("cc").arg("-g").args(words.split(' ')).arg("-lze_loader").current_dir(&here));
        assert!(build.status.success(), "{build}");
    }
    let text = |words: &str| {
        let run = Run::of(gpugrind().args(words.split(' ')).current_dir(&here));
        run.stderr + &run.stdout
    };
    assert_has(&text("--json=saved.jsonl ./a.out"), "--> vendor/deep.c:3");
    for words in ["--library=vendor ./a.out", "--library=libdeep.so ./a.out", "report saved.jsonl --library=./vendor/"]
    {
        assert_has(&text(words), "--> main.c:3");
        assert_has(&text(words), "from `main` at main.c:5");
    }
    assert_has(&text("--library=vend ./a.out"), "--> vendor/deep.c:3");
    let short = text("--library=vendor --num-callers=2 ./a.out");
    assert!(short.contains("from `middle`") && short.contains("and 1 more") && !short.contains("`main`"), "{short}");
}

#[test]
fn suppressing_one_place_of_a_fault_leaves_the_others() {
    let (program, here) = (Program::named("one-cause.cpp"), tempfile::tempdir().unwrap());
    let all = program.run(&["--gen-suppressions"], &["unwritten"]);
    let entries = Vec::from_iter(
        all.stderr.split("\n{\n").skip(1).map(|it| format!("{{\n{}\n}}\n", it.split("\n}").next().unwrap())),
    );
    assert!(all.findings.len() == 1 && entries.len() == 3, "{all}");
    for (count, summary) in [(1, "1 errors, 0 warnings, 1 suppressed"), (3, "0 errors, 0 warnings, 3 suppressed")] {
        let file = here.path().join("some.supp");
        fs::write(&file, entries[..count].concat()).unwrap();
        assert_has(program.run(&[&format!("--suppressions={}", file.display())], &["unwritten"]).summary(), summary);
    }
}

/// As the released version printed it, which took Kokkos's lines for the user's.
#[test]
fn an_entry_may_name_the_frames_of_a_library_and_a_lambda_by_its_number() {
    let here = tempfile::tempdir().unwrap();
    let entry = "{\n old\n gpugrind:data-race\n kernel:Kokkos::count_carelessly::{lambda#1}\n src:Kokkos_StandIn.hpp\n \
                 fun:Kokkos::count_carelessly\n fun:count_in_a_library\n}\n";
    fs::write(here.path().join("old.supp"), entry).unwrap();
    let option = format!("--suppressions={}", here.path().join("old.supp").display());
    assert_has(
        Program::named("own-terms.cpp").run(&[&option], &["in_a_library"]).summary(),
        "0 errors, 0 warnings, 1 suppressed",
    );
}

#[test]
fn the_page_quotes_the_call_of_a_helper_that_allocates() {
    let here = tempfile::tempdir().unwrap();
    let program = Program::build(&crate::support::repository().join("tests/programs/one-cause.cpp"), &[]);
    Run::of(gpugrind().current_dir(here.path()).arg("--html=page.html").arg(&program.path).arg("stored_nothing"));
    assert_has(&fs::read_to_string(here.path().join("page.html")).unwrap(), "<mark>array(q, N)</mark>");
}
