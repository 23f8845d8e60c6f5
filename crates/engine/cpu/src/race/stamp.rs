//! One access in 64 bits. Stamps of a later launch, group or time compare greater.

const ACCESS_BITS: u32 = 14;
const ITEM_BITS: u32 = 10;
pub const TICK_SHIFT: u32 = ACCESS_BITS + ITEM_BITS;
pub const TICK_BITS: u32 = 38;
pub const ITEM_STEP: u64 = 1 << ACCESS_BITS;
pub const ITEM_FIELD: u64 = ((1 << ITEM_BITS) - 1) << ACCESS_BITS;
pub const MOST_ACCESSES: usize = 1 << ACCESS_BITS;

/// On a cell's second stamp: the cell is more than a plain write and a plain read.
pub const MIXED: u64 = 1 << 63;
/// On a cell's second stamp: a further access of its class would change nothing.
pub const CLOSED: u64 = 1 << 62;
pub const TAGS: u64 = MIXED | CLOSED;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Stamp(pub u64);

impl Stamp {
    pub fn new(tick: u64, item: u32, access: u32) -> Stamp {
        Stamp(tick << TICK_SHIFT | u64::from(item) << ACCESS_BITS | u64::from(access))
    }

    pub fn tick(self) -> u64 {
        self.0 >> TICK_SHIFT
    }

    pub fn item(self) -> u32 {
        ((self.0 & ITEM_FIELD) >> ACCESS_BITS) as u32
    }

    pub fn access(self) -> u32 {
        (self.0 % ITEM_STEP) as u32
    }
}
