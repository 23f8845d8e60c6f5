// The host and kernels share a device_global, whether it lies in the image or behind a pointer.
// silent:
// silent: -O2
#include "cases.hpp"

namespace experimental = sycl::ext::oneapi::experimental;

experimental::device_global<int[4]> indirect;
experimental::device_global<int, decltype(experimental::properties(experimental::device_image_scope))> direct;

void share(sycl::queue &q) {
  int four[4] = {1, 2, 3, 4}, one = 100;
  q.copy(four, indirect).wait();
  q.copy(&one, direct).wait();
  q.parallel_for(4, [](sycl::id<1> id) { indirect[id] += direct; }).wait();
  q.single_task([] { direct = direct + indirect[3]; }).wait();
  q.copy(indirect, four).wait();
  q.copy(direct, &one).wait();
  EXPECT(four[0] == 101 && four[3] == 104);
  EXPECT(one == 204);
}

int main(int argc, char **argv) { return run_case(argc, argv, {{"", share}}); }
