// first_run_host FILE: builds the OpenCL C in FILE for the first platform, and launches each of its kernels once.
// Prints the seconds that this takes, and a checksum of the results. Build with g++ -O2 first_run_host.cpp -lOpenCL.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

static const size_t ITEMS = 256, GROUP = 64, WORDS = 1 << 16;

static void check(cl_int code) {
  if (code != CL_SUCCESS) std::fprintf(stderr, "OpenCL error %d\n", code), std::exit(2);
}

int main(int, char** argv) {
  cl_platform_id platform;
  cl_device_id device;
  cl_int status;
  check(clGetPlatformIDs(1, &platform, nullptr));
  check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr));
  cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, &status);
  check(status);
  cl_command_queue queue = clCreateCommandQueue(context, device, 0, &status);
  check(status);
  std::vector<cl_uint> words(WORDS);
  for (size_t i = 0; i < WORDS; i++) words[i] = i * 2654435761u >> 7;
  cl_mem buffers[2];
  for (cl_mem& buffer : buffers)
    buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 4 * WORDS, words.data(), &status), check(status);
  std::stringstream source;
  source << std::ifstream(argv[1]).rdbuf();
  std::string text = source.str();
  const char* pointer = text.c_str();

  auto start = std::chrono::steady_clock::now();
  cl_program program = clCreateProgramWithSource(context, 1, &pointer, nullptr, &status);
  check(status), check(clBuildProgram(program, 1, &device, "", nullptr, nullptr));
  cl_uint count;
  check(clCreateKernelsInProgram(program, 0, nullptr, &count));
  std::vector<cl_kernel> kernels(count);
  check(clCreateKernelsInProgram(program, count, kernels.data(), nullptr));
  for (cl_kernel kernel : kernels) {
    for (cl_uint index : {0, 1}) check(clSetKernelArg(kernel, index, sizeof(cl_mem), &buffers[index]));
    check(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &ITEMS, &GROUP, 0, nullptr, nullptr));
    check(clFinish(queue)), check(clReleaseKernel(kernel));
  }
  std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;

  check(clEnqueueReadBuffer(queue, buffers[1], CL_TRUE, 0, 4 * WORDS, words.data(), 0, nullptr, nullptr));
  cl_uint checksum = 0;
  for (cl_uint word : words) checksum = checksum * 31 + word;
  std::printf("%.3f %u\n", time.count(), checksum);
  for (cl_mem buffer : buffers) check(clReleaseMemObject(buffer));
  check(clReleaseProgram(program)), check(clReleaseCommandQueue(queue)), check(clReleaseContext(context));
}
