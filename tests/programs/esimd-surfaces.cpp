// ESIMD's accesses through surfaces against scalar code: stateful accessors, and blocks of images.
// silent: blocks gathers atomics chosen media
// silent: blocks gathers atomics chosen media -O2
// reports: block_past_end lane_past_end
// build: -w -fno-sycl-esimd-force-stateless-mem
#include "cases.hpp"

#include <sycl/ext/intel/esimd.hpp>

#include <numeric>

namespace es = sycl::ext::intel::esimd;
using es::atomic_op;
using es::simd;
using Offsets = simd<uint32_t, 8>;
constexpr es::properties kept{es::cache_hint_L1<es::cache_hint::cached>, es::cache_hint_L2<es::cache_hint::cached>};
constexpr es::properties uncached{es::cache_hint_L1<es::cache_hint::uncached>, es::cache_hint_L2<es::cache_hint::uncached>};

#define EXPECT_EACH(count, condition)                                                                                  \
  for (int i = 0; i < (count); ++i) EXPECT(condition)

// Runs a kernel on `in`, which counts from 1 to 64, and on `out`, which starts as 128 zeros.
#define RUN(...)                                                                                                       \
  std::vector<int> source(64), result(128);                                                                            \
  std::iota(source.begin(), source.end(), 1);                                                                          \
  {                                                                                                                    \
    sycl::buffer from(source), to(result);                                                                             \
    q.submit([&](sycl::handler &h) {                                                                                   \
      sycl::accessor in(from, h), out(to, h);                                                                          \
      h.single_task([=]() SYCL_ESIMD_KERNEL { __VA_ARGS__; });                                                         \
    });                                                                                                                \
  }

void blocks(sycl::queue &q) {
  RUN(es::block_store(out, 16, es::block_load<int, 8>(in, 32, es::overaligned<16>));
      es::block_store(out, 64, es::block_load<int, 16>(in, 4, es::element_aligned));
      es::block_store(out, 128, es::block_load<int, 8>(in, 8, uncached), uncached);
      es::block_store(out, 160, es::block_load<int, 8>(in, 4096, es::simd_mask<1>(es::scalar_load<int>(in, 0) == 0), simd<int, 8>(-1)));
      simd<int, 5> odd(in, 12);
      odd.copy_to(out, 196))
  EXPECT_EACH(8, result[4 + i] == 9 + i && result[32 + i] == 3 + i && result[40 + i] == -1);
  EXPECT_EACH(16, result[16 + i] == 2 + i);
  EXPECT_EACH(5, result[49 + i] == 4 + i && !result[48] && !result[54]);
}

void gathers(sycl::queue &q) {
  RUN(es::simd_mask<8> live = Offsets(0, 1) < 5;
      es::scatter<int, 8>(out, Offsets(0, 4), es::gather<int, 8>(in, Offsets(0, 48), live), live);
      es::scatter<short, 8>(out, Offsets(32, 4), es::gather<short, 8>(in, Offsets(0, 4), 8));
      es::scatter<int, 16, 2>(out, Offsets(64, 8), es::gather<int, 16, 2>(in, Offsets(16, 8), uncached), uncached);
      es::scatter_rgba<es::rgba_channel_mask::GR>(out, Offsets(128, 8), es::gather_rgba<es::rgba_channel_mask::AG, decltype(in), 8>(in, Offsets(0, 16)));
      es::prefetch<int, 8>(in, Offsets(0, 4), kept);
      es::scalar_store<int>(out, 256, es::scalar_load<int>(in, 40)))
  EXPECT_EACH(8, result[i] == (i < 5 ? 12 * i + 1 : 0) && result[8 + i] == 3 + i && result[64] == 11);
  EXPECT_EACH(16, result[16 + i] == 5 + i && result[32 + i] == 2 * i + 2);
}

void atomics(sycl::queue &q) {
  RUN(es::atomic_update<atomic_op::add, int, 8>(out, Offsets(0), simd<int, 8>(2));
      es::atomic_update<atomic_op::inc, uint32_t, 8>(out, Offsets(4, 4), uncached);
      es::atomic_update<atomic_op::fadd, float, 8>(out, Offsets(40), simd<float, 8>(0.25f));
      es::atomic_update<atomic_op::cmpxchg, uint32_t, 8>(in, Offsets(0, 4), Offsets(99), Offsets(3)).copy_to(out, 64))
  EXPECT(result[0] == 16 && sycl::bit_cast<float>(result[10]) == 2);
  EXPECT_EACH(8, result[1 + i] == 1 && result[16 + i] == 1 + i && source[i] == (i == 2 ? 99 : 1 + i));
}

void chosen(sycl::queue &q) {
  RUN(int rounds = es::scalar_load<int>(in, 4);
      for (int round = 0; round < rounds; ++round) es::scalar_store<int>(round ? in : out, 0, 70 + round);
      auto current = in, next = out;
      for (int round = 0; round <= rounds; ++round) {
        es::scalar_store<int>(next, 8, es::scalar_load<int>(current, 8) + 10);
        auto last = current;
        current = next, next = last;
      })
  EXPECT(result[0] == 70 && source[0] == 71 && result[2] == 33 && source[2] == 23);
}

// Beyond the image's edges a load repeats the nearest texel, and a store does nothing.
void media(sycl::queue &q) {
  constexpr int Width = 6, Height = 5;
  std::vector<uint32_t> source(Width * Height), result(Width * Height);
  std::iota(source.begin(), source.end(), 0x01020304);
  Shared<uint32_t> seen(q, 16);
  Shared<uint8_t> bytes(q, 8);
  {
    auto image = [](auto &texels) {
      return sycl::image<2>(texels.data(), sycl::image_channel_order::rgba, sycl::image_channel_type::unsigned_int8, sycl::range<2>(Width, Height));
    };
    auto from = image(source), to = image(result);
    q.submit([&](sycl::handler &h) {
      auto in = from.get_access<sycl::uint4, sycl::access::mode::read>(h);
      auto out = to.get_access<sycl::uint4, sycl::access::mode::write>(h);
      h.single_task([=, seen = seen.data, bytes = bytes.data]() SYCL_ESIMD_KERNEL {
        es::media_block_load<uint32_t, 4, 4>(in, 16, -1).copy_to(seen);
        es::media_block_load<uint8_t, 2, 4>(in, 4, 1).copy_to(bytes);
        es::media_block_store<uint32_t, 2, 4>(out, 12, 4, simd<uint32_t, 8>(1, 1));
      });
    });
  }
  EXPECT_EACH(16, seen[i] == source[std::max(i / 4 - 1, 0) * Width + std::min(4 + i % 4, Width - 1)]);
  EXPECT_EACH(8, bytes[i] == uint8_t(source[(1 + i / 4) * Width + 1] >> i % 4 * 8));
  EXPECT_EACH(Width * Height, result[i] == (i >= 27 ? i - 26 : 0));
}

void block_past_end(sycl::queue &q) { RUN(es::block_store(out, 0, es::block_load<int, 8>(in, 240, es::overaligned<16>))) }

void lane_past_end(sycl::queue &q) { RUN(es::scatter<int, 8>(in, Offsets(228, 4), simd<int, 8>(0))) }

int main(int argc, char **argv) {
  return run_case(argc, argv, {
    {"blocks", blocks}, {"gathers", gathers}, {"atomics", atomics}, {"chosen", chosen}, {"media", media},
    {"block_past_end", block_past_end}, {"lane_past_end", lane_past_end}});
}
