// ESIMD's operations on registers, each against scalar code.
// silent: regions integers bits floats conversions matrices
// silent: regions integers bits floats conversions matrices -O2
// build: -w
#include "cases.hpp"

#include <sycl/ext/intel/esimd.hpp>

#include <cmath>
#include <numeric>

namespace es = sycl::ext::intel::esimd;
namespace ex = sycl::ext::intel::experimental::esimd;
using bf16 = sycl::ext::oneapi::bfloat16;
using tf32 = sycl::ext::intel::experimental::esimd::tfloat32;
using es::simd;
using sycl::half;
using u32 = uint32_t;
constexpr int N = 16;

template <class T> T sample(int i) {
  u32 bits = (i + 1) * 2654435761u;
  if constexpr (std::is_integral_v<T>) return i == 0 ? 0 : i == 1 ? T(-1) : T(T(bits) >> i % 5 * 6);
  else return T(int(bits >> 20) - 2048) / 256;
}

// Runs `vector` on three vectors of samples, and `scalar` on the same ones and the lane.
template <class In, class Out, class Vector, class Scalar>
void compare(sycl::queue &q, int line, Vector vector, Scalar scalar) {
  Shared<In> in(q, 3 * N);
  Shared<Out> out(q, N);
  for (int i = 0; i < 3 * N; ++i) in[i] = sample<In>(i);
  q.single_task([=, in = in.data, out = out.data]() SYCL_ESIMD_KERNEL {
     simd<Out, N> result = vector(simd<In, N>(in), simd<In, N>(in + N), simd<In, N>(in + 2 * N));
     result.copy_to(out);
   }).wait();
  for (int i = 0; i < N; ++i) {
    Out want = scalar(in.data, in[i], in[N + i], in[2 * N + i], i);
    bool close = std::is_floating_point_v<Out> && std::abs(double(out[i]) - want) <= 1e-5 * (1 + std::abs(double(want)));
    expect(out[i] == want || close, "the scalar result", line);
  }
}

#define SAME(In, Out, vector, scalar)                                                                                  \
  compare<In, Out>(                                                                                                    \
      q, __LINE__, [](simd<In, N> a, simd<In, N> b, simd<In, N> c) SYCL_ESIMD_FUNCTION -> simd<Out, N> { return vector; }, \
      [](In *all, In a, In b, In c, int i) { return scalar; })

void regions(sycl::queue &q) {
  SAME(int, int, (a.replicate_vs_w_hs<4, 1, 4, 3>(2)), all[2 + i / 4 + i % 4 * 3]);
  SAME(int, int, (a.select<4, 2>(b[3] & 7).read().replicate<4>()), all[(all[N + 3] & 7) + i % 4 * 2]);
  SAME(short, short, (a.select<4, 4>(1) = b.select<4, 1>(8), a), i % 4 == 1 ? all[N + 8 + i / 4] : a);
  SAME(float, float, (a.select<2, 1>(float(b[0]) > 99 ? 0 : 5) = 7, a), i == 5 || i == 6 ? 7 : a);
  SAME(int, int, a.iselect(simd<uint16_t, N>(b & 15)), all[b & 15]);
  SAME(int, int, (a.iupdate<N>(simd<uint16_t, N>(15 + (int(b[0]) == 12345), -1), b, c > 0), a),
       all[2 * N + 15 - i] > 0 ? all[N + 15 - i] : a);
  SAME(int, int, (a.merge(b, c > a), a), c > a ? b : a);
  SAME(u32, u32, (a.bit_cast_view<uint8_t>().select<N, 4>(1).read()), a >> 8 & 255);
  SAME(int, int, (a.bit_cast_view<int, 4, 4>().column(2) = 0, a), i % 4 == 2 ? 0 : a);
  SAME(short, int, es::reduce<int>(simd<int, N>(a), std::plus<>()), std::accumulate(all, all + N, 0));
  SAME(float, float, es::hmax<float>(a), *std::max_element(all, all + N));
  SAME(int, int, es::hmin<int>(a), *std::min_element(all, all + N));
  SAME(int, int, (a == -1).any() + 2 * (a == -1).all() + 4 * (a == a).all(), 5);
  SAME(int, int, es::unpack_mask<N>(es::pack_mask(a > b) >> 1), i < 15 && all[i + 1] > all[N + i + 1]);
}

int64_t dot(int a, int b, bool is_signed) {
  int64_t sum = 0;
  for (int s = 0; s < 32; s += 8)
    sum += is_signed ? int8_t(a >> s) * int8_t(b >> s) : uint8_t(a >> s) * uint8_t(b >> s);
  return sum;
}

