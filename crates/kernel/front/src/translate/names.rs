//! The names that the user gave to variables and arguments.

use quirks::dpcpp::device_code::{self, CLOSURE, WRAPPED_KERNEL};
use rustc_hash::FxHashMap;
use spirv::debug::{self, Note};
use spirv::{Id, Module, Op};

use super::translator::Translator;
use crate::link::Item;

pub fn declared_at(module: &Module, variable: &debug::Variable) -> Option<ir::Location> {
    let function = module.scope(variable.scope).and_then(|scope| module.subprogram(scope.function));
    let debug::Position { file, line, column } = variable.position;
    let function = function.map(|(name, _)| name).unwrap_or_default();
    Some(ir::Location { function, file: module.path(file)?, line, column, inlined_at: None }).filter(|_| line != 0)
}

/// Where a function of the module begins in the source.
pub fn defined_at(module: &Module, function: Id) -> Option<ir::Location> {
    let scope = module.body(function).find_map(|instruction| match module.note(instruction)? {
        Note::Scope { scope, inlined_at } => {
            Some(super::locations::outermost_call(module, inlined_at).map_or(scope, |call| call.scope))
        }
        _ => None,
    })?;
    let (function, debug::Position { file, line, .. }) = module.subprogram(module.scope(scope)?.function)?;
    Some(ir::Location { function, file: module.path(file)?, line, column: 0, inlined_at: None }).filter(|_| line != 0)
}

pub fn user_name(name: &str) -> Option<String> {
    let name = device_code::capture_of(name).unwrap_or(name);
    Some(quirks::kokkos::users_name(name).unwrap_or(name).to_owned()).filter(|name| !name.is_empty())
}

impl Translator<'_> {
    /// Keeps the type of a local or global variable, if the source's view is wanted.
    pub(super) fn note_static(&mut self, at: Item, variable: &debug::Variable) {
        let Some(source) = &mut self.source else { return };
        let ty = source.ty(self.linked.module(at), at.with(variable.ty), 0);
        source.statics.push((variable.name.clone(), ty));
    }

    pub(super) fn describe_global(&mut self, item: Item) -> (Option<String>, Option<ir::Location>) {
        let module = self.linked.module(item);
        match module.global_variable(item.id) {
            Some(variable) => {
                self.note_static(item, &variable);
                (user_name(&variable.name), declared_at(module, &variable))
            }
            None => (module.name(item.id).and_then(|name| unmangled(&name)), None),
        }
    }
}

/// A variable's own name, if its symbol plainly shows it.
fn unmangled(symbol: &str) -> Option<String> {
    if let Some(mangled) = symbol.strip_prefix("_Z") {
        // The last component, which its length precedes.
        let mangled = mangled.strip_suffix('E').filter(|_| mangled.starts_with('N')).unwrap_or(mangled);
        let mut tails = (1..mangled.len()).filter_map(|start| mangled.split_at_checked(start));
        return tails.find(|(head, tail)| head.ends_with(&tail.len().to_string())).map(|(_, tail)| tail.to_owned());
    }
    // clang calls a function's variable `function.variable`, and the constant that initialises one `__const.` and that.
    let name = symbol.rsplit('.').find(|part| !part.starts_with(|first: char| first.is_ascii_digit()))?;
    let made_up = symbol.starts_with('.') || name.starts_with("__") || device_code::is_generated_local(name);
    (!made_up && !name.is_empty()).then(|| name.to_owned())
}

