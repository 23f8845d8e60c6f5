// What gpugrind cannot do is `unsupported`, and only what the program gets wrong is `api-misuse`.
// reports: part_of_mapping mapped_twice
// silent: whole_mapping
#include "gpu.h"

constexpr size_t PAGE = 1 << 16;
constexpr auto READ_ONLY = ZE_MEMORY_ACCESS_ATTRIBUTE_READONLY;

int main(int, char** argv) {
  Gpu gpu;
  const std::string name = argv[1];
  void* start;
  ze_physical_mem_handle_t memory;
  ze_physical_mem_desc_t desc{ZE_STRUCTURE_TYPE_PHYSICAL_MEM_DESC, nullptr, 0, 2 * PAGE};
  ZE(zeVirtualMemReserve(gpu.context, nullptr, 2 * PAGE, &start));
  ZE(zePhysicalMemCreate(gpu.context, gpu.device, &desc, &memory));
  ZE(zeVirtualMemMap(gpu.context, start, 2 * PAGE, memory, 0, ZE_MEMORY_ACCESS_ATTRIBUTE_READWRITE));
  if (name == "whole_mapping") ZE(zeVirtualMemSetAccessAttribute(gpu.context, start, 2 * PAGE, READ_ONLY));
  if (name == "part_of_mapping") zeVirtualMemSetAccessAttribute(gpu.context, start, PAGE, READ_ONLY);
  if (name == "mapped_twice") zeVirtualMemMap(gpu.context, start, PAGE, memory, 0, READ_ONLY);
  ZE(zeVirtualMemFree(gpu.context, start, 2 * PAGE));
  ZE(zePhysicalMemDestroy(gpu.context, memory));
  std::puts("ok");
}
