// Finds data races without locks, whatever order the work-items run in, and collects footprints.
//
// A cell has the stamp of the last plain write. Of each other class of access it has two: the greatest, and the
// greatest with the numbers of groups, sub-groups and lanes inverted. Since a stamp goes group, time, sub-group, time,
// lane, whatever races with a third access of the class also races with one of those two. Each access leaves its stamp
// before it looks at the others, so of two at once, one sees the other.
#pragma once

#include "ordering.hpp"

// The narrowest scope that holds both work-items, or `WORK_ITEM` if the accesses are ordered.
INLINE u32 distance_of(Layout& layout, Time time, u64 own, u64 other) {
  u64 differing = own ^ other;
  if (differing >> LAUNCH_SHIFT) return WORK_ITEM;
  if (differing & layout.group.mask) return DEVICE;
  if (differing & layout.time.mask) {
    bool is_unordered = time.is_awaiting && get(layout.time, other) + 1 == time.group;
    return is_unordered && differing & layout.sub_group.mask ? WORK_GROUP : WORK_ITEM;
  }
  if (differing & layout.sub_group.mask) return WORK_GROUP;
  return differing & layout.lane.mask && (other & layout.sub_time.mask) >= put(layout.sub_time, time.whole_sub_group)
             ? SUB_GROUP
             : WORK_ITEM;
}

COLD void raced(Context context, Use use, Time time, u32 subject, u64 offset, u64 own, u64 other, u32 other_kind) {
  context.start();
  bool is_global = kind_of(subject) == GLOBAL_SUBJECT;
  Layout& layout = state.stamps[is_global];
  u32 distance = distance_of(layout, time, own, other);
  if (distance == SUB_GROUP && (own ^ other) & layout.sub_time.mask && time.met >> item_of(layout, other) % 32 & 1)
    return;
  Verdict verdict = state.releases ? judge_order(*context.trail, time, is_global, other, distance) : RACES;
  if (verdict == ORDERED) return;
  auto ran_out = [](StampField& field, u32 now) { return now && now >= field.mask >> field.shift; };
  if ((distance < DEVICE && ran_out(layout.time, time.group)) ||
      (distance == SUB_GROUP && ran_out(layout.sub_time, time.sub_group)))
    return set_flag(report().ticks_ran_out);
  bool same_value = use.kind() == WRITE && other_kind == WRITE && u8(own) == u8(other);
  u32 code = same_value * SAME_VALUE | use.is_source() * BY_SOURCE | (distance == SUB_GROUP) * IN_SUB_GROUP;
  if (verdict == UNKNOWN) code = UNDECIDED;
  u64 partner = (is_global ? get(layout.group, other) : group()) << ITEM_BITS | item_of(layout, other);
  u64 unfenced = distance < DEVICE && time.passed_unfenced;
  note(context, key_of(RACE, use.site(), get(layout.access, other), code), subject, offset, partner,
       distance | unfenced << 32);
}

INLINE void add_to_footprint(u32* bits, u64 first, u64 last) {
  for (u64 word = first / 32; word <= last / 32; word++) {
    u32 own = (word == first / 32 ? ~0u << first % 32 : ~0u) & (word == last / 32 ? ~0u >> (31 - last % 32) : ~0u);
    if (~bits[word] & own) __atomic_fetch_or(bits + word, own, __ATOMIC_RELAXED);
  }
}

// Leaves a stamp in the two words of its class, and gives the stamps that were there.
INLINE void leave_stamp(u64* pair, bool is_global, u64 own, u64 inversion, u64& first, u64& second) {
  if (is_global || state.has_sub_group_barriers) {
    first = raise(pair[0], own), second = raise(pair[1], own ^ inversion) ^ inversion;
    return;
  }
  // Shared memory has no quick maximum of 64 bits. With one kind of barrier, any two work-items since the last will do.
  auto is_now = [&](u64 stamp) { return (stamp ^ own) >> state.stamps[0].time.shift == 0; };
  first = 0, second = fresh(pair[1]) ^ inversion;
  if (is_now(second)) return;
  first = __atomic_exchange_n(pair, own, __ATOMIC_RELAXED);
  if (is_now(first) && (first ^ own) & inversion) *(volatile u64*)&pair[1] = first ^ inversion;
}

