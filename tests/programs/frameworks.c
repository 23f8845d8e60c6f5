// The calls that Triton's launcher for Intel's GPUs makes, and those that PyTorch's `c10/xpu` makes through SYCL.
// silent: triton both_apis torch_device torch_segments --device=max-1550
// silent: triton both_apis torch_device --device=arc-b580
// build: -lOpenCL
#define CL_TARGET_OPENCL_VERSION 300
#include "level-zero.h"
#include "store-kernel.h"

#include <CL/cl_ext.h>

static ze_device_properties_t properties(void) {
  ze_device_properties_t all = {ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
  ZE(zeDeviceGetProperties(*devices, &all));
  return all;
}

static void triton(void) {
  ze_device_compute_properties_t compute = {ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES};
  ze_device_memory_properties_t memory = {ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES};
  ZE(zeDeviceGetComputeProperties(*devices, &compute));
  ZE(zeDeviceGetMemoryProperties(*devices, &(uint32_t){1}, &memory));
  EXPECT(properties().numSlices * properties().numSubslicesPerSlice > 1 && properties().coreClockRate);
  EXPECT(compute.maxSharedLocalMemory >= 1 << 16 && compute.subGroupSizes[0] == 16);
  EXPECT(memory.maxClockRate && memory.maxBusWidth);

  const char *flags[] = {"", "-cl-intel-128-GRF-per-thread", "-cl-intel-256-GRF-per-thread",
                         "-cl-intel-enable-auto-large-GRF-mode"};
  int *cell = device_memory(*devices, 4);
  ze_memory_allocation_properties_t kind = {ZE_STRUCTURE_TYPE_MEMORY_ALLOCATION_PROPERTIES};
  ZE(zeMemGetAllocProperties(context, cell, &kind, NULL));
  EXPECT(kind.type == ZE_MEMORY_TYPE_DEVICE);
  ze_command_list_handle_t list = immediate_list(*devices);
  for (int round = 0, result; round < 4; round++) {
    ze_module_handle_t module;
    ze_module_build_log_handle_t log;
    ze_module_desc_t *desc = DESC(ze_module_desc_t, MODULE_DESC, 0, sizeof spirv, (const uint8_t *)spirv, flags[round]);
    ZE(zeModuleCreate(context, *devices, desc, &module, &log));
    ZE(zeModuleBuildLogGetString(log, &(size_t){0}, NULL));
    ZE(zeModuleBuildLogDestroy(log));
    const char *name;
    ZE(zeModuleGetKernelNames(module, &(uint32_t){1}, &name));
    ze_kernel_handle_t kernel;
    ZE(zeKernelCreate(module, DESC(ze_kernel_desc_t, KERNEL_DESC, ZE_KERNEL_FLAG_FORCE_RESIDENCY, name), &kernel));
    // A spill would make it build again.
    ze_kernel_properties_t of_kernel = {ZE_STRUCTURE_TYPE_KERNEL_PROPERTIES, .spillMemSize = 1};
    ZE(zeKernelGetProperties(kernel, &of_kernel));
    EXPECT(of_kernel.numKernelArgs == 2 && of_kernel.spillMemSize == 0);
    ZE(zeKernelSetArgumentValue(kernel, 0, sizeof cell, &cell));
    ZE(zeKernelSetArgumentValue(kernel, 1, sizeof round, &round));
    ZE(zeCommandListAppendLaunchKernel(list, kernel, &(ze_group_count_t){1, 1, 1}, NULL, 0, NULL));
    finish(list);
    ZE(zeCommandListAppendMemoryCopy(list, &result, cell, 4, NULL, 0, NULL));
    finish(list);
    EXPECT(result == round);
    ZE(zeKernelDestroy(kernel));
    ZE(zeModuleDestroy(module));
  }
  ZE(zeCommandListDestroy(list));
  ZE(zeMemFree(context, cell));
}

// Both, and oneDNN, ask the same GPU's OpenCL device for its extensions.
static void both_apis(void) {
  cl_platform_id platform;
  cl_device_id device;
  cl_uint id;
  char uuid[16], extensions[4096];
  ZE(clGetPlatformIDs(1, &platform, NULL));
  ZE(clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, NULL));
  ZE(clGetDeviceInfo(device, CL_DEVICE_ID_INTEL, sizeof id, &id, NULL));
  ZE(clGetDeviceInfo(device, CL_DEVICE_UUID_KHR, sizeof uuid, uuid, NULL));
  ZE(clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS, sizeof extensions, extensions, NULL));
  EXPECT(id && id == properties().deviceId && !memcmp(uuid, properties().uuid.id, sizeof uuid));
  EXPECT(strstr(extensions, "cl_intel_subgroup_2d_block_io") && strstr(extensions, "cl_intel_bfloat16_conversions"));
  EXPECT(strstr(extensions, "cl_intel_subgroup_matrix_multiply_accumulate "));
}

