// Reports in the terms of OpenCL C: lines after `#line`, pixels, and its own barriers.
// silent: inside
// reports: moved_lines pixel no_barrier
// build: -lOpenCL
#include "opencl.h"

static const char* source =
    "#line 40 \"filters/fill.cl\"\n"
    "kernel void fill(global int4* out) {\n"
    "  out[get_global_id(0) + BUG] = 1;\n"
    "}\n"
    "#line 1 \"/nowhere/paint.cl\"\n"
    "kernel void paint(write_only image2d_t canvas) {\n"
    "  write_imagef(canvas, (int2)(get_global_id(0) + BUG, 2), 1.0f);\n"
    "}\n"
    "kernel void mirror(global int* out) {\n"
    "  local int tile[32];\n"
    "  int me = get_local_id(0);\n"
    "  tile[me] = me;\n"
    "  if (!BUG) barrier(CLK_LOCAL_MEM_FENCE);\n"
    "  out[me] = tile[31 - me];\n"
    "}\n";

static cl_mem image(void) {
  const cl_image_format grey = {CL_R, CL_FLOAT};
  const cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, 32, 4};
  return clCreateImage(context, CL_MEM_WRITE_ONLY, &grey, &shape, NULL, NULL);
}

static void launch(const char* name, const char* options, cl_mem memory) {
  build(source, options, name);
  SET(kernel, 0, memory);
  run(32, 32);
  OK(clReleaseMemObject(memory));
}

int main(int argc, char** argv) {
  start();
  CASE("inside") launch("paint", "-DBUG=0", image());
  CASE("moved_lines") launch("fill", "-DBUG=1", buffer(CL_MEM_READ_WRITE, 128));
  CASE("pixel") launch("paint", "-DBUG=1", image());
  CASE("no_barrier") launch("mirror", "-DBUG=1", buffer(CL_MEM_READ_WRITE, 32));
  return stop();
}
