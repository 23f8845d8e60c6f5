// What the C programs on Level Zero's loader, nodes and IPC share.
#pragma once
#include <level_zero/ze_api.h>

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define EXPECT(condition) ((condition) ? (void)0 : (printf("line %d: %s\n", __LINE__, #condition), exit(9)))
#define ZE(call) EXPECT((call) == ZE_RESULT_SUCCESS)
#define DESC(type, tag, ...) (&(type){ZE_STRUCTURE_TYPE_##tag, NULL, __VA_ARGS__})
#define CASE(name) if (!strcmp(argv[1], #name)) return name(), puts("ok") < 0;

static ze_driver_handle_t driver;
static ze_context_handle_t context;
static ze_device_handle_t devices[8];
static uint32_t device_count = 8;

static void start(void) {
  ZE(zeInit(0));
  ZE(zeDriverGet(&(uint32_t){1}, &driver));
  ZE(zeDeviceGet(driver, &device_count, devices));
  ZE(zeContextCreate(driver, DESC(ze_context_desc_t, CONTEXT_DESC, 0), &context));
}

static void *device_memory(ze_device_handle_t device, size_t bytes) {
  void *memory;
  ZE(zeMemAllocDevice(context, DESC(ze_device_mem_alloc_desc_t, DEVICE_MEM_ALLOC_DESC, 0), bytes, 0, device, &memory));
  return memory;
}

static ze_command_list_handle_t immediate_list(ze_device_handle_t device) {
  ze_command_list_handle_t list;
  ZE(zeCommandListCreateImmediate(context, device, DESC(ze_command_queue_desc_t, COMMAND_QUEUE_DESC, 0), &list));
  return list;
}

// Waits for all commands of the list.
static void finish(ze_command_list_handle_t list) {
  ze_event_pool_handle_t pool;
  ze_event_handle_t done;
  ZE(zeEventPoolCreate(context, DESC(ze_event_pool_desc_t, EVENT_POOL_DESC, 1, 1), 0, NULL, &pool));
  ZE(zeEventCreate(pool, DESC(ze_event_desc_t, EVENT_DESC, 0), &done));
  ZE(zeCommandListAppendBarrier(list, done, 0, NULL));
  ZE(zeEventHostSynchronize(done, UINT64_MAX));
  ZE(zeEventDestroy(done));
  ZE(zeEventPoolDestroy(pool));
}
