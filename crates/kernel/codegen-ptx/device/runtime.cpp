// What runs beside a kernel on the GPU. Compiled kernels call the functions whose names start with `gg_`.

#include "atomics.hpp"
#include "barriers.hpp"
#include "collectives.hpp"
#include "counting.hpp"
#include "idling.hpp"
#include "images.hpp"
#include "regions.hpp"
#include "services.hpp"
#include "unwritten.hpp"
#include "watching.hpp"

ENTRY void gg_begin(Thread& thread, Trail* trail) { thread = Thread{.trail = trail}; }

// Local memory starts unwritten and untouched in each group.
ENTRY void gg_clear() {
  for (u32 at = state.cleared_start + 16 * item(); at < state.cleared_end; at += 16 * items())
    *(Quad*)(shared() + at) = 0;
  if (state.local_cells)
    for (u32 at = 16 * item(); at < state.local_cell_bytes; at += 16 * items()) *(Quad*)(local_cells() + at) = 0;
  if (state.releases && item() == 0) {
    scratch().has_acquired[false] = scratch().has_acquired[true] = 0;
    for (volatile u64& acquire : scratch().acquires) acquire = 0;
  }
  wait_for_group();
}

// A group that is cut short has a whole block.
ENTRY void gg_drop_surplus() {
  if (item() >= items()) __nvvm_exit();
}

ENTRY u64 gg_group_number() { return group_number(); }

ENTRY void gg_end() { say_finished(); }

// Gives the number of the function's first variable.
ENTRY u64 gg_push_frame(Thread& thread, Frame* frame, u64 variables) {
  Frame* caller = thread.frame;
  u32 first = caller ? caller->first_variable + caller->variables : 0;
  *frame = Frame{u64(caller), caller ? caller->outermost : u64(frame), first, u32(variables), 0};
  thread.frame = frame;
  return first;
}

ENTRY void gg_pop_frame(Thread& thread) { thread.frame = (Frame*)thread.frame->caller; }

ENTRY void gg_before_call(Thread& thread, u64 site) {
  thread.frame->site = site;
  if (thread.frame->outermost - u64(thread.frame) > state.stack_bytes) {
    note(thread.context(), key_of(OVERFLOWED, site));
    abandon();
  }
}

COLD void stop_if_asked(Context context, u32 site) {
  context.start();
  u32 stop = signals().stop;
  if (stop == INTERRUPT) note(context, key_of(INTERRUPTED, site));
  if (stop && stop != GIVE_UP) leave();
}

ENTRY void gg_poll(Thread& thread, u64 site) { stop_if_asked(thread.context(), site); }

ENTRY void gg_hit(Thread& thread, u64 site, u64 aborts, u64 a, u64 b, u64 c, u64 d) {
  note(thread.context(), key_of(aborts ? ABORTED : HIT, site), a, b, c, d);
  if (aborts) abandon();
}
