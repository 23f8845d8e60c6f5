//! What is known while one function is being built, and the shapes of control flow within a block of `ir`.

use ir::{Function, Op, Root, Scope, Site, Type, VariableId};
use llvm::{Builder, Value, Variable};
use passes::{Prepared, gathers_whole_groups};

use crate::codes::Use;
use crate::symbols::STATE_SYMBOL;
use crate::symbols::{ITEMS_SYMBOL, SHARED_ALIGNMENT, SHARED_SYMBOL};
use crate::{Variant, abi};

/// PTX's address spaces.
pub const GLOBAL_SPACE: u32 = 1;
const SHARED_SPACE: u32 = 3;
const CONSTANT_SPACE: u32 = 4;

/// What the functions of one module share.
pub struct Unit<'a> {
    pub module: &'a llvm::Module,
    pub prepared: &'a Prepared,
    pub variant: &'a Variant,
    pub sites: &'a [Site],
    pub roots: Vec<Root>,
    pub barriers_may_diverge: bool,
    /// The lanes of a sub-group walk through all blocks together, so that they can tell who is at each of its
    /// operations and none waits for ever.
    pub lockstep: bool,
    /// Constant memory: an [`abi::State`], a window for each root, and from `arguments_offset` on the arguments.
    state: Value<'a>,
    pub arguments_offset: usize,
    pub shared: Value<'a>,
}

/// An access whose bounds have been tested, and which is yet to be reported if it was not allowed.
#[derive(Clone, Copy)]
pub struct Deferred<'a> {
    pub by: Use<'a>,
    pub root: Root,
    pub allowed: Value<'a>,
    pub origin: Value<'a>,
    /// From the origin to the address.
    pub step: Value<'a>,
    pub bytes: Value<'a>,
}

/// An access in a loop. Its first fault waits in variables until the function ends, or polls.
#[derive(Clone, Copy)]
pub struct Kept<'a> {
    pub by: Use<'a>,
    pub root: Root,
    pub faults: Variable<'a>,
    pub step: Variable<'a>,
}

/// A private variable of the current function.
#[derive(Clone, Copy)]
pub struct Private<'a> {
    pub id: VariableId,
    pub data: Value<'a>,
    pub shadow: Option<Value<'a>>,
    /// Whether its elements are chosen without an address.
    pub in_registers: bool,
}

/// Where a value of `ir` is found.
#[derive(Clone, Copy)]
pub enum Home<'a> {
    Constant(i64),
    Variable(Variable<'a>),
}

/// How often a condition holds.
#[derive(Clone, Copy)]
pub enum Odds {
    Even,
    Likely,
}

pub struct Emitter<'a> {
    pub unit: &'a Unit<'a>,
    /// LLVM's function for each of the kernel's.
    pub declared: &'a [Value<'a>],
    pub number: usize,
    pub function: &'a Function,
    pub b: Builder<'a>,
    /// By value.
    pub homes: Vec<Option<Home<'a>>>,
    /// By value: what a phi will be when its block is next entered.
    pub incoming: Vec<Option<Variable<'a>>>,
    /// The address of what the device's routines keep for a work-item.
    pub thread: Value<'a>,
    /// The address of a bit for each counter of visits, which is set if that is to count the work-item at its end.
    pub visited: Value<'a>,
    /// The number in [`ir::address`] of the first of `privates`.
    pub first_variable: Value<'a>,
    pub privates: Vec<Private<'a>>,
    pub deferred: Vec<Deferred<'a>>,
    pub kept: Vec<Kept<'a>>,
}

/// Calls a routine of the device. Its arguments are pointers and integers of 64 bits, and so is a result.
macro_rules! call {
    ($emitter:expr, $name:ident($($argument:expr),*)) => {{
        call!(@ $emitter, $name($($argument),*), $emitter.unit.module.void_type());
    }};
    ($emitter:expr, $name:ident($($argument:expr),*) -> i64) => {
        call!(@ $emitter, $name($($argument),*), $emitter.b.number(ir::Type::I64))
    };
    (@ $emitter:expr, $name:ident($($argument:expr),*), $result:expr) => {
        $emitter.b.call_named(concat!("gg_", stringify!($name)), $result, &[$($emitter.b.i64($argument)),*], &[])
    };
}
pub(super) use call;

