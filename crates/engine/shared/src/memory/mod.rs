//! Global memory: allocations, copies and fills.
//!
//! Addresses come from an `arena`, where a pointer leads to its allocation by arithmetic, also when it is somewhat
//! outside or the allocation has been freed. Each allocation is a [`Block`]. While some of its bytes are `written` and
//! some not, it has a shadow, and copies carry that along with the [`Origin`] of the unwritten ones.
//!
//! Whoever names a range has checked its bounds. A range in memory that has been freed since is left alone, because the
//! runtime has reported that.
//!
//! What this can miss: a pointer that strays beyond its slot and is then stored and loaded again is taken for one into
//! whatever lies there, and so is a stale pointer once its slot has been used again.

mod arena;
mod block;
mod contents;
mod download;
mod origin;
mod versions;
mod written;

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, OnceLock};

use arena::{Arena, Placement};
pub use block::{Block, InBlock};
pub use download::unwritten_runs;
use engine::{Allocation, Former, HostAccess, OutOfMemory, Place, Request};
pub use origin::Origin;
use protocol::{Finding, HostStack, Kind, Settings, Setup};
use rustix::process::Resource;
use sys::mapping::Bytes;
use sys::sharing::SharedFile;

static NEXT_ID: AtomicU64 = AtomicU64::new(1);

/// An engine's way to the process's allocations.
#[derive(Clone, Copy, Debug)]
pub struct Memory {
    /// That of the engine, which its programs and kernels find here.
    pub setup: Setup,
    tracks_written: bool,
}

/// What keeps this process from reserving addresses, as advice.
fn why_no_addresses() -> String {
    let is_limited = |resource| rustix::process::getrlimit(resource).current.is_some();
    let is_strict = std::fs::read_to_string("/proc/sys/vm/overcommit_memory").is_ok_and(|mode| mode.trim() == "2");
    match quirks::owner_of_addresses() {
        Some(sanitizer) => {
            format!("the program is built with {sanitizer}, which takes most addresses for itself; build it without")
        }
        _ if is_limited(Resource::As) => "`ulimit -v` is set, and counts reserved addresses too; lift it".into(),
        _ if is_limited(Resource::Data) => "`ulimit -d` is set, and counts reserved addresses too; lift it".into(),
        _ if is_strict => "vm.overcommit_memory is 2, which counts reserved addresses as memory; set it to 0".into(),
        _ => "something else in the process or on this machine limits its addresses, as Valgrind or an emulator does"
            .into(),
    }
}

impl Memory {
    /// It tracks written bytes if the settings ask for that, or if a replay may.
    pub fn new(setup: Setup) -> Memory {
        let Settings { checks, capturing, .. } = setup.settings;
        Memory { setup, tracks_written: checks.uninitialized || checks.downloads || capturing.is_some() }
    }

    /// The same memory, for allocations whose written bytes are tracked elsewhere or not at all.
    #[must_use]
    pub fn untracked(self) -> Memory {
        Memory { tracks_written: false, ..self }
    }

