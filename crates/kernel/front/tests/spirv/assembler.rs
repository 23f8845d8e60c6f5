//! Assembles SPIR-V. Each line or part between semicolons is an instruction, with its operands in the binary's order.

use std::collections::HashMap;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;
use std::sync::LazyLock;

use gpugrind_front::{Error, Module, Program};
use ir::{Kernel, Op};

/// Types and constants that most tests need. Its kernel, `%main`, takes a pointer and an integer.
const PRELUDE: &str = r#"
    Capability 6; Capability 6146; ExtInstImport %cl "OpenCL.std"; ExtInstImport %debug "NonSemantic.Shader.DebugInfo.200"
    MemoryModel 2 2
    TypeVoid %void; TypeBool %bool; TypeInt %char 8 0; TypeInt %int 32 0; TypeInt %long 64 0; TypeFloat %float 32
    Constant %int %0 0; Constant %int %1 1; Constant %int %2 2; Constant %int %3 3; Constant %int %4 4
    TypeArray %ints %int %4; TypeVector %float3 %float 3
    TypePointer %global 5 %int; TypePointer %private 7 %int; TypePointer %private_ints 7 %ints
    TypeFunction %signature %void %global %int
"#;

static OPCODES: LazyLock<HashMap<String, u32>> =
    LazyLock::new(|| (0..7000).filter_map(|code| Some((format!("{:?}", spirv::Op::from_u32(code)?), code))).collect());

pub fn assemble(text: &str) -> Vec<u8> {
    let mut ids = HashMap::new();
    let mut words = vec![0x0723_0203, 0x0001_0400, 0, 0, 0];
    for line in [PRELUDE, text].into_iter().flat_map(|text| text.split(['\n', ';'])) {
        let mut tokens = line.split_whitespace();
        let Some(name) = tokens.next() else { continue };
        let start = words.len();
        words.push(name.parse().unwrap_or_else(|_| OPCODES[name]));
        for token in tokens {
            if token.starts_with('%') {
                let next = ids.len() as u32 + 1;
                words.push(*ids.entry(token).or_insert(next));
            } else if let Some(text) = token.strip_prefix('"') {
                let bytes = [text.trim_end_matches('"').as_bytes(), &[0; 4]].concat();
                words.extend(bytes.as_chunks().0.iter().map(|word| u32::from_le_bytes(*word)));
            } else {
                words.push(token.parse().unwrap());
            }
        }
        words[start] |= ((words.len() - start) as u32) << 16;
    }
    words[3] = ids.len() as u32 + 1;
    let bytes = Vec::from_iter(words.iter().flat_map(|word| word.to_le_bytes()));
    // They are the fuzzer's seeds.
    if let Some(folder) = std::env::var_os("GPUGRIND_FUZZ_SEEDS") {
        let name = BuildHasherDefault::<DefaultHasher>::default().hash_one(&bytes);
        std::fs::write(Path::new(&folder).join(format!("spirv/{name:x}")), &bytes).unwrap();
    }
    bytes
}

/// A kernel `main(global int *%out, int %n)`.
pub fn source(declarations: &str, code: &str) -> String {
    format!(
        r#"EntryPoint 6 %main "main"; {declarations}
        Function %void %main 0 %signature; FunctionParameter %global %out; FunctionParameter %int %n
        Label %start; {code}; Return; FunctionEnd"#
    )
}

pub fn module(bytes: Vec<u8>) -> Module {
    Module { bytes: bytes.into(), specializations: Vec::new() }
}

pub fn try_lift(text: &str) -> Result<Kernel, Error> {
    Program::from_spirv(vec![module(assemble(text))])?.kernel("main")
}

pub fn lift(declarations: &str, code: &str) -> Kernel {
    try_lift(&source(declarations, code)).unwrap()
}

pub fn ops(kernel: &Kernel) -> impl Iterator<Item = &Op> {
    kernel.functions.iter().flat_map(|function| function.instructions()).map(|instruction| &instruction.op)
}

/// What gives the values that the entry stores.
pub fn stored(kernel: &Kernel) -> Vec<Op> {
    let entry = &kernel.functions[0];
    let values =
        entry.instructions().flat_map(|it| if let Op::Store { values, .. } = &it.op { &values[..] } else { &[] });
    values.map(|value| entry.instructions().find(|it| it.results.contains(value)).unwrap().op.clone()).collect()
}
