// Group algorithms. `lanes` are those of the warp that take part, and all of them make the call.
//
// A sub-group is an aligned run of lanes in one warp, and combines its values by shuffles. Where lanes are missing, the
// others are folded one by one, so that no shuffle waits for an absent lane. A work-group scans each warp and combines
// the warps' totals in shared memory. Whether all have come is the caller's to check, with `barriers.hpp`.
//
// Floats are combined in the order of the shuffles, so a sum may round otherwise than on the CPU.
#pragma once

#include "barriers.hpp"
#include "combine.hpp"

struct Operation {
  u32 kind, combination, type;
  u64 identity;

  __attribute__((always_inline)) u64 operator()(u64 a, u64 b) const { return combine(combination, type, a, b); }

  __attribute__((always_inline)) u64 from_lane(u32 lanes, u64 value, u32 source) const {
    u32 low = __nvvm_shfl_sync_idx_i32(lanes, value, source, 31);
    return type % FLOAT < 8 ? low : u64(u32(__nvvm_shfl_sync_idx_i32(lanes, value >> 32, source, 31))) << 32 | low;
  }

  // The inclusive scan of each aligned run of `size` lanes, in which no lane is missing before one that takes part.
  __attribute__((always_inline)) u64 scan(u32 lanes, u32 size, u64 value) const {
    for (u32 gap = 1; gap < 32; gap *= 2) {
      if (gap >= size) break;
      bool has_partner = lane() % size >= gap;
      u64 earlier = from_lane(lanes, value, has_partner ? lane() - gap : lane());
      value = has_partner ? (*this)(earlier, value) : value;
    }
    return value;
  }

  __attribute__((always_inline)) u64 shifted(u32 lanes, u32 size, u64 value) const {
    u64 earlier = from_lane(lanes, value, lane() % size ? lane() - 1 : lane());
    return lane() % size ? earlier : identity;
  }
};

COLD __attribute__((convergent)) u64 fold_some(Operation operation, u32 lanes, u32 cluster, u64 value) {
  u32 counted = u32(low_bits(cluster)) << (lane() & ~(cluster - 1));
  if (operation.kind != REDUCE) counted &= low_bits(lane() + (operation.kind == INCLUSIVE_SCAN));
  u64 total = operation.identity;
  for (u32 left = lanes; left; left &= left - 1) {
    u64 next = operation.from_lane(lanes, value, __builtin_ctz(left));
    if (counted & left & -left) total = operation(total, next);
  }
  return total;
}

// The lane that a shuffle reads, which is its own for a source beyond the sub-group.
ENTRY u64 gg_source_lane(u64 size, u64 source) {
  u32 named = (lane() & ~u32(size - 1)) + u32(source);
  return u32(source) < size && gg_sub_group(size) >> named & 1 ? named : lane();
}

// `cluster` is the sub-group's size, unless it is a clustered reduction.
ENTRY u64 gg_of_sub_group(u64 kind, u64 combination, u64 type, u64 identity, u64 size, u64 cluster, u64 lanes,
                          u64 value, u64 source) {
  Operation operation{u32(kind), u32(combination), u32(type), identity};
  if (kind == BALLOT) return gg_ballot(lanes, value) >> (lane() & ~u32(size - 1));
  if (kind == FIRST) return operation.from_lane(lanes, value, __builtin_ctz(lanes));
  if (kind == SHUFFLE) {
    u32 named = gg_source_lane(size, source);
    return operation.from_lane(lanes, value, lanes >> named & 1 ? named : lane());
  }
  if (UNLIKELY(u32(__builtin_popcount(lanes)) != size)) return fold_some(operation, lanes, cluster, value);
  if (kind == INCLUSIVE_SCAN) return operation.scan(lanes, size, value);
  if (kind == EXCLUSIVE_SCAN) return operation.shifted(lanes, size, operation.scan(lanes, size, value));
  for (u32 gap = 16; gap > 0; gap /= 2)
    if (gap < cluster) value = operation(value, operation.from_lane(lanes, value, lane() ^ gap));
  return value;
}

// After an operation of only some lanes of a sub-group, each knows of those that any of them has met.
ENTRY void gg_met(Thread& thread, u64 lanes) {
  thread.local.sub_group++, thread.global.sub_group++;
  if (!(lanes >> lane() & 1)) return;
  u64 met = fold_some({REDUCE, OR, 8, 0}, lanes, 32, u64(thread.local.met) << 32 | thread.global.met);
  thread.local.met = lanes | met >> 32, thread.global.met = lanes | met;
}

// The whole group is here.
ENTRY u64 gg_of_work_group(u64 kind, u64 combination, u64 type, u64 identity, u64 value, u64 source) {
  Operation operation{u32(kind), u32(combination), u32(type), identity};
  volatile u64* partials = scratch().partials;
  if (kind == SHUFFLE || kind == FIRST) {
    u32 speaker = kind == FIRST ? 0 : source;
    if (item() == speaker) partials[0] = value;
    wait_for_group();
    if (speaker < items()) value = partials[0];
  } else {
    u32 lanes = gg_sub_group(32), warp = item() / 32;
    value = operation.scan(lanes, 32, value);
    if (lanes >> lane() == 1) partials[warp] = value;
    if (kind == EXCLUSIVE_SCAN) value = operation.shifted(lanes, 32, value);
    wait_for_group();
    u64 before = identity;
#pragma nounroll
    for (u32 n = 0; n < (kind == REDUCE ? (items() + 31) / 32 : warp); n++) before = operation(before, partials[n]);
    value = kind == REDUCE ? before : operation(before, value);
  }
  wait_for_group();
  return value;
}
