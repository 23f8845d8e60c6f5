// What the device's aspects and extensions promise.
// silent: ballot_groups fixed_groups tangles work_group_memory scratch_memory bundles graphs virtual_memory peers
// silent: function_pointers virtual_functions private_alloca polled_queue
// silent: ballot_groups fixed_groups tangles function_pointers virtual_functions private_alloca -O2
// silent: peers --devices=2
// silent: groups_in_turn opportunistic_groups hierarchical queued_allocations profiling_tags
// silent: ballot_groups groups_in_turn --lanes=1
// reports: other_ballot_group ballot_without_barrier unmapped_access exported_memory
// build: -w -Xclang -fsycl-allow-func-ptr
#include "cases.hpp"

#include <sycl/ext/oneapi/experimental/alloca.hpp>
#include <sycl/ext/oneapi/experimental/async_alloc/async_alloc.hpp>
#include <sycl/ext/oneapi/experimental/async_alloc/memory_pool.hpp>
#include <sycl/ext/oneapi/memory_export.hpp>

namespace ex = sycl::ext::oneapi::experimental;
using sycl::nd_item;
using sycl::nd_range;

// Each member of a group reads what the next one wrote.
template <bool Waits, class Partition> void rotate_within(sycl::queue &q, Partition partition, int (*next)(int)) {
  Shared<int> slots(q, 64), out(q, 128);
  q.parallel_for(nd_range<1>(64, 32), [=, slots = slots.data, out = out.data](nd_item<1> item) [[sycl::reqd_sub_group_size(16)]] {
     int id = item.get_global_id(0);
     partition(item.get_sub_group(), id, [&](auto group) {
       int other = sycl::select_from_group(group, id, (group.get_local_linear_id() + 1) % group.get_local_linear_range());
       slots[id] = 3 * id;
       if (Waits) sycl::group_barrier(group);
       out[id] = slots[other];
       out[64 + id] = sycl::reduce_over_group(group, id, sycl::plus<>()) + sycl::exclusive_scan_over_group(group, 1, sycl::plus<>());
     });
   }).wait();
  for (int id = 0; Waits && id < 64; ++id) {
    int sum = id, before = 0;
    for (int member = next(id); member != id; member = next(member)) sum += member, before += member < id;
    EXPECT(out[id] == 3 * next(id) && out[64 + id] == sum + before);
  }
}

int next_but_one(int id) { return id / 16 * 16 + (id + 2) % 16; }

template <bool Waits> void ballot_groups(sycl::queue &q) {
  rotate_within<Waits>(q, [](auto all, int id, auto work) {
    auto group = ex::get_ballot_group(all, id % 2);
    if (id % 2) work(group);
    else work(group);
  }, next_but_one);
}

void fixed_groups(sycl::queue &q) {
  rotate_within<true>(q, [](auto all, int, auto work) { work(ex::get_fixed_size_group<4>(all)); },
                      [](int id) { return id / 4 * 4 + (id + 1) % 4; });
}

void tangles(sycl::queue &q) {
  rotate_within<true>(q, [](auto all, int id, auto work) {
    for (int turn = 0; turn < 2; ++turn)
      if (id % 2 == turn) work(ex::get_tangle_group(all));
  }, next_but_one);
}

// The even and the odd work-items meet apart, and then the lower and the upper ones. That orders every pair.
template <bool MeetsAgain> void groups_in_turn(sycl::queue &q) {
  Shared<int> slots(q, 16), out(q, 16);
  q.parallel_for(nd_range<1>(16, 16), [slots = slots.data, out = out.data](nd_item<1> item) [[sycl::reqd_sub_group_size(16)]] {
     int id = item.get_global_id(0);
     auto meet = [&](int own) {
       for (int turn = 0; turn < 2; ++turn)
         if (own == turn) sycl::group_barrier(ex::get_tangle_group(item.get_sub_group()));
     };
     slots[id] = 3 * id;
     meet(id % 2);
     if (MeetsAgain) meet(id / 8);
     out[id] = slots[15 - id];
   }).wait();
  for (int id = 0; MeetsAgain && id < 16; ++id) EXPECT(out[id] == 3 * (15 - id));
}

