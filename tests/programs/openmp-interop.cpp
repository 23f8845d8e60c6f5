// OpenMP's regions and SYCL's kernels on the same memory, through the queue of an interop object.
// silent: ordered
// reports: past_end
#include <omp.h>
#include <sycl/sycl.hpp>

int main(int, char **argv) {
  constexpr int n = 64;
  int values[n] = {}, *data = values, items = std::string(argv[1]) == "past_end" ? n + 1 : n;
  omp_interop_t interop = omp_interop_none;
#pragma omp interop init(prefer_type("sycl"), targetsync : interop)
  auto *queue = static_cast<sycl::queue *>(omp_get_interop_ptr(interop, omp_ipr_targetsync, nullptr));
#pragma omp target data map(data[0:n])
  {
#pragma omp target teams distribute parallel for
    for (int i = 0; i < n; i++) data[i] = i;
    int *on_device = static_cast<int *>(omp_get_mapped_ptr(data, omp_get_default_device()));
    queue->parallel_for(items, [=](sycl::id<1> i) { on_device[i] = 2 * i; }).wait();
#pragma omp target teams distribute parallel for
    for (int i = 0; i < n; i++) data[i]++;
  }
#pragma omp interop destroy(interop)
  puts(values[5] == 11 ? "ok" : "wrong");
}
