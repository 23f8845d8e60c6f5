//! What is known while one function is being built.

use std::mem::offset_of;

use ir::edit::Definitions;
use ir::{Function, Site, Type, address};
use llvm::Builder;
use passes::{Frame, Prepared};

use super::shape::Shapes;
use crate::abi::Gang;
use crate::dwarf::Subprogram;
use crate::{Layout, Routine, Target};

/// How many operations deep the vector of an address is computed again, where it is seldom needed.
pub const FRESH_DEPTH: u32 = 8;

/// What the functions of one module share.
pub struct Unit<'a> {
    pub module: &'a llvm::Module,
    pub prepared: &'a Prepared,
    pub sites: &'a [Site],
    pub layout: Layout,
    pub keeps_shadows: bool,
    pub target: &'a Target,
}

/// The ways in which a value of `ir` is at hand.
#[derive(Clone, Copy, Default)]
pub struct Held<'a> {
    /// Lane 0 of a linear or likely value.
    pub first: Option<llvm::Value<'a>>,
    /// Whether a likely value is linear this time.
    pub linear: Option<llvm::Value<'a>>,
    pub vector: Option<llvm::Value<'a>>,
    /// A varying boolean as a mask. LLVM handles that better than a vector between blocks.
    pub bits: Option<llvm::Value<'a>>,
}

/// The addresses of what [`crate::abi`] describes.
#[derive(Clone, Copy)]
pub struct Pointers<'a> {
    pub gang: llvm::Value<'a>,
    pub group: llvm::Value<'a>,
    pub windows: llvm::Value<'a>,
    pub arguments: llvm::Value<'a>,
    pub plan: llvm::Value<'a>,
    pub frame: llvm::Value<'a>,
    pub frame_shadow: llvm::Value<'a>,
    pub slots: llvm::Value<'a>,
}

pub struct Emitter<'a> {
    pub unit: &'a Unit<'a>,
    /// LLVM's function for each of the kernel's.
    pub declared: &'a [llvm::Value<'a>],
    pub function: &'a Function,
    pub frame: &'a Frame,
    pub definitions: &'a Definitions,
    pub shapes: &'a Shapes,
    pub b: Builder<'a>,
    pub to: Pointers<'a>,
    /// What the addresses of this call's private variables are offset by.
    pub variables: llvm::Value<'a>,
    /// By value.
    pub held: Vec<Held<'a>>,
    pub lanes: u32,
    /// The lanes that run the current block. It is never zero.
    pub mask: llvm::Value<'a>,
    /// The math routines that no earlier function has imported.
    pub routines: Vec<Routine>,
    pub subprogram: Option<Subprogram<'a>>,
    /// Each address stands once, since LLVM goes through all users of an `alloca` whenever it folds one.
    slots: Vec<llvm::Value<'a>>,
}

impl<'a> Unit<'a> {
    pub fn mask_type(&self) -> llvm::Type<'a> {
        self.module.int_type(self.layout.lanes)
    }

    /// The type in which variables and calls pass a value that is not linear.
    pub fn spread_type(&self, ty: Type) -> llvm::Type<'a> {
        match ty {
            _ if self.layout.lanes == 1 => self.module.number(ty),
            Type::BOOL => self.mask_type(),
            _ => self.module.number(ty).vector(self.layout.lanes),
        }
    }
}

impl<'a> Emitter<'a> {
    /// Begins the function of that number. Its plan is yet to be read.
    pub fn begin(
        unit: &'a Unit<'a>,
        declared: &'a [llvm::Value<'a>],
        number: usize,
        (function, definitions, shapes): (&'a Function, &'a Definitions, &'a Shapes),
    ) -> Emitter<'a> {
        let (b, lanes) = (unit.module.define(declared[number]), unit.layout.lanes);
        let parameters: Vec<_> = declared[number].parameters().collect();
        let [gang, group, windows, arguments] = [0, 1, 2, 3].map(|index| parameters[index]);
        let (word, plan) = (b.number(Type::I64), b.pointer().poison());
        let slots = b.at_entry().alloca(word.array(lanes.into())).aligned(64);
        let variables = match number {
            0 => word.zero(),
            _ => b.shl(b.load(word, b.at(gang, offset_of!(Gang, first_variable))), address::SLOT_BITS),
        };
        let [frame, frame_shadow] = [offset_of!(Gang, frame), offset_of!(Gang, frame_shadow)]
            .map(|field| b.load(b.pointer(), b.at(gang, field)));
        Emitter {
            unit,
            declared,
            function,
            frame: &unit.prepared.frames[number],
            definitions,
            shapes,
            b,
            to: Pointers { gang, group, windows, arguments, plan, frame, frame_shadow, slots },
            variables,
            held: vec![Held::default(); function.types.len()],
            lanes,
            mask: unit.mask_type().constant(-1),
            routines: Vec::new(),
            subprogram: None,
            slots: Vec::new(),
        }
    }

    /// Makes room for all slots, now that their number is known.
    pub fn finish(self) -> Vec<Routine> {
        self.to.slots.set_operand(0, self.b.i32(self.slots.len().max(1)));
        self.routines
    }

    /// The address of a slot.
    pub fn slot(&mut self, number: usize) -> llvm::Value<'a> {
        for new in self.slots.len()..=number {
            self.slots.push(self.b.at_entry().at(self.to.slots, new * 8 * self.lanes as usize));
        }
        self.slots[number]
    }

    pub fn ty(&self, value: ir::Value) -> Type {
        self.function.type_of(value)
    }

    /// The type with one for each lane.
    pub fn wide(&self, ty: Type) -> llvm::Type<'a> {
        self.b.number(ty).vector(self.lanes)
    }

    /// A mask as a vector of booleans.
    pub fn expand(&self, bits: llvm::Value<'a>) -> llvm::Value<'a> {
        self.b.bitcast(bits, self.wide(Type::BOOL))
    }

    /// A vector of booleans as a mask.
    pub fn compress(&self, booleans: llvm::Value<'a>) -> llvm::Value<'a> {
        self.b.bitcast(booleans, self.unit.mask_type())
    }

    /// Whether all lanes run the current block.
    pub fn is_full(&self) -> llvm::Value<'a> {
        self.b.eq(self.mask, -1)
    }

    pub fn in_all_running_lanes(&self, booleans: llvm::Value<'a>) -> llvm::Value<'a> {
        self.b.eq(self.b.and(self.compress(booleans), self.mask), self.mask)
    }

    /// Builds code for the rare case that `fine` does not hold.
    pub fn unless(&mut self, fine: llvm::Value<'a>, otherwise: impl FnOnce(&mut Self)) {
        let (b, rare, done) = (self.b, self.b.new_block(), self.b.new_block());
        b.expect(fine, rare);
        b.jump(done);
        b.begin(rare);
        otherwise(self);
        b.jump(done);
        b.begin(done);
    }

    /// Whether no lane can be idle in the current block.
    pub fn is_always_full(&self) -> bool {
        self.mask.is_constant()
    }

    pub fn last_running_lane(&self) -> llvm::Value<'a> {
        self.b.xor(self.idle_lanes("ctlz"), 31)
    }

    pub fn first_running_lane(&self) -> llvm::Value<'a> {
        self.idle_lanes("cttz")
    }

    /// Counts from one end of 32. LLVM may move a use of that to where no lane runs, and there it must not become an
    /// index far outside a vector.
    fn idle_lanes(&self, count: &str) -> llvm::Value<'a> {
        self.b.and(self.b.freeze(self.b.lanewise(count, &[self.b.resize(self.mask, Type::I32), self.b.bool(true)])), 31)
    }
}
