//! The call log, timings, traces and the filters on launches.

use std::collections::HashMap;

use regex_lite::Regex;
use serde_json::Value;

use crate::support::{Program, Run, gpugrind};

fn run(options: &[&str], case: &str) -> Run {
    Program::named("observed.cpp").run(options, &[case])
}

#[track_caller]
fn assert_has(run: &Run, pattern: &str) {
    assert!(Regex::new(&format!("(?m){pattern}")).unwrap().is_match(&run.stderr), "no {pattern}\n{run}");
}

/// The events of the one trace that a run leaves.
fn trace(options: &[&str], case: &str) -> Vec<Value> {
    let (program, directory) = (Program::named("observed.cpp"), tempfile::tempdir().unwrap());
    let run = Run::of(gpugrind().args(options).arg(&program.path).arg(case).current_dir(&directory));
    let files: Vec<_> = std::fs::read_dir(&directory).unwrap().map(|entry| entry.unwrap().path()).collect();
    let [file] = &files[..] else { panic!("{files:?}\n{run}") };
    assert_has(&run, r"^note: the trace is in observed\.\d+\.json");
    let whole: Value = serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap();
    let events = whole["traceEvents"].as_array().unwrap().clone();
    for event in &events {
        assert!(event["name"].is_string() && event["pid"].is_u64(), "{event}");
        match event["ph"].as_str().unwrap() {
            "M" => assert!(event["args"]["name"].is_string(), "{event}"),
            "X" => assert!(event["ts"].is_f64() && event["dur"].as_f64().unwrap() >= 0.0, "{event}"),
            "s" | "t" => assert!(event["id"].is_u64() && span_around(&events, event).is_some(), "{event}"),
            "i" => assert!(event["ts"].is_f64(), "{event}"),
            _ => panic!("{event}"),
        }
    }
    events
}

/// The name of the shortest span that an event lies in.
fn span_around<'a>(events: &'a [Value], event: &Value) -> Option<&'a str> {
    let number = |event: &Value, field: &str| event[field].as_f64().unwrap();
    let spans = events.iter().filter(|span| span["ph"] == "X" && span["tid"] == event["tid"]);
    let around = spans.filter(|span| (0.0..=number(span, "dur")).contains(&(number(event, "ts") - number(span, "ts"))));
    around.min_by(|a, b| number(a, "dur").total_cmp(&number(b, "dur")))?["name"].as_str()
}

#[test]
fn the_call_log_explains_a_refused_launch() {
    let run = run(&["--call-logging", "--local-mem-size=131072"], "whole_range_tile");
    assert_has(
        &run,
        r"^>>>> \[\d+\] zeKernelSetGroupSize: hKernel = 0x[0-9a-f]+ \(.*Tiled\) groupSizeX = 10 groupSizeY = 1 ",
    );
    assert_has(
        &run,
        r"^>>>> \[\d+\] zeCommandListAppendLaunchKernel: .* pLaunchFuncArgs = 0x[0-9a-f]+ \{16385, 1, 1\} ",
    );
    assert_has(
        &run,
        r"^<<<< \[\d+\] zeCommandListAppendLaunchKernel \[\d+ ns\] -> ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY\(0x70000003\)\n +called from `main` at observed.cpp:\d+$",
    );
    assert_has(&run, r"^<<<< \[\d+\] zeMemAllocDevice \[\d+ ns\] ptr = 0x[0-9a-f]+ -> ZE_RESULT_SUCCESS\(0x0\)$");
    assert_has(&run, r"zeCommandListCreateImmediate: .*mode = 2 \(ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS\)");
    assert_has(&run, "needs 655400 bytes of local memory, but the device has 131072");
    assert_eq!(run.stderr.matches("\n>>>> ").count() + 1, run.stderr.matches("\n<<<< ").count());
}

