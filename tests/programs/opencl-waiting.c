// Work-items that wait for each other: for ever, or only for a while.
// reports: chain chain_of_volatiles --group-order=reverse
// reports: kept_lock --num-threads=1
// reports: crossed_locks group_waits behind_barrier host_never_writes other_queue
// silent: chain tickets lock lock_in_lockstep bounded slow_writer counts_tries host_writes
// silent: tickets lock --group-order=reverse
// silent: tickets --group-order=random:7
// silent: other_sub_group --sub-group-size=8
// build: -lOpenCL -pthread
#include <pthread.h>
#include <unistd.h>

#include "opencl.h"

static const char* source =
    "#define GET(p) atomic_load_explicit(p, memory_order_acquire, memory_scope_device)\n"
    "#define PUT(p, v) atomic_store_explicit(p, v, memory_order_release, memory_scope_device)\n"
    "#define LOCK(p) while (atomic_exchange_explicit(p, 1, memory_order_acquire, memory_scope_device)) {}\n"
    "kernel void chain(global atomic_int* done) {\n"
    "  size_t link = get_group_id(0);\n"
    "  if (get_local_id(0) > 0) return;\n"
    "  if (link > 0) while (!GET(&done[link - 1])) {}\n"
    "  PUT(&done[link], 1);\n"
    "}\n"
    "kernel void chain_of_volatiles(volatile global int* done) {\n"
    "  size_t link = get_group_id(0);\n"
    "  if (link > 0) while (!done[link - 1]) {}\n"
    "  atomic_xchg(&done[link], 1);\n"
    "}\n"
    "kernel void tickets(global atomic_int* done) {\n"
    "  if (get_local_id(0) > 0) return;\n"
    "  int link = 1 + atomic_fetch_add(&done[0], 1);\n"
    "  if (link > 1) while (!GET(&done[link - 1])) {}\n"
    "  PUT(&done[link], 1);\n"
    "}\n"
    "kernel void lock(global atomic_int* lock) {\n"
    "  LOCK(lock);\n"
    "  if (atomic_fetch_add(lock + 1, 1) != KEEPER) PUT(lock, 0);\n"
    "}\n"
    "kernel void lock_in_lockstep(global atomic_int* lock) {\n"
    "  for (bool done = false; !done;)\n"
    "    if (!atomic_exchange(lock, 1)) atomic_fetch_add(lock + 1, 1), PUT(lock, 0), done = true;\n"
    "}\n"
    "kernel void crossed_locks(global atomic_int* locks) {\n"
    "  size_t me = get_group_id(0);\n"
    "  LOCK(&locks[me]);\n"
    "  atomic_fetch_add(&locks[2], 1);\n"
    "  while (GET(&locks[2]) < 2) {}\n"
    "  if (me == 0) LOCK(&locks[1]);\n"
    "  if (me == 1) for (int free = 0; !atomic_compare_exchange_strong(&locks[0], &free, 1);) free = 0;\n"
    "}\n"
    "kernel void group_waits(global atomic_int* arrived) {\n"
    "  local int count;\n"
    "  if (get_local_id(0) == 0) atomic_fetch_add(arrived, 1);\n"
    "  do {\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    if (get_local_id(0) == 0) count = GET(arrived);\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "  } while (count <= get_num_groups(0));\n"
    "}\n"
    "kernel void behind_barrier(global int* out) {\n"
    "  local atomic_int go;\n"
    "  if (get_local_id(0) == 0) atomic_init(&go, 0);\n"
    "  barrier(CLK_LOCAL_MEM_FENCE);\n"
    "  int tries = 0;\n"
    "  if (get_local_id(0) == 40) while (!GET(&go)) tries++;\n"
    "  barrier(CLK_LOCAL_MEM_FENCE);\n"
    "  if (get_local_id(0) == 0) PUT(&go, 1);\n"
    "  out[get_local_id(0)] = tries;\n"
    "}\n"
    "kernel void other_sub_group(global atomic_int* flag) {\n"
    "  if (get_global_id(0) == 0) while (!GET(flag)) {}\n"
    "  if (get_global_id(0) == 8) PUT(flag, 1);\n"
    "}\n"
    "kernel void bounded(global atomic_int* flag) {\n"
    "  for (uint x = 1; x != 0 && !GET(flag);) x = (x * 5 + 1) % 65536;\n"
    "}\n"
    "kernel void counts_tries(global atomic_int* flag) {\n"
    "  while (!GET(flag)) if (atomic_fetch_add(flag + 1, get_local_size(0)) > 100000) PUT(flag, 1);\n"
    "}\n"
    "kernel void slow_writer(global atomic_int* flag) {\n"
    "  uint x = 1;\n"
    "  if (get_group_id(0) == 0) while (!GET(flag)) {}\n"
    "  else for (int i = 0; i < 200000; i++) x = x * 3 + GET(flag + 1);\n"
    "  PUT(flag, x | 1);\n"
    "}\n"
    "kernel void await(global atomic_int* flag) {\n"
    "  while (!atomic_load_explicit(flag, memory_order_acquire, memory_scope_all_svm_devices)) {}\n"
    "}\n";