void opportunistic_groups(sycl::queue &q) {
  Shared<int> count(q, 1), places(q, 64);
  q.parallel_for(nd_range<1>(64, 32), [count = count.data, places = places.data](nd_item<1> item) {
     int id = item.get_global_id(0), first = 0;
     if (id % 3) return;
     auto group = ex::this_kernel::get_opportunistic_group();
     sycl::atomic_ref<int, sycl::memory_order::relaxed, sycl::memory_scope::device> next(*count);
     if (group.leader()) first = next.fetch_add(group.get_local_linear_range());
     places[sycl::group_broadcast(group, first) + group.get_local_linear_id()] = id;
   }).wait();
  std::sort(places.data, places.data + 22);
  for (int i = 0; i < 22; ++i) EXPECT(count[0] == 22 && places[i] == 3 * i);
}

// There are more logical work-items than physical ones, and each physical one keeps a value between the phases.
void hierarchical(sycl::queue &q) {
  Shared<int> out(q, 16);
  q.submit([&](sycl::handler &h) {
     h.parallel_for_work_group(sycl::range<1>(2), sycl::range<1>(8), [out = out.data](sycl::group<1> group) {
       int tile[24], base = 100 * group.get_group_id(0);
       sycl::private_memory<int> own(group);
       group.parallel_for_work_item(sycl::range<1>(24), [&](sycl::h_item<1> item) { tile[item.get_logical_local_id(0)] = item.get_logical_local_id(0); });
       group.parallel_for_work_item([&](sycl::h_item<1> item) { own(item) = tile[23 - item.get_local_id(0)]; });
       base += tile[5];
       group.parallel_for_work_item([&](sycl::h_item<1> item) { out[item.get_global_id(0)] = base + own(item); });
     });
   }).wait();
  for (int i = 0; i < 16; ++i) EXPECT(out[i] == i / 8 * 100 + 28 - i % 8);
}

void work_group_memory(sycl::queue &q) {
  Shared<int> out(q, 16);
  q.submit([&](sycl::handler &h) {
     ex::work_group_memory<int[]> tile(16, h);
     h.parallel_for(nd_range<1>(16, 16), [=, out = out.data](nd_item<1> item) {
       int id = item.get_local_id(0);
       tile[id] = id;
       sycl::group_barrier(item.get_group());
       out[id] = tile[15 - id];
     });
   }).wait();
  for (int i = 0; i < 16; ++i) EXPECT(out[i] == 15 - i);
}

struct Scratch {
  int *out;
  void operator()(nd_item<1> item) const {
    int id = item.get_local_id(0), *tile = static_cast<int *>(ex::get_work_group_scratch_memory());
    tile[id] = id;
    sycl::group_barrier(item.get_group());
    out[id] = tile[15 - id];
  }
};

void scratch_memory(sycl::queue &q) {
  Shared<int> out(q, 16);
  ex::nd_launch(q, ex::launch_config(nd_range<1>(16, 16), ex::properties{ex::work_group_scratch_size(64)}), Scratch{out.data});
  q.wait();
  for (int i = 0; i < 16; ++i) EXPECT(out[i] == 15 - i);
}

constexpr sycl::specialization_id<int> amount(1);

void bundles(sycl::queue &q) {
  Shared<int> out(q, 1);
  auto input = sycl::get_kernel_bundle<class Bundled, sycl::bundle_state::input>(q.get_context());
  input.set_specialization_constant<amount>(42);
  for (auto bundle : {sycl::build(input), sycl::link(sycl::compile(input))}) {
    auto kernel = bundle.get_kernel<class Bundled>();
    EXPECT(kernel.get_info<sycl::info::kernel_device_specific::work_group_size>(q.get_device()) >= 64);
    q.submit([&](sycl::handler &h) {
       h.use_kernel_bundle(bundle);
       h.single_task<class Bundled>([out = out.data](sycl::kernel_handler k) { *out += k.get_specialization_constant<amount>(); });
     }).wait();
  }
  EXPECT(out[0] == 84);
}

