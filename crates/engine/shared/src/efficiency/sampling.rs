//! Which launches, work-groups and turns are looked at, and what an engine hands back of them.
//!
//! The choice depends on the launch alone, so both engines and any number of threads give the same figures.

use engine::Launch;
use protocol::{Finding, Kind};

use crate::{CoreKernel, faults};

/// About this many sub-groups of a launch are sampled, and fewer where they would have more than so many gauges in all.
const SUB_GROUPS: u64 = 256;
const MOST_GAUGES: u64 = 1 << 14;
const FEWEST_GROUPS: u64 = 3;

/// The sampled groups of one launch: the first, which often does more than the others, and of the rest each `step`-th
/// from the one after `phase` on. Each has a *slot*, which counts them.
#[derive(Clone, Copy, Debug)]
pub struct Sampling {
    /// At least one.
    pub step: u64,
    /// Below the step.
    pub phase: u64,
    /// Those of a group that lacks no work-item.
    pub sub_groups: usize,
    /// How many the kernel has.
    pub gauges: usize,
    groups: u64,
    /// How many this one stands for.
    launches: u64,
}

/// What one sampled group did.
#[derive(Clone, Debug)]
pub struct Samples {
    /// By sub-group, and then by gauge.
    pub counts: Vec<Count>,
    /// Of the turns that [`is_kept`] keeps.
    pub patterns: Vec<Pattern>,
}

/// What one sub-group did at one gauge.
#[derive(Clone, Copy, Debug, Default)]
pub struct Count {
    /// How often it was there.
    pub turns: u64,
    /// The sum of the lanes that took part.
    pub lanes: u64,
}

/// One turn of a sub-group at an access.
#[derive(Clone, Copy, Debug)]
pub struct Pattern {
    /// The position of its [`Count`].
    pub place: usize,
    /// How many it has had there before.
    pub turn: u32,
    /// The lanes that took part.
    pub mask: u32,
    /// By lane.
    pub addresses: [u64; 32],
}

/// The gaps grow by half each time, and keep out of step with the powers of two that loops go by.
pub(super) fn next_kept(kept: u64) -> u64 {
    kept + 1 + kept / 2
}

/// Whether the one of that number is looked at, of a kernel's launches or a sub-group's turns.
pub fn is_kept(number: u64) -> bool {
    let mut kept = 0;
    while kept < number {
        kept = next_kept(kept);
    }
    kept == number && number <= u32::MAX.into()
}

impl Sampling {
    /// Counts a launch, and gives its sampling if it is to have one. It says so if the kernel cannot be judged.
    pub fn of(kernel: &CoreKernel, launch: &Launch) -> Option<Sampling> {
        let (geometry, groups) = (&launch.geometry, launch.geometry.groups());
        // No more than one sub-group is meant to be serial, or is too little to matter.
        if !launch.checks.efficiency || geometry.global_size().iter().product::<u64>() <= geometry.sub_group_size.into()
        {
            return None;
        }
        let launches = {
            let mut all = kernel.launches.lock();
            let [before, unsampled] = all.entry((geometry.group_size, groups.ilog2())).or_default();
            (*before, *unsampled) = (*before + 1, *unsampled + 1);
            is_kept(*before - 1).then(|| std::mem::take(unsampled))?
        };
        if let Some(what) = unlike_a_gpu(kernel) {
            let finding = Finding::warning(Kind::Unsupported, format!("efficiency is not judged {what}"));
            kernel.setup().sink.emit(faults::of_launch(kernel, launch, finding));
            return None;
        }
        let (sub_groups, gauges) = (geometry.items_in_group().div_ceil(geometry.sub_group_size), kernel.gauges().len());
        let wanted = (SUB_GROUPS.min(MOST_GAUGES / gauges as u64) / u64::from(sub_groups)).max(FEWEST_GROUPS);
        // An odd step comes to every column of a grid whose width is a power of two.
        let step = groups.div_ceil(wanted) | 1;
        Some(Sampling { step, phase: step / 2, sub_groups: sub_groups as usize, gauges, groups, launches })
    }

    /// How many groups are sampled.
    pub fn slots(&self) -> usize {
        1 + (self.groups - 1).saturating_sub(self.phase).div_ceil(self.step) as usize
    }

    /// That of the group with this linear number, if it is sampled.
    pub fn slot_of(&self, group: u64) -> Option<usize> {
        let Some(later) = group.checked_sub(1) else { return Some(0) };
        (later % self.step == self.phase).then(|| 1 + (later / self.step) as usize)
    }

    pub(super) fn group_in(&self, slot: usize) -> u64 {
        if slot == 0 { 0 } else { 1 + (slot as u64 - 1) * self.step + self.phase }
    }

    /// For how many groups of the run a slot stands.
    pub(super) fn weight_of(&self, slot: usize) -> f64 {
        self.launches as f64 * if slot == 0 { 1.0 } else { (self.groups - 1) as f64 / (self.slots() - 1) as f64 }
    }

    /// Those of a group that has yet to run.
    pub fn no_samples(&self) -> Samples {
        Samples { counts: vec![Count::default(); self.sub_groups * self.gauges], patterns: Vec::new() }
    }

    pub(super) fn note(&self) -> Option<String> {
        (self.step > 1).then(|| format!("counted in {} of the {} work-groups", self.slots(), self.groups))
    }
}

/// Why the kernel's accesses and lanes here are not those that it has on a GPU.
fn unlike_a_gpu(kernel: &CoreKernel) -> Option<&'static str> {
    let (settings, info) = (kernel.setup().settings, &kernel.info);
    let has_matrices = || kernel.prepared.locations.iter().any(|at| quirks::dpcpp::is_matrix_header(&at.file));
    match () {
        _ if settings.debugger => Some("under --gdb, which runs one work-item at a time"),
        _ if info.required_sub_group_size == Some(1) => Some("in ESIMD kernels"),
        _ if settings
            .lanes
            .is_some_and(|lanes| lanes < settings.limits.sub_group_size_for(info.required_sub_group_size)) =>
        {
            Some("while --lanes is less than a sub-group")
        }
        _ if info.features.matrix_units || info.features.blocks_2d || has_matrices() => {
            Some("in kernels with matrices or 2D blocks")
        }
        _ if info.parameters.iter().any(|it| it.kind == ir::ParameterKind::Image) => {
            Some("in kernels that take images")
        }
        _ => None,
    }
}

#[test]
fn slots_and_groups_agree() {
    for (groups, step) in [(1, 1), (2, 1), (16, 1), (17, 3), (100, 7), (4096, 257)] {
        let sampling = Sampling { step, phase: step / 2, sub_groups: 1, gauges: 1, groups, launches: 1 };
        let sampled = Vec::from_iter((0..groups).filter_map(|group| Some((sampling.slot_of(group)?, group))));
        assert_eq!(sampled, Vec::from_iter((0..sampling.slots()).map(|slot| (slot, sampling.group_in(slot)))));
        assert_eq!((0..sampling.slots()).map(|slot| sampling.weight_of(slot)).sum::<f64>().round(), groups as f64);
    }
}
