//! How every engine marks unwritten bytes. A shadow has a set bit for each written one.

/// The shadow of a byte in local or private memory that was computed from unwritten ones. No bit-field leaves this.
pub const COMPUTED: u8 = 0x55;

/// The host shows that it wrote a word by changing it from a pattern. That is the word's number times this, with its
/// high bits folded into the low ones.
pub const PATTERN_FACTOR: u32 = 0x9e37_79b1;
/// How far the high bits are shifted for that.
pub const PATTERN_FOLD: u32 = 15;
/// The bits that a pattern keeps of it.
pub const PATTERN_KEPT: u32 = 0x0f3f_0f3f;
/// The bits that are then set, so that no byte is ASCII, a small number or 0xff, which programs write most, and no word
/// is UTF-8. As a float of any width it is far from zero, and no NaN, which would slip through a test's tolerance.
pub const PATTERN_SET: u32 = 0xe080_e080;