void graphs(sycl::queue &q) {
  Shared<int> data(q, 16), copy(q, 16);
  ex::command_graph graph(q);
  graph.begin_recording(q);
  auto added = q.parallel_for(16, [p = data.data](sycl::id<1> i) { p[i] += i; });
  auto left = q.memcpy(copy.data, data.data, 32, added);
  auto right = q.parallel_for(8, added, [p = data.data, c = copy.data](sycl::id<1> i) { c[8 + i] = p[8 + i]; });
  q.single_task({left, right}, [c = copy.data] { c[0] = c[7] + c[8]; });
  graph.end_recording();
  auto ready = graph.finalize();
  for (int round = 0; round < 3; ++round) q.ext_oneapi_graph(ready);
  q.wait();
  EXPECT(copy[0] == 45 && copy[15] == 45);
}

// Two pieces of memory side by side, and a third of the range with none.
template <int Pages> void virtual_memory(sycl::queue &q) {
  auto context = q.get_context();
  size_t page = ex::get_mem_granularity(q.get_device(), context), count = page / sizeof(int);
  uintptr_t start = ex::reserve_virtual_mem(0, 3 * page, context);
  ex::physical_mem first(q, page), second(q, page);
  int *p = static_cast<int *>(first.map(start, page, ex::address_access_mode::read_write));
  second.map(start + page, page, ex::address_access_mode::read_write);
  EXPECT(ex::get_access_mode(p, page, context) == ex::address_access_mode::read_write);
  q.parallel_for(Pages * count, [=](sycl::id<1> i) { p[i] = i; }).wait();
  int seen[2];
  q.memcpy(seen, p + count - 1, sizeof seen).wait();
  EXPECT(seen[0] == count - 1 && seen[1] == count);
  ex::unmap(p, page, context), ex::unmap(p + count, page, context);
  second.map(start, page, ex::address_access_mode::read);
  q.memcpy(seen, p, sizeof seen).wait();
  EXPECT(seen[1] == count + 1);
  ex::unmap(p, page, context);
  ex::free_virtual_mem(start, 3 * page, context);
}

void peers(sycl::queue &) {
  auto devices = sycl::device::get_devices(sycl::info::device_type::gpu);
  sycl::context context(devices);
  sycl::queue a(context, devices.front()), b(context, devices.back());
  int *here = sycl::malloc_device<int>(4, a), *there = sycl::malloc_device<int>(4, b), seen = 0;
  b.memcpy(there, here, 16, a.fill(here, 7, 4)).wait();
  if (devices.size() > 1 && devices[1].ext_oneapi_can_access_peer(devices[0])) {
    devices[1].ext_oneapi_enable_peer_access(devices[0]);
    b.single_task([=] { there[3] = here[0]; }).wait();
  }
  b.memcpy(&seen, there + 3, 4).wait();
  EXPECT(seen == 7);
  sycl::free(here, a), sycl::free(there, b);
}

[[intel::device_indirectly_callable]] int twice(int x) { return 2 * x; }
[[intel::device_indirectly_callable]] int negated(int x) { return -x; }

void function_pointers(sycl::queue &q) {
  Shared<int (*)(int)> table(q, 2);
  Shared<int> out(q, 16);
  q.single_task([t = table.data] { t[0] = twice, t[1] = negated; }).wait();
  q.parallel_for(16, [t = table.data, out = out.data](sycl::id<1> i) { out[i] = t[i % 2](i); }).wait();
  for (int i = 0; i < 16; ++i) EXPECT(out[i] == (i % 2 ? -i : 2 * i));
}

