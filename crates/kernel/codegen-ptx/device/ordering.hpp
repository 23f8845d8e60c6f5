// Follows releases and acquires for one step: from a work-item, or its group, through one location to another.
//
// A table has the latest release of each work-item and each group, at each location and at any. An access is ordered
// after another if its work-item, or its group before a barrier, has acquired at a location where the other side has
// released since. It races if its group has acquired nothing of a wide enough scope, or the other side has released
// nothing since. What lies between, such as a chain through a third work-item, is undecided.
#pragma once

#include "stamps.hpp"

enum Verdict { RACES, ORDERED, UNKNOWN };

constexpr u32 ANYWHERE = 0, BEYOND_GROUP = 2, ANYBODY = 1 << ITEM_BITS, MOST_PROBES = 32;

INLINE u64 mixed(u64 value) { return value *= 0x9e3779b97f4a7c15, value ^ value >> 29; }

// 32 bits stand for an address. Local ones are the same in every group.
INLINE u32 location_of(u64 address) {
  return mixed(address >> SPACE_BITS == LOCAL_SPACE ? mixed(address) + group() : address) >> 32 | 1;
}

// Null if there is none, and `is_lost` if the table may have had no room for it.
INLINE Release* find_release(u32 location, u64 group, u32 who, bool adds, bool& is_lost) {
  u64 key = mixed(mixed(group << (ITEM_BITS + 1) | who) + location) | 1ull << 63;
#pragma nounroll
  for (u32 probe = 0; probe < MOST_PROBES; probe++) {
    Release* release = in_global<Release>(state.releases) + ((key + probe) & (state.release_count - 1));
    u64 found = fresh(release->key);
    if (!found &&
        (!adds || __atomic_compare_exchange_n(&release->key, &found, key, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED)))
      return adds ? release : nullptr;
    if (found == key) return release;
  }
  is_lost = true;
  return nullptr;
}

// Before an atomic write with that scope of release, or with none. Without an address it is a fence.
COLD void release(Context context, Time local, Time global, u64 address, u32 scope) {
  context.start();
  Trail& trail = *context.trail;
  u64 stamps[2] = {trail.fenced[0], trail.fenced[1]};
  if (scope) {
    trail.releases++;
    stamps[0] = stamp_of(state.stamps[0], local, trail.releases, 0, scope);
    stamps[1] = stamp_of(state.stamps[1], global, trail.releases, 0, scope);
  }
  if (!address) trail.fenced[0] = stamps[0], trail.fenced[1] = stamps[1];
  if (!address || !stamps[0]) return;
  bool is_lost = false;
#pragma nounroll
  for (u32 n = 0; n < 4; n++)
    if (Release* entry =
            find_release(n & 1 ? location_of(address) : ANYWHERE, group(), n & 2 ? item() : ANYBODY, true, is_lost))
      raise(entry->stamps[0], stamps[0]), raise(entry->stamps[1], stamps[1]);
  if (u8(stamps[0]) >= DEVICE) find_release(BEYOND_GROUP, group(), ANYBODY, true, is_lost);
  fence(DEVICE);
}

// An acquire is its location, and below that the barriers of the group before it, its sub-group and its scope.
INLINE u64 acquire_of(u32 location, u32 barriers, u32 scope) {
  return u64(location) << 32 | barriers << 13 | item() / state.sub_group_size << 3 | scope;
}

// Before an atomic read with that scope of acquire, or with none. Without an address it is a fence.
COLD void acquire(Context context, u32 barriers, u64 address, u32 scope) {
  context.start();
  auto& own = context.trail->acquires;
  u64 moving = u64(location_of(address)) << 32;
#pragma nounroll
  for (u32 n = 0; n < 4 && address; n++) {
    u64 older = own[n];
    own[n] = moving, moving = older;
    if (older >> 32 != location_of(address)) continue;
    own[0] = older;
    break;
  }
  if (!scope) return;
  scratch().has_acquired[false] = 1, scratch().has_acquired[scope >= DEVICE] = 1;
#pragma nounroll
  for (u32 n = 0; n < (address ? 1 : 4) && own[n]; n++) {
    own[n] = most(own[n], own[n] >> 3 << 3 | scope);
    volatile u64& shared = scratch().acquires[own[n] >> 33 & 15];
    if (shared >> 32 != own[n] >> 32 || (shared & 7) < scope) shared = acquire_of(own[n] >> 32, barriers, scope);
  }
}

// Whether a release at `location`, with a scope of `distance` or more, follows the access with the stamp `other`.
INLINE Verdict released_since(Layout& layout, bool is_global, u32 location, u64 other, u32 distance) {
  bool is_lost = false, is_unsure = false;
#pragma nounroll
  for (u32 by_itself = 0; by_itself < 2; by_itself++) {
    u32 who = by_itself ? item_of(layout, other) : ANYBODY;
    Release* entry = find_release(location, is_global ? get(layout.group, other) : group(), who, false, is_lost);
    u64 stamp = entry ? fresh(entry->stamps[is_global]) : 0;
    if (!stamp) continue;
    StampField& count = by_itself ? layout.releases : layout.time;
    bool same_time = !((stamp ^ other) & layout.time.mask);
    bool same_sub_group = same_time && !((stamp ^ other) & layout.sub_group.mask);
    if (get(count, stamp) > get(count, other) || (by_itself && is_full(count, other)) ||
        (same_sub_group && get(layout.sub_time, stamp) > get(layout.sub_time, other))) {
      if (u8(stamp) >= distance) return ORDERED;
      is_unsure = true;
    }
    is_unsure |= !by_itself && same_time && (state.has_sub_group_barriers || is_full(count, other));
  }
  return is_lost || is_unsure ? UNKNOWN : RACES;
}

// Of an access with the stamp `other`, which no barrier orders before this one.
COLD Verdict judge_order(const Trail& trail, Time time, bool is_global, u64 other, u32 distance) {
  if (!scratch().has_acquired[distance >= DEVICE]) return RACES;
  Layout& layout = state.stamps[is_global];
  bool is_lost = false;
  if (distance >= DEVICE && !find_release(BEYOND_GROUP, get(layout.group, other), ANYBODY, false, is_lost) && !is_lost)
    return RACES;
  u64 now = acquire_of(0, time.barriers, 0);
#pragma nounroll
  for (u32 n = 0; n < 4 + 16; n++) {
    u64 acquire = n < 4 ? trail.acquires[n] : scratch().acquires[n - 4];
    u32 differing = acquire ^ now;
    bool is_known = n < 4 || differing >> 13 || (!(differing >> 3) && (time.sub_group || time.met));
    if (is_known && (acquire & 7) >= distance &&
        released_since(layout, is_global, acquire >> 32, other, distance) == ORDERED)
      return ORDERED;
  }
  return released_since(layout, is_global, ANYWHERE, other, WORK_ITEM) == RACES ? RACES : UNKNOWN;
}

ENTRY void gg_release(Thread& thread, u64 address, u64 scope) {
  release(thread.context(), thread.local, thread.global, address, scope);
}

ENTRY void gg_acquire(Thread& thread, u64 address, u64 scope) {
  acquire(thread.context(), thread.local.barriers, address, scope);
}
