//! A bad module is an error that names its cause, and never a crash.

use gpugrind_front::{Error, Program};

use crate::assembler::{assemble, module, source, try_lift};

fn lift_all(bytes: Vec<u8>) -> Result<(), Error> {
    let program = Program::from_spirv(vec![module(bytes)])?;
    program.missing_imports();
    program.global("table");
    program.kernel_names().iter().try_for_each(|name| program.kernel(name).map(drop))
}

fn log(declarations: &str, code: &str) -> String {
    try_lift(&source(declarations, code)).unwrap_err().to_string()
}

/// Has something of every subject.
fn varied() -> String {
    source(
        r#"Decorate %ids 11 28; Decorate %table 41 "table" 0; Decorate %narrow 39 1; Decorate %size 1 0
        SpecConstant %int %size 4; TypeVector %long3 %long 3; TypePointer %input 1 %long3; Variable %input %ids 1
        TypeStruct %pair %char %ints; TypePointer %pairs 5 %pair; ConstantNull %char %nul; ConstantComposite %ints %row %1 %2 %3 %size
        ConstantComposite %pair %both %nul %row; Variable %pairs %table 5 %both; SpecConstantOp %global %cell 70 %table %0 %1 %2
        TypePointer %private_pair 7 %pair; TypeVector %ballot %int 4; Constant %long %bytes 20; TypePointer %floats 5 %float"#,
        "Variable %private_pair %copy 7; CopyMemorySized %copy %table %bytes 2 4; Load %long3 %id %ids; CompositeExtract %long %x %id 0
        AccessChain %private %at %copy %1 %x; Load %int %seed %at; Branch %loop
        Label %loop; Phi %int %i %seed %start %next %latch; ConvertSToF %float %real %i; CompositeConstruct %float3 %v %real %real %real
        ExtInst %float3 %unit %cl 107 %v; VectorShuffle %float3 %mixed %unit %v 0 4 2; Dot %float %dot %mixed %v
        ExtInst %float %fraction %cl 31 %dot %at; ConvertFToS %int %narrow %fraction; ExtInst %int %sat %cl 155 %narrow %i %n
        Bitcast %floats %sink %out; ExtInst %void %written %cl 172 %mixed %x %sink; AtomicIAdd %int %old %cell %1 %0 %sat
        GroupIAdd %int %sum %2 1 %old; ControlBarrier %2 %2 %4; UDiv %int %share %sum %n; SLessThan %bool %less %share %size
        GroupNonUniformBallot %ballot %votes %3 %less; VectorExtractDynamic %int %vote %votes %i
        SubgroupShuffleDownINTEL %int %moved %vote %old %1; Switch %moved %latch 1 %end 2 %end
        Label %latch; ShiftLeftLogical %int %next %i %x; Select %int %chosen %less %next %moved; Store %out %chosen; Branch %loop
        Label %end; Load %pair %whole %copy; CompositeInsert %pair %changed %n %whole 1 2; Store %table %changed",
    )
}

#[test]
fn errors_name_their_cause() {
    assert!(log("", "4321 %1").starts_with("the unknown instruction 4321 at byte "));
    assert!(log("", "Transpose %int %x %n").starts_with("OpTranspose at byte "));
    assert_eq!(log("", "ExtInst %int %x %cl 999 %n"), "the OpenCL.std instruction 999 is not supported");
    assert!(log("", "Store %out %nowhere").ends_with("is used, but no known instruction defines it"));
    assert!(log("", "Store %out").ends_with("has too few operands"));
    assert!(log("", "FAdd %int %x %n %n").contains("may be valid: the operands (i32, i32) do not suit"));
    assert!(log("", "ExtInst %int %x %cl 57 %n; Store %out %x").contains("wrong types"));
}

