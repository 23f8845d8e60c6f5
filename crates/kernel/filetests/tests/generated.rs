//! Properties of the text form, the verifier and the passes, on generated kernels.

use std::collections::BTreeSet;

use gpugrind_filetests::{Outcome, Stage, random};
use ir::text::{Parsed, parse};
use protocol::Kind;

fn stage(seed: u64) -> Stage {
    Stage::new(Parsed { kernel: random::kernel(seed), names: Vec::new() }).unwrap()
}

#[test]
fn no_pass_changes_what_a_kernel_computes() {
    let mut kinds = BTreeSet::new();
    for seed in random::seeds(40) {
        let outcome = Outcome::of_interpreter(&random::kernel(seed), &random::launch(seed));
        kinds.extend(
            outcome.unwrap_or_else(|error| panic!("seed {seed}: {error}")).sightings.iter().flat_map(|it| it.kind),
        );
    }
    assert!(
        kinds.is_superset(
            &[Kind::OutOfBounds, Kind::DivisionByZero, Kind::Uninitialized, Kind::BarrierDivergence].into()
        ),
        "{kinds:?}"
    );
}

#[test]
fn what_is_printed_can_be_parsed_at_every_stage() {
    for seed in random::seeds(10) {
        let mut stage = stage(seed);
        for pass in Stage::passes() {
            let text = stage.prepared.to_string();
            let again = parse(&text, None).unwrap_or_else(|error| panic!("{error} in\n{text}")).kernel;
            assert!(ir::verify(&again).is_ok() && again.to_string() == text, "seed {seed} before {}", pass.name);
            stage.run(pass.name).unwrap();
        }
    }
}

/// One word of a good text is put in the place of another.
#[test]
fn a_damaged_text_is_refused_or_runs() {
    let (mut unparsed, mut flawed, mut sound) = (0, 0, 0);
    for seed in random::seeds(4) {
        let passes = Stage::passes().take(if seed % 2 == 0 { 0 } else { usize::MAX });
        let text = stage(seed).after(passes.map(|pass| pass.name)).unwrap().to_string();
        let (words, mut rng) = (Vec::from_iter(text.split(' ')), fastrand::Rng::with_seed(seed));
        for _ in 0..150 {
            let mut damaged = words.clone();
            damaged[rng.usize(..words.len())] = words[rng.usize(..words.len())];
            match parse(&damaged.join(" "), None).map(Stage::new) {
                Err(_) => unparsed += 1,
                Ok(Err(_)) => flawed += 1,
                Ok(Ok(stage)) => {
                    let geometry =
                        ir::Geometry { group_count: [1; 3], group_size: [2, 1, 1], ..random::launch(seed).geometry };
                    let _ = ir::interpret::run(&stage.prepared, geometry, &mut random::launch(seed).arguments);
                    sound += 1;
                }
            }
        }
    }
    assert!(unparsed > 0 && flawed > 0 && sound > 0, "{unparsed} {flawed} {sound}");
}
