// Counts faults. A million work-items at one instruction are one record.
//
// A key claims a record by compare-exchange, and keeps it. Counts and extremes are atomic sums and maxima, and only the
// lowest work-item so far takes the record's lock to write the details. So the same faults leave the same record in
// whatever order they come.
//
// Faults beyond the last record are lost, which a flag tells the host. Beyond the first 64 records, a work-item may be
// counted more than once. After a work-item has ended early, the faults of its group are left out, as are those of
// groups that share its bit in `Report::left`.
#pragma once

#include "base.hpp"

template <class T>
INLINE T fresh(const T& value) {
  return *(const volatile T*)&value;
}

// Gives the old value.
INLINE u64 raise(u64& cell, u64 value) {
  u64 old = fresh(cell);
  return old >= value ? old : __atomic_fetch_max(&cell, value, __ATOMIC_RELAXED);
}

INLINE Report& report() { return *in_global<Report>(state.report); }
INLINE Record* records() { return (Record*)(&report() + 1); }

INLINE void set_flag(u32& flag) {
  if (!fresh(flag)) flag = signals().noted = 1;
}

INLINE u64 key_of(u32 what, u32 site, u32 id = 0, u32 code = 0) {
  return u64(what) << WHAT_SHIFT | u64(code) << CODE_SHIFT | u64(id) << ACCESS_SHIFT | site;
}

// A key never changes, so a stale cache can only hide it, and then the exchange shows it.
INLINE Record* record_for(u64 key) {
#pragma nounroll
  for (Record* record = records(); record < records() + RECORDS; record++) {
    u64 found = record->key;
    if (!found && __atomic_compare_exchange_n(&record->key, &found, key, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
      signals().noted = 1;
      return record;
    }
    if (found == key) return record;
  }
  set_flag(report().records_ran_out);
  return nullptr;
}

INLINE volatile u32* waiting() { return (u32*)(shared() + state.waiting); }
INLINE volatile u32* progress() { return waiting() + items(); }

INLINE void describe(volatile Record& record, Context context, u64 key) {
#pragma nounroll
  for (u32 n = 0; n < READS; n++) {
    const Read& read = context.trail->reads[n];
    record.reads[n].access = read.access, record.reads[n].subject = read.subject, record.reads[n].offset = read.offset;
  }
  u32 depth = 0, position = 0;
  auto caller = [](Frame* frame) { return frame ? (Frame*)frame->caller : nullptr; };
  for (Frame* frame = caller(context.frame); frame; frame = caller(frame)) depth++;
  record.depth = depth;
  for (Frame* frame = caller(context.frame); frame; frame = caller(frame), depth--)
    if (position < CALLS / 2 || depth <= CALLS / 2) record.calls[position++] = frame->site;
  if (key >> WHAT_SHIFT != DIVERGED || !state.waiting) return;
  u32 word = 0;
#pragma nounroll
  for (u32 n = 0; n < items(); n++) {
    bool is_here =
        record.details[0] == LATER ? progress()[n] == progress()[item()] : waiting()[n] == (key & low_bits(ID_BITS));
    word = (n % 32 ? word : 0) | u32(is_here) << n % 32;
    record.arrived[n / 32] = word;
  }
}

// What a group does after one of its work-items has left is no fault of the program: that one is missed at barriers,
// and so is what it would have written.
INLINE u32& left_word() { return report().left[group() / 32 % 32]; }
INLINE u32 left_bit() { return 1u << group() % 32; }

COLD void note(Context context, u64 key, u64 a = 0, u64 b = 0, u64 c = 0, u64 d = 0) {
  context.start();
  Trail& trail = *context.trail;
  bool is_fault = key >> WHAT_SHIFT != CARRIED;
  if (trail.last_key == key && is_fault) return;
  trail.last_key = key;
  if (is_fault && key >> WHAT_SHIFT < OVERFLOWED && fresh(left_word()) & left_bit()) return;
  Record* record = record_for(key);
  if (!record) return;
  if (is_fault) {
    u32 number = record - records();
    u64 bit = number < 64 ? 1ull << number : 0;
    if (trail.counted & bit) return;
    trail.counted |= bit;
    __atomic_fetch_add(&record->work_items, 1, __ATOMIC_RELAXED);
    raise(record->last, work_item());
  } else {
    raise(record->inverted_start, ~a), raise(record->end, b);
  }
  if (raise(record->inverted_first, ~work_item()) >= ~work_item()) return;
  // The lock is taken and given back in one iteration, so the lanes of a warp cannot block each other.
  for (bool done = false; !done && fresh(record->inverted_first) == ~work_item();) {
    if (__atomic_exchange_n(&record->lock, 1, __ATOMIC_RELAXED)) continue;
    fence(DEVICE);
    if (fresh(record->inverted_first) == ~work_item()) {
      volatile u64* details = record->details;
      details[0] = a, details[1] = b, details[2] = c, details[3] = d;
      describe(*record, context, key);
    }
    fence(DEVICE);
    __atomic_store_n(&record->lock, 0, __ATOMIC_RELAXED);
    done = true;
  }
}

INLINE void say_finished() {
  if (state.waiting) waiting()[item()] = FINISHED, fence(WORK_GROUP);
}

// Barriers do not wait for a work-item that has left.
INLINE void leave() {
  if (!(fresh(left_word()) & left_bit())) __atomic_fetch_or(&left_word(), left_bit(), __ATOMIC_RELAXED);
  fence(DEVICE);
  say_finished();
  __nvvm_exit();
}

// Others may be waiting for this work-item in a loop.
INLINE void abandon() {
  if (!fresh(report().abandoned) && !signals().stop) signals().stop = ABANDON;
  set_flag(report().abandoned);
  leave();
}
