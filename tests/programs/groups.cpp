// Atomics, group algorithms, reductions and hierarchical kernels give the right results.
// silent: atomics work_groups sub_groups masks reductions async_copy hierarchical
// silent: -O2 atomics work_groups sub_groups masks reductions async_copy hierarchical
#include "cases.hpp"

#include <numeric>

using sycl::access::address_space;
constexpr int group = 96, total = 3 * group;

constexpr int value_of(int id) { return id * 37 % 101 - 40; }

// The sum of the values of a run of work-items.
constexpr int sum_of(int first, int end) {
  int sum = 0;
  for (int id = first; id < end; ++id) sum += value_of(id);
  return sum;
}

// In a kernel: keeps the line of a check that fails.
#define CHECK(condition) (*failed = (condition) ? *failed : __LINE__)

template <class Launch> void checked(sycl::queue &q, Launch launch) {
  Shared<int> failed(q, total);
  q.submit([&](sycl::handler &h) { launch(h, failed.data); }).wait();
  for (int id = 0; id < total; ++id) expect(!failed[id], "what the kernel expects", failed[id]);
}

template <class T, address_space Space = address_space::generic_space>
using Atomic = sycl::atomic_ref<T, sycl::memory_order::relaxed, sycl::memory_scope::device, Space>;

void atomics(sycl::queue &q) {
  struct Totals {
    int sum, low, high, swapped, groups;
    unsigned any, all, odd;
    int64_t wide;
    float real, least;
    double precise;
    char *pointer;
  };
  Shared<Totals> totals(q, 1);
  Shared<char> bytes(q, total);
  totals[0].all = ~0u, totals[0].pointer = bytes.data;
  q.submit([&](sycl::handler &h) {
    sycl::local_accessor<int> count(1, h);
    h.parallel_for(sycl::nd_range<1>(total, group), [=, t = totals.data](sycl::nd_item<1> item) {
      const int id = item.get_global_id(0), value = value_of(id);
      Atomic<int>(t->sum) += value, Atomic<int>(t->low).fetch_min(value), Atomic<int>(t->high).fetch_max(value);
      Atomic<unsigned>(t->any) |= 1u << id % 20, Atomic<unsigned>(t->all) &= ~(1u << id % 9), Atomic<unsigned>(t->odd) ^= id + 1;
      Atomic<int64_t>(t->wide) -= int64_t(1) << 33, Atomic<float>(t->real) += value, Atomic<float>(t->least).fetch_min(value);
      Atomic<double>(t->precise) += 0.5, *Atomic<char *>(t->pointer).fetch_add(1) = 1;
      Atomic<int> swapped(t->swapped);
      for (int old = swapped.load(); !swapped.compare_exchange_weak(old, old + 3);) {}
      Atomic<int, address_space::local_space> local(count[0]);
      if (item.get_group().leader()) local.store(0);
      sycl::group_barrier(item.get_group());
      ++local;
      sycl::atomic_fence(sycl::memory_order::acq_rel, sycl::memory_scope::work_group);
      sycl::group_barrier(item.get_group());
      if (item.get_group().leader()) Atomic<int>(t->groups) += local.exchange(0);
    });
  }).wait();
  const Totals t = totals[0];
  EXPECT(t.sum == sum_of(0, total) && t.low == -40 && t.high == 60 && t.swapped == 3 * total && t.groups == total);
  EXPECT(t.any == 0xFFFFF && t.all == ~0x1FFu && t.odd == total && t.wide == -(int64_t(total) << 33));
  EXPECT(t.real == t.sum && t.least == -40 && t.precise == total / 2 && std::count(bytes.data, t.pointer, 1) == total);
}

