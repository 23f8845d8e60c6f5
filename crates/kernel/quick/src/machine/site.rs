//! Sites: what is done on the spot, and what goes to the engine.

use super::call::Call;
use crate::steps::{Handling, Site, Values};

impl<const N: usize> Call<'_, N> {
    #[inline(always)]
    pub fn site(&self, site: &Site, mask: u32) {
        let condition = || self.registers.mask(site.values.operands[0].register) & mask;
        let served = match site.handling {
            Handling::Access(ref access) if self.access(access, &site.values, mask) => 0,
            Handling::Probe => condition(),
            Handling::Loop if !self.gang.wants_attention() => 0,
            Handling::Idle if condition() != mask => 0,
            Handling::Visit(counter) => return self.gang.visit(counter, condition()),
            Handling::Sample if self.gang.group(|group| group.sampled == 0) => 0,
            Handling::OwnBarrier if mask == self.full() && !self.is_watched() => 0,
            Handling::Progress => {
                let progress = self.registers.get(site.values.operands[0], mask.trailing_zeros() as usize);
                return self.gang.set_progress(progress as u32);
            }
            Handling::Collective(kind, group, orders) => return self.collective(site, kind, group, orders, mask),
            _ => mask,
        };
        if served != 0 {
            self.hand_to_engine(site, served);
        }
    }

    pub fn is_watched(&self) -> bool {
        self.gang.group(|group| group.watched != 0)
    }

    #[inline(never)]
    pub fn hand_to_engine(&self, site: &Site, mask: u32) {
        self.fill_slots(&site.values);
        match site.handling {
            Handling::Wait => self.wait_at(site.id, mask),
            _ => self.call_site(site.id, mask),
        }
        for (result, slot) in site.values.results.iter().zip(site.values.operands.len()..) {
            result.iter().for_each(|result| self.registers.unpack(*result, self.lanes(), self.slot(slot)));
        }
    }

    pub fn fill_slots(&self, values: &Values) {
        for (slot, operand) in values.operands.iter().enumerate() {
            self.registers.pack(*operand, self.lanes(), self.slot(slot));
        }
    }
}
