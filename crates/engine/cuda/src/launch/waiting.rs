//! Waits for a launch, and ends it when the process is interrupted.

use std::mem::offset_of;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use codegen_ptx::abi;
use parking_lot::Mutex;

use crate::cuda::{Gpu, Pinned, Result};

/// A longer launch is not slowed noticeably by sleeping between looks.
const LONGEST_SPIN: Duration = Duration::from_millis(100);
const NAP: Duration = Duration::from_micros(500);
/// How long an interrupted kernel gets to say where it is.
const GRACE: Duration = Duration::from_secs(2);

/// `Some` while a launch runs, with the reason to end it if there is one.
static INTERRUPTION: Mutex<Option<Option<String>>> = Mutex::new(None);

pub fn interrupt(reason: &str) -> bool {
    INTERRUPTION.lock().as_mut().map(|wanted| *wanted = Some(reason.to_owned())).is_some()
}

pub struct Signals(Pinned<{ size_of::<abi::Signals>() / 4 }>);

pub enum Waited {
    /// The report is empty.
    Clean,
    Noted,
    /// A work-item has ended the launch.
    Abandoned,
    Interrupted(String),
    /// It was interrupted, and is still running.
    Stuck(String),
}

impl Waited {
    pub fn has_stopped(&self) -> bool {
        !matches!(self, Waited::Clean | Waited::Noted)
    }
}

pub struct Running;

impl Drop for Running {
    fn drop(&mut self) {
        *INTERRUPTION.lock() = None;
    }
}

impl Signals {
    pub fn new(gpu: Gpu) -> Result<Signals> {
        Pinned::new(gpu).map(Signals)
    }

    pub fn address(&self) -> u64 {
        self.0.address
    }

    fn word(&self, offset: usize) -> &AtomicU32 {
        &self.0.words[offset / 4]
    }

    pub fn begin(&self) -> Running {
        self.0.words.iter().for_each(|word| word.store(0, Ordering::SeqCst));
        *INTERRUPTION.lock() = Some(None);
        Running
    }

    pub fn wait(&self, gpu: Gpu) -> Result<Waited> {
        let (started, stop) = (Instant::now(), self.word(offset_of!(abi::Signals, stop)));
        let (reason, mut interrupted) = (|| INTERRUPTION.lock().clone().flatten(), None);
        while !gpu.is_idle()? {
            if let Some(reason) = reason() {
                stop.store(abi::INTERRUPT, Ordering::SeqCst);
                if interrupted.get_or_insert_with(Instant::now).elapsed() > GRACE {
                    return Ok(Waited::Stuck(reason));
                }
            }
            if started.elapsed() > LONGEST_SPIN {
                std::thread::sleep(NAP);
            }
        }
        Ok(match reason() {
            Some(reason) => Waited::Interrupted(reason),
            None if stop.load(Ordering::SeqCst) != 0 => Waited::Abandoned,
            None if self.word(offset_of!(abi::Signals, noted)).load(Ordering::SeqCst) != 0 => Waited::Noted,
            None => Waited::Clean,
        })
    }
}
