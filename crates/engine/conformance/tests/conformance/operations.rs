//! Every pure operation, on all pairs of the values at the edges of its type.

use filetests::{Launch, Outcome, Writer};
use ir::scalar::{self, Bits};
use ir::{Binary, Builtin, Cast, Compare, Geometry, Kernel, Math, Op, Type, Unary, Value};
use protocol::Checks;
use strum::VariantArray;

use crate::subject::Subject;

pub const TYPES: [Type; 8] = [Type::BOOL, Type::I8, Type::I16, Type::I32, Type::I64, Type::F16, Type::F32, Type::F64];
/// How many values each type is tried with.
const EDGES: usize = 24;
/// The loosest of OpenCL's limits. `math` tests each function against its own.
const MOST_ULPS: u128 = 16;

/// An operation on the values 0 and 1. Value 2 is another of their type, and value 3 a small integer.
struct Operation {
    op: Op,
    result: Type,
}

fn edges(ty: Type) -> [Bits; EDGES] {
    if !ty.is_float() {
        let (top, width) = (1i128 << (ty.bits() - 1), i128::from(ty.bits()));
        let small = [0, 1, -1, 2, -2, 3, 7, -7, 10, 100, 255, 256, width - 1, width, width + 1];
        let large = [top, top - 1, top + 1, top - 2, top / 2, -top / 2, top / 3, 0x0123_4567_89ab_cdef, (1 << 24) + 1];
        let all = [&small[..], &large].concat();
        return std::array::from_fn(|number| scalar::truncated(ty, all[number].cast_unsigned()));
    }
    let infinity = scalar::from_float(ty, f64::INFINITY);
    let usual = [0.0, -0.0, 1.0, -1.0, 0.5, -0.5, 1.5, 2.5, -2.5, 0.1, 3.0, -7.25, 127.75, -129.0, 255.5, 65504.0];
    let rare = [2f64.powi(31), -1e19, f64::INFINITY, f64::NEG_INFINITY, f64::NAN];
    let values = usual.into_iter().chain(rare).map(|value| scalar::from_float(ty, value));
    // The least and the least normal number, and the greatest.
    Vec::from_iter(values.chain([1, infinity & infinity.wrapping_neg(), infinity - 1])).try_into().unwrap()
}

/// All that the verifier allows.
fn operations(ty: Type) -> Vec<Operation> {
    let [a, b, c, n] = [0, 1, 2, 3].map(Value);
    let math = |function: &Math| {
        Op::Math(*function, [a, if function.takes_integer() { n } else { b }, c][..function.arity()].into())
    };
    let ops = (Unary::VARIANTS.iter().map(|kind| Op::Unary(*kind, a)))
        .chain(Binary::VARIANTS.iter().map(|kind| Op::Binary(*kind, a, b)))
        .chain(Compare::VARIANTS.iter().map(|kind| Op::Compare(*kind, a, b)))
        .chain(Cast::VARIANTS.iter().map(|kind| Op::Cast(*kind, a)))
        .chain(Math::VARIANTS.iter().map(math));
    let all = ops.flat_map(|op| TYPES.map(|result| Operation { op: op.clone(), result }));
    all.filter(|operation| ir::verify(&kernel(ty, std::slice::from_ref(operation))).is_ok()).collect()
}

/// The values of the work-item at x and y, by their numbers among the edges. Along x, `b` is the same for all.
fn numbers(x: usize, y: usize) -> [usize; 3] {
    [x, y, (x + y) % EDGES]
}

