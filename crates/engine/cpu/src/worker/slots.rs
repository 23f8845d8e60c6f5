//! The operands and results of a site, as [`codegen_cpu::abi`] lays them out.

use ir::Type;
use sys::mapping::Bytes;

/// The first slot of an access after the origin and the address.
pub const VALUES: usize = 2;

#[derive(Clone, Copy)]
pub struct Slots {
    bytes: Bytes,
    lanes: usize,
}

impl Slots {
    pub fn new(bytes: Bytes, lanes: usize) -> Slots {
        Slots { bytes, lanes }
    }

    #[inline(always)]
    pub fn slot(self, number: usize) -> Bytes {
        self.bytes.slice(number * 8 * self.lanes, 8 * self.lanes)
    }

    #[inline(always)]
    pub fn get(self, number: usize, lane: usize, ty: Type) -> u64 {
        let size = ty.bytes() as usize;
        match ty {
            Type::BOOL => u64::from(self.slot(number).read::<u32>(0) >> lane & 1),
            _ => self.slot(number).read_int(lane * size, size),
        }
    }

    #[inline(always)]
    pub fn set(self, number: usize, lane: usize, ty: Type, value: u64) {
        let (slot, size) = (self.slot(number), ty.bytes() as usize);
        match ty {
            Type::BOOL => slot.write(0, slot.read::<u32>(0) & !(1 << lane) | (value as u32 & 1) << lane),
            _ => slot.write_int(lane * size, size, value),
        }
    }

    #[inline(always)]
    pub fn address(self, number: usize, lane: usize) -> u64 {
        self.slot(number).read(lane * 8)
    }

    #[inline(always)]
    pub fn clear(self, numbers: std::ops::Range<usize>) {
        self.bytes.slice(numbers.start * 8 * self.lanes, numbers.len() * 8 * self.lanes).fill(0);
    }
}
