// Two kernels that are small enough for an old ocloc. With an argument, the first writes past the end.
// build: -g0 -O2 -c -fsycl-targets=spir64_gen,spir64
#include <sycl/sycl.hpp>

#include <cstdio>

// Ahead of time it becomes a buffer, which the runtime releases before the kernel has run.
constexpr sycl::specialization_id<int> step(5);

int main(int argc, char **) {
  sycl::queue q;
  int *out = sycl::malloc_shared<int>(64, q);
  out[63] = 0;
  q.single_task<class First>([=] { out[62 + argc] = 41; }).wait();
  q.submit([&](sycl::handler &h) {
     h.set_specialization_constant<step>(1);
     h.single_task<class Second>([=](sycl::kernel_handler k) { out[0] = out[63] + k.get_specialization_constant<step>(); });
   }).wait();
  std::puts(out[0] == 42 ? "ok" : "wrong result");
  sycl::free(out, q);
}
