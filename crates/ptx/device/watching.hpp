// Finds data races without locks, whatever order the work-items run in, and collects footprints.
//
// A cell has the stamp of the last plain write. Of each other class of access it has two: the greatest, and the
// greatest with the numbers of groups, sub-groups and lanes inverted. Since a stamp goes group, time, sub-group, time,
// lane, whatever races with a third access of the class also races with one of those two. Each access leaves its stamp
// before it looks at the others, so of two at once, one sees the other.
#pragma once

#include "ordering.hpp"

// The narrowest scope that holds both work-items, or `WORK_ITEM` if the accesses are ordered.
INLINE u32 distance_of(Layout& layout, u64 own, u64 other) {
  u64 differing = own ^ other;
  if (differing >> LAUNCH_SHIFT) return WORK_ITEM;
  if (differing & layout.group.mask) return DEVICE;
  if (differing & layout.time.mask) return WORK_ITEM;
  if (differing & layout.sub_group.mask) return WORK_GROUP;
  return !(differing & layout.sub_time.mask) && differing & layout.lane.mask ? SUB_GROUP : WORK_ITEM;
}

COLD void raced(Context context, Use use, Time time, u32 subject, u64 offset, u64 own, u64 other, u32 other_kind) {
  bool is_global = kind_of(subject) == GLOBAL_SUBJECT;
  Layout& layout = state.stamps[is_global];
  u32 distance = distance_of(layout, own, other);
  if (distance == SUB_GROUP && time.met >> item_of(layout, other) % 32 & 1) return;
  Verdict verdict = state.releases ? judge_order(*context.trail, time, is_global, other, distance) : RACES;
  if (verdict == ORDERED) return;
  auto ran_out = [](StampField& field, u32 now) { return now && now >= field.mask >> field.shift; };
  if ((distance < DEVICE && ran_out(layout.time, time.group)) ||
      (distance == SUB_GROUP && ran_out(layout.sub_time, time.sub_group)))
    return set_flag(report().ticks_ran_out);
  bool same_value = use.kind() == WRITE && other_kind == WRITE && u8(own) == u8(other);
  u32 code = same_value * SAME_VALUE | use.is_source() * BY_SOURCE;
  if (verdict == UNKNOWN) code = UNDECIDED;
  u64 partner = (is_global ? get(layout.group, other) : group()) << ITEM_BITS | item_of(layout, other);
  u64 unfenced = distance < DEVICE && time.passed_unfenced;
  note(context, key_of(RACE, use.site(), get(layout.access, other), code), subject, offset, partner, distance | unfenced << 32);
}

INLINE void add_to_footprint(u32* bits, u64 first, u64 last) {
  for (u64 word = first / 32; word <= last / 32; word++) {
    u32 own = (word == first / 32 ? ~0u << first % 32 : ~0u) & (word == last / 32 ? ~0u >> (31 - last % 32) : ~0u);
    if (~bits[word] & own) __atomic_fetch_or(bits + word, own, __ATOMIC_RELAXED);
  }
}

COLD void watch(Context context, Use use, Time time, u32 subject, u64 offset, u64 bytes, u32 tag) {
  context.start();
  const Region& region = regions()[subject / 4];
  if (u64 bits = region.footprints ? in_global<u64>(region.footprints)[use.access()] : 0)
    add_to_footprint(in_global<u32>(bits), offset >> use.granule_shift(), (offset + bytes - 1) >> use.granule_shift());
  if (!region.cells || !use.may_race()) return;
  bool is_global = kind_of(subject) == GLOBAL_SUBJECT;
  Layout& layout = state.stamps[is_global];
  u64* cells = (u64*)((is_global ? 0 : u64(local_cells())) + region.cells);
  u32 kind = use.kind(), classes = region.classes, shift = region.cell_shift, words = region.cell_words;
  auto first_word = [&](u32 kind) { return kind == WRITE ? 0 : 2 * __builtin_popcount(classes & low_bits(kind)) - classes % 2; };
  u64 own = stamp_of(layout, time, state.releases ? context.trail->releases : 0, use.access(), is_atomic(kind) ? use.scope() : tag);
  u64 inversion = layout.group.mask | layout.sub_group.mask | layout.lane.mask;
  for (u64 number = offset >> shift; number <= (offset + bytes - 1) >> shift; number++) {
    u64* cell = cells + number * words;
    auto compare = [&](u64 other, u32 other_kind) {
      u32 covered = is_atomic(kind) && is_atomic(other_kind) ? least<u32>(use.scope(), u8(other)) : WORK_ITEM;
      if (UNLIKELY(distance_of(layout, own, other) > covered))
        raced(context, use, time, subject, number << shift, own, other, other_kind);
    };
    if (kind == WRITE) {
      compare(__atomic_exchange_n(cell, own, __ATOMIC_RELAXED), WRITE);
    } else {
      u64 greatest = raise(cell[first_word(kind)], own), inverted = raise(cell[first_word(kind) + 1], own ^ inversion);
      // No stamp is all ones. The test keeps the loads below from starting before the stamps have arrived.
      if ((greatest & inverted) == ~0ull) return;
      if (kind == ATOMIC_WRITE) compare(greatest, kind), compare(inverted ^ inversion, kind);
      if (classes % 2) compare(fresh(cell[0]), WRITE);
    }
#pragma nounroll
    for (u32 other = READ; other <= ATOMIC_READ; other++) {
      if (other == kind || !(classes >> other & 1) || !(writes(kind) || writes(other))) continue;
      u64 greatest = fresh(cell[first_word(other)]), inverted = fresh(cell[first_word(other) + 1]);
      compare(greatest, other), compare(inverted ^ inversion, other);
    }
  }
}

// `hash` tells writes of different values apart.
ENTRY void gg_watch(Thread& thread, u64 use, u64 subject, u64 offset, u64 bytes, u64 hash) {
  if (kind_of(subject) == GLOBAL_SUBJECT) watch(thread.context(), use, thread.global, subject, offset, bytes, hash);
  if (kind_of(subject) == LOCAL_SUBJECT) watch(thread.context(), use, thread.local, subject, offset, bytes, hash);
}

// Values less than 251 apart never have the same.
ENTRY u64 gg_hash(u64 before, u64 value) { return (u32(before) * 31 + u32(value) % 251 + u32(value >> 32) % 251 * 123) % 251; }

ENTRY u64 gg_hash_bytes(const u8* data, u64 bytes) {
  u64 hash = 0;
#pragma nounroll
  for (u64 n = 0; n < bytes; n++) hash = gg_hash(hash, data[n]);
  return hash;
}
