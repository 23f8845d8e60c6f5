// ESIMD's accesses and barriers against scalar code, and the faults in them.
// silent: gathers accessors blocks_2d local_memory local_accessors atomics exchange named_barriers split_barrier
// silent: gathers accessors blocks_2d local_memory local_accessors atomics exchange named_barriers split_barrier -O2
// silent: gathers local_memory local_accessors -D__ESIMD_GATHER_SCATTER_LLVM_IR
// reports: lane_past_end block_misaligned slm_past_end slm_unwritten region_past_end raw_send
// reports: no_barrier no_named_wait --num-threads=1
#include "cases.hpp"

#include <sycl/ext/intel/esimd.hpp>

namespace es = sycl::ext::intel::esimd;
namespace ex = sycl::ext::intel::experimental::esimd;
using es::atomic_op;
using es::simd;
using u32 = uint32_t;
using Offsets = simd<u32, 8>;
constexpr es::properties kept{es::cache_hint_L1<es::cache_hint::cached>, es::cache_hint_L2<es::cache_hint::cached>};
constexpr es::properties uncached{es::cache_hint_L1<es::cache_hint::uncached>, es::cache_hint_L2<es::cache_hint::uncached>};

#define EXPECT_EACH(count, condition)                                                                                  \
  for (int i = 0; i < (count); ++i) EXPECT(condition)

template <class T> struct Counting : Shared<T> {
  Counting(sycl::queue &q, size_t count) : Shared<T>(q, count) {
    for (size_t i = 0; i < count; ++i) this->data[i] = i + 1;
  }
};

// The lanes that are switched off point past the end.
template <class T> void gather_scatter(sycl::queue &q) {
  Counting<T> in(q, 15);
  Shared<T> out(q, 21);
  q.single_task([in = in.data, out = out.data]() SYCL_ESIMD_KERNEL {
     es::simd_mask<8> live = Offsets(0, 1) < u32(in[4]);
     Offsets from(0, 3 * sizeof(T)), to(0, sizeof(T));
     es::scatter<T, 8>(out + 16, to, es::gather<T, 8>(in, from, live), live);
     es::scatter<T, 8>(out, to, es::gather<T, 8>(in, from, live, simd<T, 8>(99), uncached), uncached);
     es::prefetch<T, 8>(in, from, kept);
   }).wait();
  EXPECT_EACH(8, out[i] == (i < 5 ? 3 * i + 1 : 99));
  EXPECT_EACH(5, out[16 + i] == 3 * i + 1);
}

void gathers(sycl::queue &q) {
  gather_scatter<uint8_t>(q), gather_scatter<short>(q), gather_scatter<float>(q), gather_scatter<int64_t>(q);
  Counting<int> in(q, 64);
  Shared<int> out(q, 128);
  q.single_task([in = in.data, out = out.data]() SYCL_ESIMD_KERNEL {
     es::block_store(out, es::gather<int, 16, 2>(in, Offsets(0, 16)));
     es::block_store(out + 16, es::gather_rgba<es::rgba_channel_mask::AG>(in, Offsets(0, 16)), uncached);
     es::scatter_rgba<es::rgba_channel_mask::GR>(out + 32, Offsets(0, 8), es::block_load<int, 16>(in, uncached));
     es::block_store(out + 48, es::block_load<int, 8>(in + 64, es::simd_mask<1>(in[0] == 0), simd<int, 8>(-1)));
     es::scatter<int, 16, 2>(out + 64, Offsets(0, 8), simd<int, 16>(in));
   }).wait();
  EXPECT_EACH(16, out[i] == in[i % 8 * 4 + i / 8] && out[16 + i] == in[i % 8 * 4 + 1 + i / 8 * 2]);
  EXPECT_EACH(16, out[32 + i] == in[i % 2 * 8 + i / 2] && out[64 + i] == out[32 + i]);
  EXPECT_EACH(8, out[48 + i] == -1);
}

