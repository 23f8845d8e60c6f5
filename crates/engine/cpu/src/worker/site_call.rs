//! What compiled code hands to the engine, and the engine's answer.

use ir::Site;

use super::slots::Slots;

/// A gang that has left compiled code at a site, for the engine to serve the lanes in `mask`.
#[derive(Clone, Copy)]
pub struct SiteCall<'a> {
    pub gang: usize,
    pub id: u32,
    pub site: &'a Site,
    pub mask: u32,
    pub first_item: u32,
    pub slots: Slots,
}

/// What a gang does after a site call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Next {
    Continue,
    /// Lets the others run first.
    Yield,
    /// For the rest of its sub-group.
    Wait,
    Retire,
    EndLaunch,
}

impl SiteCall<'_> {
    pub fn lanes(&self) -> impl Iterator<Item = usize> + use<> {
        lanes_of(self.mask)
    }

    pub fn item(&self, lane: usize) -> u32 {
        self.first_item + lane as u32
    }
}

pub fn lanes_of(mut mask: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize)?;
        mask &= mask - 1;
        Some(lane)
    })
}
