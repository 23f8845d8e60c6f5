// Core functions that runtimes seldom call.
// silent: several_indirect image_queries
// silent: relaxed_limit --device=arc-a770
#include "level-zero.h"
#include "store-kernel.h"

// The count is written by an earlier command, and lies right after the group counts.
static void several_indirect(void) {
  struct { ze_group_count_t groups[3]; uint32_t count; int stored[3]; } *data;
  ze_module_handle_t module;
  ze_kernel_handle_t kernels[3];
  start();
  ZE(zeMemAllocHost(context, DESC(ze_host_mem_alloc_desc_t, HOST_MEM_ALLOC_DESC, 0), sizeof *data, 0, (void **)&data));
  const ze_module_desc_t *desc = DESC(ze_module_desc_t, MODULE_DESC, 0, sizeof spirv, (const uint8_t *)spirv);
  ZE(zeModuleCreate(context, *devices, desc, &module, NULL));
  for (int i = 0; i < 3; ++i) {
    data->groups[i] = (ze_group_count_t){1, 1, 1}, data->stored[i] = -1;
    ZE(zeKernelCreate(module, DESC(ze_kernel_desc_t, KERNEL_DESC, 0, "store"), &kernels[i]));
    ZE(zeKernelSetArgumentValue(kernels[i], 0, sizeof(int *), &(int *){data->stored + i}));
    ZE(zeKernelSetArgumentValue(kernels[i], 1, sizeof i, &i));
  }
  const ze_command_list_handle_t list = immediate_list(*devices);
  ZE(zeCommandListAppendMemoryFill(list, &data->count, &(uint32_t){2}, 4, 4, NULL, 0, NULL));
  ZE(zeCommandListAppendBarrier(list, NULL, 0, NULL));
  ZE(zeCommandListAppendLaunchMultipleKernelsIndirect(list, 3, kernels, &data->count, data->groups, NULL, 0, NULL));
  finish(list);
  EXPECT(data->stored[0] == 0 && data->stored[1] == 1 && data->stored[2] == -1);
  ZE(zeMemFree(context, data));
}

static void image_queries(void) {
  const ze_image_format_t format = {ZE_IMAGE_FORMAT_LAYOUT_32_32_32_32, ZE_IMAGE_FORMAT_TYPE_FLOAT, 0, 1, 2, 3};
  const ze_image_desc_t *desc = DESC(ze_image_desc_t, IMAGE_DESC, 0, ZE_IMAGE_TYPE_2D, format, 4, 4, 1);
  ze_image_properties_t properties = {ZE_STRUCTURE_TYPE_IMAGE_PROPERTIES};
  ze_image_handle_t image;
  start();
  ZE(zeImageGetProperties(*devices, desc, &properties));
  EXPECT(properties.samplerFilterFlags & ZE_IMAGE_SAMPLER_FILTER_FLAG_LINEAR);
  ZE(zeImageCreate(context, *devices, desc, &image));
  ZE(zeContextMakeImageResident(context, *devices, image));
  ZE(zeContextEvictImage(context, *devices, image));
  ZE(zeImageDestroy(image));
}

static void relaxed_limit(void) {
  ze_device_properties_t properties = {ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
  ze_device_mem_alloc_desc_t desc = {ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
  void *memory;
  desc.pNext = DESC(ze_relaxed_allocation_limits_exp_desc_t, RELAXED_ALLOCATION_LIMITS_EXP_DESC, 1);
  start();
  ZE(zeDeviceGetProperties(*devices, &properties));
  ZE(zeMemAllocDevice(context, &desc, 2 * properties.maxMemAllocSize, 0, *devices, &memory));
  ZE(zeMemFree(context, memory));
}

int main(int argc, char **argv) {
  CASE(several_indirect) CASE(image_queries) CASE(relaxed_limit)
  return 2;
}
