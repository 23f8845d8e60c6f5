// Shows the host whether a launch gets on or only idles, in a kernel with loops that may be waiting.
//
// A work-item that waits at a barrier cannot speak, so silence has to count as waiting. Everything else speaks: a group
// when it starts, and a work-item when it stops idling and after every few iterations or calls. Idle ones speak too, so
// that the host can tell a stall from a GPU that is busy with another process. To speak is to write the time, and only
// the first in each moment goes through the bus.
#pragma once

#include "report.hpp"

constexpr u32 STEPS_BETWEEN_SIGNS = 64;
// A moment is two to this many nanoseconds.
constexpr u32 MOMENT_SHIFT = 23;

// Gives whether it has told the host.
INLINE bool give_sign(volatile u32& latest, volatile u32& told) {
  u32 now = __nvvm_read_ptx_sreg_globaltimer() >> MOMENT_SHIFT;
  if (latest == now) return false;
  latest = now;
  told = now;
  return true;
}

COLD void moved() {
  if (fresh(report().given_up)) leave();
  give_sign(report().moved, signals().moved);
}

COLD void idled(Context context, u32 site, u32 access, u64 address, u64 seen) {
  context.start();
  if (give_sign(report().idled, signals().idled) && signals().stop == GIVE_UP) set_flag(report().given_up);
  if (!fresh(report().given_up)) return;
  if (access != ~0u) note(context, key_of(WAITED, site, access), address, seen);
  leave();
}

// A group that gets room only because others were given up is counted, and does not run.
ENTRY void gg_enter_group() {
  if (fresh(report().given_up)) {
    if (item() == 0) __atomic_fetch_add(&report().late_groups, 1, __ATOMIC_RELAXED);
    __nvvm_exit();
  }
  if (item() == 0) give_sign(report().moved, signals().moved);
}

ENTRY void gg_step(Thread& thread) {
  if (UNLIKELY(++thread.steps % STEPS_BETWEEN_SIGNS == 0)) moved();
}

ENTRY void gg_stop_idling(Thread& thread) {
  if (thread.was_idle) moved();
  thread.was_idle = false;
}

// `streak` counts the idle iterations in a row, up to this one.
ENTRY void gg_iterated(Thread& thread, u64 site, u64 streak, u64 access, u64 address, u64 seen) {
  if (!streak) return gg_stop_idling(thread), gg_step(thread);
  thread.was_idle = true;
  if (UNLIKELY(streak % STEPS_BETWEEN_SIGNS == 0)) idled(thread.context(), site, access, address, seen);
}