// What holds for work-groups and sub-groups alike. The group starts at the work-item `first`.
template <class Group> void check_algorithms(Group g, int first, int *failed) {
  const int lane = g.get_local_linear_id(), size = g.get_local_linear_range(), id = first + lane, value = value_of(id);
  CHECK(sycl::reduce_over_group(g, value, sycl::plus<>()) == sum_of(first, first + size));
  CHECK(sycl::inclusive_scan_over_group(g, float(value), sycl::plus<>()) == sum_of(first, id + 1));
  CHECK(sycl::exclusive_scan_over_group(g, int64_t(value), int64_t(5), sycl::plus<>()) == 5 + sum_of(first, id));
  CHECK(sycl::reduce_over_group(g, unsigned(lane - 1), sycl::maximum<>()) == ~0u);
  CHECK(sycl::reduce_over_group(g, double(lane - 1), sycl::minimum<>()) == -1);
  CHECK(sycl::exclusive_scan_over_group(g, lane, sycl::maximum<>()) == (lane ? lane - 1 : INT32_MIN));
  CHECK(sycl::reduce_over_group(g, lane < 3 ? 3 : 1, sycl::multiplies<>()) == 27);
  CHECK(sycl::reduce_over_group(g, 1 << lane % 8, sycl::bit_or<>()) == 0xFF);
  CHECK(sycl::inclusive_scan_over_group(g, 1, sycl::bit_xor<>()) == (lane + 1) % 2);
  CHECK(sycl::reduce_over_group(g, lane != 2, sycl::logical_and<>()) == false);
  CHECK(sycl::reduce_over_group(g, sycl::half(1), sycl::plus<>()) == size);
  CHECK(sycl::reduce_over_group(g, sycl::int2(1, 2), sycl::plus<>())[1] == 2 * size);
  CHECK(sycl::any_of_group(g, lane == 5) & !sycl::all_of_group(g, lane != 5) & sycl::none_of_group(g, lane < 0));
  CHECK(sycl::group_broadcast(g, value, 7) == value_of(first + 7));
  struct Odd { char tag; double real; };
  CHECK(sycl::group_broadcast(g, Odd{char(lane), value * 0.5}).real == value_of(first) * 0.5);
}

void work_groups(sycl::queue &q) {
  Shared<int> values(q, total), scanned(q, total);
  for (int id = 0; id < total; ++id) values[id] = value_of(id);
  checked(q, [&](sycl::handler &h, int *lines) {
    h.parallel_for(sycl::nd_range<3>({6, 6, 8}, {2, 6, 8}), [=, in = values.data, out = scanned.data](sycl::nd_item<3> item) {
      const auto g = item.get_group();
      const int first = g.get_group_linear_id() * group;
      int *failed = lines + item.get_global_linear_id();
      check_algorithms(g, first, failed);
      CHECK(sycl::joint_reduce(g, in, in + 250, sycl::plus<>()) == sum_of(0, 250));
      sycl::joint_inclusive_scan(g, in + first, in + first + 70, out + first, sycl::plus<>());
    });
  });
  EXPECT(scanned[group + 69] == sum_of(group, group + 70));
}

template <int Size> void sub_groups_of(sycl::queue &q) {
  checked(q, [](sycl::handler &h, int *lines) {
    h.parallel_for(sycl::nd_range<1>(total, group), [=](sycl::nd_item<1> item) [[sycl::reqd_sub_group_size(Size)]] {
      const auto g = item.get_sub_group();
      const int id = item.get_global_id(0), lane = g.get_local_linear_id(), first = id - lane, value = value_of(id);
      int *failed = lines + id;
      CHECK(g.get_max_local_range()[0] == Size && g.get_group_linear_range() == group / Size);
      CHECK(g.get_group_linear_id() == id % group / Size && lane == id % Size);
      check_algorithms(g, first, failed);
      CHECK(sycl::select_from_group(g, value, lane * 3 % Size) == value_of(first + lane * 3 % Size));
      CHECK(sycl::permute_group_by_xor(g, double(value), 5) == value_of(id ^ 5));
      const int left = sycl::shift_group_left(g, value, 2), right = sycl::shift_group_right(g, sycl::short2(value), 3)[1];
      CHECK((lane + 2 >= Size || left == value_of(id + 2)) && (lane < 3 || right == value_of(id - 3)));
      sycl::group_barrier(g);
    });
  });
}

void masks(sycl::queue &q) {
  namespace experimental = sycl::ext::oneapi::experimental;
  Shared<int> values(q, 2 * total), copied(q, 2 * total);
  std::iota(values.data, values.data + 2 * total, 0);
  checked(q, [&](sycl::handler &h, int *lines) {
    h.parallel_for(sycl::nd_range<1>(total, group), [=, in = values.data, out = copied.data](sycl::nd_item<1> item) [[sycl::reqd_sub_group_size(16)]] {
      const auto g = item.get_sub_group();
      const int id = item.get_global_id(0), lane = id % 16, first = id - lane;
      int *failed = lines + id;
      const auto mask = sycl::ext::oneapi::group_ballot(g, lane % 3 == 1);
      CHECK(mask.count() == 5 && mask.find_low() == 1 && mask.find_high() == 13 && mask.test(4));
      sycl::int2 pair;
      constexpr experimental::properties striped{experimental::data_placement_striped, experimental::contiguous_memory, experimental::full_group};
      experimental::group_load(g, in + 2 * first, pair, striped);
      CHECK(pair[0] == 2 * first + lane && pair[1] == pair[0] + 16);
      experimental::group_store(g, pair, out + 2 * first, striped);
    });
  });
  EXPECT(std::equal(values.data, values.data + 2 * total, copied.data));
}

