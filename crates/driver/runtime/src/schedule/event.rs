//! Events, which can be reset, in terms of signals, which fire once.
//!
//! Commands run late, so it would be wrong to look at an event when one runs. Instead each wait is tied, when it is
//! submitted, to the one signal that the program's order makes it mean.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};

use super::flag::{Flag, SharedEvents};
use super::ids::{Id, IdSet};

/// When a command ran, by [`now`](crate::now).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Times {
    /// It joined its queue.
    pub submitted: u64,
    /// It began to run, which is mostly when somebody waited for it.
    pub started: u64,
    /// It had run, with its checks.
    pub ended: u64,
}

/// The end of a command, or the host's signal.
#[derive(Clone, Default)]
pub(crate) struct Signal(Arc<Mutex<SignalState>>);

#[derive(Default)]
pub(crate) struct SignalState {
    pub producer: Option<Id>,
    pub fired: bool,
    /// The producer and the commands before it. Until the signal fires, more may turn up.
    pub history: IdSet,
    /// Whether the producer, when it was submitted, depended on a signal that nobody had promised.
    pub gated: bool,
    pub times: Times,
    /// The commands that began to wait while it was open.
    pub waiters: IdSet,
}

impl SignalState {
    /// Whether nobody has promised to fire it.
    pub fn is_open(&self) -> bool {
        !self.fired && self.producer.is_none()
    }
}

impl Signal {
    pub fn state(&self) -> MutexGuard<'_, SignalState> {
        self.0.lock()
    }

    pub fn is_open(&self) -> bool {
        self.state().is_open()
    }

    pub fn has_fired(&self) -> bool {
        self.state().fired
    }
}

/// An event or a fence. A new one is not signalled. Clones are the same event.
#[derive(Clone, Default)]
pub struct Event(Arc<Mutex<Generations>>, Option<Flag>);

#[derive(Default)]
struct Generations {
    current: Signal,
    /// Open signals whose waiters a reset follows. The next ones to signal the event fire these.
    awaited: VecDeque<Signal>,
    /// The signal before the last reset by a command, and that command's end.
    before_reset: Option<(Signal, Signal)>,
}

impl Event {
    /// One of a pool that other processes see. It keeps the state that it has there.
    pub fn shared(pool: &SharedEvents, index: u32) -> Event {
        Event(Arc::default(), Some(pool.flag(index)))
    }

    /// All the state of a shared event. It has no use for signals.
    pub(crate) fn flag(&self) -> Option<&Flag> {
        self.1.as_ref()
    }

    /// When the command that signals it ran, if it has.
    pub fn times(&self) -> Option<Times> {
        if let Some(flag) = self.flag() {
            return flag.get().map(|[started, ended]| Times { submitted: started, started, ended });
        }
        let signal = self.signal_after(&IdSet::default());
        let state = signal.state();
        state.fired.then_some(state.times)
    }

    /// What a wait that follows `history` means.
    pub(crate) fn signal_after(&self, history: &IdSet) -> Signal {
        let generations = self.0.lock();
        if let Some((earlier, reset)) = &generations.before_reset
            && generations.current.is_open()
        {
            let reset = reset.state();
            if !reset.fired && !reset.producer.is_some_and(|id| history.contains(id)) {
                return earlier.clone();
            }
        }
        generations.current.clone()
    }

    /// The signal that somebody who now promises to signal the event has to fire.
    pub(crate) fn claim(&self) -> Signal {
        let mut generations = self.0.lock();
        if let Some(awaited) = generations.awaited.pop_front() {
            return awaited;
        }
        if !generations.current.is_open() {
            generations.current = Signal::default();
        }
        generations.current.clone()
    }

    pub(crate) fn reset_by_command(&self, end: &Signal, history: &IdSet) {
        let mut generations = self.0.lock();
        let earlier = generations.current.clone();
        if earlier.is_open() {
            if earlier.state().waiters.and(history).is_empty() {
                return;
            }
            generations.awaited.push_back(earlier.clone());
        }
        generations.current = Signal::default();
        generations.before_reset = Some((earlier, end.clone()));
    }

    /// A command that has not run yet will still signal it.
    pub(crate) fn reset_by_host(&self) {
        let mut generations = self.0.lock();
        generations.before_reset = None;
        if generations.current.has_fired() {
            generations.current = Signal::default();
        }
    }
}
