// Faults that a compiler would optimise away are still found in unoptimised code.
// reports: constant_index inlined_index table_read table_write unused_load zero_divisor unwritten_member group_memory
// silent: correct
#include "cases.hpp"

static const int primes[4] = {2, 3, 5, 7};

int &element(int *array, int index) { return array[index]; }

struct Pair {
  int first, second;
};

template <int Fault> void launch(sycl::queue &q) {
  Shared<int> numbers(q, 4);
  q.parallel_for(sycl::nd_range<1>(1, 1), [out = numbers.data](sycl::nd_item<1> item) {
    int row[4] = {};
    row[Fault == 1 ? 4 : 3] = 1;
    element(row, Fault == 2 ? -1 : 0) = 2;
    int last = Fault == 3 ? 4 : 3;
    out[0] = primes[last] + row[0] + row[3];
    if (Fault == 4) const_cast<int &>(primes[1]) = 4;
    int unused = out[Fault == 5 ? 4 : 3];
    int divisor = Fault != 6;
    out[1] = 10 / divisor;
    Pair pair;
    pair.first = 1;
    if (Fault != 7) pair.second = 2;
    const Pair copy = pair;
    out[2] = copy.second > copy.first ? 1 : -divisor;
    auto &staged = *sycl::ext::oneapi::group_local_memory_for_overwrite<int[8]>(item.get_group());
    staged[Fault == 8 ? 8 : 7] = 1;
  }).wait();
  if (!Fault) EXPECT(numbers[0] == 10 && numbers[1] == 10 && numbers[2] == 1);
}

int main(int argc, char **argv) {
  return run_case(argc, argv, {
    {"correct", launch<0>}, {"constant_index", launch<1>}, {"inlined_index", launch<2>}, {"table_read", launch<3>},
    {"table_write", launch<4>}, {"unused_load", launch<5>}, {"zero_divisor", launch<6>}, {"unwritten_member", launch<7>},
    {"group_memory", launch<8>},
  });
}
