//! The GPU's side of the counts of coverage and of efficiency.

use codegen_ptx::abi;
use engine_shared::Execution;
use engine_shared::efficiency::{self, Count, Pattern, Samples, Sampling};

use crate::cuda::{Buffer, Result, Span};
use crate::run::Run;

/// Atomics on one address take turns, so a large launch has up to this many copies of its counters.
const MOST_COPIES: u64 = 256;
const GROUPS_FOR_A_COPY: u64 = 32;
/// A turn is kept with no more than this many before it, in a loop of a million iterations.
const PATTERNS_OF_A_GAUGE: u64 = 36;
const MOST_PATTERNS: u64 = 1 << 20;

/// Where one launch counts.
#[derive(Default)]
pub struct Counting {
    /// With the number of copies.
    visits: Option<(Span, u64)>,
    /// With the counts and the patterns.
    samples: Option<(Sampling, Span, Span)>,
}

impl Counting {
    /// Gives a launch its zeroed counters, in buffers that later ones use again.
    pub fn begin(run: Run, [for_visits, for_samples]: &mut [Option<Buffer>; 2]) -> Result<Counting> {
        let (mut counting, counters) =
            (Counting::default(), abi::visit_stride(run.kernel.prepared.visits.counters) as u64);
        if counters > 0 {
            let copies = (run.launch.geometry.groups() / GROUPS_FOR_A_COPY).min(MOST_COPIES).next_power_of_two();
            let (all, _) = Buffer::grow(for_visits, run.gpu, 8 * counters * copies)?;
            all.fill(run.gpu, 0)?;
            counting.visits = Some((all, copies));
        }
        if let Some(sampling) = Sampling::of(run.kernel, run.launch) {
            let places = (sampling.slots() * sampling.sub_groups * sampling.gauges) as u64;
            let [counts, patterns] =
                [8 + 16 * places, (places * PATTERNS_OF_A_GAUGE).min(MOST_PATTERNS) * size_of::<abi::Pattern>() as u64];
            let room = run.if_room(Buffer::grow(for_samples, run.gpu, counts + patterns), "judge efficiency")?;
            counting.samples = room.map(|(all, _)| (sampling, all.slice(0, counts), all.slice(counts, patterns)));
            counting.samples.map(|(_, counts, _)| counts.fill(run.gpu, 0)).transpose()?;
        }
        Ok(counting)
    }

    pub fn describe(&self, state: &mut abi::State) {
        (state.visits, state.visit_copies) = self.visits.map_or((0, 1), |(all, copies)| (all.address, copies));
        if let Some((Sampling { step, phase, sub_groups, gauges, .. }, counts, patterns)) = self.samples {
            state.sampling = abi::Sampling {
                counts: counts.address,
                patterns: patterns.address,
                most_patterns: patterns.length / size_of::<abi::Pattern>() as u64,
                gauges: gauges as u64,
                sub_groups: sub_groups as u64,
                step,
                phase,
            };
        }
    }

    /// Hands on the visits of a launch that has ended.
    pub fn add_visits(&self, run: Run) -> Result<()> {
        let all: Vec<u64> = self.visits.map_or(Ok(Vec::new()), |(all, _)| all.read(run.gpu))?;
        let counters = run.kernel.prepared.visits.counters;
        run.kernel.add_visits(&Vec::from_iter(
            (0..counters).map(|own| all.iter().skip(own).step_by(abi::visit_stride(counters)).sum()),
        ));
        Ok(())
    }

    /// Judges the efficiency of one that has run to its end.
    pub fn judge(&self, run: Run, execution: &Execution) -> Result<()> {
        let Some((sampling, counts, patterns)) = &self.samples else { return Ok(()) };
        let (words, in_slot) = (counts.read::<u64>(run.gpu)?, sampling.sub_groups * sampling.gauges);
        let bytes = words[0].saturating_mul(size_of::<abi::Pattern>() as u64);
        if bytes > patterns.length {
            run.admit("the CUDA engine cannot keep the samples of this launch, so its efficiency is not judged");
            return Ok(());
        }
        let of_slot = |words: &[u64]| Samples {
            counts: words.as_chunks().0.iter().map(|&[turns, lanes]| Count { turns, lanes }).collect(),
            patterns: Vec::new(),
        };
        let mut samples = Vec::from_iter(words[1..].chunks(2 * in_slot).map(of_slot));
        for abi::Pattern { place, turn, mask, addresses } in patterns.slice(0, bytes).read(run.gpu)? {
            samples[place as usize / in_slot].patterns.push(Pattern {
                place: place as usize % in_slot,
                turn,
                mask,
                addresses,
            });
        }
        efficiency::report(execution, sampling, &samples);
        Ok(())
    }
}
