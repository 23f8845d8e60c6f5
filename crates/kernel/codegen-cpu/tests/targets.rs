//! The host that runs the tests has just one kind of vector unit, so code for the others is only compiled.

use filetests::random;
use gpugrind_codegen_cpu::{Layout, Target, Variant, compile};

#[test]
fn kernels_compile_for_other_processors() {
    for (processor, features, bits) in
        [("x86-64", "", 128), ("haswell", "+avx2", 256), ("skylake-avx512", "+avx512bw", 512)]
    {
        let target = Target::new(processor.into(), features.into(), |_| None);
        assert_eq!(target.vector_bits, bits);
        for seed in [0, 3, 6, 9] {
            let prepared = passes::prepare(random::kernel(seed)).unwrap();
            let layout = Layout {
                lanes: 16,
                sub_group_size: 16,
                full_sub_groups: false,
                rows: seed != 3,
                whole: false,
                narrow: true,
            };
            let tracked_loads = Some(vec![true; prepared.accesses.len()]);
            let variant = Variant { layout, checks: protocol::Checks::ALL, tracked_loads };
            assert!(compile(&prepared, &variant, &target).unwrap().object.starts_with(b"\x7fELF"));
        }
    }
}
