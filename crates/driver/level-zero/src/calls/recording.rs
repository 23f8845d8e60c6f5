//! The commands of a regular list.
//!
//! A mutable launch keeps what it was made from. An update changes that, and closing the list makes its command anew.
//! Executions that are pending keep the commands that they were given.

use std::sync::Arc;

use engine::ContextId;

use super::Kernel;
use super::kernel::Launch;
use super::submission::Entry;
use crate::abi::*;

#[derive(Default)]
pub struct Recording {
    entries: Arc<Vec<Entry>>,
    is_closed: bool,
    /// By id, from 1.
    mutables: Vec<Mutable>,
}

struct Mutable {
    /// What may be changed.
    flags: u32,
    /// Those that it may be given instead of its own.
    kernels: Vec<Handle<Kernel>>,
    /// With its position among the entries, once it has been appended.
    launch: Option<(usize, Launch)>,
    /// It has been updated since the list was closed.
    is_stale: bool,
}

impl Recording {
    /// The first launch after [`Recording::announce`] gets the id.
    pub fn push(&mut self, entry: Entry, launch: Option<Launch>) -> Result {
        require!(!self.is_closed, Code::ErrorInvalidArgument, "the command list is closed; reset it before appending");
        if let Some(mutable) = self.mutables.last_mut().filter(|mutable| mutable.launch.is_none()) {
            mutable.launch = launch.map(|launch| (self.entries.len(), launch));
        }
        Arc::make_mut(&mut self.entries).push(entry);
        Ok(())
    }

    /// Makes the next launch mutable, and gives its id.
    pub fn announce(&mut self, flags: u32, kernels: Vec<Handle<Kernel>>) -> Result<u64> {
        require!(!self.is_closed, Code::ErrorInvalidArgument, "the command list is closed");
        self.mutables.push(Mutable { flags, kernels, launch: None, is_stale: false });
        Ok(self.mutables.len() as u64)
    }

    /// A mutable launch, with its entry and its other kernels, for the change that has this flag.
    pub fn change(&mut self, id: u64, flag: u32) -> Result<(&mut Launch, &mut Entry, &[Handle<Kernel>])> {
        require!(self.is_closed, Code::ErrorInvalidArgument, "the command list has not been closed");
        let mutable = self.mutables.get_mut((id as usize).wrapping_sub(1));
        let Some(Mutable { flags, kernels, launch: Some((position, launch)), is_stale }) = mutable else {
            return Err(Code::ErrorInvalidArgument.because(format!("no launch in the list has the id {id}")));
        };
        require!(*flags & flag != 0, Code::ErrorInvalidArgument, "the flags of command {id} do not allow this change");
        *is_stale = true;
        Ok((launch, &mut Arc::make_mut(&mut self.entries)[*position], kernels))
    }

    pub fn close(&mut self, place: (ContextId, u32)) -> Result {
        for mutable in self.mutables.iter_mut().filter(|mutable| mutable.is_stale) {
            if let Some((position, launch)) = &mutable.launch {
                Arc::make_mut(&mut self.entries)[*position].command = Arc::new(launch.clone().command(place)?);
            }
            mutable.is_stale = false;
        }
        self.is_closed = true;
        Ok(())
    }

    /// Its commands, if it may be executed.
    pub fn entries(&self) -> Result<Arc<Vec<Entry>>> {
        require!(self.is_closed, Code::ErrorInvalidArgument, "the command list has not been closed");
        let is_stale = self.mutables.iter().any(|mutable| mutable.is_stale);
        require!(!is_stale, Code::ErrorInvalidArgument, "the command list has not been closed since its update");
        Ok(self.entries.clone())
    }
}
