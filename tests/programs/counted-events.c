// A counter-based event stands for the latest command that was to signal it.
// reports: signalled_again reset unordered_list
// silent: fresh waited_in_time
#include <level_zero/ze_api.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CASE(name) if (!strcmp(argv[1], name))
#define EXPECT(condition) ((condition) ? (void)0 : (printf("line %d: %s\n", __LINE__, #condition), exit(2)))
#define OK(call) EXPECT((call) == ZE_RESULT_SUCCESS)

// Debian's headers are older than these.
enum { IN_ORDER = 2, COUNTER_BASED_POOL = 0x20014, FOR_IMMEDIATE_LISTS = 1 };

static ze_device_handle_t device;
static ze_context_handle_t context;

static ze_command_list_handle_t list_with(int flags) {
  ze_command_list_handle_t list;
  ze_command_queue_desc_t desc = {ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC, .flags = flags};
  OK(zeCommandListCreateImmediate(context, device, &desc, &list));
  return list;
}

static ze_result_t fill(ze_command_list_handle_t list, char* at, ze_event_handle_t signal) {
  return zeCommandListAppendMemoryFill(list, at, "x", 1, 8, signal, 0, NULL);
}

int main(int argc, char** argv) {
  uint32_t one = 1;
  ze_driver_handle_t driver;
  OK(zeInit(0) | zeDriverGet(&one, &driver) | zeDeviceGet(driver, &one, &device));
  OK(zeContextCreate(driver, &(ze_context_desc_t){ZE_STRUCTURE_TYPE_CONTEXT_DESC}, &context));
  struct { int stype; void* next; int flags; } counted = {COUNTER_BASED_POOL, NULL, FOR_IMMEDIATE_LISTS};
  ze_event_pool_handle_t pool;
  ze_event_handle_t event, done;
  OK(zeEventPoolCreate(context, &(ze_event_pool_desc_t){ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, &counted, 1, 2}, 0, NULL, &pool));
  OK(zeEventCreate(pool, &(ze_event_desc_t){ZE_STRUCTURE_TYPE_EVENT_DESC, NULL, 0}, &event));
  OK(zeEventCreate(pool, &(ze_event_desc_t){ZE_STRUCTURE_TYPE_EVENT_DESC, NULL, 1}, &done));
  char* bytes;
  ze_device_mem_alloc_desc_t on_device = {ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
  OK(zeMemAllocDevice(context, &on_device, 24, 8, device, (void**)&bytes));
  ze_command_list_handle_t first = list_with(IN_ORDER), second = list_with(IN_ORDER), reader = list_with(IN_ORDER);

  CASE("fresh") OK(zeEventHostSynchronize(event, UINT64_MAX));
  CASE("reset") EXPECT(zeEventHostReset(event) == ZE_RESULT_ERROR_UNSUPPORTED_FEATURE);
  CASE("unordered_list") EXPECT(fill(list_with(0), bytes, event) == ZE_RESULT_ERROR_INVALID_ARGUMENT);
  OK(fill(first, bytes, event));
  CASE("signalled_again") OK(fill(second, bytes + 8, event));
  OK(zeCommandListAppendMemoryCopy(reader, bytes + 16, bytes, 8, done, 1, &event));
  CASE("waited_in_time") OK(fill(second, bytes + 8, event));

  ze_event_handle_t all[] = {done, event};
  for (int i = 0; i < 2; i++) OK(zeEventHostSynchronize(all[i], UINT64_MAX));
  OK(zeCommandListAppendBarrier(first, done, 0, NULL) | zeEventHostSynchronize(done, UINT64_MAX));
  OK(zeMemFree(context, bytes));
  puts("ok");
}
