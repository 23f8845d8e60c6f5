// Atomics are relaxed, and kernels put fences around them.
//
// An operation that the hardware lacks is a loop of compare-exchanges. Private memory has one user, so plain accesses
// do there. Nothing is checked here: the kernel has judged the address, and `watching.hpp` looks for races.
#pragma once

#include "combine.hpp"
#include "unwritten.hpp"

template <class T, class Signed>
INLINE T atomic(T* cell, bool is_private, u32 operation, u32 type, T value, T expected) {
  constexpr int RELAXED = __ATOMIC_RELAXED;
  if (operation == LOAD) return fresh(*cell);
  if (operation == STORE) return *(volatile T*)cell = value;
  auto next = [&](T old) __attribute__((always_inline)) -> T {
    if (operation == COMPARE_EXCHANGE) return old == expected ? value : old;
    return operation == EXCHANGE ? value : combine(operation, type, old, value);
  };
  // The hardware has no atomics for a work-item's own memory.
  if (is_private) {
    T old = *cell;
    *cell = next(old);
    return old;
  }
  if (operation == EXCHANGE) return __atomic_exchange_n(cell, value, RELAXED);
  if (operation == COMPARE_EXCHANGE)
    return __atomic_compare_exchange_n(cell, &expected, value, false, RELAXED, RELAXED), expected;
  if constexpr (sizeof(T) == 4)
    if (operation == ADD && type & FLOAT)
      return bits_as<T>(__atomic_fetch_add((float*)cell, bits_as<float>(value), RELAXED));
  if constexpr (sizeof(T) == 8)
    if (operation == ADD && type & FLOAT)
      return bits_as<T>(__atomic_fetch_add((double*)cell, bits_as<double>(value), RELAXED));
  switch (type & FLOAT ? MUL : operation) {
    case ADD: return __atomic_fetch_add(cell, value, RELAXED);
    case MIN: return __atomic_fetch_min((Signed*)cell, value, RELAXED);
    case MAX: return __atomic_fetch_max((Signed*)cell, value, RELAXED);
    case UMIN: return __atomic_fetch_min(cell, value, RELAXED);
    case UMAX: return __atomic_fetch_max(cell, value, RELAXED);
    case AND: return __atomic_fetch_and(cell, value, RELAXED);
    case OR: return __atomic_fetch_or(cell, value, RELAXED);
    case XOR: return __atomic_fetch_xor(cell, value, RELAXED);
  }
  T old = fresh(*cell);
  while (!__atomic_compare_exchange_n(cell, &old, next(old), false, RELAXED, RELAXED)) {}
  return old;
}

// Gives the old value.
ENTRY u64 gg_atomic(void* cell, u64 subject, u64 operation, u64 type, u64 value, u64 expected) {
  bool is_private = kind_of(subject) == PRIVATE_SUBJECT;
  switch (type % FLOAT) {
    case 1: return atomic<u8, signed char>((u8*)cell, is_private, operation, type, value, expected);
    case 2: return atomic<u16, short>((u16*)cell, is_private, operation, type, value, expected);
    case 4: return atomic<u32, int>((u32*)cell, is_private, operation, type, value, expected);
    default: return atomic<u64, i64>((u64*)cell, is_private, operation, type, value, expected);
  }
}

ENTRY void gg_fence(u64 scope) { fence(scope); }

ENTRY void gg_atomic_unwritten(Thread& thread, u64 use, u64 subject, u64 offset) {
  remember(thread.context(), Use(use).access(), subject, offset);
  note(thread.context(), key_of(ATOMIC_UNWRITTEN, Use(use).site()));
}
