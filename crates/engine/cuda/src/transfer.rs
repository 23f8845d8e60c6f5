//! Copies and fills with an end on the GPU, and the shadows that go with them.

use std::ops::Range;
use std::sync::Arc;

use engine::{Allocation, Contents, Place};
use engine_shared::memory::{Block, Memory, Origin};
use protocol::{Finding, Kind};
use sys::mapping::Bytes;

use crate::cuda::{Current, Gpu, Result, Span};
use crate::migration::{self, Hold, Lease, Movable};
use crate::resident::Resident;

/// A pattern is repeated to about this size on the host, and further on the GPU.
const FIRST_RUN: usize = 1 << 16;

/// A range in device memory, or in the GPU's copy of shared memory.
struct OnDevice {
    gpu: Gpu,
    sink: &'static dyn protocol::Sink,
    block: Arc<Block>,
    resident: Arc<Resident>,
    offset: u64,
    bytes: u64,
    lease: Option<Lease>,
    _current: Current,
}

impl OnDevice {
    /// Memory that has been freed is left to the host's side, which ignores it.
    fn at(memory: Memory, place: Place, bytes: u64) -> Result<Option<OnDevice>> {
        if is_device_memory(place) { OnDevice::without_lease(memory, place, bytes) } else { Ok(None) }
    }

    /// The same, or a range in shared memory that is on the GPU already and can stay there.
    fn at_either(memory: Memory, place: Place, bytes: u64, writes: bool) -> Result<Option<OnDevice>> {
        let Some(movable) = moved(place) else { return OnDevice::at(memory, place, bytes) };
        let Some(range) = OnDevice::without_lease(memory, place, bytes)? else { return Ok(None) };
        let lease = movable.lend(range.gpu, range.offset..range.offset + bytes, writes)?;
        Ok(lease.map(|lease| OnDevice { lease: Some(lease), ..range }))
    }

    fn without_lease(memory: Memory, place: Place, bytes: u64) -> Result<Option<OnDevice>> {
        let Place::Allocation(allocation, offset) = place else { return Ok(None) };
        let Some(block) = memory.live_block(allocation) else { return Ok(None) };
        let current = Gpu::enter()?;
        let gpu = current.0;
        Ok(Some(OnDevice {
            gpu,
            sink: memory.setup.sink,
            resident: Resident::of(gpu, &block, memory)?,
            block,
            offset,
            bytes,
            lease: None,
            _current: current,
        }))
    }

    fn data(&self) -> Span {
        self.lease.as_ref().map_or(self.resident.data, |lease| lease.data).slice(self.offset, self.bytes)
    }

    /// Where there is no room for its shadow, all of the allocation counts as written.
    fn if_room(&self, marked: Result<()>) -> Result<()> {
        match marked {
            Err(error) if error.is_out_of_memory() => {
                let message = "the GPU has too little free memory to follow uninitialised values in this allocation";
                let finding = Finding::warning(Kind::Unsupported, message).help(crate::run::OTHER_ENGINE);
                self.sink.emit(self.block.allocation.explain(finding));
                self.resident.marks.lock().mark_written(self.gpu, 0, self.block.allocation.size())
            }
            marked => marked,
        }
    }

    /// One of this and [`OnDevice::receive_unwritten`] follows every write.
    fn mark_written(&self) -> Result<()> {
        self.block.note_write();
        let marked = self.resident.marks.lock().mark_written(self.gpu, self.offset, self.bytes);
        self.if_room(marked)
    }

    /// The shadow, and where the first of its bytes came from, unless all is written.
    fn unwritten(&self) -> Result<Option<(Span, Origin)>> {
        let mut marks = self.resident.marks.lock();
        marks.settle(self.gpu)?;
        let Some(first) = marks.first_maybe_unwritten(self.offset, self.bytes) else { return Ok(None) };
        let shadow = marks.shadow(self.gpu);
        drop(marks);
        match shadow {
            Ok(shadow) => Ok(Some((shadow.slice(self.offset, self.bytes), self.block.origin_at(first as usize)))),
            Err(error) => self.if_room(Err(error)).map(|()| None),
        }
    }

