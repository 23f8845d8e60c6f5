//! Arguments, linking, locations and the form of accesses.

use gpugrind_front::{Module, Program};
use ir::{Callee, Op, ParameterKind, Type};

use crate::assembler::{assemble, lift, module, ops, source, stored, try_lift};

fn with_struct_argument(code: &str) -> ir::Kernel {
    let text = format!(
        r#"EntryPoint 6 %main "main"; ExecutionMode %main 17 8 4 1; ExecutionMode %main 35 16; Decorate %view 38 2
        TypeStruct %View %global %ints; TypePointer %by_value 7 %View; TypePointer %local 4 %int; TypePointer %member 7 %global
        TypeFunction %takes %void %char %by_value %local %int
        Function %void %main 0 %takes; FunctionParameter %char %flag; FunctionParameter %by_value %view
        FunctionParameter %local %tile; FunctionParameter %int %n
        Label %start; AccessChain %private %at %view %1 %n; AccessChain %member %field %view %0; Load %global %out %field
        {code}; Return; FunctionEnd"#
    );
    try_lift(&text).unwrap()
}

#[test]
fn a_struct_argument_is_copied_only_if_it_is_written() {
    let kernel = with_struct_argument("Load %int %value %at; Store %out %value");
    assert!(kernel.functions[0].frame.is_empty(), "{kernel}");
    let layout: Vec<_> = kernel.parameters.iter().map(|it| (it.kind, it.offset, it.size)).collect();
    use ParameterKind::{Local, Value};
    assert_eq!(layout, [(Value, 0, 1), (Value, 8, 24), (Local, 32, 8), (Value, 40, 4)]);
    assert_eq!(
        (kernel.argument_bytes, kernel.required_group_size, kernel.required_sub_group_size),
        (48, Some([8, 4, 1]), Some(16))
    );

    assert_eq!(with_struct_argument("Store %at %n; Store %out %n").functions[0].frame.len(), 1);
}

#[test]
fn accesses_keep_their_extent_and_alignment() {
    let kernel = lift(
        "TypePointer %vectors 5 %float3; TypeInt %odd 24 0; TypePointer %odds 5 %odd",
        "Bitcast %vectors %vector %out; Load %float3 %xyz %vector 2 4; Store %vector %xyz
        Bitcast %odds %bytes %out; UConvert %odd %low %n; Store %bytes %low 2 1",
    );
    let entry = &kernel.functions[0];
    let stores = ops(&kernel).filter_map(|op| match op {
        Op::Store { values, align, .. } => Some((values.len(), entry.type_of(values[0]), *align)),
        _ => None,
    });
    assert_eq!(stores.collect::<Vec<_>>(), [(3, Type::F32, 16), (3, Type::I8, 1)]);
    assert!(entry.instructions().any(|it| matches!(it.op, Op::Load { align: 4, .. }) && it.results.len() == 3));
}

#[test]
fn specialisation_constants_reach_code_and_types() {
    let bytes = assemble(&source(
        "Decorate %count 1 7; SpecConstant %int %count 2; SpecConstantOp %int %twice 132 %count %2
        TypeArray %row %int %twice; TypePointer %local_row 4 %row; TypePointer %local 4 %int; Variable %local_row %tile 4",
        "AccessChain %local %at %tile %n; Store %at %twice",
    ));
    for (specializations, twice) in [(vec![], 4), (vec![(7, 10)], 20)] {
        let kernel = Program::from_spirv(vec![Module { specializations, ..module(bytes.clone()) }])
            .unwrap()
            .kernel("main")
            .unwrap();
        assert_eq!((stored(&kernel), kernel.variables[0].size), (vec![Op::Constant(twice)], twice as u64 * 4));
    }
}

