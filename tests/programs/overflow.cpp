// Signed overflow is reported where its result is used, and correct code that comes close to it stays silent.
// reports: area midpoint total
// reports: area midpoint -O2
// silent: widened guarded wrapping power
// silent: widened guarded wrapping power -O2
// silent: area --checks=memory,races,uninitialized
#include "cases.hpp"

#include <climits>

constexpr int n = 64;

// Gives each work-item a number of its own, which rises from `first`.
template <class Work> void each(sycl::queue &q, int first, Work work) {
  Shared<int> in(q, n);
  Shared<long> out(q, n);
  for (int i = 0; i < n; i++) in[i] = first + i;
  q.parallel_for(n, [=, in = in.data, out = out.data](sycl::id<1> i) { out[i] = work(in[i], in[n - 1 - i]); }).wait();
}

void area(sycl::queue &q) {
  each(q, 46310, [](int width, int) -> long { return width * width; });
}

void midpoint(sycl::queue &q) {
  each(q, 1 << 30, [](int low, int high) { return (low + high) / 2; });
}

void total(sycl::queue &q) {
  each(q, 10, [](int count, int) {
    int sum = 0;
    for (int i = 0; i < count; i++) sum += 30'000'000;
    return sum;
  });
}

void widened(sycl::queue &q) {
  each(q, INT_MAX - n, [](int a, int b) { return long{a} * b + (a + (b - a) / 2); });
}

// An optimiser computes each of these for all work-items, and then chooses.
void guarded(sycl::queue &q) {
  each(q, INT_MAX - n + 1, [](int a, int b) {
    const int next = a < INT_MAX - 9 ? a + 10 : 0;
    const bool fits = a < 46341 && a * b > 7;
    long sum = next + long{fits};
    for (int i = 0; i < a % 4; i++)
      if (b < 1000) sum += 3 * b;
    return sum;
  });
}

void wrapping(sycl::queue &q) {
  each(q, INT_MAX - n, [](int a, int b) { return int(unsigned(a) * 2654435761u + unsigned(b)) ^ (a << 7); });
}

// The last square does not fit, and is dropped.
void power(sycl::queue &q) {
  each(q, 1000, [](int base, int other) {
    int result = 1;
    for (int exponent = 2 + other % 2; exponent > 0; exponent /= 2) {
      if (exponent % 2) result *= base;
      base *= base;
    }
    return result;
  });
}

int main(int argc, char **argv) {
  return run_case(argc, argv,
                  {{"area", area}, {"midpoint", midpoint}, {"total", total}, {"widened", widened},
                   {"guarded", guarded}, {"wrapping", wrapping}, {"power", power}});
}
