// Unwritten bits on their way into and out of memory. A shadow has a set bit for each written one.
//
// Kernels follow such bits through their values, and come here only when they load or store some. Moving them is no
// fault, since every struct may have padding. Storing a result that was computed from them to global memory is one. In
// local and private memory such a byte gets the shadow `COMPUTED`, so that it is still known when it moves on.
//
// Where the host writes unseen, an unwritten byte is told by holding a pattern, so one that is partly written counts as
// written. A work-item remembers only its latest loads of unwritten bytes, and the launch a sample of everyone's, from
// which the host guesses an origin.
#pragma once

#include "report.hpp"

constexpr u64 EACH_BYTE = 0x0101010101010101;

// A shuffle may hand the bytes to a work-item that has no load of its own to show for them.
INLINE void sample(u32 access, u32 subject, u64 offset) {
  if (kind_of(subject) != GLOBAL_SUBJECT && kind_of(subject) != LOCAL_SUBJECT) return;
  Read& slot = report().sampled_reads[access % SAMPLED_READS];
  u32 found = fresh(slot.subject);
  if (found || !__atomic_compare_exchange_n(&slot.subject, &found, subject, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
    return;
  slot.access = access, slot.offset = offset;
  signals().noted = 1;
}

COLD void remember(Context context, u32 access, u32 subject, u64 offset) {
  context.start();
  sample(access, subject, offset);
  Read moving{access, subject, offset};
#pragma nounroll
  for (Read& read : context.trail->reads) {
    Read older = read;
    read = moving, moving = older;
    if (older.access == access) break;
  }
}

ENTRY void gg_read_unwritten(Thread& thread, u64 use, u64 subject, u64 offset) {
  remember(thread.context(), Use(use).access(), subject, offset);
}

// All bits of each byte that is marked as computed.
ENTRY u64 gg_computed_bytes(u64 subject, u64 shadow) {
  u64 other = shadow ^ COMPUTED * EACH_BYTE, low = 0x7f * EACH_BYTE;
  return kind_of(subject) == GLOBAL_SUBJECT ? 0 : (~(((other & low) + low) | other | low) >> 7) * 0xff;
}

// The shadow that a value leaves in local or private memory.
ENTRY u64 gg_marks(u64 unwritten, u64 computed) { return unwritten && computed ? COMPUTED * EACH_BYTE : ~unwritten; }

ENTRY void gg_carried(Thread& thread, u64 use, u64 subject) {
  note(thread.context(), key_of(CARRIED, Use(use).site(), subject));
}

// As `Block::pattern` on the host.
INLINE u8 pattern_byte(u32 seed, u64 offset) {
  u32 mixed = (u32(offset / 4) + seed) * PATTERN_FACTOR;
  return (((mixed ^ mixed >> PATTERN_FOLD) & PATTERN_KEPT) | PATTERN_SET) >> offset % 4 * 8;
}

COLD void store_marks(Context context, Use use, View view, u32 bytes, u64 unwritten, bool computed) {
  context.start();
  bool is_global = kind_of(view.subject) == GLOBAL_SUBJECT;
  if (unwritten && is_global && computed) note(context, key_of(STORED_UNWRITTEN, use.site())), unwritten = 0;
  if (!view.shadow) return;
  u64 marks = gg_marks(unwritten, computed);
  u32 seed = is_global ? regions()[view.subject / SUBJECT_KINDS].pattern_seed : 0;
#pragma nounroll
  for (u32 n = 0; n < bytes; n++, marks >>= 8) {
    if (seed && !u8(marks)) ((u8*)view.data)[n] = pattern_byte(seed, view.offset + n);
    ((u8*)view.shadow)[n] = seed && u8(marks) ? 0xff : marks;
  }
  if (unwritten) note(context, key_of(CARRIED, use.site(), view.subject), view.offset, view.offset + bytes);
}

// After the write of one element, `at` bytes into a view.
ENTRY void gg_store_marks(Thread& thread, u64 use, const View* view, u64 at, u64 bytes, u64 unwritten, u64 computed) {
  View element{view->data + at, view->shadow ? view->shadow + at : 0, view->subject, view->offset + at};
  store_marks(thread.context(), use, element, bytes, unwritten, computed);
}

COLD void copy_marks(Context context, Use write, Use read, View to, View from, u64 bytes) {
  context.start();
  bool backwards = to.shadow > from.shadow, remembered = false;
  for (u64 n = 0; n < bytes; n++) {
    u64 at = backwards ? bytes - 1 - n : n;
    u8 marks = ((u8*)from.shadow)[at];
    if (marks == 0xff) {
      if (to.shadow) ((u8*)to.shadow)[at] = marks;
      continue;
    }
    if (!remembered || backwards) remember(context, read.access(), from.subject, from.offset + at);
    remembered = true;
    u8 computed = gg_computed_bytes(from.subject, marks);
    View target{to.data + at, to.shadow ? to.shadow + at : 0, to.subject, to.offset + at};
    store_marks(context, write, target, 1, u8(~marks | computed), computed);
  }
}

// After a copy from memory that has a shadow.
ENTRY void gg_copy_marks(Thread& thread, u64 write, u64 read, const View* to, const View* from, u64 bytes) {
  copy_marks(thread.context(), write, read, *to, *from, bytes);
}
