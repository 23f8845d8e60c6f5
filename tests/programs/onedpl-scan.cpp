// The scans of oneDPL add up totals that nobody wrote, which is suppressed. A gap in their input is not.
// silent: whole
// reports: gap --num-threads=1
#include <oneapi/dpl/execution>
#include <oneapi/dpl/numeric>

#include "cases.hpp"

void scan(sycl::queue &q, size_t gap) {
  size_t count = 100003;
  int *ones = sycl::malloc_device<int>(count, q);
  Shared<int> sums(q, count);
  q.fill(ones, 1, count - gap).wait();
  oneapi::dpl::inclusive_scan(oneapi::dpl::execution::make_device_policy(q), ones, ones + count, sums.data);
  EXPECT(sums[70000] == 70001);
  sycl::free(ones, q);
}

int main(int argc, char **argv) {
  return run_case(argc, argv, {
    {"whole", [](sycl::queue &q) { scan(q, 0); }}, {"gap", [](sycl::queue &q) { scan(q, 1); }}});
}
