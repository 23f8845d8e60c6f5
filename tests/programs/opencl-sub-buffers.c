// Accesses that leave a sub-buffer for the rest of its buffer, by each way that a kernel has to memory.
// reports: before chosen atomic wide beyond_buffer
// silent: inside beside_its_buffer
// silent: unchecked --checks=races
// build: -lOpenCL
#include "opencl.h"

static const char* source =
    "kernel void load(global int* part, global int* other, int by) {\n"
    "  int i = get_global_id(0);\n"
    "  other[i] = part[i + by];\n"
    "}\n"
    "kernel void store(global int* part, global int* other, int by) {\n"
    "  int i = get_global_id(0);\n"
    "  (i % 2 ? part : other)[i + i % 2 * by] = 0;\n"
    "}\n"
    "kernel void count(global int* part, global int* other, int by) {\n"
    "  atomic_inc(part + get_global_id(0) + by);\n"
    "}\n"
    "kernel void wide(global int2* part, global int* other, int by) {\n"
    "  if (get_global_id(0) == 0) part[by] = 0;\n"
    "}\n";

enum { WHOLE = 256, FIRST = 32 };
static cl_mem whole;

// The whole buffer holds ones. Returns how many of those outside the sub-buffer have changed.
static int launch(const char* name, int length, cl_mem other, int by) {
  int values[WHOLE], one = 1, changed = 0;
  cl_buffer_region region = {FIRST * sizeof(int), length * sizeof(int)};
  cl_mem part = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, NULL);
  OK(clEnqueueFillBuffer(queue, whole, &one, sizeof one, 0, sizeof values, 0, NULL, NULL));
  build(source, NULL, name);
  SET(kernel, 0, part);
  SET(kernel, 1, other);
  SET(kernel, 2, by);
  run(32, 32);
  OK(clEnqueueReadBuffer(queue, whole, CL_TRUE, 0, sizeof values, values, 0, NULL, NULL));
  for (int i = 0; i < WHOLE; i++) changed += (i < FIRST || i >= FIRST + length) && values[i] != 1;
  OK(clReleaseMemObject(part));
  return changed;
}

int main(int argc, char** argv) {
  start();
  whole = buffer(0, WHOLE);
  cl_mem other = buffer(0, 32);
  CASE("before") launch("load", 32, other, -2);
  CASE("chosen") EXPECT(launch("store", 32, other, 1) == 0);
  CASE("atomic") EXPECT(launch("count", 32, other, 1) == 0);
  CASE("wide") EXPECT(launch("wide", 33, other, 16) == 0);
  CASE("beyond_buffer") launch("wide", 32, other, (WHOLE - FIRST) / 2);
  CASE("inside") EXPECT(launch("count", 33, other, 1) == 0);
  CASE("beside_its_buffer") launch("load", 32, whole, 0);
  CASE("unchecked") EXPECT(launch("count", 32, other, 1) == 1);
  OK(clReleaseMemObject(other));
  OK(clReleaseMemObject(whole));
  return stop();
}
