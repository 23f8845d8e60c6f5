// Touches watched memory while it holds the lock of its own allocator, which a signal handler must then not call.
// reports: racing racing_copy
// silent: beside
#include "gpu.h"

#include <unistd.h>

#include <vector>

extern "C" void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void*, size_t);

thread_local volatile bool holds_lock;

void lock() {
  if (holds_lock) _exit(77);
}

extern "C" void* malloc(size_t bytes) { return lock(), __libc_malloc(bytes); }
extern "C" void* calloc(size_t count, size_t bytes) { return lock(), __libc_calloc(count, bytes); }
extern "C" void* realloc(void* block, size_t bytes) { return lock(), __libc_realloc(block, bytes); }

void read_with_lock(volatile char* byte) {
  holds_lock = true;
  *byte;
  holds_lock = false;
}

void read_during_fill(Gpu& gpu, size_t offset) {
  char* memory = gpu.shared(200);
  gpu.fill(memory, 5, 100);
  read_with_lock(memory + offset);
  gpu.wait();
  gpu.free(memory);
}

void beside(Gpu& gpu) { read_during_fill(gpu, 150); }
void racing(Gpu& gpu) { read_during_fill(gpu, 50); }

void racing_copy(Gpu& gpu) {
  std::vector<char> from(1 << 16), to(1 << 16);
  gpu.copy(to.data(), from.data(), to.size());
  read_with_lock(&to[1 << 15]);
  gpu.wait();
}

int main(int, char** argv) { return run_case(argv, {CASE(beside), CASE(racing), CASE(racing_copy)}); }
