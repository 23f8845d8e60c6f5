//! `--coverage`, with the real `lcov` and `genhtml`.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use crate::support::{Program, Run, gpugrind, repository};
use crate::{assert_has, succeeds, text_of};

/// The one file of a record, and for each of its lines the count with those of its arms, as the programs write them.
fn lines_of(lcov: &str) -> (String, BTreeMap<usize, String>) {
    let (mut files, mut lines, mut arms) = (Vec::new(), BTreeMap::new(), BTreeMap::<usize, String>::new());
    for (key, value) in lcov.lines().filter_map(|line| line.split_once(':')) {
        match (key, &Vec::from_iter(value.split(','))[..]) {
            ("SF", _) => files.push(value.to_owned()),
            ("DA", [line, count]) => _ = lines.insert(line.parse().unwrap(), count.to_string()),
            ("BRDA", [line, _, _, count]) => {
                *arms.entry(line.parse().unwrap()).or_insert(" |".into()) += &format!(" {count}")
            }
            _ => {}
        }
    }
    arms.iter().for_each(|(line, arms)| *lines.get_mut(line).unwrap() += arms);
    assert_eq!(files.len(), 1, "{lcov}");
    (files.remove(0), lines)
}

fn covered(program: &Program, options: &[&str], arguments: &[&str]) -> (Run, String) {
    let file = tempfile::NamedTempFile::new().unwrap();
    let run = program.run(&[&["--coverage", file.path().to_str().unwrap()], options].concat(), arguments);
    (run, text_of(file))
}

#[test]
fn each_line_and_arm_has_the_work_items_that_its_comment_says() {
    for name in ["covered.cpp", "covered-openmp.cpp", "covered-opencl.c"] {
        for options in [&["--code=quick"][..], &["--code=tuned"], &["--code=both", "--checks=none"], &["--lanes=1"]] {
            let (run, lcov) = covered(&Program::named(name), options, &["first"]);
            run.assert_silent();
            let (file, mut lines) = lines_of(&lcov);
            let source = text_of(file);
            let comments = (1..)
                .zip(source.lines())
                .filter_map(|(line, text)| Some((line, text.split_once("  // ")?.1.to_owned())));
            let expected = BTreeMap::from_iter(comments);
            for (line, count) in lines.iter_mut().filter(|(line, _)| expected.get(line).is_some_and(|it| it == "*")) {
                assert_ne!(count, "0", "line {line}");
                *count = "*".into();
            }
            assert_eq!(lines, expected, "{name} {options:?}");
        }
    }
}

#[test]
fn optimised_code_has_the_same_counts_where_lines_are_left() {
    let source = repository().join("tests/programs/covered.cpp");
    let [plain, optimised] =
        [&[][..], &["-O2"]].map(|flags| lines_of(&covered(&Program::build(&source, flags), &[], &["first"]).1).1);
    let count = |text: &str| text.split(' ').next().unwrap().to_owned();
    for (line, text) in (1..).zip(text_of(&source).lines()).filter(|(_, text)| text.trim_start().starts_with("out[")) {
        assert_eq!(count(&optimised[&line]), count(&plain[&line]), "{text}");
    }
}

fn lcov(arguments: &[&str], directory: &Path) -> String {
    succeeds(Command::new("lcov").args(["--rc", "lcov_branch_coverage=1"]).args(arguments).current_dir(directory))
}

#[test]
fn the_processes_of_ctest_merge_as_lcov_would_merge_them() {
    let (program, scratch) = (Program::named("covered.cpp"), tempfile::tempdir().unwrap());
    let test = |case: &str| format!("add_test({case} {:?} {case})\n", program.path);
    std::fs::write(scratch.path().join("CTestTestfile.cmake"), test("first") + &test("second")).unwrap();
    let run = Run::of(gpugrind().args(["--coverage=all.info", "ctest", "-j2"]).current_dir(&scratch));
    assert_eq!(
        run.summary(),
        "0 errors, 0 warnings, 0 suppressed, 5 kernels checked, 92.8% of 28 kernel lines run",
        "{run}"
    );
    assert_has(&run.stderr, "note: coverage: 17 of 19 branches and 5 of 5 functions have run");

    for case in ["first", "second"] {
        std::fs::write(scratch.path().join(case), covered(&program, &[], &[case]).1).unwrap();
    }
    let merged = lcov(&["-a", "first", "-a", "second", "-o", "merged.info"], scratch.path());
    assert_has(&merged, "(26 of 28 lines)");
    assert_has(&merged, "(17 of 19 branches)");
    let [ours, theirs] = ["all.info", "merged.info"].map(|name| lines_of(&text_of(scratch.path().join(name))));
    assert_eq!(ours, theirs);

    let pages =
        Run::of(Command::new("genhtml").args(["--branch-coverage", "all.info", "-o", "pages"]).current_dir(&scratch));
    assert!(pages.status.success() && !pages.stderr.contains("WARNING"), "{pages}");
    assert_has(&pages.stdout, "(5 of 5 functions)");
}

#[test]
fn the_page_shows_the_source_with_counts() {
    let page = tempfile::NamedTempFile::new().unwrap();
    covered(&Program::named("covered.cpp"), &["--html", page.path().to_str().unwrap()], &["first"]).0.assert_silent();
    let page = text_of(page);
    let row = |code: &str| page.lines().find(|row| row.contains(code)).unwrap_or_else(|| panic!("{page}"));
    assert_has(row("out[i] = twice(out[i]);"), ">16<");
    assert_has(row("if (out[i] &gt; 1000)"), ">48<");
    assert_has(row("return 7 * value;"), ">0<");
}

#[test]
fn a_program_that_crashes_keeps_its_counts() {
    let (run, lcov) = covered(&Program::named("debugged.cpp"), &[], &["crash"]);
    assert!(run.kinds() == ["host-crash"] && lcov.contains("\nDA:"), "{run}\n{lcov}");
    let (run, lcov) = covered(&Program::named("odd-processes.c"), &[], &["killed_child"]);
    assert!(lcov.contains("\nDA:"), "{run}\n{lcov}");
}

#[test]
fn a_library_is_left_out_and_a_build_without_lines_is_named() {
    let program = Program::named("covered.cpp");
    let (run, lcov) = covered(&program, &["--library=covered.cpp"], &["first"]);
    assert_eq!(lcov, "", "{run}");
    let (run, lcov) =
        covered(&Program::build(&repository().join("tests/programs/covered.cpp"), &["-g0"]), &[], &["first"]);
    assert_has(&run.stderr, "note: coverage has no lines: no kernel of your own has debug information; build with -g");
    assert_eq!(lcov, "");
}

#[test]
fn a_file_that_cannot_be_written_is_refused_before_the_run() {
    for (options, reason) in
        [(["--coverage=/no/such/k.info", "-q"], "cannot write"), (["--coverage=k", "--json=k"], "both name")]
    {
        let run = Run::of(gpugrind().args(options).args(["echo", "started"]).current_dir(std::env::temp_dir()));
        assert_eq!((run.status.code(), run.stdout.as_str()), (Some(2), ""), "{run}");
        assert_has(&run.stderr, reason);
    }
}
