//! Where values lie in memory on the 64-bit SPIR target.

/// The same rules as below, for LLVM.
const DATA_LAYOUT: &str =
    "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-n8:16:32:64";

/// An empty module with this target's layout.
pub fn new_module() -> llvm::Module {
    let mut module = llvm::Module::default();
    module.set_data_layout(DATA_LAYOUT);
    module
}

#[derive(Clone, Copy, Debug)]
pub struct Layout {
    /// A multiple of the alignment.
    pub size: u64,
    pub align: u64,
}

impl Layout {
    pub fn scalar(bits: u64) -> Layout {
        let bytes = bits.div_ceil(8);
        let align = bytes.next_power_of_two().min(8);
        Layout { size: bytes.next_multiple_of(align), align }
    }

    pub fn vector(element_bits: u64, count: u64) -> Layout {
        let size = (element_bits * count).div_ceil(8).next_power_of_two();
        Layout { size, align: size }
    }

    /// With the offset of each member.
    pub fn structure(members: impl IntoIterator<Item = Layout>, packed: bool) -> (Layout, Vec<u64>) {
        let (mut end, mut align) = (0u64, 1);
        let place = |member: Layout| {
            let own = if packed { 1 } else { member.align };
            let offset = end.next_multiple_of(own);
            (end, align) = (offset + member.size, own.max(align));
            offset
        };
        let offsets = members.into_iter().map(place).collect();
        (Layout { size: end.next_multiple_of(align), align }, offsets)
    }
}
