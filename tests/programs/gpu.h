// The least of Level Zero that a test of the host's side needs. Commands stay pending until `wait`.
#pragma once
#include <level_zero/ze_api.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>

#define EXPECT(condition) ((condition) ? void() : (std::printf("failed: %s\n", #condition), std::exit(9)))
#define ZE(call) EXPECT((call) == ZE_RESULT_SUCCESS)
#define CASE(name) {#name, name}

struct Gpu {
  ze_device_handle_t device;
  ze_context_handle_t context;
  ze_command_list_handle_t list;
  ze_event_handle_t done;

  Gpu() {
    uint32_t one = 1;
    ze_driver_handle_t driver;
    ze_event_pool_handle_t pool;
    ze_context_desc_t context_desc{ZE_STRUCTURE_TYPE_CONTEXT_DESC};
    ze_command_queue_desc_t queue_desc{ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC};
    ze_event_pool_desc_t pool_desc{ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, nullptr, ZE_EVENT_POOL_FLAG_HOST_VISIBLE, 1};
    ze_event_desc_t event_desc{ZE_STRUCTURE_TYPE_EVENT_DESC};
    queue_desc.mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS;
    ZE(zeInit(0));
    ZE(zeDriverGet(&one, &driver));
    ZE(zeDeviceGet(driver, &one, &device));
    ZE(zeContextCreate(driver, &context_desc, &context));
    ZE(zeCommandListCreateImmediate(context, device, &queue_desc, &list));
    ZE(zeEventPoolCreate(context, &pool_desc, 0, nullptr, &pool));
    ZE(zeEventCreate(pool, &event_desc, &done));
  }

  char* shared(size_t bytes) {
    void* memory;
    ze_device_mem_alloc_desc_t device_desc{ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
    ze_host_mem_alloc_desc_t host_desc{ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
    ZE(zeMemAllocShared(context, &device_desc, &host_desc, bytes, 64, device, &memory));
    return static_cast<char*>(memory);
  }

  void free(void* memory) { zeMemFree(context, memory); }

  void fill(void* to, char value, size_t bytes) { zeCommandListAppendMemoryFill(list, to, &value, 1, bytes, nullptr, 0, nullptr); }

  void copy(void* to, const void* from, size_t bytes) { zeCommandListAppendMemoryCopy(list, to, from, bytes, nullptr, 0, nullptr); }

  void wait() {
    ZE(zeCommandListAppendBarrier(list, done, 0, nullptr));
    ZE(zeEventHostSynchronize(done, UINT64_MAX));
    ZE(zeEventHostReset(done));
  }
};

// Runs the case that the first argument names.
inline int run_case(char** argv, std::map<std::string, void (*)(Gpu&)> cases) {
  Gpu gpu;
  cases.at(argv[1])(gpu);
  return std::puts("ok") < 0;
}
