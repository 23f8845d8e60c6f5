// A hash in OpenCL C that wraps in a signed type, and the same in an unsigned one.
// reports: signed
// silent: unsigned
// build: -lOpenCL
#include "opencl.h"

static const char* source =
    "kernel void count(global int* buckets, int first) {\n"
    "  KEY key = first + (int)get_global_id(0);\n"
    "  atomic_inc(&buckets[(key * 1103515245) & 15]);\n"
    "}\n";

int main(int argc, char** argv) {
  start();
  CASE("signed") build(source, "-DKEY=int", "count");
  CASE("unsigned") build(source, "-DKEY=uint", "count");
  cl_mem buckets = buffer(0, 16);
  int first = 0;
  SET(kernel, 0, buckets);
  SET(kernel, 1, first);
  run(64, 64);
  OK(clReleaseMemObject(buckets));
  return stop();
}
