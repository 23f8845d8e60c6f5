//! The shape of an image, in the terms of OpenCL.

use std::ops::Deref;

use runtime::{Extent, image};

use crate::abi::*;

/// What a memory object has if it is an image.
#[derive(Clone, Copy)]
pub struct Image {
    pub layout: image::Image,
    pub kind: u32,
    /// Of the program's own copy of the texels, or else of ours.
    pub pitches: [u64; 2],
}

impl Deref for Image {
    type Target = image::Image;

    fn deref(&self) -> &image::Image {
        &self.layout
    }
}

impl Image {
    /// The pitches of texels in the host's memory, from a call's two, of which 0 means no gap.
    pub fn host_pitches(&self, extent: Extent, row: usize, slice: usize, code: Code) -> Result<[u64; 2]> {
        let is_stacked = self.kind == CL_MEM_OBJECT_IMAGE1D_ARRAY && slice != 0;
        let [row, slice] = if is_stacked { [slice, 0] } else { [row, slice] }.map(|pitch| pitch as u64);
        let row = if row == 0 { extent.width } else { row };
        let least = row.saturating_mul(extent.rows);
        let slice = if slice == 0 || extent.slices == 1 { least } else { slice };
        require!(
            row >= extent.width && slice >= least,
            code,
            "a pitch is less than the row or the slice that it spans"
        );
        Ok([row, slice])
    }

    /// Pitches as the API reports them.
    pub fn reported(&self, [row, slice]: [u64; 2]) -> [u64; 2] {
        match self.kind {
            CL_MEM_OBJECT_IMAGE1D_ARRAY => [row, row],
            CL_MEM_OBJECT_IMAGE2D_ARRAY | CL_MEM_OBJECT_IMAGE3D => [row, slice],
            _ => [row, 0],
        }
    }
}
