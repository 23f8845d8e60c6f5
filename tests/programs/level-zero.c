// Plain Level Zero: lists, fences, events, modules and their misuse. CASE-fixed is the correct twin of CASE.
// reports: barrier_between_copies gated_list_again signal_from_thread stale_event list_not_closed null_copy
// reports: unsupported_function native_binary argument_not_set download_too_long wide_argument fitting_argument
// silent: barrier_between_copies-fixed gated_list_again-fixed signal_from_thread-fixed stale_event-fixed
// silent: list_not_closed-fixed null_copy-fixed unsupported_function-fixed native_binary-fixed argument_not_set-fixed
// silent: download_too_long-fixed upload_from_middle wide_argument-fixed
#include <level_zero/ze_api.h>

#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MUST(call) ((call) == ZE_RESULT_SUCCESS ? (void)0 : (printf("line %d failed\n", __LINE__), exit(2)))
#define DESC(type, tag, ...) (&(type){ZE_STRUCTURE_TYPE_##tag, NULL, __VA_ARGS__})

static ze_context_handle_t context;
static ze_device_handle_t device;
static ze_command_queue_handle_t queue;
static ze_command_list_handle_t list, immediate;
static ze_event_handle_t events[2];
static ze_fence_handle_t fence;
static int *data;

#include "store-kernel.h"

static ze_result_t load(ze_module_format_t format, const void *bytes, size_t size, ze_module_handle_t *module) {
  return zeModuleCreate(context, device, DESC(ze_module_desc_t, MODULE_DESC, format, size, bytes), module, NULL);
}

static ze_kernel_handle_t store_kernel(void) {
  ze_module_handle_t module;
  ze_kernel_handle_t kernel;
  MUST(load(ZE_MODULE_FORMAT_IL_SPIRV, spirv, sizeof spirv, &module));
  MUST(zeKernelCreate(module, DESC(ze_kernel_desc_t, KERNEL_DESC, 0, "store"), &kernel));
  MUST(zeKernelSetArgumentValue(kernel, 0, sizeof data, &data));
  return kernel;
}

static void execute(void) {
  MUST(zeCommandQueueExecuteCommandLists(queue, 1, &list, fence));
}

static bool barrier_between_copies(bool bug) {
  MUST(zeCommandListAppendMemoryCopy(list, data + 1, data, 4, NULL, 0, NULL));
  if (!bug) MUST(zeCommandListAppendBarrier(list, NULL, 0, NULL));
  MUST(zeCommandListAppendMemoryCopy(list, data + 2, data + 1, 4, NULL, 0, NULL));
  MUST(zeCommandListClose(list));
  data[0] = 5;
  execute();
  MUST(zeCommandQueueSynchronize(queue, UINT64_MAX));
  return data[2] == 5;
}

// The host writes the input after the submission, and only then lets the copy go.
static bool gated_list_again(bool bug) {
  MUST(zeCommandListAppendMemoryCopy(list, data + 1, data, 4, NULL, 1, events));
  MUST(zeCommandListAppendEventReset(list, events[0]));
  MUST(zeCommandListClose(list));
  for (int round = 1; round <= 3; ++round) {
    execute();
    data[0] = round;
    if (zeFenceHostSynchronize(fence, 1000) != ZE_RESULT_NOT_READY) return false;
    if (!bug) MUST(zeEventHostSignal(events[0]));
    if (zeFenceHostSynchronize(fence, UINT64_MAX) != ZE_RESULT_SUCCESS) return bug;
    MUST(zeFenceReset(fence));
    if (data[1] != round) return false;
  }
  return true;
}

static void *signal_later(void *event) {
  usleep(500000);
  MUST(zeEventHostSignal(event));
  return NULL;
}

static bool signal_from_thread(bool bug) {
  pthread_t thread;
  pthread_create(&thread, NULL, signal_later, events[bug]);
  const ze_result_t result = zeEventHostSynchronize(events[0], UINT64_MAX);
  return pthread_join(thread, NULL) == 0 && result == (bug ? ZE_RESULT_ERROR_DEVICE_LOST : ZE_RESULT_SUCCESS);
}

static bool stale_event(bool bug) {
  MUST(zeEventDestroy(events[1]));
  return (zeEventHostSignal(events[bug]) != ZE_RESULT_SUCCESS) == bug;
}

static bool list_not_closed(bool bug) {
  if (!bug) MUST(zeCommandListClose(list));
  return (zeCommandQueueExecuteCommandLists(queue, 1, &list, NULL) != ZE_RESULT_SUCCESS) == bug;
}

static bool null_copy(bool bug) {
  const int *from = bug ? NULL : data + 1;
  const ze_result_t result = zeCommandListAppendMemoryCopy(immediate, data, from, 4, *events, 0, NULL);
  return bug ? result == ZE_RESULT_ERROR_INVALID_NULL_POINTER : zeEventHostSynchronize(*events, UINT64_MAX) == 0;
}

static bool download_too_long(bool bug) {
  char *block = malloc(bug ? 24 : 64);
  MUST(zeCommandListAppendMemoryCopy(immediate, block, data, 64, *events, 0, NULL));
  MUST(zeEventHostSynchronize(*events, UINT64_MAX));
  free(block);
  return true;
}

