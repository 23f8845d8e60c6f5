//! Turns a call through a pointer into a choice among direct calls, so that lanes can go to different functions.

use checks::rules::calls;
use ir::{BlockId, Builder, Callee, Compare, Function, FunctionId, Instruction, Op, Phi, Terminator, Type, Value};

struct Callable {
    id: FunctionId,
    address: u32,
    parameters: Vec<Type>,
    returns: Vec<Type>,
}

impl Callable {
    fn list(functions: &[Function]) -> Vec<Callable> {
        let describe = |(function, id): (&Function, u32)| Callable {
            id: FunctionId(id),
            address: function.address,
            parameters: function.parameters.iter().map(|value| function.type_of(*value)).collect(),
            returns: function.returns.clone(),
        };
        functions.iter().zip(0..).skip(1).map(describe).collect()
    }
}

pub fn make_direct(functions: &mut [Function]) {
    let callable = Callable::list(functions);
    functions.iter_mut().for_each(|function| make_direct_in(function, &callable));
}

fn make_direct_in(function: &mut Function, callable: &[Callable]) {
    let mut block = BlockId(0);
    while block.index() < function.blocks.len() {
        let indirect = |instruction: &Instruction| matches!(instruction.op, Op::Call(Callee::Indirect(_), _));
        if let Some(position) = function[block].instructions.iter().position(indirect) {
            let rest = split_after(function, block, position);
            let call = function[block].instructions.remove(position);
            dispatch(&mut Builder { function, block, location: call.location }, &call, rest, callable);
        }
        block.0 += 1;
    }
}

fn split_after(function: &mut Function, block: BlockId, position: usize) -> BlockId {
    let rest = function.new_block();
    function[rest].instructions = function[block].instructions.split_off(position + 1);
    function[rest].terminator = std::mem::take(&mut function[block].terminator);
    function[rest].location = function[block].location;
    for successor in function[rest].terminator.successors() {
        let incoming = function[successor].phis.iter_mut().flat_map(|phi| &mut phi.incoming);
        incoming.filter(|(from, _)| *from == block).for_each(|(from, _)| *from = rest);
    }
    rest
}

fn dispatch(builder: &mut Builder, call: &Instruction, rest: BlockId, callable: &[Callable]) {
    let Op::Call(Callee::Indirect(target), arguments) = &call.op else { return };
    let types = |values: &[Value]| -> Vec<Type> { values.iter().map(|value| builder.type_of(*value)).collect() };
    let (parameters, returns) = (types(arguments), types(&call.results));
    builder.function[rest].phis =
        call.results.iter().map(|result| Phi { result: *result, incoming: Vec::new() }).collect();
    let finish = |builder: &mut Builder, results: &[Value]| {
        builder.function[builder.block].terminator = Terminator::Jump(rest);
        for (phi, result) in builder.function[rest].phis.iter_mut().zip(results) {
            phi.incoming.push((builder.block, *result));
        }
    };
    for callee in callable.iter().filter(|callee| callee.parameters == parameters && callee.returns == returns) {
        let condition = builder.compare_with(Compare::Eq, *target, callee.address.into());
        let (then, otherwise) = (builder.function.new_block(), builder.function.new_block());
        builder.function[builder.block].terminator = Terminator::Branch { condition, then, otherwise };
        builder.function[builder.block].location = builder.location;
        builder.block = then;
        let results = builder.values(Op::Call(Callee::Direct(callee.id), arguments.clone()), returns.clone());
        finish(builder, &results);
        builder.block = otherwise;
    }
    for (rule, test) in [(calls::NULL, Compare::Eq), (calls::WILD, Compare::Ne)] {
        let condition = builder.compare_with(test, *target, 0);
        rule.probe(builder, condition, &[]);
    }
    let zeros: Vec<Value> = returns.iter().map(|ty| builder.constant(*ty, 0)).collect();
    finish(builder, &zeros);
}
