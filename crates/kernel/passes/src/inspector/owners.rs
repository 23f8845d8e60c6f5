//! A slice as two kernels that show whether each written word of some allocations has one owner.
//!
//! Each allocation gets a *tag* of 32 bits for each cell. The first kernel *claims*: wherever the slice writes, it
//! stores the work-item's number. Of several that claim a cell, any may win. The second *tests*: wherever the slice
//! reads or writes, the tag has to be the work-item's own, or from an earlier launch. If that holds everywhere, all
//! accesses to a written cell come from one work-item, in whatever order they run. Neither kernel needs a lock or an
//! atomic, and tags are not wiped between launches, since each launch takes higher numbers.
//!
//! Two kinds of sharing pass too. Atomics of the whole device count as one more owner. And a read that barriers keep
//! from every write of its allocation may meet the tag of another work-item of its group.
//!
//! A slice may depend on words of an allocation that it inspects, such as an index in a struct. Those must have no tag
//! of this launch at all, which shows that the launch leaves them as the slice has read them.

use ir::{
    Access, AccessId, AccessKind, Binary, Builder, Builtin, Compare, Op, Probe, Root, Scope, SiteKind, Space, Type,
    Value,
};
use rustc_hash::{FxHashMap, FxHashSet};

use super::Slice;
use super::cells::{cell_shift, distance, offset_of_word, with_words};
use super::tables::Tables;
use crate::Prepared;
use crate::races::intervals;

const TAG: Type = Type::I32;
const TAG_SHIFT: u32 = 2;

/// Both kernels take the range of the launch, and [`arguments_with`](super::arguments_with) these words:
///
/// - The first tag, which is above all that are in the memory.
/// - The last, which is above the first by the number of work-items, counted in full groups.
/// - For each allocation, the address of its tags and its own.
pub struct Owners {
    /// Has to end before the other begins.
    pub claim: Prepared,
    /// Its probes are hit where a cell has several owners.
    pub test: Prepared,
    /// By site of `test`: the number of the allocation that a probe there is about.
    pub subjects: FxHashMap<u32, usize>,
    /// By allocation: a cell has two to this many bytes.
    shifts: Vec<u32>,
}

impl Owners {
    /// The room for the tags of the allocation with that number and size.
    pub fn tag_bytes(&self, allocation: usize, size: u64) -> u64 {
        size.div_ceil(1 << self.shifts[allocation]) << TAG_SHIFT
    }
}

/// How one access meets the tags.
#[derive(Clone, Copy)]
struct Role {
    allocation: usize,
    shift: u32,
    company: Company,
}

/// Whose tags an access may meet.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Company {
    Nobody,
    Itself,
    Group,
}

/// Builds the code that stands in for accesses.
struct Tagger<'a> {
    prepared: &'a Prepared,
    roles: FxHashMap<AccessId, Role>,
    /// Where the first tag is in the argument block.
    start: u32,
    counts_by_group: bool,
}

impl Slice<'_> {
    /// Of a slice for [`super::Sight::WorkItem`]. `writes` is its slice for just those accesses that write. Each list
    /// of `allocations` has all the accesses to one, and these go to no other.
    pub fn owners(&self, writes: &Slice, allocations: &[Vec<AccessId>]) -> Option<Owners> {
        let prepared = self.prepared;
        let (access, intervals) =
            (|id: &AccessId| &prepared.accesses[*id as usize], intervals::of(prepared, Space::Global));
        let shifts = Vec::from_iter(allocations.iter().map(|ids| cell_shift(prepared, ids)));
        let (mut roles, loads) = (FxHashMap::default(), [self, writes].map(|slice| slice.inputs().loads).concat());
        for (allocation, (ids, &shift)) in allocations.iter().zip(&shifts).enumerate() {
            let writers = || ids.iter().filter(|id| access(id).writes()).map(|id| &intervals[*id as usize]);
            for id in ids {
                let company = match () {
                    _ if loads.contains(id) => Company::Nobody,
                    _ if writers().any(|theirs| theirs.meets(&intervals[*id as usize])) => Company::Itself,
                    _ => Company::Group,
                };
                roles.insert(*id, Role { allocation, shift, company });
            }
        }
        let counts_by_group = roles.values().any(|role| role.company == Company::Group);
        let tagger = Tagger { prepared, roles, start: offset_of_word(prepared, 0), counts_by_group };
        let (mut subjects, mut tested) = (FxHashMap::default(), FxHashSet::default());
        let claim =
            writes.kernel(writes.cut()?.0, |b, tables, id, mark| tagger.claim(b, tables, id, mark.op.operands()[1]));
        let test = self.kernel(self.cut()?.0, |b, tables, id, mark| {
            let (address, role) = (mark.op.operands()[1], tagger.roles[&id]);
            // As for the two halves of `a[i] += 1`.
            if tested.insert((b.block, address, access(&id).bytes(), is_shared(access(&id)), role.company)) {
                tagger.test(b, tables, id, address);
                subjects.insert(tables.sites.len() as u32 - 1, role.allocation);
            }
        });
        let [claim, test] = [claim, test].map(|kernel| with_words(kernel, 2 + 2 * allocations.len()));
        Some(Owners { claim, test, subjects, shifts })
    }
}

