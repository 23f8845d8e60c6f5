//! Each input that a target has once failed on, and a small one for the targets that never have.

use std::fs;
use std::path::Path;

fn replay(target: &str, run: fn(&[u8])) {
    let mut count = 0;
    for input in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("inputs").join(target)).unwrap() {
        let path = input.unwrap().path();
        println!("{}", path.display());
        run(&fs::read(path).unwrap());
        count += 1;
    }
    assert!(count > 0);
}

macro_rules! targets {
    ($($target:ident)*) => {$(
        #[test]
        fn $target() {
            replay(stringify!($target), gpugrind_fuzz::$target);
        }
    )*};
}

targets!(spirv ir_text native suppressions findings launch);
