// SYCL's built-in functions and number types give on the device what they give on the host.
// build: -ffp-model=precise
// silent: floats doubles halves integers vectors conversions bfloat16 library
// silent: -O2 floats doubles halves integers vectors conversions bfloat16 library
#include "cases.hpp"

#include <sycl/ext/oneapi/bfloat16.hpp>

#include <cmath>
#include <complex>
#include <random>

constexpr int items = 200, slots = 160;

struct Result {
  double value, ulps;
  uint64_t bits;
  int line;
};

// Runs `compute(x, y, z, results)` on both sides. A float may be its `ulps`, in units of `epsilon`, off.
template <class T, class Make, class OnDevice, class OnHost>
void compare(sycl::queue &q, double epsilon, Make make, OnDevice on_device, OnHost on_host) {
  Shared<T> inputs(q, items * 3);
  Shared<Result> results(q, items * slots);
  std::mt19937_64 random(1);
  for (int i = 0; i < items * 3; ++i) inputs[i] = make(random);
  q.parallel_for(items, [=, in = inputs.data, out = results.data](sycl::id<1> i) {
    on_device(in[3 * i], in[3 * i + 1], in[3 * i + 2], out + i * slots);
  }).wait();
  std::map<int, int> reported;
  for (int i = 0; i < items; ++i) {
    Result wanted[slots] = {};
    on_host(inputs[3 * i], inputs[3 * i + 1], inputs[3 * i + 2], wanted);
    for (int slot = 0; wanted[slot].line; ++slot) {
      const Result want = wanted[slot], got = results[i * slots + slot];
      // Halves that are not normal have a fixed step, and large ones overflow.
      const bool half = epsilon > 1e-4, overflows = half && std::abs(want.value) > 65000 && std::abs(got.value) > 65000;
      const double room = want.ulps * epsilon * std::max(std::abs(want.value), half ? 0x1p-14 : 0.0);
      const bool near = got.value == want.value || std::abs(got.value - want.value) <= room || overflows;
      if ((near || (std::isnan(got.value) && std::isnan(want.value))) && got.bits == want.bits) continue;
      ++wrong;
      if (!reported[slot]++)
        std::printf("line %d, result %d, item %d: %.17g %lx, not %.17g %lx\n", want.line, slot, i, got.value, got.bits, want.value, want.bits);
    }
  }
}

template <class T, class Make, class Compute> void compare(sycl::queue &q, double epsilon, Make make, Compute compute) {
  compare<T>(q, epsilon, make, compute, compute);
}

#define NEAR(ulps, expression) (*out++ = Result{double(expression), ulps, 0, __LINE__})
#define SAME(expression) (*out++ = Result{0, 0, uint64_t(expression), __LINE__})

template <class T> T moderate(std::mt19937_64 &random) {
  return T(std::uniform_real_distribution<float>(-1, 1)(random) * (random() % 2 ? 1.0 : 7.3));
}

