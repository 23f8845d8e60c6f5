// Heats a plate for some steps, and notes when each cell cracks.
#include <sycl/sycl.hpp>

#include <cstdio>

constexpr int n = 64;

int main(int argc, char** argv) {
  const int steps = argc > 1 ? std::atoi(argv[1]) : 10;
  sycl::queue q;
  float* plate = sycl::malloc_shared<float>(n * n, q);
  int* cracked = sycl::malloc_shared<int>(n, q);
  for (int i = 0; i < n * n; ++i) plate[i] = 20;

  for (int step = 0; step < steps; ++step) {
    q.parallel_for(sycl::range<2>(n, n), [=](sycl::id<2> at) {
      int x = at[0], y = at[1];
      plate[y * n + x] += (x + y) / 100.0f;
      if (plate[y * n + x] > 1000)
        cracked[y * n + x] = step;
    }).wait();
  }

  std::printf("the corner has %.0f degrees\n", plate[n * n - 1]);
  sycl::free(plate, q);
  sycl::free(cracked, q);
}
