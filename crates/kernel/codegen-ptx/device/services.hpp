// Printing and the clock. The host does the formatting, and reads the strings that are in global memory.
#pragma once

#include "regions.hpp"

struct Text {
  const char* start;
  u64 length;
};

// The string behind a pointer into local or private memory, which is gone when the host looks.
INLINE Text passing_text(const Frame* frame, u64 pointer) {
  View view{};
  u64 size = 0, length = 0;
  if (const Variable* variable = find_variable(frame, pointer))
    view = view_of(*variable, pointer, pointer), size = variable->size;
  else if (const Region* region = pointer >> SPACE_BITS == LOCAL_SPACE ? find(pointer) : nullptr)
    view = view_of(*region, pointer), size = region->size;
  if (view.offset >= size) return {};
  while (length < size - view.offset && ((const char*)view.data)[length]) length++;
  return {(const char*)view.data, length};
}

// An entry is its site, its work-item, and then each value with the length and the words of its string. The length is
// one too great, so that zero says that there is none.
COLD void print(const Frame* frame, u32 site, const u64* values, u32 count) {
  u64 words = 2 + 2 * count;
  for (u32 n = 0; n < count; n++) words += (passing_text(frame, values[n]).length + 7) / 8;
  u64 first = __atomic_fetch_add(&report().output_words, words, __ATOMIC_RELAXED);
  if (first == 0) signals().noted = 1;
  u64* out = in_global<u64>(state.output) + first;
  if (first + words > OUTPUT_WORDS) {
    if (first < OUTPUT_WORDS) *out = FINISHED;
    return;
  }
  *out++ = site, *out++ = work_item();
  for (u32 n = 0; n < count; n++) {
    Text text = passing_text(frame, values[n]);
    *out++ = values[n], *out++ = text.start ? text.length + 1 : 0;
    for (u64 at = 0; at < text.length; at++) ((char*)out)[at] = text.start[at];
    out += (text.length + 7) / 8;
  }
}

ENTRY void gg_print(Thread& thread, u64 site, const u64* values, u64 count) {
  print(thread.frame, site, values, count);
}

ENTRY void gg_clock(u64* nanoseconds) { *nanoseconds = __nvvm_read_ptx_sreg_globaltimer(); }
