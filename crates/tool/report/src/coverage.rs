//! The counts of all processes for the user's kernel code.

use std::collections::BTreeMap;
use std::fmt;

use protocol::coverage::{Point, Subject};

use crate::{paths, sources};

/// By the paths of the files.
#[derive(Debug, Default)]
pub struct Coverage(pub(crate) BTreeMap<String, File>);

/// Each count is of work-items.
#[derive(Debug, Default)]
pub(crate) struct File {
    pub lines: BTreeMap<u32, u64>,
    /// By line and name.
    pub functions: BTreeMap<(u32, String), u64>,
    /// By line, column and ordinal: each arm.
    pub branches: BTreeMap<[u32; 3], BTreeMap<u32, u64>>,
}

/// How many of some points have been run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Share {
    /// By at least one work-item.
    pub run: usize,
    /// How many there are.
    pub all: usize,
}

impl FromIterator<u64> for Share {
    fn from_iter<I: IntoIterator<Item = u64>>(counts: I) -> Share {
        counts
            .into_iter()
            .fold(Share::default(), |it, count| Share { run: it.run + usize::from(count > 0), all: it.all + 1 })
    }
}

/// As in "82.1%". It is rounded down, so that only all of them are 100%.
impl fmt::Display for Share {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let tenths = (1000 * self.run).checked_div(self.all).unwrap_or(0);
        write!(out, "{}.{}%", tenths / 10, tenths % 10)
    }
}

impl Coverage {
    /// Adds up the counts of each point, in the files that `is_users` accepts.
    pub fn of(points: impl IntoIterator<Item = (Point, u64)>, is_users: impl Fn(&str) -> bool) -> Coverage {
        let (mut files, mut spellings) = (BTreeMap::<String, File>::new(), BTreeMap::new());
        for (Point { file, line, subject }, visits) in points {
            let path = spellings.entry(file).or_insert_with_key(|file| {
                // The format has no way to write a line break.
                Some(paths::normalized(file)).filter(|path| is_users(file) && !path.contains(['\n', '\r']))
            });
            let Some(file) = path.as_ref().map(|path| files.entry(path.clone()).or_default()) else { continue };
            let count = match subject {
                Subject::Line => file.lines.entry(line).or_default(),
                Subject::Function(name) => file.functions.entry((line, name.to_string())).or_default(),
                Subject::Arm { column, ordinal, arm } => {
                    file.branches.entry([line, column, ordinal]).or_default().entry(arm).or_default()
                }
            };
            *count = count.saturating_add(visits);
        }
        files.iter_mut().for_each(|(path, file)| file.drop_the_compilers(path));
        Coverage(files)
    }

    /// Of all files.
    pub fn lines(&self) -> Share {
        self.0.values().flat_map(|file| file.lines.values().copied()).collect()
    }

    /// Each arm counts.
    pub fn branches(&self) -> Share {
        self.0.values().flat_map(File::arms).collect()
    }

    /// Each instance of a template counts.
    pub fn functions(&self) -> Share {
        self.0.values().flat_map(|file| file.functions.values().copied()).collect()
    }
}

impl File {
    pub fn arms(&self) -> impl Iterator<Item = u64> {
        self.branches.values().flat_map(|arms| arms.values().copied())
    }

    /// Compilers put jumps and clean-ups at closing braces, and the code of a directive at its line.
    fn drop_the_compilers(&mut self, path: &str) {
        let Some(text) = sources::read(path) else { return };
        let lines = Vec::from_iter(text.lines().map(str::trim));
        let code =
            |line: u32| lines.get(line as usize - 1).map(|text| text.split("//").next().unwrap_or_default().trim());
        let only_closes = |line: u32| {
            let is_plain = |rest: &str| ["", "else", ".wait", ".wait_and_throw"].contains(&rest);
            code(line).is_some_and(|text| {
                text.starts_with('}') && is_plain(&text.replace(['{', '}', '(', ')', ';', ' ', '\t'], ""))
            })
        };
        self.lines.retain(|line, _| !only_closes(*line));
        self.branches
            .retain(|[line, ..], _| !only_closes(*line) && !code(*line).is_some_and(|text| text.starts_with('#')));
    }
}
