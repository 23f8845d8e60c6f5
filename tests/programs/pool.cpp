// A pool of the program's own, which declares its blocks.
// silent: reused
// reports: past_block copy_past_block stale_block unwritten_block freed_twice
#include "gpugrind.h"
#include "cases.hpp"

struct Pool {
  sycl::queue q;
  int *memory = sycl::malloc_device<int>(64, q);
  Pool(sycl::queue &any) : q(any.get_device(), sycl::property::queue::in_order()) { q.memset(memory, 0, 256); }
  ~Pool() { q.wait(), sycl::free(memory, q); }
  int *take(int first, int count) { return gpugrind_pool_alloc(memory + first, 4 * count), memory + first; }
  void count(int *block, size_t items) { q.parallel_for(items, [=](sycl::id<1> i) { block[i] = i; }); }
};

// A block goes back, and out again, while kernels on it are pending. The end of one block is the start of the next.
void reused(sycl::queue &q) {
  Pool pool(q);
  int *a = pool.take(0, 16), *b = pool.take(16, 16), seen = 0;
  pool.count(a, 16);
  pool.q.single_task([=, end = a + 16] { b[0] = end[-1] + 1; });
  gpugrind_pool_free(a);
  pool.count(pool.take(0, 8), 8);
  pool.q.memcpy(&seen, b, 4).wait();
  pool.q.memset(pool.memory, 0, 256);
  EXPECT(seen == 16);
}

void past_block(sycl::queue &q) {
  Pool pool(q);
  pool.take(16, 16);
  pool.count(pool.take(0, 16), 17);
}

void copy_past_block(sycl::queue &q) {
  Pool pool(q);
  pool.q.memset(pool.take(0, 16), 0, 65);
}

void stale_block(sycl::queue &q) {
  Pool pool(q);
  int *block = pool.take(0, 16);
  gpugrind_pool_free(block);
  pool.count(block, 16);
}

void unwritten_block(sycl::queue &q) {
  Pool pool(q);
  pool.q.single_task([block = pool.take(0, 1)] { *block += 1; });
}

void freed_twice(sycl::queue &q) {
  Pool pool(q);
  gpugrind_pool_free(pool.take(0, 16));
  gpugrind_pool_free(pool.memory);
}

int main(int argc, char **argv) {
  return run_case(argc, argv, {{"reused", reused}, {"past_block", past_block}, {"copy_past_block", copy_past_block},
                               {"stale_block", stale_block}, {"unwritten_block", unwritten_block}, {"freed_twice", freed_twice}});
}
