//! Checks a gang's addresses against a window, and finds where their bytes are.
//!
//! Addresses in a line need one test, of the lowest against a limit that leaves room for all lanes. Scattered ones that
//! are a uniform base and a 32-bit index are tested in 32 bits, and the rest in 64. A test may fail for a gang that
//! does nothing wrong, as when an idle lane is outside; the engine then looks at each lane. Local arrays are so short
//! that many gangs are at their ends, so there only running lanes are tested, and idle ones may reach into a margin.

use std::mem::offset_of;

use ir::{Access, AccessId, Binary, Cast, Op, Root, Type, Value};
use llvm::Block;
use passes::Placed;

use super::emitter::{Emitter, FRESH_DEPTH};
use super::shape::{Proof, Shape};
use crate::abi;

/// Indices below this are checked in 32 bits, where they cannot wrap around.
const INDEX_LIMIT: i64 = 1 << 30;

/// An [`abi::Window`] as it has been read, or that of a private variable.
pub struct Window<'a> {
    start: llvm::Value<'a>,
    limit: llvm::Value<'a>,
    pub data: llvm::Value<'a>,
    /// Null while everything is written, unless the window is `exclusive`.
    pub shadow: llvm::Value<'a>,
    /// That of a local array.
    pub local_bit: Option<llvm::Value<'a>>,
    /// No other thread can touch it.
    pub exclusive: bool,
    pub private: Option<Placed>,
    /// An address with the alignment of the access. Counting from it lets LLVM drop most alignment checks.
    aligned: llvm::Value<'a>,
}

/// Where the first element of each lane is, in bytes from the window's data.
#[derive(Clone, Copy)]
pub enum Location<'a> {
    Line {
        first: llvm::Value<'a>,
        stride: i64,
    },
    /// `first` plus `scale` times each lane's index, which is not negative. Idle lanes have one that is safe to read.
    Scattered {
        first: llvm::Value<'a>,
        scale: i64,
        indices: llvm::Value<'a>,
    },
}

/// An address as a uniform part and multiples of values that vary.
#[derive(Default)]
struct Sum {
    uniform: Vec<(Value, i64)>,
    varying: Vec<(Value, i64)>,
}

impl Window<'_> {
    fn alignment(&self, access: &Access) -> i64 {
        access.align.max(self.private.map_or(1, |placed| placed.granule)).into()
    }
}

impl<'a> Emitter<'a> {
    /// Goes to `slow` if the window is for another origin.
    pub(super) fn window(&self, id: AccessId, access: &Access, origin: Value, slow: Block<'a>) -> Window<'a> {
        let (b, root) = (self.b, access.fixed_root());
        if let Some(Root::Private(variable)) = root {
            return self.private_window(variable, access);
        }
        let (word, record) = (b.number(Type::I64), id as usize * size_of::<abi::Window>());
        let read = |ty, field: usize, is_fixed: bool| {
            let value = b.field(ty, self.to.windows, record + field);
            if is_fixed { value.invariant() } else { value }
        };
        let start = read(word, offset_of!(abi::Window, start), root.is_some());
        let limit = read(word, offset_of!(abi::Window, limit), root.is_some());
        let data = read(b.pointer(), offset_of!(abi::Window, data), root.is_some());
        let local = root.is_some_and(|root| self.unit.prepared.is_local(root));
        let shadow = read(b.pointer(), offset_of!(abi::Window, shadow), local);
        if root.is_none() {
            let claim = [offset_of!(abi::Window, claim_start), offset_of!(abi::Window, claim_length)];
            self.check_claim(claim.map(|field| read(word, field, false)), origin, slow);
        }
        let aligned = match root {
            Some(Root::Argument(offset)) => b.field(word, self.to.arguments, offset).invariant(),
            _ => word.zero(),
        };
        let local_bit = local.then(|| read(word, offset_of!(abi::Window, local_bit), true));
        Window { start, limit, data, shadow, local_bit, exclusive: local, private: None, aligned }
    }

    fn private_window(&self, variable: ir::VariableId, access: &Access) -> Window<'a> {
        let (_, placed) = self.frame.find(variable).expect("a private variable is in its function's frame");
        let [data, shadow] =
            [self.to.frame, self.to.frame_shadow].map(|base| self.b.at(base, placed.offset * u64::from(self.lanes)));
        let fits = access.element.bytes() == placed.granule;
        let limit = self.b.i64(if fits { (placed.size + 1).saturating_sub(access.bytes().into()) } else { 0 });
        let (start, private) = (self.private_address(variable), Some(placed));
        Window { start, limit, data, shadow, local_bit: None, exclusive: true, private, aligned: start }
    }

    /// The shadow of all lanes' copies of a private variable and its length, if a few stores can wipe it.
    pub(super) fn short_shadow(&self, variable: ir::VariableId) -> Option<(llvm::Value<'a>, u32)> {
        let ((_, placed), lanes) = (self.frame.find(variable)?, u64::from(self.lanes));
        let bytes =
            Some(placed.size.next_multiple_of(placed.granule.into()) * lanes).filter(|it| (1..=4096).contains(it))?;
        Some((self.b.at(self.to.frame_shadow, placed.offset * lanes), bytes as u32))
    }

