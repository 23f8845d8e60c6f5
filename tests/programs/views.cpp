// Kokkos's Views.
// silent: inside slice scattered
// silent: inside slice scattered -O2
// reports: before past next_column previous_column atomic_before
// reports: before next_column -O2
#include "Kokkos_StandIn.hpp"
#include "cases.hpp"

using View = Kokkos::BasicView<int>;

void shifted(sycl::queue &q, int by) {
  View x(q, "x", 64), y(q, "y", 64);
  q.parallel_for(64, [=](size_t i) { y(i) = x(i + by); }).wait();
  x.free(q), y.free(q);
}

void stencil(sycl::queue &q, int by) {
  View grid(q, "grid", 10, 8), sums(q, "sums", 10);
  q.parallel_for(10, [=](size_t i) {
     for (int j = 1; j < int(grid.map.extents[1]) - 1; ++j) sums(i) += grid(i + by, j);
   }).wait();
  grid.free(q), sums.free(q);
}

void slice(sycl::queue &q) {
  View cube(q, "cube", 4, 5, 6);
  q.parallel_for(sycl::range<2>(6, 20), [=](sycl::id<2> at) { (&cube(0, 0, at[0]))[at[1]] = 1; }).wait();
  cube.free(q);
}

void tally(sycl::queue &q, int lowest) {
  View counts(q, "counts", 7), places(q, "places", 64);
  q.parallel_for(64, [=](size_t i) {
     sycl::atomic_ref<int, sycl::memory_order::relaxed, sycl::memory_scope::device>(counts(int(i % 7) + lowest))++;
     places(i * i % 2 + (i * 37 % 64 & ~1) + lowest) = 1;
   }).wait();
  int first;
  q.copy(&counts(0), &first, 1).wait();
  EXPECT(first == (lowest ? 9 : 10));
  counts.free(q), places.free(q);
}

int main(int argc, char **argv) {
  return run_case(argc, argv, {
    {"inside", [](sycl::queue &q) { shifted(q, 0), stencil(q, 0); }}, {"slice", slice},
    {"before", [](sycl::queue &q) { shifted(q, -1); }}, {"past", [](sycl::queue &q) { shifted(q, 1); }},
    {"next_column", [](sycl::queue &q) { stencil(q, 1); }}, {"previous_column", [](sycl::queue &q) { stencil(q, -1); }},
    {"scattered", [](sycl::queue &q) { tally(q, 0); }}, {"atomic_before", [](sycl::queue &q) { tally(q, -1); }}});
}
