// A stamp says who made an access, and when.
//
// It is one word, so that one atomic instruction can leave it. The host divides its bits for each launch: the ids get
// what they need, and the counts of barriers and releases the rest. A count that outgrows its field stays at the
// highest value, and whoever compares stamps has to allow for that.
#pragma once

#include "report.hpp"

using Layout = __attribute__((address_space(4))) const Stamps;
using StampField = __attribute__((address_space(4))) const Field;

INLINE u64 put(StampField& field, u64 value) { return least(value, field.mask >> field.shift) << field.shift; }
INLINE u64 get(StampField& field, u64 stamp) { return (stamp & field.mask) >> field.shift; }

INLINE u64 stamp_of(Layout& layout, Time time, u32 releases, u32 access, u32 tag) {
  u32 lanes = __builtin_ctz(state.sub_group_size);
  return layout.launch | put(layout.group, group()) | put(layout.time, time.group) |
         put(layout.sub_group, item() >> lanes) | put(layout.sub_time, time.sub_group) |
         put(layout.lane, item() & low_bits(lanes)) | put(layout.releases, releases) | put(layout.access, access) | tag;
}

INLINE u32 item_of(Layout& layout, u64 stamp) {
  return get(layout.sub_group, stamp) * state.sub_group_size + get(layout.lane, stamp);
}

// A count that has run out stands for any greater one.
INLINE bool is_full(StampField& field, u64 stamp) { return (stamp & field.mask) == field.mask; }
