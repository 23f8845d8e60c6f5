//! Sets an inspector's bits. The planes are the thread's own, so plain loads and stores do.
//!
//! Lanes in a line take one run of bits. All others take theirs one after the other.

use std::mem::offset_of;

use ir::{Type, Value};

use super::emitter::{Emitter, FRESH_DEPTH};
use crate::abi::Group;
use crate::abi::marks::{CHUNK, CLASH, DIRTY_MAP};

/// The bits of one allocation.
#[derive(Clone, Copy)]
struct Plane<'a> {
    /// The address of all of the thread's planes.
    all: llvm::Value<'a>,
    offset: llvm::Value<'a>,
    /// Collects the bits that were set before.
    clash: llvm::Variable<'a>,
}

impl<'a> Emitter<'a> {
    pub(super) fn mark_cells(&mut self, shift: u32, cells: u32, once: bool, operands: &[Value]) {
        let (b, offset, size) = (self.b, operands[0], self.first(operands[1]));
        let all = b.field(b.pointer(), self.to.group, offset_of!(Group, marks)).invariant();
        let plane = Plane { all, offset: self.first(operands[2]), clash: b.variable(b.number(Type::I64)) };
        let (each, done, of_one) = (b.new_block(), b.new_block(), (u64::MAX >> (64 - cells)) as i64);
        b.set(plane.clash, 0);
        let is_short = |step: &u32| match *step {
            0 => !once,
            step => step.is_power_of_two() && step >= cells && step.saturating_mul(self.lanes) <= 64,
        };
        let stride = self.shapes[offset].stride().filter(|stride| stride % (1 << shift) == 0);
        if let Some(step) = stride.and_then(|stride| u32::try_from(stride >> shift).ok()).filter(is_short) {
            let (first, beyond) = (self.first(offset), i64::from(step * (self.lanes - 1)) << shift);
            b.expect(self.is_linear_now(offset), each);
            b.expect(b.ult(first, b.lanewise("usub.sat", &[size, b.i64(beyond)])), each);
            let lanes = if step == 0 { b.i64(1) } else { self.spread_mask(step) };
            self.set_bits(plane, b.lshr(first, shift), b.mul(lanes, of_one), true);
            b.jump(done);
        } else {
            b.jump(each);
        }
        b.begin(each);
        let (offsets, slot) = (self.fresh_vector(offset, FRESH_DEPTH), self.slot(0));
        let inside = b.and(self.compress(b.ult(offsets, b.splat(offsets.ty(), size))), self.mask);
        let (lanes_left, again) = (b.variable(b.number(Type::I32)), b.new_block());
        b.store(b.lshr(offsets, shift), slot).aligned(8);
        b.set(lanes_left, b.resize(inside, Type::I32));
        b.jump(again);
        b.begin(again);
        let left = b.get(lanes_left);
        b.require(b.ne(left, 0), done);
        let cell = b.element(size.ty(), slot, b.lanewise("cttz", &[left, b.bool(true)]));
        self.set_bits(plane, cell, b.i64(of_one), cells > 1);
        b.set(lanes_left, b.and(left, b.sub(left, 1)));
        b.jump(again);
        b.begin(done);
        if once {
            let (clash, word) = (b.get(plane.clash), b.sub(plane.offset, CLASH as i64));
            self.unless(b.eq(clash, 0), |_| b.set_field(clash, all, word));
        }
    }

    /// The mask with its bits that far apart, in 64 bits.
    fn spread_mask(&self, step: u32) -> llvm::Value<'a> {
        let (b, mask) = (self.b, self.b.resize(self.mask, Type::I64));
        // Each round moves the upper half of every run of lanes to where that half begins.
        (0..self.lanes.ilog2()).rev().filter(|_| step > 1).fold(mask, |bits, round| {
            let run = 1 << round;
            let kept = (0..self.lanes).fold(0u64, |all, lane| all | 1 << (lane / run * run * step + lane % run));
            b.and(b.or(bits, b.shl(bits, run * (step - 1))), kept as i64)
        })
    }

    /// Sets `bits` from a cell on. Unless they `may_straddle` two words, they are one.
    fn set_bits(&self, plane: Plane<'a>, cell: llvm::Value<'a>, bits: llvm::Value<'a>, may_straddle: bool) {
        let (b, within) = (self.b, self.b.and(cell, 63));
        let first = b.add(plane.offset, b.shl(b.lshr(cell, 6), 3));
        let rest = may_straddle.then(|| (b.add(first, 8), b.lshr(b.lshr(bits, 1), b.xor(within, 63))));
        for (word, new) in [(first, b.shl(bits, within))].into_iter().chain(rest) {
            let old = b.field(new.ty(), plane.all, word);
            b.set_field(b.or(old, new), plane.all, word);
            b.set(plane.clash, b.or(b.get(plane.clash), b.and(old, new)));
            let flag = b.sub(b.lshr(word, CHUNK.ilog2()), DIRTY_MAP as i64);
            b.set_field(b.number(Type::I8).constant(1), plane.all, flag);
        }
    }
}
