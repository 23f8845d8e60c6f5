//! Objects that are destroyed or reset while commands need them, and those that are used afterwards.

use protocol::{Finding, HostStack, Kind, Role};

use super::Lifetime;
use crate::{Runtime, caller_answers_for_rules};

fn misuse(message: String, label: &str) -> Finding {
    Finding::error(Kind::ApiMisuse, message).at(Role::Call, HostStack::capture(), label)
}

impl Runtime {
    /// Reports an object that a command may still need, and that is now `treated` so, as in "reset".
    pub fn expect_idle(&self, object: &Lifetime, treated: &str) {
        let users = std::mem::take(&mut *object.users.lock());
        if users.is_empty() {
            return;
        }
        let schedule = self.lock();
        let user = users.into_iter().find(|user| !schedule.has_passed(*user));
        let command = user.map(|user| schedule.records[&user.id].command.clone());
        drop(schedule);
        if let Some(command) = command.filter(|_| !caller_answers_for_rules()) {
            let message = format!("{} is {treated} while an unfinished {} uses it", object.noun, command.role());
            let label = format!("nothing has waited for this {}", command.role());
            let finding = misuse(message, &format!("{treated} here")).at(Role::Launch, command.stack.clone(), label);
            self.report(finding.help("first wait for the command's event, or for its queue or its fence"));
        }
    }

    /// Ends an object's life. Its commands go on as if it were there.
    pub fn destroy(&self, object: &Lifetime) {
        if self.expect_alive(object, "destroyed") {
            self.expect_idle(object, "destroyed");
        }
        object.destroyed.get_or_init(HostStack::capture);
    }

    /// Reports an object that is `treated` so after its own end or its owner's. Returns whether it is alive.
    pub fn expect_alive(&self, object: &Lifetime, treated: &str) -> bool {
        let own = object.destroyed.get().map(|stack| ("it".to_owned(), stack));
        let owners = || {
            let owner = object.owner.as_ref()?;
            Some((format!("its {}", owner.noun.split_once(' ')?.1), owner.destroyed.get()?))
        };
        let Some((subject, stack)) = own.or_else(owners) else { return true };
        if !caller_answers_for_rules() {
            let message = format!("{} is {treated} after {subject} has been destroyed", object.noun);
            let finding = misuse(message, "in this call").at(Role::Free, stack.clone(), "destroyed here");
            let help =
                "destroy events before their pool, kernels before their module, and all after their last command";
            self.report(finding.help(help));
        }
        false
    }
}
