//! What a process tells the launcher about its calls and commands, for logs, timings and traces.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::HostStack;

/// Which activity the launcher wants to hear of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tracing {
    pub calls: bool,
    /// Whether calls come with their parameters and results.
    pub parameters: bool,
    pub commands: bool,
    /// Whether lines are printed for it, which have to keep their place among the program's own.
    pub is_live: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Activity {
    Enter {
        thread: u32,
        function: Cow<'static, str>,
        parameters: String,
    },
    /// Ends the thread's last call, which began `duration` earlier. One that failed has a stack.
    Leave {
        thread: u32,
        duration: u64,
        outputs: String,
        result: String,
        stack: Option<HostStack>,
    },
    /// One command runs at a time.
    Start(Box<Started>),
    End {
        duration: u64,
    },
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Started {
    pub id: u64,
    /// The function that made the command.
    pub function: Cow<'static, str>,
    pub work: Work,
    /// Tells queues apart.
    pub queue: u64,
    pub device: u32,
    /// The thread that made it, and when.
    pub thread: u32,
    pub appended: u64,
    pub submitted: u64,
    /// The commands that it waited for.
    pub after: Vec<u64>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Work {
    Kernel {
        name: String,
        groups: [u64; 3],
        group_size: [u32; 3],
        figures: KernelFigures,
    },
    /// The direction is as in `M2D`.
    Transfer {
        direction: String,
        bytes: u64,
    },
    Ordering,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct KernelFigures {
    pub sub_group_size: u32,
    pub arguments: usize,
    pub local_bytes: u64,
    pub private_bytes: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    pub process: u32,
    pub time: u64,
    pub activity: Activity,
}

/// The clock of all processes and devices, in nanoseconds.
pub fn now() -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is valid for the write.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC_RAW, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}
