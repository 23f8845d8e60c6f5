// The operations of atomics and group algorithms, on the bits of any type.
#pragma once

#include "base.hpp"

template <class T>
INLINE T combine_floats(u32 operation, T a, T b) {
  switch (operation) {
    case ADD: return a + b;
    case MUL: return a * b;
    case MIN: return __builtin_elementwise_minimumnum(a, b);
    default: return __builtin_elementwise_maximumnum(a, b);
  }
}

// Operands and result are zero-extended.
INLINE u64 combine(u32 operation, u32 type, u64 a, u64 b) {
  if (type == (FLOAT | 8)) return bits_as<u64>(combine_floats(operation, bits_as<double>(a), bits_as<double>(b)));
  if (type == (FLOAT | 4))
    return bits_as<u32>(combine_floats(operation, bits_as<float>(u32(a)), bits_as<float>(u32(b))));
  if (type == (FLOAT | 2))
    return bits_as<u16>(
        _Float16(combine_floats<float>(operation, bits_as<_Float16>(u16(a)), bits_as<_Float16>(u16(b)))));
  u64 sign = 1ull << (8 * type - 1);
  switch (operation) {
    case ADD: return (a + b) & low_bits(8 * type);
    case MUL: return a * b & low_bits(8 * type);
    case MIN: return least(a ^ sign, b ^ sign) ^ sign;
    case MAX: return most(a ^ sign, b ^ sign) ^ sign;
    case UMIN: return least(a, b);
    case UMAX: return most(a, b);
    case AND: return a & b;
    case OR: return a | b;
    default: return a ^ b;
  }
}
