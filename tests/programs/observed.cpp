// What logs, timings, traces, filters, profiles and kernel queries are tried on.
// silent: pipeline queries
// silent: pipeline queries --api=opencl
// silent: pipeline_fixed_shape --device=arc-b580
// silent: halves doubles --device=max-1550
// silent: single_items --device=minimum
// silent: steps --exclude-kernels=main::Overrun
// silent: steps_skipped --include-kernels=Overrun --launch-skip=3
// silent: steps_counted --launch-count=3
// reports: no_fp64 --device=arc-a770
// reports: no_sub_groups_of_8 --device=arc-b580
// reports: large_tile large_allocation --device=iris-xe
// build: -std=c++20
#include <cassert>
#include <cstdio>
#include <string>
#include <sycl/sycl.hpp>

using namespace sycl;

class Shaped;
class Free;

void launch_shaped(queue& q, int* out) {
  q.parallel_for<Shaped>(nd_range<2>({4, 16}, {4, 16}), [=](nd_item<2> it) [[sycl::reqd_work_group_size(4, 16)]]
                                                        [[sycl::reqd_sub_group_size(32)]] {
    auto& tile = *ext::oneapi::group_local_memory_for_overwrite<int[64]>(it.get_group());
    size_t i = it.get_local_linear_id();
    int own[10];
    for (int k = 0; k < 10; k++) own[k] = k;
    tile[i] = own[i % 10];
    group_barrier(it.get_group());
    out[i] = tile[63 - i];
  }).wait();
}

void queries(queue& q) {
  using namespace info::kernel_device_specific;
  device gpu = q.get_device();
  auto bundle = get_kernel_bundle<bundle_state::executable>(q.get_context(), {get_kernel_id<Shaped>(), get_kernel_id<Free>()});
  kernel shaped = bundle.get_kernel(get_kernel_id<Shaped>()), free = bundle.get_kernel(get_kernel_id<Free>());
  assert(shaped.get_info<info::kernel::function_name>() == "_ZTS6Shaped");
  range<3> required = shaped.get_info<compile_work_group_size>(gpu);
  assert(required.size() == 64 && required[0] == 16);
  assert(shaped.get_info<compile_sub_group_size>(gpu) == 32);
  assert(shaped.get_info<max_sub_group_size>(gpu) == 32);
  assert(shaped.get_info<private_mem_size>(gpu) >= 40);
  assert(free.get_info<compile_work_group_size>(gpu).size() == 0);
  assert(free.get_info<compile_sub_group_size>(gpu) == 0 && free.get_info<compile_num_sub_groups>(gpu) == 0);
  assert(free.get_info<work_group_size>(gpu) == 1024);
  assert(free.get_info<max_sub_group_size>(gpu) == 16 && free.get_info<max_num_sub_groups>(gpu) == 64);
  assert(free.get_info<preferred_work_group_size_multiple>(gpu) == 16);
  assert(free.get_info<private_mem_size>(gpu) == 0);
  if (gpu.has(aspect::ext_intel_spill_memory_size))
    assert(free.get_info<ext::intel::info::kernel_device_specific::spill_memory_size>(gpu) == 0);
}

int main(int, char** argv) {
  std::string name = argv[1];
  queue q;
  int* data = malloc_device<int>(64, q);
  int host[64] = {};
  if (name.starts_with("pipeline")) {
    queue other(q.get_context(), q.get_device());
    event copied = q.memcpy(data, host, sizeof host);
    event added = other.parallel_for<Free>(range(64), copied, [=](id<1> i) { data[i] += 1; });
    q.memcpy(host, data, sizeof host, added).wait();
    assert(host[63] == 1);
    launch_shaped(q, data);
  } else if (name == "queries") {
    queries(q);
  } else if (name.starts_with("steps")) {
    // Only the third launch of Overrun is at fault. What it writes, the next kernel reads.
    int* sums = malloc_device<int>(64, q);
    for (int step = 0; step < 4; step++) {
      int shift = step == 2;
      q.parallel_for<class Overrun>(range(64), [=](id<1> i) { data[i + shift] = step; }).wait();
      q.parallel_for<class Reader>(range(64), [=](id<1> i) { sums[i] = data[data[i]]; }).wait();
    }
    free(sums, q);
  } else if (name == "doubles" || name == "no_fp64") {
    q.single_task<class Doubles>([=] { data[0] = sycl::sqrt(double(size_t(data) % 7)); }).wait();
  } else if (name == "halves") {
    q.single_task<class Halves>([=] { data[0] = half(float(size_t(data) % 7)) * half(1.5f); }).wait();
  } else if (name == "no_sub_groups_of_8") {
    q.parallel_for<class Narrow>(nd_range<1>(64, 64), [=](nd_item<1> it) [[sycl::reqd_sub_group_size(8)]] {
      data[it.get_global_id(0)] = 1;
    }).wait();
  } else if (name == "single_items") {
    q.parallel_for<class Alone>(range(64), [=](id<1> i) { data[i] = i; }).wait();
    q.parallel_for<class Votes>(nd_range<1>(64, 1), [=](nd_item<1> it) {
      data[it.get_global_id(0)] += reduce_over_group(it.get_sub_group(), 1, plus<>());
    }).wait();
    q.memcpy(host, data, sizeof host).wait();
    assert(host[63] == 64);
  } else if (name == "large_allocation") {
    assert(malloc_device(size_t(5) << 30, q) == nullptr);
  } else if (name == "large_tile" || name == "whole_range_tile") {
    size_t items = name == "large_tile" ? 20000 : 163850;
    q.submit([&](handler& h) {
      local_accessor<float> tile(items, h);
      h.parallel_for<class Tiled>(nd_range<1>(items, 10), [=](nd_item<1> it) { tile[it.get_local_id(0)] = 0; });
    }).wait();
  }
  free(data, q);
  puts("ok");
}