/// Each work-item writes a record with a word for each operation.
fn kernel(ty: Type, operations: &[Operation]) -> Kernel {
    let mut w = Writer::new(2);
    let (input, output, x, y) = (w.pointer(0), w.pointer(1), w.id(Builtin::GlobalId(0)), w.id(Builtin::GlobalId(1)));
    let sum = w.b().binary(Binary::Add, x, y);
    let third = w.b().binary_with(Binary::URem, sum, EDGES as i64);
    let [a, b, c] = [x, y, third].map(|number| {
        let address = w.element(input, number, 8, Cast::ZeroExtend);
        let word = w.load(address, Type::I64);
        let bits = w.b().resize(word, ty.as_int());
        w.b().reinterpret(bits, ty)
    });
    let values = [a, b, c, w.b().binary_with(Binary::Sub, y, EDGES as i64 / 2)];
    let row = w.b().binary_with(Binary::Mul, y, EDGES as i64);
    let item = w.b().binary(Binary::Add, row, x);
    let record = w.element(output, item, 8 * operations.len() as i64, Cast::ZeroExtend);
    for (number, operation) in (0..).zip(operations) {
        let mut op = operation.op.clone();
        op.operands_mut().into_iter().for_each(|operand| *operand = values[operand.index()]);
        let result = w.b().value(op, operation.result);
        let bits = w.b().reinterpret(result, operation.result.as_int());
        let (word, address) = (w.b().resize(bits, Type::I64), w.b().offset_by(record, 8 * number));
        w.store(address, word);
    }
    w.finish()
}

/// Whether OpenCL C allows the difference.
fn is_allowed(Operation { op, result }: &Operation, expected: Bits, found: Bits) -> bool {
    let [expected_value, found_value] = [expected, found].map(|bits| scalar::to_float(*result, bits));
    if expected == found || result.is_float() && expected_value.is_nan() && found_value.is_nan() {
        return true;
    }
    let Op::Math(function, _) = op else { return false };
    match function {
        Math::Fmin | Math::Fmax => expected_value == found_value,
        _ => result.is_float() && expected.abs_diff(found) <= MOST_ULPS,
    }
}

pub fn agree(subject: Subject, ty: Type) -> Result<(), String> {
    let (operations, edges) = (operations(ty), edges(ty));
    assert!(operations.len() > 20);
    let kernel = kernel(ty, &operations);
    let mut problems = Vec::new();
    // Along rows the second operand is uniform, and in tiles it differs between lanes.
    for group_size in [[EDGES as u32, 1, 1], [3, EDGES as u32, 1]] {
        let group_count = [EDGES as u64 / u64::from(group_size[0]), EDGES as u64 / u64::from(group_size[1]), 1];
        let (missing, offset) = ([0; 3], [0; 3]);
        let geometry = Geometry { dimensions: 2, group_count, group_size, missing, offset, sub_group_size: 8 };
        let mut launch = Launch { checks: Checks::NONE, ..Launch::new(geometry) };
        launch.push_buffer(Type::I64, edges, 0);
        launch.push_buffer(Type::I64, [], EDGES * EDGES * operations.len());
        let mut arguments = launch.arguments.clone();
        ir::interpret::run(&kernel, geometry, &mut arguments).map_err(|error| error.to_string())?;
        let ir::interpret::Argument::Buffer(expected) = &arguments[1] else { unreachable!() };
        let (buffers, findings) = subject.run(&kernel, &launch)?;
        problems.extend(findings.into_iter().map(|finding| finding.message));
        let words = Outcome::elements(Type::I64, &expected.bytes).zip(Outcome::elements(Type::I64, &buffers[1]));
        for (position, (expected, found)) in words.enumerate() {
            let (item, operation) = (position / operations.len(), &operations[position % operations.len()]);
            let [a, b, c] = numbers(item % EDGES, item / EDGES).map(|number| edges[number]);
            if !is_allowed(operation, expected, found) {
                let n = ((item / EDGES) as i32 - EDGES as i32 / 2).to_string();
                let values = [scalar::format(ty, a), scalar::format(ty, b), scalar::format(ty, c), n];
                let operands = Vec::from_iter(operation.op.operands().iter().map(|it| values[it.index()].clone()));
                let [expected, found] = [expected, found].map(|bits| scalar::format(operation.result, bits));
                let (op, result) = (&operation.op, operation.result);
                problems.push(format!("{op:?} to {result} of {} is {expected}, not {found}", operands.join(" ")));
            }
        }
    }
    problems.sort();
    problems.dedup();
    if problems.is_empty() { Ok(()) } else { Err(problems.join("\n")) }
}
