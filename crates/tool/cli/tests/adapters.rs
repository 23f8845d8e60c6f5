//! Runs the SYCL programs and the corpus through both of Unified Runtime's Level Zero adapters, which have to agree.

mod support;

use libtest_mimic::{Arguments, Trial};
use support::{Case, gists};

const NEW_ADAPTER: (&str, &str) = ("SYCL_UR_USE_LEVEL_ZERO_V2", "1");
/// For a large allocation, the new adapter asks for relaxed limits by itself.
const DIFFERENT: &str = "observed.large_allocation.device=iris-xe";

fn main() {
    let mut cases = Case::declared();
    cases.extend(Case::of_corpus());
    // An adapter sees nothing of how a kernel is optimised or run.
    cases.retain(|case| {
        !case.switches.iter().any(|word| word == "-O2" || word == "--api=opencl" || word.starts_with("--lanes"))
    });
    cases.retain(Case::is_sycl);
    let trial = |case: Case| {
        Trial::test(case.name.clone(), move || {
            adapters_agree(&case);
            Ok(())
        })
    };
    libtest_mimic::run(&Arguments::from_args(), cases.into_iter().map(trial).collect()).exit();
}

fn adapters_agree(case: &Case) {
    let new = case.run_with(&[], &[NEW_ADAPTER]);
    if case.name == DIFFERENT {
        assert!(new.stderr.contains("malloc_device(size_t(5) << 30, q) == nullptr' failed"), "{new}");
    } else if case.is_silent {
        new.assert_silent();
    } else {
        let old = case.run(&[]);
        assert!(
            new.status == old.status && gists(&new, case) == gists(&old, case),
            "new adapter\n{new}\nold one\n{old}"
        );
    }
}
