// What frameworks ask of a driver, the calls that they try, and the faults after which they still get their answer.
// silent: identity --device=arc-a770
// silent: no_pointers binary
// reports: absent_kernel growing_groups ignored_launch wide_argument misaligned_answer overrun_answer
// reports: foreign_answer shuffle_answer shuffled_array_answer unordered
// reports: unordered --run-commands=at-once
// build: -lOpenCL
#include "opencl.h"

#include <CL/cl_ext.h>

static const char* source =
    "kernel void put(global int* out, int n) { out[get_global_id(0)] = n; }\n"
    "kernel void shifted(global int* out, int n) { *(global int*)((global char*)out + 1) = n; }\n"
    "kernel void overrun(global int* out, int n) {\n"
    "  local int tile[4];\n"
    "  tile[n] = 7;\n"
    "  barrier(CLK_LOCAL_MEM_FENCE);\n"
    "  *out = tile[n];\n"
    "}\n";

static cl_mem out;

static void take(const char* name, int n) {
  build(source, "", name);
  SET(kernel, 0, out);
  SET(kernel, 1, n);
}

static cl_int launch(size_t items) {
  return clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &items, 0, NULL, NULL);
}

static int result(void) {
  int first;
  OK(clEnqueueReadBuffer(queue, out, CL_TRUE, 0, sizeof first, &first, 0, NULL, NULL));
  return first;
}

static const char* text(cl_device_info name) {
  static char answer[4096];
  OK(clGetDeviceInfo(device, name, sizeof answer, answer, NULL));
  return answer;
}

static void identity(void) {
  char name[64];
  OK(clGetPlatformInfo(*(cl_platform_id*)text(CL_DEVICE_PLATFORM), CL_PLATFORM_NAME, sizeof name, name, NULL));
  EXPECT(!strcmp(name, "Intel(R) OpenCL Graphics") && !strcmp(text(CL_DEVICE_VENDOR), "Intel(R) Corporation"));
  EXPECT(strstr(text(CL_DEVICE_NAME), "gpugrind") && *(cl_uint*)text(CL_DEVICE_ID_INTEL) == 0x56a0);
  EXPECT(strstr(text(CL_DEVICE_EXTENSIONS), "cl_intel_subgroups ") && !strstr(text(CL_DEVICE_EXTENSIONS), "2d_block"));
  cl_device_partition_property how[] = {CL_DEVICE_PARTITION_BY_AFFINITY_DOMAIN, CL_DEVICE_AFFINITY_DOMAIN_NUMA, 0};
  EXPECT(clCreateSubDevices(device, how, 0, NULL, &(cl_uint){0}) == CL_DEVICE_PARTITION_FAILED);
}

int main(int argc, char** argv) {
  start();
  out = buffer(0, 1024);
  CASE("identity") identity();
  CASE("no_pointers") {
    take("put", 3);
    OK(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, 0, NULL));
    OK(launch(4));
    EXPECT(result() == 3);
  }
  CASE("binary") {
    static unsigned char bytes[1 << 16], *binaries[] = {bytes};
    take("put", 3);
    OK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binaries, binaries, NULL));
    EXPECT(!memcmp(bytes, "\177ELF", 4));
  }
  CASE("absent_kernel") {
    take("put", 3);
    EXPECT(!clCreateKernel(program, "put_faster", NULL));
    OK(launch(4));
    EXPECT(result() == 3);
  }
  CASE("growing_groups") {
    take("put", 3);
    for (size_t items = 512; launch(items) == CL_SUCCESS;) items *= 2;
    EXPECT(result() == 3);
  }
  CASE("ignored_launch") {
    take("put", 3);
    launch(2048);
    EXPECT(result() == 0);
  }
  CASE("wide_argument") {
    long wide = 5;
    take("put", 3);
    SET(kernel, 1, wide);
    OK(launch(4));
    EXPECT(result() == 5);
  }
  CASE("misaligned_answer") {
    take("shifted", 3);
    OK(launch(1));
    EXPECT(result() == 3 << 8);
  }
  CASE("overrun_answer") {
    take("overrun", 5);
    OK(launch(1));
    printf("read back: %d\n", result());
  }
  CASE("foreign_answer") {
    cl_context other = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    int* foreign = clSVMAlloc(other, CL_MEM_SVM_FINE_GRAIN_BUFFER, sizeof(int), 0);
    take("put", 3);
    OK(clSetKernelArgSVMPointer(kernel, 0, foreign));
    run(1, 1);
    EXPECT(*foreign == 3);
    clSVMFree(other, foreign);
    OK(clReleaseContext(other));
  }
  CASE("shuffle_answer") {
    source = "kernel void peek(global int* out, int n) {\n"
             "  int own = n * get_sub_group_local_id();\n"
             "  if (get_local_id(0) < 2) out[get_local_id(0)] = intel_sub_group_shuffle(own, 5);\n"
             "}\n";
    take("peek", 3);
    OK(launch(16));
    printf("shuffled: %d\n", result());
  }
  CASE("shuffled_array_answer") {
    source = "kernel void peek(global int* out, int n) {\n"
             "  int own[4];\n"
             "  for (int k = 0; k <= n; k++) own[k] = k * get_sub_group_local_id();\n"
             "  if (get_local_id(0) < 2) out[get_local_id(0)] = intel_sub_group_shuffle(own[n], 5);\n"
             "}\n";
    take("peek", 3);
    OK(launch(16));
    printf("shuffled: %d\n", result());
  }
  // The launch is on another queue than the read, and a GPU is quick enough to hide that.
  CASE("unordered") {
    cl_command_queue reading = queue, launching = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
    take("put", 3);
    queue = launching;
    OK(launch(4));
    queue = reading;
    int first = result();
    OK(clFinish(launching));
    OK(clReleaseCommandQueue(launching));
    if (first != 3) return OK(clReleaseMemObject(out)), stop() + 1;
  }
  OK(clReleaseMemObject(out));
  return stop();
}
