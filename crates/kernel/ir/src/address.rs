//! Addresses of local and private memory and of the argument block. Nothing is mapped there: they only number a
//! variable and an offset, and a private one means other bytes to each work-item.

/// No program has memory this close to address zero.
pub const NULL_PAGES: u64 = 1 << 22;
/// The bits above these say which space an address is in.
pub const SPACE_BITS: u32 = 44;
/// The space of local memory.
pub const LOCAL: u64 = 2;
/// The space of private memory.
pub const PRIVATE: u64 = 3;
/// The space of the argument block.
pub const ARGUMENTS: u64 = 4;
/// Each variable has a slot of this many bits of address to itself.
pub const SLOT_BITS: u32 = 26;
/// How many variables a space can have.
pub const SLOTS: u64 = 1 << (SPACE_BITS - SLOT_BITS);
/// In bytes. It leaves a gap on both sides.
pub const LARGEST_VARIABLE: u64 = 1 << (SLOT_BITS - 1);

/// The address of a variable.
pub fn of(space: u64, number: u64) -> u64 {
    space << SPACE_BITS | number << SLOT_BITS | 1 << (SLOT_BITS - 2)
}

/// The space and number of the variable that `address` is in or near.
pub fn split(address: u64) -> (u64, u64) {
    (address >> SPACE_BITS, address >> SLOT_BITS & (SLOTS - 1))
}
