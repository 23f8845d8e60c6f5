//! What an API forbids a kernel to do within an allocation, judged by the launch's footprint.

use engine::{Footprint, Forbidden, Kernel, Launch, Outcome, Surroundings, TouchKind};
use protocol::{Finding, Role};

use crate::{Command, Restriction, Runtime, byte_count};

impl Command {
    /// The allocations whose footprints are needed to judge a launch.
    fn restricted_allocations(&self, kernel: &dyn Kernel, launch: &Launch) -> Vec<u64> {
        if self.restrictions.is_empty() || !launch.checks.memory {
            return Vec::new();
        }
        let reach = kernel.reach(launch);
        let may_break = |rule: &&Restriction| {
            let mut reached = reach.known.iter().filter(|reached| reached.allocation.id == rule.allocation.id);
            reached.any(|reached| (reached.reads && rule.reads) || (reached.writes && rule.writes))
        };
        self.restrictions.iter().filter(may_break).map(|rule| rule.allocation.id).collect()
    }

    /// The rules of each parameter as one. `tracked` are the allocations whose whole footprints are needed anyway.
    fn forbidden(&self, tracked: &[u64]) -> Vec<Forbidden> {
        let join = |rules: &[Restriction]| {
            let bytes = |applies: fn(&&Restriction) -> bool| {
                rules.iter().filter(applies).flat_map(|rule| rule.bytes.ranges()).cloned().collect::<Vec<_>>().into()
            };
            Forbidden {
                parameter: rules[0].parameter,
                reads: bytes(|rule| rule.reads),
                writes: bytes(|rule| rule.writes),
                suffices: !tracked.contains(&rules[0].allocation.id),
            }
        };
        self.restrictions.chunk_by(|rule, next| rule.parameter == next.parameter).map(join).collect()
    }
}

impl Runtime {
    /// Runs the launch of a command, and judges it by the command's rules.
    pub(crate) fn run_restricted(
        &self,
        command: &Command,
        kernel: &dyn Kernel,
        launch: &Launch,
        tracked: &[u64],
        surroundings: &dyn Surroundings,
    ) -> Outcome {
        let restricted = command.restricted_allocations(kernel, launch);
        if restricted.is_empty() {
            return kernel.run(launch, tracked, surroundings);
        }
        let hinted = Launch { forbidden: command.forbidden(tracked), ..launch.clone() };
        let mut outcome = kernel.run(&hinted, &[tracked, &restricted].concat(), surroundings);
        self.check_restrictions(command, &outcome.footprints);
        outcome.footprints.retain(|footprint| tracked.contains(&footprint.allocation.id));
        outcome
    }

    fn check_restrictions(&self, command: &Command, footprints: &[Footprint]) {
        for rule in &command.restrictions {
            let own = footprints.iter().filter(|footprint| footprint.allocation.id == rule.allocation.id);
            for touch in own.flat_map(|footprint| &footprint.touches) {
                let (verb, is_forbidden) = match touch.kind {
                    TouchKind::Read => ("reads", rule.reads),
                    TouchKind::Write => ("writes", rule.writes),
                };
                let applies = is_forbidden && touch.parameter == Some(rule.parameter);
                let Some(bytes) = applies.then(|| touch.bytes.first_common(&rule.bytes)).flatten() else { continue };
                let name =
                    touch.name.as_ref().map_or(format!("argument {}", rule.parameter), |name| format!("`{name}`"));
                let message = format!("a kernel {verb} {name}{}", rule.finding.message);
                let finding = Finding { message, stacks: Vec::new(), ..rule.finding.clone() };
                let mut finding = command.explain(finding, Role::Access, touch);
                if let Some(offender) =
                    touch.offender.as_ref().filter(|it| rule.bytes.first_within(it.bytes.clone()).is_some())
                {
                    finding.stacks[0].label += &format!(", {}", offender.ids);
                }
                finding.stacks.extend(rule.finding.stacks.iter().cloned());
                let (count, offset) = (byte_count(bytes.end - bytes.start), bytes.start as i64 - rule.start as i64);
                self.report_memory(finding.note(format!("it {verb} {count} from offset {offset} on")));
            }
        }
    }
}
