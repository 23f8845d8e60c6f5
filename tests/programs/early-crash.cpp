// Dies before it has made a queue, so before the SYCL runtime has looked for a driver.
// reports:
#include <sycl/sycl.hpp>

#include <string>

int main() {
  const int size = std::stoi("many");
  sycl::queue q;
  sycl::free(sycl::malloc_device<int>(size, q), q);
}