    /// The arena for device memory and the one that the host can see. A process has room for only a few, so engines
    /// share them, unless only one is for a debugger.
    fn arenas(&self) -> Option<&'static [Arena<Block>; 2]> {
        static ARENAS: [OnceLock<Option<[Arena<Block>; 2]>>; 2] = [const { OnceLock::new() }; 2];
        extern "C" fn open_all() {
            ARENAS.iter().filter_map(OnceLock::get).flatten().flatten().for_each(Arena::open_all);
        }
        let for_debugger = self.setup.settings.debugger;
        let reserve = || {
            sys::fork::in_children(open_all);
            let is_fixed = self.setup.settings.capturing.is_some() || self.setup.settings.replays;
            let [hidden, visible] =
                is_fixed.then(arena::fixed_places).flatten().map_or([None, None], |it| it.map(Some));
            let arenas = Arena::new(false, for_debugger, hidden)
                .and_then(|device| Ok([device, Arena::new(true, for_debugger, visible)?]));
            let refused = |error: &std::io::Error| {
                let finding =
                    Finding::error(Kind::Unsupported, format!("cannot reserve addresses for memory: {error}"));
                self.setup.sink.emit(
                    finding.note("gpugrind reserves up to 21 TiB of addresses, and uses few").help(why_no_addresses()),
                );
            };
            arenas.inspect_err(refused).ok()
        };
        ARENAS[usize::from(for_debugger)].get_or_init(reserve).as_ref()
    }

    /// Whether its new allocations start with a shadow.
    pub fn tracks_written(&self) -> bool {
        self.tracks_written
    }

    /// The bytes count as unwritten if that is tracked. `name` is that of a program's variable.
    pub fn allocate(&self, request: Request, name: Option<String>) -> Result<Arc<Block>, OutOfMemory> {
        self.place(request, name, None)
    }

    /// As [`Engine::allocate_again`](engine::Engine::allocate_again).
    pub fn allocate_again(
        &self,
        request: Request,
        Former { id, address, name, freed }: Former,
    ) -> Result<Arc<Block>, OutOfMemory> {
        NEXT_ID.fetch_max(id.saturating_add(1), Ordering::Relaxed);
        let block = if freed.is_some() { self.untracked() } else { *self }.place(request, name, Some((id, address)))?;
        freed.inspect(|stack| self.free(&block.allocation, stack.clone()));
        Ok(block)
    }

    fn place(
        &self,
        request: Request,
        name: Option<String>,
        former: Option<(u64, u64)>,
    ) -> Result<Arc<Block>, OutOfMemory> {
        let (size, align) = (request.size, request.align);
        let arena = &self.arenas().ok_or(OutOfMemory(size))?[usize::from(request.kind.host_can_access())];
        let make = |placement: Placement| {
            let id = former.map_or_else(|| NEXT_ID.fetch_add(1, Ordering::Relaxed), |(id, _)| id);
            let allocation = Arc::new(Allocation::new(id, placement.address, request));
            let (written, writes, attachment) = Default::default();
            Block { allocation, placement, name, arena, written, writes, attachment }
        };
        let block = match former {
            Some((_, address)) => arena.insert_at(address, size, align, make),
            None => arena.insert(size, align, make),
        };
        let block = block.ok_or(OutOfMemory(size))?;
        if self.tracks_written {
            block.start_unwritten();
        }
        Ok(block)
    }

    /// The block, live or freed, whose slot holds an address.
    pub fn find(&self, address: u64) -> Option<Arc<Block>> {
        self.arenas()?.iter().find_map(|arena| arena.find(address))
    }

    /// Every block that can still be found, freed ones too.
    pub fn all(&self) -> Vec<Arc<Block>> {
        self.arenas().into_iter().flatten().flat_map(Arena::all).collect()
    }

    /// None once the allocation has been freed.
    pub fn live_block(&self, allocation: &Allocation) -> Option<Arc<Block>> {
        let block = self.find(allocation.address)?;
        (block.allocation.id == allocation.id && allocation.freed.get().is_none()).then_some(block)
    }

    /// Gives the bytes back and keeps the history. A second free does nothing.
    pub fn free(&self, allocation: &Allocation, stack: HostStack) {
        if let Some(block) = self.live_block(allocation)
            && allocation.freed.set(stack).is_ok()
        {
            *block.attachment.lock() = None;
            block.stop_tracking();
            if block.written.is_shared.load(Ordering::Relaxed) {
                block.arena.discard_shadow(&block.placement);
                // To release the slot with the file still behind it would wipe the bytes of other processes.
                if block.arena.unshare(&block.placement).is_err() {
                    return;
                }
            }
            block.arena.release(&block.placement);
        }
    }

    /// As [`Engine::share`](engine::Engine::share).
    pub fn share(&self, allocation: &Allocation, file: &SharedFile, keeps_bytes: bool) -> std::io::Result<()> {
        let block = self.live_block(allocation).ok_or(std::io::ErrorKind::NotFound)?;
        if keeps_bytes {
            sys::mapping::save(block.data(), file)?;
        }
        block.written.is_shared.store(true, Ordering::Relaxed);
        block.stop_tracking();
        block.arena.share(&block.placement, file)
    }

    /// Protects the host's view of all of its slot. Device memory has none to open.
    pub fn set_host_access(&self, allocation: &Allocation, access: HostAccess) {
        if let Some(block) = self.live_block(allocation) {
            block.arena.set_host_access(&block.placement, access);
        }
    }

    /// The allocation itself becomes the origin of those bytes.
    pub fn mark_unwritten(&self, allocation: &Allocation, offset: usize, length: usize) {
        if let Some(block) = self.live_block(allocation).filter(|_| self.tracks_written) {
            block.shadow_for_unwritten().slice(offset, length).fill(0);
            block.received_unwritten(offset, length);
            block.set_origin(offset..offset + length, &Origin::Allocation(block.allocation.clone()));
        }
    }

    /// The bytes on the host, and the block if they are in one.
    pub fn range(&self, place: Place, length: u64) -> Option<(Bytes, Option<InBlock>)> {
        match place {
            Place::Host(bytes) => Some((bytes.slice(0, length as usize), None)),
            Place::Allocation(allocation, offset) => {
                let block = self.live_block(allocation)?;
                Some((block.data().slice(offset as usize, length as usize), Some((block, offset as usize))))
            }
        }
    }

    /// The ranges may overlap. Ordinary memory counts as written, and forgets what it is given unwritten.
    pub fn copy(&self, to: Place, from: Place, length: u64) {
        let (Some((to, target)), Some((from, source))) = (self.range(to, length), self.range(from, length)) else {
            return;
        };
        let source = source.filter(|(block, offset)| target.is_some() && !block.is_written(*offset, from.len()));
        to.copy_from(from);
        target.iter().for_each(|(block, _)| block.note_write());
        match (target, source) {
            (Some((target, at)), Some((source, from))) => target.inherit_unwritten(at, &source, from, to.len()),
            (Some((target, at)), None) => target.mark_written(at, to.len()),
            (None, _) => {}
        }
    }

    /// The last repetition may be cut short. An empty pattern writes nothing.
    pub fn fill(&self, to: Place, pattern: &[u8], length: u64) {
        let Some((bytes, target)) = self.range(to, length) else { return };
        match pattern {
            [] => return,
            [first, rest @ ..] if rest.iter().all(|byte| byte == first) => bytes.fill(*first),
            _ => {
                let run = pattern.repeat((bytes.len().min(4096) / pattern.len()).max(1));
                for start in (0..bytes.len()).step_by(run.len()) {
                    let length = run.len().min(bytes.len() - start);
                    bytes.slice(start, length).copy_from_slice(&run[..length]);
                }
            }
        }
        if let Some((target, at)) = target {
            target.note_write();
            target.mark_written(at, bytes.len());
        }
    }
}
