//! Compares the description with the installed headers, as far as their version goes.

use std::fmt::Write;
use std::io::Write as _;
use std::process::{Command, Stdio};

use super::functions::TABLES;
use crate::abi::code::CODES;
use crate::abi::{self, LAYOUTS, Status};

const SYSMAN: [&str; 2] = ["-include", "level_zero/zes_api.h"];

fn header() -> String {
    let mut compiler = Command::new("cc");
    compiler.args(["-E", "-P", "-x", "c", "-include", "level_zero/ze_ddi.h", "/dev/null"]).args(SYSMAN);
    let output = compiler.output().unwrap();
    assert!(output.status.success(), "the Level Zero headers are needed (Debian: libze-dev)");
    String::from_utf8(output.stdout).unwrap()
}

fn compiles(assertions: &str) {
    let mut compiler = Command::new("cc");
    compiler.args(["-fsyntax-only", "-x", "c", "-include", "stddef.h", "-include", "level_zero/ze_ddi.h", "-"]);
    compiler.args(SYSMAN);
    let mut compiler = compiler.stdin(Stdio::piped()).spawn().unwrap();
    compiler.stdin.take().unwrap().write_all(assertions.as_bytes()).unwrap();
    assert!(compiler.wait().unwrap().success());
}

fn assert_in_c(source: &mut String, condition: String) {
    writeln!(source, "_Static_assert({condition}, \"{condition}\");").unwrap();
}

#[test]
fn structures_and_codes_match() {
    let (header, mut source) = (header(), String::new());
    let known: Vec<_> = LAYOUTS.iter().filter(|(name, ..)| header.contains(&format!("}} {name};"))).collect();
    assert!(known.len() > 30);
    for (name, size, fields) in known {
        assert_in_c(&mut source, format!("sizeof({name}) == {size}"));
        for (field, offset) in *fields {
            assert_in_c(&mut source, format!("offsetof({name}, {}) == {offset}", field.trim_start_matches("r#")));
        }
    }
    for code in CODES {
        assert_in_c(&mut source, format!("{} == {}", code.name(), *code as u32));
    }
    let symbols = abi::symbols::SYMBOLS.iter().flat_map(|(.., symbols)| symbols.all());
    let (known, newer): (Vec<_>, Vec<_>) = symbols.partition(|(name, _)| header.contains(&format!("{name} =")));
    assert!(newer.iter().all(|(name, _)| name.ends_with("_FLAG_IN_ORDER")), "the header lacks {newer:?}");
    for (name, value) in known {
        assert_in_c(&mut source, format!("{name} == {value}"));
    }
    compiles(&source);
}

#[test]
fn tables_and_parameters_match() {
    let (header, mut source) = (header(), String::new());
    let between = |start: &str, end: char| Some(header.split_once(start)?.1.split_once(end)?.0);
    let mut checked = 0;
    for (getter, functions) in TABLES {
        let Some(parameters) = between(&format!("\n{getter}("), ')') else { continue };
        let table = parameters.split([',', '*']).nth(1).unwrap().trim();
        let slots = between(&format!("struct _{table}\n"), '}').unwrap().split_whitespace();
        let slots: Vec<_> = slots.filter_map(|word| word.strip_prefix("ze_pfn")?.strip_suffix("_t")).collect();
        // A getter must never write past the end of the header's table.
        let due = functions
            .iter()
            .map(|function| format!("(ZE_API_VERSION_CURRENT >= {})", abi::version(function.since_minor)));
        assert_in_c(&mut source, format!("{} <= {}", due.collect::<Vec<_>>().join(" + "), slots.len()));
        for (function, slot) in functions.iter().zip(slots).filter(|(function, _)| function.since_minor <= 13) {
            assert_eq!(&function.name[2..], slot);
            let declared: Vec<_> = between(&format!("\n{}(", function.name), ')').unwrap().split(',').collect();
            assert_eq!(declared.len(), function.parameters.len(), "{}", function.name);
            for (declaration, (_, size)) in declared.iter().zip(function.parameters) {
                let c_type = declaration.trim().trim_end_matches(|c: char| c.is_alphanumeric() || c == '_');
                assert_in_c(&mut source, format!("sizeof({c_type}) == {size}"));
            }
            checked += 1;
        }
    }
    assert!(checked > 120);
    compiles(&source);
}
