//! The order that a queue gives its commands.

use engine::ContextId;
use parking_lot::Mutex;

use super::event::Signal;
use super::ids::{Id, IdSet};
use super::{Schedule, Signals};
use crate::command::Action;

/// What a queue promises about its commands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// Each follows all before it.
    InOrder,
    /// Only events and barriers order commands.
    OutOfOrder,
}

/// Orders commands. It holds none, so it can be dropped while they are unfinished.
pub struct Queue {
    /// The one whose memory its commands may use.
    pub context: ContextId,
    /// By position among the runtime's devices.
    pub device: u32,
    /// What it adds to the order that events give.
    pub order: Order,
    tail: Mutex<Tail>,
}

#[derive(Default)]
struct Tail {
    /// What the next command follows.
    gate: Option<Signal>,
    /// Commands that, together, follow all the others.
    last: IdSet,
}

impl Queue {
    /// An empty queue, which the runtime need not be told of.
    pub fn new(context: ContextId, device: u32, order: Order) -> Queue {
        Queue { context, device, order, tail: Mutex::default() }
    }

    fn follows_all(&self, action: &Action) -> bool {
        self.order == Order::InOrder || matches!(action, Action::Barrier | Action::Marker | Action::Reset(_))
    }

    /// The ends of all its unfinished commands.
    pub(super) fn ends(&self, schedule: &Schedule) -> Signals {
        let last = self.tail.lock().last.and(&schedule.unfinished);
        last.iter().map(|id| schedule.records[&id].end.clone()).collect()
    }

    pub(super) fn predecessors(&self, action: &Action, schedule: &Schedule) -> Signals {
        if self.follows_all(action) { self.ends(schedule) } else { self.tail.lock().gate.iter().cloned().collect() }
    }

    pub(super) fn push(&self, action: &Action, id: Id, end: &Signal, schedule: &Schedule) {
        let mut tail = self.tail.lock();
        tail.last = if self.follows_all(action) { IdSet::default() } else { tail.last.and(&schedule.unfinished) };
        tail.last.insert(id);
        if matches!(action, Action::Barrier | Action::Gate) {
            tail.gate = Some(end.clone());
        }
    }
}
