// Brings another allocator, whose blocks the C library must never be given.
// build: -fsanitize=address
// silent:
#include "gpu.h"

#include <vector>

extern "C" const char* __asan_default_options() { return "detect_leaks=0"; }

int main() {
  Gpu gpu;
  char* memory = gpu.shared(100);
  std::vector<char> result(100);
  gpu.fill(memory, 5, 100);
  gpu.wait();
  gpu.copy(result.data(), memory, 100);
  gpu.wait();
  gpu.free(memory);
  EXPECT(result == std::vector<char>(100, 5));
  std::puts("ok");
}
