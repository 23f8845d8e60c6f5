//! One shared allocation, and its moves.
//!
//! A chunk's marks of written bits go with its bytes, so the block's own shadow holds for what the host has, and the
//! [`Resident`]'s for what the GPU has. Pages are shut before their bytes are uploaded and opened after they have come
//! back, so no thread sees a move.

use std::ops::Range;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

use engine::{Absence, HostAccess};
use engine_shared::memory::{Block, Memory};

use super::chunks::Side;
use super::view::View;
use crate::cuda::{Buffer, Error, Gpu, Result, Span};
use crate::resident::Resident;

/// An allocation of one chunk that the host keeps fetching, such as a sum, comes back unasked after this many launches.
const LAUNCHES_RETURNED_UNASKED: u32 = 64;

/// Its locks are the standard library's, which need no thread-local variable and so suit a signal handler.
pub struct Movable {
    block: Arc<Block>,
    memory: Memory,
    state: Mutex<State>,
    changed: Condvar,
}

struct State {
    view: View,
    copy: Option<(Buffer, Arc<Resident>)>,
    leases: u32,
    /// Threads that wait for the leases to end. They come before the next one.
    waiting: u32,
    holds: u32,
    stays_on_host: bool,
    was_fetched: bool,
    unasked_returns: u32,
}

/// The GPU's copy, for one command. The host waits while it lives, and the GPU has to be idle when it is dropped.
pub struct Lease {
    movable: Arc<Movable>,
    pub data: Span,
}

/// Keeps an allocation from being lent while it lives.
pub struct Hold(Arc<Movable>);

impl Movable {
    pub fn new(block: Arc<Block>, memory: Memory) -> Movable {
        let state = State {
            view: View::of(&block),
            copy: None,
            leases: 0,
            waiting: 0,
            holds: 0,
            stays_on_host: false,
            was_fetched: false,
            unasked_returns: 0,
        };
        Movable { block, memory, state: Mutex::new(state), changed: Condvar::new() }
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn lock_unlent(&self) -> MutexGuard<'_, State> {
        let mut state = self.lock();
        if state.leases > 0 {
            state.waiting += 1;
            state = self.changed.wait_while(state, |state| state.leases > 0).unwrap_or_else(PoisonError::into_inner);
            state.waiting -= 1;
            self.changed.notify_all();
        }
        state
    }

    /// Whether the GPU has any of its bytes.
    pub fn is_on_gpu(&self) -> bool {
        self.lock().view.least() != Side::Host
    }

    pub fn set_host_access(&self, access: HostAccess) {
        self.lock().view.allow(access);
    }

    pub fn set_page_access(&self, pages: Range<u64>, access: HostAccess) -> bool {
        self.lock().view.allow_pages(pages, access)
    }

    pub fn absence(&self, addresses: Range<u64>, write: bool) -> Absence {
        let (view, needed) = (&self.lock().view, Side::needed(write));
        match view.chunks.least(view.covering(addresses)) {
            side if side >= needed => Absence::None,
            _ if view.allowed >= needed.allows() => Absence::Alone,
            _ => Absence::WhileShut,
        }
    }

    /// Gives the GPU some bytes, unless the allocation has to stay on the host.
    pub fn lend(self: &Arc<Self>, gpu: Gpu, offsets: Range<u64>, writes: bool) -> Result<Option<Lease>> {
        let is_overtaking = |state: &mut State| state.waiting > 0 && state.leases == 0;
        let state = &mut *self.changed.wait_while(self.lock(), is_overtaking).unwrap_or_else(PoisonError::into_inner);
        // Whoever wants it on the host waits for the first lease anyway.
        if state.leases == 0 && (state.stays_on_host || state.holds > 0) {
            return Ok(None);
        }
        match self.move_to_gpu(gpu, state, offsets, writes) {
            Ok(Some(data)) => {
                state.leases += 1;
                Ok(Some(Lease { movable: self.clone(), data }))
            }
            Err(error) if !error.is_out_of_memory() => Err(error),
            _ => Ok(None),
        }
    }

    fn move_to_gpu(&self, gpu: Gpu, state: &mut State, offsets: Range<u64>, writes: bool) -> Result<Option<Span>> {
        let (block, size) = (&self.block, self.block.allocation.size());
        let (buffer, resident) = match &mut state.copy {
            Some(copy) => copy,
            // Checks need room too, and come first.
            None if !gpu.stays_half_free(size)? => return Ok(None),
            none => none.insert((Buffer::new(gpu, size)?, Resident::of(gpu, block, self.memory)?)),
        };
        let (chunks, view) = (state.view.chunks.covering(offsets), &mut state.view);
        for (run, _) in view.chunks.runs(chunks.clone()).into_iter().filter(|(_, side)| *side == Side::Host) {
            if !view.shift(run.clone(), Side::Host, Side::Both) {
                return Ok(None);
            }
            block.note_write();
            if view.least() != Side::Gpu {
                block.settle();
            }
            let Range { start, end } = view.chunks.offsets(&run);
            let bytes = block.data().slice(start as usize, (end - start) as usize);
            let uploaded = buffer.all().slice(start, end - start).upload(gpu, bytes);
            uploaded
                .and_then(|()| resident.marks.lock().take_part_from_host(gpu, block, start..end))
                .inspect_err(|_| view.abandon(run))?;
        }
        let mut changing = view.chunks.runs(chunks).into_iter().filter(|(_, side)| writes && *side != Side::Gpu);
        Ok(changing.all(|(run, side)| view.shift(run, side, Side::Gpu)).then_some(buffer.all()))
    }

