// Faults in a kernel's accesses and control flow, beside twins that do the same thing correctly.
// reports: past_local before_private straddle loaded_pointer chosen_pointer struct_copy null_member freed misaligned
// reports: host_pointer remainder assertion endless_recursion null_call runaway
// reports: --timeout=3 endless_loop
// reports: -g0 chosen_pointer
// build: -Xclang -fsycl-allow-func-ptr
// silent: twins lock grid_barrier
// silent: -O2 twins lock grid_barrier
// silent: --lanes=1 twins
#include <cassert>
#include <vector>

#include "cases.hpp"

using Counter = sycl::atomic_ref<int, sycl::memory_order::acq_rel, sycl::memory_scope::device>;

template <bool Bug> void past_local(sycl::queue &q) {
  q.submit([&](sycl::handler &h) {
    sycl::local_accessor<int> tile(Bug ? 60 : 64, h);
    h.parallel_for(sycl::nd_range<1>(128, 64), [=](sycl::nd_item<1> item) { tile[item.get_local_id(0)] = 1; });
  }).wait();
}

template <bool Bug> void before_private(sycl::queue &q) {
  Shared<int> out(q, 40);
  q.parallel_for(40, [out = out.data](sycl::id<1> i) {
    int digits[5] = {};
    digits[int(i % 5) - Bug] = 1;
    out[i] = digits[i / 8];
  }).wait();
}

template <bool Bug> void straddle(sycl::queue &q) {
  Shared<char> bytes(q, Bug ? 30 : 32);
  q.parallel_for(8, [words = reinterpret_cast<int *>(bytes.data)](sycl::id<1> i) { words[i] = 1; }).wait();
}

template <bool Bug> void loaded_pointer(sycl::queue &q) {
  Shared<int> even(q, 20), odd(q, Bug ? 19 : 20);
  Shared<int *> rows(q, 2);
  rows[0] = even.data, rows[1] = odd.data;
  q.parallel_for(40, [rows = rows.data](sycl::id<1> i) { rows[i % 2][i / 2] = 1; }).wait();
}

template <bool Bug> void chosen_pointer(sycl::queue &q) {
  Shared<int> front(q, 32), back(q, Bug ? 31 : 32);
  q.parallel_for(32, [ping = front.data, pong = back.data](sycl::id<1> i) {
    int *target = ping, *spare = pong;
    for (size_t round = 0; round < 3 + i % 2; round++, std::swap(target, spare)) target[i] += 1;
  }).wait();
}

struct Record {
  float values[100];
};

template <bool Bug> void struct_copy(sycl::queue &q) {
  Shared<Record> from(q, 4), to(q, 4);
  q.parallel_for(4, [from = from.data, to = to.data](sycl::id<1> i) { to[i] = from[i + Bug]; }).wait();
}

struct Node {
  int value;
  Node *next;
};

template <bool Bug> void null_member(sycl::queue &q) {
  Shared<Node> nodes(q, 3);
  nodes[0].next = &nodes[1], nodes[1].next = &nodes[2];
  q.single_task([head = nodes.data] {
    Node *node = head;
    for (int steps = 0; steps < 2 + Bug; steps++) node = node->next;
    node->value = 1;
  }).wait();
}

template <bool Bug> void freed(sycl::queue &q) {
  Shared<int *> table(q, 1);
  table[0] = sycl::malloc_device<int>(16, q);
  if (Bug) sycl::free(table[0], q);
  q.parallel_for(16, [table = table.data](sycl::id<1> i) { table[0][i] = 1; }).wait();
  if (!Bug) sycl::free(table[0], q);
}

template <bool Bug> void misaligned(sycl::queue &q) {
  Shared<float> floats(q, 72);
  q.parallel_for(16, [quads = reinterpret_cast<sycl::float4 *>(floats.data + (Bug ? 1 : 4))](sycl::id<1> i) {
    quads[i] = sycl::float4(1);
  }).wait();
}

void host_pointer(sycl::queue &q) {
  int total = 0;
  q.single_task([total = &total] { *total = 1; }).wait();
}

