// Smooths a signal. The range is rounded up to whole work-groups, and nothing stops the extra work-items.
#include <sycl/sycl.hpp>

#include <cstdio>

int main() {
  sycl::queue q;
  float* in = sycl::malloc_shared<float>(1026, q);
  float* out = sycl::malloc_shared<float>(1000, q);
  for (int i = 0; i < 1026; ++i) in[i] = i % 7;

  q.parallel_for(sycl::nd_range<1>(1024, 256), [=](sycl::nd_item<1> item) {
    size_t i = item.get_global_id(0);
    out[i] = (in[i] + in[i + 1] + in[i + 2]) / 3;
  }).wait();

  std::printf("out[999] = %.2f\n", out[999]);
  sycl::free(in, q);
  sycl::free(out, q);
}
