//! The structures that functions take.

use ffi::{Line, Logged, Slot};

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct ImageFormat {
    pub order: u32,
    pub data_type: u32,
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct ImageDesc {
    pub kind: u32,
    pub width: usize,
    pub height: usize,
    pub depth: usize,
    pub array_size: usize,
    pub row_pitch: usize,
    pub slice_pitch: usize,
    pub mip_levels: u32,
    pub samples: u32,
    pub memory: u64,
}

impl Logged for ImageFormat {
    fn show(&self, _slot: Slot, line: &mut Line) {
        line.write(format_args!("{{order = {:#x}, data_type = {:#x}}}", self.order, self.data_type));
    }
}

impl Logged for ImageDesc {
    fn show(&self, _slot: Slot, line: &mut Line) {
        let ImageDesc { kind, width, height, depth, .. } = self;
        line.write(format_args!("{{type = {kind:#x}, width = {width}, height = {height}, depth = {depth}, ...}}"));
    }
}
