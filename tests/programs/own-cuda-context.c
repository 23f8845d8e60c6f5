// A program that uses CUDA itself keeps its thread's context. It needs a GPU, so only the tests of that engine run it.
#include "level-zero.h"
#include "store-kernel.h"

#include <dlfcn.h>

#define CUDA(name, ...) ZE(((int (*)())dlsym(cuda, #name))(__VA_ARGS__))

int main(void) {
  void *cuda = dlopen("libcuda.so.1", RTLD_NOW), *own, *current;
  EXPECT(cuda);
  CUDA(cuInit, 0);
  CUDA(cuCtxCreate_v2, &own, 0, 0);

  start();
  int *cell = device_memory(*devices, 4), value = 7, result;
  ze_module_handle_t module;
  ze_kernel_handle_t kernel;
  const ze_module_desc_t *desc = DESC(ze_module_desc_t, MODULE_DESC, 0, sizeof spirv, (const uint8_t *)spirv);
  ZE(zeModuleCreate(context, *devices, desc, &module, NULL));
  ZE(zeKernelCreate(module, DESC(ze_kernel_desc_t, KERNEL_DESC, 0, "store"), &kernel));
  ZE(zeKernelSetArgumentValue(kernel, 0, sizeof cell, &cell));
  ZE(zeKernelSetArgumentValue(kernel, 1, sizeof value, &value));
  ze_command_list_handle_t list = immediate_list(*devices);
  ZE(zeCommandListAppendLaunchKernel(list, kernel, &(ze_group_count_t){1, 1, 1}, NULL, 0, NULL));
  finish(list);
  ZE(zeCommandListAppendMemoryCopy(list, &result, cell, 4, NULL, 0, NULL));
  finish(list);
  ZE(zeMemFree(context, cell));

  CUDA(cuCtxGetCurrent, &current);
  EXPECT(current == own && result == value);
  return puts("ok") < 0;
}