#[test]
fn only_a_module_that_is_surely_wrong_is_invalid() {
    let is_gap = |declarations: &str, code: &str| match try_lift(&source(declarations, code)).unwrap_err() {
        Error::Unsupported(_) => true,
        Error::Invalid(_) => false,
        Error::Internal(log) => panic!("{log}"),
    };
    assert!(!is_gap("", "Store %out %nowhere"));
    assert!(!is_gap("", "Store %out"));
    assert!(is_gap("4321 %int %new", "Store %out %new"));
    // Only our translation of these is seen to be wrong, by LLVM and by the verifier of `ir`.
    assert!(is_gap("", "FAdd %int %x %n %n"));
    assert!(is_gap("", "ExtInst %int %x %cl 57 %n; Store %out %x"));
    assert!(is_gap("MemoryModel 1 2", ""));
    let vector = |count: u32| is_gap(&format!("TypeVector %t %int {count}; TypePointer %p 7 %t"), "Variable %p %x 7");
    assert!(!vector(0) && vector(5000));
    let aligned = |bytes: u32| is_gap(&format!("Decorate %x 44 {bytes}"), "Variable %private %x 7");
    assert!(!aligned(3) && aligned(1 << 20));
    let import = |name: &str| {
        format!(r#"Decorate %f 41 "{name}" 1; TypeFunction %plain %void; Function %void %f 0 %plain; FunctionEnd"#)
    };
    assert!(!is_gap(&import("helper"), "FunctionCall %void %call %f"));
    assert!(is_gap(&import("__devicelib_new"), "FunctionCall %void %call %f"));
}

#[test]
fn a_fault_fails_only_the_kernel_that_reaches_it() {
    let other =
        r#"EntryPoint 6 %other "other"; Function %void %other 0 %signature; Label %head; 4321; Return; FunctionEnd"#;
    let program = Program::from_spirv(vec![module(assemble(&source(other, "")))]).unwrap();
    assert!(program.kernel("main").is_ok());
    assert!(matches!(program.kernel("other"), Err(Error::Unsupported(_))));
}

#[test]
fn nesting_and_sizes_are_limited() {
    let chain = |count: usize, link: &dyn Fn(usize, usize) -> String| {
        (1..count).map(|n| link(n, n - 1) + ";").collect::<String>()
    };
    let variable = |ty: &str, types: String| log(&format!("{types} TypePointer %p 7 {ty}"), "Variable %p %x 7");
    assert!(variable("%t", "TypeStruct %t %t;".into()).contains("nested"));
    let nested = chain(5000, &|n, inner| format!("TypeStruct %t{n} %t{inner}"));
    assert!(variable("%t4999", format!("TypeStruct %t0 %int; {nested}")).contains("nested"));
    let doubling = chain(100, &|n, inner| format!("TypeStruct %t{n} %t{inner} %t{inner}"));
    assert!(variable("%t99", format!("TypeStruct %t0; {doubling}")).contains("more than"));
    assert!(log("SpecConstantOp %int %c 128 %c %c", "Store %out %c").contains("nested"));

    let function = |n, code: &str| format!("Function %void %f{n} 0 %plain; Label %l{n}; {code}; Return; FunctionEnd;");
    let calls = chain(60, &|n, inner| {
        function(n, &format!("FunctionCall %void %a{n} %f{inner}; FunctionCall %void %b{n} %f{inner}"))
    });
    let functions = format!("TypeFunction %plain %void; {} {calls}", function(0, ""));
    assert!(log(&functions, "FunctionCall %void %call %f59").contains("inlines to more than"));
}

#[test]
fn every_truncation_is_an_error() {
    let bytes = assemble(&varied());
    lift_all(bytes.clone()).unwrap();
    // Before its entry point, a module can end and merely be empty.
    for length in assemble("").len() + 1..bytes.len() {
        let log = lift_all(bytes[..length].to_vec()).unwrap_err().to_string();
        assert!(log.contains("at byte"), "{length}: {log}");
    }
}

#[test]
fn mutations_do_not_crash() {
    let rounds = std::env::var("MUTATIONS").map_or(3000, |rounds| rounds.parse().unwrap());
    let mut state = 1u64;
    let mut random = |below: usize| {
        state = state.wrapping_mul(6364136223846793005).wrapping_add(1442695040888963407);
        (state >> 33) as usize % below
    };
    let originals = [varied(), crate::interface::with_locations()].map(|text| assemble(&text));
    let mut survivors = 0;
    for round in 0..rounds {
        let mut bytes = originals[usize::from(round % 4 == 0)].clone();
        for _ in 0..=random(2) {
            let words = bytes.as_chunks_mut::<4>().0;
            let at = 5 + random(words.len() - 5);
            let old = u32::from_le_bytes(words[at]);
            let new = match random(4) {
                0 => old ^ 1 << random(32),
                1 => old & !0xFFFF | random(370) as u32,
                _ => old & !0xFFFF | random(80) as u32,
            };
            words[at] = new.to_le_bytes();
        }
        survivors += usize::from(lift_all(bytes).is_ok());
    }
    assert!(survivors > rounds / 50 && survivors < rounds / 2, "{survivors} of {rounds} modules were accepted");
}
