//! Keeps a compilation with all that the compiler has learnt of files, also that a path led nowhere.
//!
//! An entry is used only while each of those paths still gives the same answer. So a header that is edited is noticed,
//! and so is a new one that hides it.

use std::collections::HashMap;
use std::ffi::OsString;
use std::io;
use std::path::Path;

use cache::Key;
use clang::{Entry, Output};
use protocol::Settings;

use super::files::Files;

/// Each path with a digest of its answer, then the log and the assembly.
type Stored = (Vec<(OsString, Key)>, String, String);

/// Digests the answers of one compilation, in their order.
#[derive(Default)]
struct Answers {
    /// `#pragma once` depends on which paths lead to one file, but not on that file's number.
    first_seen: HashMap<[u64; 2], usize>,
}

impl Answers {
    fn digest(&mut self, path: &Path, answer: &io::Result<Entry>) -> Key {
        let Ok(Entry { identity, text }) = answer else { return Key::default() };
        let count = self.first_seen.len();
        // Debug information says where a relative path starts.
        let start = (path.is_relative() && text.is_some()).then(|| std::env::current_dir().ok());
        let twin = text.as_ref().map(|_| *self.first_seen.entry(*identity).or_insert(count));
        Key::default().with(&(text, twin, start))
    }
}

fn tells_the_time(text: &[u8]) -> bool {
    text.windows(6).any(|start| start == b"__DATE" || start == b"__TIME")
}

pub fn compile(arguments: &[String], files: &Files, settings: &Settings) -> io::Result<Output> {
    let key = Key::default().with(&(arguments, files));
    let mut answers = Answers::default();
    if let Some((inputs, log, assembly)) = cache::get::<Stored>(settings, key)
        && inputs.iter().all(|(path, then)| answers.digest(path.as_ref(), &files.find(path.as_ref())) == *then)
    {
        return Ok(Output { log, assembly: Some(assembly) });
    }
    let (mut answers, mut inputs, mut shortage) = (Answers::default(), Vec::new(), None);
    let mut is_lasting = !arguments.iter().any(|argument| tells_the_time(argument.as_bytes()));
    let mut find = |path: &Path| {
        let answer = files.find(path);
        inputs.push((path.into(), answers.digest(path, &answer)));
        match &answer {
            Ok(entry) => is_lasting &= !entry.text.as_deref().is_some_and(tells_the_time),
            Err(error) if matches!(error.raw_os_error(), Some(libc::EMFILE | libc::ENFILE)) => {
                shortage = Some(io::Error::other(format!("cannot read {}: {error}", path.display())));
            }
            Err(_) => {}
        }
        answer
    };
    let here = std::env::current_dir().unwrap_or_else(|_| ".".into());
    let here = format!("-fdebug-compilation-dir={}", here.display());
    let output = clang::compile(&[arguments, &[here]].concat(), &mut find)?;
    if let Some(assembly) = output.assembly.clone().filter(|_| is_lasting && shortage.is_none()) {
        let stored: Stored = (inputs, output.log.clone(), assembly);
        cache::replace(settings, key, &stored);
    }
    shortage.map_or(Ok(output), Err)
}
