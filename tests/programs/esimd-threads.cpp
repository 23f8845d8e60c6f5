// What an ESIMD thread has for itself, and what it shares with its neighbour or with a sub-group that calls it.
// silent: private_variables timestamps paired_products allocated_barriers invoked invoked_on_local
// silent: private_variables timestamps paired_products allocated_barriers invoked invoked_on_local -O2
// silent: invoked --lanes=1
// reports: private_past_end invoked_past_end invoked_by_some
// build: -w -fno-sycl-device-code-split-esimd -Xclang -fsycl-allow-func-ptr
#include "cases.hpp"

#include <sycl/ext/intel/esimd.hpp>
#include <sycl/ext/oneapi/experimental/invoke_simd.hpp>

namespace es = sycl::ext::intel::esimd;
namespace ex = sycl::ext::oneapi::experimental;
using es::simd;
using sycl::nd_item;
using sycl::nd_range;

#define EXPECT_EACH(count, condition)                                                                                  \
  for (int i = 0; i < (count); ++i) EXPECT(condition)

ESIMD_PRIVATE simd<int, 8> totals;
ESIMD_PRIVATE ESIMD_REGISTER(192) simd<int, 8> pinned;
ESIMD_PRIVATE int calls;

ESIMD_NOINLINE void add_to_totals(int amount) SYCL_ESIMD_FUNCTION { totals += amount, pinned.select<4, 2>(1) += 1, ++calls; }

void private_variables(sycl::queue &q) {
  Shared<int> out(q, 32);
  q.parallel_for(nd_range<1>(4, 2), [out = out.data](nd_item<1> item) SYCL_ESIMD_KERNEL {
     int id = item.get_global_id(0);
     totals = simd<int, 8>(0, 1), pinned = 0, calls = 0;
     add_to_totals(id);
     es::barrier();
     add_to_totals(10);
     (totals + 100 * pinned + 1000 * calls).copy_to(out + 8 * id);
   }).wait();
  EXPECT_EACH(32, out[i] == i % 8 + i / 8 + 10 + i % 2 * 200 + 2000);
}

void private_past_end(sycl::queue &q) {
  Shared<int> out(q, 8);
  q.single_task([out = out.data]() SYCL_ESIMD_KERNEL { totals = 0, totals[out[0] + 8] = 1, totals.copy_to(out); }).wait();
}

void timestamps(sycl::queue &q) {
  Shared<uint64_t> times(q, 3);
  q.single_task([times = times.data]() SYCL_ESIMD_KERNEL {
     times[0] = es::rdtsc();
     while ((times[1] = es::rdtsc()) < times[0] + 100000) {}
   }).wait();
  q.single_task([times = times.data]() SYCL_ESIMD_KERNEL { times[2] = es::rdtsc(); }).wait();
  EXPECT(times[0] + 100000 <= times[1] && times[1] < times[2]);
}

// Each thread of a pair has half of the rows of A, and a B of its own.
void paired_products(sycl::queue &q) {
  Shared<int8_t> a(q, 4 * 128), b(q, 4 * 256);
  Shared<int> out(q, 4 * 128);
  for (int i = 0; i < 4 * 256; ++i) a[i / 2] = i % 23 - 9, b[i] = i % 17 - 6;
  q.parallel_for(nd_range<1>(4, 4), [a = a.data, b = b.data, out = out.data](nd_item<1> item) SYCL_ESIMD_KERNEL {
     int id = item.get_global_id(0);
     simd<int8_t, 128> left(a + 128 * id);
     simd<int8_t, 256> right(b + 256 * id);
     es::xmx::dpasw<8, 8, int>(simd<int, 64>(id), right, left).copy_to(out + 128 * id);
     es::xmx::dpasw<8, 8, int>(right, left).copy_to(out + 128 * id + 64);
   }).wait();
  for (int id = 0; id < 4; ++id)
    for (int i = 0; i < 64; ++i) {
      int sum = 0;
      for (int k = 0; k < 32; ++k) sum += a[id / 2 * 256 + i / 8 * 32 + k] * b[256 * id + k / 4 * 32 + i % 8 * 4 + k % 4];
      EXPECT(out[128 * id + i] == sum + id && out[128 * id + 64 + i] == sum);
    }
}

