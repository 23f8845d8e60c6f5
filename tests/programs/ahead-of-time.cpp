// Holds its kernel only as code for a CPU.
// build: -fsycl-targets=spir64_x86_64
#include <sycl/sycl.hpp>

int main() {
  sycl::queue q;
  q.single_task([] {}).wait();
}
