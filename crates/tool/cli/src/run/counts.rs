//! Gathers the coverage of all processes.
//!
//! A runtime hands the driver only the modules that it needs. So the kernels that are never launched are looked for in
//! the files that a process has mapped, as soon as it is heard of: a test's runner may delete them before the end.

use std::collections::{HashMap, HashSet};
use std::fs::Metadata;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use protocol::coverage::{Point, Visits};
use protocol::{Board, HostStack};
use quirks::Habit;
use report::{Coverage, Libraries};

use super::process;
use crate::binary::{self, Binary};
use crate::output::Outputs;

pub struct Counts {
    /// The directory of gpugrind's own libraries.
    own_directory: PathBuf,
    /// Where the driver keeps the OpenCL C that programs have given it as text.
    texts: Option<PathBuf>,
    /// Each with the work-items that have been told of, and its counters on the board.
    points: HashMap<Point, (u64, Vec<usize>)>,
    /// The texts that a library has built.
    libraries_texts: HashSet<Arc<str>>,
    /// By path, inode and time.
    listed: HashSet<(String, u64, i64)>,
    notes: Vec<String>,
}

impl Counts {
    pub fn new(own_directory: PathBuf, texts: Option<PathBuf>) -> Counts {
        let (points, libraries_texts, listed, notes) = Default::default();
        Counts { own_directory, texts, points, libraries_texts, listed, notes }
    }

    pub fn take(&mut self, pid: u32, points: Vec<(Point, Visits)>, builder: &HostStack, libraries: &Libraries) {
        let map = process::memory_map(pid);
        let mut callers = builder.0.iter().filter_map(|address| map.file_at(*address));
        if callers.find(|path| !self.is_plumbing(path)).is_some_and(|path| libraries.hold(path)) {
            let is_text =
                |file: &Arc<str>| self.texts.as_ref().is_some_and(|texts| Path::new(&**file).starts_with(texts));
            self.libraries_texts.extend(points.iter().map(|(point, _)| point.file.clone()).filter(is_text));
        }
        for (point, visits) in points {
            let (counted, counters) = self.points.entry(point).or_default();
            match visits {
                Visits::Counted(more) => *counted = counted.saturating_add(more),
                Visits::OnBoard(counter) => counters.push(counter),
            }
        }
        map.files().for_each(|path| self.list_kernels(path, libraries));
    }

    fn is_plumbing(&self, object: &str) -> bool {
        Path::new(object).starts_with(&self.own_directory) || quirks::has_habit(object, Habit::Plumbing)
    }

    /// Adds the points of an executable or a shared object, unless it is not the user's.
    pub fn list_kernels(&mut self, object: &str, libraries: &Libraries) {
        if self.is_plumbing(object) || libraries.hold(object) || quirks::is_in_package(object) {
            return;
        }
        let is_new = |file: Metadata| self.listed.insert((object.into(), file.ino(), file.mtime()));
        let has_kernels = |it: Binary| it.has_regions || !it.targets.is_empty() && !it.is_for_other_processors();
        if !std::fs::metadata(object).is_ok_and(is_new) || !Binary::inspect(object.as_ref()).is_some_and(has_kernels) {
            return;
        }
        match points_in(object.as_ref()) {
            Ok(points) => points.into_iter().for_each(|point| _ = self.points.entry(point).or_default()),
            Err(error) => {
                self.notes.push(format!("coverage lacks the kernels of {object} that were not launched: {error:#}"))
            }
        }
    }

    /// Says what has been counted, and what could not be.
    pub fn finish(&mut self, board: Board, lacks_lines: bool, outputs: &mut Outputs) -> Coverage {
        let sum = |(counted, counters): (u64, Vec<usize>)| {
            counters.iter().map(|it| board.counter(*it)).fold(counted, u64::saturating_add)
        };
        let is_users = |path: &str| !self.libraries_texts.contains(path) && !outputs.libraries.hold(path);
        let coverage = Coverage::of(self.points.drain().map(|(point, visits)| (point, sum(visits))), is_users);
        self.notes.iter().for_each(|note| outputs.log.note(note));
        let (branches, functions) = (coverage.branches(), coverage.functions());
        if coverage.lines().all == 0 {
            outputs.log.note("coverage has no lines: no kernel of your own has debug information; build with -g");
            return coverage;
        }
        if lacks_lines {
            outputs.log.note("coverage lacks the kernels that have no debug information; build yours with -g");
        }
        outputs.log.note(&format!(
            "coverage: {} of {} branches and {} of {} functions have run",
            branches.run, branches.all, functions.run, functions.all
        ));
        coverage
    }
}

fn points_in(object: &Path) -> Result<Vec<Point>> {
    let mut map = coverage::Map::default();
    for module in binary::modules_in(object)? {
        map.add_spirv(&spirv::Module::parse(&module)?);
    }
    Ok(map.points)
}
