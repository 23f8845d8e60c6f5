//! What instructions compute, as the interpreter runs them.

use ir::Geometry;
use ir::interpret::{self, Argument, Buffer, Event};

use crate::assembler::lift;

const ROUNDING_MODE: u32 = 39;
const SATURATES_TO_LARGEST: u32 = 4216;
const MODES: [(&str, u32); 3] = [("zero", 1), ("up", 2), ("down", 3)];

/// Has the first three words of `out` as `%x`, `%y` and `%z`, and stores `%r` over the first.
fn evaluator(declarations: &str, code: &str) -> impl Fn([u32; 3]) -> u32 + use<> {
    let load = |(at, name)| format!("PtrAccessChain %global %at_{name} %out %{at}; Load %int %{name}_bits %at_{name};");
    let float = |name| format!("Bitcast %float %{name} %{name}_bits;");
    let names = ["x", "y", "z"];
    let operands = String::from_iter(names.into_iter().enumerate().map(load).chain(names.map(float)));
    let kernel = lift(declarations, &format!("{operands} {code}; Bitcast %int %bits %r; Store %out %bits"));
    move |words| {
        let buffer = Buffer { bytes: words.map(u32::to_le_bytes).concat(), written: 12 };
        let mut arguments = [Argument::Buffer(buffer), Argument::Value(vec![0; 4])];
        let records = interpret::run(&kernel, Geometry::single(8), &mut arguments).unwrap();
        assert!(records.iter().all(|it| matches!(&it.event, Event::Hit(probe, _) if probe.rule == "not_finite")));
        let Argument::Buffer(buffer) = &arguments[0] else { unreachable!() };
        u32::from_le_bytes(buffer.bytes[..4].try_into().unwrap())
    }
}

/// The float next to a number that needs more digits, on the side that the mode asks for.
fn rounded(exact: f64, mode: &str) -> f32 {
    let nearest = exact as f32;
    let goes_up = mode == "up" || mode == "zero" && exact < 0.0;
    match () {
        _ if goes_up && f64::from(nearest) < exact => nearest.next_up(),
        _ if !goes_up && f64::from(nearest) > exact => nearest.next_down(),
        _ => nearest,
    }
}

#[test]
fn arithmetic_rounds_as_its_decoration_says() {
    // For these operands, a double is exact or has digits enough to show the side.
    type Reference = fn([f64; 3]) -> f64;
    let operations: [(&str, Reference); 6] = [
        ("FAdd %float %r %x %y", |[x, y, _]| x + y),
        ("FSub %float %r %x %y", |[x, y, _]| x - y),
        ("FMul %float %r %x %y", |[x, y, _]| x * y),
        ("FDiv %float %r %x %y", |[x, y, _]| x / y),
        ("ExtInst %float %r %cl 26 %x %y %z", |[x, y, z]| x.mul_add(y, z)),
        ("FMul %float %square %x %x; ExtInst %float %r %cl 61 %square", |[x, ..]| f64::from((x * x) as f32).sqrt()),
    ];
    let mut state = 1u32;
    let mut random = || {
        state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        state & 0x81ff_ffff | 0x3e00_0000
    };
    for ((code, reference), (mode, number)) in operations.into_iter().flat_map(|it| MODES.map(|mode| (it, mode))) {
        let evaluate = evaluator(&format!("Decorate %r {ROUNDING_MODE} {number}"), code);
        for words in (0..100).map(|_| [(); 3].map(|()| random())) {
            let expected = rounded(reference(words.map(|word| f32::from_bits(word).into())), mode);
            assert_eq!(f32::from_bits(evaluate(words)), expected, "{code}, {mode}, {words:x?}");
        }
    }
}

#[test]
fn rounding_holds_at_the_ends_of_the_range() {
    let tiny = f32::from_bits(1);
    for (op, x, y, expected) in [
        ("FAdd", 1.0, tiny, [1.0, 1f32.next_up(), 1.0]),
        ("FAdd", 1.0, -1.0, [0.0, 0.0, -0.0]),
        ("FMul", f32::MAX, 2.0, [f32::MAX, f32::INFINITY, f32::MAX]),
        ("FMul", tiny, -tiny, [-0.0, -0.0, -tiny]),
        ("FDiv", 1.0, 0.0, [f32::INFINITY; 3]),
    ] {
        for ((mode, number), expected) in MODES.into_iter().zip(expected) {
            let evaluate =
                evaluator(&format!("Decorate %r {ROUNDING_MODE} {number}"), &format!("{op} %float %r %x %y"));
            assert_eq!(evaluate([x, y, 0.0].map(f32::to_bits)), expected.to_bits(), "{op} {x} {y}, {mode}");
        }
    }
}

