//! Reading and writing registers, by chunks and by lanes.

use ir::scalar::{Bits, truncated};
use sys::mapping::{Bytes, Plain};

use crate::steps::{Class, Move, Register, Typed};

#[derive(Clone, Copy)]
pub struct Registers<const N: usize> {
    own: Bytes,
    constants: Bytes,
    /// In lanes.
    room: usize,
}

/// What one lane of a register is.
pub trait Lane: Plain + Default {}
impl Lane for u32 {}
impl Lane for u64 {}

impl<const N: usize> Registers<N> {
    pub fn new(own: Bytes, constants: Bytes, room: usize) -> Self {
        Registers { own, constants, room }
    }

    #[inline(always)]
    fn room(self) -> usize {
        if N == 1 { 1 } else { self.room }
    }

    /// Some bytes of a register.
    #[inline(always)]
    pub fn part(self, Register(number): Register, offset: usize, bytes: usize) -> Bytes {
        let all = if number & Register::CONSTANT == 0 { self.own } else { self.constants };
        all.slice((number & !Register::CONSTANT) as usize + offset, bytes)
    }

    #[inline(always)]
    pub fn whole(self, register: Register, class: Class) -> Bytes {
        self.part(register, 0, class.bytes(self.room()))
    }

    /// The first lane of each chunk.
    #[inline(always)]
    pub fn chunks(self) -> impl Iterator<Item = usize> {
        (0..self.room() / N).map(|chunk| chunk * N)
    }

    #[inline(always)]
    pub fn chunk<T: Lane>(self, register: Register, first: usize) -> [T; N] {
        self.part(register, first * size_of::<T>(), N * size_of::<T>()).read(0)
    }

    #[inline(always)]
    pub fn set_chunk<T: Lane>(self, register: Register, first: usize, lane: impl Fn(usize) -> T) {
        let mut values = [T::default(); N];
        for (number, value) in values.iter_mut().enumerate() {
            *value = lane(number);
        }
        self.own.write(register.0 as usize + first * size_of::<T>(), values);
    }

    #[inline(always)]
    pub fn mask(self, register: Register) -> u32 {
        self.part(register, 0, 4).read(0)
    }

    #[inline(always)]
    pub fn set_mask(self, register: Register, mask: u32) {
        self.own.write(register.0 as usize, mask);
    }

    #[inline(always)]
    pub fn map<A: Lane, R: Lane>(self, to: Register, a: Register, compute: impl Fn(A) -> R) {
        for first in self.chunks() {
            let a = self.chunk(a, first);
            self.set_chunk(to, first, |lane| compute(a[lane]));
        }
    }

    #[inline(always)]
    pub fn zip<T: Lane>(self, to: Register, [a, b, _]: [Register; 3], compute: impl Fn(T, T) -> T) {
        for first in self.chunks() {
            let (a, b) = (self.chunk(a, first), self.chunk(b, first));
            self.set_chunk(to, first, |lane| compute(a[lane], b[lane]));
        }
    }

    /// The mask of the lanes for which something holds.
    #[inline(always)]
    pub fn test<T: Lane>(self, a: Register, b: Register, holds: impl Fn(T, T) -> bool) -> u32 {
        let mut mask = 0;
        for first in self.chunks() {
            let (a, b, mut bits) = (self.chunk(a, first), self.chunk(b, first), 0);
            for lane in 0..N {
                bits |= if holds(a[lane], b[lane]) { 1 << lane } else { 0 };
            }
            mask |= bits << first;
        }
        mask
    }

    #[inline(always)]
    pub fn select<T: Lane>(self, to: Register, mask: u32, then: Register, otherwise: Register) {
        for first in self.chunks() {
            let (then, otherwise, mask) = (self.chunk::<T>(then, first), self.chunk(otherwise, first), mask >> first);
            self.set_chunk(to, first, |lane| {
                std::hint::select_unpredictable(mask & 1 << lane != 0, then[lane], otherwise[lane])
            });
        }
    }

