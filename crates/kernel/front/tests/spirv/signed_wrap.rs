//! The promise that signed arithmetic does not wrap reaches `ir`, and never moves to what has none.

use ir::{Binary, Kernel, Op};

use crate::assembler::{lift, stored};

const NO_SIGNED_WRAP: u32 = 4469;

fn promising(names: &str) -> String {
    names.split(' ').map(|name| format!("Decorate {name} {NO_SIGNED_WRAP};")).collect()
}

/// For each value that is stored, whether it is promised not to wrap.
fn promises(kernel: &Kernel) -> Vec<bool> {
    let entry = &kernel.functions[0];
    let values =
        entry.instructions().flat_map(|it| if let Op::Store { values, .. } = &it.op { &values[..] } else { &[] });
    values.map(|value| entry.no_signed_wrap.contains(value)).collect()
}

#[test]
fn each_operation_keeps_its_promise() {
    let code =
        "IAdd %int %a %n %2; ISub %int %b %n %3; IMul %int %c %n %n; ShiftLeftLogical %int %d %n %2; SNegate %int %e %n
        IAdd %int %f %n %4; Store %out %a; Store %out %b; Store %out %c; Store %out %d; Store %out %e; Store %out %f";
    let kernel = lift(&promising("%a %b %c %d %e"), code);
    assert_eq!(promises(&kernel), [true, true, true, true, true, false], "{kernel}");
    assert!(matches!(stored(&kernel)[4], Op::Binary(Binary::Sub, ..)));
}

#[test]
fn each_element_of_a_vector_has_the_promise() {
    let code = "IAdd %int %m %n %1; CompositeConstruct %pair %v %n %m; IMul %pair %square %v %v
        CompositeExtract %int %x %square 0; CompositeExtract %int %y %square 1; Store %out %x; Store %out %y; Store %out %m";
    let kernel = lift(&(promising("%square") + "TypeVector %pair %int 2"), code);
    assert_eq!(promises(&kernel), [true, true, false], "{kernel}");
}

#[test]
fn a_promise_survives_inlining_and_variables() {
    let twice = "TypeFunction %unary %int %int; Function %int %twice 0 %unary; FunctionParameter %int %x; Label %head
        Variable %private %home 7; Store %home %x; Load %int %a %home; Load %int %b %home; IAdd %int %sum %a %b
        ReturnValue %sum; FunctionEnd";
    let code =
        "FunctionCall %int %first %twice %n; FunctionCall %int %again %twice %n; Store %out %first; Store %out %again";
    let kernel = lift(&(promising("%sum") + twice), code);
    assert_eq!(promises(&kernel), [true, true], "{kernel}");
    assert_eq!(kernel.functions[0].no_signed_wrap.len(), 1);
}

#[test]
fn the_passes_do_not_rely_on_a_promise() {
    let code = "IAdd %int %next %n %1; SGreaterThan %bool %grows %next %n; Select %int %x %grows %1 %2; Store %out %x";
    assert!(matches!(stored(&lift(&promising("%next"), code))[..], [Op::Select(..)]));
}

#[test]
fn merging_gives_no_promise_to_what_had_none() {
    // The operands of the sums turn out to be equal only once the products are merged.
    let code =
        "IMul %int %p %n %n; IMul %int %q %n %n; IAdd %int %a %p %n; IAdd %int %b %n %q; Store %out %a; Store %out %b";
    for name in ["%a", "%b"] {
        let kernel = lift(&promising(name), code);
        assert_eq!(promises(&kernel), [false, false], "{kernel}");
    }
    assert_eq!(promises(&lift(&promising("%a %b"), code)), [true, true]);
}

#[test]
fn unrolling_gives_no_promise_to_a_sum_of_two_additions() {
    // The array makes the loop worth unrolling.
    let code = "Variable %private_ints %row 7; Branch %loop
        Label %loop; Phi %int %i %0 %start %next %loop; AccessChain %private %at %row %i; Store %at %n
        IMul %int %p %n %i; IAdd %int %wrapped %p %1; IAdd %int %sum %wrapped %2; Store %out %sum
        IAdd %int %step %p %4; Store %out %step
        IAdd %int %next %i %1; ULessThan %bool %more %next %4; BranchConditional %more %loop %end
        Label %end; AccessChain %private %last %row %3; Load %int %kept %last; Store %out %kept";
    let kernel = lift(&promising("%sum %step"), code);
    let entry = &kernel.functions[0];
    assert!(entry.frame.is_empty(), "{kernel}");
    let constant = |value| entry.instructions().find(|it| it.results.contains(&value)).map(|it| it.op.clone());
    let addends: Vec<_> = stored(&kernel)
        .into_iter()
        .zip(promises(&kernel))
        .filter_map(|(op, promised)| {
            if let Op::Binary(Binary::Add, _, addend) = op { Some((constant(addend)?, promised)) } else { None }
        })
        .collect();
    assert_eq!(addends, [(); 3].map(|()| [(Op::Constant(3), false), (Op::Constant(4), true)]).concat(), "{kernel}");
}