void accessors(sycl::queue &q) {
  std::vector<int> data(32, 1);
  {
    sycl::buffer buffer(data);
    q.submit([&](sycl::handler &h) {
      sycl::accessor a(buffer, h);
      h.single_task([=]() SYCL_ESIMD_KERNEL {
        es::block_store(a, 32, es::block_load<int, 8>(a, 0) + simd<int, 8>(0, 1));
        es::scatter<int, 8>(a, Offsets(92, -4), es::gather<int, 8>(a, Offsets(32, 4)));
        es::atomic_update<atomic_op::add, int, 8>(a, Offsets(96, 0), simd<int, 8>(2));
      });
    });
  }
  EXPECT_EACH(8, data[8 + i] == 1 + i && data[23 - i] == 1 + i && data[24] == 17);
}

// The blocks hang over the surface's edges, where loads give zero and stores do nothing.
void blocks_2d(sycl::queue &q) {
  constexpr int Width = 32, Height = 6;
  Counting<short> in(q, Width * Height);
  Counting<int> words(q, Width * Height);
  Shared<short> out(q, 256);
  Shared<int> turned(q, 128), surface(q, Width * Height);
  q.single_task([in = in.data, words = words.data, out = out.data, turned = turned.data, surface = surface.data]() SYCL_ESIMD_KERNEL {
     es::prefetch_2d<short, 8, 4>(in, 63, Height - 1, 63, 0, 0, kept);
     es::load_2d<short, 8, 4, 2>(in, 63, Height - 1, 63, 20, 3).copy_to(out);
     es::load_2d<short, 16, 4, 1, false, true>(in, 63, Height - 1, 63, 2, -1).copy_to(out + 64);
     es::load_2d<int, 4, 8, 1, true>(words, 127, Height - 1, 127, 1, 0).copy_to(turned);
     es::store_2d<int, 6, 2>(surface, 127, Height - 1, 127, 28, 5, simd<int, 12>(1, 1));
     ex::config_2d_mem_access<int, 8, 2, 1> block(words, 127, Height - 1, 127, 4, 1);
     simd<int, 16> described = ex::lsc_load_2d<int, 8, 2, 1>(block);
     block.set_data_pointer(surface);
     ex::lsc_store_2d<int, 8, 2, 1>(block, described);
   }).wait();
  auto at = [](int x, int y) { return x < Width && y >= 0 && y < Height ? y * Width + x + 1 : 0; };
  EXPECT_EACH(64, out[i] == at(20 + i / 32 * 8 + i % 8, 3 + i / 8 % 4));
  EXPECT_EACH(64, out[64 + i] == at(2 + i / 2 % 16, i / 32 * 2 + i % 2 - 1));
  EXPECT_EACH(32, turned[i] == at(1 + i / 8, i % 8));
  for (int y = 0; y < Height; ++y)
    EXPECT_EACH(Width, surface[y * Width + i] == (y == 5 && i >= 28 ? i - 27 : y && y < 3 && i >= 4 && i < 12 ? at(i, y) : 0));
}

void local_memory(sycl::queue &q) {
  Shared<int> out(q, 64);
  q.parallel_for(sycl::nd_range<1>(1, 1), [out = out.data](sycl::nd_item<1>) SYCL_ESIMD_KERNEL {
     es::slm_init<128>();
     es::slm_block_store(0, simd<int, 16>(1, 1));
     es::slm_scatter<int, 16, 2>(Offsets(64, 8), simd<int, 16>(0, 1));
     es::slm_block_load<int, 16>(64).copy_to(out);
     es::slm_gather<int, 16, 2>(Offsets(0, 8)).copy_to(out + 16);
     es::slm_gather_rgba<int, 8, es::rgba_channel_mask::B>(Offsets(0, 16) % 64).copy_to(out + 32);
     es::slm_allocator<16> more;
     es::slm_scatter<int8_t, 8>(Offsets(more.get_offset(), 2), simd<int8_t, 8>(0, -1));
     simd<int, 8>(es::slm_gather<int8_t, 8>(Offsets(more.get_offset() + 14, -2))).copy_to(out + 40);
     out[48] = es::slm_scalar_load<short>(4);
   }).wait();
  EXPECT_EACH(16, out[i] == i % 2 * 8 + i / 2 && out[16 + i] == i % 8 * 2 + i / 8 + 1);
  EXPECT_EACH(8, out[32 + i] == i % 4 * 4 + 3 && out[40 + i] == i - 7 && out[48] == 2);
}

