// Counts how often each value occurs. Every work-group counts in local memory first.
#include <sycl/sycl.hpp>

#include <cstdio>

constexpr int samples = 32768, bins = 16, group_size = 64;

template <sycl::memory_scope scope>
using counter = sycl::atomic_ref<int, sycl::memory_order::relaxed, scope>;

int main() {
  sycl::queue q;
  int* values = sycl::malloc_shared<int>(samples, q);
  int* totals = sycl::malloc_shared<int>(bins, q);
  for (int i = 0; i < samples; ++i) values[i] = i % bins;
  for (int bin = 0; bin < bins; ++bin) totals[bin] = 0;

  q.submit([&](sycl::handler& h) {
    sycl::local_accessor<int> counts(samples, h);
    h.parallel_for(sycl::nd_range<1>(samples, group_size), [=](sycl::nd_item<1> item) {
      int own = item.get_local_id(0);
      if (own < bins) counts[own] = 0;
      sycl::group_barrier(item.get_group());
      counter<sycl::memory_scope::work_group>(counts[values[item.get_global_id(0)]]) += 1;
      sycl::group_barrier(item.get_group());
      if (own < bins) counter<sycl::memory_scope::device>(totals[own]) += counts[own];
    });
  });

  values[0] = -1;  // for the next batch
  q.wait();
  std::printf("totals[0] = %d\n", totals[0]);
  sycl::free(values, q);
  sycl::free(totals, q);
}
