//! Objects that an API does not keep alive for the commands that use them.

use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use protocol::HostStack;
use smallvec::SmallVec;

use super::ids::Submitted;

/// The life of an event, a list, a kernel or the like.
pub struct Lifetime {
    /// With its article.
    pub(super) noun: &'static str,
    /// The pool or the module that it lives in.
    pub(super) owner: Option<Arc<Lifetime>>,
    /// The last of each queue.
    pub(super) users: Mutex<SmallVec<[Submitted; 2]>>,
    pub(super) destroyed: OnceLock<HostStack>,
}

impl Lifetime {
    /// `noun` is such as "an event". Whoever uses the object also uses its `owner`.
    pub fn new(noun: &'static str, owner: Option<&Arc<Lifetime>>) -> Arc<Lifetime> {
        Arc::new(Lifetime { noun, owner: owner.cloned(), users: Mutex::default(), destroyed: OnceLock::new() })
    }

    /// The device needs it until it has passed that command.
    pub fn used_by(&self, command: Submitted) {
        let mut users = self.users.lock();
        match users.iter_mut().find(|user| user.queue == command.queue) {
            Some(user) => user.id = user.id.max(command.id),
            None => users.push(command),
        }
        self.owner.iter().for_each(|owner| owner.used_by(command));
    }
}