void local_accessors(sycl::queue &q) {
  Shared<int> out(q, 32);
  q.submit([&](sycl::handler &h) {
     sycl::local_accessor<int> a(16, h), b(16, h);
     h.parallel_for(sycl::nd_range<1>(2, 2), [=, out = out.data](sycl::nd_item<1> item) SYCL_ESIMD_KERNEL {
       int id = item.get_local_id(0);
       es::block_store(a, 32 * id, simd<int, 8>(8 * id, 1));
       es::scatter<int, 8>(b, Offsets(4 * id, 8), simd<int, 8>(100 + id, 2));
       es::barrier();
       es::gather<int, 16>(id ? a : b, simd<u32, 16>(0, 4)).copy_to(out + 16 * id);
     });
   }).wait();
  EXPECT_EACH(16, out[i] == 100 + i && out[16 + i] == i);
}

// Applies an update to 12 in global memory, with and without cache hints, and in local memory.
template <atomic_op Op, class T, class... Operands> void update(sycl::queue &q, int line, T want, Operands... operands) {
  Shared<T> cells(q, 8);
  cells[0] = cells[2] = 12;
  q.parallel_for(sycl::nd_range<1>(1, 1), [=, p = cells.data](sycl::nd_item<1>) SYCL_ESIMD_KERNEL {
     es::slm_init<sizeof(T)>();
     es::simd_mask<8> first = Offsets(0, 1) == 0;
     Offsets at(0, 4096);
     p[1] = es::atomic_update<Op, T, 8>(p, at, simd<T, 8>(T(operands))..., first)[0];
     p[3] = es::atomic_update<Op, T, 8>(p + 2, at, simd<T, 8>(T(operands))..., first, uncached)[0];
     es::slm_scalar_store<T>(0, 12);
     p[5] = es::slm_atomic_update<Op, T, 8>(at, simd<T, 8>(T(operands))..., first)[0];
     p[4] = es::slm_scalar_load<T>(0);
   }).wait();
  for (int i = 0; i < 6; i += 2) expect(cells[i] == want && cells[i + 1] == 12, "the scalar update", line);
}
#define UPDATE(op, T, ...) update<atomic_op::op, T>(q, __LINE__, __VA_ARGS__)

void atomics(sycl::queue &q) {
  UPDATE(inc, u32, 13), UPDATE(dec, u32, 11), UPDATE(load, u32, 12);
  UPDATE(add, int, 17, 5), UPDATE(sub, uint16_t, 7, 5), UPDATE(store, u32, 5, 5);
  UPDATE(smin, int, -1, -1), UPDATE(smax, int, 12, -1), UPDATE(umin, u32, 12, -1), UPDATE(umax, u32, -1, -1);
  UPDATE(bit_and, u32, 4, 5), UPDATE(bit_or, u32, 13, 5), UPDATE(bit_xor, u32, 9, 5);
  UPDATE(cmpxchg, u32, 5, 5, 12), UPDATE(cmpxchg, uint16_t, 12, 12, 5);
  UPDATE(fmin, float, 5, 5), UPDATE(fmax, float, 12, 5), UPDATE(fcmpxchg, float, 5, 5, 12);
  Shared<float> sum(q, 1);
  q.parallel_for(100, [p = sum.data](sycl::id<1>) SYCL_ESIMD_KERNEL {
     es::atomic_update<atomic_op::fadd, float, 8>(p, Offsets(0), simd<float, 8>(2));
     es::atomic_update<atomic_op::fsub, float, 8>(p, Offsets(0), simd<float, 8>(0.5f));
   }).wait();
  EXPECT(sum[0] == 1200);
}

enum class Wait { barrier, named, split, none, signal_only };