#[test]
fn modules_are_linked_by_name() {
    let head = "TypeFunction %getter %int; Function %int %get 0 %getter";
    let user = module(assemble(&source(
        &format!(
            r#"Decorate %get 41 "get" 1; Decorate %idle 41 "idle" 1; {head}; FunctionEnd; Function %int %idle 0 %getter; FunctionEnd"#
        ),
        "FunctionCall %int %value %get; Store %out %value",
    )));
    let library =
        module(assemble(&format!(r#"Decorate %get 41 "get" 0; {head}; Label %start; ReturnValue %3; FunctionEnd"#)));

    let alone = Program::from_spirv(vec![user.clone()]).unwrap();
    assert_eq!(alone.missing_imports(), ["get"]);
    assert_eq!(alone.kernel("main").unwrap_err().to_string(), "get is imported, but no module defines it");
    let linked = Program::from_spirv(vec![library, user]).unwrap();
    assert!(linked.missing_imports().is_empty());
    assert_eq!(stored(&linked.kernel("main").unwrap()), [Op::Constant(3)]);
}

#[test]
fn a_global_comes_with_what_it_points_to() {
    let text = source(
        r#"Decorate %pointer 6147 3 "for_host"; TypePointer %to_ints 5 %ints; TypePointer %to_pointer 5 %global
        Variable %to_ints %table 5; SpecConstantOp %global %third 70 %table %0 %2; Variable %to_pointer %pointer 5 %third"#,
        "Load %global %at %pointer; Store %at %n",
    );
    let program = Program::from_spirv(vec![module(assemble(&text))]).unwrap();
    let (id, globals) = program.global("for_host").unwrap();
    let pointer = &globals[id.index()];
    let table = pointer.relocations[0].pointee;
    assert_eq!((&pointer.initial[..], globals[table.index()].size), (&8u64.to_le_bytes()[..], 16));
    let keys = |globals: &[ir::Global]| globals.iter().map(|global| global.key.clone()).collect::<Vec<_>>();
    assert_eq!(keys(&program.kernel("main").unwrap().globals), keys(&globals));
    assert!(program.global("other").is_none());
}

#[test]
fn recursion_stays_a_call() {
    let kernel = lift(
        "Function %void %again 0 %signature; FunctionParameter %global %to; FunctionParameter %int %left
        Label %head; Store %to %left; FunctionCall %void %inner %again %to %left; Return; FunctionEnd",
        "FunctionCall %void %outer %again %out %n",
    );
    assert_eq!(kernel.functions.len(), 2);
    assert_eq!(ops(&kernel).filter(|op| matches!(op, Op::Call(Callee::Direct(ir::FunctionId(1)), _))).count(), 2);
}

/// A kernel with debug information, whose store is in a function that it calls, inside one that was inlined there.
pub fn with_locations() -> String {
    source(
        r#"String %path "/src/a.cpp"; String %main_name "kernel"; String %callee_name "callee"; String %inlined_name "inlined"
        ExtInst %void %file %debug 35 %path
        ExtInst %void %main_scope %debug 20 %main_name %0 %file %1 %0 %file %main_name %0 %1
        ExtInst %void %callee_scope %debug 20 %callee_name %0 %file %1 %0 %file %callee_name %0 %1
        ExtInst %void %inlined_scope %debug 20 %inlined_name %0 %file %1 %0 %file %inlined_name %0 %1
        ExtInst %void %block %debug 21 %file %1 %1 %inlined_scope; ExtInst %void %site %debug 25 %3 %1 %callee_scope
        Function %void %callee 0 %signature; FunctionParameter %global %to; FunctionParameter %int %value; Label %head
        ExtInst %void %a %debug 23 %block %site; ExtInst %void %b %debug 103 %file %2 %2 %4 %4
        Store %to %value; Return; FunctionEnd"#,
        "ExtInst %void %c %debug 23 %main_scope; ExtInst %void %d %debug 103 %file %4 %4 %2 %2; FunctionCall %void %call %callee %out %n",
    )
}

fn frames_of_store(kernel: &ir::Kernel) -> Vec<String> {
    let store = kernel.functions[0].instructions().find(|it| matches!(it.op, Op::Store { .. })).unwrap();
    kernel
        .inlining_chain(store.location)
        .map(|at| format!("{} {}:{}:{}", at.function, at.file, at.line, at.column))
        .collect()
}

#[test]
fn locations_keep_both_kinds_of_inlining() {
    let kernel = try_lift(&with_locations()).unwrap();
    assert_eq!(frames_of_store(&kernel), ["inlined /src/a.cpp:2:4", "callee /src/a.cpp:3:1", "kernel /src/a.cpp:4:2"]);
}

#[test]
fn plain_lines_give_locations() {
    let kernel = lift(r#"String %path "b.cl"; Name %main "scale""#, "Line %path 12 7; Store %out %n");
    assert_eq!(frames_of_store(&kernel), ["scale b.cl:12:7"]);
}

#[test]
fn the_built_ins_of_opencl_c_are_supplied_by_their_symbols() {
    let calling = |symbol: &str| {
        let import = format!(
            r#"Decorate %import 41 "{symbol}" 1; TypeFunction %binary %int %int %int; Function %int %import 0 %binary
            FunctionParameter %int %a; FunctionParameter %int %b; FunctionEnd"#
        );
        let text = source(&import, "FunctionCall %int %value %import %n %3; Store %out %value");
        Program::from_spirv(vec![module(assemble(&text))]).unwrap()
    };
    let [signed, unsigned] = ["_Z3maxii", "_Z3maxjj"].map(calling);
    assert!(signed.missing_imports().is_empty());
    assert_ne!(stored(&signed.kernel("main").unwrap()), stored(&unsigned.kernel("main").unwrap()));
    for users in ["max", "_Z3max5MeterS_", "_Z3maxN2my5MeterES0_", "_Z12convert_unitii", "_Z6largerii"] {
        assert_eq!(calling(users).missing_imports(), [users]);
    }
}
