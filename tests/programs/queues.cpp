// What a queue orders is the same through both Level Zero adapters, though the new one deals commands out to four lists.
// reports: four_apart waits_for_the_wrong_one
// silent: last_then_all chained barrier in_order_after_out_of_order freed_in_queue
#include "cases.hpp"

#include <sycl/ext/oneapi/experimental/async_alloc/async_alloc.hpp>

namespace experimental = sycl::ext::oneapi::experimental;

sycl::event increment(sycl::queue &q, int *cell, std::vector<sycl::event> after = {}) {
  return q.single_task(after, [=] { ++*cell; });
}

// The fifth command meets the first.
template <class Between> void five(sycl::queue &q, Between between) {
  Shared<int> cells(q, 4);
  const sycl::event first = increment(q, &cells[0]);
  for (int other = 1; other < 4; other++) increment(q, &cells[other]);
  increment(q, &cells[0], between(first));
  q.wait();
  EXPECT(cells[0] == 2);
}

using Events = std::vector<sycl::event>;

void four_apart(sycl::queue &q) { five(q, [](sycl::event) { return Events{}; }); }
void chained(sycl::queue &q) { five(q, [](sycl::event first) { return Events{first}; }); }
void barrier(sycl::queue &q) { five(q, [&](sycl::event) { return q.ext_oneapi_submit_barrier(), Events{}; }); }

void waits_for_the_wrong_one(sycl::queue &q) {
  Shared<int> first(q, 1), others(q, 4);
  increment(q, first.data);
  for (int other = 0; other < 3; other++) increment(q, &others[other]);
  increment(q, &others[3]).wait();
  EXPECT(first[0] == 1);
  q.wait();
}

// The old adapter's wait for a queue does nothing once the last command has been waited for.
void last_then_all(sycl::queue &q) {
  Shared<int> first(q, 1), last(q, 1);
  increment(q, first.data);
  increment(q, last.data).wait();
  q.wait();
  EXPECT(first[0] == 1);
}

// The second queue gets a list that the first has had.
void in_order_after_out_of_order(sycl::queue &q) {
  for (int round = 0; round < 2; round++) {
    {
      sycl::queue loose(q.get_context(), q.get_device());
      chained(loose);
    }
    sycl::queue strict(q.get_context(), q.get_device(), sycl::property::queue::in_order{});
    four_apart(strict);
  }
}

void freed_in_queue(sycl::queue &q) {
  sycl::queue strict(q.get_context(), q.get_device(), sycl::property::queue::in_order{});
  Shared<int> total(q, 1);
  for (int round = 1; round <= 3; round++) {
    int *scratch = static_cast<int *>(experimental::async_malloc(strict, sycl::usm::alloc::device, sizeof(int)));
    strict.single_task([=] { *scratch = round; });
    strict.single_task([=, total = total.data] { *total += *scratch; });
    experimental::async_free(strict, scratch);
  }
  strict.wait();
  EXPECT(total[0] == 6);
}

int main(int argc, char **argv) {
  return run_case(argc, argv,
                  {{"four_apart", four_apart}, {"waits_for_the_wrong_one", waits_for_the_wrong_one}, {"chained", chained},
                   {"barrier", barrier}, {"in_order_after_out_of_order", in_order_after_out_of_order},
                   {"last_then_all", last_then_all}, {"freed_in_queue", freed_in_queue}});
}
