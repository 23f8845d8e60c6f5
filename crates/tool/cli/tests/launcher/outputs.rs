//! What a CI system gets: statuses, the closing table, and files that are whole.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::{Value, json};

use crate::support::{Run, gpugrind};
use crate::{FAULTS, assert_has, findings_in, text_of};

#[test]
fn warnings_fail_a_run_only_if_asked_to() {
    let status = |options: &[&str], case| FAULTS.run(options, &[case]).status.code();
    assert_eq!(status(&[], "leak"), Some(0));
    assert_eq!(status(&["--fail-on-warnings", "--error-exitcode=7"], "leak"), Some(7));
    assert!(Run::of(gpugrind().args(["--fail-on-warnings", "true"])).status.success());
}

#[test]
fn several_findings_end_with_a_table_that_has_errors_first() {
    let run = FAULTS.run(&[], &["leak", "overrun", "overrun"]);
    let mut rows = run
        .stderr
        .lines()
        .skip_while(|line| !line.contains("kind "))
        .map(|line| Vec::from_iter(line.split_whitespace()));
    assert_eq!(rows.next().unwrap(), ["kind", "place", "count"]);
    let [error, warning] = [(); 2].map(|()| rows.next().unwrap());
    assert!(
        error[..2] == ["error", "out-of-bounds"] && error[2].ends_with("faults.cpp:12") && error[3] == "2",
        "{run}"
    );
    assert_eq!(warning[..2], ["warning", "leak"]);
    assert_eq!(rows.nth(1).unwrap()[..2], ["ERROR", "SUMMARY:"]);
}

#[test]
fn a_file_is_replaced_whole_or_not_at_all() {
    let here = tempfile::tempdir().unwrap();
    let path = |name: &str| here.path().join(name);
    ["kept.json", "kept.sarif", "kept.html"].into_iter().for_each(|name| fs::write(path(name), "old").unwrap());
    let options = ["--json=link.json", "--sarif=kept.sarif", "--html=kept.html"];
    symlink("kept.json", path("link.json")).unwrap();
    fs::set_permissions(path("kept.json"), fs::Permissions::from_mode(0o640)).unwrap();
    for program in [&["./missing"][..], &["sh", "-c", "kill -9 $PPID"]] {
        assert!(!Run::of(gpugrind().args(options).args(program).current_dir(&here)).status.success());
        assert_eq!(["kept.json", "kept.sarif", "kept.html"].map(|name| text_of(path(name))), ["old"; 3]);
    }
    Run::of(gpugrind().args(options).arg(&FAULTS.path).arg("overrun").current_dir(&here));
    assert!(path("link.json").is_symlink() && findings_in(path("kept.json")).len() == 1);
    assert_eq!(path("kept.json").metadata().unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(fs::read_dir(&here).unwrap().count(), 4);
}

#[test]
fn one_path_for_two_formats_is_refused() {
    let here = tempfile::tempdir().unwrap();
    symlink("out", here.path().join("link")).unwrap();
    for options in [["--json=out", "--sarif=./out"], ["--log-file=link", "--html=out"]] {
        let run = Run::of(gpugrind().args(options).arg("true").current_dir(&here));
        assert_has(&run.stderr, "each format needs a file of its own");
        assert!(!run.status.success() && !here.path().join("out").exists());
    }
    assert!(Run::of(gpugrind().args(["--json=/dev/null", "--sarif=/dev/null", "true"])).status.success());
}

/// The properties that GitHub's code scanning requires, and its limits.
fn assert_acceptable(log: &Value) {
    let is_filled =
        |value: &Value, most: usize| value.as_str().is_some_and(|text| (1..=most).contains(&text.chars().count()));
    let run = &log["runs"][0];
    for rule in run["tool"]["driver"]["rules"].as_array().unwrap() {
        assert!(
            ["shortDescription", "fullDescription", "help"].iter().all(|key| is_filled(&rule[key]["text"], 1024)),
            "{rule}"
        );
    }
    let results = run["results"].as_array().unwrap();
    assert!((1..=25_000).contains(&results.len()));
    for result in results {
        let list = |key: &str| result[key].as_array().unwrap();
        assert!(list("locations").len() == 1 && is_filled(&result["message"]["text"], usize::MAX), "{result}");
        for place in list("locations").iter().chain(list("relatedLocations")).map(|it| &it["physicalLocation"]) {
            let is_given = |key: &&str| place["region"][key].as_u64() >= Some(1);
            assert!(["startLine", "startColumn", "endLine", "endColumn"].iter().all(is_given), "{result}");
            assert!(is_filled(&place["artifactLocation"]["uri"], usize::MAX), "{result}");
        }
        let frames: usize = list("stacks").iter().map(|stack| stack["frames"].as_array().unwrap().len()).sum();
        assert!(1 + list("relatedLocations").len() + frames <= 1000);
    }
}

#[test]
fn sarif_keeps_the_rules_of_code_scanning_without_lines_and_at_any_size() {
    let here = tempfile::tempdir().unwrap();
    let sarif_of = |arguments: &[&str]| {
        Run::of(gpugrind().args(arguments).current_dir(&here));
        assert_acceptable(&serde_json::from_str(&text_of(here.path().join("out.sarif"))).unwrap());
        fs::remove_file(here.path().join("out.sarif")).unwrap();
    };
    let stripped =
        crate::support::Program::build(&crate::support::repository().join("tests/programs/faults.cpp"), &["-g0"]);
    sarif_of(&["--sarif=out.sarif", stripped.path.to_str().unwrap(), "overrun", "leak"]);
    sarif_of(&["--sarif=out.sarif", "--timeout=0.1", "sleep", "60"]);
    let finding = |line: usize| {
        let frames = vec![json!({"function": "f", "file": "/a.cpp", "line": line}); if line == 1 { 1500 } else { 1 }];
        json!({"kind": "leak", "severity": "warning", "message": "m", "count": 1, "stacks": [{"role": "allocation", "frames": frames}]})
    };
    fs::write(
        here.path().join("many.jsonl"),
        String::from_iter((1..=25_010).map(|line| format!("{}\n", finding(line)))),
    )
    .unwrap();
    sarif_of(&["report", "many.jsonl", "--max-findings=30000", "--sarif=out.sarif", "--log-file=/dev/null"]);
}

#[test]
fn every_option_for_bytes_takes_units() {
    let run =
        Run::of(gpugrind().args(["--global-mem-size=1G", "--constant-mem-size=64K", "--local-mem-size=1M", "true"]));
    assert!(run.status.success(), "{run}");
    assert_has(&Run::of(gpugrind().args(["--global-mem-size=1X", "true"])).stderr, "as in 65536, 64K or 1G");
}

#[test]
fn a_limit_that_leaves_no_addresses_is_named() {
    let run = Run::of(gpugrind().args(["sh", "-c", "ulimit -d 4000000; exec \"$0\" leak"]).arg(&FAULTS.path));
    assert_has(&run.stderr, "`ulimit -d` is set");
    assert!(!run.stderr.contains("no process loaded"), "{run}");
}