// The limits are OpenCL's, and one more for the host's own error.
template <class T, class Wide> void math(sycl::queue &q, double epsilon) {
  const auto compute = [](auto x, auto y, auto z, Result *out) {
    using sycl::acos, sycl::acosh, sycl::acospi, sycl::asin, sycl::asinh, sycl::asinpi, sycl::atan, sycl::atan2,
        sycl::atanh, sycl::atanpi, sycl::atan2pi, sycl::cbrt, sycl::cos, sycl::cosh, sycl::erf, sycl::erfc, sycl::exp,
        sycl::exp2, sycl::exp10, sycl::expm1, sycl::hypot, sycl::log, sycl::log2, sycl::log10, sycl::log1p, sycl::pow,
        sycl::pown, sycl::powr, sycl::rootn, sycl::rsqrt, sycl::sin, sycl::sinh, sycl::sqrt, sycl::tan, sycl::tanh,
        sycl::tgamma, sycl::lgamma, sycl::ceil, sycl::floor, sycl::trunc, sycl::rint, sycl::round, sycl::copysign,
        sycl::fdim, sycl::fma, sycl::fmax, sycl::fmin, sycl::fmod, sycl::remainder, sycl::maxmag, sycl::minmag,
        sycl::ldexp, sycl::logb, sycl::clamp, sycl::sign, sycl::step, sycl::degrees, sycl::radians, sycl::ilogb,
        sycl::isnan, sycl::isinf, sycl::isfinite, sycl::isnormal, sycl::signbit, sycl::isless, sycl::islessgreater,
        sycl::isunordered, sycl::sincos, sycl::fract, sycl::modf, sycl::frexp, sycl::remquo, sycl::fabs;
    using F = decltype(x);
    NEAR(5, acos(x)), NEAR(5, acosh(x)), NEAR(6, acospi(x)), NEAR(5, asin(x)), NEAR(5, asinh(x)), NEAR(6, asinpi(x));
    NEAR(6, atan(x)), NEAR(7, atan2(x, y)), NEAR(6, atanh(x)), NEAR(6, atanpi(x)), NEAR(7, atan2pi(x, y));
    NEAR(4, cbrt(x)), NEAR(5, cos(x)), NEAR(5, cosh(x)), NEAR(17, erf(x)), NEAR(17, erfc(x)), NEAR(4, exp(x));
    NEAR(4, exp2(x)), NEAR(4, exp10(x)), NEAR(4, expm1(x)), NEAR(5, hypot(x, y)), NEAR(4, log(x)), NEAR(4, log2(x));
    NEAR(4, log10(x)), NEAR(3, log1p(x)), NEAR(17, pow(fabs(x), y)), NEAR(17, pown(x, -3)), NEAR(17, powr(fabs(x), y));
    NEAR(17, rootn(fabs(x), 3)), NEAR(3, rsqrt(x)), NEAR(5, sin(x)), NEAR(5, sinh(x)), NEAR(3, sqrt(x)), NEAR(6, tan(x));
    NEAR(6, tanh(x)), NEAR(17, tgamma(x)), NEAR(17, lgamma(F(ceil(fabs(x)) + F(3)))), NEAR(3, x / y);
    NEAR(0, ceil(x)), NEAR(0, floor(x)), NEAR(0, trunc(x)), NEAR(0, rint(x)), NEAR(0, round(x)), NEAR(0, copysign(x, y));
    NEAR(1, fdim(x, y)), NEAR(1, fma(x, y, z)), NEAR(0, fmax(x, y)), NEAR(0, fmin(x, y)), NEAR(0, fmod(x, y));
    NEAR(0, remainder(x, y)), NEAR(0, maxmag(x, y)), NEAR(0, minmag(x, y)), NEAR(0, ldexp(x, 5)), NEAR(0, logb(x));
    NEAR(0, clamp(x, F(-0.5), F(2))), NEAR(0, sign(x)), NEAR(0, step(x, y)), NEAR(3, degrees(x)), NEAR(3, radians(x));
    SAME(ilogb(x)), SAME(isnan(sqrt(x))), SAME(isinf(F(x / F(0)))), SAME(isfinite(x)), SAME(isnormal(x)), SAME(signbit(x));
    SAME(isless(x, y)), SAME(islessgreater(x, sqrt(y))), SAME(isunordered(x, sqrt(y))), SAME(!(x < sqrt(y)));
    const auto at = [](auto &place) { return sycl::address_space_cast<sycl::access::address_space::private_space, sycl::access::decorated::no>(&place); };
    F second;
    int number;
    NEAR(5, sincos(x, at(second))), NEAR(5, second);
    NEAR(1, fract(x, at(second))), NEAR(0, second);
    NEAR(0, modf(x, at(second))), NEAR(0, second);
    NEAR(0, frexp(x, at(number))), SAME(number);
    NEAR(0, remquo(x, y, at(number))), SAME(number % 8);
  };
  compare<T>(q, epsilon, moderate<T>, compute, [&](T x, T y, T z, Result *out) { compute(Wide(x), Wide(y), Wide(z), out); });
}

// The host's `mad_sat` misses some overflows of 64 bits.
template <class T> T saturated_mad(T x, T y, T z) {
#ifdef __SYCL_DEVICE_ONLY__
  return sycl::mad_sat(x, y, z);
#else
  using Wide = std::conditional_t<std::is_signed_v<T>, __int128, unsigned __int128>;
  return std::clamp<Wide>(Wide(x) * y + z, std::numeric_limits<T>::min(), std::numeric_limits<T>::max());
#endif
}

