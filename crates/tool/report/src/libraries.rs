//! Tells the frames of libraries from the user's own, and words a fault that lies wholly in a library.

use std::path::{Path, PathBuf};

use protocol::{Kind, Role};

use crate::{Frame, Report, Stack, paths};

/// The libraries that the user has named, beside those that are known.
#[derive(Debug, Default)]
pub struct Libraries(Vec<Named>);

#[derive(Debug)]
struct Named {
    name: String,
    /// As given, as an absolute path, and with its links resolved. A relative one may stand anywhere in a path.
    spellings: Vec<PathBuf>,
}

impl Named {
    fn holds(&self, path: &str) -> bool {
        let ends_at = |up: &Path| self.spellings.iter().any(|spelling| up.ends_with(spelling));
        Path::new(path).ancestors().any(ends_at)
    }
}

impl Libraries {
    /// Each is a directory, a source file, or an executable or shared object.
    pub fn new(given: &[PathBuf]) -> Libraries {
        let named = |path: &PathBuf| {
            let absolute = std::path::absolute(path).map(|it| paths::normalized(&it.to_string_lossy()).into());
            let elsewhere = (!path.exists() || path.is_file()).then(|| path.clone());
            let name = format!("`{}`", path.to_string_lossy().trim_end_matches('/'));
            Named { name, spellings: absolute.into_iter().chain(path.canonicalize()).chain(elsewhere).collect() }
        };
        Libraries(given.iter().map(named).collect())
    }

    /// Sets [`Frame::library`] where it is not set, and keeps from the user what only a library's authors could do.
    pub fn mark(&self, report: &mut Report) {
        let was_inside = culprit(report).is_some_and(|library| report.notes.contains(&note_on(&library)));
        for frame in report.stacks.iter_mut().flat_map(|stack| &mut stack.frames).chain(&mut report.kernel_defined) {
            frame.library = frame.library.take().or_else(|| self.library_of(frame));
        }
        let Some(library) = culprit(report).filter(|_| !was_inside) else { return };
        report.notes.insert(0, note_on(&library));
        if !advises_the_host(report) {
            report.help = Some(format!(
                "check the sizes, ranges and memory that you give {library}; if they are right, the fault is its own, \
                 and --gen-suppressions prints an entry that silences it"
            ));
        }
    }

    /// Whether a source file, an executable or a shared object is one that the user has named, or that is known as a
    /// library's.
    pub fn hold(&self, path: &str) -> bool {
        self.0.iter().any(|named| named.holds(path)) || quirks::library_of_object(path).is_some()
    }

    fn library_of(&self, frame: &Frame) -> Option<String> {
        let (file, object) = (frame.file.as_deref(), frame.object.as_deref());
        if let Some(named) = self.0.iter().find(|named| file.into_iter().chain(object).any(|path| named.holds(path))) {
            return Some(named.name.clone());
        }
        let known = match file {
            Some(file) => quirks::framework_of_source(file),
            None => frame.function.as_deref().and_then(quirks::framework_of_function),
        };
        // An installed extension whose source is at hand is most likely the user's.
        let is_installed =
            |object: &&str| quirks::is_in_package(object) && !file.is_some_and(|it| Path::new(it).exists());
        let in_object = object.and_then(quirks::library_of_object).filter(|_| !frame.is_systems());
        known
            .or(in_object)
            .map(str::to_owned)
            .or_else(|| object.filter(is_installed).map(|it| paths::file_name(it).into()))
    }
}

impl Report {
    /// Whether its place in a kernel is known to have none of the user's code.
    pub fn is_inside_library(&self) -> bool {
        let has_only_others = |stack: &Stack| stack.site().is_none() && stack.library_line().is_some();
        culprit(self).is_some() || self.stacks.first().is_some_and(has_only_others)
    }
}

fn note_on(library: &str) -> String {
    format!("this happens inside {library}, not in your own kernel code")
}

/// The library, if the accesses of a kernel's fault have none of the user's code on their way.
fn culprit(report: &Report) -> Option<String> {
    let mut accesses = report.own_stacks().filter(|stack| matches!(stack.role, Role::Access | Role::OtherAccess));
    let is_ours = matches!(report.kind, Kind::Unsupported | Kind::InternalError | Kind::Deadlock);
    let first = accesses.next().filter(|_| report.kernel.is_some() && !is_ours)?;
    if accesses.chain([first]).flat_map(|stack| &stack.frames).any(Frame::is_users) {
        return None;
    }
    let Some(frame) = first.library_line() else {
        // Without lines, a kernel of a library that comes compiled cannot hold the user's code.
        let launch = report.stacks.iter().find(|stack| stack.role == Role::Launch)?;
        let launcher = launch.frames.iter().find(|frame| !frame.is_systems() || frame.library.is_some())?;
        let in_own_object = launcher.object.as_deref().and_then(quirks::library_of_object).is_some();
        return launcher.library.clone().filter(|_| in_own_object);
    };
    frame.library.clone().or_else(|| frame.file.as_deref().and_then(quirks::library_of_header).map(str::to_owned))
}

/// Whether the help is about memory that the user's code on the host has provided.
fn advises_the_host(report: &Report) -> bool {
    let is_users_origin = |stack: &Stack| stack.role == Role::Origin && stack.site().is_some();
    match report.kind {
        Kind::InaccessibleMemory | Kind::NullPointer | Kind::UseAfterFree | Kind::WrongContext => true,
        Kind::Uninitialized => report.stacks.iter().any(is_users_origin),
        _ => false,
    }
}
