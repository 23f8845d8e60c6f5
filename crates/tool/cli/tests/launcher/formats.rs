//! SARIF, HTML and `gpugrind report`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::support::{Run, gpugrind, python, repository};
use crate::{FAULTS, assert_has, findings_in, text_of};

/// The official schema, which the `serde-sarif` crate ships.
fn sarif_schema(scratch: &Path) -> PathBuf {
    let manifest = "[package]\nname = 'schema'\nedition = '2024'\n[lib]\npath = 'none'\n[dependencies]\nserde-sarif = '=0.8.0'\n[workspace]";
    fs::write(scratch.join("Cargo.toml"), manifest).unwrap();
    let run = Run::of(
        Command::new(env!("CARGO"))
            .args(["metadata", "--format-version=1", "--filter-platform=host-tuple"])
            .current_dir(scratch),
    );
    let metadata: Value = serde_json::from_str(&run.stdout).unwrap_or_else(|_| panic!("{run}"));
    let package = metadata["packages"].as_array().unwrap().iter().find(|it| it["name"] == "serde-sarif").unwrap();
    Path::new(package["manifest_path"].as_str().unwrap()).with_file_name("src/schema.json")
}

/// Builds the program in a new repository, with `prefix` before its source, and returns the SARIF of a run.
fn sarif_from_checkout(checkout: &Path, prefix: &str) -> Value {
    let sources = checkout.join("my src");
    [&sources, &checkout.join(".git"), &checkout.join("build")]
        .into_iter()
        .for_each(|it| fs::create_dir_all(it).unwrap());
    for name in ["faults.cpp", "gpu.h"] {
        fs::write(sources.join(name), prefix.to_owned() + &text_of(repository().join("tests/programs").join(name)))
            .unwrap();
    }
    let build = checkout.join("build");
    assert!(
        Run::of(Command::new("c++").args(["-g", "../my src/faults.cpp", "-lze_loader"]).current_dir(&build))
            .status
            .success()
    );
    Run::of(
        gpugrind().args(["--sarif=../out.sarif", "./a.out", "overrun", "race", "leak", "forks"]).current_dir(&build),
    );
    serde_json::from_str(&text_of(checkout.join("out.sarif"))).unwrap()
}

#[test]
fn sarif_is_valid_relative_and_stable() {
    let scratch = tempfile::tempdir().unwrap();
    let logs = [("first", ""), ("moved", "\n\n")]
        .map(|(name, prefix)| sarif_from_checkout(&scratch.path().join(name), prefix));
    let mut validator = Command::new(python());
    validator.args(["-m", "jsonschema", "-i", "first/out.sarif"]).arg(sarif_schema(scratch.path()));
    let validation = Run::of(validator.current_dir(&scratch));
    assert!(validation.status.success(), "{validation}");

    let [first, moved] = logs.each_ref().map(|log| log["runs"][0]["results"].as_array().unwrap());
    assert_eq!(first.len(), 4);
    let place = |result: &Value| result["locations"][0]["physicalLocation"].clone();
    assert_eq!(place(&first[0])["artifactLocation"]["uri"], "my%20src/faults.cpp");
    assert_eq!([first, moved].map(|results| place(&results[0])["region"]["startLine"].as_u64()), [Some(12), Some(14)]);
    let prints = |results: &[Value]| results.iter().map(|it| it["partialFingerprints"].to_string()).collect::<Vec<_>>();
    assert_eq!(prints(first), prints(moved));
    assert_ne!(prints(first)[0], prints(first)[1]);
}

/// The page as Chromium has it after its scripts have run.
fn in_browser(page: &Path, fragment: &str) -> String {
    let profile = tempfile::tempdir().unwrap();
    let mut chromium = Command::new("chromium");
    chromium.args([
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
    ]);
    chromium.args(["--disable-component-update", "--disable-sync", "--dump-dom"]);
    chromium.args(rustix::process::geteuid().is_root().then_some("--no-sandbox"));
    chromium.arg(format!("--user-data-dir={}", profile.path().display()));
    Run::of(chromium.arg(format!("file://{}#{fragment}", page.display()))).stdout
}

#[test]
fn the_page_filters_draws_and_keeps_source_as_text() {
    let page = tempfile::Builder::new().suffix(".html").tempfile().unwrap();
    FAULTS.run(&["--html", page.path().to_str().unwrap()], &["overrun", "race", "leak"]);
    let all = in_browser(page.path(), "");
    assert_has(&all, "<output>3 of 3 shown</output>");
    assert_has(&all, "<title>gpugrind: ");
    assert_has(&all, "&lt;/pre&gt;&lt;script&gt;");
    assert_eq!(all.matches("<script").count(), 1);
    assert_has(&all, "20 bytes accessed at offset 90");
    assert_has(&all, "<svg class=\"race\"");
    assert_has(&in_browser(page.path(), "host-race"), "<output>1 of 3 shown</output>");
}

#[test]
fn saved_findings_are_merged() {
    let here = tempfile::tempdir().unwrap();
    let run = |arguments: &[&str]| Run::of(gpugrind().args(arguments).current_dir(&here));
    let faults = FAULTS.path.to_str().unwrap();
    run(&["--json=a", faults, "overrun", "leak"]);
    run(&["--json=b", faults, "overrun", "race"]);

    let merged = run(&["report", "a", "b", "--json=a", "--html=page", "--sarif=sarif"]);
    assert_eq!(merged.status.code(), Some(1));
    assert_eq!(merged.stdout.matches("error[out-of-bounds]").count(), 1);
    assert!(merged.stdout.ends_with("ERROR SUMMARY: 2 errors, 1 warnings, 0 suppressed\n"), "{merged}");
    assert_eq!(
        findings_in(here.path().join("a")).iter().map(|it| it["count"].as_u64().unwrap()).collect::<Vec<_>>(),
        [2, 1, 1]
    );
    assert_has(&text_of(here.path().join("page")), "host-race");
    assert_has(&text_of(here.path().join("sarif")), "host-race");

    fs::write(here.path().join("cut"), text_of(here.path().join("b")) + "{\"kind\": ").unwrap();
    let cut = run(&["report", "cut"]);
    assert_eq!(cut.status.code(), Some(2));
    assert_has(&cut.stderr, "cut: line 3: ");
}
