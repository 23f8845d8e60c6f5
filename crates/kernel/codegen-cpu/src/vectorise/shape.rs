//! How each value differs between the lanes of a gang.

use ir::edit::Definitions;
use ir::{Type, Value};
use passes::flow::Schedule;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shape {
    /// Lane `i` always holds lane 0's value plus `i` strides. With a stride of zero the value is *uniform*.
    Linear(Line),
    /// Usually linear. The code finds out as it runs.
    Likely {
        stride: i64,
        proof: Proof,
    },
    Varying,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Line {
    pub stride: i64,
    /// Trailing zeros of lane 0's value.
    pub zeros: u32,
    /// No lane's value, unsigned, is greater.
    pub max: u64,
}

/// What shows that a likely value is linear, beside its operands being so.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Proof {
    Operands,
    /// The first operand does not wrap around between the first lane and the last.
    NoWrap {
        signed: bool,
    },
    /// As `NoWrap`, and the results for those two lanes are the right distance apart.
    Ends {
        signed: bool,
    },
    /// Comparing all lanes.
    Lanes,
}

impl Shape {
    pub const UNIFORM: Shape = Shape::Linear(Line { stride: 0, zeros: 0, max: u64::MAX });

    pub fn stride(self) -> Option<i64> {
        match self {
            Shape::Linear(Line { stride, .. }) | Shape::Likely { stride, .. } => Some(stride),
            Shape::Varying => None,
        }
    }

    pub fn is_uniform(self) -> bool {
        matches!(self, Shape::Linear(Line { stride: 0, .. }))
    }

    pub fn line(self) -> Option<Line> {
        if let Shape::Linear(line) = self { Some(line) } else { None }
    }

    pub fn tested(stride: Option<i64>) -> Shape {
        stride.map_or(Shape::Varying, |stride| Shape::Likely { stride, proof: Proof::Lanes })
    }

    /// Of a value that is one of two, the same one in all lanes.
    pub fn either(self, other: Shape) -> Shape {
        match (self, other) {
            (Shape::Linear(a), Shape::Linear(b)) if a.stride == b.stride => {
                Shape::Linear(Line { stride: a.stride, zeros: a.zeros.min(b.zeros), max: a.max.max(b.max) })
            }
            _ => Shape::tested(common_stride(self.stride(), other.stride())),
        }
    }

    /// Of a value that each lane picks for itself, such as a clamped index.
    pub fn blended(self) -> Shape {
        Shape::tested(self.stride().filter(|stride| *stride != 0))
    }
}

pub fn common_stride(a: Option<i64>, b: Option<i64>) -> Option<i64> {
    match (a?, b?) {
        (stride, 0) | (0, stride) => Some(stride),
        (a, b) => (a == b).then_some(a),
    }
}

pub struct Shapes {
    pub shapes: Vec<Option<Shape>>,
    pub schedule: Schedule,
}

impl std::ops::Index<Value> for Shapes {
    type Output = Shape;

    fn index(&self, value: Value) -> &Shape {
        self.shapes[value.index()].as_ref().unwrap_or(&Shape::Varying)
    }
}

impl Shapes {
    /// Whether a value is linear in all but rare cases, such as an index that overflows.
    pub fn nearly_always_linear(&self, definitions: &Definitions, value: Value, depth: u32) -> bool {
        match (self[value], definitions.op(value)) {
            (Shape::Linear(_), _) => true,
            (Shape::Likely { proof: Proof::Operands | Proof::NoWrap { .. }, .. }, Some(op)) if depth > 0 => {
                op.operands().iter().all(|operand| self.nearly_always_linear(definitions, *operand, depth - 1))
            }
            _ => false,
        }
    }
}

pub fn all_ones(ty: Type) -> u64 {
    u64::MAX >> (64 - ty.bits().min(64))
}
