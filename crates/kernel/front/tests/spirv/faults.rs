//! What is wrong with a kernel survives its clean-up, and what is right goes away.

use ir::{Binary, Op, Symbol, Terminator};

use crate::assembler::{lift, ops, stored};

/// `void set(int *array, int index) { array[index] = 1; }`, as unoptimised code has it.
const SETTER: &str = "
    TypeFunction %setter %void %private_ints %int
    Function %void %set 0 %setter; FunctionParameter %private_ints %array; FunctionParameter %int %index
    Label %set_start; Variable %private %home 7; Store %home %index; Load %int %again %home
    InBoundsPtrAccessChain %private %element %array %0 %again; Store %element %1; Return; FunctionEnd";

fn set_and_read(index: &str) -> ir::Kernel {
    let code = format!(
        "Variable %private_ints %row 7; FunctionCall %void %call %set %row {index}
        AccessChain %private %last %row %3; Load %int %value %last; Store %out %value"
    );
    lift(&format!(r#"Name %row "row"; {SETTER}"#), &code)
}

#[test]
fn a_variable_that_is_used_in_range_leaves_memory() {
    let kernel = set_and_read("%3");
    assert!(kernel.functions[0].frame.is_empty(), "{kernel}");
    assert_eq!(stored(&kernel), [Op::Constant(1)]);
}

#[test]
fn an_index_that_turns_out_to_be_beyond_a_variable_keeps_it_in_memory() {
    let kernel = set_and_read("%4");
    let [variable] = kernel.functions[0].frame[..] else { panic!("{kernel}") };
    let described = &kernel.variables[variable.index()];
    assert_eq!((described.name.as_deref(), described.size), (Some("row"), 16));
    assert!(ops(&kernel).any(|op| *op == Op::Declare(variable)));
    assert_eq!(stored(&kernel).len(), 2);
}

#[test]
fn an_element_that_was_never_written_is_undefined_by_name() {
    let kernel = set_and_read("%2");
    let [Op::Undefined(variable)] = stored(&kernel)[..] else { panic!("{kernel}") };
    assert_eq!(kernel.variables[variable.index()].name.as_deref(), Some("row"));
}

#[test]
fn a_new_lifetime_forgets_the_old_value() {
    let kernel =
        lift("", "Variable %private %x 7; Store %x %n; LifetimeStart %x 0; Load %int %value %x; Store %out %value");
    assert!(matches!(stored(&kernel)[..], [Op::Undefined(_)]), "{kernel}");
}

#[test]
fn a_branch_on_an_unwritten_value_stays_a_branch() {
    let kernel = lift(
        "",
        "Variable %private %x 7; Variable %private %y 7; Store %y %1; Load %int %value %x; SLessThan %bool %less %n %value
        BranchConditional %less %then %join; Label %then; Store %y %2; Branch %join
        Label %join; Load %int %result %y; Store %out %result",
    );
    assert!(
        kernel.functions[0].blocks.iter().any(|block| matches!(block.terminator, Terminator::Branch { .. })),
        "{kernel}"
    );
}

#[test]
fn a_division_by_zero_stays() {
    let kernel =
        lift("", "Variable %private %x 7; Store %x %0; Load %int %zero %x; SDiv %int %q %4 %zero; Store %out %q");
    assert!(matches!(stored(&kernel)[..], [Op::Binary(Binary::SDiv, ..)]), "{kernel}");
    let kernel =
        lift("", "Variable %private %x 7; Store %x %2; Load %int %two %x; SDiv %int %q %4 %two; Store %out %q");
    assert_eq!(stored(&kernel), [Op::Constant(2)]);
}

#[test]
fn only_loads_within_a_constant_table_are_folded() {
    let table = "TypePointer %constants 0 %ints; TypePointer %constant 0 %int
        ConstantComposite %ints %values %4 %3 %2 %1; Variable %constants %table 0 %values";
    let read = |index| {
        lift(table, &format!("AccessChain %constant %at %table {index}; Load %int %value %at; Store %out %value"))
    };
    assert_eq!(stored(&read("%1")), [Op::Constant(3)]);
    let beyond = read("%4");
    assert!(matches!(stored(&beyond)[..], [Op::Load { .. }]), "{beyond}");
    assert!(beyond.globals[0].read_only);
    assert_eq!(beyond.globals[0].initial, [4u32, 3, 2, 1].map(u32::to_le_bytes).concat());

    let written = lift(table, "AccessChain %constant %at %table %0; Store %at %n");
    assert!(ops(&written).any(|op| matches!(op, Op::Symbol(Symbol::Global(_)))) && stored(&written).len() == 1);
}

#[test]
fn accesses_without_effect_stay() {
    let kernel =
        lift("ConstantNull %global %null", "Load %int %unused %null; Store %out %1; Store %out %2; Store %null %3");
    assert_eq!(stored(&kernel), [Op::Constant(1), Op::Constant(2), Op::Constant(3)]);
    // The other is that of the argument.
    assert_eq!(ops(&kernel).filter(|op| matches!(op, Op::Load { .. })).count(), 2, "{kernel}");
}

#[test]
fn what_precedes_unreachable_stays() {
    let kernel = lift(
        r#"Decorate %fail 41 "__assert_fail" 1; TypeFunction %failing %void %global %global %int %global
        Function %void %fail 0 %failing; FunctionEnd"#,
        "IEqual %bool %zero %n %0; BranchConditional %zero %bad %good
        Label %bad; Store %out %1; FunctionCall %void %call %fail %out %out %n %out; Unreachable; Label %good",
    );
    assert_eq!(stored(&kernel), [Op::Constant(1)]);
    assert!(ops(&kernel).any(|op| matches!(op, Op::Probe(probe, _) if probe.aborts)));
}

#[test]
fn a_shift_by_the_width_is_kept_with_its_mark() {
    let kernel = lift("Constant %int %33 33", "ShiftLeftLogical %int %shifted %3 %33; Store %out %shifted");
    assert!(matches!(stored(&kernel)[..], [Op::Binary(ir::Binary::Shl, ..)]));
    assert!(ops(&kernel).any(|op| matches!(op, Op::Probe(probe, _) if probe.rule == "shift")));
}

#[test]
fn variables_that_a_pointer_chooses_among_leave_memory_if_all_are_large_enough() {
    let choose = |index: &str| {
        let code = format!(
            "Variable %private %x 7 %1; Variable %private %y 7 %2; Variable %private_ints %row 7; AccessChain %private %z %row {index}
            IEqual %bool %zero %n %0; BranchConditional %zero %then %join; Label %then; Branch %join
            Label %join; Phi %private %first %x %start %y %then; SLessThan %bool %less %n %3; Select %private %second %less %first %z
            Store %second %n; Load %int %value %first; Store %out %value"
        );
        lift("", &code).functions[0].frame.len()
    };
    assert_eq!(choose("%3"), 0);
    assert_ne!(choose("%4"), 0);
}

#[test]
fn a_boolean_leaves_memory_and_a_scalar_that_stays_is_declared() {
    let flag = lift(
        "TypePointer %flag 7 %bool",
        "Variable %flag %x 7; IEqual %bool %zero %n %0; Store %x %zero; Load %bool %y %x; Select %int %z %y %1 %2; Store %out %z",
    );
    assert!(flag.functions[0].frame.is_empty(), "{flag}");
    let indexed =
        lift("", "Variable %private %x 7; PtrAccessChain %private %at %x %n; Load %int %y %at; Store %out %y");
    assert!(ops(&indexed).any(|op| matches!(op, Op::Declare(_))) && stored(&indexed).len() == 1, "{indexed}");
}
