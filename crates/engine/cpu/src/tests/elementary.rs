//! The math functions that are compiled inline, against the same in doubles and against one lane at a time.

use fastrand::Rng;
use filetests::Writer;
use filetests::random::seeds;
use ir::{Builtin, Cast, Math, Op, Type};

use super::{Buffer, build, groups_of, run};

const COUNT: usize = 1 << 16;

fn operand(rng: &mut Rng) -> f32 {
    let unit = rng.f32() * 2.0 - 1.0;
    match rng.u8(..8) {
        0 => [0.0, -0.0, 1.0, f32::INFINITY, f32::NEG_INFINITY, f32::NAN, f32::MAX, 1e-45][rng.usize(..8)],
        1 | 2 => f32::from_bits(rng.u32(..)),
        3 => (f64::from(rng.i32(-50_000..50_000)) * std::f64::consts::FRAC_PI_2) as f32,
        4 => unit * 160.0,
        5 => unit * 70_000.0,
        _ => unit * 4.0,
    }
}

#[test]
fn inline_functions_stay_within_opencl_limits() {
    type Exact = fn(f64) -> f64;
    let functions: [(Math, Exact, f64); 5] = [
        (Math::Exp, f64::exp, 3.0),
        (Math::Exp2, f64::exp2, 3.0),
        (Math::Log, f64::ln, 3.0),
        (Math::Sin, f64::sin, 4.0),
        (Math::Cos, f64::cos, 4.0),
    ];
    let geometry = groups_of(COUNT as u32 / 64, 64);
    for (function, exact, limit) in functions {
        let mut w = Writer::new(1);
        let (array, item) = (w.pointer(0), w.id(Builtin::GlobalId(0)));
        let address = w.element(array, item, 4, Cast::ZeroExtend);
        let x = w.load(address, Type::F32);
        let y = w.b().value(Op::Math(function, smallvec::smallvec![x]), Type::F32);
        w.store(address, y);
        let kernel = w.finish();
        let [kernel, scalar] = [16, 1].map(|lanes| build(kernel.clone(), lanes));
        for seed in seeds(4) {
            let mut rng = Rng::with_seed(seed);
            let operands = Vec::from_iter((0..COUNT).map(|_| operand(&mut rng).to_bits()));
            let [buffer, singly] = [(); 2].map(|()| Buffer::new(COUNT, &operands));
            assert!(run(&kernel, geometry, &[&buffer]).is_empty() && run(&scalar, geometry, &[&singly]).is_empty());
            let is_nan = |bits: &u32| f32::from_bits(*bits).is_nan();
            let mut pairs = buffer.words().into_iter().zip(singly.words());
            let agree = pairs.all(|(a, b)| a == b || is_nan(&a) && is_nan(&b));
            assert!(agree || !is_x86_feature_detected!("fma"), "{function:?} depends on the lanes");
            for (x, got) in operands.into_iter().map(f32::from_bits).zip(buffer.words().into_iter().map(f32::from_bits))
            {
                let wanted = exact(x.into());
                let ulp =
                    f64::from_bits(wanted.abs().to_bits() >> 52 << 52).max(f32::MIN_POSITIVE.into()) / 8_388_608.0;
                let same = got.to_bits() == (wanted as f32).to_bits() || got.is_nan() && wanted.is_nan();
                let near = got != wanted as f32 && (f64::from(got) - wanted).abs() <= limit * ulp;
                assert!(same || near, "{function:?}({x:e}) is {got:e}, not {wanted:e}");
            }
        }
    }
}
