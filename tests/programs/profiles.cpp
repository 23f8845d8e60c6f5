// What real GPUs lack. Each case is correct on the default device.
// silent: all_aspects host_atomic other_half large_registers wide_large_registers
// silent: all_aspects host_atomic --api=opencl
// silent: max_aspects wide_large_registers queried_large_registers host_flag read_only_kernel --device=max-1550
// silent: max_aspects queried_large_registers --device=max-1550 --api=opencl
// silent: host_atomic both_back_ends --device=arc-b580
// silent: one_back_end
// reports: host_atomic other_half large_registers --device=max-1550
// reports: large_registers --device=arc-b580 --api=opencl
// build: -w
#include "cases.hpp"

#include <sycl/ext/intel/experimental/grf_size_properties.hpp>

namespace ex = sycl::ext::oneapi::experimental;
using sycl::aspect;
using Atomic = sycl::atomic_ref<int, sycl::memory_order::relaxed, sycl::memory_scope::device>;

template <bool Has> void aspects(sycl::queue &q) {
  for (auto it : {aspect::usm_atomic_host_allocations, aspect::usm_atomic_shared_allocations, aspect::ext_intel_legacy_image})
    EXPECT(q.get_device().has(it) == Has);
}

void host_atomic(sycl::queue &q) {
  int *count = sycl::malloc_host<int>(1, q);
  *count = 0;
  q.parallel_for(8, [=](sycl::id<1>) { Atomic(*count)++; }).wait();
  EXPECT(*count == 8);
  sycl::free(count, q);
}

void host_flag(sycl::queue &q) {
  int *flags = sycl::malloc_host<int>(2, q);
  q.single_task([=] { flags[0] = 1; });
  flags[1] = 2;
  q.wait();
  EXPECT(flags[0] + flags[1] == 3);
  sycl::free(flags, q);
}

void other_half(sycl::queue &q) {
  Shared<int> cells(q, 4096);
  q.parallel_for(2048, [p = cells.data](sycl::id<1> i) { p[i] = 1; });
  cells[4095] = 2;
  q.wait();
  EXPECT(cells[0] + cells[4095] == 3);
}

void read_only_kernel(sycl::queue &q) {
  Shared<int> in(q, 16), out(q, 16);
  q.parallel_for(16, [in = in.data, out = out.data](sycl::id<1> i) { out[i] = in[i] + 1; });
  EXPECT(in[3] == 0);
  q.wait();
}

template <int SubGroup> struct Large {
  int *p;
  void operator()(sycl::nd_item<1> item) const { p[item.get_global_id(0)] = 1; }
  auto get(ex::properties_tag) const {
    return ex::properties{sycl::ext::intel::experimental::grf_size<256>, ex::sub_group_size<SubGroup>};
  }
};

template <int SubGroup> void large_registers(sycl::queue &q, size_t size) try {
  Shared<int> cells(q, size);
  q.parallel_for(sycl::nd_range<1>(size, size), Large<SubGroup>{cells.data}).wait();
  EXPECT(cells[size - 1] == 1);
} catch (const sycl::exception &) {
  std::puts("refused");
}

void queried_large_registers(sycl::queue &q) {
  auto kernel = sycl::get_kernel_bundle<Large<16>, sycl::bundle_state::executable>(q.get_context()).get_kernel<Large<16>>();
  size_t size = kernel.get_info<sycl::info::kernel_device_specific::work_group_size>(q.get_device());
  EXPECT(size == 512);
  large_registers<16>(q, size);
}

template <size_t Count> void back_ends(sycl::queue &q) {
  EXPECT(sycl::device::get_devices().size() == Count && q.get_backend() == sycl::backend::ext_oneapi_level_zero);
}

int main(int argc, char **argv) {
  return run_case(argc, argv, {
    {"all_aspects", aspects<true>}, {"max_aspects", aspects<false>}, {"host_atomic", host_atomic},
    {"one_back_end", back_ends<1>}, {"both_back_ends", back_ends<2>},
    {"host_flag", host_flag}, {"other_half", other_half}, {"read_only_kernel", read_only_kernel},
    {"large_registers", [](sycl::queue &q) { large_registers<16>(q, 1024); }},
    {"wide_large_registers", [](sycl::queue &q) { large_registers<32>(q, 1024); }},
    {"queried_large_registers", queried_large_registers}});
}