    fn check_claim(&self, claim: [llvm::Value<'a>; 2], origin: Value, slow: Block<'a>) {
        let (b, origin) = (self.b, self.narrowest(origin));
        let [start, length] = claim.map(|value| b.splat(origin.ty(), value));
        let claimed = b.ult(b.sub(origin, start), length);
        b.expect(if origin.ty().lanes().is_some() { self.in_all_running_lanes(claimed) } else { claimed }, slow);
    }

    fn zero_when_idle(&self, vector: llvm::Value<'a>) -> llvm::Value<'a> {
        self.b.select(self.expand(self.mask), vector, 0)
    }

    fn expect_all(&self, booleans: llvm::Value<'a>, otherwise: Block<'a>) {
        self.b.expect(self.b.reduce("and", booleans), otherwise);
    }

    fn is_aligned(&self, window: &Window<'a>, access: &Access, address: llvm::Value<'a>) -> llvm::Value<'a> {
        self.b.eq(self.b.and(self.b.sub(address, window.aligned), window.alignment(access) - 1), 0)
    }

    /// Goes to `otherwise` unless the address is linear and all lanes are inside, or the idle ones in a margin.
    pub(super) fn locate_line(
        &self,
        window: &Window<'a>,
        access: &Access,
        address: Value,
        otherwise: Block<'a>,
    ) -> Location<'a> {
        let (b, first, stride) = (self.b, self.first(address), self.shapes[address].stride().unwrap_or(0));
        b.expect(self.is_linear_now(address), otherwise);
        let offset = b.sub(first, window.start);
        let beyond = stride.abs() * i64::from(self.lanes - 1);
        if window.local_bit.is_some() && !self.is_always_full() && (1..abi::LOCAL_MARGIN as i64).contains(&beyond) {
            let ends = [self.first_running_lane(), self.last_running_lane()];
            let ends = ends.map(|lane| b.add(offset, b.scale(lane, stride)));
            b.expect(b.ult(b.lanewise("umax", &ends), window.limit), otherwise);
        } else {
            let lowest = b.sub(offset, if stride < 0 { beyond } else { 0 });
            b.expect(b.ult(lowest, b.lanewise("usub.sat", &[window.limit, b.i64(beyond)])), otherwise);
        }
        b.expect(self.is_aligned(window, access, first), otherwise);
        match window.private {
            Some(_) => Location::Line { first: b.mul(offset, self.lanes), stride: access.element.bytes().into() },
            None => Location::Line { first: offset, stride },
        }
    }

