//! Vectorises a kernel across work-items, into LLVM's text form.
//!
//! Values are scalars where all lanes agree or are a fixed stride apart, and vectors otherwise. Lanes that take
//! different branches run one side after the other, under a mask of one bit for each lane.

mod access;
mod address;
mod arithmetic;
mod atomic;
mod collective;
mod control;
mod debugger;
mod math;
mod shape;
mod shape_rules;
mod site;
mod transfer;
mod values;

use std::collections::BTreeMap;

use ir::edit::Definitions;
use ir::{Flow, Function, Site, Type};
use llvm::{Form, Text};
use passes::{Frame, Prepared};
use shape::{Analysis, Shapes};
use values::Held;

use crate::{Layout, Target, abi};

pub use math::Routine;

/// What the functions of one module share.
pub struct Module<'a> {
    pub prepared: &'a Prepared,
    pub sites: &'a [Site],
    pub layout: Layout,
    pub keeps_shadows: bool,
    pub target: &'a Target,
}

/// Declarations and helper functions, by name, and the math routines among them.
#[derive(Default)]
struct Support {
    definitions: BTreeMap<String, String>,
    routines: Vec<Routine>,
}

struct Emitter<'a> {
    module: &'a Module<'a>,
    support: &'a mut Support,
    function: &'a Function,
    frame: &'a Frame,
    definitions: &'a Definitions,
    shapes: &'a Shapes,
    text: Text,
    held: Vec<Held>,
    lanes: u32,
    /// The lanes that run the current block. It is never zero.
    mask: String,
    /// The most slots that a site of this function needs.
    slots: usize,
}

impl Module<'_> {
    /// The functions have ordered blocks and closed loops.
    pub fn emit(&self, functions: &[Function]) -> (String, Vec<Routine>) {
        let mut support = Support::default();
        let mut module = String::new();
        for (number, function) in functions.iter().enumerate() {
            let definitions = &Definitions::of(function);
            let (sites, accesses, layout) = (self.sites, &self.prepared.accesses, self.layout);
            let shapes = Analysis { function, definitions, sites, accesses, layout }.run(&Flow::of(function));
            let emitter = Emitter {
                module: self,
                support: &mut support,
                function,
                frame: &self.prepared.frames[number],
                definitions,
                shapes: &shapes,
                text: Text::default(),
                held: vec![Held::default(); function.types.len()],
                lanes: self.layout.lanes,
                mask: String::new(),
                slots: 0,
            };
            module += &format!("{}{number}\n", crate::dwarf::FUNCTION);
            module += &if number == 0 { emitter.kernel() } else { emitter.callee(number) };
        }
        module.extend(support.definitions.into_values());
        module += &format!("declare void @{}(ptr, i32, i32, ptr) nounwind\n", abi::SITE_SYMBOL);
        module += &format!("attributes #0 = {{ nounwind null_pointer_is_valid {} }}\n", self.target.attributes());
        (module + llvm::METADATA, support.routines)
    }

    /// The parameters of every function. Reads from the three tables may move out of loops.
    fn parameters(&self) -> String {
        let windows = size_of::<abi::Window>() * self.prepared.accesses.len().max(1);
        let (group, arguments) = (size_of::<abi::Group>(), self.prepared.kernel.argument_bytes.max(1));
        format!(
            "ptr %gang, ptr dereferenceable({group}) %group, ptr dereferenceable({windows}) %windows, \
             ptr dereferenceable({arguments}) %arguments"
        )
    }
}

/// Counts the addresses and branches that differ irregularly between lanes. Fewer lanes may have fewer.
pub fn irregularity(prepared: &Prepared, layout: Layout) -> usize {
    let function = &prepared.kernel.functions[0];
    let (definitions, sites) = (&Definitions::of(function), &prepared.sites);
    let shapes =
        Analysis { function, definitions, sites, accesses: &prepared.accesses, layout }.run(&Flow::of(function));
    let addresses = function.instructions().filter_map(|instruction| match &instruction.op {
        ir::Op::Site(site, operands) => sites[*site as usize].kind.accesses().next().map(|_| operands[1]),
        _ => None,
    });
    let conditions = function.blocks.iter().flat_map(|block| block.terminator.operands()).copied();
    addresses
        .chain(conditions)
        .filter(|value| !shapes.nearly_always_linear(definitions, *value, site::FRESH_DEPTH))
        .count()
}

impl Emitter<'_> {
    fn wide(&self, ty: Type) -> Form {
        Form::vector(ty, self.lanes)
    }

    /// Whether all lanes run the current block.
    fn is_full(&mut self) -> String {
        llvm::value!(self.text, "icmp eq {} {}, {}", self.mask_form(), self.mask, self.mask_form().constant(-1))
    }

    fn mask_form(&self) -> Form {
        Form::scalar(Type::Int(self.lanes as u16))
    }
}
