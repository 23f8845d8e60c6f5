//! Virtual memory: reserved addresses, and the physical memory that is mapped to them.
//!
//! A reservation is one allocation. Physical memory keeps its bytes in the reservation while it is mapped there, and in
//! an allocation of its own meanwhile.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use engine::{Allocation, ContextId, Division, MemoryKind, Part, Place, Request};
use protocol::{Finding, HostStack, Kind, Role};

use crate::{Cause, Error, Physical, Release, Runtime};

/// Reservations, physical memory and mappings come in multiples of this many bytes.
pub const VIRTUAL_PAGE: u64 = 1 << 16;

fn request(context: ContextId, device: Option<u32>, size: u64) -> Request {
    let stack = HostStack::capture();
    Request { kind: MemoryKind::Device, size, align: VIRTUAL_PAGE, context, device, read_only: false, stack }
}

impl Runtime {
    fn expect_pages(&self, size: u64, start: u64) -> Result<(), Error> {
        match size > 0 && (size | start).is_multiple_of(VIRTUAL_PAGE) {
            true => Ok(()),
            false => Err(self.refuse(&format!("virtual memory comes in whole pages of {VIRTUAL_PAGE} bytes"))),
        }
    }

    /// Gives the first of that many addresses, of which none is mapped yet.
    pub fn reserve(&self, context: ContextId, size: u64) -> Result<u64, Error> {
        self.expect_pages(size, 0)?;
        let reservation = self.allocate_in_engine(request(context, None, size))?;
        reservation.parts.division.get_or_init(|| Division::Reservation);
        self.allocations.write().live.insert(reservation.id, reservation.clone());
        Ok(reservation.address)
    }

    /// Unmaps what is left in it, too.
    pub fn free_reservation(&self, context: ContextId, address: u64, size: u64) -> Result<(), Error> {
        self.unmap(context, address, size)?;
        self.free(context, address, Release::AtOnce)
    }

    /// It is freed when neither the caller nor a mapping holds it any more.
    pub fn create_physical(&'static self, context: ContextId, device: u32, size: u64) -> Result<Arc<Physical>, Error> {
        self.expect_pages(size, 0)?;
        let home = self.allocate_for_object(request(context, Some(device), size))?;
        Ok(Arc::new(Physical {
            home: home.clone(),
            has_contents: AtomicBool::new(false),
            free: Box::new(move || self.free_when_idle(&home)),
        }))
    }

    fn reservation(&self, context: ContextId, address: u64, size: u64) -> Result<(Arc<Allocation>, Range<u64>), Error> {
        self.expect_pages(size, address)?;
        let found = self.allocation_at(context, address).filter(|found| found.offset_of(address, size).is_some());
        let found = found.filter(|found| found.parts.division.get() == Some(&Division::Reservation));
        Ok((found.ok_or_else(|| self.refuse("the addresses do not lie in one reservation"))?, address..address + size))
    }

    /// The mappings in a range, which has to hold each of them whole.
    fn mappings_in(&self, reservation: &Allocation, addresses: &Range<u64>) -> Result<Vec<Part>, Error> {
        let mut parts = reservation.parts.overlapping(addresses);
        parts.retain(|part| part.freed.is_none());
        if parts.iter().any(|part| part.addresses.start < addresses.start || part.addresses.end > addresses.end) {
            return Err(self.lack("gpugrind cannot unmap, or change the access to, only a part of a mapping"));
        }
        self.run_users_early(reservation);
        Ok(parts)
    }

    /// Puts physical memory, from an offset on, behind free addresses of a reservation. To map the same bytes at two
    /// places is `unsupported`.
    pub fn map(
        &self,
        context: ContextId,
        (address, size): (u64, u64),
        (physical, offset): (Arc<Physical>, u64),
        (readable, writable): (bool, bool),
    ) -> Result<(), Error> {
        let ((reservation, addresses), made) = (self.reservation(context, address, size)?, HostStack::capture());
        self.expect_pages(size, offset)?;
        if offset.saturating_add(size) > physical.home.size() {
            return Err(self.refuse("the mapping is longer than its physical memory"));
        }
        if reservation.parts.overlapping(&addresses).iter().any(|part| part.freed.is_none()) {
            return Err(self.refuse("the addresses are mapped already"));
        }
        self.run_users_early(&reservation);
        let mut mappings = self.mappings.lock();
        let shares = |(other, own): &(Arc<Physical>, Range<u64>)| {
            Arc::ptr_eq(other, &physical) && own.start < offset + size && offset < own.end
        };
        if mappings.0.values().any(shares) {
            let finding = Finding::error(Kind::Unsupported, "physical memory cannot be mapped to two places at once");
            self.report(finding.at(Role::Call, made, "mapped again here"));
            return Err(Error(Cause::InvalidArgument));
        }
        if physical.has_contents.load(Ordering::Relaxed) {
            let to = Place::Allocation(&reservation, address - reservation.address);
            self.engine.copy(to, Place::Allocation(&physical.home, offset), size);
        }
        reservation.parts.put(Part { addresses, readable, writable, made, freed: None });
        mappings.0.insert(address, (physical, offset..offset + size));
        Ok(())
    }

    /// The bytes stay in their physical memory. To unmap only a part of a mapping is `unsupported`.
    pub fn unmap(&self, context: ContextId, address: u64, size: u64) -> Result<(), Error> {
        let (reservation, addresses) = self.reservation(context, address, size)?;
        for part in self.mappings_in(&reservation, &addresses)? {
            let Some((physical, own)) = self.mappings.lock().0.remove(&part.addresses.start) else { continue };
            let from = Place::Allocation(&reservation, part.addresses.start - reservation.address);
            self.engine.copy(Place::Allocation(&physical.home, own.start), from, own.end - own.start);
            physical.has_contents.store(true, Ordering::Relaxed);
            reservation.parts.put(Part { freed: Some(HostStack::capture()), ..part });
        }
        Ok(())
    }

    /// Says whether the mappings in a range can be read, and whether written.
    pub fn set_mapping_access(
        &self,
        context: ContextId,
        address: u64,
        size: u64,
        access: (bool, bool),
    ) -> Result<(), Error> {
        let (reservation, addresses) = self.reservation(context, address, size)?;
        for part in self.mappings_in(&reservation, &addresses)? {
            reservation.parts.put(Part { readable: access.0, writable: access.1, ..part });
        }
        Ok(())
    }

    /// The access at the start of a range, and for how many bytes that is known to hold.
    pub fn mapping_access(&self, context: ContextId, address: u64, size: u64) -> Result<((bool, bool), u64), Error> {
        let (reservation, _) = self.reservation(context, address, size)?;
        Ok(match reservation.parts.at(address).filter(|part| part.freed.is_none()) {
            Some(part) => ((part.readable, part.writable), size.min(part.addresses.end - address)),
            None => ((false, false), VIRTUAL_PAGE),
        })
    }
}
