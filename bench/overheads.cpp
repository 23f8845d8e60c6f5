// What a run costs beside its kernels. The argument names the case.
#include <sycl/sycl.hpp>

#include <string>

int main(int, char** argv) {
  const std::string what = argv[1];
  const int times = what == "start" ? 1 : 100000;
  sycl::queue q(sycl::property::queue::in_order{});
  int* counts = sycl::malloc_shared<int>(64, q);
  std::fill(counts, counts + 64, 0);
  for (int round = 0; round < times; round++) {
    if (what == "allocations") {
      sycl::free(sycl::malloc_device<int>(256, q), q);
      continue;
    }
    q.parallel_for(64, [=](sycl::id<1> i) { counts[i] += 1; });
    if (what == "waited") q.wait();
  }
  q.wait();
  const bool right = counts[63] == (what == "allocations" ? 0 : times);
  sycl::free(counts, q);
  return !right;
}
