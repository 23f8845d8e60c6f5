//! Debug information for code with one lane.
//!
//! Only the user's own frames are described, so code from a library's headers counts as part of the line that calls it.
//! The outermost of those frames stands for the whole machine function, which debuggers step through more reliably than
//! an inlined one.

use std::collections::{BTreeSet, HashMap};

use ir::{Kernel, Location, LocationId, SourceVariable, SourceView, Space, address};
use llvm::{Attribute, Builder, DebugInfo, Declared, Scope};
use passes::Frame;

/// gdb trusts the line table for the end of a prologue only in what clang has made.
const PRODUCER: &str = "clang (LLVM, for gpugrind)";

/// One inlined call, by its function's name and its place.
type Call<'a> = (&'a str, Option<LocationId>);

/// What the functions of a kernel share.
pub struct CompileUnit<'a> {
    info: DebugInfo<'a>,
    kernel: &'a Kernel,
    view: &'a SourceView,
    users_files: BTreeSet<&'a str>,
}

/// The description of one machine function.
pub struct Subprogram<'a> {
    unit: &'a CompileUnit<'a>,
    frame: &'a Frame,
    root: Scope<'a>,
    root_call: Option<Call<'a>>,
    calls: HashMap<Call<'a>, Scopes<'a>>,
    locations: HashMap<(LocationId, bool), llvm::Location<'a>>,
    /// Where a debugger finds the address of the private frame, and the zero that local variables count from.
    frame_home: llvm::Value<'a>,
    zero_home: llvm::Value<'a>,
}

#[derive(Clone)]
struct Scopes<'a> {
    function: Scope<'a>,
    inlined_at: Option<llvm::Location<'a>>,
    /// Each variable opens a block, so that it is seen only from its declaration on. Inner ones come later.
    blocks: Vec<(std::ops::RangeInclusive<u32>, Scope<'a>)>,
}

fn call_of(location: &Location) -> Call<'_> {
    (&location.function, location.inlined_at)
}

impl<'a> CompileUnit<'a> {
    pub fn new(module: &'a llvm::Module, kernel: &'a Kernel, view: &'a SourceView) -> CompileUnit<'a> {
        let users_files: BTreeSet<&str> =
            view.variables.iter().map(|variable| &*kernel.locations[variable.call.index()].file).collect();
        let info = DebugInfo::new(module, PRODUCER, users_files.first().unwrap_or(&"kernel"), &view.types);
        CompileUnit { info, kernel, view, users_files }
    }

    fn at(&self, id: LocationId) -> &'a Location {
        &self.kernel.locations[id.index()]
    }

    /// The user's frames at a location, from the innermost outwards.
    fn users_frames(&self, innermost: LocationId) -> impl Iterator<Item = LocationId> {
        let chain = std::iter::successors(Some(innermost), |id| self.at(*id).inlined_at);
        chain.filter(|id| self.users_files.is_empty() || self.users_files.contains(&*self.at(*id).file))
    }

    fn variables_of(&self, call: Call<'a>) -> impl Iterator<Item = &'a SourceVariable> {
        self.view.variables.iter().filter(move |variable| call_of(self.at(variable.call)) == call)
    }

    fn has_variables(&self, at: &'a Location) -> bool {
        self.variables_of(call_of(at)).next().is_some()
    }

    /// Code that stores parameters counts as the caller's, so that they have their values at a function's first stop.
    fn is_in_prologue(&self, at: &'a Location) -> bool {
        let parameters = self.variables_of(call_of(at)).filter(|variable| variable.is_parameter);
        let mut places = parameters.map(|parameter| self.at(parameter.call));
        places.any(|place| (at.line, at.column) <= (place.line, place.column))
    }

    /// A place in the call that most statements have as their outermost frame.
    fn root_of(&self, statements: impl Iterator<Item = LocationId>) -> Option<&'a Location> {
        // DPC++ gives the lambda's line to the function that it wraps the lambda in, which has no variables of the user's.
        let counts = |id: &LocationId| self.users_files.is_empty() || self.has_variables(self.at(*id));
        let mut votes: HashMap<Call, (usize, LocationId)> = HashMap::new();
        for id in statements.filter_map(|id| self.users_frames(id).filter(counts).last()) {
            votes.entry(call_of(self.at(id))).or_insert((0, id)).0 += 1;
        }
        votes.into_values().max().map(|(_, id)| self.at(id))
    }

