//! Kernels with divergent control flow give the same results and findings at one lane and at full width.

use std::collections::BTreeSet;

use filetests::random::{self, VARIABLES, kernel as generate, seeds};
use ir::interpret::Argument;
use protocol::Kind;

use super::{Buffer, build, line_of, run};

#[test]
fn every_width_agrees_with_one_lane() {
    let (mut kinds, mut varied) = (BTreeSet::new(), 0);
    for seed in seeds(60) {
        let launch = random::launch(seed);
        let (geometry, Argument::Buffer(input)) = (launch.geometry, &launch.arguments[0]) else { unreachable!() };
        let written = input.bytes[..input.written].chunks(4).map(|word| u32::from_le_bytes(word.try_into().unwrap()));
        let (written, input_words) = (Vec::from_iter(written), input.bytes.len() / 4);
        let outcome = |lanes: u32| {
            let words = VARIABLES * geometry.global_size().iter().product::<u64>() as usize;
            let (input, output) = (Buffer::new(input_words, &written), Buffer::new(words, &[]));
            let findings = run(&build(generate(seed), lanes), geometry, &[&input, &output]);
            let summary = |finding: &protocol::Finding| (finding.kind, line_of(&finding.stacks[0]), finding.count);
            (output.words(), findings.iter().map(summary).collect::<BTreeSet<_>>())
        };
        let ((expected, expected_findings), lanes) = (outcome(1), [16, 32, 16, 8][seed as usize / 4 % 4]);
        let (words, findings) = outcome(lanes);
        assert!(words == expected, "seed {seed} at {lanes} lanes gives other results");
        assert_eq!(findings, expected_findings, "seed {seed} at {lanes} lanes");
        kinds.extend(findings.iter().map(|(kind, ..)| *kind));
        varied += usize::from(words.chunks(VARIABLES).any(|record| *record != words[..VARIABLES]));
    }
    assert_eq!(Vec::from_iter(kinds), [Kind::OutOfBounds, Kind::DivisionByZero, Kind::Uninitialized]);
    assert!(varied > 20, "only {varied} kernels treat work-items differently");
}

/// The host that runs the tests has just one kind of vector unit.
#[test]
fn kernels_compile_for_other_processors() {
    for (processor, features, bits) in
        [("x86-64", "", 128), ("haswell", "+avx2", 256), ("skylake-avx512", "+avx512bw", 512)]
    {
        let target = codegen_cpu::Target::new(processor.into(), features.into(), |_| None);
        assert_eq!(target.vector_bits, bits);
        for seed in [0, 3, 6, 9] {
            let prepared = passes::prepare(generate(seed)).unwrap();
            let layout =
                codegen_cpu::Layout { lanes: 16, sub_group_size: 16, rows: seed != 3, whole: false, narrow: true };
            let variant = codegen_cpu::Variant {
                layout,
                checks: protocol::Checks::ALL,
                tracked_loads: Some(vec![true; prepared.accesses.len()]),
            };
            assert!(!codegen_cpu::compile(&prepared, &variant, &target).unwrap().object.is_empty());
        }
    }
}