struct Shape {
  SYCL_EXT_ONEAPI_FUNCTION_PROPERTY(ex::indirectly_callable) virtual int corners() { return 0; }
};
struct Square : Shape {
  SYCL_EXT_ONEAPI_FUNCTION_PROPERTY(ex::indirectly_callable) int corners() override { return 4; }
};
struct CountCorners {
  Shape *shapes;
  int *out;
  void operator()(sycl::id<1> i) const { out[i] = 1 + shapes[i % 2].corners(); }
  auto get(ex::properties_tag) const { return ex::properties{ex::assume_indirect_calls}; }
};

void virtual_functions(sycl::queue &q) {
  Shared<Shape> shapes(q, 2);
  Shared<int> out(q, 16);
  q.single_task([p = shapes.data] { new (p) Shape, new (p + 1) Square; }).wait();
  q.parallel_for(16, CountCorners{shapes.data, out.data}).wait();
  for (int i = 0; i < 16; ++i) EXPECT(out[i] == (i % 2 ? 5 : 1));
}

void private_alloca(sycl::queue &q) {
  Shared<int> out(q, 1);
  q.submit([&](sycl::handler &h) {
     h.set_specialization_constant<amount>(10);
     h.single_task([out = out.data](sycl::kernel_handler k) {
       auto squares = ex::private_alloca<int, amount, sycl::access::decorated::no>(k);
       for (int i = 0; i < 10; ++i) squares[i] = i * i;
       *out = squares[*out + 9];
     });
   }).wait();
  EXPECT(out[0] == 81);
}

void polled_queue(sycl::queue &any) {
  sycl::queue q(any.get_device(), sycl::property::queue::in_order());
  Shared<int> out(q, 1);
  ex::single_task(q, [out = out.data] { *out = 1; });
  while (!q.ext_oneapi_empty()) {}
  EXPECT(out[0] == 1);
}

void queued_allocations(sycl::queue &any) {
  sycl::queue q(any.get_device(), sycl::property::queue::in_order());
  ex::memory_pool pool(q.get_context(), q.get_device(), sycl::usm::alloc::device);
  for (void *p : {ex::async_malloc(q, sycl::usm::alloc::device, 64), ex::async_malloc_from_pool(q, 64, pool)}) {
    int seen = 0;
    q.memset(p, 1, 64), q.memcpy(&seen, p, 4), ex::async_free(q, p), q.wait();
    EXPECT(seen == 0x01010101);
  }
}

void profiling_tags(sycl::queue &any) {
  sycl::queue q(any.get_device(), sycl::property::queue::in_order());
  auto before = ex::submit_profiling_tag(q);
  q.single_task([] {});
  auto after = ex::submit_profiling_tag(q);
  using End = sycl::info::event_profiling::command_end;
  EXPECT(before.get_profiling_info<End>() < after.get_profiling_info<End>());
}

void exported_memory(sycl::queue &q) {
  try {
    EXPECT(!ex::alloc_exportable_device_mem(0, 4096, ex::external_mem_handle_type::opaque_fd, q));
  } catch (const sycl::exception &) {
  }
}

int main(int argc, char **argv) {
  return run_case(argc, argv, {
    {"ballot_groups", ballot_groups<true>}, {"fixed_groups", fixed_groups}, {"tangles", tangles},
    {"work_group_memory", work_group_memory}, {"scratch_memory", scratch_memory}, {"bundles", bundles},
    {"graphs", graphs}, {"virtual_memory", virtual_memory<2>}, {"peers", peers},
    {"function_pointers", function_pointers}, {"virtual_functions", virtual_functions},
    {"private_alloca", private_alloca}, {"polled_queue", polled_queue},
    {"groups_in_turn", groups_in_turn<true>}, {"other_ballot_group", groups_in_turn<false>},
    {"opportunistic_groups", opportunistic_groups}, {"hierarchical", hierarchical},
    {"queued_allocations", queued_allocations},
    {"profiling_tags", profiling_tags}, {"exported_memory", exported_memory},
    {"ballot_without_barrier", ballot_groups<false>}, {"unmapped_access", virtual_memory<3>}});
}
