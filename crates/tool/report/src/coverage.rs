//! The counts of all processes for the user's kernel code, and LCOV's format for them.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Write};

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

    /// A whole file, as `geninfo` describes it.
    pub fn lcov(&self) -> String {
        let mut text = String::new();
        self.0.iter().try_for_each(|(path, file)| file.write_lcov(path, &mut text)).expect("a string takes any text");
        text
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

    fn write_lcov(&self, path: &str, out: &mut String) -> fmt::Result {
        writeln!(out, "TN:\nSF:{path}")?;
        let (mut seen, plain) =
            (BTreeSet::new(), |name: &str| name.replace(|it: char| it == ',' || it.is_control(), "_"));
        let repeated =
            BTreeSet::from_iter(self.functions.keys().map(|(_, name)| name).filter(|name| !seen.insert(*name)));
        let name = |(line, name): &(u32, String)| {
            if repeated.contains(name) { format!("{}.{line}", plain(name)) } else { plain(name) }
        };
        self.functions.keys().try_for_each(|function| writeln!(out, "FN:{},{}", function.0, name(function)))?;
        self.functions.iter().try_for_each(|(function, count)| writeln!(out, "FNDA:{count},{}", name(function)))?;
        let Share { run, all } = self.functions.values().copied().collect();
        writeln!(out, "FNF:{all}\nFNH:{run}")?;
        for of_line in Vec::from_iter(&self.branches).chunk_by(|a, b| a.0[0] == b.0[0]) {
            for (number, ([line, ..], arms)) in of_line.iter().enumerate() {
                let is_reached = arms.values().any(|count| *count > 0);
                let taken = |count: &u64| if is_reached { count.to_string() } else { "-".into() };
                arms.iter()
                    .try_for_each(|(arm, count)| writeln!(out, "BRDA:{line},{number},{arm},{}", taken(count)))?;
            }
        }
        let Share { run, all } = self.arms().collect();
        writeln!(out, "BRF:{all}\nBRH:{run}")?;
        self.lines.iter().try_for_each(|(line, count)| writeln!(out, "DA:{line},{count}"))?;
        let Share { run, all } = self.lines.values().copied().collect();
        writeln!(out, "LF:{all}\nLH:{run}\nend_of_record")
    }
}