    /// Describes the function that `b` has begun, whose private variables are at `address`.
    pub fn subprogram(
        &'a self,
        b: Builder<'a>,
        name: &str,
        (frame, address): (&'a Frame, llvm::Value<'a>),
        statements: impl Iterator<Item = LocationId>,
    ) -> Subprogram<'a> {
        let place = self.root_of(statements);
        let root = match place {
            Some(place) => {
                let opening = self.variables_of(call_of(place)).map(|variable| self.at(variable.call).line).min();
                self.info.function(&place.function, &place.file, opening.unwrap_or(place.line))
            }
            None => self.info.function(name, "kernel", 0),
        };
        let as_written = [Attribute::NoInline, Attribute::OptNone, Attribute::Target("frame-pointer", "all")];
        root.describe(b.function().add_attributes(&as_written));
        let [frame_home, zero_home] = [address, b.pointer().zero()].map(|start| {
            let home = b.at_entry().alloca(b.pointer());
            b.store(start, home);
            home
        });
        let (root_call, calls, locations) = (place.map(call_of), HashMap::new(), HashMap::new());
        Subprogram { unit: self, frame, root, root_call, calls, locations, frame_home, zero_home }
    }
}

impl<'a> Subprogram<'a> {
    /// For code that belongs to no line.
    pub fn nowhere(&self) -> llvm::Location<'a> {
        self.unit.info.location(self.root, 0, 0, None)
    }

    /// Without `has_line`, only the scope counts. Code that the user's does not lead to is [`Subprogram::nowhere`].
    pub fn location(&mut self, id: LocationId, has_line: bool) -> llvm::Location<'a> {
        let unit = self.unit;
        let Some(id) = unit.users_frames(id).find(|id| !unit.is_in_prologue(unit.at(*id))) else {
            return self.nowhere();
        };
        if let Some(known) = self.locations.get(&(id, has_line)) {
            return *known;
        }
        let is_described = |outer: &'a Location| Some(call_of(outer)) == self.root_call || unit.has_variables(outer);
        if !unit.kernel.inlining_chain(Some(id)).any(is_described) {
            return self.nowhere();
        }
        let at = unit.at(id);
        let scopes = self.scopes(at);
        let (line, column) = if has_line { (at.line, at.column) } else { (0, 0) };
        let location = unit.info.location(scopes.at(at.line), line, column, scopes.inlined_at);
        self.locations.insert((id, has_line), location);
        location
    }

    fn scopes(&mut self, within: &'a Location) -> Scopes<'a> {
        let call = call_of(within);
        if let Some(known) = self.calls.get(&call) {
            return known.clone();
        }
        let mut scopes = Scopes { function: self.root, inlined_at: None, blocks: Vec::new() };
        if Some(call) != self.root_call {
            let nowhere = self.nowhere();
            scopes.inlined_at = Some(within.inlined_at.map_or(nowhere, |caller| self.location(caller, true)));
            scopes.function = self.unit.info.function(&within.function, &within.file, within.line);
        }
        let mut variables: Vec<_> = self.unit.variables_of(call).collect();
        variables.sort_by_key(|variable| *variable.lines.start());
        for (position, variable) in (0..).zip(variables) {
            self.declare(variable, position, &within.file, &mut scopes);
        }
        self.calls.insert(call, scopes.clone());
        scopes
    }

    fn declare(&self, variable: &SourceVariable, position: u32, path: &str, scopes: &mut Scopes<'a>) {
        let (home, offset) = match self.frame.find(variable.storage) {
            Some((_, placed)) => (self.frame_home, placed.offset),
            None if self.unit.kernel.variables[variable.storage.index()].space == Space::Local => {
                (self.zero_home, address::of(address::LOCAL, variable.storage.0.into()))
            }
            None => return,
        };
        let (info, line, mut scope) = (&self.unit.info, *variable.lines.start(), scopes.function);
        if !variable.is_parameter {
            scope = info.block(scopes.at(line), path, line);
            scopes.blocks.push((variable.lines.clone(), scope));
        }
        let parameter = variable.is_parameter.then_some(position);
        let declared = Declared { name: &variable.name, ty: variable.ty, path, parameter };
        info.declare(&declared, info.location(scope, line, 0, scopes.inlined_at), home, offset);
    }
}

impl<'a> Scopes<'a> {
    fn at(&self, line: u32) -> Scope<'a> {
        self.blocks.iter().rfind(|(lines, _)| lines.contains(&line)).map_or(self.function, |(_, block)| *block)
    }
}
