// Judges an access against the memory that its pointer came from.
//
// The host sorts the regions by address. A pointer's origin is searched for among them, or among the variables of the
// running functions, and the access has to lie inside what is found. So one that strays into another allocation is
// still refused. A refused access gets a view without data, and the kernel skips it. One that is only misaligned or of
// another context is noted and made.
//
// An access that stays within its region, or its block of a pool, is allowed whatever member it was meant for. A
// pointer whose origin is in no memory is judged by its address alone.
#pragma once

#include "report.hpp"

// The zeros that a work-item reads in the place of faulty loads may keep a loop going for ever.
constexpr u32 MOST_REFUSALS = 20000;

// `times` is how often the access has been skipped.
COLD void refuse(Context context, Use use, u32 problem, u64 subject, u64 address, u64 offset, u64 bytes, u32 times) {
  context.start();
  note(context, key_of(REFUSED, use.site(), use.access(), problem), subject, address, offset, bytes);
  if ((context.trail->refusals += times) > MOST_REFUSALS) set_flag(report().retired), leave();
}

INLINE bool is_inside(u64 offset, u64 bytes, u64 size) { return offset <= size && bytes <= size - offset; }

// For an access that the kernel has found to be outside or misaligned, perhaps many times.
ENTRY void gg_refuse(Thread& thread, u64 use, u64 subject, u64 address, u64 offset, u64 bytes, u64 size, u64 times) {
  bool inside = is_inside(offset, bytes, size);
  refuse(thread.context(), use, inside ? MISALIGNED : OUTSIDE, subject, address, offset, bytes, inside ? 0 : times);
}

// The last of some sorted entries that starts at or before an address.
template <class T, u64 T::* start>
INLINE const T* last_before(const T* entries, u32 count, u64 address) {
  u32 low = 0;
  while (low < count) {
    u32 middle = (low + count) / 2;
    if (entries[middle].*start <= address) low = middle + 1;
    else count = middle;
  }
  return low ? entries + low - 1 : nullptr;
}

// Regions stay as they are during a launch, so one search serves a whole loop.
COLD __attribute__((const)) const Region* find(u64 pointer) {
  const Region* region = last_before<Region, &Region::claim_start>(regions(), state.region_count, pointer);
  return region && pointer < region->claim_end ? region : nullptr;
}

INLINE const Variable* find_variable(const Frame* frame, u64 pointer) {
  if (pointer >> SPACE_BITS != PRIVATE_SPACE) return nullptr;
  u32 number = (pointer & low_bits(SPACE_BITS)) >> SLOT_BITS;
  while (frame && frame->first_variable > number) frame = (const Frame*)frame->caller;
  if (!frame || number - frame->first_variable >= frame->variables) return nullptr;
  return (const Variable*)(frame + 1) + (number - frame->first_variable);
}

INLINE View view_of(const Region& region, u64 address) {
  u64 offset = address - region.start, base = offset + (kind_of(region.subject) == LOCAL_SUBJECT ? u64(shared()) : 0);
  return {base + region.data, region.shadow ? base + region.shadow : 0, region.subject, offset};
}

INLINE View view_of(const Variable& variable, u64 pointer, u64 address) {
  u64 offset = address - ((pointer & ~low_bits(SLOT_BITS)) | START_IN_SLOT);
  return {variable.data + offset, variable.shadow ? variable.shadow + offset : 0, variable.subject, offset};
}

// As `engine::Parts::judge`. The number of a pool's block goes above the problem.
INLINE u64 judge_parts(const Region& region, u64 origin, u64 start, u64 end, bool is_write) {
  const Part* parts = (const Part*)region.parts;
  auto holding = [&](u64 address) {
    const Part* part = last_before<Part, &Part::start>(parts, region.part_count, address);
    return part && address < part->end ? part : nullptr;
  };
  while (region.division == RESERVATION && start < end) {
    const Part* part = holding(start);
    if (!part || !part->readable || part->freed) return UNMAPPED;
    if (is_write && !part->writable) return MAPPED_READ_ONLY;
    start = part->end;
  }
  auto admits = [&](const Part* part) { return part && !part->freed && part->start <= start && end <= part->end; };
  const Part* own = region.division == POOL ? holding(origin) : nullptr;
  if (!own || admits(own) || admits(holding(origin - 1))) return 0;
  return u64(own - parts) << 32 | (own->freed ? FREED_BLOCK : OUTSIDE_BLOCK);
}

// Whether an access that is inside a region also keeps to its sub-buffer, and out of any header.
INLINE bool admits(const Region& region, Use use, u64 offset, u64 bytes) {
  if (!region.bounds) return true;
  const u64* own = in_global<const u64>(region.bounds) + 2 * use.access();
  return own[0] <= offset && offset + bytes <= own[1];
}

// What keeps this access from a region, if anything.
INLINE u32 refusal_of(const Region& region, Use use) {
  if (region.refusal == READ_ONLY && !writes(use.kind())) return 0;
  return region.refusal == HOST_ATOMIC && use.kind() != ATOMIC_WRITE ? 0 : region.refusal;
}

// A pointer whose origin is in no memory is judged by its address.
COLD View judge(Context context, Use use, u64 origin, u64 address, u64 bytes) {
  context.start();
  const Region* region = find(origin);
  u64 pointer = origin >> SPACE_BITS == PRIVATE_SPACE ? origin : address, problem = 0, size = 0;
  View view{.offset = address - origin};
  if (const Variable* variable = region ? nullptr : find_variable(context.frame, pointer)) {
    view = view_of(*variable, pointer, address), size = variable->size;
  } else if (region || (region = find(address))) {
    view = view_of(*region, address), size = region->size;
    problem = refusal_of(*region, use);
    if (!problem && region->division)
      problem = judge_parts(*region, origin, address, address + least(bytes, ~address), writes(use.kind()));
  } else if (address < NULL_PAGES || origin < NULL_PAGES / 64) {
    problem = NULL_POINTER;
  } else {
    problem = origin >> SPACE_BITS == PRIVATE_SPACE ? RETURNED : FOREIGN;
  }
  bool inside = is_inside(view.offset, bytes, size), misaligned = use.misalignment(address);
  bool admitted = !region || admits(*region, use, view.offset, bytes);
  if (!problem && !inside) problem = OUTSIDE;
  if (!problem && misaligned) problem = MISALIGNED;
  if (!problem && !admitted) problem = EXCLUDED;
  if (!problem) return view;
  bool is_made = (problem == MISALIGNED || (problem == OTHER_CONTEXT && region->data)) && inside && admitted &&
                 !(misaligned && is_atomic(use.kind()));
  refuse(context, use, problem, view.subject | problem >> 32 << 32, address, view.offset, bytes, !is_made);
  return is_made ? view : View{};
}

ENTRY void gg_look_up(Thread& thread, View* view, u64 use, u64 origin, u64 address, u64 bytes) {
  const Region* found = find(origin);
  const Region& region = *in_global<const Region>(u64(found));
  bool is_plain = found && !region.division && !refusal_of(region, use) &&
                  is_inside(address - region.start, bytes, region.size) && !Use(use).misalignment(address) &&
                  admits(region, use, address - region.start, bytes);
  *view = UNLIKELY(!is_plain) ? judge(thread.context(), use, origin, address, bytes) : view_of(region, address);
}
