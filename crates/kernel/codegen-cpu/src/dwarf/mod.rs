//! Adds debug information to the text of a module with one lane.
//!
//! The vectoriser leaves a comment wherever the source position changes. Only the user's own frames are described, so
//! code from a library's headers counts as part of the line that calls it. The outermost of those frames stands for the
//! whole machine function, which debuggers step through more reliably than an inlined one.

mod types;

use std::collections::{BTreeSet, HashMap};
use std::fmt::Write;

use ir::{Kernel, Location, LocationId, SourceVariable, SourceView, Space, address};
use passes::{Frame, Prepared};

/// Starts the comment before a function, which its number follows.
pub const FUNCTION: &str = "; function ";
/// Start the comments before the code of a location, and before code that is near one but belongs to no line.
pub const AT: &str = "; at ";
pub const NEAR: &str = "; near ";

/// Lower numbers are the vectoriser's.
const UNIT: Node = 1000;

/// gdb trusts the line table for the end of a prologue only in what clang has made.
const PRODUCER: &str = "clang (LLVM, for gpugrind)";

type Node = u32;

/// One inlined call, by its function's name and its place.
type Call<'a> = (&'a str, Option<LocationId>);

struct Metadata {
    text: String,
    last: Node,
}

struct Annotator<'a> {
    kernel: &'a Kernel,
    view: &'a SourceView,
    users_files: BTreeSet<&'a str>,
    metadata: Metadata,
    types: types::Types,
    /// The rest is of the current function.
    frame: &'a Frame,
    root: Node,
    root_call: Option<Call<'a>>,
    calls: HashMap<Call<'a>, Scopes>,
    locations: HashMap<(LocationId, bool), Node>,
    declarations: String,
}

#[derive(Clone)]
struct Scopes {
    subprogram: Node,
    /// The text that places a location in this call.
    inlined_at: String,
    /// Each variable opens a block, so that it is seen only from its declaration on. Inner ones come later.
    blocks: Vec<(std::ops::RangeInclusive<u32>, Node)>,
}

impl Metadata {
    fn reserve(&mut self) -> Node {
        self.last += 1;
        self.last
    }

    fn define(&mut self, node: Node, content: &str) -> Node {
        let _ = writeln!(self.text, "!{node} = {content}");
        node
    }

    fn add(&mut self, content: &str) -> Node {
        let node = self.reserve();
        self.define(node, content)
    }
}

fn quoted(text: &str) -> String {
    let escaped: String = text.bytes().map(|byte| format!("\\{byte:02X}")).collect();
    format!("\"{escaped}\"")
}

fn file(path: &str) -> String {
    format!("!DIFile(filename: {}, directory: \"\")", quoted(path))
}

fn call_of(location: &Location) -> Call<'_> {
    (&location.function, location.inlined_at)
}

pub fn annotate(text: &str, prepared: &Prepared, view: &SourceView) -> String {
    let kernel = &prepared.kernel;
    let mut metadata = Metadata { text: String::new(), last: UNIT };
    let mut annotator = Annotator {
        kernel,
        view,
        users_files: view.variables.iter().map(|variable| &*kernel.locations[variable.call.index()].file).collect(),
        types: types::Types::describe(&view.types, &mut metadata),
        metadata,
        frame: &prepared.frames[0],
        root: 0,
        root_call: None,
        calls: HashMap::new(),
        locations: HashMap::new(),
        declarations: String::new(),
    };
    let (mut lines, mut out) = (text.lines(), String::new());
    while let Some(line) = lines.next() {
        match line.strip_prefix(FUNCTION).and_then(|number| number.parse::<usize>().ok()) {
            Some(number) => {
                let function: Vec<&str> = lines.by_ref().take_while(|line| *line != "}").collect();
                annotator.frame = &prepared.frames[number];
                out += &annotator.function(&kernel.functions[number].name, &function);
            }
            None => _ = writeln!(out, "{line}"),
        }
    }
    let unit = format!(
        "distinct !DICompileUnit(language: DW_LANG_C_plus_plus_14, producer: \"{PRODUCER}\", emissionKind: FullDebug, file: {})",
        file(annotator.users_files.first().unwrap_or(&"kernel"))
    );
    annotator.metadata.define(UNIT, &unit);
    let flag = annotator.metadata.add("!{i32 2, !\"Debug Info Version\", i32 3}");
    out + &annotator.metadata.text + &format!("!llvm.dbg.cu = !{{!{UNIT}}}\n!llvm.module.flags = !{{!{flag}}}\n")
}

