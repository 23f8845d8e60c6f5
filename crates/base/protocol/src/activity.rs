//! What a process tells the launcher about its calls and commands, for logs, timings and traces.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::HostStack;

/// Which activity the launcher wants to hear of.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tracing {
    /// Each entry to a function of an API, and each return.
    pub calls: bool,
    /// Whether calls come with their parameters and results.
    pub parameters: bool,
    /// The start and the end of each command on a queue.
    pub commands: bool,
    /// Whether lines are printed for it, which have to keep their place among the program's own.
    pub is_live: bool,
}

/// Something that has just happened in a process. Times and durations are nanoseconds of [`now`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Activity {
    /// The program has called a function of an API.
    Enter {
        /// The kernel's number for the calling thread.
        thread: u32,
        /// Its name in the API.
        function: Cow<'static, str>,
        /// In words, if [`Tracing::parameters`] asks for them.
        parameters: String,
    },
    /// Ends the thread's last call.
    Leave {
        /// As in the call's `Enter`.
        thread: u32,
        /// How long ago the call began.
        duration: u64,
        /// What it has written through its parameters, in words.
        outputs: String,
        /// The status that it returns, in words.
        result: String,
        /// Where it was called, if it has failed.
        stack: Option<HostStack>,
    },
    /// A command begins to run. Only one runs at a time.
    Start(Box<Started>),
    /// The running command is complete.
    End {
        /// How long ago it began.
        duration: u64,
    },
}

/// A command, and how it came to run.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Started {
    /// Tells it from the other commands of its process.
    pub id: u64,
    /// The function that made the command.
    pub function: Cow<'static, str>,
    /// What it does.
    pub work: Work,
    /// Tells queues apart.
    pub queue: u64,
    /// The queue's device, counted from 0.
    pub device: u32,
    /// The thread that made it.
    pub thread: u32,
    /// When it was made.
    pub appended: u64,
    /// When it was handed to its queue.
    pub submitted: u64,
    /// The commands that it waited for.
    pub after: Vec<u64>,
}

/// What a command does, as far as timings tell commands apart.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Work {
    /// A launch.
    Kernel {
        /// As the API knows it.
        name: String,
        /// How many work-groups there are along x, y and z.
        groups: [u64; 3],
        /// How many work-items each has along those.
        group_size: [u32; 3],
        /// What the summary of timings says of the kernel.
        figures: KernelFigures,
    },
    /// A copy or a fill.
    Transfer {
        /// A letter for the memory at each end, as in `M2D`.
        direction: String,
        /// How many it writes.
        bytes: u64,
    },
    /// A command that moves no data, such as a barrier.
    Ordering,
}

/// What a launch takes of its device.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct KernelFigures {
    /// The one that it runs with.
    pub sub_group_size: u32,
    /// How many the kernel has.
    pub arguments: usize,
    /// For a work-group, with what the arguments ask for.
    pub local_bytes: u64,
    /// For one work-item.
    pub private_bytes: u64,
}

/// An activity as it is sent.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Record {
    /// The sender's id, since all processes append to one file.
    pub process: u32,
    /// By [`now`].
    pub time: u64,
    /// What happened then.
    pub activity: Activity,
}

/// The clock of all processes and devices, in nanoseconds.
pub fn now() -> u64 {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is valid for the write.
    unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC_RAW, &mut time) };
    time.tv_sec as u64 * 1_000_000_000 + time.tv_nsec as u64
}
