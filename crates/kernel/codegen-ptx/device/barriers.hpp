// Barriers that find out who has come, and never hang.
//
// Every barrier that may diverge waits at the same one of the hardware. Each work-item first writes its site to shared
// memory, and one that ends writes `FINISHED`. If each then finds its own site at its neighbour, all are at the same.
// Otherwise those at the earliest site note the divergence and go on, so the group always makes progress.
//
// In a kernel that may come to a barrier in different iterations or calls, work-items compare their progress in the
// same way. If only that differs, the earliest note it, and all go on.
#pragma once

#include "report.hpp"

extern "C" __attribute__((convergent)) bool all_of_group(u32 barrier, bool) asm("llvm.nvvm.barrier.cta.red.and.all");

// The lanes of the warp that hold this work-item's sub-group.
ENTRY u64 gg_sub_group(u64 size) {
  u32 first = item() & ~u32(size - 1);
  return u32(low_bits(least<u32>(size, items() - first))) << first % 32;
}

// Every lane of `lanes` has to call it.
ENTRY u64 gg_ballot(u64 lanes, u64 vote) { return __nvvm_vote_ballot_sync(lanes, vote) & lanes; }

ENTRY void gg_wait_for_lanes(u64 lanes) { __nvvm_bar_warp_sync(lanes); }

// For a barrier that cannot diverge.
ENTRY void gg_wait_for_group() { __syncthreads(); }

ENTRY void gg_sub_group_diverged(Thread& thread, u64 site, u64 arrived) {
  note(thread.context(), key_of(DIVERGED, site), ABSENT, arrived);
}

// Gives the earliest barrier at which some wait, and notes it.
COLD __attribute__((convergent)) u32 diverged(Context context, u32 own, u32 shown_waiting) {
  context.start();
  u32 earliest = FINISHED, next = FINISHED;
  bool branched = false, agreed = true, is_first = true;
#pragma nounroll
  for (u32 n = 0; n < items(); n++) {
    u32 site = waiting()[n] & ~ABSENT;
    branched |= waiting()[n] & ABSENT;
    agreed &= waiting()[n] == own;
    is_first &= progress()[item()] <= progress()[n];
    if (site != earliest) next = least(next, most(site, earliest)), earliest = least(site, earliest);
  }
  if (own == earliest && shown_waiting != own + 1 && (is_first || !agreed))
    note(context, key_of(DIVERGED, own), agreed ? LATER : next == FINISHED && branched ? ABSENT : next);
  wait_for_group();
  return earliest;
}

INLINE void tick(Time& time, bool is_group, bool fenced) {
  if (is_group) time.passed_unfenced = !fenced, time.barriers++;
  if (fenced && is_group) time.group++, time.sub_group = 0;
  if (fenced && !is_group) time.sub_group++;
  if (fenced) time.whole_sub_group = time.sub_group, time.met = 0;
}

ENTRY void gg_tick(Thread& thread, u64 scope, u64 local, u64 global) {
  tick(thread.local, scope == WORK_GROUP, local), tick(thread.global, scope == WORK_GROUP, global);
}

ENTRY void gg_await_group(Thread& thread, u64 local, u64 global) {
  thread.local.is_awaiting = local, thread.global.is_awaiting = global;
}

ENTRY void gg_set_progress(Thread& thread, u64 progress) { thread.progress = progress; }

// Gives whether the whole group is here. If not, those at the earliest barrier go on, and the others wait for them.
// A lane that is not `present` only keeps its sub-group company.
ENTRY u64 gg_meet(Thread& thread, u64 site, u64 present, u64 compares_progress) {
  u32 own = site | (present ? 0 : ABSENT), neighbour = item() + 1 == items() ? 0 : item() + 1;
  while (true) {
    waiting()[item()] = own;
    if (compares_progress) progress()[item()] = thread.progress;
    wait_for_group();
    bool agrees = waiting()[neighbour] == own;
    if (compares_progress) agrees &= progress()[neighbour] == thread.progress;
    if (!UNLIKELY(!all_of_group(0, agrees))) return true;
    if (diverged(thread.context(), own, thread.shown_waiting) == site) return false;
    thread.shown_waiting = site + 1;
    gg_tick(thread, WORK_GROUP, true, true);
  }
}
