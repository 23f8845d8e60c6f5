//! Checks a gang's addresses against a window, and finds where their bytes are.

use std::mem::offset_of;

use ir::{Access, AccessId, Binary, Cast, Op, Root, Type, Value};
use llvm::{Form, effect, value};
use passes::Placed;

use super::Emitter;
use super::shape::{Proof, Shape};
use super::site::FRESH_DEPTH;
use crate::abi;

/// Indices below this are checked in 32 bits, where they cannot wrap around.
const INDEX_LIMIT: i64 = 1 << 30;

pub struct Window {
    start: String,
    limit: String,
    pub data: String,
    /// Null while everything is written, unless `always_shadowed`.
    pub shadow: String,
    pub always_shadowed: bool,
    /// No other thread can touch it.
    pub exclusive: bool,
    pub private: Option<Placed>,
    /// An address with the alignment of the access. Counting from it lets LLVM drop most alignment checks.
    aligned: String,
}

/// Where the first element of each lane is, in bytes from the window's data.
pub enum Location {
    Line {
        first: String,
        stride: i64,
    },
    /// `first` plus `scale` times each lane's index, which is not negative. Idle lanes have one that is safe to read.
    Scattered {
        first: String,
        scale: i64,
        indices: String,
        form: Form,
    },
}

/// An address as a uniform part and multiples of values that vary.
#[derive(Default)]
struct Sum {
    uniform: Vec<(Value, i64)>,
    varying: Vec<(Value, i64)>,
}

