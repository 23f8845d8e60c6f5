//! Damaged suppressions, saved findings, symbols and sources get an error or a report, never a panic.
//! `MUTATION_ROUNDS` makes the search longer.

use fastrand::Rng;
use gpugrind_report::{Collection, Process, Report, Suppressions, entry_for, html, json, sarif, text};
use protocol::{Finding, Frame, Kind, Role, Trace};

const SOURCE: &str = "\u{feff}int main() {\r\n\tfloat* é = sycl::malloc_device<float>(9, q);\n\n  out[in[i]] += 漢;\n}";
const SYMBOL: &str =
    "_ZTSN4sycl3_V16detail18RoundedRangeKernelINS0_4itemILi1ELb1EEELi1EZZ4mainENKUlRNS0_7handlerEE_clES6_EUlS4_E_EE";
const ENTRIES: &str =
    "# known\n{\n name\n gpugrind:leak,out-*\n kernel:a*\n fun:m??n\n ...\n src:a.cpp:12\n obj:lib*\n}\n";
const PIECES: &[&str] =
    &["\n", "\r", "{", "}", ":", "*", "<", ">", "(", "[", "]", "`", "\0", "é", "\u{1b}", "0", "99999999999", "E", "lt"];

fn seeds() -> impl Iterator<Item = Rng> {
    (0..std::env::var("MUTATION_ROUNDS").map_or(1000, |rounds| rounds.parse().unwrap())).map(Rng::with_seed)
}

fn mutated(text: &str, random: &mut Rng) -> String {
    let mut bytes = text.as_bytes().to_vec();
    for _ in 0..random.usize(..4) {
        let start = random.usize(..=bytes.len());
        let end = (start + random.usize(..4)).min(bytes.len());
        let from = random.usize(..text.len());
        let copied = &text.as_bytes()[from..(from + random.usize(..12)).min(text.len())];
        bytes.splice(
            start..end,
            if random.bool() { random.choice(PIECES).unwrap().as_bytes() } else { copied }.to_vec(),
        );
    }
    String::from_utf8_lossy(&bytes).into_owned()
}

fn report(file: &str, random: &mut Rng) -> Report {
    let mut finding = Finding::error(*random.choice(Kind::ALL).unwrap(), mutated("write past `out`", random));
    finding.kernel = Some(mutated(SYMBOL, random));
    for role in [Role::Access, Role::OtherAccess, Role::Launch] {
        let (line, column) = (Some(random.u32(..7)), Some(random.u32(..50)));
        let frame = Frame { function: Some(mutated(SYMBOL, random)), file: Some(file.to_owned()), line, column };
        finding = finding.at(role, Trace::Source(vec![frame]), mutated("here", random));
    }
    let finding =
        finding.extent(random.i64(..) >> random.u32(..64), random.u64(..) >> random.u32(..64), random.u64(..9));
    Report::new(finding, Process { pid: 1, program: "app".to_owned(), rank: None }, &Default::default(), |_| Vec::new())
}

#[test]
fn a_suppression_file_loads_or_names_one_of_its_lines() {
    for mut random in seeds() {
        let (entries, mut suppressions) = (mutated(ENTRIES, &mut random), Suppressions::default());
        match suppressions.load("file", &entries) {
            Ok(()) => assert!(suppressions.unused().count() <= entries.matches('{').count(), "{entries:?}"),
            Err(error) => assert!((1..=entries.split(['\n', '\r']).count()).contains(&error.line), "{entries:?}"),
        }
    }
}

#[test]
fn any_report_is_silenced_by_its_own_entry() {
    for mut random in seeds() {
        let (report, mut suppressions) = (report("/src/a.cpp", &mut random), Suppressions::default());
        let entry = entry_for(&report);
        suppressions.load("file", &entry).unwrap_or_else(|error| panic!("{error}\n{entry}"));
        let mut findings = Collection::new(suppressions, 1);
        findings.add(vec![report]);
        assert_eq!(findings.summary(None).suppressed, 1, "{entry}");
    }
}

#[test]
fn any_saved_report_renders_in_every_format() {
    let source = tempfile::NamedTempFile::new().unwrap();
    for mut random in seeds() {
        std::fs::write(&source, mutated(SOURCE, &mut random)).unwrap();
        let mut reports = vec![report(source.path().to_str().unwrap(), &mut random)];
        let saved = json::render(&reports);
        // They last only for the run.
        reports[0].ties.clear();
        assert_eq!(json::parse(&saved).unwrap(), reports);
        reports.extend(json::parse(&mutated(&saved, &mut random)).unwrap_or_default());
        for report in &reports {
            assert!(text::render(report, text::Detail { frames: 12, processes: true }).contains(report.kind.name()));
        }
        serde_json::from_str::<serde_json::Value>(&sarif::render(&reports, |kind| kind.name().into())).unwrap();
        let page = html::render("title", &reports, Collection::new(Suppressions::default(), 1).summary(None), None);
        let findings = page.split("main>").nth(1).unwrap();
        assert_eq!(findings.matches('<').count(), findings.matches('>').count() + 1, "{findings}");
    }
}
