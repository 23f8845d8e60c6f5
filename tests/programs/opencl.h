// A context, a queue and a few lines of OpenCL for the tests.
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CASE(name) if (!strcmp(argv[1], name))
#define EXPECT(condition) ((condition) ? (void)0 : (printf("line %d: %s\n", __LINE__, #condition), exit(2)))
#define OK(call) EXPECT((call) == CL_SUCCESS)
#define SET(kernel, index, value) OK(clSetKernelArg(kernel, index, sizeof value, &value))

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_program program;
static cl_kernel kernel;

static void start(void) {
  cl_platform_id platform;
  OK(clGetPlatformIDs(1, &platform, NULL));
  OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, NULL));
  context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
}

static void print_log(cl_program of) {
  static char log[1 << 16];
  OK(clGetProgramBuildInfo(of, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL));
  fputs(log, stdout);
}

static void build(const char* source, const char* options, const char* name) {
  program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  if (clBuildProgram(program, 0, NULL, options, NULL, NULL)) print_log(program);
  else EXPECT(kernel = clCreateKernel(program, name, NULL));
}

// With zeros in it.
static cl_mem buffer(cl_mem_flags flags, size_t ints) {
  static int zeros[1024];
  return clCreateBuffer(context, flags | CL_MEM_COPY_HOST_PTR, ints * sizeof(int), zeros, NULL);
}

static void run(size_t items, size_t group) {
  OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &group, 0, NULL, NULL));
  OK(clFinish(queue));
}

static int stop(void) {
  if (kernel) OK(clReleaseKernel(kernel));
  if (program) OK(clReleaseProgram(program));
  OK(clReleaseCommandQueue(queue));
  OK(clReleaseContext(context));
  puts("ok");
  return 0;
}

// A whole program: one work-group runs the kernel of that name, on zeros and with `n` = 4.
static int run_on_zeros(const char* source, const char* name, size_t items) {
  start();
  build(source, "-w -cl-std=CL2.0", name);
  cl_mem out = buffer(0, 1024);
  int n = 4;
  SET(kernel, 0, out);
  SET(kernel, 1, n);
  run(items, items);
  OK(clReleaseMemObject(out));
  return stop();
}
