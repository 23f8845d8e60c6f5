//! Reads the points of coverage from a function as clang has made it, which has nothing inlined.

use std::sync::Arc;

use coverage::{Frame, Map, Marks, Outline, is_counted, line_of};
use llvm::{Block, Location, Node, Opcode};
use protocol::coverage::{Point, Subject};

use super::link::KERNEL_BODY;
use crate::visits::distinct_successors;

/// Adds the blocks of the function that `subprogram` describes, and gives the marks of each.
pub fn add(map: &mut Map, subprogram: Node, blocks: &[Block]) -> Vec<Marks> {
    let file = |scope: Node| scope.path().filter(|path| is_counted(path)).map(Arc::from);
    let function = subprogram.name().and_then(|name| {
        let subject = Subject::Function(name.trim_start_matches(KERNEL_BODY).into());
        Some(Point { subject, ..line_of(file(subprogram)?, subprogram.first_line()?)? })
    });
    let frame = |at: Location| {
        let line = line_of(file(at.scope())?, at.line())?;
        Some(Frame { line, column: at.column(), function: function.clone(), is_call: false })
    };
    map.add(&Vec::from_iter(blocks.iter().copied().map(outline)), |at| Vec::from_iter(frame(at)))
}

fn outline(block: Block) -> Outline<Location> {
    let code = block.instructions().filter(|it| !it.is(Opcode::LLVMPHI) && Some(*it) != block.terminator());
    Outline {
        movable: Vec::new(),
        code: code.filter_map(|instruction| instruction.location()).collect(),
        exit: block.terminator().and_then(|exit| exit.location()),
        successors: distinct_successors(block).len(),
    }
}
