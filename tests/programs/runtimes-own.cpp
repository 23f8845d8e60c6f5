// Tells the program's memory and barriers from those of the SYCL runtime and its headers, whatever they are called.
// reports: host_leak every_leak host_freed_twice own_barrier own_fence
// reports: host_leak own_barrier -O2
// reports: host_leak --api=opencl
// reports: host_leak -O2 --api=opencl
// silent: runtime_memory own_barrier_twin own_fence_twin library_barriers
// silent: runtime_memory own_barrier_twin library_barriers -O2
// silent: runtime_memory --api=opencl
// silent: runtime_memory -O2 --api=opencl
// silent: runtime_memory library_barriers -g0
#include "cases.hpp"

#include <vector>

using sycl::access::fence_space;

void host_leak(sycl::queue &q) { EXPECT(sycl::malloc_host<int>(100, q)); }

// The overloads with the fewest and the most arguments.
void every_leak(sycl::queue &q) {
  const sycl::property_list none;
  EXPECT(sycl::malloc_host(1, q.get_context()));
  EXPECT(sycl::malloc(2, q, sycl::usm::alloc::host));
  EXPECT(sycl::aligned_alloc(256, 3, q.get_device(), q.get_context(), sycl::usm::alloc::shared, none));
  EXPECT(sycl::malloc_device(4, q, none));
}

void host_freed_twice(sycl::queue &q) {
  int *memory = sycl::malloc_host<int>(100, q);
  sycl::free(memory, q);
  sycl::free(memory, q);
}

// Exits while the runtime holds memory for buffers, a mapping and a reduction.
void runtime_memory(sycl::queue &q) {
  sycl::free(sycl::malloc_host<int>(100, q), q);
  std::vector<int> numbers(1000, 1);
  sycl::buffer<int> copied(numbers), borrowed(numbers, sycl::property::buffer::use_host_ptr()), sum(1);
  for (auto buffer : {copied, borrowed})
    q.submit([&](sycl::handler &h) {
      sycl::accessor in(buffer, h, sycl::read_only);
      auto add = sycl::reduction(sum, h, sycl::plus<>(), sycl::property::reduction::initialize_to_identity());
      h.parallel_for(sycl::range<1>(1000), add, [=](sycl::id<1> i, auto &total) { total += in[i]; });
    }).wait();
  sycl::host_accessor result(sum);
  std::puts(result[0] == 1000 ? "ok" : "wrong result");
  std::exit(0);
}

// It has the name of the barrier in the headers, and like that one fences only local memory.
void workGroupBarrier() {
#ifdef __SYCL_DEVICE_ONLY__
  __spirv_ControlBarrier(__spv::Scope::Workgroup, __spv::Scope::Workgroup,
                         __spv::MemorySemanticsMask::SequentiallyConsistent | __spv::MemorySemanticsMask::WorkgroupMemory);
#endif
}

template <bool Bug> void own_barrier(sycl::queue &q) {
  Shared<int> numbers(q, 64);
  q.parallel_for(sycl::nd_range<1>(32, 32), [data = numbers.data](sycl::nd_item<1> item) {
    int i = item.get_local_id(0);
    data[i] = i;
    workGroupBarrier();
    if (!Bug) item.barrier(fence_space::global_space);
    data[32 + i] = data[31 - i];
  }).wait();
}

// It has the name of the function in the headers whose fence makes a part of a sub-group meet.
void group_barrier() { sycl::atomic_fence(sycl::memory_order::seq_cst, sycl::memory_scope::sub_group); }

template <bool Bug> void own_fence(sycl::queue &q) {
  Shared<int> numbers(q, 16);
  q.parallel_for(sycl::nd_range<1>(8, 8), [data = numbers.data](sycl::nd_item<1> item) {
    int i = item.get_local_id(0);
    data[i] = i;
    group_barrier();
    if (!Bug) sycl::group_barrier(item.get_sub_group());
    data[8 + i] = data[7 - i];
  }).wait();
}

// Both order global memory by the headers' barrier alone.
void library_barriers(sycl::queue &q) {
  Shared<int> numbers(q, 64);
  q.submit([&, data = numbers.data](sycl::handler &h) {
    h.parallel_for_work_group(sycl::range<1>(1), sycl::range<1>(32), [=](sycl::group<1> group) {
      group.parallel_for_work_item([&](sycl::h_item<1> item) { data[item.get_local_id(0)] = item.get_local_id(0); });
      group.parallel_for_work_item([&](sycl::h_item<1> item) { data[32 + item.get_local_id(0)] = data[31 - item.get_local_id(0)]; });
    });
  }).wait();
  EXPECT(numbers[32] == 31);
  Shared<double> sum(q, 1);
  q.parallel_for(sycl::range<1>(5000), sycl::reduction(sum.data, sycl::plus<>()), [](sycl::id<1>, auto &total) { total += 1; }).wait();
  EXPECT(sum[0] == 5000);
}

int main(int argc, char **argv) {
  return run_case(argc, argv, {
    {"host_leak", host_leak}, {"every_leak", every_leak}, {"host_freed_twice", host_freed_twice},
    {"runtime_memory", runtime_memory}, {"own_barrier", own_barrier<true>}, {"own_barrier_twin", own_barrier<false>},
    {"own_fence", own_fence<true>}, {"own_fence_twin", own_fence<false>}, {"library_barriers", library_barriers},
  });
}