    /// Lets the host make an access. A signal handler may call it, so the GPU is asked on another thread.
    pub fn fetch(self: &Arc<Self>, addresses: Range<u64>, write: bool) {
        let (needed, mut state) = (Side::needed(write), self.lock());
        let chunks = state.view.covering(addresses);
        if state.view.chunks.least(chunks.clone()) >= needed {
            return;
        }
        let chunks = state.view.chunks.with_those_ahead(chunks, needed);
        if state.leases == 0 && state.view.least() != Side::Gpu {
            return self.move_to_host(&mut state, chunks, needed);
        }
        if std::mem::replace(&mut state.was_fetched, true) && state.view.chunks.all().len() == 1 {
            state.unasked_returns = LAUNCHES_RETURNED_UNASKED;
        }
        drop(state);
        let (movable, own) = (self.clone(), chunks.clone());
        if !sys::thread::run_aside(None, move || movable.move_to_host(&mut movable.lock_unlent(), own, needed)) {
            self.move_to_host(&mut self.lock_unlent(), chunks, needed);
        }
    }

    /// For the engine's own threads, and its own view of the bytes.
    pub fn hold_here(self: &Arc<Self>, offsets: Range<u64>, write: bool) -> Hold {
        let mut state = self.lock_unlent();
        let chunks = state.view.chunks.covering(offsets);
        self.move_to_host(&mut state, chunks, Side::needed(write));
        state.holds += 1;
        Hold(self.clone())
    }

    pub fn hold(self: &Arc<Self>, addresses: Range<u64>, write: bool) {
        self.lock().holds += 1;
        self.fetch(addresses, write);
    }

    pub fn release(&self) {
        let mut state = self.lock();
        state.holds = state.holds.saturating_sub(1);
    }

    pub fn keep_on_host(self: &Arc<Self>) {
        self.lock().stays_on_host = true;
        self.fetch(0..u64::MAX, true);
    }

    /// Gives the GPU's memory back, unless a command is using it.
    pub fn evict(&self) {
        let mut state = self.lock();
        if state.leases == 0 {
            let all = state.view.chunks.all();
            self.move_to_host(&mut state, all, Side::Host);
            state.copy = None;
        }
    }

    /// Before the block is freed, after which its pages are not this one's to open.
    pub fn forget(&self) {
        let mut state = self.lock();
        let all = state.view.chunks.all();
        state.view.chunks.set(all, Side::Host);
        (state.copy, state.stays_on_host) = (None, true);
    }

    /// The pages open also if the GPU fails, since the access could never go on otherwise.
    fn move_to_host(&self, state: &mut State, chunks: Range<usize>, needed: Side) {
        for (run, side) in state.view.chunks.runs(chunks).into_iter().filter(|(_, side)| *side < needed) {
            if side == Side::Gpu {
                self.download(state, &run);
            }
            if !state.view.shift(run, side, needed) {
                let runs = state.view.chunks.runs(state.view.chunks.all());
                runs.iter().filter(|(_, side)| *side == Side::Gpu).for_each(|(run, _)| self.download(state, run));
                return state.view.abandon(state.view.chunks.all());
            }
        }
    }

    fn download(&self, state: &State, run: &Range<usize>) {
        let Some((buffer, resident)) = &state.copy else { return };
        let Range { start, end } = state.view.chunks.offsets(run);
        let downloaded = Gpu::with(|gpu| {
            let bytes = self.block.data().slice(start as usize, (end - start) as usize);
            buffer.all().slice(start, end - start).download_aside(gpu, bytes)?;
            resident.marks.lock().give_part_to_host(gpu, &self.block, start..end)
        });
        let complaint = |error: Error| error.finding("moving shared memory to the host");
        downloaded.unwrap_or_else(|error| self.memory.setup.sink.emit(complaint(error)));
    }

    /// The current bytes of a range, which stay where they are.
    pub fn peek(&self, gpu: Gpu, offset: u64, length: u64) -> Result<Vec<u8>> {
        let state = self.lock();
        let mut bytes = self.block.peek(offset, length);
        let (chunks, Some((buffer, _))) = (&state.view.chunks, &state.copy) else { return Ok(bytes) };
        for (run, _) in chunks.runs(chunks.covering(offset..offset + length)).iter().filter(|it| it.1 == Side::Gpu) {
            let (start, end) = (chunks.offsets(run).start.max(offset), chunks.offsets(run).end.min(offset + length));
            let newer: Vec<u8> = buffer.all().slice(start, end - start).peek(gpu)?;
            bytes[(start - offset) as usize..][..newer.len()].copy_from_slice(&newer);
        }
        Ok(bytes)
    }
}

impl Lease {
    /// After a launch that has ended.
    pub fn return_if_awaited(&self) {
        let mut state = self.movable.lock();
        if state.unasked_returns > 0 && state.view.least() == Side::Gpu {
            state.unasked_returns -= 1;
            let all = state.view.chunks.all();
            self.movable.move_to_host(&mut state, all, Side::Both);
        }
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let mut state = self.movable.lock();
        state.leases -= 1;
        if state.waiting > 0 {
            self.movable.changed.notify_all();
        }
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        self.0.release();
    }
}
