// Each number is how many work-items run its line, and after a bar, the arms of its branches.
// silent:
// build: -lOpenCL
#include "opencl.h"

static const char* source =
    "int halved(int value) {                        // 8\n"
    "  return value / 2;                            // 8\n"
    "}\n"
    "kernel void used(global int* out, int n) {     // 32\n"
    "  int i = get_global_id(0);                    // 32\n"
    "  if (i % n == 0) {                            // 32 | 8 24\n"
    "    out[i] = halved(i);                        // 8\n"
    "  } else if (i > 100) {                        // 24 | 0 24\n"
    "    out[i] = 5;                                // 0\n"
    "  }\n"
    "  for (int k = 30; k < i; k++)                 // 32 | 1 32\n"
    "    out[i] += k;                               // 1\n"
    "}\n"
    "kernel void unused(global int* out, int n) {   // 0\n"
    "  out[0] = n;                                  // 0\n"
    "}\n";

int main(void) { return run_on_zeros(source, "used", 32); }