template <class Found>
INLINE void touch(u64* cells, u64 number, u32 classes, bool is_global, Use use, Time time, u64 own, Found found) {
  Layout& layout = state.stamps[is_global];
  auto words_before = [&](u32 kind) { return 2 * __builtin_popcount(classes & low_bits(kind)) - classes % 2; };
  u64 *cell = cells + number * words_before(ATOMIC_READ + 1), first, second;
  u64 inversion = layout.group.mask | layout.sub_group.mask | layout.lane.mask;
  u32 kind = use.kind();
  auto compare = [&](u64 other, u32 other_kind) __attribute__((always_inline)) {
    u32 covered = is_atomic(kind) && is_atomic(other_kind) ? least<u32>(use.scope(), u8(other)) : WORK_ITEM;
    if (UNLIKELY(distance_of(layout, time, own, other) > covered)) found(other, other_kind);
  };
  if (kind == WRITE) first = second = __atomic_exchange_n(cell, own, __ATOMIC_RELAXED);
  else leave_stamp(cell + words_before(kind), is_global, own, inversion, first, second);
  // No stamp is all ones. The test keeps the loads below from starting before this stamp has arrived.
  if (UNLIKELY((first & second) == ~0ull)) return;
  if (kind == ATOMIC_WRITE) compare(second, kind);
  if (writes(kind)) compare(first, kind);
  if (kind != WRITE && classes % 2) compare(fresh(cell[0]), WRITE);
  for (u32 others = classes & (writes(kind) ? ~0 : 1 << ATOMIC_WRITE) & ~(1 << kind | 1 << WRITE); others;
       others &= others - 1) {
    u32 other = __builtin_ctz(others);
    first = fresh(cell[words_before(other)]), second = fresh(cell[words_before(other) + 1]);
    compare(first, other), compare(second ^ inversion, other);
  }
}

COLD void watch(Context context, Use use, Time time, u32 subject, u64 offset, u64 bytes, u32 tag) {
  context.start();
  const Region& region = regions()[subject / SUBJECT_KINDS];
  if (u64 bits = region.footprints ? in_global<u64>(region.footprints)[use.access()] : 0)
    add_to_footprint(in_global<u32>(bits), offset >> use.granule_shift(), (offset + bytes - 1) >> use.granule_shift());
  if (!region.cells || !use.may_race()) return;
  bool is_global = kind_of(subject) == GLOBAL_SUBJECT;
  Layout& layout = state.stamps[is_global];
  u64* cells = (u64*)((is_global ? 0 : u64(local_cells())) + region.cells);
  u32 shift = region.cell_shift, releases = state.releases ? context.trail->releases : 0;
  u64 own = stamp_of(layout, time, releases, use.access(), is_atomic(use.kind()) ? use.scope() : tag);
  for (u64 number = offset >> shift; number <= (offset + bytes - 1) >> shift; number++)
    touch(cells, number, region.classes, is_global, use, time, own, [&](u64 other, u32 other_kind) {
      raced(context, use, time, subject, number << shift, own, other, other_kind);
    });
}

// `hash` tells writes of different values apart.
ENTRY void gg_watch(Thread& thread, u64 use, u64 subject, u64 offset, u64 bytes, u64 hash) {
  if (kind_of(subject) == GLOBAL_SUBJECT) watch(thread.context(), use, thread.global, subject, offset, bytes, hash);
  if (kind_of(subject) == LOCAL_SUBJECT) watch(thread.context(), use, thread.local, subject, offset, bytes, hash);
}

// The same in line, for one cell whose classes are known, where nothing is released and no footprint is wanted.
ENTRY void gg_watch_cell(Thread& thread, u64 use, u64 subject, u64* cells, u64 offset, u64 shift, u64 classes,
                         u64 hash) {
  bool is_global = kind_of(subject) == GLOBAL_SUBJECT;
  Time time = thread.local;
  if (is_global) time = thread.global;
  u64 own = stamp_of(state.stamps[is_global], time, 0, Use(use).access(), hash), rival = 0;
  u32 rival_kind = 0;
  touch(cells, offset >> shift, classes, is_global, use, time, own,
        [&](u64 other, u32 kind) { rival = other, rival_kind = kind; });
  if (UNLIKELY(rival)) raced(thread.context(), use, time, subject, offset, own, rival, rival_kind);
}

// Values less than 251 apart never have the same.
ENTRY u64 gg_hash(u64 before, u64 value) {
  return (u32(before) * 31 + u32(value) % 251 + u32(value >> 32) % 251 * 123) % 251;
}

ENTRY u64 gg_hash_bytes(const u8* data, u64 bytes) {
  u64 hash = 0;
#pragma nounroll
  for (u64 n = 0; n < bytes; n++) hash = gg_hash(hash, data[n]);
  return hash;
}
