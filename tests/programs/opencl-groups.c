// Work-groups that are cut short, the events of asynchronous copies, and arrays within structs.
// reports: short_race short_forbidden short_too_old wait_unequal wait_null unwaited member member_rows member_far
// silent: short_ids short_flat short_sums waited member_inside member_idioms
// silent: short_ids short_sums --lanes=1
// build: -lOpenCL
#include "opencl.h"

static const char* source =
    "kernel void ids(global int* out, int unused) {\n"
    "  local int tile[64];\n"
    "  int items = get_local_size(0) * get_local_size(1), i = get_local_linear_id();\n"
    "  tile[i] = i;\n"
    "  barrier(CLK_LOCAL_MEM_FENCE);\n"
    "  out[get_global_linear_id()] = tile[items - 1 - i] + 100 * get_enqueued_local_size(1) + 1000 * get_num_groups(0);\n"
    "}\n"
    "kernel void flat(global int* out, int unused) { out[get_global_linear_id()] += get_global_size(0); }\n"
    "kernel void sums(global int* out, int races) {\n"
    "  out[get_global_id(0)] = work_group_reduce_add(1) + 100 * sub_group_reduce_add(1) +\n"
    "                          10000 * get_num_sub_groups() + 100000 * get_enqueued_num_sub_groups();\n"
    "  if (races && get_local_id(0) == 2) out[100] = get_group_id(0);\n"
    "}\n"
    "kernel void copies(global int* out, int fault) {\n"
    "  local int tile[4];\n"
    "  event_t none = 0, events[2] = {none, none};\n"
    "  for (int k = 0; k < 2; k++) events[0] = async_work_group_copy(tile + k, out + k, 1, events[0]);\n"
    "  if (fault != 2) events[1] = async_work_group_copy(tile + 2, out + 2, 2, 0);\n"
    "  if (fault == 1) wait_group_events(1, events + get_local_id(0) % 2);\n"
    "  wait_group_events(fault == 3 ? 1 : 2, events);\n"
    "}\n"
    "struct record { int keys[4]; int rows[2][3]; int count; int open[1]; };\n"
    "kernel void keys(global struct record* all, int by) { all->keys[get_global_id(0) + by] = 1; }\n"
    "kernel void rows(global int* out, int by) {\n"
    "  struct record own = {{0}};\n"
    "  out[get_global_id(0)] = own.rows[by][0];\n"
    "}\n"
    "kernel void idioms(global struct record* all, int five) {\n"
    "  global int* end = &all->keys[five - 1];\n"
    "  all->open[five] = all->rows[0][five] + end[-1] + (&all->keys[0])[five] + ((global char*)all->keys)[5 * five];\n"
    "}\n";

static int got[1024];

static cl_int launch(const char* name, const char* options, int number, size_t x, size_t y, size_t width, size_t height) {
  size_t global[] = {x, y}, local[] = {width, height};
  cl_mem out = buffer(0, 1024);
  build(source, options ? options : "-cl-std=CL2.0", name);
  SET(kernel, 0, out);
  SET(kernel, 1, number);
  cl_int code = clEnqueueNDRangeKernel(queue, kernel, 2, NULL, global, local, 0, NULL, NULL);
  OK(clEnqueueReadBuffer(queue, out, CL_TRUE, 0, sizeof got, got, 0, NULL, NULL));
  OK(clReleaseMemObject(out));
  return code;
}

int main(int argc, char** argv) {
  start();
  CASE("short_ids") {
    OK(launch("ids", NULL, 0, 35, 7, 16, 4));
    for (int y = 0; y < 7; y++)
      for (int x = 0; x < 35; x++) {
        int width = x < 32 ? 16 : 3, height = y < 4 ? 4 : 3;
        EXPECT(got[35 * y + x] == width * height - 1 - (y % 4 * width + x % 16) + 3400);
      }
  }
  CASE("short_flat") {
    OK(launch("flat", "-cl-std=CL3.0", 0, 35, 7, 16, 4));
    for (int i = 0; i < 1024; i++) EXPECT(got[i] == (i < 35 * 7 ? 35 : 0));
  }
  CASE("short_sums") {
    OK(launch("sums", NULL, 0, 67, 1, 48, 1));
    for (int i = 0; i < 67; i++) EXPECT(got[i] == (i < 48 ? 331648 : i < 64 ? 321619 : 320319));
  }
  CASE("short_race") launch("sums", NULL, 1, 67, 1, 48, 1);
  CASE("short_forbidden")
  EXPECT(launch("flat", "-cl-std=CL2.0 -cl-uniform-work-group-size", 0, 35, 1, 16, 1) == CL_INVALID_WORK_GROUP_SIZE);
  CASE("short_too_old") {
    source = "kernel void old(global int* out, int unused) {}";
    EXPECT(launch("old", "", 0, 35, 1, 16, 1) == CL_INVALID_WORK_GROUP_SIZE);
  }
  CASE("waited") launch("copies", NULL, 0, 4, 1, 4, 1);
  CASE("wait_unequal") launch("copies", NULL, 1, 4, 1, 4, 1);
  CASE("wait_null") launch("copies", NULL, 2, 4, 1, 4, 1);
  CASE("unwaited") launch("copies", NULL, 3, 4, 1, 4, 1);
  CASE("member_inside") launch("keys", NULL, 0, 4, 1, 4, 1);
  CASE("member") launch("keys", NULL, 1, 4, 1, 4, 1);
  CASE("member_far") launch("keys", NULL, 1024, 4, 1, 4, 1);
  CASE("member_rows") launch("rows", NULL, 2, 4, 1, 4, 1);
  CASE("member_idioms") launch("idioms", NULL, 5, 1, 1, 1, 1);
  return stop();
}
