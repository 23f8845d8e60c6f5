//! One access in 64 bits. Stamps of a later launch, group or time compare greater.

const ACCESS_BITS: u32 = 14;
const ITEM_BITS: u32 = 10;
const ITEM_SHIFT: u32 = ACCESS_BITS + 1;
pub const TICK_SHIFT: u32 = ITEM_SHIFT + ITEM_BITS;
pub const TICK_BITS: u32 = 37;
pub const ITEM_STEP: u64 = 1 << ITEM_SHIFT;
pub const ITEM_FIELD: u64 = ((1 << ITEM_BITS) - 1) << ITEM_SHIFT;
/// The access is a plain read.
pub const READ: u64 = 1 << ACCESS_BITS;
pub const MOST_ACCESSES: usize = 1 << ACCESS_BITS;

/// On a stamp in a cell: an earlier one follows in the next plane.
pub const MORE: u64 = 1 << 63;
/// On a cell's head: a further access of its class would change nothing.
pub const CLOSED: u64 = 1 << 62;
pub const TAGS: u64 = MORE | CLOSED;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Stamp(pub u64);

impl Stamp {
    pub fn new(tick: u64, item: u32, access: u32) -> Stamp {
        Stamp(tick << TICK_SHIFT | u64::from(item) << ITEM_SHIFT | u64::from(access))
    }

    pub fn tick(self) -> u64 {
        self.0 >> TICK_SHIFT
    }

    pub fn item(self) -> u32 {
        ((self.0 & ITEM_FIELD) >> ITEM_SHIFT) as u32
    }

    pub fn access(self) -> u32 {
        (self.0 % READ) as u32
    }
}
