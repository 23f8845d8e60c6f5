// The launch's state, and a work-item's own.
//
// The build script writes `abi.hpp` from Rust's definitions, so no constant or struct that the host knows is defined
// here. An `ENTRY` is called by compiled kernels and inlined into them, where its constant arguments fold away. What
// only a fault needs is `COLD`, and keeps its state in a `Trail` that is set up on first use.
#pragma once

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned;
using u64 = unsigned long long;
using i64 = long long;
using usize = unsigned long;
using Quad = u32 __attribute__((ext_vector_type(4)));

#include "abi.hpp"

#define INLINE static inline __attribute__((always_inline))
#define ENTRY extern "C" __attribute__((always_inline))
// Out of line, so that kernels stay short. Nothing that lives in registers is passed to these by its address.
#define COLD static __attribute__((noinline))
#define UNLIKELY(condition) __builtin_expect(bool(condition), 0)

extern "C" __attribute__((address_space(4))) const State state asm(STATE_SYMBOL);
extern "C" __attribute__((address_space(3), aligned(SHARED_ALIGNMENT))) char gg_shared[] asm(SHARED_SYMBOL);

template <class To, class From>
INLINE To bits_as(From from) {
  return __builtin_bit_cast(To, from);
}
template <class T>
INLINE T least(T a, T b) {
  return a < b ? a : b;
}
template <class T>
INLINE T most(T a, T b) {
  return a < b ? b : a;
}
template <class T>
INLINE T* in_global(u64 address) {
  return (T*)(__attribute__((address_space(1))) T*)address;
}
INLINE u64 low_bits(u32 count) { return count >= 64 ? ~0ull : (1ull << count) - 1; }

// The size of this group. The kernel's module defines it, as a constant if it can.
extern "C" __attribute__((const)) u32 items() asm(ITEMS_SYMBOL);

INLINE u32 item() { return __nvvm_read_ptx_sreg_tid_x(); }
INLINE u32 lane() { return item() % 32; }
INLINE u32 block() { return __nvvm_read_ptx_sreg_ctaid_x(); }
// The checks tell groups apart by their position in the order of starting. Ids and reports have their numbers.
INLINE u64 group() { return state.first_group + block(); }
INLINE u64 group_number() { return state.group_order ? in_global<const u64>(state.group_order)[group()] : group(); }
INLINE u64 work_item() { return group_number() << ITEM_BITS | item(); }
INLINE char* shared() { return (char*)gg_shared; }
INLINE char* local_cells() {
  return state.local_cells ? (char*)state.local_cells + u64(block()) * state.local_cell_bytes : shared();
}
INLINE const Region* regions() { return in_global<const Region>(state.regions); }
INLINE volatile Signals& signals() { return *in_global<Signals>(state.signals); }

// Work-items may come to this from different places.
INLINE void wait_for_group() { __nvvm_barrier_sync(0); }

INLINE void fence(u32 scope) {
  if (scope == SYSTEM) __nvvm_membar_sys();
  else if (scope == DEVICE) __nvvm_membar_gl();
  else __nvvm_membar_cta();
}

struct Scratch {
  u64 partials[32];
  // Where work-items of the group have acquired, and whether any has: at all, and beyond the group.
  u64 acquires[16];
  u32 has_acquired[2];
};
static_assert(sizeof(Scratch) <= SCRATCH_BYTES);
INLINE volatile Scratch& scratch() { return *(Scratch*)shared(); }

// One instruction's access.
struct Use {
  u64 bits;
  Use(u64 bits) : bits(bits) {}
  u32 field(u32 shift, u32 width) const { return bits >> shift & low_bits(width); }
  u32 site() const { return field(0, ID_BITS); }
  u32 access() const { return field(ACCESS_SHIFT, ID_BITS); }
  u64 misalignment(u64 address) const { return address & low_bits(field(ALIGN_SHIFT, GRANULE_SHIFT - ALIGN_SHIFT)); }
  u32 granule_shift() const { return field(GRANULE_SHIFT, CLASS_SHIFT - GRANULE_SHIFT); }
  u32 kind() const { return field(CLASS_SHIFT, SCOPE_SHIFT - CLASS_SHIFT); }
  u32 scope() const { return field(SCOPE_SHIFT, SOURCE_SHIFT - SCOPE_SHIFT); }
  bool is_source() const { return field(SOURCE_SHIFT, 1); }
  bool may_race() const { return field(RACES_SHIFT, 1); }
};
INLINE bool writes(u32 kind) { return kind == WRITE || kind == ATOMIC_WRITE; }
INLINE bool is_atomic(u32 kind) { return kind >= ATOMIC_WRITE; }
INLINE u32 kind_of(u64 subject) { return subject % SUBJECT_KINDS; }

// What a work-item remembers of its faults. It is in memory, which one without any never touches.
struct Trail {
  // A bit for each of the first records that count it already.
  u64 counted;
  u64 last_key;
  u32 refusals;
  u32 releases;
  Read reads[READS];
  // The latest locations that it has read atomically, each with the scope at which that acquired.
  u64 acquires[4];
  // The stamps of its last release fence.
  u64 fenced[2];
};
static_assert(sizeof(Trail) <= TRAIL_BYTES);

// Whoever is given one starts it.
struct Context {
  Trail* trail;
  Frame* frame;
  bool started;

  __attribute__((always_inline)) void start() {
    if (!started) {
      trail->counted = trail->last_key = trail->refusals = 0;
      for (Read& read : trail->reads) read.subject = NO_SUBJECT;
      if (state.releases) {
        trail->releases = trail->fenced[0] = 0;
        for (u64& acquire : trail->acquires) acquire = 0;
      }
    }
    started = true;
  }
};

// The barriers that a work-item has passed and that fence one memory.
struct Time {
  u32 group;
  // Since the last one of the group.
  u32 sub_group;
  // That count after the last one of the whole sub-group, and the lanes that it has met in parts of it since.
  u32 whole_sub_group;
  u32 met;
  // Of the group, whatever they fence.
  u32 barriers;
  bool passed_unfenced;
  // It has arrived at a split barrier and not waited yet, so the last of `group` orders nothing so far.
  bool is_awaiting;
};

// It lives in registers, unless the kernel makes calls.
struct Thread {
  Trail* trail;
  Frame* frame;
  bool started;
  // Its last iteration of a loop that may be waiting.
  bool was_idle;
  Time local, global;
  // The barrier that a finding shows as where this work-item waits, plus one.
  u32 shown_waiting;
  // Stands for the iterations and calls by which it comes to its next barrier.
  u32 progress;
  // Iterations and calls in which it has got on.
  u32 steps;

  __attribute__((always_inline)) Context context() {
    Context context{trail, frame, started};
    started = true;
    return context;
  }
};
static_assert(sizeof(Thread) <= THREAD_BYTES);