template <bool Bug> void remainder_of(sycl::queue &q) {
  Shared<long> out(q, 20);
  q.parallel_for(20, [out = out.data](sycl::id<1> i) { out[i] = 1000 % (long(i) - (Bug ? 7 : 20)); }).wait();
}

template <bool Bug> void assertion(sycl::queue &q) {
  q.parallel_for(sycl::nd_range<1>(64, 32), [](sycl::nd_item<1> item) {
    assert(item.get_global_id(0) < (Bug ? 37 : 64));
  }).wait();
}

// SYCL refuses direct recursion, but does not see it through a pointer.
struct Walk {
  int (*again)(const Walk &, int);
};

[[intel::device_indirectly_callable]] SYCL_EXTERNAL int descend(const Walk &walk, int depth) {
  return depth == 0 ? 0 : walk.again(walk, depth - 2) + 1;
}

SYCL_EXTERNAL int start(bool null, int depth) { return descend({null ? nullptr : descend}, depth); }

template <int Depth, bool Null = false> void recursion(sycl::queue &q) {
  Shared<int> out(q, 2);
  out[1] = Null;
  q.single_task([out = out.data] { out[0] = start(out[1], Depth); }).wait();
}

void runaway(sycl::queue &q) {
  Shared<int> keys(q, 8);
  q.single_task([keys = keys.data] {
    size_t at = 0;
    while (keys[at] != 42) at++;
    keys[0] = at;
  }).wait();
}

void endless_loop(sycl::queue &q) {
  Shared<int> flag(q, 1);
  q.single_task([flag = flag.data] {
    while (Counter(*flag).fetch_xor(1) != 2) {}
  }).wait();
}

// Sub-groups and work-groups take turns at a lock, so one that spins has to yield.
void lock(sycl::queue &q) {
  Shared<int> state(q, 2);
  q.parallel_for(sycl::nd_range<1>(512, 64), [state = state.data](sycl::nd_item<1> item) {
    if (!item.get_sub_group().leader()) return;
    while (Counter(state[0]).exchange(1) != 0) {}
    state[1]++;
    Counter(state[0]).store(0);
  }).wait();
  EXPECT(state[1] == 512 / 16);
}

// The first group waits for the last.
void grid_barrier(sycl::queue &q) {
  Shared<int> arrived(q, 1), values(q, 8), sums(q, 8);
  q.parallel_for(sycl::nd_range<1>(8 * 32, 32), [arrived = arrived.data, values = values.data, sums = sums.data](auto item) {
    const int group = item.get_group(0);
    if (item.get_local_id(0) == 31) values[group] = group;
    sycl::group_barrier(item.get_group());
    if (item.get_group().leader())
      for (Counter(*arrived)++; Counter(*arrived).load() < 8;) {}
    sycl::group_barrier(item.get_group());
    if (item.get_local_id(0) == 20) sums[group] = values[7 - group] + group;
  }).wait();
  for (int group = 0; group < 8; group++) EXPECT(sums[group] == 7);
}

void twins(sycl::queue &q) {
  for (auto twin : {past_local<false>, before_private<false>, straddle<false>, loaded_pointer<false>, chosen_pointer<false>,
                    struct_copy<false>, null_member<false>, freed<false>, misaligned<false>, remainder_of<false>,
                    assertion<false>, recursion<200>})
    twin(q);
}

int main(int argc, char **argv) {
  return run_case(argc, argv, {
    {"past_local", past_local<true>}, {"before_private", before_private<true>}, {"straddle", straddle<true>},
    {"loaded_pointer", loaded_pointer<true>}, {"chosen_pointer", chosen_pointer<true>}, {"struct_copy", struct_copy<true>},
    {"null_member", null_member<true>}, {"freed", freed<true>}, {"misaligned", misaligned<true>},
    {"host_pointer", host_pointer}, {"remainder", remainder_of<true>}, {"assertion", assertion<true>},
    {"endless_recursion", recursion<201>}, {"null_call", recursion<2, true>}, {"runaway", runaway},
    {"endless_loop", endless_loop}, {"lock", lock}, {"grid_barrier", grid_barrier}, {"twins", twins},
  });
}
