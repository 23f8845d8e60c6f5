// One cause gives one finding, and two causes give two.
// silent: correct
// reports: unwritten two_unwritten one_barrier two_barriers early_return wrong_range two_arrays taking_turns
// reports: zero_divisor zero_later short_copy shifted_store stored_nothing lockstep one_seed
// silent: lockstep --assume-lockstep
// reports: one_barrier lost_update --assume-lockstep
#include "cases.hpp"

constexpr size_t N = 64;

struct Device {
  sycl::queue &q;
  int *data;
  Device(sycl::queue &q, size_t count) : q(q), data(sycl::malloc_device<int>(count, q)) {}
  ~Device() { sycl::free(data, q); }
};

void use(sycl::queue &q, const int *first, const int *second) {
  Shared<int> result(q, N);
  int *out = result.data;
  q.parallel_for(N, [=](sycl::id<1> i) { out[i] = first[i] * 2; }).wait();
  q.parallel_for(N, [=](sycl::id<1> i) {
    if (second[i] > 3) out[i] = 1;
    out[i] += second[i];
  }).wait();
}

void unwritten(sycl::queue &q, bool both) {
  Device a(q, N);
  Device b(q, N);
  use(q, a.data, both ? b.data : a.data);
}

template <class Kernel> void in_a_group(sycl::queue &q, Kernel kernel) {
  Shared<int> result(q, N);
  q.submit([&, out = result.data](sycl::handler &h) {
    sycl::local_accessor<int> tile(N, h);
    h.parallel_for(sycl::nd_range<1>(N, N), [=](sycl::nd_item<1> item) [[sycl::reqd_sub_group_size(16)]] {
      kernel(item.get_group(), int(item.get_local_id(0)), &tile[0], out);
    });
  }).wait();
}

template <bool First, bool Second> void exchange(sycl::queue &q) {
  in_a_group(q, [](auto group, int me, int *tile, int *out) {
    tile[me] = me;
    if (First) sycl::group_barrier(group);
    int left = tile[(me + N - 1) % N];
    int right = tile[(me + 1) % N];
    sycl::group_barrier(group);
    tile[me] = left + right;
    if (Second) sycl::group_barrier(group);
    out[me] = tile[N - 1 - me];
  });
}

void early_return(sycl::queue &q) {
  in_a_group(q, [](auto group, int me, int *tile, int *out) {
    if (me >= 60) return;
    tile[me] = me;
    sycl::group_barrier(group);
    out[me] = tile[me + 4] + 1;
    sycl::group_barrier(group);
  });
}

// Each sub-group adds up its own sixteen.
void lockstep(sycl::queue &q) {
  in_a_group(q, [](auto, int me, volatile int *tile, int *out) {
    tile[me] = 1;
    for (int gap = 8; gap > 0; gap /= 2)
      if (me % 16 < gap) tile[me] = tile[me] + tile[me + gap];
    out[me] = 16 / tile[me / 16 * 16] + 1 / (tile[me / 16 * 16] == 16);
  });
}

void lost_update(sycl::queue &q) {
  in_a_group(q, [](auto group, int me, int *tile, int *out) {
    tile[me] = 0;
    sycl::group_barrier(group);
    tile[me / 16] += 1;
  });
}

void add(sycl::queue &q, size_t items) {
  Shared<int> x(q, N), y(q, N), z(q, N);
  q.parallel_for(items, [a = x.data, b = y.data, c = z.data](sycl::id<1> i) {
    int sum = a[i];
    sum += b[i];
    c[i] = sum;
  }).wait();
}

void shift(sycl::queue &q, const int *in, int *out, int by) {
  q.parallel_for(N, [=](sycl::id<1> i) { out[i] = in[i + by]; }).wait();
}

void two_arrays(sycl::queue &q) {
  Shared<int> a(q, N);
  Shared<int> b(q, N);
  Shared<int> out(q, N);
  shift(q, a.data, out.data, 1);
  shift(q, b.data, out.data, 1);
}

void taking_turns(sycl::queue &q) {
  Shared<int> a(q, N);
  Shared<int> b(q, N);
  for (int step = 0; step < 4; step++) shift(q, step % 2 ? a.data : b.data, step % 2 ? b.data : a.data, 1);
}

void divide(sycl::queue &q, int by, bool later) {
  Shared<int> ones(q, N), copy(q, N), result(q, N);
  std::fill_n(ones.data, N, 1);
  if (later) shift(q, ones.data, copy.data, by);
  const int *in = later ? copy.data : ones.data + by;
  q.parallel_for(N, [=, out = result.data](sycl::id<1> i) { out[i] = 100 / in[i]; }).wait();
}

void short_copy(sycl::queue &q) {
  Shared<int> source(q, N / 2);
  Device target(q, N);
  q.copy(source.data, target.data, N).wait();
  use(q, target.data, target.data);
}

void shifted_store(sycl::queue &q) {
  Device target(q, N);
  q.parallel_for(N, [out = target.data](sycl::id<1> i) { out[i + 1] = 1; }).wait();
  use(q, target.data, target.data);
}

void stored_nothing(sycl::queue &q) {
  Shared<int> array(q, N), result(q, 1);
  result[0] = N;
  q.single_task([values = array.data, out = result.data] {
    int at = *out;
    values[at] = 5;
    *out = values[at];
  }).wait();
  EXPECT(result[0] == 0);
}

void add_atomically(int &sum, int term) {
  sycl::atomic_ref<int, sycl::memory_order::relaxed, sycl::memory_scope::device> shared(sum);
  for (int seen = sum; !shared.compare_exchange_strong(seen, seen + term);) {}
}

// One helper is to be mended, whatever it is used for.
void one_seed(sycl::queue &q) {
  Shared<int> first(q, 1), second(q, 1);
  first[0] = second[0] = 0;
  q.parallel_for(2, [sum = first.data](sycl::id<1>) { add_atomically(*sum, 1); }).wait();
  q.parallel_for(2, [total = second.data](sycl::id<1>) { add_atomically(*total, 2); }).wait();
  EXPECT(first[0] == 2 && second[0] == 4);
}

int main(int argc, char **argv) {
  return run_case(argc, argv, {
    {"correct", [](auto &q) { exchange<true, true>(q), add(q, N), divide(q, 0, true); }},
    {"unwritten", [](auto &q) { unwritten(q, false); }},
    {"two_unwritten", [](auto &q) { unwritten(q, true); }},
    {"one_barrier", exchange<false, true>},
    {"two_barriers", exchange<false, false>},
    {"early_return", early_return},
    {"wrong_range", [](auto &q) { add(q, N + 2); }},
    {"two_arrays", two_arrays},
    {"taking_turns", taking_turns},
    {"zero_divisor", [](auto &q) { divide(q, 1, false); }},
    {"zero_later", [](auto &q) { divide(q, 1, true); }},
    {"short_copy", short_copy},
    {"shifted_store", shifted_store},
    {"stored_nothing", stored_nothing},
    {"lockstep", lockstep},
    {"one_seed", one_seed},
    {"lost_update", lost_update},
  });
}
