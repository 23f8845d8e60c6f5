//! Where findings go: the text as they come, and the files that are complete at the end.

mod file;
mod log;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
pub use file::read_text;
pub use log::{Log, TextGoesTo};
use report::text::Detail;
use report::{Collection, Coverage, Libraries, Report, Summary, Suppressions};

use crate::options::Output;
use crate::status::TROUBLE;
use file::{Name, OutputFile};

pub struct Outputs<'a> {
    options: &'a Output,
    findings: Collection,
    pub log: Log,
    pub libraries: Libraries,
    json: Option<OutputFile>,
    sarif: Option<OutputFile>,
    html: Option<OutputFile>,
    lcov: Option<OutputFile>,
    /// The process that the user started, which needs no naming.
    main_process: Option<u32>,
    is_for_ctest: bool,
}

impl<'a> Outputs<'a> {
    /// Fails early, before a long run, if something cannot be read or written.
    pub fn open(options: &'a Output, lcov: Option<&Path>, text: TextGoesTo, is_for_ctest: bool) -> Result<Outputs<'a>> {
        let mut suppressions = Suppressions::built_in();
        for path in &options.suppressions {
            let text = read_text(path).with_context(|| format!("cannot read {}", path.display()))?;
            suppressions.load(&path.to_string_lossy(), &text)?;
        }
        let own = |path: Option<&Path>| {
            anyhow::Ok(path.map(Name::new).transpose()?.map(|name| name.for_process(std::process::id())))
        };
        let [log_file, json, sarif, html] =
            [&options.log_file, &options.json, &options.sarif, &options.html].map(Option::as_deref);
        let paths = [
            ("--log-file", own(log_file)?),
            ("--json", own(json)?),
            ("--sarif", own(sarif)?),
            ("--html", own(html)?),
            ("--coverage", own(lcov)?),
        ];
        file::ensure_distinct(&paths)?;
        let [_, json, sarif, html, lcov] = paths.map(|(_, path)| path);
        let open = |path: Option<PathBuf>| path.map(OutputFile::create).transpose();
        let log_name = options.log_file.as_deref().and_then(|path| path.file_name()?.to_str());
        Ok(Outputs {
            options,
            findings: Collection::new(suppressions, options.max_findings as usize),
            json: open(json)?,
            sarif: open(sarif)?,
            html: open(html)?,
            lcov: open(lcov)?,
            log: Log::open(log_file.map(Name::new).transpose()?, text, options.color)?,
            libraries: Libraries::new(&options.library),
            main_process: None,
            is_for_ctest: is_for_ctest || log_name.is_some_and(|name| name.starts_with("MemoryChecker.")),
        })
    }

    pub fn set_main_process(&mut self, pid: u32) {
        self.main_process = Some(pid);
        self.log.set_main_process(pid);
    }

    /// Adds findings that have come together, and shows at once those that are new.
    pub fn publish(&mut self, reports: Vec<Report>) {
        let added = self.findings.add(reports);
        for index in added.new {
            let report = self.findings.reports()[index].clone();
            self.show(&report);
            self.json.iter_mut().for_each(|json| json.append(&report::json::line(&report)));
        }
        // Once the first is silenced, the next would be shown in its place.
        for report in added.folded.iter().filter(|_| self.options.gen_suppressions) {
            self.log.write_for(report.processes.first().map(|it| it.pid), &(report::entry_for(report) + "\n"));
        }
    }

    pub fn suppresses(&self, report: &Report) -> bool {
        self.findings.suppressions().covers(report)
    }

    /// How many distinct findings there have been, without suppressed ones.
    pub fn distinct(&self) -> usize {
        let Summary { errors, warnings, .. } = self.summary(None);
        errors + warnings
    }

    fn show(&mut self, report: &Report) {
        let process = report.processes.first();
        let is_other = process.is_some_and(|process| Some(process.pid) != self.main_process || process.rank.is_some());
        let mut text = if self.is_for_ctest { report::memcheck::headlines(report) } else { String::new() };
        text +=
            &report::text::render(report, Detail { frames: self.options.num_callers as usize, processes: is_other });
        if self.options.gen_suppressions {
            text += &(report::entry_for(report) + "\n");
        }
        self.log.write_for(process.map(|process| process.pid), &text);
    }

    pub fn summary(&self, launches: Option<u64>) -> Summary {
        self.findings.summary(launches)
    }

    /// Completes the files, ends the text with the summary line, and returns the status for a program that succeeded.
    pub fn finish(mut self, title: &str, launches: Option<u64>, coverage: Option<&Coverage>) -> u8 {
        let summary = Summary { lines: coverage.map(Coverage::lines), ..self.summary(launches) };
        let reports = self.findings.reports();
        let written = [
            self.json.map(|file| file.complete(&report::json::render(reports))),
            self.sarif.map(|file| file.complete(&report::sarif::render(reports, crate::manual::summary))),
            self.html.map(|file| file.complete(&report::html::render(title, reports, summary, coverage))),
            self.lcov.zip(coverage).map(|(file, coverage)| file.complete(&report::lcov::render(coverage))),
        ];
        let failures: Vec<_> = written.into_iter().flatten().filter_map(Result::err).collect();
        let has_table = reports.len() > 1 || self.findings.has_unshown_places();
        for report in self.findings.repeated().filter(|report| !has_table || report.processes.len() > 1) {
            self.log.note(&report::text::repeats(report));
        }
        if self.findings.beyond_limit() > 0 {
            let more = self.findings.beyond_limit();
            self.log.note(&format!("{more} more findings were counted but not shown; --max-findings raises the limit"));
        }
        for (name, origin) in self.findings.suppressions().unused().filter(|_| self.options.show_unused_suppressions) {
            self.log.note(&format!("unused suppression `{name}` at {origin}"));
        }
        for failure in &failures {
            self.log.write(&format!("gpugrind: {failure:#}\n"));
        }
        if has_table {
            self.log.write(&report::table::render(reports));
        }
        self.log.write(&format!("ERROR SUMMARY: {summary}\n"));
        match (
            summary.errors + if self.options.fail_on_warnings { summary.warnings } else { 0 },
            self.options.error_exitcode,
        ) {
            (1.., status @ 1..) => status,
            _ if !failures.is_empty() || self.log.has_failed() => TROUBLE,
            _ => 0,
        }
    }
}
