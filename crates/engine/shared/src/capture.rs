//! What a kernel tells the runtime, which saves its launches.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use engine::{Capturable, Launch, Source, Territory, Variable};
use ir::{Access, AccessId};

use crate::CoreKernel;
use crate::bindings::{Bindings, Bound};
use crate::watch::range_of;

/// Less is copied sooner than it is proven to stay as it is.
const WORTH_A_PROOF: u64 = 1 << 18;

impl CoreKernel {
    /// What [`engine::Kernel::capturable`] answers.
    pub fn capturable(&self) -> Option<&dyn Capturable> {
        self.source.is_some().then_some(self)
    }

    /// The offsets in one of the launch's blocks that it may write.
    fn written_range(&self, launch: &Launch, bindings: &Bindings, number: usize) -> Range<u64> {
        let allocation = &bindings.blocks[number].allocation;
        let proves = allocation.size() >= WORTH_A_PROOF && launch.geometry.is_uniform();
        let proven = |access: &Access, id: AccessId| {
            (proves && access.fixed_root().is_some() && access.bytes() > 0).then_some(())?;
            let span = self.ownership().span(&self.prepared, id, &bindings.arguments, range_of(&launch.geometry))?;
            let offset = |at: i128| (at - i128::from(allocation.address)).clamp(0, allocation.size().into()) as u64;
            Some(offset(span.lowest)..offset(span.highest + i128::from(access.bytes())))
        };
        let leads_there =
            |access: &Access| access.roots.iter().any(|root| bindings.bound(*root) == Bound::Block(number));
        let writes =
            self.prepared.accesses.iter().zip(0..).filter(|(access, _)| access.writes() && leads_there(access));
        let ranges = writes.map(|(access, id)| proven(access, id).unwrap_or(0..allocation.size()));
        ranges.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)).unwrap_or_default()
    }
}

impl Capturable for CoreKernel {
    fn source(&self) -> &Source {
        self.source.as_ref().expect("only a kernel with a source is capturable")
    }

    fn source_files(&self) -> Vec<String> {
        let places = self.prepared.locations.iter().chain(&self.prepared.defined);
        BTreeSet::from_iter(places.map(|place| &place.file)).into_iter().cloned().collect()
    }

    fn variables(&self) -> Vec<Variable> {
        let globals = self.prepared.globals.iter().zip(&self.globals);
        globals
            .map(|(it, block)| Variable {
                key: it.key.clone(),
                name: it.name.clone(),
                allocation: block.allocation.clone(),
            })
            .collect()
    }

    fn territory(&self, launch: &Launch) -> Territory {
        let bindings = Bindings::of(self, launch);
        let written = |(number, block): (usize, &Arc<crate::memory::Block>)| {
            (block.allocation.clone(), self.written_range(launch, &bindings, number))
        };
        let mut allocations = Vec::from_iter(bindings.blocks.iter().enumerate().map(written));
        // A pointer inside a struct may be loaded from there.
        let words = bindings.arguments.array_windows().map(|word| u64::from_le_bytes(*word));
        for block in
            words.filter(|word| engine::CAPTURED_ADDRESSES.contains(word)).filter_map(|word| self.memory.find(word))
        {
            if allocations.iter().all(|(known, _)| known.id != block.allocation.id) {
                allocations.push((block.allocation.clone(), 0..0));
            }
        }
        let roams = |access: &&Access| access.roots.iter().any(|root| bindings.leads_anywhere(*root));
        let mut roaming = self.prepared.accesses.iter().filter(roams).peekable();
        Territory {
            allocations,
            follows_pointers: roaming.peek().is_some(),
            writes_anywhere: roaming.any(Access::writes),
        }
    }
}
