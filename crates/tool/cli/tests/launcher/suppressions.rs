//! Suppression files.

use crate::support::Run;
use crate::{FAULTS, assert_has};

fn run_with(entries: impl AsRef<[u8]>, cases: &[&str]) -> Run {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, entries).unwrap();
    FAULTS.run(&["--show-unused-suppressions", "--suppressions", file.path().to_str().unwrap()], cases)
}

#[test]
fn generated_entries_silence_their_findings() {
    let cases = ["overrun", "race", "leak"];
    let run = FAULTS.run(&["--gen-suppressions"], &cases);
    let entries: Vec<String> = run
        .stderr
        .split("\n{\n")
        .skip(1)
        .map(|rest| format!("{{\n{}\n}}\n", rest.split("\n}\n").next().unwrap()))
        .collect();
    assert_eq!(entries.len(), 3, "{run}");

    let run = run_with(entries.concat(), &cases);
    assert!(run.status.success() && run.findings.is_empty() && !run.stderr.contains("unused"), "{run}");
    assert!(run.summary().starts_with("0 errors, 0 warnings, 3 suppressed"));

    let run = run_with(&entries[0], &["race"]);
    assert_eq!(run.kinds(), ["host-race"]);
    assert_has(&run.stderr, "unused suppression `out-of-bounds at faults.cpp:12`");
}

#[test]
fn entries_match_by_kind_function_library_and_line() {
    for (body, matches) in [
        ("gpugrind:*", true),
        ("gpugrind:leak,out-*", true),
        ("gpugrind:leak", false),
        ("Memcheck:Param\nwrite(buf)\nfun:*", false),
        ("gpugrind:*\nmessage:* past the end of *", true),
        ("gpugrind:*\nmessage:past the end", false),
        ("gpugrind:*\nfun:overrun", true),
        ("gpugrind:*\nfun:_Z7overrunR3Gpu", true),
        ("gpugrind:*\nfun:main", false),
        ("gpugrind:*\nfun:over???\n...\nfun:main", true),
        ("gpugrind:*\n...\nfun:race", false),
        ("gpugrind:*\nobj:*/faults", true),
        ("gpugrind:*\n...\nobj:libother.so*", false),
        ("gpugrind:*\nsrc:faults.cpp", true),
        ("gpugrind:*\nsrc:faults.cpp:12", true),
        ("gpugrind:*\nsrc:faults.cpp:13", false),
        ("gpugrind:*\nsrc:aults.cpp", false),
        ("gpugrind:*\nkernel:*", false),
        ("gpugrind:*\nmemory:local", false),
    ] {
        let run = run_with(format!("{{\nname\n{body}\n}}\n"), &["overrun"]);
        assert_eq!(run.status.code(), Some(if matches { 0 } else { 1 }), "{body}\n{run}");
    }
}

#[test]
fn files_from_other_editors_read_the_same() {
    let text = "\u{feff}# known\r\n\r\n{ \r\n\tname\r\n\r\n\tgpugrind:out-of-bounds\t\r\n\tfun:overrun\r\n}";
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [text.as_bytes(), &utf16, text.replace('\n', "").as_bytes(), format!("{text}\n{text}").as_bytes()] {
        assert!(run_with(bytes, &["overrun"]).summary().starts_with("0 errors, 0 warnings, 1 suppressed"));
    }
}

#[test]
fn a_wrong_file_gets_its_line_number() {
    for (text, complaint) in [
        ("\n\nname\n", ":3: expected `{`"),
        ("\r\n{\r\nname\r\ngpugrind:leak\r\n", ":2: this entry has no closing"),
        ("{\nname\ngpugrind:leek\n}", ":3: `leek` is no kind"),
        ("{\nname\nleak\n}", ":3: expected `gpugrind:KIND`"),
        ("{\ngpugrind:leak\nfun:main\n}", ":2: an entry needs a name"),
        ("{\nname\ngpugrind:leak\nfunction:main\n}", ":4: expected `fun:NAME`"),
        ("{\nname\ngpugrind:leak\nsrc:a.cpp:x\n}", ":4: `x` is no line number"),
    ] {
        let run = run_with(text, &["leak"]);
        assert_eq!((run.status.code(), run.stdout.as_str()), (Some(2), ""));
        assert_has(&run.stderr, complaint);
    }
}
