// The searches of oneDPL have a race of their own, which is suppressed.
// silent: search
// reports: short_table --num-threads=1
// build: -O2
#include <oneapi/dpl/algorithm>
#include <oneapi/dpl/execution>

#include "cases.hpp"

void search(sycl::queue &q, size_t entries) {
  size_t count = 100000;
  Shared<int> cells(q, count), wanted(q, entries);
  cells[70000] = cells[90000] = wanted[1] = 1, cells[5] = 2;
  auto is_wanted = [wanted = wanted.data](int cell) { return wanted[cell] != 0; };
  auto policy = oneapi::dpl::execution::make_device_policy(q);
  EXPECT(oneapi::dpl::find_if(policy, cells.data, cells.data + count, is_wanted) == &cells[70000]);
}

int main(int argc, char **argv) {
  return run_case(argc, argv, {
    {"search", [](sycl::queue &q) { search(q, 3); }}, {"short_table", [](sycl::queue &q) { search(q, 2); }}});
}
