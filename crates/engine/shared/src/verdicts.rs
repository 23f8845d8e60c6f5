//! Remembers that a memory had no race in a launch, so that a launch like it need not be watched.
//!
//! A verdict is kept as a hash of its *premises*: the launch's range, the arguments that the addresses depend on, and
//! the contents of the index arrays that they are read from. [`passes::inspector`] finds those. It comes from one of
//! two sources.
//!
//! - A launch that was watched exactly and was clean, if its premises decide all of its accesses and barriers.
//! - An [`inspection`](crate::inspection), which covers both arms of the branches that its premises leave open.
//!
//! An engine opens a [`Case`] before a launch, and concludes it afterwards.

use std::cell::OnceCell;
use std::sync::Arc;

use engine::Launch;
use ir::{Access, AccessId, Root};
use parking_lot::Mutex;
use passes::inspector::{Inputs, Sight};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::CoreKernel;
use crate::bindings::{Bindings, Bound};
use crate::faults::{Tally, What};
use crate::memory::Block;
use crate::watch::{Watch, Watches};
use cache::Key;

/// Then all are forgotten. A sorting network has some hundreds of different launches.
const MOST_VERDICTS: usize = 1 << 12;

/// Those of one kernel.
#[derive(Default)]
pub struct Verdicts {
    studies: Mutex<FxHashMap<Key, Arc<Study>>>,
    clean: Mutex<FxHashSet<Key>>,
}

/// What some accesses to one memory depend on.
#[derive(Default)]
pub(crate) struct Study {
    /// If one launch stands for the next.
    repeated: Option<Inputs>,
    /// If it can be inspected.
    pub inspected: Option<Inputs>,
    /// Whether that has to read the memory itself.
    pub reads_itself: bool,
}

/// A memory that no proof has cleared.
pub(crate) struct Suspect {
    pub bound: Bound,
    pub accesses: Vec<AccessId>,
    pub study: Arc<Study>,
    /// Stands for the study.
    key: Key,
    pub standing: Standing,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Standing {
    Watched,
    /// By the verdict on a launch that was watched.
    Repeated,
    /// By the inspection of this launch or of one like it.
    Inspected,
}

/// Gives a number that changes whenever a block's bytes do, if the engine has one.
pub type Contents<'a> = &'a dyn Fn(&Block) -> Option<u128>;

/// The suspects of one launch.
pub struct Case<'a> {
    pub(crate) kernel: &'a CoreKernel,
    pub(crate) launch: &'a Launch,
    pub(crate) bindings: &'a Bindings,
    pub(crate) suspects: Vec<Suspect>,
    /// By access: whether the launch writes none of the global memory that it can reach.
    pub(crate) steady: Vec<bool>,
    verdicts: &'a Verdicts,
    contents: Contents<'a>,
    /// By block.
    known_contents: Vec<OnceCell<Option<u128>>>,
}

impl Verdicts {
    /// Takes the memories that a verdict covers out of `watches`.
    pub fn open<'a>(
        &'a self,
        (kernel, launch, bindings): (&'a CoreKernel, &'a Launch, &'a Bindings),
        contents: Contents<'a>,
        watches: &mut Watches,
    ) -> Case<'a> {
        let (steady, known_contents) = (steady(kernel, bindings), vec![OnceCell::new(); bindings.blocks.len()]);
        let mut case =
            Case { kernel, launch, bindings, suspects: Vec::new(), steady, verdicts: self, contents, known_contents };
        for (bound, accesses) in watches.suspects(kernel, bindings) {
            let is_costly = accesses.iter().any(|id| watches.accesses[*id as usize] == Watch::Always);
            let sight = case.sight_for(bound, &accesses).filter(|_| is_costly);
            let key = Key::default().with(&(&accesses, &case.steady, sight));
            let study = || Arc::new(case.study(&accesses, sight));
            let study = self.studies.lock().entry(key).or_insert_with(study).clone();
            let mut suspect = Suspect { bound, accesses, study, key, standing: Standing::Watched };
            let is_known = |standing: &Standing| {
                case.premises(&suspect, *standing).is_some_and(|premises| self.clean.lock().contains(&premises))
            };
            if let Some(standing) = [Standing::Inspected, Standing::Repeated].into_iter().find(is_known) {
                suspect.standing = standing;
                watches.clear(kernel, bindings, bound);
            }
            case.suspects.push(suspect);
        }
        case
    }

    fn keep(&self, premises: Key) {
        let mut clean = self.clean.lock();
        if clean.len() == MOST_VERDICTS {
            clean.clear();
        }
        clean.insert(premises);
    }
}

fn steady(kernel: &CoreKernel, bindings: &Bindings) -> Vec<bool> {
    bindings.live(kernel);
    let writes = bindings.writes(kernel);
    let is_steady = |root: &Root| match bindings.bound(*root) {
        Bound::Block(block) => !writes.anywhere && !writes.blocks[block],
        Bound::Local(_) => kernel.prepared.is_local(*root),
        Bound::Arguments | Bound::Nothing => !bindings.leads_anywhere(*root),
    };
    kernel.prepared.accesses.iter().map(|access| access.roots.iter().all(is_steady)).collect()
}

