//! What the checked processes are compiling now.

use std::time::{Duration, Instant};

use protocol::Compilation;

use super::process;

#[derive(Default)]
pub struct Compilations(Vec<Running>);

struct Running {
    pid: u32,
    compilation: Compilation,
    since: Instant,
}

impl Compilations {
    pub fn note(&mut self, pid: u32, compilation: Compilation, has_ended: bool) {
        if !has_ended {
            self.0.push(Running { pid, compilation, since: Instant::now() });
        } else if let Some(at) = self.0.iter().position(|it| it.pid == pid && it.compilation == compilation) {
            self.0.remove(at);
        }
    }

    /// A process that is killed does not say that it has stopped compiling.
    pub fn forget_ended(&mut self) {
        self.0.retain(|running| process::is_running(running.pid));
    }

    /// What has been compiled for longest, in words, and for how long.
    pub fn longest(&self) -> Option<(String, Duration)> {
        let Running { compilation, since, .. } = self.0.first()?;
        let subject = match compilation {
            Compilation::Program => "a program of kernels".to_owned(),
            Compilation::Kernel(symbol) => report::names::kernel_in_words(&report::names::readable(symbol)),
        };
        Some((subject, since.elapsed()))
    }
}