    /// Moves the lanes of a mask, and leaves the others.
    #[inline(always)]
    pub fn blend(self, Move { to, from, class }: Move, mask: u32) {
        match class {
            Class::Mask => self.set_mask(to, self.mask(from) & mask | self.mask(to) & !mask),
            Class::Word => self.select::<u32>(to, mask, from, to),
            Class::Double => self.select::<u64>(to, mask, from, to),
            Class::Quad => (0..self.room())
                .filter(|lane| mask >> lane & 1 != 0)
                .for_each(|lane| self.part(to, 16 * lane, 16).copy_from(self.part(from, 16 * lane, 16))),
        }
    }

    #[inline(always)]
    pub fn clear(self, Typed { register, ty }: Typed) {
        match Class::of(ty) {
            Class::Mask => self.set_mask(register, 0),
            Class::Word => self.chunks().for_each(|first| self.set_chunk(register, first, |_| 0u32)),
            class => self.whole(register, class).fill(0),
        }
    }

    #[inline(always)]
    pub fn get(self, Typed { register, ty }: Typed, lane: usize) -> Bits {
        match Class::of(ty) {
            Class::Mask => (self.mask(register) >> lane & 1).into(),
            Class::Word => self.part(register, 4 * lane, 4).read::<u32>(0).into(),
            Class::Double => self.part(register, 8 * lane, 8).read::<u64>(0).into(),
            Class::Quad => Bits::from_le_bytes(self.part(register, 16 * lane, 16).read(0)),
        }
    }

    /// Cuts off what the type has no room for.
    #[inline(always)]
    pub fn set(self, Typed { register, ty }: Typed, lane: usize, bits: Bits) {
        let (offset, bits) = (register.0 as usize, truncated(ty, bits));
        match Class::of(ty) {
            Class::Mask => self.set_mask(register, self.mask(register) & !(1 << lane) | (bits as u32) << lane),
            Class::Word => self.own.write(offset + 4 * lane, bits as u32),
            Class::Double => self.own.write(offset + 8 * lane, bits as u64),
            Class::Quad => self.own.write(offset + 16 * lane, bits.to_le_bytes()),
        }
    }

    /// Gives all lanes one value, of up to 64 bits.
    #[inline(always)]
    pub fn splat(self, Typed { register, ty }: Typed, bits: u64) {
        let bits = truncated(ty, bits.into()) as u64;
        match Class::of(ty) {
            Class::Mask => self.set_mask(register, (bits as u32).wrapping_neg()),
            Class::Word => self.chunks().for_each(|first| self.set_chunk(register, first, |_| bits as u32)),
            _ => self.chunks().for_each(|first| self.set_chunk(register, first, |_| bits)),
        }
    }

    /// Writes the first lanes of a value one after the other, each in the size of its type.
    #[inline(always)]
    pub fn pack(self, value: Typed, lanes: usize, target: Bytes) {
        match value.ty.bytes() as usize {
            _ if value.ty.bits() == 1 => target.write(0, self.mask(value.register)),
            size @ (4 | 8) => copy::<N>(target.slice(0, size * lanes), self.part(value.register, 0, size * lanes)),
            size => (0..lanes).for_each(|lane| target.write_int(lane * size, size, self.get(value, lane) as u64)),
        }
    }

    /// Undoes [`Registers::pack`].
    #[inline(always)]
    pub fn unpack(self, value: Typed, lanes: usize, source: Bytes) {
        match value.ty.bytes() as usize {
            _ if value.ty.bits() == 1 => self.set_mask(value.register, source.read(0)),
            size @ (4 | 8) => copy::<N>(self.part(value.register, 0, size * lanes), source.slice(0, size * lanes)),
            size => (0..lanes).for_each(|lane| self.set(value, lane, source.read_int(lane * size, size).into())),
        }
    }
}

/// The usual lengths need no call.
#[inline(always)]
fn copy<const N: usize>(target: Bytes, source: Bytes) {
    match source.len() {
        bytes if bytes == 4 * N => target.write(0, source.read::<[u32; N]>(0)),
        bytes if bytes == 8 * N => target.write(0, source.read::<[u64; N]>(0)),
        _ => target.copy_from(source),
    }
}
