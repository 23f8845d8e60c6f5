//! The processor that code is compiled for, and the math routines that it can call there.

use ir::{Math, Type};
use llvm::{Attribute, Effort, Machine};
use serde::{Deserialize, Serialize};

/// A function that compiled code imports.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Routine {
    /// What it computes.
    pub function: Math,
    /// That of its first operand.
    pub ty: Type,
    /// It takes vectors of this length, or scalars if that is 1.
    pub lanes: u32,
}

impl Routine {
    /// The name by which objects import it.
    pub fn symbol(&self) -> String {
        format!("gpugrind.{:?}.{}.{}", self.function, self.ty, self.lanes)
    }
}

/// An x86-64 processor.
pub struct Target {
    processor: String,
    features: String,
    /// The width of the registers that code uses: 128, 256 or 512.
    pub vector_bits: u32,
    /// Whether its gather instructions beat loading each lane.
    pub(crate) gathers_fast: bool,
    /// Whether it has fused multiply-adds.
    pub(crate) fuses: bool,
    /// The address of a math routine, if there is one of that width.
    pub routine: fn(Routine) -> Option<usize>,
}

impl Target {
    /// The processor that this runs on.
    pub fn host(routine: fn(Routine) -> Option<usize>) -> Target {
        let (processor, features) = llvm::host_processor();
        Target::new(processor, features, routine)
    }

    /// Both are named as in LLVM.
    pub fn new(processor: String, features: String, routine: fn(Routine) -> Option<usize>) -> Target {
        let has = |feature: &str| features.split(',').any(|offered| offered == feature);
        let vector_bits = if has("+avx512bw") {
            512
        } else if has("+avx2") {
            256
        } else {
            128
        };
        let gathers_fast = vector_bits == 512 && !processor.starts_with("znver");
        let fuses = has("+fma");
        Target { processor, features, vector_bits, gathers_fast, fuses, routine }
    }

    /// All that code depends on, as a key for caching it.
    pub fn identity(&self) -> (&str, &str) {
        (&self.processor, &self.features)
    }

    /// The widest routine for `F32` or `F64` that takes no more than so many lanes.
    pub fn widest_routine(&self, function: Math, ty: Type, lanes: u32) -> Routine {
        let widths = [512, 256, 128].into_iter().filter(|bits| *bits <= self.vector_bits);
        widths
            .map(|bits| Routine { function, ty, lanes: bits / ty.bits() })
            .find(|routine| routine.lanes <= lanes && (self.routine)(*routine).is_some())
            .unwrap_or(Routine { function, ty, lanes: 1 })
    }

    /// States what holds for every function of a module.
    pub(crate) fn mark<'m>(&self, function: llvm::Value<'m>) -> llvm::Value<'m> {
        let bits = self.vector_bits.to_string();
        function.add_attributes(&[
            Attribute::NoUnwind,
            Attribute::NullPointerIsValid,
            Attribute::Target("target-cpu", &self.processor),
            Attribute::Target("target-features", &self.features),
            Attribute::Target("prefer-vector-width", &bits),
            Attribute::Target("min-legal-vector-width", &bits),
        ])
    }

    pub(crate) fn machine(&self, effort: Effort) -> Result<Machine, llvm::Error> {
        Machine::x86(&self.processor, &self.features, effort)
    }
}