    /// `fill` is given the shadow.
    fn receive_unwritten(&self, origin: &Origin, fill: impl FnOnce(Span) -> Result<()>) -> Result<()> {
        self.block.note_write();
        let shadow = self.resident.marks.lock().shadow(self.gpu);
        self.if_room(shadow.and_then(|shadow| {
            self.resident.marks.lock().received_unwritten(self.offset);
            self.block.set_origin(self.offset as usize..(self.offset + self.bytes) as usize, origin);
            fill(shadow.slice(self.offset, self.bytes))
        }))
    }
}

fn is_device_memory(place: Place) -> bool {
    matches!(place, Place::Allocation(allocation, _) if !allocation.request.kind.host_can_access())
}

/// Shared memory of which the GPU has some bytes.
fn moved(place: Place) -> Option<Arc<Movable>> {
    let Place::Allocation(allocation, _) = place else { return None };
    migration::find(allocation).filter(|movable| movable.is_on_gpu())
}

/// Keeps a range of shared memory on the host.
fn hold(place: Place, bytes: u64, writes: bool) -> Option<Hold> {
    let Place::Allocation(allocation, offset) = place else { return None };
    Some(migration::find(allocation)?.hold_here(offset..offset + bytes, writes))
}

/// Returns whether it has made a copy that leaves shared memory on the GPU. Unwritten bytes there need their pattern,
/// so a copy of any is left to the host.
fn copy_where_moved(memory: Memory, to: Place, from: Place, bytes: u64) -> Result<bool> {
    if moved(to).is_none() && !(is_device_memory(to) && moved(from).is_some()) {
        return Ok(false);
    }
    let source = OnDevice::at_either(memory, from, bytes, false)?;
    let is_written = match &source {
        Some(source) => source.unwritten()?.is_none(),
        None => matches!(from, Place::Host(_)),
    };
    let target = if is_written { OnDevice::at_either(memory, to, bytes, true)? } else { None };
    match (&target, &source, from) {
        (Some(target), Some(source), _) => target.data().copy_from(target.gpu, source.data())?,
        (Some(target), None, Place::Host(data)) => target.data().upload(target.gpu, data.slice(0, bytes as usize))?,
        _ => {}
    }
    target.as_ref().map(OnDevice::mark_written).transpose()?;
    target.as_ref().or(source.as_ref()).map(|end| end.gpu.finish()).transpose()?;
    Ok(target.is_some())
}

pub fn copy(memory: Memory, to: Place, from: Place, bytes: u64) -> Result<()> {
    if copy_where_moved(memory, to, from, bytes)? {
        return Ok(());
    }
    let _held = [hold(to, bytes, true), hold(from, bytes, false)];
    match (OnDevice::at(memory, to, bytes)?, OnDevice::at(memory, from, bytes)?) {
        (Some(to), Some(from)) => {
            to.data().copy_from(to.gpu, from.data())?;
            match from.unwritten()? {
                Some((shadow, origin)) => to.receive_unwritten(&origin, |own| own.copy_from(to.gpu, shadow))?,
                None => to.mark_written()?,
            }
            to.gpu.finish()
        }
        (Some(to), None) => memory.range(from, bytes).map_or(Ok(()), |(data, block)| upload(&to, data, block)),
        (None, Some(from)) => memory.range(to, bytes).map_or(Ok(()), |(data, block)| download(&from, data, block)),
        (None, None) => {
            memory.copy(to, from, bytes);
            Ok(())
        }
    }
}

/// As [`Engine::download`](engine::Engine::download).
pub fn copy_to_host(
    memory: Memory,
    to: Place,
    from: Place,
    bytes: u64,
    unwritten: &mut dyn FnMut(Range<u64>),
) -> Result<()> {
    if copy_where_moved(memory, to, from, bytes)? {
        return Ok(());
    }
    let _held = [hold(to, bytes, true), hold(from, bytes, false)];
    let Some(from) = OnDevice::at(memory, from, bytes)? else {
        memory.download(to, from, bytes, unwritten);
        return Ok(());
    };
    let Some((data, block)) = memory.range(to, bytes) else { return Ok(()) };
    let is_ordinary = block.is_none();
    download(&from, data, block)?;
    let mut marks = from.resident.marks.lock();
    marks.each_unwritten(from.gpu, from.offset, bytes, &mut |run| {
        let (start, length) = (run.start - from.offset, run.end - run.start);
        if is_ordinary {
            from.block.show_pattern(run.start as usize, data.slice(start as usize, length as usize));
        }
        unwritten(start..start + length);
    })
}

