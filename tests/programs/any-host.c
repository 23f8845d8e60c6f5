// Prints the C library's version and a digest of many results of math functions, and writes past a buffer's end.
// build: -lOpenCL
#include <gnu/libc-version.h>

#include "opencl.h"

static const char* source =
    "#include <stdint.h>\n"
    "#define ALL(F) F(acos(x)) F(acosh(1 + y)) F(asinpi(x)) F(atan2(x, y)) F(cbrt(y)) F(cos(y)) F(cosh(y)) F(erf(x)) \\\n"
    "  F(erfc(y)) F(exp(y)) F(exp10(x)) F(expm1(x)) F(hypot(x, y)) F(lgamma(y)) F(log(y)) F(log1p(y)) F(pow(y, x)) \\\n"
    "  F(rootn(y, 5)) F(sin(y * y * y * y * y)) F(sinpi(y)) F(tan(y)) F(tanh(x)) F(tgamma(y))\n"
    "#define FLOAT(result) digest = digest * 31 + as_uint(result);\n"
    "#define DOUBLE(result) digest = digest * 31 + as_ulong(result);\n"
    "kernel void digest(global int* out) {\n"
    "  uint64_t digest = 0;\n"
    "  for (int step = get_global_id(0); step < 4096; step += 64) {\n"
    "    { float x = (step - 2048) * 0x1p-11f, y = (step + 1) * 0x1p-7f; ALL(FLOAT) }\n"
    "    { double x = (step - 2048) * 0x1p-11, y = (step + 1) * 0x1p-7; ALL(DOUBLE) }\n"
    "    ushort narrow; vstore_half(step * 0.1, 0, (half*)&narrow); digest += narrow;\n"
    "  }\n"
    "  out[get_global_id(0) + 1] = digest ^ digest >> 32;\n"
    "}\n";

int main(void) {
  int digests[64];
  puts(gnu_get_libc_version());
  start();
  build(source, "", "digest");
  cl_mem out = buffer(0, 64);
  SET(kernel, 0, out);
  run(64, 64);
  OK(clEnqueueReadBuffer(queue, out, CL_TRUE, 0, sizeof digests, digests, 0, NULL, NULL));
  for (int item = 1; item < 64; item++) printf("%08x\n", digests[item]);
  OK(clReleaseMemObject(out));
  return stop();
}
