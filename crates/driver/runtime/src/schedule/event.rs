//! Events, which can be reset, in terms of signals, which fire once.
//!
//! Commands run late, so it would be wrong to look at an event when one runs. Instead each wait is tied, when it is
//! submitted, to the one signal that the program's order makes it mean.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};

use super::flag::{Flag, SharedEvents};
use super::ids::{Id, IdSet};
use super::lifetime::Lifetime;
use super::rules::Rules;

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
pub struct Event(Arc<Mutex<Generations>>, Option<Flag>, Option<Arc<Rules>>);

#[derive(Default)]
struct Generations {
    current: Signal,
    /// Open signals whose waiters a reset follows. The next ones to signal the event fire these.
    awaited: VecDeque<Signal>,
    /// Signals of commands that may yet turn out to follow a reset. Each reset makes the next one current.
    ahead: VecDeque<Signal>,
    /// The signal before the last reset by a command, and that command's end and queue.
    before_reset: Option<(Signal, Signal, usize)>,
}

impl Generations {
    /// Those that have come without a reset, or that come before a command with this history, are not ahead.
    fn catch_up(&mut self, history: &IdSet) {
        let has_come = |signal: &mut Signal| {
            let signal = signal.state();
            signal.fired || signal.producer.is_some_and(|id| history.contains(id))
        };
        while let Some(signal) = self.ahead.pop_front_if(has_come) {
            self.current = signal;
        }
    }
}

impl Event {
    /// One of a pool that other processes see. It keeps the state that it has there.
    pub fn shared(pool: &SharedEvents, index: u32) -> Event {
        Event(Arc::default(), Some(pool.flag(index)), None)
    }

    /// The same new event, which the program has to keep for its commands, and to reset between its uses.
    #[must_use]
    pub fn with_rules(self, lifetime: Arc<Lifetime>) -> Event {
        Event(self.0, self.1, Some(Arc::new(Rules::new(lifetime))))
    }

    /// Only one with rules has one.
    pub fn lifetime(&self) -> Option<&Lifetime> {
        self.2.as_ref().map(|rules| &*rules.lifetime)
    }

    /// Other processes signal and reset a shared event unseen, so its uses cannot be judged.
    pub(super) fn rules(&self) -> Option<&Rules> {
        self.2.as_deref().filter(|_| self.1.is_none())
    }

    /// Whether a reset that has been submitted already follows the next signal.
    pub(super) fn has_reset_ahead(&self) -> bool {
        !self.0.lock().awaited.is_empty()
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
        let signal = self.signal_after(&IdSet::default(), None);
        let state = signal.state();
        state.fired.then_some(state.times)
    }

    /// What a wait that follows `history` means. A GPU does a reset before it reads on in the same queue.
    pub(crate) fn signal_after(&self, history: &IdSet, queue: Option<usize>) -> Signal {
        let mut generations = self.0.lock();
        generations.catch_up(history);
        if let Some((earlier, reset, reset_queue)) = &generations.before_reset
            && queue != Some(*reset_queue)
            && generations.current.is_open()
        {
            let reset = reset.state();
            if !reset.fired && !reset.producer.is_some_and(|id| history.contains(id)) {
                return earlier.clone();
            }
        }
        generations.current.clone()
    }

    /// The signal that somebody who now promises to signal the event has to fire. One that `is_gated` can come after
    /// any later submission, so the program's order does not say that it replaces the present signal.
    pub(crate) fn claim(&self, is_gated: bool) -> Signal {
        let mut generations = self.0.lock();
        if let Some(awaited) = generations.awaited.pop_front() {
            return awaited;
        }
        if !generations.current.is_open() {
            if is_gated && self.rules().is_some() {
                let signal = Signal::default();
                generations.ahead.push_back(signal.clone());
                return signal;
            }
            generations.current = Signal::default();
        }
        generations.current.clone()
    }

    pub(crate) fn reset_by_command(&self, end: &Signal, history: &IdSet, queue: usize) {
        let mut generations = self.0.lock();
        generations.catch_up(history);
        let earlier = generations.current.clone();
        if earlier.is_open() {
            if earlier.state().waiters.and(history).is_empty() {
                return;
            }
            generations.awaited.push_back(earlier.clone());
        }
        generations.current = generations.ahead.pop_front().unwrap_or_default();
        generations.before_reset = Some((earlier, end.clone(), queue));
    }

    /// A command that has not run yet will still signal it.
    pub(crate) fn reset_by_host(&self) {
        let mut generations = self.0.lock();
        generations.before_reset = None;
        generations.catch_up(&IdSet::default());
        if generations.current.has_fired() {
            generations.current = generations.ahead.pop_front().unwrap_or_default();
        }
    }
}
