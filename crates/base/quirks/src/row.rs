//! What can be said of a library.

/// One library, or a family that behaves alike.
pub(crate) struct Row {
    /// What a report calls it. Without a name, its frames count as the user's unless another column says otherwise.
    pub name: &'static str,
    /// How the names of its executables and shared objects begin.
    pub files: &'static [&'static str],
    /// Parts of the paths of its headers and sources.
    pub sources: &'static [&'static str],
    /// For a library that programs are built on: directories with a slash on both sides, and how its files' names
    /// begin.
    pub framework_sources: &'static [&'static str],
    /// How the readable names of the functions in those begin.
    pub framework_functions: &'static [&'static str],
    /// Parts of the paths that its own debug information has. Reports do not read that, but a debugger does.
    pub built_from: &'static [&'static str],
    /// Parts of the paths under which it keeps installed packages.
    pub packages: &'static [&'static str],
    /// How the readable names of its functions begin, for frames that have no file.
    pub functions: &'static [&'static str],
    /// How the names of its threads begin, if they only ever work for gpugrind.
    pub threads: &'static [&'static str],
    pub habits: &'static [Habit],
    pub variables: &'static [(&'static str, Setting)],
    /// The variables in which it gives a process its rank.
    pub ranks: &'static [&'static str],
    /// Parts of the messages of the exceptions by which it passes on an error of the driver.
    pub driver_errors: &'static [&'static str],
    /// How the exported functions begin whose frees are meant to follow a queue's commands.
    pub queued_frees: &'static [&'static str],
    /// Suppressions for faults that have been shown to be true, and that its users can do nothing about.
    pub faults: &'static str,
}

impl Row {
    pub const EMPTY: Row = Row {
        name: "",
        files: &[],
        sources: &[],
        framework_sources: &[],
        framework_functions: &[],
        built_from: &[],
        packages: &[],
        functions: &[],
        threads: &[],
        habits: &[],
        variables: &[],
        ranks: &[],
        driver_errors: &[],
        queued_frees: &[],
        faults: "",
    };

    pub fn is_file(&self, name: &str) -> bool {
        self.files.iter().any(|start| name.starts_with(start))
    }

    pub fn is_framework_source(&self, path: &str) -> bool {
        let name = path.rsplit('/').next().unwrap_or(path);
        self.framework_sources
            .iter()
            .any(|it| if it.starts_with('/') { path.contains(it) } else { name.starts_with(it) })
    }

    /// Its files that this process has loaded.
    pub fn loaded(&self) -> impl Iterator<Item = sys::library::Library> {
        sys::library::loaded().into_iter().filter(|library| self.is_file(library.file_name()))
    }
}

/// A way in which a library behaves, and for which gpugrind makes allowance.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Habit {
    /// It only passes the user's calls on, so a report points past its frames.
    Plumbing,
    /// It stands between a program and its driver.
    LoadsDrivers,
    /// It runs scripts, whose lines stand in for its frames.
    Interprets,
    /// It frees much ordinary memory, and never the program's data, so that need not wait in quarantine.
    FreesOnlyItsOwn,
    /// It makes API objects and allocations for its own ends, which the program cannot release.
    ManagesObjects,
    /// A refused launch becomes an exception, which the program cannot overlook.
    ThrowsOnRefusal,
    /// What is allocated through it may stay until the exit with no fault of the program's.
    KeepsMemoryUntilExit,
    /// When its native kernels are refused, it gives up.
    NeverRetries,
    /// When its native kernels are refused, it offers SPIR-V, also if it works through one that never retries.
    RetriesWithSpirv,
    /// It carries out OpenMP's directives, so advice is given in their terms.
    RunsDirectives,
    /// It shows the driver all that the program does only if that has [a certain
    /// id](crate::libomptarget::DISCRETE_GPU).
    NeedsDiscreteGpu,
    /// It takes an OpenCL platform only if that has Intel in its name.
    SeeksIntelPlatform,
    /// For the architectures that are sold, it generates machine code and has no way back. For others it has kernels in
    /// OpenCL C.
    GeneratesMachineCode,
    /// For a vendor with Intel in its name, it takes kernels that only work in a build for Intel's GPUs.
    NeedsPlainVendor,
    /// It gives kernels integers of 8 bytes for parameters of fewer, which Intel's driver cuts short.
    WidensArguments,
    /// In a copy of rows, it gives the pitch as the width of the side that has gaps.
    GivesPitchAsWidth,
    /// It sees to events, to the lives of objects and to residency in ways of its own, which count on Intel's driver
    /// and which no program can change.
    AnswersForApiRules,
    /// It gives an OpenCL sub-buffer the size of the first accessor's range, and passes it for every other accessor.
    SizesSubBuffersByAccessor,
    /// It maps device memory by copying that to host memory, also where the program only means to fill it.
    MapsByCopying,
    /// Its exit handler shuts it down, though later handlers still wait for commands that need it.
    ShutsDownEarly,
    /// It lets other processes, a network card or the kernel reach the program's memory, with no fault to show it.
    HandsMemoryOver,
}

/// What the launcher does to a variable of the environment.
#[derive(Clone, Copy, Debug)]
pub enum Setting {
    /// Sets it to this text.
    Fixed(&'static str),
    /// Sets it to what this gives for the user's environment, or removes it.
    Chosen(fn() -> Option<&'static str>),
    /// Removes it.
    Unset,
    /// Puts this before what it holds, with a colon between.
    Prefixed(&'static str),
    /// Sets it to the path of gpugrind's driver.
    DriverFile,
    /// The same, unless the user has set it or this other one.
    DriverFileUnless(&'static str),
    /// Sets it to the directory that holds the driver and its ICD file.
    DriverDirectory,
}