void reductions(sycl::queue &q) {
  struct Span { int low, high; };
  const auto widen = [](Span a, Span b) { return Span{std::min(a.low, b.low), std::max(a.high, b.high)}; };
  Shared<int> sum(q, 1);
  Shared<double> high(q, 1);
  Shared<Span> span(q, 1);
  q.parallel_for(sycl::range<1>(1000), sycl::reduction(sum.data, sycl::plus<>()), [](sycl::id<1> id, auto &sum) { sum += value_of(id); }).wait();
  q.parallel_for(sycl::nd_range<1>(total, group), sycl::reduction(high.data, sycl::maximum<>()), sycl::reduction(span.data, Span{0, 0}, widen),
                 [](sycl::nd_item<1> item, auto &high, auto &span) {
    const int value = value_of(item.get_global_id(0));
    high.combine(value), span.combine({value, value});
  }).wait();
  EXPECT(sum[0] == sum_of(0, 1000) && high[0] == 60 && span[0].low == -40 && span[0].high == 60);
}

void async_copy(sycl::queue &q) {
  constexpr int count = 130;
  Shared<float> from(q, 3 * 2 * count), to(q, 3 * count);
  std::iota(from.data, from.data + 3 * 2 * count, 0.f);
  q.submit([&](sycl::handler &h) {
    sycl::local_accessor<float> tile(count, h);
    h.parallel_for(sycl::nd_range<1>(total, group), [=, from = from.data, to = to.data](sycl::nd_item<1> item) {
      const auto global = [](float *at) { return sycl::address_space_cast<address_space::global_space, sycl::access::decorated::yes>(at); };
      const auto local = tile.get_multi_ptr<sycl::access::decorated::yes>();
      const int first = item.get_group(0) * count;
      item.wait_for(item.async_work_group_copy(local, global(from + 2 * first), count, 2));
      tile[group - item.get_local_id(0)] += 0.5f;
      sycl::group_barrier(item.get_group());
      item.wait_for(item.async_work_group_copy(global(to + first), local, count));
    });
  }).wait();
  for (int i = 0; i < 3 * count; ++i) EXPECT(to[i] == 2 * i + (i % count >= 1 && i % count <= group ? 0.5f : 0));
}

void hierarchical(sycl::queue &q) {
  Shared<int> out(q, total), mirrored(q, total);
  q.submit([&](sycl::handler &h) {
    h.parallel_for_work_group(sycl::range<1>(3), sycl::range<1>(group), [out = out.data](sycl::group<1> g) {
      int tile[group], first = g.get_group_id(0) * group;
      sycl::private_memory<int> own(g);
      g.parallel_for_work_item([&](sycl::h_item<1> item) { own(item) = tile[item.get_local_id(0)] = value_of(item.get_global_id(0)); });
      g.parallel_for_work_item([&](sycl::h_item<1> item) { out[first + item.get_local_id(0)] = own(item) + tile[group - 1 - item.get_local_id(0)]; });
    });
  }).wait();
  q.parallel_for(sycl::nd_range<1>(total, group), [out = mirrored.data](sycl::nd_item<1> item) {
    auto &staged = *sycl::ext::oneapi::group_local_memory<int[group]>(item.get_group());
    const int id = item.get_global_id(0), lane = item.get_local_id(0);
    staged[lane] += value_of(id);
    sycl::group_barrier(item.get_group());
    out[id] = staged[lane] + staged[group - 1 - lane];
  }).wait();
  for (int id = 0; id < total; ++id) {
    const int wanted = value_of(id) + value_of(id / group * group + group - 1 - id % group);
    EXPECT(out[id] == wanted && mirrored[id] == wanted);
  }
}

int main(int argc, char **argv) {
  return run_case(argc, argv, {
    {"atomics", atomics}, {"work_groups", work_groups}, {"masks", masks}, {"reductions", reductions},
    {"sub_groups", [](sycl::queue &q) { sub_groups_of<8>(q), sub_groups_of<16>(q), sub_groups_of<32>(q); }},
    {"async_copy", async_copy}, {"hierarchical", hierarchical},
  });
}
