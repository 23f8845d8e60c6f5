//! Source locations as LLVM's debug metadata, which is well-formed whatever the module says.

use std::fmt::{Arguments, Write};

use rustc_hash::FxHashMap;
use spirv::debug::{InlinedAt, Note, Position};
use spirv::{Id, Module};

use crate::link::Item;

const MAX_INLINING: usize = 512;

/// The number of a metadata node.
type Node = u32;

#[derive(Default)]
pub struct Metadata {
    text: String,
    nodes: Node,
    files: FxHashMap<Item, Node>,
    /// Those of inlined functions.
    subprograms: FxHashMap<Item, Node>,
    /// By subprogram and file.
    scopes: FxHashMap<(Node, Node), Node>,
}

fn escape(text: &str) -> String {
    let plain = |byte: u8| byte == b' ' || (byte.is_ascii_graphic() && byte != b'"' && byte != b'\\');
    text.bytes().fold(String::new(), |mut escaped, byte| {
        let _ = if plain(byte) { escaped.write_char(byte.into()) } else { write!(escaped, "\\{byte:02X}") };
        escaped
    })
}

impl Metadata {
    fn node(&mut self, content: Arguments) -> Node {
        self.nodes += 1;
        let _ = writeln!(self.text, "!{} = {content}", self.nodes);
        self.nodes
    }

    pub fn finish(self) -> String {
        self.text
            + "!0 = distinct !DICompileUnit(language: DW_LANG_C_plus_plus, emissionKind: LineTablesOnly, \
               file: !DIFile(filename: \"kernel\", directory: \"\"))\n!llvm.dbg.cu = !{!0}\n"
    }

    fn file(&mut self, module: &Module, file: Item) -> Node {
        self.files.get(&file).copied().unwrap_or_else(|| {
            let path = escape(&module.path(file.id).unwrap_or_default());
            let node = self.node(format_args!("!DIFile(filename: \"{path}\", directory: \"\")"));
            self.files.insert(file, node);
            node
        })
    }

    fn subprogram(&mut self, module: &Module, at: Item, (name, position): (String, Position)) -> Node {
        let (name, file, line) = (escape(&name), self.file(module, at.with(position.file)), position.line);
        let node = self.node(format_args!(
            "distinct !DISubprogram(name: \"{name}\", file: !{file}, line: {line}, \
             type: !DISubroutineType(types: !{{}}), spFlags: DISPFlagDefinition, unit: !0)"
        ));
        self.scopes.insert((node, file), node);
        node
    }

    fn location(&mut self, subprogram: Node, file: Node, line: u32, column: u32, outer: Option<Node>) -> Node {
        let scope = self.scopes.get(&(subprogram, file)).copied().unwrap_or_else(|| {
            let scope =
                self.node(format_args!("!DILexicalBlockFile(scope: !{subprogram}, file: !{file}, discriminator: 0)"));
            self.scopes.insert((subprogram, file), scope);
            scope
        });
        let column = if column <= u16::MAX.into() { column } else { 0 };
        let outer = outer.map(|outer| format!(", inlinedAt: !{outer}")).unwrap_or_default();
        self.node(format_args!("!DILocation(line: {line}, column: {column}, scope: !{scope}{outer})"))
    }
}

fn outermost_call(module: &Module, call: Option<Id>) -> Option<InlinedAt> {
    std::iter::successors(module.inlined_at(call?), |call| module.inlined_at(call.outer?)).take(MAX_INLINING).last()
}

/// Follows the notes of one function. Code without a position of its own keeps the one before it.
pub struct Cursor<'p> {
    module: &'p Module,
    function: Item,
    pub subprogram: Node,
    position: Position,
    scope: Option<(Id, Option<Id>)>,
    current: Option<Node>,
    calls: FxHashMap<Id, Node>,
}

impl<'p> Cursor<'p> {
    /// None if the function has no positions.
    pub fn new(metadata: &mut Metadata, module: &'p Module, function: Item) -> Option<Self> {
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

    /// The position in the function itself, outside all inlined calls.
    pub fn outermost(&self) -> Position {
        let call = self.scope.and_then(|(_, call)| outermost_call(self.module, call));
        call.map_or(self.position, |call| Position { line: call.line, column: call.column, ..self.position })
    }

    pub fn location(&mut self, metadata: &mut Metadata) -> Node {
        let node = self.current.unwrap_or_else(|| {
            let (scope, call) = self.scope.unwrap_or_default();
            self.place(metadata, self.position, scope, call, 0)
        });
        *self.current.insert(node)
    }

    /// The outermost location of a chain is always in this function's own subprogram, as LLVM demands.
    fn place(
        &mut self,
        metadata: &mut Metadata,
        position: Position,
        scope: Id,
        call: Option<Id>,
        depth: usize,
    ) -> Node {
        let inlined = call.filter(|_| depth < MAX_INLINING).and_then(|call| {
            let callee = self.function.with(self.module.scope(scope)?.function);
            let subprogram = match metadata.subprograms.get(&callee) {
                Some(&known) => known,
                None => metadata.subprogram(self.module, callee, self.module.subprogram(callee.id)?),
            };
            metadata.subprograms.insert(callee, subprogram);
            Some((subprogram, Some(self.call(metadata, call, depth)?)))
        });
        let (subprogram, outer) = inlined.unwrap_or((self.subprogram, None));
        let file = metadata.file(self.module, self.function.with(position.file));
        metadata.location(subprogram, file, position.line, position.column, outer)
    }

    fn call(&mut self, metadata: &mut Metadata, id: Id, depth: usize) -> Option<Node> {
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
