// The host works right beside pending commands, in every way that protected pages could upset.
// reports: wide_read straddles system_call whole_page edge on_stack freed_target
// silent: steps bulk threads io own_signals chained_copies constant_source
#include "gpu.h"

#include <signal.h>
#include <sys/time.h>
#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <thread>
#include <vector>

constexpr size_t half = 1 << 20;

// Shared memory whose second half a pending fill is going to write.
struct Split {
  Gpu& gpu;
  char* memory;
  Split(Gpu& gpu) : gpu(gpu), memory(gpu.shared(2 * half)) { gpu.fill(memory + half, 7, half); }
  ~Split() {
    gpu.wait();
    EXPECT(std::count(memory + half, memory + 2 * half, 7) == half);
    gpu.free(memory);
  }
};

void wide_read(Gpu& gpu) {
  Split split(gpu);
  volatile double value = *reinterpret_cast<double*>(split.memory + half + 8);
}

void straddles(Gpu& gpu) {
  Split split(gpu);
  volatile int value = *reinterpret_cast<int*>(split.memory + half - 3);
}

void system_call(Gpu& gpu) {
  Split split(gpu);
  int ends[2];
  EXPECT(pipe(ends) == 0 && write(ends[1], split.memory + half, 100) == 100);
}

void steps(Gpu& gpu) {
  Split split(gpu);
  errno = EDOM;
  for (size_t i = half - 100; i < half; ++i) split.memory[i] = 1, split.memory[i] += 2;
  EXPECT(errno == EDOM && std::count(split.memory + half - 100, split.memory + half, 3) == 100);
}

void bulk(Gpu& gpu) {
  Split split(gpu);
  char *to = split.memory, *from = to;
  size_t count = half / 2;
  asm volatile("rep stosb" : "+D"(to), "+c"(count) : "a"(5) : "memory");
  count = half / 16;
  asm volatile("rep movsq" : "+D"(to), "+S"(from), "+c"(count) : : "memory");
  EXPECT(to == split.memory + half && count == 0 && split.memory[0] == 5 && split.memory[half - 1] == 5);
}

void threads(Gpu& gpu) {
  Split split(gpu);
  std::vector<std::thread> all;
  for (int t = 0; t < 4; ++t)
    all.emplace_back([&, t] {
      sigset_t everything;
      sigfillset(&everything);
      pthread_sigmask(SIG_BLOCK, &everything, nullptr);
      for (int i = 1; i <= 200; ++i) split.memory[half - 4 * i + t] = t;
    });
  for (auto& thread : all) thread.join();
  for (int i = 1; i <= 800; ++i) EXPECT(split.memory[half - i] == (half - i) % 4);
}

void io(Gpu& gpu) {
  Split split(gpu);
  FILE* file = tmpfile();
  std::vector<char> ones(half, 1);
  EXPECT(fwrite(ones.data(), 1, half, file) == half);
  rewind(file);
  EXPECT(fread(split.memory, 1, half, file) == half);
  iovec parts[] = {{split.memory, 10}, {split.memory + half - 10, 10}};
  EXPECT(writev(fileno(file), parts, 2) == 20 && pread(fileno(file), split.memory + half - 5, 5, half + 15) == 5);
  EXPECT(split.memory[half - 1] == 1 && readv(fileno(file), nullptr, 1) == -1 && errno == EFAULT);
}

volatile int ticks;

void own_signals(Gpu& gpu) {
  static char tiny[32768];
  stack_t stack{tiny, 0, sizeof tiny};
  sigaltstack(&stack, nullptr);
  signal(SIGSEGV, [](int) { _exit(8); });
  signal(SIGALRM, [](int) { ticks = ticks + 1; });
  itimerval often{{0, 500}, {0, 500}}, never{};
  Split split(gpu);
  setitimer(ITIMER_REAL, &often, nullptr);
  while (ticks < 50) split.memory[half - 1] = 1;
  setitimer(ITIMER_REAL, &never, nullptr);
}

// Shared memory that holds fives, for copies to and from ordinary memory.
struct Fives {
  Gpu& gpu;
  char* memory;
  Fives(Gpu& gpu) : gpu(gpu), memory(gpu.shared(half)) { std::memset(memory, 5, half); }
  ~Fives() { gpu.wait(), gpu.free(memory); }
};

void whole_page(Gpu& gpu) {
  std::vector<char> result(half);
  Fives fives(gpu);
  gpu.copy(result.data(), fives.memory, half);
  volatile char early = result[half / 2];
}

void edge(Gpu& gpu) {
  std::vector<char> input(100);
  Fives fives(gpu);
  gpu.copy(fives.memory, input.data(), 100);
  input[40] = 1;
}

void on_stack(Gpu& gpu) {
  char result[20000];
  Fives fives(gpu);
  gpu.copy(result, fives.memory, sizeof result);
  volatile char early = result[10000];
}

void freed_target(Gpu& gpu) {
  Fives fives(gpu);
  char* result = new char[1000];
  delete[] result;
  gpu.copy(result, fives.memory, 1000);
}

void chained_copies(Gpu& gpu) {
  std::vector<char> between(30000);
  Fives fives(gpu);
  gpu.copy(between.data(), fives.memory, 30000);
  zeCommandListAppendBarrier(gpu.list, nullptr, 0, nullptr);
  gpu.copy(fives.memory + 30000, between.data() + 10, 20000);
  gpu.wait();
  EXPECT(std::count(between.begin(), between.end(), 5) == 30000);
}

void constant_source(Gpu& gpu) {
  static const char table[20000] = {1};
  Fives fives(gpu);
  gpu.copy(fives.memory, table, sizeof table);
  EXPECT(std::count(table, table + sizeof table, 0) == 19999);
}

int main(int, char** argv) {
  return run_case(argv, {CASE(wide_read), CASE(straddles), CASE(system_call), CASE(steps), CASE(bulk), CASE(threads),
                         CASE(io), CASE(own_signals), CASE(whole_page), CASE(edge), CASE(on_stack), CASE(freed_target),
                         CASE(chained_copies), CASE(constant_source)});
}
