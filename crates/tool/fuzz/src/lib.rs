//! Fuzz targets for gpugrind's own readers. `scripts/fuzz` runs one.
//!
//! Each takes any bytes as far as the product would. It panics if the reader does, if that blames itself, or if what
//! was read does not come back the same from being written. The inputs that once failed are in `inputs/`, and are
//! tests.

use capture::{Capture, Writer};
use engine::Source;
use quirks::dpcpp::Form;
use report::text::Detail;
use report::{Collection, Libraries, Report, Suppressions};

/// As the engines give the compiler.
const COMPILER_STACK: usize = 256 << 20;

const SAMPLE_FINDINGS: &str = include_str!("../../../../tests/released/findings.jsonl");

/// A module, through to verified `ir`.
pub fn spirv(bytes: &[u8]) {
    let module = front::Module { bytes: bytes.into(), specializations: Vec::new() };
    let unless_ours = |error: front::Error| assert!(!matches!(error, front::Error::Internal(_)), "{error}");
    let Ok(program) = front::Program::from_spirv(vec![module]).map_err(unless_ours) else { return };
    program.missing_imports();
    let lift = || {
        program.global("table");
        let purposes = [front::Purpose::Running, front::Purpose::Wording];
        for (name, purpose) in program.kernel_names().iter().take(2).flat_map(|name| purposes.map(|it| (name, it))) {
            let _ = program.kernel_for(name, purpose).map_err(unless_ours).map(|kernel| ir::verify(&kernel).unwrap());
        }
    };
    llvm::isolated(COMPILER_STACK, lift).unwrap().unwrap();
}

/// A kernel as text.
pub fn ir_text(bytes: &[u8]) {
    let Ok(parsed) = ir::text::parse(&String::from_utf8_lossy(bytes), None) else { return };
    if ir::verify(&parsed.kernel).is_ok() {
        let text = parsed.kernel.to_string();
        let again = ir::text::parse(&text, None).unwrap_or_else(|error| panic!("{error}\n{text}"));
        ir::verify(&again.kernel).unwrap();
    }
}

/// What a program may pass as a native binary, and an executable as `gpugrind inspect` reads it.
pub fn native(bytes: &[u8]) {
    if let Some(source) = runtime::binary::unpack(bytes) {
        let packed = runtime::binary::pack(&source);
        assert_eq!(runtime::binary::unpack(&packed).map(|again| runtime::binary::pack(&again)), Some(packed));
        if let Source::Spirv(modules) = source {
            modules.iter().for_each(|module| drop(runtime::binary::constant_sizes(&module.bytes)));
        }
    }
    assert!(quirks::ocloc::length(bytes).is_none_or(|length| length <= bytes.len()));
    let _ = (images::is_image(bytes), images::module(bytes), images::region_modules(bytes));
    let _ =
        (quirks::libomptarget::images(bytes), [Form::Spirv, Form::IntelGpu].map(|form| images::modules(bytes, form)));
}

/// A file of suppressions, held against some findings.
pub fn suppressions(bytes: &[u8]) {
    thread_local!(static REPORTS: Vec<Report> = report::json::parse(SAMPLE_FINDINGS).unwrap());
    let mut suppressions = Suppressions::default();
    if suppressions.load("input", &String::from_utf8_lossy(bytes)).is_ok() {
        REPORTS.with(|reports| reports.iter().for_each(|report| _ = suppressions.covers(report)));
        suppressions.unused().for_each(drop);
    }
}

/// Saved findings, through `gpugrind report` to every format.
pub fn findings(bytes: &[u8]) {
    let Ok(mut reports) = report::json::parse(&String::from_utf8_lossy(bytes)) else { return };
    reports.iter_mut().for_each(|report| Libraries::default().mark(report));
    let mut collection = Collection::new(Suppressions::default(), 100);
    collection.add(reports);
    let reports = collection.reports();
    assert_eq!(report::json::parse(&report::json::render(reports)).unwrap().len(), reports.len());
    for report in reports {
        report::text::render(report, Detail { frames: 4, processes: true });
        report::text::repeats(report);
        report::memcheck::headlines(report);
        Suppressions::default().load("generated", &report::entry_for(report)).unwrap();
    }
    report::table::render(reports);
    report::sarif::render(reports, |kind| kind.name().into());
    report::html::render("input", reports, collection.summary(None), None);
}

/// Ends each part in an input of [`launch`].
pub const END_OF_PART: u8 = 0x1e;

/// A saved launch. No changed byte gets past a checksum, so the input is also taken as bare parts, and sealed.
pub fn launch(bytes: &[u8]) {
    let mut sealed = Vec::new();
    let mut writer = Writer::new(&mut sealed).unwrap();
    bytes.split(|byte| *byte == END_OF_PART).for_each(|part| _ = writer.part(part).unwrap());
    sealed.extend(b"end\n");
    for file in [bytes, &sealed] {
        let Ok(saved) = Capture::read(file, 1 << 20) else { continue };
        let (Capture { launch, host, .. }, mut again) = (&saved, Vec::new());
        let _ = (host.checks.parse::<protocol::Checks>(), host.group_order.parse::<protocol::GroupOrder>());
        let _ = serde_json::from_value::<Vec<Vec<report::Frame>>>(host.stacks.clone().into());
        // What a replay relies on.
        for (it, contents) in launch.memory.iter().filter_map(|it| Some((it, it.contents.as_ref()?))) {
            let Ok(bytes) = saved.unpack(contents.bytes) else { return };
            assert!(bytes.len() as u64 == it.size && it.stack < host.stacks.len());
            contents
                .origins
                .iter()
                .flat_map(|(_, runs)| runs)
                .for_each(|run| _ = &bytes[run.start as usize..run.end as usize]);
        }
        let mut writer = Writer::new(&mut again).unwrap();
        (0..).map_while(|part| saved.unpack(part).ok()).for_each(|part| _ = writer.part(&part).unwrap());
        capture::append_host(writer.finish(launch).unwrap(), host).unwrap();
        let is_same = |again: Capture| serde_json::json!(again.launch) == serde_json::json!(launch);
        assert!(file == bytes || Capture::read(&again, 1 << 20).is_ok_and(is_same));
    }
}
