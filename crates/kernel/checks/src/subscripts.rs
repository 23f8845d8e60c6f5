//! Takes the address of an element of a [`StridedArray`] apart again.
//!
//! An optimiser leaves no call of the subscript, but it cannot know the stride. However it regroups `i + stride * j`,
//! the terms that are multiples of the stride therefore stay apart from those of `i`. An address has no answer if the
//! stride enters it in any other way, such as through a phi.
//!
//! A program may also take the address of a slice and walk through all of it, which looks like a large `i`. So there is
//! no answer where all multiples are of a further extent too, as in `&a(0, 0, k)`, or where debug information shows a
//! step that the library has not taken.

use ir::edit::Definitions;
use ir::{Binary, Function, Kernel, Op, StridedArray, Value};
use quirks::dpcpp::device_code::indexes_accessors;
use quirks::kokkos::indexes_views;
use rustc_hash::{FxHashMap, FxHashSet};

/// How deeply a sum or a product is looked into.
const DEPTH: u32 = 10;

/// What a function does with the words of its kernel's strided arrays.
#[derive(Default)]
pub struct Subscripts {
    arrays: FxHashMap<u32, StridedArray>,
    /// The values that are read from the argument block, with their offsets.
    words: FxHashMap<Value, u32>,
    /// The strides, and all that is computed from them.
    from_strides: FxHashSet<Value>,
    /// The pointers that the program's own code has stepped to.
    by_hand: FxHashSet<Value>,
    /// Those that an accessor has, which alone tells its range from one that the program has passed beside a pointer.
    by_accessor: FxHashSet<Value>,
}

/// Where an address lies within the elements that follow each other.
pub struct Row {
    /// Its distance from the first of them is the sum of these, each times its number of bytes.
    pub terms: Vec<(Value, i64)>,
    /// How many there are.
    pub stride: Value,
    /// Of one of them.
    pub element_bytes: i64,
    /// As [`StridedArray::is_accessor`].
    pub is_accessor: bool,
}

impl Subscripts {
    pub(crate) fn of(kernel: &Kernel, function: &Function, definitions: &Definitions) -> Subscripts {
        let (mut found, mut factors) = (Subscripts::default(), Vec::new());
        if kernel.strided_arrays.is_empty() {
            return found;
        }
        let mut users = vec![Vec::new(); function.types.len()];
        for phi in function.blocks.iter().flat_map(|block| &block.phis) {
            phi.incoming.iter().for_each(|(_, value)| users[value.index()].push(phi.result));
        }
        for instruction in function.instructions() {
            let (op, results) = (&instruction.op, &instruction.results);
            let mut offset = match *op {
                Op::Argument(offset) => Some(offset),
                Op::Load { address, .. } => definitions.argument_offset(address),
                _ => {
                    op.operands().iter().for_each(|operand| users[operand.index()].extend(results));
                    None
                }
            };
            for result in results {
                found.words.extend(offset.map(|offset| (*result, offset)));
                offset = offset.and_then(|offset| offset.checked_add(function.type_of(*result).bytes()));
            }
            let place = kernel.inlining_chain(instruction.location).next().filter(|place| place.line > 0);
            match (op, place.map(|place| &place.file)) {
                (Op::Offset(..), Some(file)) if indexes_accessors(file) => found.by_accessor.extend(results),
                (Op::Offset(..), Some(file)) if !indexes_views(file) => found.by_hand.extend(results),
                (&Op::Binary(Binary::Mul, a, b), Some(file)) if indexes_accessors(file) => {
                    factors.extend(definitions.constant(b).is_none().then_some([a, b]));
                }
                _ => {}
            }
        }
        // An accessor's stride is the word by which its own code multiplies.
        let factors = FxHashSet::from_iter(factors.iter().flatten().filter_map(|factor| found.words.get(factor)));
        let confirmed =
            kernel.strided_arrays.iter().filter(|array| !array.is_accessor || factors.contains(&array.stride));
        found.arrays = confirmed.map(|array| (array.pointer, *array)).collect();
        let strides: FxHashSet<u32> = found.arrays.values().map(|array| array.stride).collect();
        let mut reached = Vec::from_iter(found.words.iter().filter(|(_, at)| strides.contains(at)).map(|(it, _)| *it));
        while let Some(value) = reached.pop() {
            if found.from_strides.insert(value) {
                reached.extend(&users[value.index()]);
            }
        }
        found
    }

    /// Nothing, unless it is surely an element that a subscript has chosen by at least two indexes.
    pub fn row_of(&self, definitions: &Definitions, mut address: Value) -> Option<Row> {
        let (mut terms, is_by_accessor) = (Vec::new(), self.by_accessor.contains(&address));
        while !self.arrays.is_empty()
            && !self.by_hand.contains(&address)
            && let Some(&Op::Offset(base, step)) = definitions.op(address)
        {
            // A front end multiplies an index by the size of its element last.
            let scaled = match definitions.op(step) {
                Some(&Op::Binary(Binary::Mul, index, bytes)) => definitions.constant(bytes).map(|bytes| (index, bytes)),
                _ => None,
            };
            let (index, bytes) = scaled.unwrap_or((step, 1));
            self.split(definitions, (index, bytes), DEPTH, &mut terms);
            address = base;
        }
        let array = self.arrays.get(self.words.get(&address)?).filter(|array| array.is_accessor == is_by_accessor)?;
        let (multiples, terms): (Vec<_>, _) = terms.into_iter().partition(|(term, _)| self.from_strides.contains(term));
        let word_in = |term, test: &dyn Fn(u32) -> bool| {
            factor(definitions, term, DEPTH, &|value| self.words.get(&value).is_some_and(|at| test(*at)))
        };
        let is_extent = |at| at != array.stride && (array.pointer..array.end).contains(&at);
        let mut row = None;
        for (term, bytes) in multiples {
            let stride = word_in(term, &|at| at == array.stride)?;
            // Counted in bytes, the size of an element may be hidden anywhere in the product.
            if bytes.unsigned_abs() > 1 && word_in(term, &is_extent).is_none() {
                row = Some((stride, bytes.checked_abs()?));
            }
        }
        row.map(|(stride, element_bytes)| Row { terms, stride, element_bytes, is_accessor: array.is_accessor })
    }

    /// Splits a sum as far as it takes to part the terms that come from a stride from the others.
    fn split(&self, definitions: &Definitions, (value, by): (Value, i64), depth: u32, terms: &mut Vec<(Value, i64)>) {
        match definitions.op(value).filter(|_| depth > 0 && self.from_strides.contains(&value)) {
            Some(&Op::Binary(kind @ (Binary::Add | Binary::Sub), a, b)) => {
                self.split(definitions, (a, by), depth - 1, terms);
                self.split(
                    definitions,
                    (b, if kind == Binary::Add { by } else { by.wrapping_neg() }),
                    depth - 1,
                    terms,
                );
            }
            _ => terms.push((value, by)),
        }
    }
}

/// A value that passes the test, and of which this one is a multiple.
fn factor(definitions: &Definitions, value: Value, depth: u32, test: &dyn Fn(Value) -> bool) -> Option<Value> {
    if test(value) {
        return Some(value);
    }
    let within = |part| factor(definitions, part, depth.checked_sub(1)?, test);
    match *definitions.op(value)? {
        Op::Binary(Binary::Mul, a, b) => within(a).or_else(|| within(b)),
        Op::Binary(Binary::Shl, a, _) => within(a),
        Op::Binary(Binary::Add | Binary::Sub, a, b) => within(a).and_then(|_| within(b)),
        _ => None,
    }
}
