// A kernel that writes past the end of its buffer, in processes that end early or lack what most have.
// reports: raw_exit quick_exit exec exec_list failed_exec child_exits other_thread_runs_it killed_child
// reports: no_descriptors ignores_children
// silent: waits_for_ever vfork_child
// build: -lOpenCL
#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "opencl.h"

static const char* source = "kernel void past(global int* out, int turns) { while (turns--) atomic_inc(out); out[get_global_id(0) + 1] = 1; }";
static cl_mem out;

static void submit(size_t items, int turns, cl_event gate) {
  if (!kernel) build(source, "", "past");
  SET(kernel, 0, out);
  SET(kernel, 1, turns);
  OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, gate != NULL, gate ? &gate : NULL, NULL));
  OK(clFlush(queue));
}

static void* finish(void* unused) { return clFinish(queue), NULL; }

static void forbid_descriptors(void) { EXPECT(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, 0}) == 0); }

int main(int argc, char** argv) {
  start();
  out = buffer(0, 16);
  setvbuf(stdout, NULL, _IONBF, 0);
  CASE("raw_exit") submit(16, 0, NULL), _exit(0);
  CASE("quick_exit") submit(16, 0, NULL), quick_exit(0);
  CASE("exec") submit(16, 0, NULL), execvp("echo", (char*[]){"echo", "replaced", NULL});
  CASE("exec_list") submit(16, 0, NULL), execlp("echo", "echo", "1", "2", "3", "4", "5", "6", "7", NULL);
  CASE("failed_exec") submit(16, 0, NULL), execl("/nowhere", "", NULL), perror("exec");
  CASE("child_exits") {
    if (fork() == 0) submit(16, 0, NULL), exit(0);
    wait(NULL);
  }
  CASE("other_thread_runs_it") {
    pthread_t thread;
    submit(16, 1 << 18, NULL);
    pthread_create(&thread, NULL, finish, NULL);
    usleep(10000), _exit(0);
  }
  CASE("killed_child") {
    if (fork() == 0) submit(16, 0, NULL), raise(SIGKILL);
    wait(NULL);
  }
  CASE("no_descriptors") submit(8, 0, NULL), forbid_descriptors(), submit(16, 0, NULL);
  CASE("no_descriptors_to_build") forbid_descriptors(), submit(16, 0, NULL);
  CASE("ignores_children") signal(SIGCHLD, SIG_IGN), submit(16, 0, NULL);
  CASE("waits_for_ever") submit(16, 0, clCreateUserEvent(context, NULL)), puts("ok"), _exit(0);
  CASE("vfork_child") {
    submit(8, 0, NULL);
    if (vfork() == 0) _exit(0);
  }
  OK(clFinish(queue) | clReleaseMemObject(out));
  return stop();
}
