//! Reads the map of a SPIR-V module. What is malformed has no points.

use std::cell::LazyCell;
use std::sync::Arc;

use protocol::coverage::{Point, Subject};
use rustc_hash::{FxHashMap, FxHashSet};
use spirv::debug::{Note, Position};
use spirv::{Id, Instruction, Module, Op};

use crate::{Frame, Map, Marks, Outline, is_counted, line_of};

const MOST_INLINING: usize = 512;

/// A position with its scope and its inlined call.
type Place = (Position, Option<(Id, Option<Id>)>);

impl Map {
    /// Adds all functions of a module, and gives the marks of their blocks by label.
    pub fn add_spirv(&mut self, module: &Module) -> FxHashMap<Id, Marks> {
        let (files, functions) = Default::default();
        let (mut reader, mut marks) = (Reader { module, files, functions }, FxHashMap::default());
        for function in &module.functions {
            let (labels, blocks): (Vec<Id>, Vec<Outline<Place>>) = reader.outline(*function).into_iter().unzip();
            let own = labels.into_iter().zip(self.add(&blocks, |place| reader.frames(place)));
            marks.extend(own.filter(|(_, marks)| marks.start.is_some()));
        }
        marks
    }
}

/// Optimisers move these far, and leave them their lines.
fn only_makes_an_address(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        AccessChain | InBoundsAccessChain | PtrAccessChain | InBoundsPtrAccessChain | Bitcast | PtrCastToGeneric
    )
}

fn has_effect(instruction: Instruction) -> bool {
    use Op::*;
    let is_atomic = |op: Op| (AtomicLoad as u32..=AtomicXor as u32).contains(&(op as u32));
    instruction.op().is_some_and(|op| {
        is_atomic(op) || matches!(op, Store | CopyMemory | CopyMemorySized | FunctionCall | ControlBarrier)
    })
}

struct Reader<'m> {
    module: &'m Module,
    /// The paths of those that are counted.
    files: FxHashMap<Id, Option<Arc<str>>>,
    /// By their records. There is none for the kernel that a compiler has put around the user's function.
    functions: FxHashMap<Id, Option<Option<Point>>>,
}

impl Reader<'_> {
    fn outline(&mut self, function: Id) -> Vec<(Id, Outline<Place>)> {
        let (module, mut blocks) = (self.module, Vec::<(Id, Outline<Place>)>::new());
        let body = module.body(function);
        let has_scopes = body.clone().any(|it| matches!(module.note(it), Some(Note::Scope { .. })));
        let wide_values = LazyCell::new(|| wide_values(module, function));
        let (mut position, mut scope) = (None, None);
        for instruction in body {
            match (module.note(instruction), instruction.op(), blocks.last_mut()) {
                (Some(Note::Line(line)), ..) => position = Some(line),
                (Some(Note::NoLine), ..) => position = None,
                (Some(Note::Scope { scope: own, inlined_at }), ..) => scope = Some((own, inlined_at)),
                (Some(Note::NoScope), ..) => scope = None,
                (_, Some(Op::Label), _) => {
                    blocks.push((instruction.get(0).unwrap_or(0), Outline::default()));
                    (position, scope) = (None, None);
                }
                (Some(Note::Variable { .. }), ..) | (_, Some(Op::Phi | Op::Variable), _) | (.., None) => {}
                (_, Some(op), _) if only_makes_an_address(op) => {}
                (.., Some((_, block))) => {
                    let place = position.filter(|_| scope.is_some() || !has_scopes).map(|position| (position, scope));
                    let may_count =
                        |place: &Place| scope.is_some_and(|it| it.1.is_some()) || self.file(place.0.file).is_some();
                    let place = place.filter(may_count);
                    match targets(instruction, |selector| wide_values.contains(&selector)) {
                        Some(all) => (block.exit, block.successors) = (place, FxHashSet::from_iter(all).len()),
                        None => {
                            let places = if has_effect(instruction) { &mut block.code } else { &mut block.movable };
                            places.extend(place.filter(|place| places.last() != Some(place)));
                        }
                    }
                }
            }
        }
        blocks
    }

    fn frames(&mut self, (position, scope): Place) -> Vec<Frame> {
        let (module, innermost) = (self.module, scope.and_then(|(_, call)| self.module.inlined_at(call?)));
        let mut frames = Vec::from_iter(self.frame(position, scope.map(|it| it.0), false));
        for call in std::iter::successors(innermost, |call| module.inlined_at(call.outer?)).take(MOST_INLINING) {
            let position =
                module.scope(call.scope).map(|it| Position { file: it.file, line: call.line, column: call.column });
            frames.extend(position.and_then(|position| self.frame(position, Some(call.scope), true)));
        }
        frames
    }

    fn frame(&mut self, Position { file, line, column }: Position, scope: Option<Id>, is_call: bool) -> Option<Frame> {
        let line = line_of(self.file(file)?, line)?;
        let function = match scope.and_then(|scope| self.module.scope(scope)) {
            Some(scope) => self.function(scope.function)?,
            None => None,
        };
        // A region of OpenMP has code at the declarations of the host's variables.
        let is_outside = function.as_ref().is_some_and(|start| start.file == line.file && start.line > line.line);
        (!is_outside).then_some(Frame { line, column, function, is_call })
    }

    fn file(&mut self, id: Id) -> Option<Arc<str>> {
        let read = || self.module.path(id).filter(|path| is_counted(path)).map(Arc::from);
        self.files.entry(id).or_insert_with(read).clone()
    }

    fn function(&mut self, id: Id) -> Option<Option<Point>> {
        if let Some(known) = self.functions.get(&id) {
            return known.clone();
        }
        let (name, Position { file, line, .. }) = self.module.subprogram(id).unwrap_or_default();
        let point = (!quirks::dpcpp::is_kernel(&name)).then(|| {
            let subject = Subject::Function(self.module.symbol_of_subprogram(id).unwrap_or(name).into());
            Some(Point { subject, ..line_of(self.file(file)?, line)? })
        });
        self.functions.insert(id, point.clone());
        point
    }
}

/// Where a terminator can lead. There are none for another instruction.
fn targets(instruction: Instruction, is_wide: impl FnOnce(Id) -> bool) -> Option<Vec<Id>> {
    Some(match instruction.op()? {
        Op::Branch => instruction.rest(0).to_vec(),
        Op::BranchConditional => instruction.rest(1).iter().take(2).copied().collect(),
        Op::Switch => {
            let words_of_case = 2 + usize::from(is_wide(instruction.get(0)?));
            instruction.rest(1).iter().step_by(words_of_case).copied().collect()
        }
        Op::Return | Op::ReturnValue | Op::Unreachable => Vec::new(),
        _ => return None,
    })
}

/// A function's integers of more than 32 bits, whose cases in a switch take two words.
fn wide_values(module: &Module, function: Id) -> FxHashSet<Id> {
    let is_wide = |ty: Id| module.find(ty).is_some_and(|ty| ty.is(Op::TypeInt) && ty.get(1) > Some(32));
    let selectors = module.body(function).filter(|it| it.is(Op::Switch)).filter_map(|it| module.find(it.get(0)?));
    module
        .body(function)
        .chain(selectors)
        .filter(|it| it.get(0).is_some_and(is_wide))
        .filter_map(|it| it.get(1))
        .collect()
}
