//! Kernels compile to PTX without a GPU. What they then compute is tested in `engine/conformance`, which needs one.

use gpugrind_codegen_ptx::{Target, Variant, compile};

#[test]
fn each_kernel_that_a_file_runs_compiles() {
    let mut files = filetests::all_files().unwrap();
    files.retain(|file| !file.launches().unwrap().is_empty());
    assert!(!files.is_empty());
    for (file, target) in files.iter().zip([Target::OLDEST, Target::NEWEST].into_iter().cycle()) {
        let prepared = passes::prepare(file.parsed().unwrap().kernel).unwrap();
        let compiled = compile(&prepared, &Variant::general(&prepared, 8), target);
        let ptx = compiled.unwrap_or_else(|error| panic!("{}: {error}", file.name)).ptx;
        assert_eq!(ptx.matches(".entry ").count(), 1, "{}", file.name);
    }
}