// In each round, every thread reads the row of the next one.
template <Wait How> void exchange(sycl::queue &q) {
  Shared<int> out(q, 64);
  q.parallel_for(sycl::nd_range<1>(8, 4), [out = out.data](sycl::nd_item<1> item) SYCL_ESIMD_KERNEL {
     es::slm_init<128>();
     if constexpr (How == Wait::named || How == Wait::signal_only) es::named_barrier_init<2>();
     auto wait = [](int id) SYCL_ESIMD_FUNCTION {
       if constexpr (How == Wait::barrier) es::barrier();
       if constexpr (How == Wait::named || How == Wait::signal_only) es::named_barrier_signal(id, 0, 4, 4);
       if constexpr (How == Wait::named) es::named_barrier_wait(id);
       if constexpr (How == Wait::split) ex::split_barrier<ex::split_barrier_action::signal>();
       if constexpr (How == Wait::split) ex::split_barrier<ex::split_barrier_action::wait>();
     };
     int id = item.get_local_id(0);
     simd<int, 8> row(8 * id, 1);
     for (int round = 0; round < (How < Wait::none ? 3 : 1); ++round) {
       es::slm_block_store(32 * id, row);
       es::fence<es::memory_kind::local, es::fence_flush_op::none, es::fence_scope::group>();
       wait(0);
       row = es::slm_gather<int, 8>(Offsets((id + 1) % 4 * 32, 4));
       wait(1);
     }
     row.copy_to(out + 8 * item.get_global_id(0));
   }).wait();
  if (How < Wait::none) EXPECT_EACH(64, out[i] == (i + 24) % 32);
}

void named_barriers(sycl::queue &q) {
  exchange<Wait::named>(q);
  Shared<int> out(q, 3);
  q.parallel_for(sycl::nd_range<1>(4, 4), [out = out.data](sycl::nd_item<1> item) SYCL_ESIMD_KERNEL {
     es::slm_init<4>();
     es::named_barrier_init<2>();
     int id = item.get_local_id(0);
     if (id == 3) es::slm_scalar_store(0, 7);
     es::named_barrier_signal(1, id == 3 ? 1 : 2, 1, 3);
     if (id == 3) return;
     es::named_barrier_wait(1);
     out[id] = es::slm_scalar_load<int>(0);
   }).wait();
  EXPECT_EACH(3, out[i] == 7);
}

#define FAULTY(name, ...)                                                                                              \
  void name(sycl::queue &q) {                                                                                          \
    Counting<int> data(q, 16);                                                                                         \
    q.parallel_for(sycl::nd_range<1>(1, 1), [p = data.data](sycl::nd_item<1>) SYCL_ESIMD_KERNEL { __VA_ARGS__; }).wait(); \
  }

FAULTY(lane_past_end, es::scatter<int, 8>(p, Offsets(36, 4), simd<int, 8>(0)))
FAULTY(block_misaligned, es::block_store<int, 8>(p + 1, simd<int, 8>(0)))
FAULTY(slm_past_end, es::slm_init<32>(); es::slm_block_store(16, simd<int, 8>(p)))
FAULTY(slm_unwritten, es::slm_init<32>(); (es::slm_block_load<int, 8>(0) + 1).copy_to(p))
FAULTY(region_past_end, simd<int, 8> v(p); v.select<4, 1>(p[5]).read().copy_to(p))
FAULTY(raw_send, es::raw_send<1, 15, 1>(simd<int, 8>(p), 0, 0))

int main(int argc, char **argv) {
  return run_case(argc, argv, {
    {"gathers", gathers}, {"accessors", accessors}, {"blocks_2d", blocks_2d}, {"local_memory", local_memory},
    {"local_accessors", local_accessors}, {"atomics", atomics}, {"exchange", exchange<Wait::barrier>},
    {"named_barriers", named_barriers}, {"split_barrier", exchange<Wait::split>},
    {"no_barrier", exchange<Wait::none>}, {"no_named_wait", exchange<Wait::signal_only>},
    {"lane_past_end", lane_past_end}, {"block_misaligned", block_misaligned}, {"slm_past_end", slm_past_end},
    {"slm_unwritten", slm_unwritten}, {"region_past_end", region_past_end}, {"raw_send", raw_send}});
}
