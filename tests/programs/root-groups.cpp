// Barriers for all work-items of a launch.
// silent: full one_group
// silent: full -O2
// silent: full --lanes=1
// silent: full --device=iris-xe
// reports: not_cooperative too_many one_barrier_short skipped read_again
#include "cases.hpp"

namespace ex = sycl::ext::oneapi::experimental;
using sycl::nd_item;
using sycl::nd_range;

enum Fault { None, NotCooperative, OneBarrierShort, Skipped, ReadAgain };

// Mirrors an array three times, in place.
template <Fault fault> struct Mirror {
  int *p;
  void operator()(nd_item<1> item) const {
    int id = item.get_global_id(0), count = item.get_global_range(0);
    auto root = item.ext_oneapi_get_root_group();
    p[id] = id + p[count];
    if (fault == Skipped && item.get_group(0) == 2) return;
    for (int round = 0; round < (fault == Skipped ? 1 : 3); ++round) {
      sycl::group_barrier(root);
      if (fault == Skipped) return;
      int other = p[count - 1 - id];
      if (fault != OneBarrierShort) sycl::group_barrier(root);
      p[id] = other;
    }
    // All have read this before the barriers too.
    if (fault == ReadAgain && id == 0) p[id] = p[count];
    if (fault == ReadAgain && id == count - 1) p[count] = 1;
  }
  auto get(ex::properties_tag) const {
    if constexpr (fault == NotCooperative) return ex::properties{};
    else return ex::properties{ex::use_root_sync};
  }
};

template <Fault fault> void mirror(sycl::queue &q, size_t groups, size_t size) {
  size_t count = groups * size;
  Shared<int> out(q, count + 1);
  try {
    q.parallel_for(nd_range<1>(count, size), Mirror<fault>{out.data}).wait();
    for (size_t i = 0; fault == None && i < count; ++i) EXPECT(out[i] == int(count - 1 - i));
  } catch (const sycl::exception &) {
    std::puts("refused");
  }
}

size_t most_groups(sycl::queue &q, size_t size) {
  auto bundle = sycl::get_kernel_bundle<Mirror<None>, sycl::bundle_state::executable>(q.get_context());
  using Most = ex::info::kernel_queue_specific::max_num_work_groups;
  return bundle.get_kernel<Mirror<None>>().ext_oneapi_get_info<Most>(q, sycl::range<1>(size), 0);
}

int main(int argc, char **argv) {
  return run_case(argc, argv, {
    {"full", [](sycl::queue &q) { for (size_t size : {8, 64, 512}) mirror<None>(q, most_groups(q, size), size); }},
    {"one_group", [](sycl::queue &q) { mirror<None>(q, 1, 64); }},
    {"not_cooperative", [](sycl::queue &q) { mirror<NotCooperative>(q, 2, 16); }},
    {"too_many", [](sycl::queue &q) { mirror<None>(q, 65, 64); }},
    {"one_barrier_short", [](sycl::queue &q) { mirror<OneBarrierShort>(q, 4, 16); }},
    {"skipped", [](sycl::queue &q) { mirror<Skipped>(q, 4, 16); }},
    {"read_again", [](sycl::queue &q) { mirror<ReadAgain>(q, 4, 16); }}});
}