#[test]
fn a_kernel_can_round_all_its_floats_one_way() {
    let third = |modes| f32::from_bits(evaluator(modes, "FDiv %float %r %x %y")([1f32, 3.0, 0.0].map(f32::to_bits)));
    assert_eq!(third("ExecutionMode %main 4463 64"), 1.0 / 3.0);
    assert_eq!(third("ExecutionMode %main 4463 64; ExecutionMode %main 4463 32"), (1f32 / 3.0).next_down());
}

#[test]
fn narrow_floats_round_to_the_nearest_of_their_values() {
    // The encoding, the bits of its exponent and its fraction, and the code of its largest number.
    for (encoding, exponent_bits, fraction_bits, largest) in [(4214, 4, 3, 0x7e), (4215, 5, 2, 0x7b), (0, 8, 7, 0x7f7f)]
    {
        let width = 1 + exponent_bits + fraction_bits;
        let value = |code: u32| {
            let (exponent, fraction) = (code >> fraction_bits, code % (1 << fraction_bits));
            let scale = exponent.max(1) as i32 - (1 << (exponent_bits - 1)) + 1 - fraction_bits;
            f64::from(fraction + (exponent.min(1) << fraction_bits)) * 2f64.powi(scale)
        };
        let declarations = format!("TypeFloat %narrow {width} {encoding}");
        let there_and_back = "FConvert %narrow %small %x; FConvert %float %r %small";
        let evaluate = evaluator(&declarations, there_and_back);
        let convert = |x: f32| f64::from(f32::from_bits(evaluate([x.to_bits(), 0, 0])));
        for code in (0..largest).step_by(if width == 8 { 1 } else { 127 }) {
            let (low, high) = (value(code), value(code + 1));
            let middle = ((low + high) / 2.0) as f32;
            let even = if code % 2 == 0 { low } else { high };
            let got = [middle.next_down(), middle, middle.next_up(), -high as f32].map(convert);
            assert_eq!(got, [low, even, high, -high], "code {code:#x} of encoding {encoding}");
        }
        assert!(!convert(f32::MAX).is_finite() && convert(f32::NAN).is_nan());
        if width == 8 {
            let saturating =
                evaluator(&format!("Decorate %small {SATURATES_TO_LARGEST}; {declarations}"), there_and_back);
            assert_eq!(saturating([f32::MAX.to_bits(), 0, 0]), (value(largest) as f32).to_bits());
        }
    }
}

#[test]
fn bfloat16_arithmetic_rounds_its_result() {
    let code = "FConvert %brain %a %x; FConvert %brain %b %y; FMul %brain %c %a %b; FConvert %float %r %c";
    let product = evaluator("TypeFloat %brain 16 0", code)([129f32, 131.0, 0.0].map(f32::to_bits));
    assert_eq!(f32::from_bits(product), 16896.0);
}

#[test]
fn a_predicated_access_is_made_only_if_its_condition_holds() {
    let condition = "INotEqual %bool %wanted %y_bits %0; PtrAccessChain %global %at %out %x_bits";
    let load = evaluator("", &format!("{condition}; 6258 %int %r %at %wanted %4"));
    assert_eq!([load([2, 1, 9]), load([2, 0, 9]), load([1000, 0, 9])], [9, 4, 4]);
    let store = evaluator("", &format!("{condition}; 6259 %at %4 %wanted; Load %int %r %at_z"));
    assert_eq!([store([2, 1, 9]), store([2, 0, 9]), store([1000, 0, 9])], [4, 9, 9]);
}

#[test]
fn a_constant_can_be_an_untyped_access_chain() {
    let declarations = "TypeUntypedPointerKHR %any 0; ConstantComposite %ints %list %4 %3 %2 %1
        UntypedVariableKHR %any %table 0 %ints %list; SpecConstantOp %any %second 4419 %ints %table %1";
    assert_eq!(evaluator(declarations, "Load %int %r %second")([0; 3]), 3);
}

#[test]
fn a_vector_is_shifted_by_computed_counts() {
    let code = "CompositeConstruct %int2 %values %x_bits %x_bits; CompositeConstruct %int2 %counts %1 %y_bits
        ShiftLeftLogical %int2 %shifted %values %counts; CompositeExtract %int %r %shifted 1";
    assert_eq!(evaluator("TypeVector %int2 %int 2", code)([3, 4, 0]), 48);
}
