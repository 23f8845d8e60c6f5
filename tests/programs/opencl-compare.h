// Runs kernels that compare built-in functions with plain loops.
#include "opencl.h"

// A kernel has 16 KiB of noise in `in`, and as much room in `out`.
static const char* prologue =
    "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
    "#define KERNEL(name, lanes) __attribute__((intel_reqd_sub_group_size(lanes))) "
    "kernel void name(global int* tally, global uchar* in, global uchar* out)\n"
    "#define SAME(a, b) ((a) == (b) ? atomic_inc(tally) : atomic_max(tally + 1, __LINE__))\n"
    "#define LANE get_sub_group_local_id()\n"
    "#define EACH(i, count) for (int i = 0; i < (count); i++)\n";

enum { NOISE_BYTES = 1 << 14 };
static unsigned char noise[NOISE_BYTES];

static void prepare(const char* source, const char* options, const char* name, cl_mem memory[3]) {
  static char whole[1 << 16];
  snprintf(whole, sizeof whole, "%s%s", prologue, source);
  unsigned state = 1;
  for (int i = 0; i < NOISE_BYTES; i++) noise[i] = (state = state * 1664525 + 1013904223) >> 24;
  build(whole, options, name);
  memory[0] = buffer(0, 2);
  for (int i = 1; i < 3; i++) memory[i] = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, NOISE_BYTES, noise, NULL);
  for (int i = 0; i < 3; i++) SET(kernel, i, memory[i]);
}

// Runs one work-group, and gives the number of comparisons, all of which have to hold.
static int conclude(cl_mem memory[3], size_t items) {
  int tally[2];
  run(items, items);
  OK(clEnqueueReadBuffer(queue, memory[0], CL_TRUE, 0, sizeof tally, tally, 0, NULL, NULL));
  if (tally[1]) printf("line %d of the kernels differs\n", tally[1]), exit(2);
  for (int i = 0; i < 3; i++) OK(clReleaseMemObject(memory[i]));
  return tally[0];
}

static int compare(const char* source, const char* options, const char* name, size_t items) {
  cl_mem memory[3];
  prepare(source, options, name, memory);
  return conclude(memory, items);
}