fn is_shared(access: &Access) -> bool {
    access.atomic_scope() >= Some(Scope::Device)
}

impl Tagger<'_> {
    fn claim(&self, b: &mut Builder, tables: &mut Tables, id: AccessId, address: Value) {
        let (access, place) = self.tags_of(b, id, address, AccessKind::Write);
        let own = vec![self.own_tag(b, id); access.count as usize];
        let store = SiteKind::Store(tables.access(access));
        b.effect(tables.site(b, store, [&place[..], &own].concat()));
    }

    fn test(&self, b: &mut Builder, tables: &mut Tables, id: AccessId, address: Value) {
        let (access, place) = self.tags_of(b, id, address, AccessKind::Read);
        let types = vec![TAG; access.count as usize];
        let load = SiteKind::Load(tables.access(access));
        let tags = b.values(tables.site(b, load, place.into()), types);
        let (first, own) = (b.value(Op::Argument(self.start), TAG), self.own_tag(b, id));
        let company = self.roles[&id].company;
        let mut is_suspect = b.constant(Type::BOOL, 0);
        for tag in tags {
            let is_foreign = match company {
                Company::Nobody => b.constant(Type::BOOL, 1),
                Company::Itself => b.compare(Compare::Ne, tag, own),
                Company::Group => {
                    let (lowest, count) = self.tags_of_group(b);
                    let number = b.binary(Binary::Sub, tag, lowest);
                    b.compare(Compare::ULe, count, number)
                }
            };
            let is_claimed = b.compare(Compare::ULe, first, tag);
            let is_taken = b.binary(Binary::And, is_claimed, is_foreign);
            is_suspect = b.binary(Binary::Or, is_suspect, is_taken);
        }
        let probe = SiteKind::Probe { probe: Probe { rule: "owner".into(), aborts: false }, operands: Vec::new() };
        b.effect(tables.site(b, probe, vec![is_suspect]));
    }

    /// An access to the tags of the cells that one of the kernel touches, with its origin and its address.
    fn tags_of(&self, b: &mut Builder, id: AccessId, address: Value, kind: AccessKind) -> (Access, [Value; 2]) {
        let (access, Role { allocation, shift, .. }) = (&self.prepared.accesses[id as usize], self.roles[&id]);
        let place = offset_of_word(self.prepared, 2 + 2 * allocation);
        let (tags, mut offset) = (b.value(Op::Argument(place), Type::Pointer), distance(b, address, place + 8));
        let dropped = if access.granule() < 1 << shift { shift } else { shift.saturating_sub(TAG_SHIFT) };
        for (kind, bits) in [(Binary::AShr, dropped), (Binary::Shl, TAG_SHIFT + dropped - shift)] {
            if bits > 0 {
                offset = b.binary_with(kind, offset, bits.into());
            }
        }
        let (roots, count) = (vec![Root::Argument(place)], (access.bytes() >> shift).max(1));
        let of_tags = Access { kind, roots, element: TAG, count, align: TAG.bytes(), ..access.clone() };
        (of_tags, [tags, b.value(Op::Offset(tags, offset), Type::Pointer)])
    }

    fn own_tag(&self, b: &mut Builder, id: AccessId) -> Value {
        if is_shared(&self.prepared.accesses[id as usize]) {
            return b.value(Op::Argument(self.start + 8), TAG);
        }
        let (first, number) = if self.counts_by_group {
            (self.tags_of_group(b).0, linear(b, Builtin::LocalId, Builtin::FullLocalSize))
        } else {
            let [id, offset] = [Builtin::GlobalId, Builtin::GlobalOffset].map(|id| linear(b, id, Builtin::GlobalSize));
            (b.value(Op::Argument(self.start), TAG), b.binary(Binary::Sub, id, offset))
        };
        b.binary(Binary::Add, first, number)
    }

    /// The lowest tag of the work-group, and how many it has.
    fn tags_of_group(&self, b: &mut Builder) -> (Value, Value) {
        let [x, y, z] = [0, 1, 2].map(|axis| narrow(b, Builtin::FullLocalSize(axis)));
        let (plane, group) = (b.binary(Binary::Mul, x, y), linear(b, Builtin::GroupId, Builtin::GroupCount));
        let (count, first) = (b.binary(Binary::Mul, plane, z), b.value(Op::Argument(self.start), TAG));
        let before = b.binary(Binary::Mul, group, count);
        (b.binary(Binary::Add, first, before), count)
    }
}

fn narrow(b: &mut Builder, builtin: Builtin) -> Value {
    let wide = b.value(Op::Builtin(builtin), Type::I64);
    b.resize(wide, TAG)
}

/// The number of a point in a box, with x the fastest.
fn linear(b: &mut Builder, id: fn(u8) -> Builtin, size: fn(u8) -> Builtin) -> Value {
    [1, 0].into_iter().fold(narrow(b, id(2)), |rows, axis| {
        let (length, along) = (narrow(b, size(axis)), narrow(b, id(axis)));
        let before = b.binary(Binary::Mul, rows, length);
        b.binary(Binary::Add, before, along)
    })
}
