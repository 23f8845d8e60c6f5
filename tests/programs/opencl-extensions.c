// What the SYCL runtime of 2024.2 needs of an OpenCL device.
// silent:
// build: -lOpenCL
#include "opencl.h"

#include <CL/cl_ext.h>

int main(void) {
  start();
  char extensions[4096];
  cl_uint address[4];
  OK(clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS, sizeof extensions, extensions, NULL));
  OK(clGetDeviceInfo(device, CL_DEVICE_PCI_BUS_INFO_KHR, sizeof address, address, NULL));
  EXPECT(strstr(extensions, "cl_khr_pci_bus_info") && address[1] == 1);

  cl_platform_id platform;
  OK(clGetPlatformIDs(1, &platform, NULL));
  cl_mem (*create)(cl_context, const cl_ulong*, cl_mem_flags, size_t, void*, cl_int*) =
      clGetExtensionFunctionAddressForPlatform(platform, "clCreateBufferWithPropertiesINTEL");
  EXPECT(create);
  OK(clReleaseMemObject(create(context, NULL, CL_MEM_READ_WRITE, 64, NULL, NULL)));
  return stop();
}
