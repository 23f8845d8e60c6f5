// A SYCL library, loaded as Python loads its extensions: its symbols are hidden from the rest of the process.
// build: -shared -fPIC
#include <sycl/sycl.hpp>

extern "C" void allocate_and_free(int times) {
  sycl::queue q;
  int* memory = sycl::malloc_device<int>(8, q);
  while (times--) sycl::free(memory, q);
}
