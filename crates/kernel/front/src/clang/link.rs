//! Decides what each name of the units stands for, and declares that in the new module.

use llvm::{Attribute, Linkage, Module, Type, Value};
use rustc_hash::FxHashMap;
use spirv::OpenClOp;

use super::linker::Linker;
use crate::built_ins;
use crate::error::{Result, invalid};
use crate::form::{Intrinsic, Meaning};

/// Newer versions of clang put the body of a kernel into a function whose name starts so.
pub const KERNEL_BODY: &str = "__clang_ocl_kern_imp_";
/// OpenCL's address space of local memory.
const LOCAL_SPACE: u32 = 3;

/// What only its own unit can name gets that unit's number.
fn name_of(global: Value, unit: usize) -> String {
    match global.linkage() {
        Linkage::LLVMInternalLinkage | Linkage::LLVMPrivateLinkage => format!("{}.{unit}", global.name()),
        _ => global.name().to_owned(),
    }
}

/// Whether other units may have a definition too, as they do of an `inline` function.
fn may_repeat(global: Value) -> bool {
    global.linkage() != Linkage::LLVMExternalLinkage
}

fn is_defined(global: Value) -> bool {
    if global.is_function() { global.is_defined_function() } else { global.initializer().is_some() }
}

impl<'m> Linker<'m> {
    /// Gives the functions whose code has to be copied, and the names that are used but not defined. Of several
    /// definitions, the first counts.
    pub fn resolve(&mut self, units: &'m [Module]) -> Result<(Vec<Value<'m>>, Vec<String>)> {
        let mut globals = Vec::new();
        for (number, unit) in units.iter().enumerate() {
            self.module.share_debug_info(unit);
            let variables = unit.variables().filter(|variable| !variable.name().starts_with("llvm."));
            globals.extend(variables.chain(unit.all_functions()).map(|global| (name_of(global, number), global)));
        }
        globals.sort_by_key(|(_, global)| !is_defined(*global));

        let (mut functions, mut missing) = (Vec::new(), Vec::new());
        // For each name, its address and whether it may be defined again.
        let mut known: FxHashMap<String, (Value, bool)> = FxHashMap::default();
        for (name, global) in globals {
            let is_open = !is_defined(global) || may_repeat(global);
            let address = match known.get(&name) {
                Some((_, false)) if !is_open => return invalid(format!("error: `{name}` is defined twice")),
                Some((address, _)) => *address,
                None if global.is_defined_function() => {
                    let meaning = Meaning::Function { name: name.clone(), address: known.len() as u32 + 1 };
                    self.symbols.meanings.insert(name.clone(), meaning);
                    functions.push(global);
                    self.declare_like(&name, global)
                }
                None if is_defined(global) => self.variable(name.clone(), global),
                None => {
                    let (address, is_ours) = self.import(&name, global);
                    missing.extend((!is_ours).then(|| name.trim_start_matches(KERNEL_BODY).to_owned()));
                    address
                }
            };
            known.entry(name).or_insert((address, true)).1 &= is_open;
            self.addresses.insert(global, address);
        }
        Ok((functions, missing))
    }

    fn signature(&mut self, function: Value<'m>) -> (Type<'m>, Vec<Type<'m>>) {
        (self.ty(function.return_type()), function.parameters().map(|parameter| self.ty(parameter.ty())).collect())
    }

    fn declare_like(&mut self, name: &str, function: Value<'m>) -> Value<'m> {
        let (result, parameters) = self.signature(function);
        self.module.add_function(name, result, &parameters, function.is_variadic())
    }

    fn variable(&mut self, name: String, variable: Value<'m>) -> Value<'m> {
        let Some(value) = variable.initializer().filter(|_| variable.ty().address_space() == LOCAL_SPACE) else {
            self.variables.push(variable);
            return self.symbols.variable(name, Meaning::Global(ir::GlobalId(self.variables.len() as u32 - 1)));
        };
        let ty = self.ty(value.ty());
        let number = self.declare(variable.description(), 0, ty, variable.align());
        let address = self.symbols.variable(name, Meaning::Local(number));
        self.local_variables.extend(variable.description().map(|description| (address, description)));
        address
    }

    /// Tells whether the name is the implementation's. A function that we lack stays a declaration, and fails its callers.
    fn import(&mut self, name: &str, global: Value<'m>) -> (Value<'m>, bool) {
        if !global.is_function() {
            return (self.module.declare_bytes(name, 0, 0), false);
        }
        let (result, parameters) = self.signature(global);
        if name.starts_with("llvm.") {
            // The name of an intrinsic has the address spaces of its pointers.
            let is_pointer = |part: &str| part.strip_prefix('p').is_some_and(|space| space.parse::<u32>().is_ok());
            let parts: Vec<&str> = name.split('.').map(|part| if is_pointer(part) { "p0" } else { part }).collect();
            return (self.module.declare(&parts.join("."), result, &parameters, &[]), true);
        }
        if let Some(supplied) = built_ins::supply(&mut self.symbols, name, result, &parameters) {
            return (supplied, true);
        }
        if name == "printf" {
            self.symbols.meanings.insert(name.into(), Meaning::Intrinsic(Intrinsic::OpenCl(OpenClOp::printf)));
        }
        let is_ours =
            name == "printf" || name.starts_with("_Z") || name.starts_with("__") && !name.starts_with(KERNEL_BODY);
        (self.declare_like(name, global).add_attributes(&[Attribute::NoUnwind, Attribute::Convergent]), is_ours)
    }
}
