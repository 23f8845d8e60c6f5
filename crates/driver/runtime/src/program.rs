//! Building programs.

use std::sync::Arc;

use engine::{BuildError, ContextId, Kernel, KernelInfo, Launch, Outcome, Program, Reach, Source, SpirvModule};
use protocol::{Blame, Finding, HostStack, Role};
use quirks::ocloc::{self, Embedded, Lack};
use quirks::{Caller, Habit};

use crate::Runtime;

/// A kernel whose build has changed what it needs of a device, and not what it does.
struct WithOptions {
    kernel: Arc<dyn Kernel>,
    info: KernelInfo,
}

impl Kernel for WithOptions {
    fn info(&self) -> &KernelInfo {
        &self.info
    }

    fn reach(&self, launch: &Launch) -> Reach {
        self.kernel.reach(launch)
    }

    fn run(&self, launch: &Launch, tracked: &[u64], surroundings: &dyn engine::Surroundings) -> Outcome {
        self.kernel.run(launch, tracked, surroundings)
    }

    fn capturable(&self) -> Option<&dyn engine::Capturable> {
        self.kernel.capturable()
    }
}

impl Runtime {
    /// Reads and links modules. A failure is reported by its blame, and returned for the build log.
    pub fn build(&self, source: Source, context: ContextId, device: u32) -> Result<Arc<dyn Program>, BuildError> {
        self.refused_binary.lock().take();
        let built = self.engine.build(source, context, device);
        built.inspect_err(|error| self.report(build_failure("a module", error)))
    }

    /// The same for one kernel of a program, which is translated only now. `options` are those of the build.
    pub fn kernel(&self, program: &dyn Program, name: &str, options: &str) -> Result<Arc<dyn Kernel>, BuildError> {
        let report = |error: &BuildError| {
            self.report(Finding { kernel: Some(name.into()), ..build_failure("a kernel", error) });
        };
        let kernel = program.kernel(name).inspect_err(report)?;
        if !ocloc::asks_for_large_registers(options) {
            return Ok(kernel);
        }
        let mut info = kernel.info().clone();
        info.features.large_registers = true;
        Ok(Arc::new(WithOptions { kernel, info }))
    }

    /// Ends the linking of SPIR-V. An import that stays open fails the build if a kernel needs it, as with Intel's
    /// compiler. One that is a gap of gpugrind's fails only that kernel, when it is asked for.
    pub fn check_imports(&self, program: &dyn Program) -> Result<(), BuildError> {
        if program.missing_imports().iter().all(|name| ocloc::is_built_in(name)) {
            return Ok(());
        }
        let is_at_fault = |name: &String| program.kernel(name).is_err_and(|error| error.blame == Blame::Program);
        program
            .kernel_names()
            .into_iter()
            .find(is_at_fault)
            .map_or(Ok(()), |name| self.kernel(program, &name, "").map(drop))
    }

    /// What a binary for a real GPU was compiled from, or else its build log. A refusal is no finding if SPIR-V
    /// follows, which the SYCL runtime never tries.
    pub fn source_of_native(&self, binary: &[u8]) -> Result<Source, String> {
        let stack = HostStack::capture();
        let caller = Caller::of(&stack.0);
        // What such a library has built for one GPU may need that GPU, and what it offers next does not.
        let retries = caller.has(Habit::RetriesWithSpirv);
        let (blame, message, help) = match ocloc::embedded(binary) {
            Ok(Embedded { spirv, specializations }) if !retries => {
                return Ok(Source::Spirv(vec![SpirvModule { bytes: spirv.into(), specializations }]));
            }
            Ok(_) | Err(Lack::Foreign) => (
                Blame::Gap,
                "the kernels were compiled ahead of time, and gpugrind needs them as SPIR-V (`-fsycl-targets=spir64`)",
                "build with `-fsycl-targets=spir64` as the only target",
            ),
            Err(Lack::Stripped) => (
                Blame::Gap,
                "the kernels were compiled ahead of time without their SPIR-V, which gpugrind needs",
                ocloc::REBUILD,
            ),
            Err(Lack::Damaged) => {
                (Blame::Program, "a binary for a GPU is cut short or damaged", "check its length, or build it again")
            }
        };
        let finding = blame.finding(message).at(Role::Call, stack, "loaded here").help(help);
        if caller.has(Habit::NeverRetries) && !retries {
            self.report(finding);
        } else {
            *self.refused_binary.lock() = Some(finding);
        }
        Err(format!("{message}: {help}"))
    }
}

fn build_failure(what: &str, error: &BuildError) -> Finding {
    let finding = error.blame.finding(match error.blame {
        Blame::Program => format!("{what} does not build: {error}"),
        Blame::Limit | Blame::Gap | Blame::Bug => format!("cannot build {what}: {error}"),
    });
    Finding { discriminator: Some(error.to_string()), ..finding.at(Role::Call, HostStack::capture(), "needed here") }
}
