// For programs that check their own results: runs the case that the first argument names, and counts what is wrong.
#pragma once
#include <sycl/sycl.hpp>

#include <cstdio>
#include <map>
#include <string>

inline int wrong = 0;

#define EXPECT(condition) expect(condition, #condition, __LINE__)

inline void expect(bool holds, const char *what, int line) {
  if (!holds && ++wrong <= 20) std::printf("line %d: not %s\n", line, what);
}

// Zeroed shared memory, which is freed at the end of its scope.
template <class T> struct Shared {
  sycl::queue &q;
  T *data;
  Shared(sycl::queue &q, size_t count) : q(q), data(sycl::malloc_shared<T>(count, q)) {
    std::memset(static_cast<void *>(data), 0, count * sizeof(T));
  }
  ~Shared() { sycl::free(data, q); }
  T &operator[](size_t index) const { return data[index]; }
};

inline int run_case(int argc, char **argv, const std::map<std::string, void (*)(sycl::queue &)> &cases) {
  sycl::queue q;
  cases.at(argc > 1 ? argv[1] : "")(q);
  std::puts(wrong ? "wrong result" : "ok");
  return wrong != 0;
}
