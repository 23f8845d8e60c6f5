//! The program's callbacks.
//!
//! Those that are due run when a call returns. A program may also just sleep until one has run, so a thread runs
//! the commands that callbacks have been waiting for a while.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use protocol::{Finding, Kind};
use runtime::Patience;

const PATIENCE: Duration = Duration::from_millis(5);

pub enum Trigger {
    Ended(runtime::Event),
    Freed(std::sync::Arc<engine::Allocation>),
    Now,
}

struct Waiting {
    trigger: Trigger,
    since: Instant,
    call: Box<dyn FnOnce() + Send>,
}

static WAITING: Mutex<Vec<Waiting>> = Mutex::new(Vec::new());
static HAS_THREAD: AtomicBool = AtomicBool::new(false);

pub fn add(trigger: Trigger, call: impl FnOnce() + Send + 'static) {
    let needs_thread = matches!(trigger, Trigger::Ended(_));
    let mut waiting = WAITING.lock();
    waiting.push(Waiting { trigger, since: Instant::now(), call: Box::new(call) });
    if needs_thread && !HAS_THREAD.swap(true, Ordering::Relaxed) {
        // It runs the program's code, so it must not be named like a thread that cannot end a wait.
        let thread = std::thread::Builder::new().name("cl-callbacks".into()).stack_size(16 << 20);
        if let Err(error) = thread.spawn(|| ffi::contain("a callback", hasten)) {
            HAS_THREAD.store(false, Ordering::Relaxed);
            let message = format!("no thread for callbacks, so they run only within calls: {error}");
            ffi::setup().sink.emit(Finding::warning(Kind::Unsupported, message));
        }
    }
}

pub fn run_due() {
    let is_due = |waiting: &mut Waiting| match &waiting.trigger {
        Trigger::Ended(event) => event.times().is_some(),
        Trigger::Freed(allocation) => allocation.freed.get().is_some(),
        Trigger::Now => true,
    };
    let due: Vec<Waiting> = WAITING.lock().extract_if(.., is_due).collect();
    for Waiting { trigger, call, .. } in due {
        // The callback tells the program that the command has finished.
        if let Trigger::Ended(event) = trigger {
            _ = ffi::runtime().wait(&event, Patience::Limited(Duration::ZERO));
        }
        call();
    }
}

fn hasten() {
    loop {
        std::thread::sleep(PATIENCE);
        let waiting = WAITING.lock();
        let event = |waiting: &Waiting| match &waiting.trigger {
            Trigger::Ended(event) => Some((event.clone(), waiting.since)),
            _ => None,
        };
        let events: Vec<_> = waiting.iter().filter_map(event).collect();
        if events.is_empty() {
            return HAS_THREAD.store(false, Ordering::Relaxed);
        }
        drop(waiting);
        for (event, _) in events.iter().filter(|(_, since)| since.elapsed() >= PATIENCE) {
            _ = ffi::runtime().wait(event, Patience::Limited(Duration::ZERO));
        }
        run_due();
    }
}
