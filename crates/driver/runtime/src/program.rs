//! Building programs.

use std::sync::Arc;

use engine::{BuildError, ContextId, Kernel, Program, Source};
use protocol::{Blame, Finding, HostStack, Kind, Role};
use quirks::{Caller, Habit};

use crate::Runtime;

impl Runtime {
    /// Reads and links modules. A failure is reported by its blame, and returned for the build log.
    pub fn build(&self, source: Source, context: ContextId, device: u32) -> Result<Arc<dyn Program>, BuildError> {
        self.refused_binary.lock().take();
        let built = self.engine.build(source, context, device);
        built.inspect_err(|error| self.report(build_failure("a module", error)))
    }

    /// The same for one kernel of a program, which is translated only now.
    pub fn kernel(&self, program: &dyn Program, name: &str) -> Result<Arc<dyn Kernel>, BuildError> {
        let report = |error: &BuildError| {
            self.report(Finding { kernel: Some(name.into()), ..build_failure("a kernel", error) });
        };
        program.kernel(name).inspect_err(report)
    }

    /// Takes note of a module in a real GPU's machine code, and gives its build log. It is no finding if SPIR-V
    /// follows, which the SYCL runtime never tries.
    pub fn refuse_native_binary(&self) -> String {
        let message = "the kernels were compiled ahead of time, and gpugrind needs them as SPIR-V";
        let help = "build with `-fsycl-targets=spir64` as the only target";
        let stack = HostStack::capture();
        let caller = Caller::of(&stack.0);
        let finding = Finding::error(Kind::Unsupported, format!("{message} (`-fsycl-targets=spir64`)"));
        let finding = finding.at(Role::Call, stack, "loaded here").help(help);
        if caller.has(Habit::NeverRetries) && !caller.has(Habit::RetriesWithSpirv) {
            self.report(finding);
        } else {
            *self.refused_binary.lock() = Some(finding);
        }
        format!("{message}: {help}")
    }
}

fn build_failure(what: &str, error: &BuildError) -> Finding {
    let finding = error.blame.finding(match error.blame {
        Blame::Program => format!("{what} does not build: {error}"),
        Blame::Limit | Blame::Gap | Blame::Bug => format!("cannot build {what}: {error}"),
    });
    Finding { discriminator: Some(error.to_string()), ..finding.at(Role::Call, HostStack::capture(), "needed here") }
}
