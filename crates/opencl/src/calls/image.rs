//! Images and samplers.

use super::prelude::*;

pub struct Sampler;
object!(Sampler, "sampler", CL_INVALID_SAMPLER);

pub fn formats(
    context: Handle<Context>,
    _flags: u64,
    _kind: u32,
    room: u32,
    list: Out<ImageFormat>,
    count: Out<u32>,
) -> Result {
    context.get()?;
    list.write_list(room, count, &[])
}