#[test]
fn the_call_log_covers_opencl() {
    let run = run(&["--api=opencl", "--call-logging", "--host-timing", "--tid"], "whole_range_tile");
    assert_has(
        &run,
        r"^>>>> \[\d+\] <TID:\d+> clEnqueueNDRangeKernel: .*Tiled\) work_dim = 1 .*\{163850\} local_work_size = 0x[0-9a-f]+ \{10\} ",
    );
    assert_has(
        &run,
        r"clEnqueueNDRangeKernel \[\d+ ns\] -> CL_OUT_OF_RESOURCES \(-5\)\n +called from `main` at observed.cpp",
    );
    assert_has(&run, r"clGetDeviceInfo: .* param_name = 4139 \(CL_DEVICE_NAME\)");
    assert_has(&run, r"clCreateContext \[\d+ ns\] result = 0x[0-9a-f]+ -> CL_SUCCESS \(0\)$");
    assert_has(&run, "^== CL Backend ==$");
}

#[test]
fn timings_count_each_call_and_command() {
    let run = run(&["--host-timing", "--device-timing", "--device-timeline"], "pipeline");
    run.assert_silent();
    assert_has(&run, r"^=== API Timing Summary ===\n\nTotal Execution Time \(ns\): \d+\nTotal API Time for L0 backend");
    assert_has(&run, r"^ *zeCommandListAppendLaunchKernel, +2, +\d+, +\d+\.\d\d, +\d+, +\d+, +\d+$");
    assert_has(&run, r#"^ *"zeCommandListAppendMemoryCopy\(M2D\)", +1, "#);
    assert_has(&run, r#"^ *"Shaped", +JIT, +32, +1, +256, +\d+, +0$"#);
    assert_has(
        &run,
        r#"^Thread \d+ Device 0 : "Free" \[ns\] \d+ \(append\) \d+ \(submit\) \d+ \(start\) \d+ \(end\)$"#,
    );
    assert_has(&run, "not of a GPU");
}

#[test]
fn a_trace_has_a_track_for_each_queue_and_arrows() {
    let events = trace(&["--chrome-kernel-logging", "--chrome-call-logging"], "pipeline");
    let track =
        |name: &str| &events.iter().find(|event| event["name"] == name && event["cat"] == "gpu_op").unwrap()["tid"];
    let (upload, download) = ("zeCommandListAppendMemoryCopy(M2D)", "zeCommandListAppendMemoryCopy(D2M)");
    assert!(track(upload) == track(download) && track(upload) != track("Free"));
    let mut arrows: HashMap<u64, Vec<&str>> = HashMap::new();
    for end in events.iter().filter(|event| event["cat"] == "flow") {
        arrows.entry(end["id"].as_u64().unwrap()).or_default().extend(span_around(&events, end));
    }
    for arrow in [[upload, "Free"], ["Free", download], ["submit Free", "Free"]] {
        assert!(arrows.values().any(|ends| *ends == arrow), "{arrow:?} is not in {arrows:?}");
    }
}

#[test]
fn a_trace_marks_findings_and_is_whole_after_a_crash() {
    let events = trace(&["--chrome-device-logging"], "steps");
    let finding = events.iter().find(|event| event["name"] == "out-of-bounds").unwrap();
    assert_eq!(span_around(&events, finding), Some("main::Overrun"));
    let events = trace(&["--chrome-call-logging"], "whole_range_tile");
    assert!(
        ["zeCommandListAppendLaunchKernel", "resource-limit"]
            .iter()
            .all(|name| events.iter().any(|it| it["name"] == *name))
    );
}

#[test]
fn filters_choose_the_launches_that_are_checked() {
    let summary = |options: &[&str]| run(options, "steps").summary().to_owned();
    let one = ["--include-kernels", "Nothing,Overrun", "--launch-skip=2", "--launch-count=1"];
    assert_eq!(summary(&one), "1 errors, 0 warnings, 0 suppressed, 1 kernels checked");
    assert_eq!(summary(&["--include-kernels=E6Reader"]), "0 errors, 0 warnings, 0 suppressed, 4 kernels checked");
    assert_has(&run(&["--include-kernels=Nothing"], "steps"), "no launch passed the filters");
}
