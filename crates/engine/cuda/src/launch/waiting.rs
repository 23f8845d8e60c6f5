//! Waits for a launch, and ends it when the process is interrupted or the launch has come to a stall.
//!
//! A GPU does not say what its threads are doing, so a stall is judged by the signs of `device/idling.hpp`: work-items
//! have idled between many looks, and none has got on in all that time.

use std::mem::offset_of;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::{Duration, Instant};

use codegen_ptx::abi;
use engine::Outlook;
use parking_lot::Mutex;

use crate::cuda::{Gpu, Pinned, Result};
use crate::run::Run;

/// A longer launch is not slowed noticeably by sleeping between looks.
const LONGEST_SPIN: Duration = Duration::from_millis(100);
const NAP: Duration = Duration::from_micros(500);
/// How long an interrupted kernel gets to say where it is.
const GRACE: Duration = Duration::from_secs(2);
const BETWEEN_LOOKS: Duration = Duration::from_millis(100);
/// A work-item that gets on gives a sign in a small part of the time that these take.
const IDLE_LOOKS: u32 = 20;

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
    /// It was told to give up.
    Stalled(Outlook),
}

/// What the host has seen of the signs.
struct Looks {
    last: Instant,
    signs: [u32; 2],
    /// Those that found only idling, since a work-item last got on.
    idle: u32,
}

impl Looks {
    /// Whether the launch stands still, and has polled again since that was last said.
    fn find_standstill(&mut self, signals: &Signals) -> bool {
        if self.last.elapsed() < BETWEEN_LOOKS {
            return false;
        }
        let offsets = [offset_of!(abi::Signals, moved), offset_of!(abi::Signals, idled)];
        let signs = offsets.map(|offset| signals.word(offset).load(Ordering::SeqCst));
        let [moved, idled] = [0, 1].map(|sign| signs[sign] != self.signs[sign]);
        *self = Looks { last: Instant::now(), signs, idle: if moved { 0 } else { self.idle + u32::from(idled) } };
        idled && self.idle >= IDLE_LOOKS
    }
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

    pub fn clear(&self) {
        self.0.words.iter().for_each(|word| word.store(0, Ordering::SeqCst));
    }

    pub fn begin(&self) -> Running {
        self.clear();
        *INTERRUPTION.lock() = Some(None);
        Running
    }

    pub fn wait(&self, run: Run) -> Result<Waited> {
        let (started, stop) = (Instant::now(), self.word(offset_of!(abi::Signals, stop)));
        let (reason, mut interrupted) = (|| INTERRUPTION.lock().clone().flatten(), None);
        let (mut looks, mut stalled) = (Looks { last: started, signs: [0; 2], idle: 0 }, None);
        while !run.gpu.is_idle()? {
            if let Some(reason) = reason() {
                stop.store(abi::INTERRUPT, Ordering::SeqCst);
                if interrupted.get_or_insert_with(Instant::now).elapsed() > GRACE {
                    return Ok(Waited::Stuck(reason));
                }
            } else if run.kernel.prepared.needs.idles && stalled.is_none() && looks.find_standstill(self) {
                let outlook = engine_shared::polled(run.kernel, run.bindings).map(|it| run.surroundings.outlook(&it));
                let gives_up = || stop.compare_exchange(0, abi::GIVE_UP, Ordering::SeqCst, Ordering::SeqCst).is_ok();
                stalled = outlook.filter(|outlook| !matches!(outlook, Outlook::Open) && gives_up());
            }
            if started.elapsed() > LONGEST_SPIN {
                std::thread::sleep(NAP);
            }
        }
        Ok(match reason() {
            Some(reason) => Waited::Interrupted(reason),
            None if let Some(outlook) = stalled => Waited::Stalled(outlook),
            None if stop.load(Ordering::SeqCst) != 0 => Waited::Abandoned,
            None if self.word(offset_of!(abi::Signals, noted)).load(Ordering::SeqCst) != 0 => Waited::Noted,
            None => Waited::Clean,
        })
    }
}
