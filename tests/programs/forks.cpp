// Forks at any time. Neither side may harm the other's memory, and no child may hang.
// reports: stranded_child
// silent: child_frees parent_frees child_allocates child_beside_pending storm
#include "gpu.h"

#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cstring>
#include <thread>
#include <vector>

constexpr size_t size = 1 << 18;

template <class Work> pid_t start_child(Work work) {
  pid_t child = fork();
  if (child == 0) alarm(30), work(), exit(0);
  return child;
}

void expect_success(pid_t child) {
  int status;
  EXPECT(waitpid(child, &status, 0) == child && status == 0);
}

char* sevens(Gpu& gpu) { return static_cast<char*>(memset(gpu.shared(size), 7, size)); }

void child_frees(Gpu& gpu) {
  char* memory = sevens(gpu);
  expect_success(start_child([&] { gpu.free(memory); }));
  EXPECT(memory[5000] == 7);
  gpu.free(memory);
}

void parent_frees(Gpu& gpu) {
  char *memory = sevens(gpu), token;
  int ends[2];
  EXPECT(pipe(ends) == 0);
  pid_t child = start_child([&] { EXPECT(read(ends[0], &token, 1) == 1 && memory[5000] == 7); });
  gpu.free(memory);
  EXPECT(write(ends[1], "", 1) == 1);
  expect_success(child);
}

void child_allocates(Gpu& gpu) {
  gpu.free(sevens(gpu));
  char* memory = nullptr;
  int ends[2];
  EXPECT(pipe(ends) == 0);
  pid_t child = start_child([&] {
    char token;
    EXPECT(read(ends[0], &token, 1) == 1);
    memory = gpu.shared(size);
    gpu.fill(memory, 9, size), gpu.wait();
    EXPECT(memory[5000] == 9);
  });
  memory = sevens(gpu);
  EXPECT(write(ends[1], "", 1) == 1);
  expect_success(child);
  EXPECT(memory[5000] == 7);
  gpu.free(memory);
}

// The parent's commands neither run in the child nor guard its memory there.
void child_beside_pending(Gpu& gpu) {
  char* memory = sevens(gpu);
  std::vector<char> target(size);
  gpu.copy(target.data(), memory, size);
  expect_success(start_child([&] {
    target[size / 2] = 1;
    gpu.wait();
    EXPECT(target[size / 2] == 1 && target[0] == 0);
  }));
  gpu.wait();
  EXPECT(target[size / 2] == 7);
  gpu.free(memory);
}

// One thread keeps the driver busy, while others fork children that use its memory and release what they have.
void storm(Gpu& gpu) {
  char* memory = sevens(gpu);
  std::vector<char> target(size);
  std::atomic<int> forking = 2;
  auto forks = [&] {
    for (int round = 0; round < 40; round++) {
      expect_success(start_child([&] {
        memset(target.data(), memory[size / 2], size);
        delete[] new char[1000];
        gpu.free(memory);
      }));
    }
    forking--;
  };
  std::thread first(forks), second(forks);
  while (forking) {
    char* other = gpu.shared(size);
    gpu.fill(other, 1, size), gpu.wait(), gpu.free(other);
    gpu.copy(target.data(), memory, size), gpu.wait();
    EXPECT(target[size / 2] == 7);
  }
  first.join(), second.join();
  gpu.free(memory);
}

void stranded_child(Gpu& gpu) {
  std::thread waiter([&] { zeEventHostSynchronize(gpu.done, 60'000'000'000); });
  usleep(500'000);
  expect_success(start_child([&] { EXPECT(zeCommandListAppendBarrier(gpu.list, nullptr, 0, nullptr) != ZE_RESULT_SUCCESS); }));
  ZE(zeEventHostSignal(gpu.done));
  waiter.join();
}

int main(int, char** argv) {
  return run_case(argv, {CASE(child_frees), CASE(parent_frees), CASE(child_allocates), CASE(child_beside_pending),
                         CASE(storm), CASE(stranded_child)});
}
