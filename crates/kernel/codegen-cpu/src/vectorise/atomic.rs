//! Atomic updates of scattered addresses, as in a histogram, and of one integer, as with a counter. The engine does all
//! other atomics, and lets a gang yield that may be waiting.

use ir::{AccessId, AccessKind, AtomicKind, CollectiveKind, Combine, Root, Value};
use llvm::has_atomic_update;

use super::address::{Location, Window};
use super::emitter::Emitter;

impl<'a> Emitter<'a> {
    /// The operation of an atomic that compiled code does by itself.
    pub(super) fn inline_update(&self, id: AccessId, address: Value) -> Option<Combine> {
        let access = &self.unit.prepared.accesses[id as usize];
        let AccessKind::Atomic { kind: AtomicKind::Update(operation), .. } = access.kind else { return None };
        let root = access.fixed_root().filter(|root| matches!(root, Root::Argument(_) | Root::Local(_)))?;
        // Floats are added in the order of the lanes. Other operations often change nothing, and then the engine
        // leaves global memory alone.
        let combines = !access.element.is_float() && (operation == Combine::Add || self.unit.prepared.is_local(root));
        let suits = self.lanes > 1 && !access.may_spin && (combines || !self.shapes[address].is_uniform());
        (suits && has_atomic_update(operation, access.element)).then_some(operation)
    }

    /// Leaves the old values in the result's slot.
    pub(super) fn atomic(&mut self, site: u32, id: AccessId, operation: Combine, operands: &[Value]) {
        let (b, access) = (self.b, &self.unit.prepared.accesses[id as usize]);
        let (slow, done) = (b.new_block(), b.new_block());
        let (one, bits) = (b.number(access.element), b.number(access.element.as_int()));
        self.fill_slots(operands, 2, 1);
        let (values, results) = (self.slot(2), self.slot(3));
        let window = self.window(id, access, operands[0], slow);
        let location = match self.shapes[operands[1]].is_uniform() {
            true => self.locate_line(&window, access, operands[1], slow),
            false => self.locate_each(&window, access, operands[1], slow),
        };
        if self.unit.keeps_shadows {
            let expect_written = |offset| b.expect(b.eq(b.field(bits, window.shadow, offset), -1), slow);
            self.if_shadowed(&window, |emitter| match location {
                Location::Line { first, .. } => expect_written(first),
                Location::Scattered { .. } => emitter.for_each_lane(location, |_, lane| expect_written(lane.offset)),
            });
        }
        if let Location::Line { first, .. } = location {
            let own = self.of_running_lanes(operation, self.vector(operands[2]));
            let before = self.scan(CollectiveKind::ExclusiveScan(operation), operation, own);
            let old = self.update(&window, first, operation, b.lane(b.combine(operation, before, own), self.lanes - 1));
            b.store(b.combine(operation, b.splat(own.ty(), old), before), results).aligned(8);
        } else {
            self.for_each_lane(location, |emitter, lane| {
                let old = emitter.update(&window, lane.offset, operation, b.element(one, values, lane.number));
                b.store(old, b.index(one, results, &[lane.number]));
            });
        }
        b.jump(done);
        b.begin(slow);
        self.hand_over_address(access, operands);
        self.call_site(site, self.mask);
        b.jump(done);
        b.begin(done);
    }

    /// Gives the old value.
    fn update(
        &self,
        window: &Window<'a>,
        offset: llvm::Value<'a>,
        operation: Combine,
        operand: llvm::Value<'a>,
    ) -> llvm::Value<'a> {
        let (b, target) = (self.b, self.b.at(window.data, offset));
        if !window.exclusive {
            return b.atomic_update(operation, target, operand).expect("an inline update has an instruction");
        }
        let old = b.load(operand.ty(), target).aligned(1);
        b.store(b.combine(operation, old, operand), target).aligned(1);
        old
    }
}