void allocated_barriers(sycl::queue &q) {
  Shared<int> out(q, 4);
  q.parallel_for(nd_range<1>(2, 2), [out = out.data](nd_item<1> item) SYCL_ESIMD_KERNEL {
     int id = item.get_local_id(0), barrier = sycl::ext::intel::experimental::esimd::named_barrier_allocate<1>();
     out[id] = 5 + id;
     es::named_barrier_signal(barrier, 0, 2, 2);
     es::named_barrier_wait(barrier);
     out[2 + id] = out[1 - id];
   }).wait();
  EXPECT(out[2] == 6 && out[3] == 5);
}

[[intel::device_indirectly_callable]] SYCL_EXTERNAL ex::simd<float, 16> __regcall mirror(float *p, ex::simd<float, 16> x, ex::simd_mask<float, 16> odd, int by) SYCL_ESIMD_FUNCTION {
  simd<float, 16> own = x, sum(p);
  (sum + own).copy_to(p);
  simd<float, 16> result = own.iselect(simd<uint16_t, 16>(15, -1));
  result.merge(result + by, es::simd_mask<16>(odd));
  return result;
}

[[intel::device_indirectly_callable]] SYCL_EXTERNAL ex::uniform<int> __regcall total(ex::simd<int, 16> x) SYCL_ESIMD_FUNCTION {
  return ex::uniform(es::reduce<int>(simd<int, 16>(x), std::plus<>()));
}

template <int Room, int Callers> void invoked(sycl::queue &q) {
  Shared<float> sums(q, Room), out(q, 64);
  q.parallel_for(nd_range<1>(32, 32), [sums = sums.data, out = out.data](nd_item<1> item) [[sycl::reqd_sub_group_size(16)]] {
     int id = item.get_global_id(0);
     auto group = item.get_sub_group();
     out[id] = ex::invoke_simd(group, mirror, ex::uniform(sums + id / 16 * 16), float(id), id % 2 == 1, ex::uniform(100));
     if (Room == 32) out[32 + id] = sums[id];
     if (id < Callers) out[32 + id] += ex::invoke_simd(group, total, id);
   }).wait();
  if (Room + Callers == 64) EXPECT_EACH(32, out[i] == (i ^ 15) + i % 2 * 100 && sums[i] == i && out[32 + i] == i + 120 + i / 16 * 256);
}

[[intel::device_indirectly_callable]] SYCL_EXTERNAL void __regcall add_in_place(uint32_t offset, ex::simd<int, 16> x) SYCL_ESIMD_FUNCTION {
  es::slm_block_store(offset, es::slm_block_load<int, 16>(offset, es::element_aligned) + simd<int, 16>(x), es::element_aligned);
}

// The caller's own accesses to local memory are ordinary ones.
void invoked_on_local(sycl::queue &q) {
  Shared<int> out(q, 32);
  q.submit([&](sycl::handler &h) {
     sycl::local_accessor<int> given(16, h);
     h.parallel_for(nd_range<1>(16, 16), [=, out = out.data](nd_item<1> item) [[sycl::reqd_sub_group_size(16)]] {
       int id = item.get_local_id(0), *own = *sycl::ext::oneapi::group_local_memory_for_overwrite<int[16]>(item.get_group());
       given[id] = 100, own[id] = 200;
       for (int *tile : {&given[0], own}) ex::invoke_simd(item.get_sub_group(), add_in_place, ex::uniform(uint32_t(uintptr_t(tile))), id);
       out[id] = given[15 - id], out[16 + id] = own[15 - id];
     });
   }).wait();
  EXPECT_EACH(16, out[i] == 115 - i && out[16 + i] == 215 - i);
}

int main(int argc, char **argv) {
  return run_case(argc, argv, {
    {"private_variables", private_variables}, {"timestamps", timestamps}, {"paired_products", paired_products},
    {"allocated_barriers", allocated_barriers}, {"invoked", invoked<32, 32>}, {"private_past_end", private_past_end},
    {"invoked_on_local", invoked_on_local}, {"invoked_past_end", invoked<24, 32>}, {"invoked_by_some", invoked<32, 20>}});
}