    /// Goes to `slow` unless all running lanes are inside.
    pub(super) fn locate_each(
        &mut self,
        window: &Window<'a>,
        access: &Access,
        address: Value,
        slow: Block<'a>,
    ) -> Location<'a> {
        let (b, mut sum) = (self.b, Sum::default());
        self.add_terms(&mut sum, address, 1, FRESH_DEPTH);
        let indexed = match sum.varying[..] {
            [(term, scale)] if (1..1 << 20).contains(&scale) && scale % window.alignment(access) == 0 => {
                self.narrow_index(term).map(|index| (index, scale))
            }
            _ => None,
        };
        let location = match indexed {
            Some((index, scale)) => {
                let add = |base, &(term, factor): &(Value, i64)| b.add(base, b.mul(self.first(term), factor));
                let base = sum.uniform.iter().fold(b.i64(0), add);
                b.expect(self.is_aligned(window, access, base), slow);
                self.locate_indexed(window, base, index, scale, slow)
            }
            None => self.locate_anywhere(window, access, address, slow),
        };
        match (window.private, location) {
            (Some(placed), Location::Scattered { first, scale, indices }) => {
                let rows = b.mul(b.resize(indices, Type::I32), scale * i64::from(self.lanes));
                let indices = b.add(rows, rows.ty().steps(placed.granule.into()));
                Location::Scattered { first: b.mul(first, self.lanes), scale: 1, indices }
            }
            _ => location,
        }
    }

    /// Fills the slots of the origin and the address.
    pub(super) fn hand_over_address(&mut self, access: &Access, operands: &[Value]) {
        if access.fixed_root().is_none() {
            self.fill_slots(&operands[..1], 0, 0);
        }
        self.b.store(self.cold_vector(operands[1], FRESH_DEPTH), self.slot(1)).aligned(8);
    }

    /// Computes an address from its narrowest parts. They pass through memory, or LLVM would share the work with
    /// other cold code and so move it into the hot code before both.
    fn cold_vector(&mut self, value: Value, depth: u32) -> llvm::Value<'a> {
        let (b, ty, shape) = (self.b, self.ty(value), self.shapes[value]);
        let derived = matches!(shape, Shape::Likely { proof, .. } if proof != Proof::Lanes);
        match self.definitions.op(value) {
            _ if shape.is_uniform() => self.vector(value),
            Some(op @ (Op::Offset(..) | Op::Binary(..) | Op::Cast(..)))
                if depth > 0 && (derived || shape.stride().is_none() && ty.bits() == 64 && is_address_step(op)) =>
            {
                let operands: Vec<_> = op.operands().iter().map(|part| self.cold_vector(*part, depth - 1)).collect();
                self.compute(op, self.wide(ty), &operands)
            }
            _ if ty.bits() < 8 || ty.bits() > 64 => self.vector(value),
            _ => {
                let (slot, line) = (self.slot(1), shape.line());
                let input = if line.is_some() { self.first(value) } else { self.fresh_vector(value, depth) };
                b.store(input, slot).aligned(8);
                let output = b.load(input.ty(), slot).set_volatile(true).aligned(8);
                line.map_or(output, |line| self.line_from(output, line.stride))
            }
        }
    }

    fn add_terms(&self, sum: &mut Sum, value: Value, factor: i64, depth: u32) {
        if self.shapes[value].is_uniform() {
            return sum.uniform.push((value, factor));
        }
        let constant = |value: &Value| self.definitions.constant(*value);
        let parts: &[(Value, i64)] = match self.definitions.op(value).filter(|_| depth > 0) {
            Some(Op::Offset(a, b) | Op::Binary(Binary::Add, a, b)) => &[(*a, 1), (*b, 1)],
            Some(Op::Binary(Binary::Mul, a, b)) if let Some(by) = constant(b) => &[(*a, by)],
            Some(Op::Binary(Binary::Shl, a, b)) if let Some(by) = constant(b) => &[(*a, 1 << (by & 63))],
            Some(Op::Cast(Cast::IntToPtr | Cast::PtrToInt, a)) => &[(*a, 1)],
            _ => return sum.varying.push((value, factor)),
        };
        parts.iter().for_each(|(part, by)| self.add_terms(sum, *part, factor.wrapping_mul(*by), depth - 1));
    }

    /// The 32-bit vector that a term extends, and whether it does so with the sign.
    fn narrow_index(&mut self, term: Value) -> Option<(llvm::Value<'a>, bool)> {
        match *self.definitions.op(term)? {
            Op::Cast(kind @ (Cast::SignExtend | Cast::ZeroExtend), index) if self.ty(index).bits() <= 32 => {
                let vector = self.fresh_vector(index, FRESH_DEPTH);
                let signed = kind == Cast::SignExtend || self.ty(index).bits() < 32;
                Some((self.b.convert(kind, vector, self.wide(Type::I32)), signed))
            }
            _ => None,
        }
    }

    /// Counts elements from the window's start, so that one comparison in 32 bits covers both ends.
    fn locate_indexed(
        &self,
        window: &Window<'a>,
        base: llvm::Value<'a>,
        (index, signed): (llvm::Value<'a>, bool),
        scale: i64,
        slow: Block<'a>,
    ) -> Location<'a> {
        let b = self.b;
        let biased = b.add(b.sub(base, window.start), INDEX_LIMIT * scale);
        b.expect(b.ult(biased, 2 * INDEX_LIMIT * scale), slow);
        let (elements, first) = (b.udiv(biased, scale), b.urem(biased, scale));
        let elements = b.sub(elements, INDEX_LIMIT);
        let room = b.sub(b.add(window.limit, scale - 1), first);
        let count = b.lanewise("umin", &[b.udiv(room, scale), b.i64(INDEX_LIMIT)]);
        let [elements, count] = [elements, count].map(|wide| b.splat(index.ty(), b.resize(wide, Type::I32)));
        let mut indices = b.add(index, elements);
        if !signed {
            // An index with its top bit set could wrap around into the window.
            indices = b.or(indices, b.and(index, i32::MIN));
        }
        let indices = self.zero_when_idle(indices);
        self.expect_all(b.ult(indices, count), slow);
        Location::Scattered { first, scale, indices }
    }

    fn locate_anywhere(
        &mut self,
        window: &Window<'a>,
        access: &Access,
        address: Value,
        slow: Block<'a>,
    ) -> Location<'a> {
        let (b, addresses) = (self.b, self.fresh_vector(address, FRESH_DEPTH));
        let [start, limit, aligned] =
            [window.start, window.limit, window.aligned].map(|value| b.splat(addresses.ty(), value));
        let indices = self.zero_when_idle(b.sub(addresses, start));
        self.expect_all(b.ult(indices, limit), slow);
        let excess = b.and(b.sub(addresses, aligned), window.alignment(access) - 1);
        self.expect_all(b.eq(self.zero_when_idle(excess), 0), slow);
        Location::Scattered { first: b.i64(0), scale: 1, indices }
    }
}

fn is_address_step(op: &Op) -> bool {
    use Binary::{Add, Mul, Shl};
    use Cast::{SignExtend, ZeroExtend};
    matches!(op, Op::Offset(..) | Op::Binary(Add | Mul | Shl, ..) | Op::Cast(SignExtend | ZeroExtend, _))
}
