// Kernels that cannot be built.
// reports: undefined_function assembly
// reports: undefined_function --api=opencl
// build: -w -fsycl-device-code-split=per_kernel
#include "cases.hpp"

SYCL_EXTERNAL int nowhere();

template <class Kernel> void expect_failure(sycl::queue &q, Kernel kernel) try {
  q.single_task(kernel).wait();
  EXPECT(false);
} catch (const sycl::exception &error) {
  std::puts(error.code() == sycl::errc::build ? "build error" : "other error");
}

void undefined_function(sycl::queue &q) {
  expect_failure(q, [] {
#ifdef __SYCL_DEVICE_ONLY__
    nowhere();
#endif
  });
}

void assembly(sycl::queue &q) {
  expect_failure(q, [] {
#ifdef __SYCL_DEVICE_ONLY__
    asm volatile("barrier");
#endif
  });
}

int main(int argc, char **argv) {
  return run_case(argc, argv, {{"undefined_function", undefined_function}, {"assembly", assembly}});
}
