// What a program does to its heap blocks and its signal stack while copies are pending.
// reports: grows_target grows_mapped_target
// silent: shrinks_behind_target alternate_stack
#include "gpu.h"

#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>

#include <vector>

void resize(Gpu& gpu, size_t bytes, size_t copied, size_t to) {
  char *source = gpu.shared(copied), *target = static_cast<char*>(calloc(1, bytes));
  void* fence = malloc(4096);
  gpu.fill(source, 7, copied), gpu.wait();
  gpu.copy(target, source, copied);
  target = static_cast<char*>(realloc(target, to));
  gpu.wait();
  target[copied / 2]++;
  free(target), free(fence), gpu.free(source);
}

void grows_target(Gpu& gpu) { resize(gpu, 65536, 65536, 100000); }
void grows_mapped_target(Gpu& gpu) { resize(gpu, 40 << 20, 65536, 80 << 20); }
void shrinks_behind_target(Gpu& gpu) { resize(gpu, 100000, 65536, 70000); }

stack_t alternate() {
  stack_t stack;
  EXPECT(sigaltstack(nullptr, &stack) == 0);
  return stack;
}

void alternate_stack(Gpu&) {
  static sigjmp_buf back;
  EXPECT(alternate().ss_flags == SS_DISABLE);
  std::vector<char> room(1 << 16);
  stack_t own{room.data(), 0, room.size()}, none{nullptr, SS_DISABLE, 0};
  struct sigaction action{};
  action.sa_handler = [](int) { siglongjmp(back, 1 + (alternate().ss_flags == SS_ONSTACK)); };
  action.sa_flags = SA_ONSTACK;
  EXPECT(sigaltstack(&own, nullptr) == 0 && sigaction(SIGSEGV, &action, nullptr) == 0);
  auto* closed = static_cast<volatile char*>(mmap(nullptr, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  int way = sigsetjmp(back, 1);
  if (way == 0) *closed = 1;
  EXPECT(way == 2 && alternate().ss_sp == own.ss_sp && alternate().ss_flags == 0);
  EXPECT(sigaltstack(&none, nullptr) == 0 && alternate().ss_flags == SS_DISABLE);
}

int main(int, char** argv) {
  return run_case(argv, {CASE(grows_target), CASE(grows_mapped_target), CASE(shrinks_behind_target), CASE(alternate_stack)});
}
