//! The bytes that one work-item's access means, in flat or in interleaved memory.

use ir::VariableId;
use sys::mapping::Bytes;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Owner {
    Region(usize),
    Private(VariableId),
    /// The bytes after a local array, which are nobody's.
    Slack,
}

#[derive(Clone, Copy, Debug)]
pub struct View {
    pub owner: Owner,
    /// Of the whole region or variable.
    pub data: Bytes,
    pub shadow: Option<Bytes>,
    /// The part that is accessed.
    pub offset: usize,
    pub size: usize,
    pub interleaving: Option<Interleaving>,
}

#[derive(Clone, Copy, Debug)]
pub struct Interleaving {
    pub granule: usize,
    pub lanes: usize,
    pub lane: usize,
}

impl View {
    #[inline]
    pub fn flat(owner: Owner, data: Bytes, shadow: Option<Bytes>) -> View {
        View { owner, data, shadow, offset: 0, size: data.len(), interleaving: None }
    }

    /// Where the `size` bytes at `at` are, if they are together.
    #[inline]
    pub fn position(&self, at: usize, size: usize) -> Option<usize> {
        let offset = self.offset + at;
        let Some(Interleaving { granule, lanes, lane }) = self.interleaving else { return Some(offset) };
        let within = offset & (granule - 1);
        (within + size <= granule).then_some((offset - within) * lanes + lane * granule + within)
    }

    /// Reads 1, 2, 4 or 8 bytes of `plane`, which is the data or the shadow.
    #[inline]
    pub fn read(&self, plane: Bytes, at: usize, size: usize) -> u64 {
        match self.position(at, size) {
            Some(position) => plane.read_int(position, size),
            None => self.read_halves(plane, at, size / 2),
        }
    }

    #[cold]
    fn read_halves(&self, plane: Bytes, at: usize, half: usize) -> u64 {
        self.read(plane, at, half) | self.read(plane, at + half, half) << (8 * half)
    }

    #[inline]
    pub fn write(&self, plane: Bytes, at: usize, size: usize, value: u64) {
        match self.position(at, size) {
            Some(position) => plane.write_int(position, size, value),
            None => self.write_halves(plane, at, size / 2, value),
        }
    }

    #[cold]
    fn write_halves(&self, plane: Bytes, at: usize, half: usize, value: u64) {
        self.write(plane, at, half, value);
        self.write(plane, at + half, half, value >> (8 * half));
    }

    pub fn fill(&self, plane: Bytes, byte: u8) {
        match self.interleaving {
            None => plane.slice(self.offset, self.size).fill(byte),
            Some(_) => self.pieces().for_each(|(at, size)| self.write(plane, at, size, u64::from_ne_bytes([byte; 8]))),
        }
    }

    /// Offsets and sizes that cover the access in few reads.
    pub fn pieces(&self) -> impl DoubleEndedIterator<Item = (usize, usize)> + use<> {
        let largest = self.interleaving.map_or(8, |interleaving| interleaving.granule);
        let size = 1 << (self.offset | self.size | largest).trailing_zeros();
        (0..self.size).step_by(size).map(move |at| (at, size))
    }
}