fn marked(line: &str, mark: &str) -> Option<LocationId> {
    line.strip_prefix(mark)?.parse().ok().map(LocationId)
}

impl<'a> Annotator<'a> {
    /// The user's frames at a location, from the innermost outwards.
    fn users_frames(&self, innermost: Option<LocationId>) -> impl Iterator<Item = LocationId> + use<'a, '_> {
        let at = |id: &LocationId| &self.kernel.locations[id.index()];
        let chain = std::iter::successors(innermost, move |id| at(id).inlined_at);
        chain.filter(move |id| self.users_files.is_empty() || self.users_files.contains(&*at(id).file))
    }

    /// `lines` begin with the function's head and its first label.
    fn function(&mut self, name: &str, lines: &[&str]) -> String {
        let kernel = self.kernel;
        // DPC++ gives the lambda's line to the function that it wraps the lambda in, which has no variables of the user's.
        let has_variables =
            |id: &LocationId| self.variables_of(call_of(&kernel.locations[id.index()])).next().is_some();
        let outermost =
            |id| self.users_frames(Some(id)).filter(|id| self.users_files.is_empty() || has_variables(id)).last();
        let mut votes: HashMap<Call, (usize, LocationId)> = HashMap::new();
        for id in lines.iter().filter_map(|line| outermost(marked(line, AT)?)) {
            votes.entry(call_of(&kernel.locations[id.index()])).or_insert((0, id)).0 += 1;
        }
        let root = votes.into_values().max().map(|(_, id)| &kernel.locations[id.index()]);
        self.root = match root {
            Some(root) => {
                let opening = self.variables_of(call_of(root)).map(|it| kernel.locations[it.call.index()].line).min();
                self.subprogram(&root.function, &root.file, opening.unwrap_or(root.line))
            }
            None => self.subprogram(name, "kernel", 0),
        };
        (self.root_call, self.calls, self.locations) = (root.map(call_of), HashMap::new(), HashMap::new());
        let nowhere = self.metadata.add(&format!("!DILocation(line: 0, scope: !{})", self.root));

        let (mut body, mut current) = (String::new(), None);
        for line in &lines[2..] {
            if let Some((id, has_line)) =
                marked(line, AT).map(|id| (id, true)).or(marked(line, NEAR).map(|id| (id, false)))
            {
                current = Some(self.location(id, has_line).unwrap_or(nowhere));
            } else if line.starts_with("  ") && (current.is_some() || line.contains("call ")) {
                let _ = writeln!(body, "{line}, !dbg !{}", current.unwrap_or(nowhere));
            } else {
                let _ = writeln!(body, "{line}");
                if line.starts_with("  %frame =") {
                    body += "  store ptr %frame, ptr %frame.home\n  store ptr null, ptr %zero.home\n";
                }
            }
        }
        let head = lines[0]
            .replace(" #0 {", &format!(" #0 noinline optnone \"frame-pointer\"=\"all\" !dbg !{} {{", self.root));
        format!(
            "{head}\n{}\n  %frame.home = alloca ptr\n  %zero.home = alloca ptr\n{}{body}}}\n",
            lines[1],
            std::mem::take(&mut self.declarations)
        )
    }

    fn variables_of(&self, call: Call<'a>) -> impl Iterator<Item = &'a SourceVariable> + use<'a> {
        let kernel = self.kernel;
        self.view.variables.iter().filter(move |variable| call_of(&kernel.locations[variable.call.index()]) == call)
    }

    fn subprogram(&mut self, name: &str, path: &str, line: u32) -> Node {
        self.metadata.add(&format!(
            "distinct !DISubprogram(name: {}, file: {}, line: {line}, scopeLine: {line}, \
             type: !DISubroutineType(types: !{{null}}), \
             spFlags: DISPFlagDefinition | DISPFlagLocalToUnit, unit: !{UNIT})",
            quoted(name),
            file(path)
        ))
    }

