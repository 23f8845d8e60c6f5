//! How a sub-group shares a `joint_matrix`.
//!
//! The elements are dealt out row by row: number `n` is in slot `n / lanes` of work-item `n % lanes`. So a matrix is
//! an ordinary vector in each work-item, and matrices of one size agree on the place of an element whatever their use.

/// One of the flags of [`Operation::MultiplyAdd`].
pub const FACTORS_ARE_BFLOAT16: i64 = 0x40;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Matrix {
    pub rows: u32,
    /// A power of two.
    pub columns: u32,
    /// The size of the sub-group, also a power of two.
    pub lanes: u32,
    /// Whether it is B in `A * B + C`, whose rows can be packed in memory.
    pub is_right_factor: bool,
}

impl Matrix {
    pub fn elements(self) -> u32 {
        self.rows * self.columns
    }

    /// The last is not used in every work-item if the elements do not come out even.
    pub fn slots(self) -> u32 {
        self.elements().div_ceil(self.lanes)
    }
}

/// A *window* is four more operands: the row and the column in memory at which the matrix starts, and how many rows and
/// columns there are. What lies beyond them reads as zero and is not written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    /// Takes the pointer, the layout, the stride and perhaps a window. The stride counts elements, since the type of
    /// the pointer is only DPC++'s guess.
    Load(Matrix),
    /// Takes the matrix, and then the same.
    Store(Matrix),
    /// Takes an element and a window.
    Fill(Matrix),
    /// Takes A, B, C and SPIR-V's flags for their types.
    MultiplyAdd([Matrix; 3]),
    /// How many slots the work-item uses.
    Length(Matrix),
    /// Takes a slot, and gives its row and its column.
    Coordinates(Matrix),
}
