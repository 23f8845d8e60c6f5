// Touches watched memory while it holds a lock that a signal handler must then not wait for: that of its own allocator,
// which all threads share, or the dynamic loader's.
// reports: racing racing_copy racing_on_new_thread
// silent: beside beside_in_loader
#include "gpu.h"

#include <link.h>
#include <unistd.h>

#include <atomic>
#include <thread>
#include <vector>

extern "C" void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void*, size_t), __libc_free(void*);

thread_local volatile bool holds_lock;
std::atomic<bool> is_locked;

void lock() {
  if (holds_lock) _exit(77);
  while (is_locked) usleep(1000);
}

extern "C" void* malloc(size_t bytes) { return lock(), __libc_malloc(bytes); }
extern "C" void* calloc(size_t count, size_t bytes) { return lock(), __libc_calloc(count, bytes); }
extern "C" void* realloc(void* block, size_t bytes) { return lock(), __libc_realloc(block, bytes); }
extern "C" void free(void* block) { lock(), __libc_free(block); }

void read_with_lock(volatile char* byte) {
  holds_lock = is_locked = true;
  *byte;
  holds_lock = is_locked = false;
}

template <class Read> void during_fill(Gpu& gpu, Read read) {
  char* memory = gpu.shared(200);
  gpu.fill(memory, 5, 100);
  read(memory);
  gpu.wait();
  gpu.free(memory);
}

void beside(Gpu& gpu) { during_fill(gpu, [](char* memory) { read_with_lock(memory + 150); }); }
void racing(Gpu& gpu) { during_fill(gpu, [](char* memory) { read_with_lock(memory + 50); }); }

// The thread has never called the driver.
void racing_on_new_thread(Gpu& gpu) {
  during_fill(gpu, [](char* memory) { std::thread(read_with_lock, memory + 50).join(); });
}

void beside_in_loader(Gpu& gpu) {
  auto read = [](dl_phdr_info*, size_t, void* byte) { return *static_cast<volatile char*>(byte) * 0 + 1; };
  during_fill(gpu, [&](char* memory) { dl_iterate_phdr(read, memory + 150); });
}

void racing_copy(Gpu& gpu) {
  std::vector<char> from(1 << 16), to(1 << 16);
  gpu.copy(to.data(), from.data(), to.size());
  read_with_lock(&to[1 << 15]);
  gpu.wait();
}

int main(int, char** argv) {
  return run_case(argv, {CASE(beside), CASE(racing), CASE(racing_copy), CASE(racing_on_new_thread), CASE(beside_in_loader)});
}
