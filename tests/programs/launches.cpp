// Launches kernels for the launcher's tests, as each argument says in turn.
#include <sycl/sycl.hpp>

#include <csignal>
#include <cstdio>
#include <string>

int main(int, char** argv) {
  sycl::queue q;
  int* data = sycl::malloc_shared<int>(8, q);
  data[0] = data[1] = 0;
  while (*++argv) {
    const std::string step = *argv;
    if (step == "fine") q.parallel_for(8, [=](sycl::id<1> i) { data[i] = 0; }).wait();
    if (step == "overrun") q.parallel_for<class Overrun>(10, [=](sycl::id<1> i) { data[i] = 0; }).wait();
    if (step == "killed") std::raise(SIGKILL);
    if (step == "spins") {
      sycl::event spinning = q.single_task([=] {
        while (*static_cast<volatile int*>(data) == 0) ++*static_cast<volatile unsigned*>((void*)(data + 1));
      });
      std::puts("ready");
      std::fflush(stdout);
      spinning.wait();
    }
  }
  sycl::free(data, q);
}
