//! Links and lifts units as clang writes them.

use std::sync::Arc;

use gpugrind_front::{CProgram, Error};
use ir::{Kernel, Op};

/// A unit with a kernel `main(global int *%out, int %n)`.
fn unit(code: &str, rest: &str) -> Arc<str> {
    let metadata = "!kernel_arg_addr_space !{i32 1, i32 0} !kernel_arg_access_qual !{!\"none\", !\"none\"}";
    format!("define spir_kernel void @main(ptr addrspace(1) %out, i32 %n) {metadata} {{\n{code}\nret void\n}}\n{rest}")
        .into()
}

fn lift(units: &[Arc<str>]) -> Result<Kernel, Error> {
    CProgram::new(units, false)?.kernel("main")
}

/// What gives each value that is stored, and whether that is promised not to wrap.
fn stored(kernel: &Kernel) -> Vec<(Op, bool)> {
    let entry = &kernel.functions[0];
    let values =
        entry.instructions().flat_map(|it| if let Op::Store { values, .. } = &it.op { &values[..] } else { &[] });
    let definition = |value| entry.instructions().find(|it| it.results.contains(value)).unwrap().op.clone();
    values.map(|value| (definition(value), entry.no_signed_wrap.contains(value))).collect()
}

#[test]
fn no_signed_wrap_is_recorded_and_not_relied_on() {
    let code = "%next = add nsw i32 %n, 1
        store i32 %next, ptr addrspace(1) %out
        %square = mul nuw i32 %n, %n
        store i32 %square, ptr addrspace(1) %out
        %grows = icmp sgt i32 %next, %n
        %chosen = select i1 %grows, i32 1, i32 2
        store i32 %chosen, ptr addrspace(1) %out";
    let stored = stored(&lift(&[unit(code, "")]).unwrap());
    assert!(
        matches!(stored[..], [(Op::Binary(..), true), (Op::Binary(..), false), (Op::Select(..), false)]),
        "{stored:?}"
    );
}

#[test]
fn each_unit_keeps_its_static_functions() {
    let own = |number: u32| format!("define internal i32 @own() {{ ret i32 {number} }}\n");
    let code = "%a = call i32 @own()\n%b = call i32 @other()\nstore i32 %a, ptr addrspace(1) %out\nstore i32 %b, ptr addrspace(1) %out";
    let first = unit(code, &(own(1) + "declare i32 @other()"));
    let second: Arc<str> = (own(2) + "define i32 @other() { %x = call i32 @own()\nret i32 %x }").into();
    assert_eq!(CProgram::new(std::slice::from_ref(&first), false).unwrap().missing_imports(), ["other"]);
    let kernel = lift(&[first.clone(), second.clone()]).unwrap();
    assert_eq!(stored(&kernel), [(Op::Constant(1), false), (Op::Constant(2), false)]);
    assert!(
        matches!(lift(&[first, second.clone(), second]), Err(Error::Invalid(log)) if log.contains("`other` is defined twice"))
    );
}

#[test]
fn an_unknown_instruction_fails_only_the_kernel_that_reaches_it() {
    let program =
        CProgram::new(&[unit("fence seq_cst", "define spir_kernel void @plain() { ret void }")], false).unwrap();
    assert!(program.kernel("plain").is_ok());
    assert!(
        matches!(program.kernel("main"), Err(Error::Unsupported(log)) if log == "`fence seq_cst` is not supported")
    );
}

#[test]
fn what_is_not_clangs_is_an_error() {
    for code in ["nonsense", "%a = add i32 %b, 1\n%b = add i32 %a, 1\n%c = phi i32 [0, %0]"] {
        assert!(
            matches!(lift(&[unit(code, "")]), Err(Error::Unsupported(log)) if log.starts_with("cannot read what clang made"))
        );
    }
}

#[test]
fn an_older_clangs_assembly_loads_with_its_strings_intact() {
    let node = "!0 = !DISubroutineType(cc: DW_CC_LLVM_OpenCLKernel, types: null)";
    let rest = format!("@text = addrspace(2) constant [{} x i8] c\"{node}\"\n{node}\n", node.len());
    let code = "%at = getelementptr i8, ptr addrspace(2) @text, i32 %n
        %byte = load i8, ptr addrspace(2) %at
        store i8 %byte, ptr addrspace(1) %out";
    assert_eq!(lift(&[unit(code, &rest)]).unwrap().globals[0].initial[..], *node.as_bytes());
}

#[test]
fn each_of_many_kernels_gets_its_own_code() {
    let code = |number: usize| format!("call void @put(ptr addrspace(1) %out, i32 {number})");
    let kernels = (0..70).map(|number| unit(&code(number), "").replace("@main", &format!("@k{number}")));
    let put = "define void @put(ptr addrspace(1) %to, i32 %n) {\nstore i32 %n, ptr addrspace(1) %to\nret void\n}\n";
    let program = CProgram::new(&[(String::from_iter(kernels) + put).into()], false).unwrap();
    for number in [69, 0, 8, 9, 63, 64, 69] {
        assert_eq!(stored(&program.kernel(&format!("k{number}")).unwrap()), [(Op::Constant(number), false)]);
    }
}
