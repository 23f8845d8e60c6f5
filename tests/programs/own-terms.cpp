// Reports in the user's terms: elements, members, variables, SYCL's order of dimensions, and buffers by declaration.
// silent: inside
// reports: member row stencil from_the_middle buffers in_a_library without_size_of
// reports: stencil -O2
// reports: buffers unequal_buffers --api=opencl
#include "cases.hpp"

struct Body {
  float at[3];
  double mass;
};

void weigh(sycl::queue &q, int shift) {
  Shared<Body> all(q, 100);
  Body *bodies = all.data;
  q.parallel_for(100, [=](sycl::id<1> i) { bodies[i + shift].mass = 1; }).wait();
}

void fill_rows(sycl::queue &q, int width) {
  Shared<int> result(q, 1);
  int *out = result.data;
  q.single_task([=] {
    int grid[4][16];
    for (int column = 0; column < width; column++) grid[3 - column / 16][column] = column;
    *out = grid[3][0];
  }).wait();
}

void blur(sycl::queue &q, int height, int width, int rows) {
  Shared<float> source(q, height * width), target(q, height * width);
  float *in = source.data, *out = target.data;
  q.parallel_for(sycl::range<2>(rows, width), [=](sycl::item<2> item) {
    int y = item[0], x = item[1];
    float sum = 0;
    for (int down = 0; down < height - rows + 1 + (rows == height); down++) {
      int at = (y + down) * width + x;
      sum += in[at];
    }
    out[y * width + x] = sum;
  }).wait();
}

void tail(sycl::queue &q, size_t count) {
  Shared<int> whole(q, 100);
  int *rest = whole.data + 90;
  q.parallel_for(count, [=](sycl::id<1> i) { rest[i] = 1; }).wait();
}

// They get their memory in another order than they are declared in, and without `extra` all three have one size.
void add(sycl::queue &q, size_t shift, size_t extra = 0) {
  std::vector<int> zeros(64 + extra);
  sycl::buffer<int> first(zeros.begin(), zeros.begin() + 64);
  sycl::buffer<int> second(zeros.begin(), zeros.end());
  sycl::buffer<int> sums{sycl::range<1>(64)};
  q.submit([&](sycl::handler &h) {
    sycl::accessor sum(sums, h, sycl::write_only);
    sycl::accessor b(second, h, sycl::read_only), a(first, h, sycl::read_only);
    h.parallel_for(64, [=](sycl::id<1> i) { sum[i] = a[i] + (&b[0])[i + shift]; });
  });
}

void clear(sycl::queue &q, size_t bytes) {
  auto *values = static_cast<float *>(sycl::malloc_device(bytes, q));
  q.parallel_for(40, [=](sycl::id<1> i) { values[i] = 0; }).wait();
  sycl::free(values, q);
}

void count_in_a_library(sycl::queue &q);

int main(int argc, char **argv) {
  return run_case(argc, argv, {
    {"inside", [](auto &q) { weigh(q, 0), fill_rows(q, 16), blur(q, 5, 8, 4), tail(q, 10), add(q, 0), clear(q, 160); }},
    {"member", [](auto &q) { weigh(q, 1); }},
    {"row", [](auto &q) { fill_rows(q, 17); }},
    {"stencil", [](auto &q) { blur(q, 5, 8, 5); }},
    {"from_the_middle", [](auto &q) { tail(q, 11); }},
    {"buffers", [](auto &q) { add(q, 1); }},
    {"unequal_buffers", [](auto &q) { add(q, 2, 1); }},
    {"without_size_of", [](auto &q) { clear(q, 40); }},
    {"in_a_library", count_in_a_library},
  });
}

#include "Kokkos_StandIn.hpp"

void count_in_a_library(sycl::queue &q) {
  Shared<int> total(q, 1);
  Kokkos::count_carelessly(q, "census", total.data);
}
