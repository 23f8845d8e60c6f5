//! What the inspectors of allocations share: the size of a cell, and arguments that follow the kernel's own.

use ir::{Access, AccessId, Binary, Builder, Cast, Op, Parameter, ParameterKind, Type, Value};

use crate::Prepared;

/// A larger cell would seldom be possible, and would save little.
const LARGEST_CELL: u32 = 16;

/// The one argument of an inspector: the argument block of the launch, and then words of its own.
pub fn arguments_with(arguments: &[u8], words: impl IntoIterator<Item = u64>) -> Vec<u8> {
    let mut bytes = arguments.to_vec();
    bytes.resize(arguments.len().next_multiple_of(8), 0);
    bytes.extend(words.into_iter().flat_map(u64::to_le_bytes));
    bytes
}

/// Where that has the word with some number.
pub fn offset_of_word(prepared: &Prepared, number: usize) -> u32 {
    prepared.argument_bytes.next_multiple_of(8) + 8 * number as u32
}

/// Makes a slice take that argument, with that many words.
pub fn with_words(mut slice: Prepared, count: usize) -> Prepared {
    let (size, kernel) = (offset_of_word(&slice, count), &mut slice.kernel);
    kernel.parameters = vec![Parameter { name: None, kind: ParameterKind::Value, offset: 0, size }];
    (kernel.argument_bytes, kernel.globals, kernel.global_addresses) = (size, Vec::new(), Some(size));
    slice
}

/// A cell has two to this many bytes. No write covers a part of one, and a read that does stays within it.
pub fn cell_shift(prepared: &Prepared, ids: &[AccessId]) -> u32 {
    let accesses = ids.iter().map(|id| &prepared.accesses[*id as usize]);
    let limits = accesses.filter(|access| access.writes() || access.bytes() > access.granule());
    limits.map(Access::granule).fold(LARGEST_CELL, u32::min).ilog2()
}

/// How far an address is from the one at an offset in the argument block. It is a sum, in which the vectoriser still
/// finds a base and an index.
pub fn distance(b: &mut Builder, address: Value, from: u32) -> Value {
    let (zero, start) = (b.constant(Type::I64, 0), b.value(Op::Argument(from), Type::I64));
    let (number, back) = (b.cast(Cast::PtrToInt, address, Type::I64), b.binary(Binary::Sub, zero, start));
    b.binary(Binary::Add, number, back)
}
