//! Builds code, runs it in this process, and gets it wrong.

use gpugrind_llvm::{Effort, Machine, Module, host_processor, isolated, load};
use ir::Type;

const STACK: usize = 8 << 20;

fn host() -> Machine {
    let (processor, features) = host_processor();
    Machine::x86(&processor, &features, Effort::Default).unwrap()
}

/// Defines `name(n)` as the sum of the squares below `n`, which is not zero.
fn sum_of_squares(name: &str) -> Module {
    let module = Module::default();
    let long = module.number(Type::I64);
    let function = module.declare(name, long, &[long], &[]);
    let (b, end) = (module.define(function), function.parameters().next().unwrap());
    let ([index, sum], [body, done]) = ([(); 2].map(|()| b.variable(long)), [(); 2].map(|()| b.new_block()));
    b.set(index, 0);
    b.set(sum, 0);
    b.jump(body);
    b.begin(body);
    b.set(sum, b.add(b.get(sum), b.mul(b.get(index), b.get(index))));
    b.set(index, b.add(b.get(index), 1));
    b.branch(b.ult(b.get(index), end), body, done);
    b.begin(done);
    b.ret(Some(b.get(sum)));
    module
}

fn run(name: &str, argument: u64) -> u64 {
    let mut module = sum_of_squares(name);
    module.verify().unwrap();
    host().optimise(&mut module, "mem2reg").unwrap();
    let object = host().object(module).unwrap();
    // SAFETY: the object is the host machine's, and each name is given to one function.
    let address = unsafe { load(&object, name, std::iter::empty(), false) }.unwrap();
    // SAFETY: the function was built with this type, and stays loaded.
    let function = unsafe { std::mem::transmute::<usize, extern "C" fn(u64) -> u64>(address) };
    function(argument)
}

#[test]
fn built_code_runs() {
    assert_eq!(run("squares", 10), 285);
}

#[test]
fn an_instruction_that_does_not_fit_is_the_modules_error() {
    let module = Module::default();
    let b = module.define(module.declare("wrong", module.void_type(), &[], &[]));
    let sum = b.add(b.i32(1), b.i64(2));
    b.fneg(sum);
    b.ret(None);
    assert!(sum.is_poison());
    assert_eq!(
        module.verify().unwrap_err().to_string(),
        "the operands (i32, i64) do not suit their instruction, BinOp"
    );
}

#[test]
fn compiling_goes_on_after_a_fatal_error() {
    let for_another_processor = || {
        let module = Module::default();
        let word = module.number(Type::I32);
        let b = module.define(module.declare("thread", word, &[], &[]));
        b.ret(Some(b.intrinsic("nvvm.read.ptx.sreg.tid.x", &[], word, &[])));
        host().object(module)
    };
    let error = isolated(STACK, for_another_processor).unwrap().unwrap_err().to_string();
    assert!(error.starts_with("LLVM failed: Cannot select"), "{error}");
    assert_eq!(isolated(STACK, || run("later", 4)).unwrap().unwrap(), 14);
}
