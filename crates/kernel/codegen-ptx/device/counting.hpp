// The counts of coverage and of efficiency.
#pragma once

#include "base.hpp"

INLINE u64 count(u64* counter, u64 amount) { return __atomic_fetch_add(counter, amount, __ATOMIC_RELAXED); }

// One of the lanes that happen to be here together adds for all of them.
ENTRY void gg_visit(u64 stride, u64 counter) {
  u32 lanes = __nvvm_activemask();
  u64* own = in_global<u64>(state.visits) + (block() & (state.visit_copies - 1)) * stride;
  if (lane() == __builtin_ctz(lanes)) count(own + counter, __builtin_popcount(lanes));
}

// As `engine_shared::efficiency::is_kept`.
INLINE bool is_kept(u64 turn) {
  u64 kept = 0;
  while (kept < turn) kept += 1 + kept / 2;
  return kept == turn && turn >> 32 == 0;
}

COLD __attribute__((convergent)) void sample(u32 size, u32 gauge, u32 lanes, bool has_address, u64 address) {
  const auto& sampling = state.sampling;
  u64 group = group_number(), number = 0;
  if (group && (group - 1) % sampling.step != sampling.phase) return;
  u64 slot = group ? 1 + (group - 1) / sampling.step : 0;
  u64 place = (slot * sampling.sub_groups + item() / size) * sampling.gauges + gauge;
  u64* counts = in_global<u64>(sampling.counts);
  Pattern* patterns = in_global<Pattern>(sampling.patterns);
  u32 leader = __builtin_ctz(lanes);
  if (lane() == leader) {
    u64 turn = count(counts + 1 + 2 * place, 1);
    count(counts + 2 + 2 * place, __builtin_popcount(lanes));
    if (has_address && is_kept(turn)) number = count(counts, 1) + 1;
    if (number > sampling.most_patterns) number = 0;
    if (number) {
      Pattern& pattern = patterns[number - 1];
      pattern.place = place, pattern.turn = turn, pattern.mask = lanes >> (lane() & ~(size - 1));
    }
  }
  number = u32(__nvvm_shfl_sync_idx_i32(lanes, number, leader, 31));
  if (number) patterns[number - 1].addresses[lane() % size] = address;
}

// `lanes` are those of the sub-group that are here, and all of them make the call.
ENTRY void gg_sample(u64 size, u64 gauge, u64 lanes, u64 has_address, u64 address) {
  if (state.sampling.counts) sample(size, gauge, lanes, has_address, address);
}
