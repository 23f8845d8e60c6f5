//! Intel's block reads and writes, by which a sub-group moves neighbouring elements together.

use protocol::{Finding, Kind};

use crate::Rule;

pub(crate) const RULES: &[Rule] = &[MISALIGNED, UNEQUAL, UNEQUAL_2D, MISALIGNED_2D, NARROW_2D, SHAPELESS_2D];

/// Takes how far the pointer lies past a boundary, the alignment that it needs, and whether the block is written.
pub const MISALIGNED: Rule = Rule {
    is_on: |checks| checks.memory,
    ..Rule::new("misaligned_block", |hit| {
        let [beyond, needed, writes] = [0, 1, 2].map(|index| hit.operands[index].bits);
        let verb = if writes == 0 { "read" } else { "write" };
        let message = format!("sub-group block {verb} at {beyond} past a multiple of {needed} bytes");
        let help = "pad the rows, or let each work-item move its own element; some GPUs drop the address's low bits";
        Finding::error(Kind::Misaligned, message).help(help).into()
    })
};

/// A work-item gives another pointer than the first of its sub-group does.
pub const UNEQUAL: Rule = Rule::new("unequal_block", |_| {
    let message = "the work-items of a sub-group give a block read or write different addresses";
    let help =
        "each work-item's place in the block is added for you; as on Intel's GPUs, the first one's address counts";
    Finding::warning(Kind::BarrierDivergence, message).help(help).into()
});

/// The same for any argument that describes the memory of a 2D block.
pub const UNEQUAL_2D: Rule = Rule::new("unequal_block_2d", |_| {
    let message = "the work-items of a sub-group give a 2D block read or write different arguments";
    let help = "the sub-group moves one block together, so its place must not depend on the work-item";
    Finding::error(Kind::BarrierDivergence, message).help(help).into()
});

/// Takes how far the base lies past a multiple of 64, the pitch, the width and the first column, all in bytes.
pub const MISALIGNED_2D: Rule = Rule {
    is_on: |checks| checks.memory,
    ..Rule::new("misaligned_block_2d", |hit| {
        let [beyond, pitch, width, column] = [0, 1, 2, 3].map(|index| hit.operands[index].signed());
        let flaw = match () {
            _ if beyond != 0 => format!("starts {beyond} past a multiple of 64 bytes"),
            _ if pitch % 16 != 0 => format!("has a pitch of {pitch} bytes, which is no multiple of 16"),
            _ if column % 4 != 0 => format!("is entered at byte {column} of a row, which is no multiple of 4"),
            _ => format!("has a width of {width} bytes, which is no multiple of 4 or of its elements"),
        };
        let help = "pad the rows, or use plain loads and stores for this shape";
        Finding::error(Kind::Misaligned, format!("the memory of a 2D block {flaw}")).help(help).into()
    })
};

/// Takes the width of memory in bytes, which is too small.
pub const NARROW_2D: Rule = Rule::new("narrow_block_2d", |hit| {
    let message = format!("the memory of a 2D block is {} bytes wide, but has to have 64", hit.operands[0].signed());
    Finding::error(Kind::ApiMisuse, message).help("the width and the pitch count bytes, not elements").into()
});

/// Takes the width, the height and the pitch of memory.
pub const SHAPELESS_2D: Rule = Rule::new("shapeless_block_2d", |hit| {
    let [width, height, pitch] = [0, 1, 2].map(|index| hit.operands[index].signed());
    let message = format!("the memory of a 2D block has {height} rows of {width} bytes, at a pitch of {pitch} bytes");
    let help = "the pitch has to cover the width, and there can be 1 to 2^24 rows of up to 2^24 bytes";
    Finding::error(Kind::ApiMisuse, message).help(help).into()
});