// Each word looks like the allocator's header of a block of 24 bytes.
static bool upload_from_middle(bool bug) {
  size_t *block = malloc(256);
  for (int i = 0; i < 32; ++i) block[i] = 33;
  MUST(zeCommandListAppendMemoryCopy(immediate, data, block + 4, 64, *events, 0, NULL));
  MUST(zeEventHostSynchronize(*events, UINT64_MAX));
  free(block);
  return data[14] == 33;
}

static bool unsupported_function(bool bug) {
  const size_t bytes = 4096;
  return !bug || zeDeviceReserveCacheExt(device, 0, bytes) == ZE_RESULT_ERROR_UNSUPPORTED_FEATURE;
}

static bool native_binary(bool bug) {
  ze_module_handle_t module;
  if (load(ZE_MODULE_FORMAT_NATIVE, "\177ELF", 4, &module) == ZE_RESULT_SUCCESS) return false;
  if (bug) return true;
  uint8_t binary[1024];
  size_t size = sizeof binary;
  MUST(load(ZE_MODULE_FORMAT_IL_SPIRV, spirv, sizeof spirv, &module));
  MUST(zeModuleGetNativeBinary(module, &size, binary));
  return load(ZE_MODULE_FORMAT_NATIVE, binary, size, &module) == ZE_RESULT_SUCCESS;
}

static bool argument_not_set(bool bug) {
  const ze_kernel_handle_t kernel = store_kernel();
  if (!bug) MUST(zeKernelSetArgumentValue(kernel, 1, sizeof(int), &(int){42}));
  const ze_group_count_t one = {1, 1, 1};
  if (zeCommandListAppendLaunchKernel(immediate, kernel, &one, *events, 0, NULL)) return bug;
  while (zeEventQueryStatus(*events) == ZE_RESULT_NOT_READY) {}
  ze_kernel_timestamp_result_t times;
  MUST(zeEventQueryKernelTimestamp(*events, &times));
  return data[0] == 42 && times.global.kernelStart < times.global.kernelEnd;
}

static bool stores(const void *value, size_t size, int expected) {
  const ze_kernel_handle_t kernel = store_kernel();
  MUST(zeKernelSetArgumentValue(kernel, 1, size, value));
  MUST(zeCommandListAppendLaunchKernel(immediate, kernel, &(ze_group_count_t){1, 1, 1}, *events, 0, NULL));
  MUST(zeEventHostSynchronize(*events, UINT64_MAX));
  return data[0] == expected;
}

static bool wide_argument(bool bug) { return stores(&(int64_t){(INT64_C(1) << 32) + 7}, bug ? 8 : 4, 7); }

static bool fitting_argument(bool bug) { return stores(&(int64_t){-7}, bug ? 8 : 4, -7); }

int main(int argc, char **argv) {
#define CASE(name) {#name, name}
  static const struct {
    const char *name;
    bool (*run)(bool bug);
  } cases[] = {CASE(barrier_between_copies), CASE(gated_list_again), CASE(signal_from_thread),
               CASE(stale_event),            CASE(list_not_closed),  CASE(null_copy),
               CASE(unsupported_function),   CASE(native_binary),    CASE(argument_not_set),
               CASE(download_too_long),      CASE(upload_from_middle), CASE(wide_argument),
               CASE(fitting_argument)};
  uint32_t one = 1;
  ze_driver_handle_t driver;
  ze_event_pool_handle_t pool;
  MUST(zeInit(0));
  MUST(zeDriverGet(&one, &driver));
  MUST(zeDeviceGet(driver, &one, &device));
  MUST(zeContextCreate(driver, DESC(ze_context_desc_t, CONTEXT_DESC, 0), &context));
  MUST(zeCommandQueueCreate(context, device, DESC(ze_command_queue_desc_t, COMMAND_QUEUE_DESC, 0), &queue));
  MUST(zeCommandListCreate(context, device, DESC(ze_command_list_desc_t, COMMAND_LIST_DESC, 0), &list));
  MUST(zeCommandListCreateImmediate(context, device, DESC(ze_command_queue_desc_t, COMMAND_QUEUE_DESC, 0), &immediate));
  MUST(zeFenceCreate(queue, DESC(ze_fence_desc_t, FENCE_DESC, 0), &fence));
  const uint32_t flags = ZE_EVENT_POOL_FLAG_HOST_VISIBLE | ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP;
  MUST(zeEventPoolCreate(context, DESC(ze_event_pool_desc_t, EVENT_POOL_DESC, flags, 2), 0, NULL, &pool));
  for (uint32_t i = 0; i < 2; ++i) MUST(zeEventCreate(pool, DESC(ze_event_desc_t, EVENT_DESC, i), &events[i]));
  MUST(zeMemAllocHost(context, DESC(ze_host_mem_alloc_desc_t, HOST_MEM_ALLOC_DESC, 0), 64, 0, (void **)&data));
  memset(data, 0, 64);

  bool right = false;
  for (size_t i = 0; i < sizeof cases / sizeof *cases; ++i)
    if (strstr(argv[1], cases[i].name) == argv[1]) right = cases[i].run(!strstr(argv[1], "-fixed"));
  MUST(zeMemFree(context, data));
  puts(right ? "ok" : "wrong result");
  return !right;
}
