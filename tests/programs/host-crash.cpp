// Ways for the host code to die, and look-alikes that it survives.
// reports: null_write null_call overflow division exception plain_exception reraised in_thread double_free
// reports: null_write -g0
// reports: sleeps --timeout=3
// silent: caught own_handler ignored_signal spawns
#include "gpu.h"

#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <stdexcept>
#include <thread>

struct Node { long key, value; };
Node* volatile nowhere;
void (*volatile no_function)();
volatile int zero;

void null_write(Gpu&) { nowhere->value = 1; }

void deeper() { deeper(); } // With no variables, it is always the call that overflows.

void reraised(Gpu& gpu) {
  signal(SIGSEGV, [](int number) { signal(number, SIG_DFL), raise(number); });
  null_write(gpu);
}

void double_free(Gpu&) {
  void* block = malloc(40);
  free(block);
  free(block);
}

sigjmp_buf recovered;

void own_handler(Gpu&) {
  struct sigaction action{}, seen{};
  sigaction(SIGSEGV, nullptr, &seen);
  EXPECT(seen.sa_handler == SIG_DFL);
  action.sa_flags = SA_SIGINFO;
  action.sa_sigaction = [](int, siginfo_t* info, void*) { siglongjmp(recovered, info->si_addr ? 1 : 2); };
  sigaction(SIGSEGV, &action, nullptr);
  sigaction(SIGSEGV, nullptr, &seen);
  EXPECT(seen.sa_sigaction == action.sa_sigaction);
  auto* page = static_cast<volatile char*>(mmap(nullptr, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  for (int round = 0; round < 3; ++round)
    if (sigsetjmp(recovered, 1) != 1) *page = 1, EXPECT(!"the write faults");
}

// A child of vfork shares our memory, but its handlers are its own.
void spawns(Gpu&) {
  signal(SIGINT, [](int) { zero = 1; });
  if (vfork() == 0) signal(SIGINT, SIG_DFL), _exit(0);
  wait(nullptr);
  raise(SIGINT);
  EXPECT(zero == 1);
}

void exception(Gpu&) { throw std::out_of_range("no such layer"); }
void plain_exception(Gpu&) { throw 7; }
void null_call(Gpu&) { no_function(); }
void overflow(Gpu&) { deeper(); }
void division(Gpu&) { zero = 7 / zero; }
void in_thread(Gpu& gpu) { std::thread(null_write, std::ref(gpu)).join(); }
void sleeps(Gpu&) { sleep(100); }
void caught(Gpu& gpu) { try { exception(gpu); } catch (const std::exception&) {} }
void ignored_signal(Gpu&) { signal(SIGTERM, SIG_IGN), raise(SIGTERM), EXPECT(system("kill $$") == 0); }

int main(int, char** argv) {
  return run_case(argv, {CASE(null_write), CASE(null_call), CASE(overflow), CASE(division), CASE(exception),
                         CASE(plain_exception), CASE(reraised), CASE(in_thread), CASE(double_free), CASE(sleeps),
                         CASE(caught), CASE(own_handler), CASE(ignored_signal), CASE(spawns)});
}
