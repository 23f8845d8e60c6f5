// Races and barriers that depend on what is known only when a kernel runs, or on how a GPU runs it.
// reports: narrow_ring shifted_ring narrow_counter other_iteration other_call
// reports: wrong_flags wrong_fence relaxed_order narrow_scope
// reports: neighbour_group --group-order=reverse
// reports: assumes_16 --sub-group-size=8
// silent: wide_ring same_iteration same_call right_flags right_fence strong_order assumes_16
// silent: starts_backward right_flags --group-order=reverse
// silent: starts_shuffled right_flags --group-order=random:1
// silent: sizes_of_32 --sub-group-size=32
// build: -lOpenCL
#include "opencl.h"

static const char* source =
    "#define ME get_local_id(0)\n"
    "kernel void ring(global uint* data, uint given) {\n"
    "  global uint* slots = data + 1;\n"
    "  uint turn = 0;\n"
    "  for (COUNTER i = get_global_id(0); i < given; i += get_global_size(0)) {\n"
    "    slots[INDEX] = get_global_id(0);\n"
    "    if (STOP) break;\n"
    "  }\n"
    "}\n"
    "kernel void iteration(global uint* data, uint given) {\n"
    "  for (uint round = 0; round < 6; round++)\n"
    "    if (round % 2 == (ME / 32 & given)) barrier(CLK_LOCAL_MEM_FENCE);\n"
    "}\n"
    "uint descend(uint depth) {\n"
    "  if (depth > 0) return descend(depth - 1) * 3 + depth;\n"
    "  barrier(CLK_LOCAL_MEM_FENCE);\n"
    "  return 1;\n"
    "}\n"
    "kernel void call(global uint* data, uint given) { data[ME] = descend(2 + (ME / 32 & given)); }\n"
    "kernel void mirror(global uint* data, uint given) {\n"
    "  local uint row[64];\n"
    "  row[ME] = ME + get_group_id(0);\n"
    "  barrier(given);\n"
    "  data[get_global_id(0)] = row[(63 - ME + get_group_id(0)) % 64];\n"
    "}\n"
    "kernel void publish(global uint* data, uint given) {\n"
    "  global atomic_uint* flag = (global atomic_uint*)data;\n"
    "  bool strong = given & 1;\n"
    "  memory_scope scope = given & 2 ? memory_scope_device : memory_scope_work_group;\n"
    "  if (get_group_id(0) == 0) {\n"
    "    data[1] = 7;\n"
    "    atomic_store_explicit(flag, 1, strong ? memory_order_release : memory_order_relaxed, scope);\n"
    "  } else {\n"
    "    while (!atomic_load_explicit(flag, strong ? memory_order_acquire : memory_order_relaxed, scope)) {}\n"
    "    data[2] = data[1];\n"
    "  }\n"
    "}\n"
    "kernel void fenced(global uint* data, uint given) {\n"
    "  if (get_group_id(0) == 0) data[1] = 7;\n"
    "  else while (!atomic_or(data, 0)) {}\n"
    "  mem_fence(given);\n"
    "  if (get_group_id(0) == 0) atomic_or(data, 1);\n"
    "  else data[2] = data[1];\n"
    "}\n"
    "kernel void neighbour(global uint* data, uint given) {\n"
    "  if (get_group_id(0) == 1) data[0] = 1;\n"
    "  if (get_group_id(0) == 2) data[1] = data[0];\n"
    "}\n"
    "kernel void sums(global uint* data, uint given) {\n"
    "  uint sum = sub_group_reduce_add((uint)ME);\n"
    "  if (get_sub_group_local_id() == 0) data[ME / given] = sum + get_max_sub_group_size();\n"
    "}\n"
    "kernel void starts(global uint* data, uint given) {\n"
    "  if (get_global_id(0) < given) data[get_global_id(0)] = get_global_id(0);\n"
    "}\n";

static cl_uint data[1024];

static void launch_with(const char* ring, const char* name, size_t groups, size_t items, cl_uint given) {
  char options[100];
  snprintf(options, sizeof options, "-cl-std=CL2.0 %s", ring);
  build(source, options, name);
  cl_mem memory = buffer(0, 1024);
  SET(kernel, 0, memory);
  SET(kernel, 1, given);
  run(groups * items, items);
  OK(clEnqueueReadBuffer(queue, memory, CL_TRUE, 0, sizeof data, data, 0, NULL, NULL));
  OK(clReleaseMemObject(memory));
}

static void launch(const char* name, size_t groups, size_t items, cl_uint given) {
  launch_with("-DCOUNTER=uint -DINDEX=i -DSTOP=0", name, groups, items, given);
}

// Both the host and the kernel have to be told the size.
static void expect_sub_groups(size_t size) {
  size_t group = 64, told = 0;
  launch("sums", 1, group, size);
  OK(clGetKernelSubGroupInfo(kernel, device, CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, sizeof group, &group,
                             sizeof told, &told, NULL));
  EXPECT(told == size && data[0] == size * (size - 1) / 2 + size);
}

// In any order, each group runs once.
static void expect_all_groups(void) {
  launch("starts", 333, 3, 999);
  for (cl_uint i = 0; i < 999; i++) EXPECT(data[i] == i);
}

int main(int argc, char** argv) {
  enum { LOCAL_FENCE = 1, GLOBAL_FENCE = 2, STRONG = 1, WIDE = 2 };
  start();
  CASE("narrow_ring") launch_with("-DCOUNTER=uint -DINDEX=(uchar)i -DSTOP=i>300", "ring", 3, 8, -1);
  CASE("shifted_ring") launch_with("-DCOUNTER=uint -DINDEX=i<<24>>24 -DSTOP=i>300", "ring", 3, 8, -1);
  CASE("narrow_counter") launch_with("-DCOUNTER=uchar -DINDEX=i -DSTOP=(turn=turn*2+1)>9999", "ring", 3, 8, 250);
  CASE("wide_ring") launch_with("-DCOUNTER=uint -DINDEX=(ushort)i -DSTOP=i>300", "ring", 3, 8, -1);
  CASE("other_iteration") launch("iteration", 2, 64, 1);
  CASE("same_iteration") launch("iteration", 2, 64, 0);
  CASE("other_call") launch("call", 1, 64, 1);
  CASE("same_call") launch("call", 1, 64, 0);
  CASE("wrong_flags") launch("mirror", 1, 64, GLOBAL_FENCE);
  CASE("right_flags") launch("mirror", 9, 64, LOCAL_FENCE);
  CASE("wrong_fence") launch("fenced", 2, 1, LOCAL_FENCE);
  CASE("right_fence") launch("fenced", 2, 1, GLOBAL_FENCE);
  CASE("relaxed_order") launch("publish", 2, 1, WIDE);
  CASE("narrow_scope") launch("publish", 2, 1, STRONG);
  CASE("strong_order") launch("publish", 2, 1, STRONG | WIDE);
  CASE("neighbour_group") launch("neighbour", 8, 1, 0);
  CASE("assumes_16") launch("sums", 1, 64, 16);
  CASE("sizes_of_32") expect_sub_groups(32);
  if (!strncmp(argv[1], "starts_", 7)) expect_all_groups();
  return stop();
}