void integers(sycl::queue &q) {
  SAME(int, int, es::abs(a), std::abs(a));
  SAME(int, int, es::max(a, b) / 2 - es::min(b, c) / 2, std::max(a, b) / 2 - std::min(b, c) / 2);
  SAME(u32, u32, es::max(a, b) - es::min(b, c), std::max(a, b) - std::min(b, c));
  SAME(int, int, es::shl<int>(a, 3), int(u32(a) << 3));
  SAME(int, short, es::shl<short>(a & 0xffffff, 3, es::saturation_on), std::min((a & 0xffffff) * 8, 32767));
  SAME(u32, u32, es::shl<u32>(a, 9, es::saturation_on), std::min<uint64_t>(uint64_t(a) << 9, ~0u));
  SAME(int, int, es::asr<int>(a, 5), a >> 5);
  SAME(u32, u32, es::rol<u32>(a, b & 31), a << (b & 31) | a >> (-b & 31));
  SAME(u32, u32, es::ror<u32>(a, b & 31), a >> (b & 31) | a << (-b & 31));
  SAME(int, int, ex::imul(c, a, b), int(int64_t(a) * b >> 32));
  SAME(u32, u32, (b = es::addc(c, a, b), b + c), a + b + (a + b < a));
  SAME(u32, u32, (b = es::subb(c, a, b), b + c), a - b + (a < b));
  SAME(int, int, es::dp4a<int>(a, b, c), int(a + dot(b, c, true)));
  SAME(u32, u32, es::dp4a<u32>(a, b, c, es::saturation_on), std::min<int64_t>(a + dot(b, c, false), ~0u));
}

void bits(sycl::queue &q) {
  SAME(u32, u32, es::cbit(a), __builtin_popcount(a));
  SAME(u32, u32, es::fbl(a), a ? __builtin_ctz(a) : -1);
  SAME(u32, u32, es::fbh(a), a ? __builtin_clz(a) : -1);
  SAME(int, int, es::fbh(a), a == 0 || a == -1 ? -1 : __builtin_clz(a < 0 ? ~a : a));
  SAME(u32, u32, ex::lzd<u32>(a), a ? __builtin_clz(a) : 32);
  // The headers' wrappers of these three, and of `frc`, do not compile.
  SAME(u32, u32, (__esimd_bfrev<u32, u32, N>(a.data())), __builtin_bitreverse32(a));
  SAME(u32, u32, (__esimd_bfi<u32, N>(5, 7, a.data(), b.data())), b & ~(31 << 7) | (a & 31) << 7);
  SAME(int, int, (__esimd_sbfe<int, N>(5, 7, a.data())), int(u32(a) << 20) >> 27);
  SAME(u32, u32, es::bfn<es::bfn_t::x & ~es::bfn_t::y ^ es::bfn_t::z>(a, b, c), a & ~b ^ c);
}

void floats(sycl::queue &q) {
  SAME(float, float, es::abs(a) + es::max(a, b) - es::min(b, c), std::abs(a) + std::max(a, b) - std::min(b, c));
  SAME(float, float, es::rndd<float>(a) + 16 * es::rndu<float>(b), std::floor(a) + 16 * std::ceil(b));
  SAME(float, float, es::rnde<float>(a) + 16 * es::rndz<float>(b), std::rint(a) + 16 * std::trunc(b));
  SAME(float, float, (__esimd_frc<N>(a.data())), a - std::floor(a));
  SAME(float, float, es::saturate<float>(a), std::clamp(a, 0.f, 1.f));
  SAME(float, float, es::inv(a) + es::div_ieee(b, c), 1 / a + b / c);
  SAME(float, float, es::sqrt(a * a) + es::rsqrt(b * b), std::abs(a) + 1 / std::abs(b));
  SAME(double, double, es::sqrt_ieee(es::abs(a)), std::sqrt(std::abs(a)));
  SAME(float, float, es::sin(a) + es::cos(b), std::sin(a) + std::cos(b));
  SAME(float, float, es::exp2(a) + es::log2(b * b), std::exp2(a) + std::log2(b * b));
  SAME(float, float, es::pow(es::abs(a), b / 4), std::pow(std::abs(a), b / 4));
  SAME(float, float, ex::fma(a, b, c), a * b + c);
  SAME(float, float, ex::dp4<float>(a, b), std::inner_product(all + i / 4 * 4, all + i / 4 * 4 + 4, all + N + i / 4 * 4, 0.f));
}

