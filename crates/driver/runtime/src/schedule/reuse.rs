//! The rules for events that have only two states, and that the program has to reset.
//!
//! The runtime ties each wait to the signal that the program means, so it gives the right results where a GPU would
//! not. These faults are therefore looked for apart:
//!
//! - An event is signalled again without a reset, and somebody relies on a wait for it. A GPU ends that wait at once.
//!   If nobody waits, or the waiter follows the command anyway, no harm is done and nothing is reported.
//! - Nothing orders a reset with a command that signals or awaits the event. The signal can then be lost.
//!
//! Both go by the order of submission. That says nothing about a command which needs a signal that nobody has promised
//! yet, so such a command is not judged.

use protocol::{Finding, HostStack, Kind, Role};

use super::past::Past;
use super::rules::{Log, Use};
use super::{Event, Lifetime, Schedule, Submitted};
use crate::command::Action;
use crate::{Command, Runtime};

/// A command that is being submitted, or the host.
pub(super) struct Actor<'a> {
    pub schedule: &'a Schedule,
    pub past: Past<'a>,
    pub command: Option<(Submitted, &'a Command)>,
}

impl<'a> Actor<'a> {
    pub fn host(schedule: &'a Schedule) -> Actor<'a> {
        Actor { schedule, past: Past::of_host(schedule), command: None }
    }

    fn stack(&self) -> HostStack {
        self.command.map_or_else(HostStack::capture, |(_, command)| command.stack.clone())
    }

    fn name(&self) -> String {
        self.command.map_or("the host".into(), |(_, command)| name(command))
    }

    fn other(&self, unfinished: Submitted) -> &Command {
        &self.schedule.records[&unfinished.id].command
    }
}

fn name(command: &Command) -> String {
    format!("a {}", command.role())
}

/// The finding for an event that was signalled `before`, with who signals it again and who waits.
fn stale([(signaller, signals), (waiter, waits)]: [(String, HostStack); 2], before: HostStack) -> Finding {
    Finding::error(Kind::ApiMisuse, format!("an event is signalled again without a reset, and {waiter} waits for it"))
        .at(Role::Launch, signals, format!("{signaller} signals it again here"))
        .at(Role::Call, waits, "on a GPU, the earlier signal ends this wait")
        .at(Role::Origin, before, "it was signalled here before")
        .help("reset the event between its uses, once all that wait for it have finished")
}

impl Log {
    fn add_user(&mut self, actor: &Actor, usage: Use) {
        let Some((own, _)) = actor.command else { return };
        let unfinished = &actor.schedule.unfinished;
        self.users.retain(|(user, how)| unfinished.contains(user.id) && (user.queue, *how) != (own.queue, usage));
        self.users.push((own, usage));
    }
}

impl Runtime {
    /// The actor's past has to leave this wait out.
    pub(super) fn judge_wait(&self, event: &Event, actor: &Actor) {
        let Some(mut log) = event.rules().map(|rules| rules.log.lock()) else { return };
        log.add_user(actor, Use::Wait);
        let Some(again) = log.signaller.filter(|it| actor.schedule.unfinished.contains(it.id)) else {
            log.early_waiter = actor.command.map(|(own, _)| own).or(log.early_waiter);
            return;
        };
        let may_be_reset = || actor.command.is_some() && (actor.past.is_open() || actor.schedule.is_gated(again));
        if let Some(before) = log.signalled_before.take_if(|_| !actor.past.has_end_of(again) && !may_be_reset()) {
            let signaller = actor.other(again);
            self.report(stale([(name(signaller), signaller.stack.clone()), (actor.name(), actor.stack())], before));
        }
    }

    /// Before the signal is claimed.
    pub(super) fn judge_signal(&self, event: &Event, actor: &Actor) {
        let Some(mut log) = event.rules().map(|rules| rules.log.lock()) else { return };
        log.add_user(actor, Use::Signal);
        let is_unordered = |other: &Submitted| !actor.past.has_passed(*other) && !actor.past.is_open();
        if let Some(reset) = log.reset.take().filter(is_unordered) {
            let message = format!("{} signals an event while an unfinished command resets it", actor.name());
            let finding = Finding::error(Kind::ApiMisuse, message)
                .at(Role::Call, actor.stack(), "this signal can be lost")
                .at(Role::Launch, actor.other(reset).stack.clone(), "nothing orders this reset before it");
            self.report(finding.help("wait for the reset, or put it into the same list"));
        }
        log.signalled_before = std::mem::replace(&mut log.signalled, (!event.has_reset_ahead()).then(|| actor.stack()));
        log.signaller = actor.command.map(|(own, _)| own);
        if let Some(waiter) = log.early_waiter.take()
            && let Some(before) =
                log.signalled_before.take_if(|_| is_unordered(&waiter) && !actor.schedule.is_gated(waiter))
        {
            let waiter = actor.other(waiter);
            self.report(stale([(actor.name(), actor.stack()), (name(waiter), waiter.stack.clone())], before));
        }
    }

    pub(super) fn judge_reset(&self, event: &Event, actor: &Actor) {
        let Some(mut log) = event.rules().map(|rules| rules.log.lock()) else { return };
        (log.signalled, log.signaller, log.early_waiter, log.signalled_before) = (None, None, None, None);
        if actor.past.is_open() {
            log.reset = None;
            return;
        }
        log.reset = actor.command.map(|(own, _)| own).or(log.reset);
        let is_in_flight = |&mut (user, usage): &mut (Submitted, Use)| {
            let signals_late = || usage == Use::Signal && !actor.other(user).only_orders();
            !actor.past.has_end_of(user)
                && (signals_late() || !actor.past.has_passed(user))
                && !actor.schedule.is_gated(user)
        };
        let Some(first) = log.users.iter_mut().position(is_in_flight) else { return };
        let (user, usage) = log.users[first];
        log.users.clear();
        let (command, verb) = (actor.other(user), if usage == Use::Signal { "signal" } else { "wait for" });
        let message = format!("an event is reset while an unfinished {} may still {verb} it", command.role());
        let finding = Finding::error(Kind::ApiMisuse, message)
            .at(Role::Call, actor.stack(), "reset here")
            .at(Role::Launch, command.stack.clone(), format!("nothing orders this {} before it", command.role()))
            .note("on a GPU, the event can then stay signalled for its next use, or a wait for it never ends");
        self.report(finding.help("first wait for every command that signals the event or waits for it"));
    }
}

/// The objects that a command with these events needs.
pub(super) fn lifetimes<'a>(
    command: &'a Command,
    after: &'a [Event],
    signal: Option<&'a Event>,
) -> impl Iterator<Item = &'a Lifetime> {
    let own = match &command.action {
        Action::Reset(event) | Action::Times { event, .. } => Some(event),
        _ => None,
    };
    let events = after.iter().chain(signal).chain(own).filter_map(Event::lifetime);
    events.chain(command.kernel_lifetime.as_deref())
}
