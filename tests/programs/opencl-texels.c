// Unwritten channels of images, and images that are taken for another type.
// reports: used_alpha used_bytes computed_texel as_integers as_signed
// silent: copied copied_halves unused_alpha unused_bytes lacked_channels
// build: -lOpenCL
#include "opencl.h"

static const char* source =
    "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n"
    "#define AT (int2)(get_global_id(0), 0)\n"
    "#define KERNEL(name) kernel void name(read_only image2d_t from, write_only image2d_t to)\n"
    "KERNEL(copy) { write_imagef(to, AT, read_imagef(from, AT)); }\n"
    "KERNEL(copy_halves) { write_imageh(to, AT, read_imageh(from, AT)); }\n"
    "KERNEL(scale) { write_imagef(to, AT, 2 * read_imagef(from, AT)); }\n"
    "KERNEL(set_red) { float4 colour; colour.x = 0.5f; write_imagef(to, AT, colour); }\n"
    "KERNEL(use_red) { write_imagef(to, AT, (float4)(read_imagef(from, AT).x + 1)); }\n"
    "KERNEL(use_alpha) { write_imagef(to, AT, (float4)(read_imagef(from, AT).w + 1)); }\n"
    "KERNEL(write_unsigned) { write_imageui(to, AT, (uint4)(1)); }\n"
    "KERNEL(read_signed) { write_imageui(to, AT, as_uint4(read_imagei(from, AT) & 0)); }\n";

static cl_mem images[3];
static int current;

// Each kernel reads what the last one has written.
static void launch(const char* name) {
  if (kernel) OK(clReleaseKernel(kernel)), OK(clReleaseProgram(program));
  build(source, "-w", name);
  SET(kernel, 0, images[current]);
  current = (current + 1) % 3;
  SET(kernel, 1, images[current]);
  run(8, 8);
}

static void chain(cl_channel_order order, cl_channel_type type, const char* first, const char* second) {
  cl_image_format format = {order, type};
  cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, 8, 1};
  for (int i = 0; i < 3; i++) EXPECT(images[i] = clCreateImage(context, 0, &format, &shape, NULL, NULL));
  launch(first);
  if (second) launch("copy"), launch(second);
  for (int i = 0; i < 3; i++) OK(clReleaseMemObject(images[i]));
}

int main(int argc, char** argv) {
  start();
  CASE("copied") chain(CL_RGBA, CL_FLOAT, "copy", "copy");
  CASE("copied_halves") chain(CL_RGBA, CL_HALF_FLOAT, "copy_halves", NULL);
  CASE("unused_alpha") chain(CL_RGBA, CL_FLOAT, "set_red", "use_red");
  CASE("used_alpha") chain(CL_RGBA, CL_FLOAT, "set_red", "use_alpha");
  CASE("unused_bytes") chain(CL_BGRA, CL_UNORM_INT8, "set_red", "use_red");
  CASE("used_bytes") chain(CL_BGRA, CL_UNORM_INT8, "set_red", "use_alpha");
  CASE("lacked_channels") chain(CL_R, CL_HALF_FLOAT, "set_red", "use_alpha");
  CASE("computed_texel") chain(CL_RG, CL_FLOAT, "scale", NULL);
  CASE("as_integers") chain(CL_R, CL_UNORM_INT8, "write_unsigned", NULL);
  CASE("as_signed") chain(CL_R, CL_UNSIGNED_INT8, "read_signed", NULL);
  return stop();
}
