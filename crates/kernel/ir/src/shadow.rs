//! How every engine marks unwritten bytes. A shadow has a set bit for each written one.

/// The shadow of a byte in local or private memory that was computed from unwritten ones. No bit-field leaves this.
pub const COMPUTED: u8 = 0x55;