void conversions(sycl::queue &q) {
  SAME(int, int8_t, es::saturate<int8_t>(a), std::clamp(a, -128, 127));
  SAME(int, uint16_t, es::saturate<uint16_t>(a), std::clamp(a, 0, 65535));
  SAME(u32, short, es::saturate<short>(a), std::min(a, 32767u));
  SAME(u32, uint8_t, es::saturate<uint8_t>(a), std::min(a, 255u));
  SAME(float, int8_t, es::saturate<int8_t>(a * 40), int(std::clamp(a * 40, -128.f, 127.f)));
  SAME(float, uint8_t, es::saturate<uint8_t>(a * 40), int(std::clamp(a * 40, 0.f, 255.f)));
  SAME(float, float, (simd<half, N>(a / 3)), float(half(a / 3)));
  SAME(float, float, (simd<bf16, N>(a / 3)), float(bf16(a / 3)));
  SAME(float, float, (simd<tf32, N>(a / 3)), float(half(a / 3)));
  SAME(float, float, (ex::srnd<N>(a * 0 + 1.0005f, simd<uint16_t, N>(0, 0x1fff) & 0x1fff)),
       i == 0 ? 1.f : 1 + 1.f / 1024);
}

// Elements of `Bits` bits, in words that hold consecutive ones of a row of A, or of a column of B.
template <class T, class Sum, es::xmx::dpas_argument_type Precision, int Bits, int Columns>
void product(sycl::queue &q, int line) {
  constexpr int Rows = 4, Packed = 32 / Bits, Depth = 8 * std::min(Packed, 8), PerWord = 4 / sizeof(T);
  constexpr int As = Rows * Depth / Packed * PerWord, Bs = Depth * Columns / Packed * PerWord, Cs = Rows * Columns;
  Shared<u32> a(q, As), b(q, Bs);
  Shared<Sum> c(q, 2 * Cs);
  auto value = [](int i) { return sample<u32>(5 * i + 5) / 64 % 15 - (std::is_unsigned_v<T> ? 0 : 7); };
  auto bits = [](int value) -> u32 {
    if constexpr (std::is_integral_v<T>) return value & (1 << Bits) - 1;
    else if constexpr (Bits == 16) return sycl::bit_cast<uint16_t>(T(float(value)));
    else return sycl::bit_cast<u32>(float(value));
  };
  for (int k = 0; k < Depth; ++k) {
    for (int m = 0; m < Rows; ++m) a[(m * Depth + k) / Packed] |= bits(value(m * Depth + k)) << k % Packed * Bits;
    for (int n = 0; n < Columns; ++n) b[k / Packed * Columns + n] |= bits(value(999 + k * Columns + n)) << k % Packed * Bits;
  }
  for (int i = 0; i < Cs; ++i) c[i] = i;
  q.single_task([a = (T *)a.data, b = (T *)b.data, c = c.data]() SYCL_ESIMD_KERNEL {
     simd<T, As> A(a);
     simd<T, Bs> B(b);
     es::xmx::dpas<8, Rows, Sum, Sum, T, T, Precision, Precision>(simd<Sum, Cs>(c), B, A).copy_to(c);
     es::xmx::dpas<8, Rows, Sum, T, T, Precision, Precision>(B, A).copy_to(c + Cs);
   }).wait();
  for (int i = 0; i < Cs; ++i) {
    int sum = 0;
    for (int k = 0; k < Depth; ++k) sum += value(i / Columns * Depth + k) * value(999 + k * Columns + i % Columns);
    expect(c[i] == Sum(sum + i) && c[Cs + i] == Sum(sum), "the scalar product", line);
  }
}

void matrices(sycl::queue &q) {
  using P = es::xmx::dpas_argument_type;
  product<half, float, P::fp16, 16, 16>(q, __LINE__);
  product<half, half, P::fp16, 16, 16>(q, __LINE__);
  product<bf16, float, P::bf16, 16, 8>(q, __LINE__);
  product<tf32, float, P::tf32, 32, 16>(q, __LINE__);
  product<int8_t, int, P::s8, 8, 16>(q, __LINE__);
  product<uint8_t, int, P::u8, 8, 8>(q, __LINE__);
  product<int8_t, int, P::s4, 4, 16>(q, __LINE__);
}

int main(int argc, char **argv) {
  return run_case(argc, argv, {{"regions", regions}, {"integers", integers}, {"bits", bits}, {"floats", floats},
                               {"conversions", conversions}, {"matrices", matrices}});
}
