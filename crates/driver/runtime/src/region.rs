//! The shapes of copies and fills.

use std::ops::Range;

/// Where the rows of one end of a copy lie.
#[derive(Clone, Copy, Debug)]
pub struct Region {
    /// Of the first row's first byte.
    pub address: u64,
    /// Bytes from the start of a row to that of the next.
    pub row_pitch: u64,
    /// Bytes from the start of a slice to that of the next.
    pub slice_pitch: u64,
}

/// How much a copy moves. It is the same at both ends.
#[derive(Clone, Copy, Debug)]
pub struct Extent {
    /// Bytes in a row.
    pub width: u64,
    /// In each slice.
    pub rows: u64,
    /// It is 1 in fewer than three dimensions.
    pub slices: u64,
}

impl Extent {
    /// A single row.
    pub fn linear(bytes: u64) -> Extent {
        Extent { width: bytes, rows: 1, slices: 1 }
    }

    /// Without the gaps. It saturates, as all sums here do, so that an absurd size stays absurd.
    pub fn bytes(&self) -> u64 {
        self.width.saturating_mul(self.rows).saturating_mul(self.slices)
    }
}

impl Region {
    /// For a single row, which needs no pitches.
    pub fn linear(address: u64) -> Region {
        Region { address, row_pitch: 0, slice_pitch: 0 }
    }

    /// From the first byte to the end of the last row.
    pub fn span(&self, extent: Extent) -> Range<u64> {
        let last_row = extent.rows.saturating_sub(1).saturating_mul(self.row_pitch);
        let last_slice = extent.slices.saturating_sub(1).saturating_mul(self.slice_pitch);
        self.address..[last_row, last_slice, extent.width].into_iter().fold(self.address, u64::saturating_add)
    }

    /// The addresses of each, slice by slice.
    pub fn rows(self, extent: Extent) -> impl Iterator<Item = Range<u64>> {
        (0..extent.slices).flat_map(move |slice| {
            (0..extent.rows).map(move |row| {
                let offset = slice.saturating_mul(self.slice_pitch).saturating_add(row.saturating_mul(self.row_pitch));
                let start = self.address.saturating_add(offset);
                start..start.saturating_add(extent.width)
            })
        })
    }
}