template <class T> void integers_of(sycl::queue &q) {
  const auto make = [](std::mt19937_64 &random) { return T(int64_t(random()) >> (random() % 4 ? 0 : random() % 64)); };
  compare<T>(q, 0, make, [](T x, T y, T z, Result *out) {
    using namespace sycl;
    SAME(sycl::abs(T(x | 1))), SAME(abs_diff(T(x / 2), T(y / 2))), SAME(add_sat(x, y)), SAME(sub_sat(x, y)), SAME(hadd(x, y));
    SAME(rhadd(x, y)), SAME(clamp(x, min(y, z), max(y, z))), SAME(clz(x)), SAME(ctz(x)), SAME(popcount(x));
    SAME(mul_hi(x, y)), SAME(saturated_mad(x, y, z)), SAME(rotate(x, T(y & 7))), SAME(bitselect(x, y, z));
    SAME(x / T(y & 0x3F | 2)), SAME(x % T(y & 0x3F | 2)), SAME(x / 7), SAME(x >> (y & 7)), SAME(x < y);
    if constexpr (sizeof(T) < 8) SAME(upsample(x, std::make_unsigned_t<T>(y)));
    if constexpr (sizeof(T) == 4) SAME(mul24(T(x >> 20), T(y >> 20))), SAME(mad24(T(x >> 20), T(y >> 20), T(z >> 4)));
  });
}

void integers(sycl::queue &q) {
  integers_of<int8_t>(q), integers_of<uint16_t>(q), integers_of<int32_t>(q), integers_of<int64_t>(q), integers_of<uint64_t>(q);
}

void vectors(sycl::queue &q) {
  compare<float>(q, 0x1p-23, moderate<float>, [](float x, float y, float z, Result *out) {
    using namespace sycl;
    const float3 a(x, y, z), whole = floor(a * 9.f), other(3, -5, 2);
    const float4 b(z, x, 1.5f, y);
    NEAR(6, length(a)), NEAR(8, distance(b, float4(2, 9, -8, 0)));
    NEAR(6, normalize(a).y()), NEAR(8192, fast_length(b)), NEAR(0, dot(whole, other));
    for (int i = 0; i < 3; ++i) NEAR(0, cross(whole, other)[i]), NEAR(4, exp(a)[i]), NEAR(0, fmax(a, 0.25f)[i]);
    const int4 less = b < float4(0.5f);
    for (int i = 0; i < 4; ++i) SAME(less[i]), NEAR(0, select(b, -b, less)[i]), SAME(b.as<uint4>()[i]);
    SAME(any(less)), SAME(all(less)), NEAR(0, b[int(sycl::fabs(x)) % 4]), NEAR(0, mix(whole, other, 0.25f).z());
    NEAR(16, smoothstep(-9.f, 9.f, x)), NEAR(8192, native::exp(x)), NEAR(8192, half_precision::recip(x));
    float4 c = b;
    c.swizzle<3, 0>() = b.swizzle<1, 2>() * 2.f;
    c[int(sycl::fabs(y)) % 4] = 7;
    for (int i = 0; i < 4; ++i) NEAR(0, c[i]);
    const vec<uint8_t, 16> bytes = b.as<vec<uint8_t, 16>>();
    for (int i = 0; i < 16; i += 5) SAME((bytes + bytes)[i]);
    const marray<float, 5> m(x, y, z, 1.f, -x);
    for (int i = 0; i < 5; ++i) NEAR(0, sycl::fabs(m * 2.f)[i]), NEAR(5, sin(m)[i]), SAME((m > 0.f)[i]);
  });
}

template <sycl::rounding_mode Mode> Result *rounded(float x, Result *out) {
  SAME((sycl::float2(x).convert<int, Mode>()[1])), SAME((sycl::float4(sycl::fabs(x)).convert<uint8_t, Mode>()[2]));
  return out;
}