enum { LINKS = 10000 };

static void launch(const char* name, const char* options, size_t groups, size_t items) {
  static int zeros[LINKS + 1];
  cl_mem memory = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof zeros, zeros, NULL);
  build(source, options, name);
  SET(kernel, 0, memory);
  run(groups * items, items);
  OK(clReleaseMemObject(memory));
}

static void* write_later(void* flag) {
  usleep(300000);
  __atomic_store_n((int*)flag, 1, __ATOMIC_RELEASE);
  return NULL;
}

static void await(const char* writer) {
  int* flag = clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS, sizeof(int), 0);
  int one = 1;
  pthread_t thread;
  *flag = 0;
  build(source, "-cl-std=CL2.0 -DKEEPER=-1", "await");
  OK(clSetKernelArgSVMPointer(kernel, 0, flag));
  if (!strcmp(writer, "thread")) pthread_create(&thread, NULL, write_later, flag);
  if (!strcmp(writer, "queue")) {
    cl_command_queue other = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
    OK(clEnqueueSVMMemFill(other, flag, &one, sizeof one, sizeof one, 0, NULL, NULL));
  }
  run(1, 1);
  if (!strcmp(writer, "thread")) pthread_join(thread, NULL);
  clSVMFree(context, flag);
}

int main(int argc, char** argv) {
  const char* usual = "-cl-std=CL2.0 -DKEEPER=-1";
  start();
  CASE("chain") launch("chain", usual, LINKS, 32);
  CASE("chain_of_volatiles") launch("chain_of_volatiles", usual, LINKS, 1);
  CASE("tickets") launch("tickets", usual, LINKS, 32);
  CASE("lock") launch("lock", usual, 200, 1);
  CASE("lock_in_lockstep") launch("lock_in_lockstep", usual, 2, 64);
  CASE("kept_lock") launch("lock", "-cl-std=CL2.0 -DKEEPER=0", 2, 1);
  CASE("crossed_locks") launch("crossed_locks", usual, 2, 1);
  CASE("group_waits") launch("group_waits", usual, 3, 64);
  CASE("behind_barrier") launch("behind_barrier", usual, 1, 64);
  CASE("other_sub_group") launch("other_sub_group", usual, 1, 16);
  CASE("bounded") launch("bounded", usual, 2, 1);
  CASE("counts_tries") launch("counts_tries", usual, 2, 1);
  CASE("slow_writer") launch("slow_writer", usual, 2, 1);
  CASE("host_writes") await("thread");
  CASE("host_never_writes") await("nobody");
  CASE("other_queue") await("queue");
  return stop();
}
