//! Atomic updates of scattered addresses, as in a histogram. The engine does all other atomics: it combines those of
//! one address, and lets a gang yield that may be waiting.

use ir::{AccessId, AccessKind, AtomicKind, Combine, Root, Type, Value};
use llvm::has_atomic_update;

use super::emitter::Emitter;

impl Emitter<'_> {
    /// The operation of an atomic that compiled code does by itself.
    pub(super) fn inline_update(&self, id: AccessId, address: Value) -> Option<Combine> {
        let access = &self.unit.prepared.accesses[id as usize];
        let AccessKind::Atomic { kind: AtomicKind::Update(operation), .. } = access.kind else { return None };
        let shared = matches!(access.fixed_root(), Some(Root::Argument(_) | Root::Local(_)));
        let scattered = shared && !access.may_spin && !self.shapes[address].is_uniform();
        (scattered && has_atomic_update(operation, access.element)).then_some(operation)
    }

    /// Leaves the old values in the result's slot. From the first lane that needs it on, the engine takes over.
    pub(super) fn atomic(&mut self, site: u32, id: AccessId, operation: Combine, operands: &[Value]) {
        let (b, access) = (self.b, &self.unit.prepared.accesses[id as usize]);
        let (slow, done, left) = (b.new_block(), b.new_block(), b.variable(self.mask.ty()));
        let (one, bits) = (b.number(access.element), b.number(access.element.as_int()));
        b.set(left, self.mask);
        self.fill_slots(operands, 2, 1);
        let (values, results) = (self.slot(2), self.slot(3));
        let window = self.window(id, access, operands[0], slow);
        let location = self.locate_each(&window, access, operands[1], slow);
        self.for_each_lane(location, |emitter, lane| {
            if emitter.unit.keeps_shadows {
                b.set(left, b.resize(lane.left, Type::Int(emitter.lanes as u16)));
                emitter.if_shadowed(&window, |_| b.expect(b.eq(b.field(bits, window.shadow, lane.offset), -1), slow));
            }
            let (target, operand) = (b.at(window.data, lane.offset), b.element(one, values, lane.number));
            let old = if window.exclusive {
                let old = b.load(one, target).aligned(1);
                b.store(b.combine(operation, old, operand), target).aligned(1);
                old
            } else {
                b.atomic_update(operation, target, operand).expect("an inline update has an instruction")
            };
            b.store(old, b.index(one, results, &[lane.number]));
        });
        b.jump(done);
        b.begin(slow);
        self.hand_over_address(access, operands);
        self.call_site(site, b.get(left));
        b.jump(done);
        b.begin(done);
    }
}
