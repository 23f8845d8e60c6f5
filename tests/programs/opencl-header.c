// Builds one source with the options in the argument, and prints the N that its header defines.
// build: -lOpenCL
#include "opencl.h"

int main(int argc, char** argv) {
  int n;
  start();
  build("#include \"n.h\"\nkernel void k(global int* out) { *out = N; }", argv[1], "k");
  cl_mem out = buffer(0, 1);
  SET(kernel, 0, out);
  run(1, 1);
  OK(clEnqueueReadBuffer(queue, out, CL_TRUE, 0, sizeof n, &n, 0, NULL, NULL) | clReleaseMemObject(out));
  printf("%d ", n);
  return stop();
}
