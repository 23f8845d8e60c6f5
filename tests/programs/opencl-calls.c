// Faulty calls of OpenCL, and the parts of the API that have to give right answers.
// reports: released leak read_past_end unset_argument argument_size group_size build_error no_clang
// reports: used_after_unmap read_too_early missing_kernel bad_values missing_function
// silent: probes rectangles user_event failed_event callback svm link binary argument_info host_pointer built_ins image
// silent: sub_groups components failed_exchange hints empty_range variable_size
// build: -lOpenCL
#include <unistd.h>

#include "opencl.h"

static const char* count = "kernel void count(global int* restrict out, int step) { out[get_global_id(0)] = step * get_global_id(0); }";
static const char* built_ins =
    "constant int primes[] = {2, 3, 5}; constant int* constant last = &primes[2];\n"
    "typedef struct { char tag; float4 value; } Tagged;\n"
    "inline float sum(Tagged copy) { copy.tag++; return dot(copy.value, (float4)1); }\n"
    "kernel void check(global atomic_int* wrong) {\n"
    "  int i = get_local_id(0), exponent; Tagged tagged = {1, {1, 2, 3, 4}}; local atomic_int turn;\n"
    "  if (i == 0) atomic_init(&turn, 7);\n"
    "  work_group_barrier(CLK_LOCAL_MEM_FENCE);\n"
    "  int expected = 7, won = atomic_compare_exchange_strong(&turn, &expected, 9);\n"
    "  bool right[] = {*last == 5, sum(tagged) == 10 && tagged.tag == 1, work_group_reduce_add(won) == 1,\n"
    "    won || expected == 9, sub_group_scan_exclusive_add(1) == get_sub_group_local_id(), work_group_broadcast(i, 3) == 3,\n"
    "    convert_uchar_sat(300 + i) == 255, convert_int_rtp(i + .25f) == i + 1, frexp(8.f, &exponent) == .5f && exponent == 4,\n"
    "    all(isless((float2)(i), (float2)(64))), max(-1, i) == i, max(-1u, (uint)i) == -1u, get_local_size(2) == 1};\n"
    "  for (int k = 0; k < sizeof right; k++) if (!right[k]) atomic_fetch_or(wrong, 1 << k);\n"
    "}\n";
static const char* blend =
    "kernel void blend(global float4* out, read_only image2d_t in, sampler_t linear) {\n"
    "  out[0] = read_imagef(in, linear, (float2)(1, .5f));\n"
    "  out[1] = read_imagef(in, CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST, (int2)(-1, 0));\n"
    "  out[2] = read_imagef(in, (int2)(get_image_width(in) - 1, 0));\n"
    "}\n";

static int host[64];
static volatile int calls;
static void called(cl_event event, cl_int status, void* data) { calls++; }

static void read_back(cl_mem memory) { OK(clEnqueueReadBuffer(queue, memory, CL_TRUE, 0, sizeof host, host, 0, NULL, NULL)); }

static void counts(cl_mem memory) {
  int step = 3;
  SET(kernel, 0, memory);
  SET(kernel, 1, step);
  run(64, 16);
  read_back(memory);
  EXPECT(host[63] == 189);
}

static void gated_fill(cl_mem memory, cl_int status) {
  cl_event gate = clCreateUserEvent(context, NULL), filled;
  int seven = 7;
  OK(clEnqueueFillBuffer(queue, memory, &seven, 4, 0, sizeof host, 1, &gate, &filled));
  OK(clSetUserEventStatus(gate, status));
  EXPECT(clWaitForEvents(1, &filled) == (status ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST : CL_SUCCESS));
  read_back(memory);
  EXPECT(host[9] == (status ? 0 : 7));
  OK(clReleaseEvent(gate) | clReleaseEvent(filled));
}

