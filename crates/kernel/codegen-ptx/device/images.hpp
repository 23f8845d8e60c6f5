// The arithmetic of images, with the operands and results of `ir::image::Step`.
#pragma once

#include "base.hpp"

INLINE i64 whole(double value) { return value != value ? 0 : i64(least(most(value, -0x1p62), 0x1p62)); }
INLINE i64 clamped(i64 value, i64 lowest, i64 highest) { return least(most(value, lowest), highest); }

extern "C" __attribute__((noinline)) void gg_locate(const u64* in, u64* out) {
  const u64 *sizes = in + SIZES_AT, *pitches = in + PITCHES_AT, *coordinates = in + (SAMPLER_AT + 2);
  const u64 dimensions = in[DIMENSIONS_AT], is_float = in[SAMPLER_AT + 1], tap = in[SAMPLER_AT + 6];
  u32 sampler = is_float ? in[SAMPLER_AT] : in[SAMPLER_AT] & ADDRESSING, addressing = sampler & ADDRESSING;
  u64 offset = 0, outside = 0;
  double weight = 1;
  for (u32 axis = 0; axis < 3; axis++) {
    double at = is_float ? double(bits_as<float>(u32(coordinates[axis]))) : double(int(coordinates[axis])), unit = at;
    i64 last = most<u64>(sizes[axis], 1) - 1, index = whole(__builtin_rint(at));
    if (axis < dimensions) {
      if (addressing == REPEAT) unit = at - __builtin_floor(at);
      if (addressing == MIRRORED_REPEAT) unit = __builtin_fabs(at - 2 * __builtin_rint(at / 2));
      double scaled = sampler & NORMALIZED ? float(unit) * float(sizes[axis]) : at;
      index = whole(__builtin_floor(scaled));
      if (sampler & LINEAR) {
        double start = __builtin_floor(scaled - 0.5), fraction = scaled - 0.5 - start;
        index = whole(start) + (tap >> axis & 1), weight *= tap >> axis & 1 ? fraction : 1 - fraction;
      }
      if (index < 0 || index > last) {
        if (addressing == CLAMP) outside = ~0ull;
        if (addressing == REPEAT) index = (index % (last + 1) + last + 1) % (last + 1);
        if (!addressing && !(sampler & LINEAR))
          outside = most(sizes[0] * pitches[0], most(sizes[1] * pitches[1], sizes[2] * pitches[2]));
      }
    }
    offset += clamped(index, 0, last) * pitches[axis];
  }
  out[0] = outside ? outside : offset, out[1] = bits_as<u32>(float(weight)),
  out[2] = sampler & LINEAR ? 1 << dimensions : 1;
}

struct Format {
  // A hexadecimal digit for each stored channel, from the lowest: one more than its place in a colour.
  u32 channels;
  u32 bits;
  bool is_normalized, is_signed, is_float;

  Format(u32 order, u32 type) {
    channels = order < FORMAT_NUMBERS ? CHANNELS_BY_ORDER[order] : 0;
    type %= FORMAT_NUMBERS, bits = BITS_BY_TYPE[type];
    is_normalized = NORMALIZED_TYPES >> type & 1, is_signed = SIGNED_TYPES >> type & 1;
    is_float = FLOAT_TYPES >> type & 1;
  }
  i64 highest() const { return low_bits(bits - is_signed); }
  i64 lowest() const { return is_signed ? ~highest() : 0; }
};

extern "C" __attribute__((noinline)) void gg_decode(const u64* in, u64* out) {
  Format format(in[0], in[1]);
  out[0] = out[1] = out[2] = 0, out[3] = format.is_normalized || format.is_float ? bits_as<u32>(1.0f) : 1;
  for (u32 channels = format.channels, at = 0; channels; channels /= 16, at += format.bits) {
    i64 value = in[4] ? 0 : in[2 + at / 64] >> at % 64 & low_bits(format.bits);
    if (value > format.highest()) value -= 1ll << format.bits;
    if (format.is_normalized) value = bits_as<u32>(most(float(value) / float(format.highest()), -1.0f));
    if (format.is_float && format.bits == 16) value = bits_as<u32>(float(bits_as<_Float16>(u16(value))));
    out[channels % 16 - 1] = u32(value);
  }
  if (u32(in[0]) >= INTENSITY) out[1] = out[2] = out[0];
  if (u32(in[0]) == INTENSITY) out[3] = out[0];
}

extern "C" __attribute__((noinline)) void gg_encode(const u64* in, u64* out) {
  Format format(in[0], in[1]);
  out[0] = out[1] = 0;
  for (u32 channels = format.channels, at = 0; channels; channels /= 16, at += format.bits) {
    u32 bits = in[2 + channels % 16 - 1];
    i64 value = format.is_signed ? i64(int(bits)) : i64(bits);
    if (format.is_normalized) value = whole(__builtin_rintf(bits_as<float>(bits) * float(format.highest())));
    if (format.is_float && format.bits == 16) value = bits_as<u16>(_Float16(bits_as<float>(bits)));
    out[at / 64] |= (clamped(value, format.lowest(), format.highest()) & low_bits(format.bits)) << at % 64;
  }
}
