//! Source locations as LLVM's debug metadata, which is well-formed whatever the module says.

use llvm::{DebugInfo, Location, Scope};
use rustc_hash::FxHashMap;
use spirv::debug::{InlinedAt, Note, Position};
use spirv::{Id, Module};

use crate::link::Item;

const MAX_INLINING: usize = 512;

pub struct Metadata<'p> {
    info: DebugInfo<'p>,
    /// Those of inlined functions.
    subprograms: FxHashMap<Item, Scope<'p>>,
    /// By subprogram and file.
    scopes: FxHashMap<(Scope<'p>, Item), Scope<'p>>,
}

impl<'p> Metadata<'p> {
    pub fn new(module: &'p llvm::Module) -> Metadata<'p> {
        let info = DebugInfo::new(module, "gpugrind", "kernel", &[]);
        Metadata { info, subprograms: FxHashMap::default(), scopes: FxHashMap::default() }
    }

    fn subprogram(&mut self, module: &Module, at: Item, (name, position): (String, Position)) -> Scope<'p> {
        let subprogram = self.info.function(&name, &module.path(position.file).unwrap_or_default(), position.line);
        self.scopes.insert((subprogram, at.with(position.file)), subprogram);
        subprogram
    }

    /// The part of a subprogram that is in a file.
    fn scope(&mut self, module: &Module, subprogram: Scope<'p>, file: Item) -> Scope<'p> {
        let new = || self.info.block(subprogram, &module.path(file.id).unwrap_or_default(), 0);
        *self.scopes.entry((subprogram, file)).or_insert_with(new)
    }
}

pub fn outermost_call(module: &Module, call: Option<Id>) -> Option<InlinedAt> {
    std::iter::successors(module.inlined_at(call?), |call| module.inlined_at(call.outer?)).take(MAX_INLINING).last()
}

/// Follows the notes of one function. Code without a position of its own keeps the one before it.
pub struct Cursor<'p> {
    module: &'p Module,
    function: Item,
    pub subprogram: Scope<'p>,
    position: Position,
    scope: Option<(Id, Option<Id>)>,
    current: Option<Location<'p>>,
    calls: FxHashMap<Id, Location<'p>>,
}

impl<'p> Cursor<'p> {
    /// None if the function has no positions.
    pub fn new(metadata: &mut Metadata<'p>, module: &'p Module, function: Item) -> Option<Self> {
        let notes = module.body(function.id).filter_map(|instruction| module.note(instruction));
        let scoped = notes.clone().find_map(|note| {
            let Note::Scope { scope, inlined_at } = note else { return None };
            let outermost = outermost_call(module, inlined_at).map_or(scope, |call| call.scope);
            module.subprogram(module.scope(outermost)?.function)
        });
        let described = scoped.or_else(|| {
            let first =
                notes.clone().find_map(|note| if let Note::Line(position) = note { Some(position) } else { None });
            Some((module.name(function.id).unwrap_or_default(), first?))
        })?;
        let position = described.1;
        let subprogram = metadata.subprogram(module, function, described);
        Some(Cursor { module, function, subprogram, position, scope: None, current: None, calls: FxHashMap::default() })
    }

    pub fn follow(&mut self, note: Note) {
        match note {
            Note::Line(position) => self.position = position,
            Note::Scope { scope, inlined_at } => self.scope = Some((scope, inlined_at)),
            Note::NoLine | Note::NoScope | Note::Variable { .. } => return,
        }
        self.current = None;
    }

    /// The inlined call that the code is in.
    pub fn call(&self) -> Option<Id> {
        self.scope?.1
    }

    /// The position in the function itself, outside all inlined calls.
    pub fn outermost(&self) -> Position {
        let call = self.scope.and_then(|(_, call)| outermost_call(self.module, call));
        call.map_or(self.position, |call| Position { line: call.line, column: call.column, ..self.position })
    }

    pub fn location(&mut self, metadata: &mut Metadata<'p>) -> Location<'p> {
        let node = self.current.unwrap_or_else(|| {
            let (scope, call) = self.scope.unwrap_or_default();
            self.place(metadata, self.position, scope, call, 0)
        });
        *self.current.insert(node)
    }

    /// The outermost location of a chain is always in this function's own subprogram, as LLVM demands.
    fn place(
        &mut self,
        metadata: &mut Metadata<'p>,
        position: Position,
        scope: Id,
        call: Option<Id>,
        depth: usize,
    ) -> Location<'p> {
        let inlined = call.filter(|_| depth < MAX_INLINING).and_then(|call| {
            let callee = self.function.with(self.module.scope(scope)?.function);
            let subprogram = match metadata.subprograms.get(&callee) {
                Some(&known) => known,
                None => metadata.subprogram(self.module, callee, self.module.subprogram(callee.id)?),
            };
            metadata.subprograms.insert(callee, subprogram);
            Some((subprogram, Some(self.call_site(metadata, call, depth)?)))
        });
        let (subprogram, outer) = inlined.unwrap_or((self.subprogram, None));
        let scope = metadata.scope(self.module, subprogram, self.function.with(position.file));
        metadata.info.location(scope, position.line, position.column, outer)
    }

    fn call_site(&mut self, metadata: &mut Metadata<'p>, id: Id, depth: usize) -> Option<Location<'p>> {
        if let Some(&known) = self.calls.get(&id) {
            return Some(known);
        }
        let call = self.module.inlined_at(id)?;
        let position = Position { file: self.module.scope(call.scope)?.file, line: call.line, column: call.column };
        let node = self.place(metadata, position, call.scope, call.outer, depth + 1);
        self.calls.insert(id, node);
        Some(node)
    }
}