impl Emitter<'_> {
    /// Goes to `slow` if the window is for another origin.
    pub(super) fn window(&mut self, id: AccessId, access: &Access, origin: Value, slow: &str) -> Window {
        let root = access.fixed_root();
        if let Some(Root::Private(variable)) = root {
            let (_, placed) = self.frame.find(variable).expect("a private variable is in its function's frame");
            let [data, shadow] =
                ["%frame", "%frame.shadow"].map(|base| self.text.at(base, placed.offset * u64::from(self.lanes)));
            let fits = access.element.bytes() == placed.granule;
            let limit = if fits { (placed.size + 1).saturating_sub(access.bytes().into()) } else { 0 };
            let (start, limit) = (self.private_address(variable), limit.to_string());
            let aligned = start.clone();
            return Window {
                start,
                limit,
                data,
                shadow,
                always_shadowed: true,
                exclusive: true,
                private: Some(placed),
                aligned,
            };
        }
        let record = id as usize * size_of::<abi::Window>();
        let mut read = |ty: &str, field: usize| match root {
            Some(_) => self.text.fixed_field(ty, "%windows", record + field),
            None => self.text.field(ty, "%windows", record + field),
        };
        let (start, limit) = (read("i64", offset_of!(abi::Window, start)), read("i64", offset_of!(abi::Window, limit)));
        let data = read("ptr", offset_of!(abi::Window, data));
        let local = root.is_some_and(|root| self.module.prepared.is_local(root));
        let shadow = if local {
            read("ptr", offset_of!(abi::Window, shadow))
        } else {
            self.text.field("ptr", "%windows", record + offset_of!(abi::Window, shadow))
        };
        if root.is_none() {
            self.check_claim(record, origin, slow);
        }
        let aligned = match root {
            Some(Root::Argument(offset)) => self.text.fixed_field("i64", "%arguments", offset as usize),
            _ => "0".into(),
        };
        Window { start, limit, data, shadow, always_shadowed: local, exclusive: local, private: None, aligned }
    }

    fn check_claim(&mut self, record: usize, origin: Value, slow: &str) {
        let start = self.text.field("i64", "%windows", record + offset_of!(abi::Window, claim_start));
        let length = self.text.field("i64", "%windows", record + offset_of!(abi::Window, claim_length));
        let uniform = self.shapes[origin].is_uniform();
        let form = if uniform { Form::scalar(Type::I64) } else { self.wide(Type::I64) };
        let origin = if uniform { self.first(origin) } else { self.vector(origin) };
        let (start, length) = (self.text.splat(form, &start), self.text.splat(form, &length));
        let offset = value!(self.text, "sub {form} {origin}, {start}");
        let mut claimed = value!(self.text, "icmp ult {form} {offset}, {length}");
        if !uniform {
            claimed = self.in_all_running_lanes(&claimed);
        }
        self.text.expect(&claimed, slow);
    }

    pub(super) fn in_all_running_lanes(&mut self, booleans: &str) -> String {
        let (lanes, bits) = (self.mask_form(), self.compress(booleans));
        let holding = value!(self.text, "and {lanes} {bits}, {}", self.mask);
        value!(self.text, "icmp eq {lanes} {holding}, {}", self.mask)
    }

    fn zero_when_idle(&mut self, form: Form, vector: &str) -> String {
        let running = self.expand(&self.mask.clone());
        value!(self.text, "select {} {running}, {form} {vector}, {form} zeroinitializer", form.with(Type::BOOL))
    }

    fn expect_all(&mut self, booleans: &str, otherwise: &str) {
        let all = value!(self.text, "call i1 @llvm.vector.reduce.and({} {booleans})", self.wide(Type::BOOL));
        self.text.expect(&all, otherwise);
    }

    fn alignment(window: &Window, access: &Access) -> i64 {
        access.align.max(window.private.map_or(1, |placed| placed.granule)).into()
    }

    fn is_aligned(&mut self, window: &Window, access: &Access, address: &str) -> String {
        let distance = value!(self.text, "sub i64 {address}, {}", window.aligned);
        let excess = value!(self.text, "and i64 {distance}, {}", Self::alignment(window, access) - 1);
        value!(self.text, "icmp eq i64 {excess}, 0")
    }

    /// Goes to `otherwise` unless the address is linear and all lanes, idle ones too, are inside.
    pub(super) fn locate_line(
        &mut self,
        window: &Window,
        access: &Access,
        address: Value,
        otherwise: &str,
    ) -> Location {
        let (first, stride) = (self.first(address), self.shapes[address].stride().unwrap_or(0));
        self.text.expect(&self.is_linear_now(address), otherwise);
        let offset = value!(self.text, "sub i64 {first}, {}", window.start);
        // A strided load reads whole strides.
        let beyond = (stride.abs() * i64::from(self.lanes) - i64::from(access.bytes())).max(0);
        let lowest = value!(self.text, "sub i64 {offset}, {}", if stride < 0 { beyond } else { 0 });
        let limit = value!(self.text, "call i64 @llvm.usub.sat(i64 {}, i64 {beyond})", window.limit);
        let inside = value!(self.text, "icmp ult i64 {lowest}, {limit}");
        self.text.expect(&inside, otherwise);
        let aligned = self.is_aligned(window, access, &first);
        self.text.expect(&aligned, otherwise);
        match window.private {
            Some(_) => Location::Line {
                first: value!(self.text, "mul i64 {offset}, {}", self.lanes),
                stride: access.element.bytes().into(),
            },
            None => Location::Line { first: offset, stride },
        }
    }

    /// Goes to `slow` unless all running lanes are inside.
    pub(super) fn locate_each(&mut self, window: &Window, access: &Access, address: Value, slow: &str) -> Location {
        let mut sum = Sum::default();
        self.add_terms(&mut sum, address, 1, FRESH_DEPTH);
        let indexed = match sum.varying[..] {
            [(term, scale)] if (1..1 << 20).contains(&scale) && scale % Self::alignment(window, access) == 0 => {
                self.narrow_index(term).map(|(index, signed)| (index, signed, scale))
            }
            _ => None,
        };
        let location = match indexed {
            Some((index, signed, scale)) => {
                let mut base = "0".to_owned();
                for (term, factor) in sum.uniform {
                    let product = value!(self.text, "mul i64 {}, {factor}", self.first(term));
                    base = value!(self.text, "add i64 {base}, {product}");
                }
                let aligned = self.is_aligned(window, access, &base);
                self.text.expect(&aligned, slow);
                self.locate_indexed(window, &base, (index, signed), scale, slow)
            }
            None => self.locate_anywhere(window, access, address, slow),
        };
        match (window.private, location) {
            (Some(placed), Location::Scattered { first, scale, indices, form }) => {
                let granule = i64::from(placed.granule);
                let narrow = form.with(Type::I32);
                let indices = self.text.cast(Cast::Truncate, form, &indices, narrow);
                let rows =
                    value!(self.text, "mul {narrow} {indices}, {}", narrow.constant(scale * i64::from(self.lanes)));
                let indices = value!(self.text, "add {narrow} {rows}, {}", narrow.steps(granule));
                Location::Scattered {
                    first: value!(self.text, "mul i64 {first}, {}", self.lanes),
                    scale: 1,
                    indices,
                    form: narrow,
                }
            }
            (_, location) => location,
        }
    }

    /// Fills the slots of the origin and the address.
    pub(super) fn hand_over_address(&mut self, access: &Access, operands: &[Value]) {
        if access.fixed_root().is_none() {
            self.fill_slots(&operands[..1], 0, 0);
        }
        let (vector, slot) = (self.cold_vector(operands[1], FRESH_DEPTH), self.slot(1));
        effect!(self.text, "store {} {vector}, ptr {slot}, align 8", self.wide(Type::I64));
    }

    /// Computes an address from its narrowest parts. They pass through memory, or LLVM would share the work with
    /// other cold code and so move it into the hot code before both.
    fn cold_vector(&mut self, value: Value, depth: u32) -> String {
        let (form, shape) = (self.wide(self.ty(value)), self.shapes[value]);
        let derived = matches!(shape, Shape::Likely { proof, .. } if proof != Proof::Lanes);
        match self.definitions.op(value) {
            _ if shape.is_uniform() => self.vector(value),
            Some(op @ (Op::Offset(..) | Op::Binary(..) | Op::Cast(..)))
                if depth > 0
                    && (derived || shape.stride().is_none() && form.ty.bits() == 64 && is_address_step(op)) =>
            {
                let operands: Vec<String> =
                    op.operands().iter().map(|part| self.cold_vector(*part, depth - 1)).collect();
                self.compute(op, form, &operands)
            }
            _ if form.ty.bits() < 8 || form.ty.bits() > 64 => self.vector(value),
            _ => {
                let (held, slot) =
                    (if let Shape::Linear(_) = shape { Form::scalar(form.ty) } else { form }, self.slot(1));
                let input = if held == form { self.fresh_vector(value, depth) } else { self.first(value) };
                effect!(self.text, "store {held} {input}, ptr {slot}, align 8");
                let output = value!(self.text, "load volatile {held}, ptr {slot}, align 8");
                if held == form { output } else { self.line_from(form.ty, &output, shape.stride().unwrap_or(0)) }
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
    fn narrow_index(&mut self, term: Value) -> Option<(String, bool)> {
        let narrow = self.wide(Type::I32);
        match *self.definitions.op(term)? {
            Op::Cast(kind @ (Cast::SignExtend | Cast::ZeroExtend), index) if self.ty(index).bits() <= 32 => {
                let vector = self.fresh_vector(index, FRESH_DEPTH);
                let signed = kind == Cast::SignExtend || self.ty(index).bits() < 32;
                Some((self.text.cast(kind, self.wide(self.ty(index)), &vector, narrow), signed))
            }
            _ => None,
        }
    }

    /// Counts elements from the window's start, so that one comparison in 32 bits covers both ends.
    fn locate_indexed(
        &mut self,
        window: &Window,
        base: &str,
        index: (String, bool),
        scale: i64,
        slow: &str,
    ) -> Location {
        let ((index, signed), form) = (index, self.wide(Type::I32));
        let distance = value!(self.text, "sub i64 {base}, {}", window.start);
        let biased = value!(self.text, "add i64 {distance}, {}", INDEX_LIMIT * scale);
        let near = value!(self.text, "icmp ult i64 {biased}, {}", 2 * INDEX_LIMIT * scale);
        self.text.expect(&near, slow);
        let (elements, first) =
            (value!(self.text, "udiv i64 {biased}, {scale}"), value!(self.text, "urem i64 {biased}, {scale}"));
        let elements = value!(self.text, "sub i64 {elements}, {INDEX_LIMIT}");
        let room = value!(self.text, "add i64 {}, {}", window.limit, scale - 1);
        let room = value!(self.text, "sub i64 {room}, {first}");
        let count = value!(self.text, "udiv i64 {room}, {scale}");
        let count = value!(self.text, "call i64 @llvm.umin(i64 {count}, i64 {INDEX_LIMIT})");
        let [elements, count] = [elements, count].map(|wide| {
            let narrow = value!(self.text, "trunc i64 {wide} to i32");
            self.text.splat(form, &narrow)
        });
        let indices = value!(self.text, "add {form} {index}, {elements}");
        let mut indices = indices;
        if !signed {
            // An index with its top bit set could wrap around into the window.
            let top = value!(self.text, "and {form} {index}, {}", form.constant(i32::MIN.into()));
            indices = value!(self.text, "or {form} {indices}, {top}");
        }
        let indices = self.zero_when_idle(form, &indices);
        let inside = value!(self.text, "icmp ult {form} {indices}, {count}");
        self.expect_all(&inside, slow);
        Location::Scattered { first, scale, indices, form }
    }

    fn locate_anywhere(&mut self, window: &Window, access: &Access, address: Value, slow: &str) -> Location {
        let (form, addresses) = (self.wide(Type::I64), self.fresh_vector(address, FRESH_DEPTH));
        let [start, limit, aligned] =
            [&window.start, &window.limit, &window.aligned].map(|value| self.text.splat(form, value));
        let indices = value!(self.text, "sub {form} {addresses}, {start}");
        let indices = self.zero_when_idle(form, &indices);
        let inside = value!(self.text, "icmp ult {form} {indices}, {limit}");
        self.expect_all(&inside, slow);
        let distance = value!(self.text, "sub {form} {addresses}, {aligned}");
        let excess = value!(self.text, "and {form} {distance}, {}", form.constant(Self::alignment(window, access) - 1));
        let excess = self.zero_when_idle(form, &excess);
        let aligned = value!(self.text, "icmp eq {form} {excess}, zeroinitializer");
        self.expect_all(&aligned, slow);
        Location::Scattered { first: "0".into(), scale: 1, indices, form }
    }
}

fn is_address_step(op: &Op) -> bool {
    use Binary::{Add, Mul, Shl};
    use Cast::{SignExtend, ZeroExtend};
    matches!(op, Op::Offset(..) | Op::Binary(Add | Mul | Shl, ..) | Op::Cast(SignExtend | ZeroExtend, _))
}
