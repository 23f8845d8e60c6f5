//! What two runs of one case have to agree on.

use std::collections::BTreeSet;

use serde_json::Value;

use super::{Case, Run, masked, stem};

/// What must not depend on the order in which work-items run. Of a race, either access may come first.
pub fn gists(run: &Run, case: &Case) -> BTreeSet<(String, BTreeSet<u64>)> {
    let is_own = |frame: &&Value| frame["file"].as_str().is_some_and(|file| file.contains(stem(&case.source)));
    let gist = |finding: &Value| {
        let fields: &[&str] = match finding["kind"].as_str().unwrap() {
            "data-race" | "stack-overflow" => &["kind", "severity"],
            "assertion" | "barrier-divergence" | "deadlock" | "uninitialized" => &["kind", "severity", "message"],
            _ => &["kind", "severity", "message", "count"],
        };
        let words: Vec<String> = fields.iter().map(|field| finding[field].to_string()).collect();
        let line = |stack: &Value| stack["frames"].as_array()?.iter().find(is_own)?["line"].as_u64();
        (masked(&words.join(" ")), finding["stacks"].as_array().unwrap().iter().filter_map(line).collect())
    };
    run.findings.iter().map(gist).collect()
}