fn upload(to: &OnDevice, data: Bytes, source: Option<(Arc<Block>, usize)>) -> Result<()> {
    to.data().upload(to.gpu, data)?;
    match source.filter(|(block, offset)| !block.is_written(*offset, data.len())) {
        Some((block, offset)) => {
            let shadow = block.placement.shadow.slice(offset, data.len());
            let origin = block.origin_at(offset + shadow.first_other_than(0xff).unwrap_or(0));
            to.receive_unwritten(&origin, |own| own.upload(to.gpu, shadow))
        }
        None => to.mark_written(),
    }
}

fn download(from: &OnDevice, data: Bytes, target: Option<(Arc<Block>, usize)>) -> Result<()> {
    from.data().download(from.gpu, data)?;
    let Some((block, offset)) = target else { return Ok(()) };
    let Some((shadow, origin)) = from.unwritten()? else {
        block.mark_written(offset, data.len());
        return Ok(());
    };
    shadow.download(from.gpu, block.shadow_for_unwritten().slice(offset, data.len()))?;
    block.received_unwritten(offset, data.len());
    block.set_origin(offset..offset + data.len(), &origin);
    Ok(())
}

pub fn fill(memory: Memory, to: Place, pattern: &[u8], bytes: u64) -> Result<()> {
    let Some(target) = OnDevice::at_either(memory, to, bytes, true)? else {
        let _held = hold(to, bytes, true);
        memory.fill(to, pattern, bytes);
        return Ok(());
    };
    let (gpu, data) = (target.gpu, target.data());
    match pattern {
        [] => return gpu.finish(),
        [first, rest @ ..] if rest.iter().all(|byte| byte == first) => data.fill(gpu, *first)?,
        _ => {
            let run = pattern.repeat(FIRST_RUN.min(bytes as usize).div_ceil(pattern.len()));
            let mut done = bytes.min(run.len() as u64);
            data.write(gpu, &run[..done as usize])?;
            while done < bytes {
                let more = done.min(bytes - done);
                data.slice(done, more).copy_from(gpu, data.slice(0, more))?;
                done += more;
            }
        }
    }
    target.mark_written()?;
    gpu.finish()
}

pub fn mark_unwritten(memory: Memory, allocation: &Allocation, offset: u64, bytes: u64) -> Result<()> {
    match OnDevice::at(memory, Place::Allocation(allocation, offset), bytes)? {
        Some(range) if memory.tracks_written() => {
            range.receive_unwritten(&Origin::Allocation(range.block.allocation.clone()), |own| own.fill(range.gpu, 0))
        }
        _ => {
            let _held = hold(Place::Allocation(allocation, offset), bytes, true);
            memory.mark_unwritten(allocation, offset as usize, bytes as usize);
            Ok(())
        }
    }
}

pub fn save(memory: Memory, allocation: &Allocation, offsets: Range<u64>, contents: &mut Contents) -> Result<()> {
    let (place, bytes) = (Place::Allocation(allocation, offsets.start), offsets.end - offsets.start);
    let Some(range) = OnDevice::at(memory, place, bytes)? else {
        let _held = hold(place, bytes, false);
        memory.live_block(allocation).inspect(|block| block.save(offsets, contents));
        return Ok(());
    };
    contents.bytes = range.data().read(range.gpu)?;
    contents.written = range.unwritten()?.map_or(Ok(Vec::new()), |(shadow, _)| shadow.read(range.gpu))?;
    contents.origins = range.block.origins_in(offsets);
    Ok(())
}

pub fn restore(memory: Memory, allocation: &Allocation, contents: &Contents) -> Result<()> {
    let Some(whole) = OnDevice::at(memory, Place::Allocation(allocation, 0), allocation.size())? else {
        memory.live_block(allocation).inspect(|block| block.restore(contents));
        return Ok(());
    };
    whole.data().write(whole.gpu, &contents.bytes)?;
    if contents.written.is_empty() || !memory.tracks_written() {
        return whole.mark_written();
    }
    let own = Origin::Allocation(whole.block.allocation.clone());
    whole.receive_unwritten(&own, |shadow| shadow.write(whole.gpu, &contents.written))?;
    whole.block.restore_origins(contents);
    Ok(())
}