/// The source's view of each parameter of a kernel. `struct_sizes` has the size of those that are structs.
pub fn parameters(
    module: &Module,
    function: Id,
    struct_sizes: &[Option<u64>],
    is_region: bool,
) -> Vec<Option<debug::Variable>> {
    // The parameter that each value is, points to or holds.
    let mut origins: FxHashMap<Id, usize> = FxHashMap::default();
    let mut aliases: FxHashMap<Id, Id> = FxHashMap::default();
    // The function's own parameters in the source, in order, each with its place among those that are left.
    let mut listed: Vec<(debug::Variable, Option<usize>)> = Vec::new();
    // A `target` region has no parameters in the source, but variables that it shares with the code around it.
    let mut shared: FxHashMap<usize, debug::Variable> = FxHashMap::default();
    let mut count = 0;
    for instruction in module.body(function) {
        let root = |id: Id| aliases.get(&id).copied().unwrap_or(id);
        match (instruction.op(), instruction.operands) {
            (Some(Op::FunctionParameter), &[_, id]) => {
                origins.insert(id, count);
                count += 1;
            }
            (Some(Op::PtrCastToGeneric | Op::Bitcast), &[_, id, source]) => drop(aliases.insert(id, root(source))),
            (Some(Op::Store), &[pointer, value, ..]) => {
                if let Some(&parameter) = origins.get(&root(value)) {
                    origins.entry(root(pointer)).or_insert(parameter);
                }
            }
            _ => {
                let Some(Note::Variable { variable, value, .. }) = module.note(instruction) else { continue };
                let Some(variable) = module.variable(variable) else { continue };
                if !variable.is_parameter {
                    if let Some(&parameter) = origins.get(&root(value)).filter(|_| is_region) {
                        shared.entry(parameter).or_insert(variable);
                    }
                } else if listed.first().is_none_or(|(first, _)| first.scope == variable.scope) {
                    listed.push((variable, origins.get(&root(value)).copied()));
                }
            }
        }
    }
    let anchor = |index: usize| listed.iter().position(|(_, place)| *place == Some(index));
    // Optimisation cuts a struct's tie to its name. It is found again if its size tells it from the dropped ones.
    let by_size = |index: usize| {
        let size = (*struct_sizes.get(index)?)?;
        let before = (0..index).rev().find_map(|other| Some((other + 1, anchor(other)? + 1))).unwrap_or((0, 0));
        let after = (index..count).find_map(|other| Some((other, anchor(other)?))).unwrap_or((count, listed.len()));
        let fits = |&at: &usize| matches!(module.debug_type(listed[at].0.ty), Some(debug::Type::Composite { bytes, .. }) if bytes == size);
        let candidates: Vec<usize> = (before.1..after.1).filter(fits).collect();
        let peers = |end: usize| (before.0..end).filter(|&other| struct_sizes.get(other) == Some(&Some(size))).count();
        (candidates.len() == peers(after.0)).then(|| candidates.get(peers(index)).copied()).flatten()
    };
    let own = |index| anchor(index).or_else(|| by_size(index)).map(|at| listed[at].0.clone());
    (0..count).map(|index| own(index).or_else(|| shared.remove(&index))).collect()
}

/// The type of a capture. A parameter that holds one may have a made-up type without members, but the lambda's object,
/// which the kernel puts together from its parameters, has the real one.
pub fn capture_type(module: &Module, function: Id, name: &str) -> Option<Id> {
    let members = |ty| match module.debug_type(ty) {
        Some(debug::Type::Composite { members, .. }) => members,
        _ => Vec::new(),
    };
    let own = noted_variables(module, function).find_map(|(variable, _)| match module.debug_type(variable.ty)? {
        // Optimised code may only know a wrapper as the `this` of its call operator.
        debug::Type::Pointer { pointee } if variable.name == "this" => {
            Some(members(pointee)).filter(|own| own.iter().any(|member| member.name == WRAPPED_KERNEL))
        }
        _ => (variable.name == CLOSURE).then(|| members(variable.ty)),
    })?;
    let wrapped = own.iter().filter(|member| member.name == WRAPPED_KERNEL).flat_map(|member| members(member.ty));
    own.iter().cloned().chain(wrapped).find(|member| member.name == name).map(|member| member.ty)
}

/// The source's variables in a function, each with a value that it has or is at.
fn noted_variables(module: &Module, function: Id) -> impl Iterator<Item = (debug::Variable, Id)> {
    module.body(function).filter_map(|instruction| match module.note(instruction)? {
        Note::Variable { variable, value, .. } => Some((module.variable(variable)?, value)),
        _ => None,
    })
}

pub fn is_group_local_memory(module: &Module, variable: Id) -> bool {
    module.name(variable).is_some_and(|name| device_code::is_group_local_memory(&name))
}

/// The user's variable that leads to a nameless one of `group_local_memory`: the one that is said to hold its address
/// or, in unoptimised code, the one that is declared on the line that asks for it.
pub fn local_memory_owner(
    module: &Module,
    function: Id,
    holds_it: impl Fn(Id) -> bool,
    asked: Option<debug::Position>,
) -> Option<debug::Variable> {
    let is_users = |variable: &debug::Variable| {
        !variable.is_parameter
            && module.path(variable.position.file).is_some_and(|path| !quirks::dpcpp::is_header(&path))
    };
    let variables: Vec<_> = noted_variables(module, function).filter(|(variable, _)| is_users(variable)).collect();
    let on_line = |variable: &debug::Variable| {
        let is_scalar = matches!(module.debug_type(variable.ty), Some(debug::Type::Other));
        !is_scalar
            && asked.is_some_and(|asked| (asked.line.saturating_sub(1)..=asked.line).contains(&variable.position.line))
    };
    let holder = variables.iter().find(|(_, value)| holds_it(*value));
    holder.or_else(|| variables.iter().rfind(|(variable, _)| on_line(variable))).map(|(variable, _)| variable.clone())
}
