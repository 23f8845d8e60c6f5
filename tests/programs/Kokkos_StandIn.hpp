// What gpugrind sees of Kokkos, which no package has for SYCL: the names and layouts of a View's types, the header before
// its data, and the call to its tool.
#pragma once
#include <dlfcn.h>
#include <sycl/sycl.hpp>

namespace Kokkos {
struct Space {
  char name[64];
};

inline void *allocate(sycl::queue &q, const char *label, size_t bytes) {
  static void *tool = dlopen(std::getenv("KOKKOS_TOOLS_LIBS"), RTLD_NOW | RTLD_GLOBAL);
  char *header = sycl::malloc_device<char>(128 + bytes, q);
  reinterpret_cast<void (*)(Space, const char *, void *, uint64_t)>(dlsym(tool, "kokkosp_allocate_data"))({}, label, header, bytes);
  q.memset(header, 0, 128 + bytes).wait();
  return header + 128;
}

template <class T = void> struct layout_left_padded {
  class mapping {
  public:
    size_t stride, extents[3];
    size_t operator()(size_t i, size_t j, size_t k) const { return i + stride * (j + extents[1] * k); }
  };
};

template <class T> class BasicView {
public:
  struct {
    void *record;
    T *data;
  } handle;
  layout_left_padded<>::mapping map;

  BasicView(sycl::queue &q, const char *label, size_t x, size_t y = 1, size_t z = 1)
      : handle{nullptr, static_cast<T *>(allocate(q, label, x * y * z * sizeof(T)))}, map{x, {x, y, z}} {}
  void free(sycl::queue &q) { sycl::free(reinterpret_cast<char *>(handle.data) - 128, q); }
  T &operator()(size_t i, size_t j = 0, size_t k = 0) const { return handle.data[map(i, j, k)]; }
};
} // namespace Kokkos

namespace Kokkos {
// Tells its tool of a construct, whose kernel has a race in the library's own code.
inline void count_carelessly(sycl::queue &q, const char *label, int *total) {
  void *tool = dlopen(getenv("KOKKOS_TOOLS_LIBS"), RTLD_NOW);
  uint64_t id = 0;
  reinterpret_cast<void (*)(const char *, uint32_t, uint64_t *)>(dlsym(tool, "kokkosp_begin_parallel_for"))(label, 0, &id);
  q.parallel_for(2, [=](sycl::id<1> i) { *total = i + 1; }).wait();
  reinterpret_cast<void (*)(uint64_t)>(dlsym(tool, "kokkosp_end_parallel_for"))(id);
}
}
