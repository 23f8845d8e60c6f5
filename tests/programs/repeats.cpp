// Large launches that are clean at first, and have a fault once something has changed that they depend on. What was
// learnt from a first group or an earlier launch must not hide it.
// reports: --num-threads=1 race_by_kernel race_by_copy race_by_fill race_by_host race_by_shared_copy race_in_place
// reports: --num-threads=1 hole_by_kernel hole_by_copy hole_by_host hole_by_argument hole_in_all
// reports: --num-threads=1 carried_late carried_later unset_late local_race_by_copy
// silent: twins
// silent: -O2 twins
#include "cases.hpp"

constexpr int count = 1 << 17, group = 256, late = 100'000;

enum Change { ByKernel, ByCopy, ByFill, ByHost, BySharedCopy };

template <class T> struct Array {
  sycl::queue &q;
  T *data;
  Array(sycl::queue &q, sycl::usm::alloc kind = sycl::usm::alloc::device) : q(q), data(sycl::malloc<T>(count, q, kind)) {}
  ~Array() { sycl::free(data, q); }
};

// Each group has a tile of two halves.
template <class Body> void launch(sycl::queue &q, Body body) {
  q.submit([&](sycl::handler &h) {
    sycl::local_accessor<int> tile(2 * group, h);
    h.parallel_for(sycl::nd_range<1>(count, group), [=](sycl::nd_item<1> item) {
      body([=] { sycl::group_barrier(item.get_group()); }, int(item.get_global_id(0)), int(item.get_local_id(0)), tile);
    });
  }).wait();
}

void count_up(sycl::queue &q, int *data, int items = count) {
  q.parallel_for(items, [=](size_t i) { data[i] = i; }).wait();
}

int at(sycl::queue &q, const int *data, int index) {
  int value;
  q.copy(data + index, &value, 1).wait();
  return value;
}

// Runs on the indices 0, 1, 2, …, and then with one of them set to `value`. A fill sets it to zero.
template <class Run> void before_and_after(sycl::queue &q, Change change, int value, Run run) {
  Array<int> index(q, change >= ByHost ? sycl::usm::alloc::shared : sycl::usm::alloc::device), out(q);
  count_up(q, index.data), count_up(q, out.data);
  for (int round = 0; round < 3; round++) run(index.data, out.data);
  int *changed = index.data + late;
  if (change == ByKernel) q.single_task([=] { *changed = value; }).wait();
  if (change == ByCopy || change == BySharedCopy) q.copy(&value, changed, 1).wait();
  if (change == ByFill && value != late) q.memset(changed, 0, sizeof(int)).wait();
  if (change == ByHost) *changed = value;
  run(index.data, out.data);
  EXPECT(at(q, out.data, 7) == 8);
}

template <bool Bug, Change How> void race(sycl::queue &q) {
  before_and_after(q, How, Bug ? 0 : late, [&](int *index, int *out) {
    q.parallel_for(count, [=](size_t i) { out[index[i]] = i + 1; }).wait();
  });
}

// Whether a work-item writes depends on memory that the launch writes.
template <bool Bug> void race_in_place(sycl::queue &q) {
  Array<int> keys(q);
  count_up(q, keys.data);
  for (int stray : {-1, -1, -1, Bug ? late / 2 : -2})
    q.parallel_for(count / 2, [=, keys = keys.data](size_t i) {
      int low = 2 * i, high = int(i) == stray ? 0 : low + 1;
      if (keys[low] > keys[high]) keys[high] = keys[low];
    }).wait();
  EXPECT(at(q, keys.data, 7) == 7);
}

template <bool Bug> void local_race_by_copy(sycl::queue &q) {
  before_and_after(q, ByCopy, late + Bug, [&](int *index, int *out) {
    launch(q, [=](auto barrier, int i, int me, auto tile) {
      tile[me] = 0;
      barrier();
      tile[index[i] % group] = i + 1;
      barrier();
      out[i] = tile[me];
    });
  });
}

// One read goes to the half of the tile that is never written.
template <bool Bug, Change How> void hole(sycl::queue &q) {
  before_and_after(q, How, late + Bug * group, [&](int *index, int *out) {
    launch(q, [=](auto barrier, int i, int me, auto tile) {
      tile[me] = i;
      barrier();
      out[i] = tile[index[i] - i + me] + 1;
    });
  });
}

template <bool Bug> void hole_by_argument(sycl::queue &q) {
  Array<int> out(q);
  for (int skipped : {-1, -1, -1, Bug ? late : -2})
    launch(q, [=, out = out.data](auto barrier, int i, int me, auto tile) {
      if (i != skipped) tile[me] = i;
      barrier();
      out[i] = tile[me ^ 1] + 1;
    });
  EXPECT(at(q, out.data, 7) == 7);
}

template <bool Bug> void hole_in_all(sycl::queue &q) {
  Array<int> out(q);
  for (int shift : {0, 0, int(Bug)})
    launch(q, [=, out = out.data](auto barrier, int i, int me, auto tile) {
      tile[me] = i;
      barrier();
      out[i] = tile[me + shift] + 1;
    });
}

// All groups make the same accesses, but one of them puts unwritten bytes into its tile.
void through_tile(sycl::queue &q, const int *in, int *out) {
  launch(q, [=](auto barrier, int i, int me, auto tile) {
    tile[me] = in[i];
    barrier();
    out[i] = tile[me ^ 1] + 1;
  });
}

template <bool Bug> void carried_late(sycl::queue &q) {
  Array<int> in(q), out(q);
  count_up(q, in.data, count - Bug);
  through_tile(q, in.data, out.data);
  EXPECT(at(q, out.data, 7) == 7);
}

template <bool Bug> void carried_later(sycl::queue &q) {
  Array<int> in(q), out(q), fresh(q);
  count_up(q, in.data);
  for (int round = 0; round < 3; round++) through_tile(q, in.data, out.data);
  q.copy(Bug ? fresh.data : out.data, in.data + late, 1).wait();
  through_tile(q, in.data, out.data);
  EXPECT(at(q, out.data, 7) == 7);
}

template <bool Bug> void unset_late(sycl::queue &q) {
  Array<int> out(q);
  launch(q, [out = out.data](auto barrier, int i, int me, auto tile) {
    int value;
    if (!Bug || i != late) value = i;
    tile[me] = value;
    barrier();
    out[i] = tile[me ^ 1] + 1;
  });
  EXPECT(at(q, out.data, 7) == 7);
}

template <bool Bug> const std::map<std::string, void (*)(sycl::queue &)> cases = {
    {"race_by_kernel", race<Bug, ByKernel>},
    {"race_by_copy", race<Bug, ByCopy>},
    {"race_by_fill", race<Bug, ByFill>},
    {"race_by_host", race<Bug, ByHost>},
    {"race_by_shared_copy", race<Bug, BySharedCopy>},
    {"race_in_place", race_in_place<Bug>},
    {"local_race_by_copy", local_race_by_copy<Bug>},
    {"hole_by_kernel", hole<Bug, ByKernel>},
    {"hole_by_copy", hole<Bug, ByCopy>},
    {"hole_by_host", hole<Bug, ByHost>},
    {"hole_by_argument", hole_by_argument<Bug>},
    {"hole_in_all", hole_in_all<Bug>},
    {"carried_late", carried_late<Bug>},
    {"carried_later", carried_later<Bug>},
    {"unset_late", unset_late<Bug>},
};

int main(int argc, char **argv) {
  auto all = cases<true>;
  all["twins"] = [](sycl::queue &q) {
    for (auto &[name, twin] : cases<false>) twin(q);
  };
  return run_case(argc, argv, all);
}