// `vec::convert` ignores the rounding mode for integers, so these instructions are asked for by name.
#ifdef __SYCL_DEVICE_ONLY__
#define INSTRUCTION(name) SYCL_EXTERNAL float name(int) noexcept
#else
#define INSTRUCTION(name) float name(int) noexcept { std::abort(); }
#endif
INSTRUCTION(__spirv_ConvertSToF_Rfloat_rtz);
INSTRUCTION(__spirv_ConvertSToF_Rfloat_rtp);
INSTRUCTION(__spirv_ConvertSToF_Rfloat_rtn);

void conversions(sycl::queue &q) {
  using sycl::rounding_mode;
  compare<float>(q, 0, moderate<float>, [](float x, float y, float z, Result *out) {
    const int64_t n = int64_t(x * 1e17f) + int(y * 1e6f);
    out = rounded<rounding_mode::rte>(x, out), out = rounded<rounding_mode::rtz>(x, out);
    out = rounded<rounding_mode::rtp>(x, out), out = rounded<rounding_mode::rtn>(x, out);
    NEAR(0, float(n)), NEAR(0, double(uint64_t(n))), NEAR(0, float(sycl::half(x))), NEAR(0, float(double(x) / 3));
    SAME(int16_t(n)), SAME(uint32_t(sycl::fabs(z) * 5e8f)), SAME(bool(int(z)));
  });
  // The host does not round in the chosen direction, so these are checked by what they must satisfy.
  Shared<float> out(q, 6);
  Shared<int> in(q, 1);
  in[0] = -16777219;
  q.single_task([in = in.data, out = out.data] {
    const sycl::double2 third(-1.0 / 3 * (in[0] != 0));
    out[0] = __spirv_ConvertSToF_Rfloat_rtz(*in), out[1] = __spirv_ConvertSToF_Rfloat_rtp(*in);
    out[2] = __spirv_ConvertSToF_Rfloat_rtn(*in), out[3] = third.convert<float, rounding_mode::rtz>()[0];
    out[4] = third.convert<float, rounding_mode::rtp>()[0], out[5] = third.convert<float, rounding_mode::rtn>()[0];
  }).wait();
  EXPECT(out[0] == -16777218.f && out[1] == -16777218.f && out[2] == -16777220.f);
  EXPECT(out[3] == out[4] && out[4] > -1.0 / 3 && out[5] == std::nextafter(out[4], -1.f));
}

void bfloat16(sycl::queue &q) {
  compare<float>(q, 0, moderate<float>, [](float x, float y, float z, Result *out) {
    using Brain = sycl::ext::oneapi::bfloat16;
    const Brain a = x, b = y;
    NEAR(0, float(a)), NEAR(0, float(a * b)), NEAR(0, float(a + b)), SAME(a < b), SAME(sycl::bit_cast<uint16_t>(-a));
    const auto four = sycl::float4(x, y, z, 1).convert<Brain>();
    for (int i = 0; i < 4; ++i) NEAR(0, four.convert<float>()[i]);
  });
}

void library(sycl::queue &q) {
  compare<double>(q, 0x1p-52, moderate<double>, [](double x, double y, double z, Result *out) {
    NEAR(5, std::sin(x)), NEAR(0, std::nextafter(x, y)), NEAR(0, std::nextafter(float(x) * 0, float(y)));
    NEAR(0, std::max(x, std::min(y, z))), NEAR(0, std::clamp(x, -0.5, 0.5)), NEAR(0, std::scalbn(x, 3));
    const std::complex<double> a(x, y), b(z, 1);
    NEAR(8, std::abs(a)), NEAR(32, std::abs(a * b)), NEAR(32, std::abs(a / b)), NEAR(32, std::abs(std::exp(a)));
  });
}

int main(int argc, char **argv) {
  return run_case(argc, argv, {
    {"floats", [](sycl::queue &q) { math<float, double>(q, 0x1p-23); }},
    {"doubles", [](sycl::queue &q) { math<double, double>(q, 0x1p-52); }},
    {"halves", [](sycl::queue &q) { math<sycl::half, double>(q, 0x1p-10); }},
    {"integers", integers}, {"vectors", vectors}, {"conversions", conversions}, {"bfloat16", bfloat16}, {"library", library},
  });
}