    /// Code that stores parameters counts as the caller's, so that they have their values at a function's first stop.
    fn is_in_prologue(&self, at: &'a Location) -> bool {
        let parameters = self.variables_of(call_of(at)).filter(|variable| variable.is_parameter);
        let mut places = parameters.map(|parameter| &self.kernel.locations[parameter.call.index()]);
        places.any(|place| (at.line, at.column) <= (place.line, place.column))
    }

    /// Nothing for code that the user's does not lead to.
    fn location(&mut self, id: LocationId, has_line: bool) -> Option<Node> {
        let id = self.users_frames(Some(id)).find(|id| !self.is_in_prologue(&self.kernel.locations[id.index()]))?;
        if let Some(known) = self.locations.get(&(id, has_line)) {
            return Some(*known);
        }
        let at = &self.kernel.locations[id.index()];
        let is_root = |outer: &Location| Some(call_of(outer)) == self.root_call;
        let has_variables = |outer: &Location| self.variables_of(call_of(outer)).next().is_some();
        if !self.kernel.inlining_chain(Some(id)).any(|outer| is_root(outer) || has_variables(outer)) {
            return None;
        }
        let scopes = self.scopes(at);
        let (line, column) = if has_line { (at.line, at.column) } else { (0, 0) };
        let (scope, inlined_at) = (scopes.at(at.line), scopes.inlined_at);
        let node = self
            .metadata
            .add(&format!("distinct !DILocation(line: {line}, column: {column}, scope: !{scope}{inlined_at})"));
        self.locations.insert((id, has_line), node);
        Some(node)
    }

    fn scopes(&mut self, within: &'a Location) -> Scopes {
        let call = call_of(within);
        if let Some(known) = self.calls.get(&call) {
            return known.clone();
        }
        let mut scopes = Scopes { subprogram: self.root, inlined_at: String::new(), blocks: Vec::new() };
        if Some(call) != self.root_call {
            let caller = within.inlined_at.and_then(|caller| self.location(caller, true));
            let caller = caller
                .unwrap_or_else(|| self.metadata.add(&format!("distinct !DILocation(line: 0, scope: !{})", self.root)));
            scopes.inlined_at = format!(", inlinedAt: !{caller}");
            scopes.subprogram = self.subprogram(&within.function, &within.file, within.line);
        }
        let mut variables: Vec<_> = self.variables_of(call).collect();
        variables.sort_by_key(|variable| *variable.lines.start());
        for (position, variable) in variables.into_iter().enumerate() {
            self.declare(variable, position, &within.file, &mut scopes);
        }
        self.calls.insert(call, scopes.clone());
        scopes
    }

    fn declare(&mut self, variable: &SourceVariable, position: usize, path: &str, scopes: &mut Scopes) {
        let (home, offset) = match self.frame.find(variable.storage) {
            Some((_, placed)) => ("%frame.home", placed.offset),
            None if self.kernel.variables[variable.storage.index()].space == Space::Local => {
                ("%zero.home", address::of(address::LOCAL, variable.storage.0.into()))
            }
            None => return,
        };
        let (file, line) = (file(path), *variable.lines.start());
        let (mut scope, mut role) = (scopes.subprogram, String::new());
        if variable.is_parameter {
            let flags = if variable.name == "this" { ", flags: DIFlagArtificial | DIFlagObjectPointer" } else { "" };
            role = format!(", arg: {}{flags}", position + 1);
        } else {
            let block = format!("distinct !DILexicalBlock(scope: !{}, file: {file}, line: {line})", scopes.at(line));
            scope = self.metadata.add(&block);
            scopes.blocks.push((variable.lines.clone(), scope));
        }
        let (name, ty) = (quoted(&variable.name), self.types.of(variable.ty));
        let content =
            format!("!DILocalVariable(name: {name}, scope: !{scope}, file: {file}, line: {line}, type: {ty}{role})");
        let node = self.metadata.add(&content);
        let location = self.metadata.add(&format!("!DILocation(line: {line}, scope: !{scope}{})", scopes.inlined_at));
        let address = format!("!DIExpression(DW_OP_deref, DW_OP_plus_uconst, {offset})");
        let _ = writeln!(self.declarations, "    #dbg_declare(ptr {home}, !{node}, {address}, !{location})");
    }
}

impl Scopes {
    fn at(&self, line: u32) -> Node {
        self.blocks.iter().rfind(|(lines, _)| lines.contains(&line)).map_or(self.subprogram, |(_, block)| *block)
    }
}