impl<'a> Unit<'a> {
    pub fn new(
        module: &'a llvm::Module,
        prepared: &'a Prepared,
        variant: &'a Variant,
        functions: &[Function],
        sites: &'a [Site],
    ) -> Unit<'a> {
        let has = |group: Scope| sites.iter().any(|site| site.kind.gathers() == Some(group));
        let may_diverge = |group: Scope| has(group) && !gathers_whole_groups(functions, sites, group);
        let barriers_may_diverge = may_diverge(Scope::WorkGroup);
        let lockstep =
            variant.checks.efficiency || may_diverge(Scope::SubGroup) || has(Scope::SubGroup) && barriers_may_diverge;
        let roots = prepared.roots();
        let arguments_offset = size_of::<abi::State>() + size_of::<abi::Window>() * roots.len();
        let bytes = arguments_offset as u64 + u64::from(prepared.kernel.argument_bytes);
        let state = module.declare_bytes(STATE_SYMBOL, bytes, CONSTANT_SPACE).initialize_externally().aligned(16);
        let shared = module.declare_bytes(SHARED_SYMBOL, 0, SHARED_SPACE).aligned(SHARED_ALIGNMENT);
        Unit {
            module,
            prepared,
            variant,
            sites,
            roots,
            barriers_may_diverge,
            lockstep,
            state,
            arguments_offset,
            shared,
        }
    }

    /// The function that gives the number of work-items in the group.
    pub fn items_function(&self) -> Value<'a> {
        self.module.declare(ITEMS_SYMBOL, self.module.number(Type::I32), &[], &[])
    }
}

impl<'a> Emitter<'a> {
    /// Begins the function of that number, with a home for each of its values.
    pub fn new(unit: &'a Unit<'a>, declared: &'a [Value<'a>], number: usize, function: &'a Function) -> Emitter<'a> {
        let b = unit.module.define(declared[number]);
        let variable = |value: ir::Value| b.variable(b.number(function.type_of(value)));
        let (mut homes, mut incoming) = (vec![None; function.types.len()], vec![None; function.types.len()]);
        let phis = || function.blocks.iter().flat_map(|block| &block.phis).map(|phi| phi.result);
        phis().for_each(|phi| incoming[phi.index()] = Some(variable(phi)));
        for instruction in function.instructions() {
            match instruction.op {
                Op::Constant(bits) => homes[instruction.results[0].index()] = Some(Home::Constant(bits)),
                Op::Undefined(_) => homes[instruction.results[0].index()] = Some(Home::Constant(0)),
                _ => {}
            }
        }
        let results = function.instructions().flat_map(|instruction| &instruction.results).chain(&function.parameters);
        for value in phis().chain(results.copied()) {
            homes[value.index()].get_or_insert_with(|| Home::Variable(variable(value)));
        }
        let thread = declared[number].parameters().next().unwrap_or_else(|| b.reserve(abi::THREAD_BYTES.into(), 8));
        let visited_bytes = 4 * unit.prepared.visits.counters.div_ceil(32).max(1) as u64;
        let visited = declared[number].parameters().nth(1).unwrap_or_else(|| b.reserve(visited_bytes, 4));
        let (first_variable, privates, deferred, kept) = (b.i64(0), Vec::new(), Vec::new(), Vec::new());
        Emitter {
            unit,
            declared,
            number,
            function,
            b,
            homes,
            incoming,
            thread,
            visited,
            first_variable,
            privates,
            deferred,
            kept,
        }
    }

    /// A value in constant memory.
    pub fn state(&self, ty: Type, offset: usize) -> Value<'a> {
        let align = 1 << (offset | 8).trailing_zeros();
        self.b.load(self.b.number(ty), self.b.at(self.unit.state, offset)).aligned(align).invariant()
    }

    /// Of a condition that is known, only one arm is built.
    pub fn either(
        &mut self,
        condition: Value<'a>,
        odds: Odds,
        then: impl FnOnce(&mut Self),
        otherwise: impl FnOnce(&mut Self),
    ) {
        match condition.truth() {
            Some(true) => return then(self),
            Some(false) => return otherwise(self),
            None => {}
        }
        let (b, [yes, no, done]) = (self.b, [(); 3].map(|()| self.b.new_block()));
        match odds {
            Odds::Even => _ = b.branch(condition, yes, no),
            Odds::Likely => b.likely_branch(condition, yes, no),
        }
        b.begin(yes);
        then(self);
        b.jump(done);
        b.begin(no);
        otherwise(self);
        b.jump(done);
        b.begin(done);
    }

    pub fn when(&mut self, condition: Value<'a>, then: impl FnOnce(&mut Self)) {
        self.either(condition, Odds::Even, then, |_| {});
    }

    /// For a condition that nearly always holds.
    pub fn usually(&mut self, condition: Value<'a>, then: impl FnOnce(&mut Self)) {
        self.either(condition, Odds::Likely, then, |_| {});
    }

    /// For a condition that nearly always holds.
    pub fn unless(&mut self, condition: Value<'a>, otherwise: impl FnOnce(&mut Self)) {
        self.either(condition, Odds::Likely, |_| {}, otherwise);
    }

    /// For a condition that hardly ever holds.
    pub fn in_case(&mut self, condition: Value<'a>, then: impl FnOnce(&mut Self)) {
        self.unless(self.b.not(condition), then);
    }
}
