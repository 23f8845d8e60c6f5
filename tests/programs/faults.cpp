// Does what each argument says, in turn. The launcher's tests use it as a source of findings.
// reports: overrun leak
#include "gpu.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

void overrun(Gpu& gpu) {
  char* memory = gpu.shared(100);
  char value = 1; // </pre><script>document.title = "taken over"</script>
  zeCommandListAppendMemoryFill(gpu.list, memory + 90, &value, 1, 20, nullptr, 0, nullptr);
  gpu.wait();
  gpu.free(memory);
}

void race(Gpu& gpu) {
  char* memory = gpu.shared(100);
  gpu.fill(memory, 1, 100);
  memory[5] = 2;
  gpu.wait();
  gpu.free(memory);
}

void leak(Gpu& gpu) { gpu.shared(4000); }

void forks(Gpu&) {
  if (fork() == 0) abort();
  wait(nullptr);
}

void closes(Gpu&) { for (int descriptor = 0; descriptor < 1024; ++descriptor) close(descriptor); }
void hangs(Gpu&) { std::puts("ready"), std::fflush(stdout), sleep(100); }
void naps(Gpu&) { sleep(6); }
void killed(Gpu&) { raise(SIGKILL); }
void fails(Gpu&) { std::exit(3); }

int main(int, char** argv) {
  while (argv[1])
    run_case(argv++, {CASE(overrun), CASE(race), CASE(leak), CASE(forks), CASE(closes), CASE(hangs), CASE(naps),
                      CASE(killed), CASE(fails)});
}
