//! A test file: a kernel, and after it commands that start with `>`, each followed by its output.

use std::fs;
use std::path::{Path, PathBuf};

use ir::text::{Listing, Parsed};

use crate::facts::facts;
use crate::{Launch, Outcome, Stage};

/// The text of one test.
pub struct TestFile {
    /// Its folder and its name, such as `checks/division.ir`.
    pub name: String,
    /// Where it is kept.
    pub path: PathBuf,
    /// As it was read.
    pub text: String,
}

/// The project's own, in the order of their names.
pub fn all_files() -> std::io::Result<Vec<TestFile>> {
    let mut files = Vec::new();
    for folder in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("files"))? {
        for file in fs::read_dir(folder?.path())? {
            files.push(TestFile::read(file?.path())?);
        }
    }
    files.sort_by(|a, b| a.name.cmp(&b.name));
    Ok(files)
}

impl TestFile {
    /// Any file with a kernel will do, such as a dump.
    pub fn read(path: PathBuf) -> std::io::Result<TestFile> {
        let name = PathBuf::from_iter(path.iter().skip(path.iter().count().saturating_sub(2))).display().to_string();
        Ok(TestFile { name, text: fs::read_to_string(&path)?, path })
    }

    fn source(&self) -> String {
        self.text.lines().take_while(|line| !line.starts_with('>')).flat_map(|line| [line, "\n"]).collect()
    }

    /// Each with its whole line, then its first word, and the rest up to a comment.
    fn commands(&self) -> impl Iterator<Item = (&str, &str, &str)> {
        self.text.lines().filter_map(|line| {
            let command = line.strip_prefix('>')?.split(';').next()?.trim();
            let (word, rest) = command.split_once(' ').unwrap_or((command, ""));
            Some((line, word, rest))
        })
    }

    /// Its kernel, in which code is located at its line of the file.
    pub fn parsed(&self) -> Result<Parsed, String> {
        ir::text::parse(&self.source(), Some(&self.name)).map_err(|error| error.to_string())
    }

    /// Those of its `run` commands.
    pub fn launches(&self) -> Result<Vec<Launch>, String> {
        self.commands().filter(|(_, word, _)| *word == "run").map(|(.., rest)| rest.parse()).collect()
    }

    /// The file as it should be: with what each command gives now.
    pub fn transcript(&self) -> Result<String, String> {
        if self.commands().next().is_none() {
            return Err("there is no command, so nothing is tested".into());
        }
        let mut transcript = self.source();
        for (line, word, rest) in self.commands() {
            let output = self.output(word, rest).map_err(|error| format!("{line}\n{error}"))?;
            transcript += &format!("{line}\n{output}\n");
        }
        Ok(transcript.trim_end().to_owned() + "\n")
    }

    /// Each command starts from the kernel as it is written.
    fn output(&self, command: &str, rest: &str) -> Result<String, String> {
        match command {
            "print" => Ok(match ir::text::parse(&self.source(), None) {
                Ok(Parsed { kernel, names }) => Listing { kernel: &kernel, names: &names, flaws: &[] }.to_string(),
                Err(error) => format!("{error}\n"),
            }),
            "verify" => Ok(Stage::new(self.parsed()?).err().unwrap_or("ok".into()) + "\n"),
            "passes" => Ok(Stage::new(self.parsed()?)?.after(rest.split_whitespace())?.to_string()),
            "run" => {
                let (kernel, launch) = (self.parsed()?.kernel, rest.parse()?);
                Ok(Outcome::of_interpreter(&kernel, &launch)?.describe(&kernel, &launch))
            }
            "facts" => facts(Stage::new(self.parsed()?)?, &rest.parse()?),
            _ => Err("the commands are print, verify, passes, run and facts".into()),
        }
    }
}
