//! Samplers.

use ir::image::sampler::{LINEAR, NORMALIZED};

use super::Context;
use super::prelude::*;

pub struct Sampler {
    pub context: Ref<Context>,
    is_normalized: bool,
    addressing: u32,
    filter: u32,
    properties: Vec<u64>,
}
object!(Sampler, "sampler", CL_INVALID_SAMPLER);

impl Sampler {
    /// What a kernel gets.
    pub fn bits(&self) -> u64 {
        let addressing = u64::from(self.addressing - CL_ADDRESS_NONE) << 1;
        addressing
            | (u64::from(self.is_normalized) * NORMALIZED)
            | (u64::from(self.filter == CL_FILTER_LINEAR) * LINEAR)
    }
}

fn new(
    context: Handle<Context>,
    [normalized, addressing, filter]: [u32; 3],
    properties: Vec<u64>,
) -> Result<Handle<Sampler>> {
    let context = context.get()?;
    require!(
        (CL_ADDRESS_NONE..=CL_ADDRESS_MIRRORED_REPEAT).contains(&addressing),
        CL_INVALID_VALUE,
        "{addressing:#x} is not an addressing mode"
    );
    require!(
        [CL_FILTER_NEAREST, CL_FILTER_LINEAR].contains(&filter),
        CL_INVALID_VALUE,
        "{filter:#x} is not a filter mode"
    );
    Ok(Handle::new(Sampler { context, is_normalized: normalized != 0, addressing, filter, properties }))
}

pub fn create(context: Handle<Context>, normalized: u32, addressing: u32, filter: u32) -> Result<Handle<Sampler>> {
    new(context, [normalized, addressing, filter], Vec::new())
}

pub fn create_with_properties(context: Handle<Context>, list: In<u64>) -> Result<Handle<Sampler>> {
    let mut modes = [1, CL_ADDRESS_CLAMP, CL_FILTER_NEAREST];
    for [name, value] in list.properties() {
        let mode =
            name.checked_sub(CL_SAMPLER_NORMALIZED_COORDS.into()).and_then(|index| modes.get_mut(index as usize));
        *mode.ok_or_else(|| CL_INVALID_VALUE.because(format!("{name:#x} is not a property of samplers")))? =
            value as u32;
    }
    new(context, modes, list.whole_list())
}

pub fn info(handle: Handle<Sampler>, name: u32) -> Result<Info> {
    let sampler = handle.get()?;
    Ok(match name {
        CL_SAMPLER_REFERENCE_COUNT => handle.count().into(),
        CL_SAMPLER_CONTEXT => sampler.context.handle.into(),
        CL_SAMPLER_NORMALIZED_COORDS => sampler.is_normalized.into(),
        CL_SAMPLER_ADDRESSING_MODE => sampler.addressing.into(),
        CL_SAMPLER_FILTER_MODE => sampler.filter.into(),
        CL_SAMPLER_PROPERTIES => Info::list(sampler.properties.clone()),
        _ => return Info::unknown(),
    })
}
