//! The memory that a launch can reach, as it was before the launch.
//!
//! Where the kernel follows stored pointers, any eight bytes that lie in an allocation's slot count as one. That takes
//! in too much rather than too little, but misses a pointer that is kept in another form, such as a difference.

use std::ops::Range;
use std::sync::Arc;

use engine::{Allocation, CAPTURED_ADDRESSES, Capturable, Contents, Launch, Origin, Territory};
use protocol::Capturing;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{Command, Runtime};

/// A launch that can be saved.
#[derive(Clone, Copy)]
pub struct Subject<'a> {
    pub runtime: &'a Runtime,
    pub capturing: &'a Capturing,
    pub command: &'a Command,
    pub name: &'a str,
    pub kernel: &'a dyn Capturable,
    pub launch: &'a Launch,
}

pub struct Snapshot {
    territory: Territory,
    /// By the allocation's id: the offsets that the launch may write, and what they held.
    copies: FxHashMap<u64, (Range<u64>, Contents)>,
}

fn is_live(allocation: &Allocation) -> bool {
    allocation.freed.get().is_none()
}

impl Snapshot {
    /// The error is how many bytes at least the launch can reach, if that is beyond the limit.
    pub fn take(subject: Subject, spare: &mut Vec<Contents>) -> Result<Snapshot, u64> {
        let (territory, mut copies) = (subject.kernel.territory(subject.launch), FxHashMap::default());
        let mut copy = |allocation: &Allocation, offsets: Range<u64>, scan: &mut dyn FnMut(&[u8])| {
            let mut contents = spare.pop().unwrap_or_default();
            subject.runtime.engine.save(allocation, offsets.clone(), &mut contents);
            scan(&contents.bytes);
            copies.insert(allocation.id, (offsets, contents));
        };
        if territory.writes_anywhere {
            follow(subject, &territory, &mut |allocation, scan| copy(allocation, 0..allocation.size(), scan))?;
        } else {
            follow(subject, &territory, &mut |_, _| {})?;
            let written = territory.allocations.iter().filter(|(it, offsets)| is_live(it) && !offsets.is_empty());
            written.for_each(|(allocation, offsets)| copy(allocation, offsets.clone(), &mut |_| {}));
        }
        Ok(Snapshot { territory, copies })
    }

    /// Freed allocations are among them. The error is that of [`Snapshot::take`].
    pub fn reach(&self, subject: Subject) -> Result<Vec<Arc<Allocation>>, u64> {
        follow(subject, &self.territory, &mut |allocation, scan| {
            if self.territory.follows_pointers {
                scan(&self.contents(subject, allocation).bytes);
            }
        })
    }

    /// All of a live allocation.
    pub fn contents(&self, subject: Subject, allocation: &Allocation) -> Contents {
        let (mut all, size) = (Contents::default(), allocation.size());
        subject.runtime.engine.save(allocation, 0..size, &mut all);
        let Some((offsets, before)) = self.copies.get(&allocation.id) else { return all };
        let place = offsets.start as usize..offsets.end as usize;
        // The engine has reported a failure to read them.
        all.bytes.resize(size as usize, 0);
        all.bytes[place.clone()].iter_mut().zip(&before.bytes).for_each(|(own, old)| *own = *old);
        if !all.written.is_empty() || !before.written.is_empty() {
            all.written.resize(size as usize, u8::MAX);
            let old = before.written.iter().chain(std::iter::repeat(&u8::MAX));
            all.written[place].iter_mut().zip(old).for_each(|(own, old)| *own = *old);
        }
        let within = |origins: &[(Range<u64>, Origin)], bounds: Range<u64>| {
            let clipped = origins
                .iter()
                .map(|(run, origin)| (run.start.max(bounds.start)..run.end.min(bounds.end), origin.clone()));
            Vec::from_iter(clipped.filter(|(run, _)| !run.is_empty()))
        };
        let pieces =
            [(&all.origins, 0..offsets.start), (&before.origins, offsets.clone()), (&all.origins, offsets.end..size)];
        all.origins = pieces.map(|(origins, bounds)| within(origins, bounds)).concat();
        all
    }

    pub fn into_room(self) -> impl Iterator<Item = Contents> {
        self.copies.into_values().map(|(_, contents)| contents)
    }
}

/// Shows the bytes of a live allocation to its second argument, if the pointers in those are to be followed.
type Read<'a> = dyn FnMut(&Allocation, &mut dyn FnMut(&[u8])) + 'a;

fn follow(subject: Subject, territory: &Territory, read: &mut Read) -> Result<Vec<Arc<Allocation>>, u64> {
    let mut found = Vec::from_iter(territory.allocations.iter().map(|(allocation, _)| allocation.clone()));
    let (mut seen, mut next, mut bytes) = (FxHashSet::from_iter(found.iter().map(|it| it.id)), 0, 0);
    while next < found.len() {
        let live =
            Vec::from_iter(found[std::mem::replace(&mut next, found.len())..].iter().filter(|it| is_live(it)).cloned());
        bytes += live.iter().map(|allocation| allocation.size()).sum::<u64>();
        if bytes > subject.capturing.most_bytes {
            return Err(bytes);
        }
        for allocation in live {
            read(&allocation, &mut |bytes| {
                let words = bytes.array_windows().map(|word| u64::from_le_bytes(*word));
                let pointees = words
                    .filter(|word| CAPTURED_ADDRESSES.contains(word))
                    .filter_map(|word| subject.runtime.engine.locate(word));
                found.extend(pointees.filter(|pointee| seen.insert(pointee.id)));
            });
        }
    }
    Ok(found)
}
