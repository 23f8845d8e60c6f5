// Faults in kernels of OpenCL C, each beside the same kernel used rightly.
// reports: past_end read_only write_only sub_buffer mapped unwritten race copy_unequal copy_race image_outside
// silent: in_bounds access_flags sub_buffer_inside sub_buffers_swapped unmapped written barrier copy image_inside
// build: -lOpenCL
#include "opencl.h"

static const char* source =
    "kernel void shift(global int* out, global const int* in, int by) {\n"
    "  size_t i = get_global_id(0);\n"
    "  out[i + by] = in[i];\n"
    "}\n"
    "kernel void choose(global int* out, global const int* in, int is_wrong) {\n"
    "  int limit;\n"
    "  if (!is_wrong) limit = 4;\n"
    "  if (in[0] < limit) out[get_global_id(0)] = 1;\n"
    "}\n"
    "kernel void reverse(global int* out, global const int* in, int is_wrong) {\n"
    "  local int tile[64];\n"
    "  tile[get_local_id(0)] = in[get_global_id(0)];\n"
    "  if (!is_wrong) barrier(CLK_LOCAL_MEM_FENCE);\n"
    "  out[get_global_id(0)] = tile[63 - get_local_id(0)];\n"
    "}\n"
    "kernel void stage(global int* out, global const int* in, int fault) {\n"
    "  local int tile[64];\n"
    "  int i = get_local_id(0);\n"
    "  if (fault == 2) tile[i] = 0;\n"
    "  event_t copied = async_work_group_copy(tile, in, fault == 1 && i == 5 ? 8 : 64, 0);\n"
    "  wait_group_events(1, &copied);\n"
    "  out[i] = tile[i];\n"
    "}\n"
    "kernel void paint(write_only image2d_t picture, global const int* in, int by) {\n"
    "  write_imagei(picture, (int2)(get_global_id(0) + by, 0), in[0]);\n"
    "}\n"
    "kernel void either(global int* out, global int* in, int unused) {\n"
    "  (get_global_id(0) % 2 ? out : in)[get_global_id(0)] = 1;\n"
    "}\n";

static void launch(const char* name, cl_mem out, cl_mem in, int number) {
  build(source, NULL, name);
  SET(kernel, 0, out);
  SET(kernel, 1, in);
  SET(kernel, 2, number);
  run(64, 64);
  OK(clReleaseMemObject(out));
  OK(clReleaseMemObject(in));
}

static cl_mem middle(void) {
  cl_mem whole = buffer(0, 256);
  cl_buffer_region region = {128, 64 * sizeof(int)};
  cl_mem part = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region, NULL);
  OK(clReleaseMemObject(whole));
  return part;
}

static cl_mem mapped(int stays) {
  cl_mem memory = buffer(0, 64);
  int* host = clEnqueueMapBuffer(queue, memory, CL_TRUE, CL_MAP_WRITE, 0, 64, 0, NULL, NULL, NULL);
  host[0] = 1;
  if (!stays) OK(clEnqueueUnmapMemObject(queue, memory, host, 0, NULL, NULL));
  return memory;
}

static cl_mem picture(void) {
  cl_image_format format = {CL_R, CL_SIGNED_INT32};
  cl_image_desc desc = {CL_MEM_OBJECT_IMAGE2D, 64, 2};
  return clCreateImage(context, CL_MEM_WRITE_ONLY, &format, &desc, NULL, NULL);
}

int main(int argc, char** argv) {
  start();
  CASE("past_end") launch("shift", buffer(0, 64), buffer(0, 64), 1);
  CASE("in_bounds") launch("shift", buffer(0, 65), buffer(0, 64), 1);
  CASE("read_only") launch("shift", buffer(CL_MEM_READ_ONLY, 64), buffer(0, 64), 0);
  CASE("write_only") launch("shift", buffer(0, 64), buffer(CL_MEM_WRITE_ONLY, 64), 0);
  CASE("access_flags") launch("shift", buffer(CL_MEM_WRITE_ONLY, 64), buffer(CL_MEM_READ_ONLY, 64), 0);
  CASE("sub_buffer") launch("shift", middle(), buffer(0, 64), 1);
  CASE("sub_buffer_inside") launch("shift", middle(), buffer(0, 64), 0);
  CASE("sub_buffers_swapped") {
    cl_mem whole = buffer(0, 128), halves[2];
    cl_buffer_region regions[] = {{0, 256}, {256, 256}};
    for (int i = 0; i < 2; i++) halves[i] = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &regions[i], NULL);
    launch("either", halves[0], halves[1], 0);
    OK(clReleaseMemObject(whole));
  }
  CASE("mapped") launch("shift", buffer(0, 64), mapped(1), 0);
  CASE("unmapped") launch("shift", buffer(0, 64), mapped(0), 0);
  CASE("unwritten") launch("choose", buffer(0, 64), buffer(0, 64), 1);
  CASE("written") launch("choose", buffer(0, 64), buffer(0, 64), 0);
  CASE("race") launch("reverse", buffer(0, 64), buffer(0, 64), 1);
  CASE("barrier") launch("reverse", buffer(0, 64), buffer(0, 64), 0);
  CASE("copy_unequal") launch("stage", buffer(0, 64), buffer(0, 64), 1);
  CASE("copy_race") launch("stage", buffer(0, 64), buffer(0, 64), 2);
  CASE("copy") launch("stage", buffer(0, 64), buffer(0, 64), 0);
  CASE("image_outside") launch("paint", picture(), buffer(0, 64), 1);
  CASE("image_inside") launch("paint", picture(), buffer(0, 64), 0);
  return stop();
}
