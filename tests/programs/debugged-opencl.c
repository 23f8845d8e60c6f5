// What gdb is tried on in OpenCL C. A test counts the lines of the kernel.
// build: -lOpenCL
// silent:
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <assert.h>
#include <stdio.h>

const char* source =
    "typedef struct { float2 weights; enum { EVEN, ODD } kind; } Pair;\n"
    "kernel void mirror_tile(global int* data, int bias) {\n"
    "  local int tile[8];\n"
    "  int own = get_local_id(0);\n"
    "  Pair pair = {(float2)(1.5f, own), ODD};\n"
    "  tile[own] = own + bias;\n"
    "  barrier(CLK_LOCAL_MEM_FENCE);\n"
    "  int mirrored = tile[7 - own];\n"
    "  data[own] = mirrored * pair.kind;\n"
    "}\n";

int main(void) {
  cl_platform_id platform;
  cl_device_id device;
  clGetPlatformIDs(1, &platform, NULL);
  clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, NULL);
  cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
  cl_command_queue queue = clCreateCommandQueueWithProperties(context, device, NULL, NULL);
  cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
  clBuildProgram(program, 1, &device, "", NULL, NULL);
  cl_kernel kernel = clCreateKernel(program, "mirror_tile", NULL);
  int data[8], bias = 3;
  size_t items = 8;
  cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof data, NULL, NULL);
  clSetKernelArg(kernel, 0, sizeof buffer, &buffer);
  clSetKernelArg(kernel, 1, sizeof bias, &bias);
  clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, &items, 0, NULL, NULL);
  clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof data, data, 0, NULL, NULL);
  assert(data[0] == 10);
  clReleaseMemObject(buffer);
  clReleaseKernel(kernel);
  clReleaseProgram(program);
  clReleaseCommandQueue(queue);
  clReleaseContext(context);
  puts("ok");
}
