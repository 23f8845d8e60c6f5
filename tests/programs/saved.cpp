// Launches whose findings depend on the state of memory, which a capture has to keep.
// reports: late_overrun linked_list half_written freed_node table
// silent: steps
#include "cases.hpp"

constexpr int N = 64;

class advance;

// Each launch moves its own cursor on, so only the state before the last has this finding.
void walk(sycl::queue &q, int launches) {
  Shared<int> cursor(q, 1), cells(q, N);
  for (int launch = 0; launch < launches; launch++) {
    q.single_task<advance>([cursor = cursor.data, cells = cells.data] {
      int place = cursor[0]++;
      cells[place] = place;
    }).wait();
  }
}

struct Node {
  Node *next;
  int *values, count;
};

void follow(sycl::queue &q, int last_count, bool frees) {
  Shared<Node> head(q, 1), tail(q, 1);
  Shared<int> first(q, N), sums(q, N);
  int *second = sycl::malloc_device<int>(N / 2, q);
  q.fill(second, 1, N / 2).wait();
  head[0] = {tail.data, first.data, N}, tail[0] = {nullptr, second, last_count};
  if (frees) sycl::free(second, q);
  q.parallel_for(N, [head = head.data, sums = sums.data](sycl::id<1> i) {
     for (Node *node = head; node; node = node->next)
       if (i < node->count) sums[i] += node->values[i];
   }).wait();
  if (!frees) sycl::free(second, q);
}

// The launch itself writes the bytes that it finds unwritten.
void half_written(sycl::queue &q) {
  int *flags = sycl::malloc_device<int>(N, q);
  Shared<int> out(q, N);
  q.memset(flags, 0, N / 2 * sizeof(int)).wait();
  q.parallel_for(N, [flags, out = out.data](sycl::id<1> i) {
     if (flags[i] > 0) out[i] = 1;
     flags[i] = 1;
   }).wait();
  sycl::free(flags, q);
}

sycl::ext::oneapi::experimental::device_global<int> divisor;

void table(sycl::queue &q) {
  Shared<int> out(q, 1);
  q.single_task([] { divisor = 3; }).wait();
  for (int launch = 0; launch < 5; launch++) q.single_task([out = out.data] { *out = 6 / divisor.get()--; }).wait();
}

int main(int argc, char **argv) {
  return run_case(argc, argv,
                  {{"steps", [](auto &q) { walk(q, N); }},
                   {"late_overrun", [](auto &q) { walk(q, N + 20); }},
                   {"linked_list", [](auto &q) { follow(q, N / 2 + 1, false); }},
                   {"freed_node", [](auto &q) { follow(q, N / 2, true); }},
                   {"half_written", half_written},
                   {"table", table}});
}