static void torch_device(void) {
  ze_device_properties_t all = properties();
  EXPECT(all.type == ZE_DEVICE_TYPE_GPU && !(all.flags & ZE_DEVICE_PROPERTY_FLAG_INTEGRATED));
  EXPECT(all.numEUsPerSubslice && all.numThreadsPerEU == 8 && all.physicalEUSimdWidth == 16 && all.timerResolution);
  ze_device_module_properties_t of_modules = {ZE_STRUCTURE_TYPE_DEVICE_MODULE_PROPERTIES};
  ze_device_cache_properties_t cache = {ZE_STRUCTURE_TYPE_DEVICE_CACHE_PROPERTIES};
  ZE(zeDeviceGetModuleProperties(*devices, &of_modules));
  ZE(zeDeviceGetCacheProperties(*devices, &(uint32_t){1}, &cache));
  EXPECT(of_modules.flags & ZE_DEVICE_MODULE_FLAG_FP16 && of_modules.flags & ZE_DEVICE_MODULE_FLAG_INT64_ATOMICS);
  EXPECT(cache.cacheSize);

  void *block;
  ZE(zeMemAllocDevice(context, DESC(ze_device_mem_alloc_desc_t, DEVICE_MEM_ALLOC_DESC, 0), 2 << 20, 512, *devices, &block));
  EXPECT((uintptr_t)block % 512 == 0);
  ZE(zeMemFree(context, block));
  // Streams have three priorities.
  for (int priority = 0; priority < 3; priority++) {
    ze_command_list_handle_t stream;
    ze_command_queue_desc_t *desc = DESC(ze_command_queue_desc_t, COMMAND_QUEUE_DESC, .priority = priority);
    ZE(zeCommandListCreateImmediate(context, *devices, desc, &stream));
    ZE(zeCommandListDestroy(stream));
  }
}

// An expandable segment reserves more addresses than the device has memory, and maps pieces as it grows.
static void torch_segments(void) {
  ze_device_memory_properties_t memory = {ZE_STRUCTURE_TYPE_DEVICE_MEMORY_PROPERTIES};
  ZE(zeDeviceGetMemoryProperties(*devices, &(uint32_t){1}, &memory));
  const size_t piece = 2 << 20, reserved = memory.totalSize / piece / 8 * 9 * piece;
  char *start;
  ze_physical_mem_handle_t pieces[2];
  ZE(zeVirtualMemReserve(context, NULL, reserved, (void **)&start));
  for (int i = 0; i < 2; i++) {
    ZE(zePhysicalMemCreate(context, *devices, DESC(ze_physical_mem_desc_t, PHYSICAL_MEM_DESC, 0, piece), &pieces[i]));
    ZE(zeVirtualMemMap(context, start + i * piece, piece, pieces[i], 0, ZE_MEMORY_ACCESS_ATTRIBUTE_READWRITE));
  }
  char text[] = "across two", copy[sizeof text];
  ze_command_list_handle_t list = immediate_list(*devices);
  ZE(zeCommandListAppendMemoryCopy(list, start + piece - 4, text, sizeof text, NULL, 0, NULL));
  finish(list);
  ZE(zeCommandListAppendMemoryCopy(list, copy, start + piece - 4, sizeof text, NULL, 0, NULL));
  finish(list);
  EXPECT(!strcmp(copy, text));
  ZE(zeCommandListDestroy(list));
  for (int i = 0; i < 2; i++) {
    ZE(zeVirtualMemUnmap(context, start + i * piece, piece));
    ZE(zePhysicalMemDestroy(context, pieces[i]));
  }
  ZE(zeVirtualMemFree(context, start, reserved));
}

int main(int argc, char **argv) {
  start();
  CASE(triton) CASE(both_apis) CASE(torch_device) CASE(torch_segments)
  return 1;
}