impl Case<'_> {
    fn access(&self, id: AccessId) -> &Access {
        &self.kernel.prepared.accesses[id as usize]
    }

    /// How a memory could be inspected.
    fn sight_for(&self, bound: Bound, accesses: &[AccessId]) -> Option<Sight> {
        let mut roots = accesses.iter().flat_map(|id| &self.access(*id).roots);
        match bound {
            Bound::Block(_) => roots.all(|root| self.bindings.bound(*root) == bound).then_some(Sight::WorkItem),
            _ => {
                let is_local = roots.all(|root| self.kernel.prepared.is_local(*root));
                (is_local && self.launch.geometry.is_uniform()).then_some(Sight::AnyGroup)
            }
        }
    }

    /// As [`Case::steady`], if the launch turns out to leave alone what those accesses read.
    pub(crate) fn steady_with(&self, accesses: &[AccessId]) -> Vec<bool> {
        let mut steady = self.steady.clone();
        accesses.iter().for_each(|id| steady[*id as usize] = true);
        steady
    }

    fn study(&self, accesses: &[AccessId], sight: Option<Sight>) -> Study {
        let Some(slicer) = self.kernel.slicer() else { return Study::default() };
        let inputs =
            |steady: &[bool], sight| Some(slicer.slice(&self.kernel.prepared, accesses, steady, sight)?.inputs());
        let plain = sight.and_then(|sight| inputs(&self.steady, sight));
        let reads_itself = plain.is_none() && sight == Some(Sight::WorkItem);
        let inspected = if reads_itself { inputs(&self.steady_with(accesses), Sight::WorkItem) } else { plain };
        Study { repeated: inputs(&self.steady, Sight::Launch), inspected, reads_itself }
    }

    /// Two launches with the same premises make these accesses at the same addresses, between the same barriers, unless
    /// they race. There are none if that cannot be known beforehand.
    pub fn premises_of(&self, accesses: Vec<AccessId>) -> Option<Key> {
        let key = Key::default().with(&(&accesses, &self.steady, None::<Sight>));
        let study = || Arc::new(self.study(&accesses, None));
        let study = self.verdicts.studies.lock().entry(key).or_insert_with(study).clone();
        let suspect = Suspect { bound: Bound::Nothing, accesses, study, key, standing: Standing::Watched };
        self.premises(&suspect, Standing::Repeated)
    }

    /// There are none if no verdict of that source can be had, or if an index array may change unnoticed.
    fn premises(&self, suspect: &Suspect, source: Standing) -> Option<Key> {
        let (bindings, study) = (self.bindings, &suspect.study);
        let inputs = if source == Standing::Inspected { &study.inspected } else { &study.repeated }.as_ref()?;
        let bytes = |range: &std::ops::Range<u32>| &bindings.arguments[range.start as usize..range.end as usize];
        let arguments = Vec::from_iter(inputs.arguments.iter().map(bytes));
        let mut arrays = Vec::new();
        for root in inputs.loads.iter().flat_map(|id| &self.access(*id).roots) {
            if let Bound::Block(number) = bindings.bound(*root) {
                let block = &bindings.blocks[number];
                let contents = self.known_contents[number].get_or_init(|| (self.contents)(block));
                arrays.push((block.allocation.id, (*contents)?));
            }
        }
        let own = if let Bound::Block(block) = suspect.bound { bindings.blocks[block].allocation.id } else { 0 };
        let locals = Vec::from_iter(bindings.locals.iter().map(|local| local.size));
        let memory = (suspect.bound, own, locals);
        Some(suspect.key.with(&(source as u8, self.launch.geometry, memory, arguments, arrays)))
    }

    /// After a launch that has run to its end, and whose writes have been [noted](Bindings::note_writes). `is_clean`
    /// says that the memories that were left in its watches were all watched, and that its tally [is
    /// clean](Tally::clears_races).
    pub fn conclude(mut self, is_clean: bool) {
        for number in 0..self.suspects.len() {
            let source = match self.suspects[number].standing {
                Standing::Watched if is_clean => Standing::Repeated,
                Standing::Inspected => Standing::Inspected,
                Standing::Watched | Standing::Repeated => continue,
            };
            // Its inspection has shown that the launch changes none of the words that matter.
            if let (Bound::Block(block), true) = (self.suspects[number].bound, self.suspects[number].study.reads_itself)
            {
                self.known_contents[block].take();
            }
            self.premises(&self.suspects[number], source).into_iter().for_each(|premises| self.verdicts.keep(premises));
        }
    }
}

impl Tally {
    /// Whether the race detector has seen a whole launch, and nothing that could go another way next time.
    pub fn clears_races(&self) -> bool {
        !(self.retired || self.ticks_ran_out || self.cut_short)
            && self.entries.keys().all(|key| key.what == What::Probe)
    }
}