int main(int argc, char** argv) {
  start();
  cl_mem memory = buffer(0, 64);
  size_t items = 64, group = 48;
  CASE("released") {
    cl_mem gone = buffer(0, 64);
    clReleaseMemObject(gone);
    EXPECT(clEnqueueReadBuffer(queue, gone, CL_TRUE, 0, 4, host, 0, NULL, NULL) == CL_INVALID_MEM_OBJECT);
  }
  CASE("leak") clRetainMemObject(memory);
  CASE("read_past_end") EXPECT(clEnqueueReadBuffer(queue, memory, CL_TRUE, 8, sizeof host, host, 0, NULL, NULL) == CL_INVALID_VALUE);
  CASE("unset_argument") {
    build(count, NULL, "count");
    SET(kernel, 0, memory);
    EXPECT(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL) == CL_INVALID_KERNEL_ARGS);
  }
  CASE("argument_size") {
    build(count, NULL, "count");
    EXPECT(clSetKernelArg(kernel, 1, sizeof(short), &items) == CL_INVALID_ARG_SIZE);
  }
  CASE("group_size") {
    build(count, NULL, "count");
    counts(memory);
    EXPECT(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &group, 0, NULL, NULL) == CL_INVALID_WORK_GROUP_SIZE);
  }
  CASE("build_error") build("kernel void k() { missing = 1; }", NULL, "k");
  CASE("no_clang") {
    setenv("GPUGRIND_CLANG", "/nowhere/clang", 1);
    build(count, NULL, "count");
  }
  CASE("used_after_unmap") {
    int* mapped = clEnqueueMapBuffer(queue, memory, CL_TRUE, CL_MAP_READ, 0, 64, 0, NULL, NULL, NULL);
    OK(clEnqueueUnmapMemObject(queue, memory, mapped, 0, NULL, NULL) | clFinish(queue));
    host[0] = mapped[1];
  }
  CASE("read_too_early") {
    int* mapped = clEnqueueMapBuffer(queue, memory, CL_FALSE, CL_MAP_READ, 0, 64, 0, NULL, NULL, NULL);
    host[0] = mapped[1];
    OK(clEnqueueUnmapMemObject(queue, memory, mapped, 0, NULL, NULL) | clFinish(queue));
  }
  CASE("probes") {
    EXPECT(clGetDeviceInfo(device, 0x4000, sizeof host, host, NULL) == CL_INVALID_VALUE);
    EXPECT(!clCreateContextFromType(NULL, CL_DEVICE_TYPE_CPU, NULL, NULL, NULL));
  }
  CASE("rectangles") {
    int corner[4] = {1, 2, 3, 4};
    size_t origin[3] = {4, 1, 0}, zero[3] = {0}, region[3] = {8, 2, 1};
    OK(clEnqueueWriteBufferRect(queue, memory, CL_TRUE, origin, zero, region, 32, 0, 0, 0, corner, 0, NULL, NULL));
    read_back(memory);
    EXPECT(host[9] == 1 && host[10] == 2 && host[11] == 0 && host[18] == 4);
  }
  CASE("user_event") gated_fill(memory, CL_COMPLETE);
  CASE("failed_event") gated_fill(memory, -1);
  CASE("callback") {
    cl_event done;
    OK(clEnqueueMarkerWithWaitList(queue, 0, NULL, &done) | clFlush(queue));
    OK(clSetEventCallback(done, CL_COMPLETE, called, NULL) | clReleaseEvent(done));
    while (!calls) usleep(1000);
  }
  CASE("svm") {
    int *shared = clSVMAlloc(context, CL_MEM_SVM_FINE_GRAIN_BUFFER, sizeof host, 0), step = 2;
    build(count, NULL, "count");
    OK(clSetKernelArgSVMPointer(kernel, 0, shared));
    SET(kernel, 1, step);
    run(64, 8);
    EXPECT(shared[63] == 126);
    clSVMFree(context, shared);
  }
  CASE("link") {
    const char *name = "lib/times.h", *texts[] = {"int times(int, int); static int own() { return OWN; }",
        "#include \"lib/times.h\"\nint times(int a, int b) { return a * b * own(); }",
        "#include \"lib/times.h\"\nkernel void count(global int* out, int step) { out[get_global_id(0)] = times(step, get_global_id(0)) + own(); }"};
    cl_program parts[3];
    for (int i = 0; i < 3; i++) parts[i] = clCreateProgramWithSource(context, 1, &texts[i], NULL, NULL);
    OK(clCompileProgram(parts[1], 0, NULL, "-D OWN=1", 1, parts, &name, NULL, NULL));
    OK(clCompileProgram(parts[2], 0, NULL, "-DOWN=0", 1, parts, &name, NULL, NULL));
    program = clLinkProgram(context, 0, NULL, NULL, 2, parts + 1, NULL, NULL, NULL);
    kernel = clCreateKernel(program, "count", NULL);
    counts(memory);
    for (int i = 0; i < 3; i++) OK(clReleaseProgram(parts[i]));
  }
  CASE("binary") {
    size_t size;
    build(count, NULL, "count");
    OK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
    const unsigned char* bytes = malloc(size);
    OK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof bytes, &bytes, NULL));
    OK(clReleaseKernel(kernel) | clReleaseProgram(program));
    program = clCreateProgramWithBinary(context, 1, &device, &size, &bytes, NULL, NULL);
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    kernel = clCreateKernel(program, "count", NULL);
    counts(memory);
  }
  CASE("argument_info") {
    char name[16], type[16];
    cl_kernel_arg_type_qualifier qualifier;
    build(count, "-cl-kernel-arg-info", "count");
    OK(clGetKernelArgInfo(kernel, 1, CL_KERNEL_ARG_NAME, sizeof name, name, NULL));
    OK(clGetKernelArgInfo(kernel, 0, CL_KERNEL_ARG_TYPE_NAME, sizeof type, type, NULL));
    OK(clGetKernelArgInfo(kernel, 0, CL_KERNEL_ARG_TYPE_QUALIFIER, sizeof qualifier, &qualifier, NULL));
    EXPECT(!strcmp(name, "step") && !strcmp(type, "int*") && qualifier == CL_KERNEL_ARG_TYPE_RESTRICT);
  }
  CASE("host_pointer") {
    int own[64] = {0};
    cl_mem over = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, sizeof own, own, NULL);
    build(count, NULL, "count");
    counts(over);
    EXPECT(clEnqueueMapBuffer(queue, over, CL_TRUE, CL_MAP_READ, 8, 8, 0, NULL, NULL, NULL) == own + 2 && own[3] == 9);
    OK(clEnqueueUnmapMemObject(queue, over, own + 2, 0, NULL, NULL) | clReleaseMemObject(over));
  }
  CASE("built_ins") {
    build(built_ins, "-cl-std=CL3.0", "check");
    SET(kernel, 0, memory);
    run(32, 32);
    read_back(memory);
    EXPECT(host[0] == 0);
  }
  CASE("sub_groups") {
    build("kernel void count(global int* out, int step) { out[get_global_id(0)] = 186 + step * sub_group_all(1); }", NULL, "count");
    counts(memory);
  }
  CASE("components") {
    cl_mem only_written = buffer(CL_MEM_WRITE_ONLY, 64);
    build("kernel void count(global int4* out, int step) { int i = get_global_id(0);\n"
          "  if (i % 4 == 0) out[i / 4].yx = (int2)(i + 1, i) * step;\n"
          "  if (i % 4 == 2) out[i / 4][i % 4] = i * step;\n"
          "  if (i % 4 == 3) out[i / 4].w = i * step; }", NULL, "count");
    counts(only_written);
    for (int i = 0; i < 64; i++) EXPECT(host[i] == 3 * i);
    OK(clReleaseMemObject(only_written));
  }
  CASE("failed_exchange") {
    build("kernel void count(global int* out, int step) { if (atomic_cmpxchg(out, 5, 6) == out[0]) atomic_xchg(out + 63, 189); }", NULL, "count");
    counts(memory);
  }
  CASE("hints") {
    char text[128];
    build("kernel __attribute__((vec_type_hint(ushort4), work_group_size_hint(2, 1, 1))) void k() {}", NULL, "k");
    OK(clGetKernelInfo(kernel, CL_KERNEL_ATTRIBUTES, sizeof text, text, NULL));
    EXPECT(!strcmp(text, "work_group_size_hint(2,1,1) vec_type_hint(ushort4)"));
  }
  CASE("empty_range") {
    build(count, NULL, "count");
    counts(memory);
    OK(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, NULL, NULL, 0, NULL, NULL) | clFinish(queue));
  }
  CASE("missing_kernel") build("kernel void other(); kernel void k() { other(); }", NULL, "k");
  CASE("bad_values") {
    cl_int code;
    clCreateContext((cl_context_properties[]){CL_CONTEXT_INTEROP_USER_SYNC, 2, 0}, 1, &device, NULL, NULL, &code);
    EXPECT(code == CL_INVALID_PROPERTY);
    build(blend, NULL, "blend");
    EXPECT(clSetKernelArg(kernel, 2, sizeof(cl_sampler), NULL) == CL_INVALID_SAMPLER);
  }
  CASE("variable_size") {
    size_t size;
    build("int list[3]; constant int last = 2; kernel void k() { static long sum; sum += list[last]; }", "-cl-std=CL2.0", "k");
    OK(clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE, sizeof size, &size, NULL));
    EXPECT(size == 20);
  }
  CASE("image") {
    unsigned char texels[8] = {0, 0, 255, 255, 255, 0, 255, 255};
    cl_image_format format = {CL_BGRA, CL_UNORM_INT8};
    cl_image_desc desc = {CL_MEM_OBJECT_IMAGE2D, 2, 1};
    cl_mem image = clCreateImage(context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, &format, &desc, texels, NULL);
    cl_sampler linear = clCreateSampler(context, CL_FALSE, CL_ADDRESS_CLAMP_TO_EDGE, CL_FILTER_LINEAR, NULL);
    build(blend, NULL, "blend");
    SET(kernel, 0, memory);
    SET(kernel, 1, image);
    SET(kernel, 2, linear);
    run(1, 1);
    read_back(memory);
    EXPECT(!memcmp(host, (float[]){1, 0, .5f, 1, 0, 0, 0, 0, 1, 0, 1, 1}, 48));
    OK(clReleaseMemObject(image) | clReleaseSampler(linear));
  }
  OK(clReleaseMemObject(memory));
  CASE("missing_function") build("int own(int); kernel void k(global int* out) { *out = own(1); }", NULL, "k");
  return stop();
}
