//! With `GPUGRIND_DUMP` set to a folder, each step's output is written there.

use std::fmt::Debug;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU32, Ordering};

use ir::{Function, Kernel, Site};

/// The start of the names of one compilation's dumps.
pub struct Dump(Option<PathBuf>);

impl Dump {
    /// Takes the next number of this process.
    pub fn begin() -> Dump {
        static COUNT: AtomicU32 = AtomicU32::new(0);
        let name = format!("{}-{}", std::process::id(), COUNT.fetch_add(1, Ordering::Relaxed));
        Dump(std::env::var_os("GPUGRIND_DUMP").map(|folder| PathBuf::from(folder).join(name)))
    }

    /// Writes what a generator is given, in a form that can be parsed.
    pub fn variant(&self, variant: &dyn Debug, kernel: &Kernel, functions: &[Function], sites: &[Site]) {
        let instrumented = || Kernel { functions: functions.to_vec(), sites: sites.to_vec(), ..kernel.clone() };
        self.write("ir", || format!("; {variant:?}\n{}", instrumented()));
    }

    /// `content` is made only if dumps are wanted.
    pub fn write<T: AsRef<[u8]>>(&self, extension: &str, content: impl FnOnce() -> T) {
        if let Some(path) = self.0.as_ref().map(|start| start.with_extension(extension))
            && let Err(error) = std::fs::write(&path, content())
        {
            eprintln!("gpugrind: cannot write {}: {error}", path.display());
        }
    }
}
