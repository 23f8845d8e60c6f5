#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <stdio.h>

static cl_context context;
static cl_command_queue queue;
static cl_program program;

static void launch(const char* name) {
  int zeros[4] = {0};
  size_t items = 4;
  cl_mem out = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof zeros, zeros, NULL);
  cl_kernel kernel = clCreateKernel(program, name, NULL);
  clSetKernelArg(kernel, 0, sizeof out, &out);
  clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &items, 0, NULL, NULL);
  clFinish(queue);
  clReleaseKernel(kernel);
  clReleaseMemObject(out);
}

static void free_twice(void) {
  void* memory = clSVMAlloc(context, CL_MEM_READ_WRITE, 64, 0);
  clSVMFree(context, memory);
  clSVMFree(context, memory);
}

static void leak(void) { clSVMAlloc(context, CL_MEM_READ_WRITE, 4000, 0); }

int main(void) {
  static char text[1024];
  const char* source = text;
  fread(text, 1, sizeof text - 1, fopen("kernels.cl", "r"));
  cl_platform_id platform;
  cl_device_id device;
  clGetPlatformIDs(1, &platform, NULL);
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, NULL);
  context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
  program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  clBuildProgram(program, 0, NULL, NULL, NULL, NULL);
  launch("overrun");
  launch("race");
  launch("divide");
  free_twice();
  leak();
  clReleaseProgram(program);
  clCreateBuffer(context, CL_MEM_READ_WRITE, 0, NULL, NULL);
  clReleaseCommandQueue(queue);
  clReleaseContext(context);
}
