//! Memory and events that other processes can open.
//!
//! An allocation moves into a shared file when it first gets a ticket. Whoever opens that gets an allocation of its own
//! over the same bytes, with bounds and a lifetime as any other. Each process checks only its own commands.

use std::sync::Arc;

use engine::{ContextId, Division, MemoryKind, Request};
use protocol::HostStack;
use sys::sharing::{Refusal, SharedFile, Ticket};

use crate::{Error, Release, Runtime, SharedEvents};

const KINDS: [MemoryKind; 3] = [MemoryKind::Device, MemoryKind::Host, MemoryKind::Shared];

impl Runtime {
    /// Whether the engine can share memory. Events can always be shared.
    pub fn shares_memory(&self) -> bool {
        self.engine.can_share()
    }

    fn expect_sharing(&self) -> Result<(), Error> {
        if self.shares_memory() { Ok(()) } else { Err(self.lack("this engine cannot share memory between processes")) }
    }

    fn cannot_share(&self, error: std::io::Error) -> Error {
        self.lack(&format!("gpugrind cannot share this between processes: {error}"))
    }

    fn open_ticket(&self, ticket: Ticket) -> Result<SharedFile, Error> {
        SharedFile::open(ticket).map_err(|refusal| match refusal {
            Refusal::Stale => {
                self.refuse("the IPC handle is invalid, or its owner has freed what it names or has ended")
            }
            Refusal::Unreachable(error) => self.cannot_share(error),
        })
    }

    /// A ticket for the whole allocation that holds an address. It is good until that is freed.
    pub fn export(&'static self, context: ContextId, address: u64) -> Result<Ticket, Error> {
        self.expect_sharing()?;
        let allocation = self.allocation_at(context, address);
        let allocation =
            allocation.ok_or_else(|| self.refuse("the pointer is in no live allocation of the context"))?;
        let kind = allocation.request.kind;
        if !KINDS.contains(&kind) || allocation.parts.division.get() == Some(&Division::Reservation) {
            return Err(self.lack("gpugrind cannot share virtual memory, or a program's variable, between processes"));
        }
        let known = || self.allocations.read().shared.get(&allocation.id).cloned();
        let share = || {
            if let Some(file) = known() {
                return Ok(file);
            }
            let file = Arc::new(SharedFile::new(kind.name(), allocation.size())?);
            self.engine.share(&allocation, &file, true)?;
            self.allocations.write().shared.insert(allocation.id, file.clone());
            Ok(file)
        };
        let file = known().map_or_else(|| self.while_unused(&allocation, share), Ok);
        file.and_then(|file| file.ticket()).map_err(|error| self.cannot_share(error))
    }

    /// The address of a new allocation over the bytes that a ticket leads to.
    pub fn import(&self, context: ContextId, device: u32, ticket: Ticket) -> Result<u64, Error> {
        self.expect_sharing()?;
        let file = self.open_ticket(ticket)?;
        let kind = KINDS.into_iter().find(|kind| kind.name() == file.label());
        let kind = kind.ok_or_else(|| self.refuse("the IPC handle is one of an event pool, not of memory"))?;
        let (device, stack) = ((kind != MemoryKind::Host).then_some(device), HostStack::capture());
        let request = Request { kind, size: file.length(), align: 64, context, device, read_only: false, stack };
        let allocation = self.allocate_in_engine(request)?;
        if let Err(error) = self.engine.share(&allocation, &file, false) {
            self.engine.free(&allocation, HostStack::capture());
            return Err(self.cannot_share(error));
        }
        let mut allocations = self.allocations.write();
        allocations.live.insert(allocation.id, allocation.clone());
        allocations.shared.insert(allocation.id, Arc::new(file));
        allocations.imported.insert(allocation.id);
        Ok(allocation.address)
    }

    /// Frees what [`Runtime::import`] gave. The bytes stay for other processes.
    pub fn close_import(&self, context: ContextId, address: u64) -> Result<(), Error> {
        let found = self.allocation_at(context, address);
        if found.is_some_and(|allocation| !self.allocations.read().imported.contains(&allocation.id)) {
            return Err(self.refuse("the memory was allocated by this process, not opened from an IPC handle"));
        }
        self.free(context, address, Release::AtOnce)
    }

    /// That many events, none signalled. Whoever opens them is told `flags`.
    pub fn create_shared_events(&self, count: u32, flags: u32) -> Result<SharedEvents, Error> {
        SharedEvents::new(count, flags).map_err(|error| self.cannot_share(error))
    }

    /// It is good until the events are dropped.
    pub fn export_events(&self, events: &SharedEvents) -> Result<Ticket, Error> {
        events.file.ticket().map_err(|error| self.cannot_share(error))
    }

    /// The events that a ticket leads to.
    pub fn import_events(&self, ticket: Ticket) -> Result<SharedEvents, Error> {
        let file = self.open_ticket(ticket)?;
        if file.label() != SharedEvents::LABEL {
            return Err(self.refuse("the IPC handle is one of memory, not of an event pool"));
        }
        SharedEvents::in_file(file).map_err(|error| self.cannot_share(error))
    }
}
