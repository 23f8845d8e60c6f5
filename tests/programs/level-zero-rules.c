// Level Zero's rules for events, for the lives of objects and for residency. CASE-fixed is the correct twin of CASE.
// reports: signalled_again list_run_again reset_under_signal reset_under_wait pulse appended_reset late_reset
// reports: hidden_event event_destroyed pool_destroyed pool_before_event list_destroyed list_reset queue_destroyed
// reports: fence_reset kernel_destroyed module_destroyed recorded_event stored_pointer evicted gate_left_open
// reports: signalled_again --run-commands=at-once
// silent: signalled_again-fixed list_run_again-fixed reset_under_signal-fixed reset_under_wait-fixed pulse-fixed
// silent: appended_reset-fixed late_reset-fixed hidden_event-fixed event_destroyed-fixed pool_destroyed-fixed
// silent: pool_before_event-fixed list_destroyed-fixed list_reset-fixed queue_destroyed-fixed fence_reset-fixed
// silent: kernel_destroyed-fixed module_destroyed-fixed recorded_event-fixed stored_pointer-fixed evicted-fixed
// silent: only_timed reset_in_list handshake reset_behind_gate known_by_event passed_wait
// silent: gate_left_open-fixed one_side_first also_an_argument
// silent: stored_pointer --checks=races
#include "level-zero.h"

#undef CASE
#define CASE(name) if (!strncmp(argv[1], #name, strcspn(argv[1], "-")) && strlen(#name) == strcspn(argv[1], "-")) name(bug);

// kernel void follow(global int *global *table, global int *spare) { **table = 7; }
static const uint32_t spirv[] = {
    0x07230203, 0x00010000, 0, 12, 0,
    2 << 16 | 17, 4, 2 << 16 | 17, 6, 3 << 16 | 14, 2, 2,                     // capabilities and memory model
    5 << 16 | 15, 6, 7, 0x6c6c6f66, 0x776f,                                   // entry point
    2 << 16 | 19, 1, 4 << 16 | 21, 2, 32, 0, 4 << 16 | 43, 2, 6, 7,           // void, int, 7
    4 << 16 | 32, 3, 5, 2, 4 << 16 | 32, 4, 5, 3, 5 << 16 | 33, 5, 1, 4, 3,   // the pointers and the kernel's type
    5 << 16 | 54, 1, 7, 0, 5, 3 << 16 | 55, 4, 8, 3 << 16 | 55, 3, 9,         // its head
    2 << 16 | 248, 10, 4 << 16 | 61, 3, 11, 8, 3 << 16 | 62, 11, 6, 1 << 16 | 253, 1 << 16 | 56,
};

static ze_command_queue_handle_t queue;
static ze_command_list_handle_t first, second, recorded;
static ze_fence_handle_t fence;
static ze_event_pool_handle_t pool;
static ze_event_handle_t ready, done, go;
static ze_module_handle_t module;
static ze_kernel_handle_t kernel;
static int *cells, **table;

static ze_event_handle_t event_in(ze_event_pool_handle_t pool, uint32_t index) {
  ze_event_handle_t event;
  ZE(zeEventCreate(pool, DESC(ze_event_desc_t, EVENT_DESC, index), &event));
  return event;
}

#define FILL(list, cell, signal, ...) \
  ZE(zeCommandListAppendMemoryFill(list, cells + cell, "x", 1, 4, signal, WAITS(__VA_ARGS__)))
#define LAUNCH(list, signal) \
  ZE(zeCommandListAppendLaunchKernel(list, kernel, &(ze_group_count_t){1, 1, 1}, signal, 0, NULL))
#define WAITS(...) sizeof(ze_event_handle_t[]){NULL, __VA_ARGS__} / 8 - 1, (ze_event_handle_t[]){NULL, __VA_ARGS__} + 1
#define WAIT(event) ZE(zeEventHostSynchronize(event, UINT64_MAX))
#define EXECUTE() ZE(zeCommandQueueExecuteCommandLists(queue, 1, &recorded, fence))
#define JOIN() (ZE(zeFenceHostSynchronize(fence, UINT64_MAX)), ZE(zeFenceReset(fence)))

static void signalled_again(bool bug) {
  FILL(first, 0, done);
  WAIT(done);
  if (!bug) ZE(zeEventHostReset(done));
  FILL(first, 1, done);
  WAIT(done);
}

static void list_run_again(bool bug) {
  FILL(recorded, 0, ready);
  FILL(recorded, 0, NULL, ready);
  if (!bug) ZE(zeCommandListAppendEventReset(recorded, ready));
  ZE(zeCommandListClose(recorded));
  for (int round = 0; round < 2; ++round) EXECUTE(), JOIN();
}

static void gate_left_open(bool bug) {
  for (int round = 0; round < 2; ++round) {
    FILL(first, 0, done, go);
    ZE(zeEventHostSignal(go));
    WAIT(done);
    ZE(zeEventHostReset(done));
    if (!bug) ZE(zeEventHostReset(go));
  }
}

static void reset_under_signal(bool bug) {
  FILL(first, 0, done);
  if (!bug) WAIT(done);
  ZE(zeEventHostReset(done));
}

static void reset_under_wait(bool bug) {
  FILL(first, 0, ready);
  FILL(second, 0, done, ready);
  WAIT(bug ? ready : done);
  ZE(zeEventHostReset(ready));
}

static void pulse(bool bug) {
  FILL(first, 0, done, go);
  ZE(zeEventHostSignal(go));
  if (!bug) WAIT(done);
  ZE(zeEventHostReset(go));
}

static void appended_reset(bool bug) {
  FILL(first, 0, ready);
  FILL(second, 0, NULL, ready);
  ZE(zeCommandListAppendEventReset(bug ? first : second, ready));
}

static void late_reset(bool bug) {
  ZE(zeCommandListAppendEventReset(first, done));
  FILL(first, 0, ready);
  if (!bug) ZE(zeCommandListAppendWaitOnEvents(second, 1, &ready));
  FILL(second, 1, done);
}

static void hidden_event(bool bug) {
  ze_event_pool_handle_t plain;
  ZE(zeEventPoolCreate(context, DESC(ze_event_pool_desc_t, EVENT_POOL_DESC, 0, 1), 0, NULL, &plain));
  const ze_event_handle_t hidden = event_in(plain, 0);
  FILL(first, 0, hidden);
  FILL(second, 1, done, hidden);
  while (zeEventQueryStatus(bug ? hidden : done) == ZE_RESULT_NOT_READY) {}
}

static void event_destroyed(bool bug) {
  FILL(first, 0, ready);
  FILL(second, 0, done, ready);
  WAIT(bug ? ready : done);
  ZE(zeEventDestroy(ready));
}

static void pool_destroyed(bool bug) {
  FILL(first, 0, done);
  if (!bug) WAIT(done);
  ZE(zeEventPoolDestroy(pool));
}

static void pool_before_event(bool bug) {
  if (bug) ZE(zeEventPoolDestroy(pool));
  ZE(zeEventDestroy(done));
}

static void list_destroyed(bool bug) {
  ze_command_list_handle_t own = immediate_list(*devices);
  FILL(own, 0, done);
  if (!bug) WAIT(done);
  ZE(zeCommandListDestroy(own));
}

static void execute_fill(bool waits) {
  FILL(recorded, 0, done);
  ZE(zeCommandListAppendBarrier(recorded, NULL, 0, NULL));
  ZE(zeCommandListClose(recorded));
  EXECUTE();
  if (waits) WAIT(done);
}

static void list_reset(bool bug) {
  execute_fill(!bug);
  ZE(zeCommandListReset(recorded));
}

static void queue_destroyed(bool bug) {
  execute_fill(!bug);
  ZE(zeCommandQueueDestroy(queue));
}

static void fence_reset(bool bug) {
  execute_fill(!bug);
  ZE(zeFenceReset(fence));
}

static void kernel_destroyed(bool bug) {
  ZE(zeKernelSetIndirectAccess(kernel, ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE));
  LAUNCH(first, done);
  if (!bug) WAIT(done);
  ZE(zeKernelDestroy(kernel));
}

static void module_destroyed(bool bug) {
  ZE(zeKernelSetIndirectAccess(kernel, ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE));
  LAUNCH(first, done);
  if (!bug) WAIT(done);
  ZE(zeModuleDestroy(module));
}

static void recorded_event(bool bug) {
  FILL(recorded, 0, done);
  ZE(zeCommandListClose(recorded));
  ZE(zeEventDestroy(bug ? done : ready));
  EXECUTE(), JOIN();
}

static void expect_followed(void) {
  int seen = 0;
  ZE(zeCommandListAppendMemoryCopy(second, &seen, cells, 4, done, 1, &ready));
  WAIT(done);
  EXPECT(seen == 7);
}

static void stored_pointer(bool bug) {
  ZE(zeKernelSetIndirectAccess(kernel, bug ? ZE_KERNEL_INDIRECT_ACCESS_FLAG_HOST : ZE_KERNEL_INDIRECT_ACCESS_FLAG_DEVICE));
  LAUNCH(first, ready);
  expect_followed();
}

static void evicted(bool bug) {
  ZE(zeContextMakeMemoryResident(context, *devices, cells, 64));
  if (bug) ZE(zeContextEvictMemory(context, *devices, cells, 64));
  LAUNCH(first, ready);
  expect_followed();
}

static void also_an_argument(bool bug) {
  ZE(zeKernelSetArgumentValue(kernel, 1, sizeof cells, &(int *){cells + 3}));
  LAUNCH(first, ready);
  expect_followed();
}

// Nobody relies on the event, since the fence comes first.
static void only_timed(bool bug) {
  FILL(recorded, 0, done);
  ZE(zeCommandListClose(recorded));
  for (int round = 0; round < 3; ++round) EXECUTE(), JOIN(), WAIT(done);
}

static void reset_in_list(bool bug) {
  for (int round = 0; round < 3; ++round) {
    ZE(zeCommandListAppendEventReset(first, ready));
    FILL(first, round, ready);
    FILL(first, round, NULL, ready);
  }
}

// Each list resets what it has waited for. The one that waits is submitted first in some rounds, and last in others.
static void handshake(bool bug) {
  ZE(zeEventHostSignal(done));
  for (int turn = 0; turn < 8; ++turn) {
    const bool produces = (turn + turn / 2) % 2;
    ze_command_list_handle_t list = produces ? first : second;
    ZE(zeCommandListAppendWaitOnEvents(list, 1, produces ? &done : &ready));
    ZE(zeCommandListAppendEventReset(list, produces ? done : ready));
    FILL(list, 0, produces ? ready : done);
  }
}

// The same with all of one side submitted before any of the other.
static void one_side_first(bool bug) {
  for (int turn = 0; turn < 8; ++turn) {
    const bool produces = turn < 4;
    ze_command_list_handle_t list = produces ? first : second;
    if (turn > 0) ZE(zeCommandListAppendWaitOnEvents(list, 1, produces ? &done : &ready));
    if (turn > 0) ZE(zeCommandListAppendEventReset(list, produces ? done : ready));
    FILL(list, 0, produces ? ready : done);
  }
}

// Nothing can run before the gate opens, so the reset is in time.
static void reset_behind_gate(bool bug) {
  FILL(first, 0, done, go);
  ZE(zeEventHostReset(done));
  ZE(zeEventHostSignal(go));
  WAIT(done);
}

static void known_by_event(bool bug) {
  FILL(first, 0, ready);
  FILL(second, 0, done, ready);
  while (zeEventQueryStatus(done) == ZE_RESULT_NOT_READY) {}
  ZE(zeEventHostReset(ready));
  ZE(zeEventDestroy(ready));
}

// A GPU reads a list in order, so it is past the wait when a later command has ended.
static void passed_wait(bool bug) {
  ZE(zeEventHostSignal(go));
  FILL(first, 0, NULL, go);
  FILL(first, 1, done);
  WAIT(done);
  ZE(zeEventHostReset(go));
}

int main(int argc, char **argv) {
  const bool bug = !strstr(argv[1], "-fixed");
  start();
  first = immediate_list(*devices), second = immediate_list(*devices);
  ZE(zeCommandQueueCreate(context, *devices, DESC(ze_command_queue_desc_t, COMMAND_QUEUE_DESC, 0), &queue));
  ZE(zeCommandListCreate(context, *devices, DESC(ze_command_list_desc_t, COMMAND_LIST_DESC, 0), &recorded));
  ZE(zeFenceCreate(queue, DESC(ze_fence_desc_t, FENCE_DESC, 0), &fence));
  ZE(zeEventPoolCreate(context, DESC(ze_event_pool_desc_t, EVENT_POOL_DESC, 1, 3), 0, NULL, &pool));
  ready = event_in(pool, 0), done = event_in(pool, 1), go = event_in(pool, 2);
  cells = device_memory(*devices, 64);
  ZE(zeMemAllocHost(context, DESC(ze_host_mem_alloc_desc_t, HOST_MEM_ALLOC_DESC, 0), 8, 0, (void **)&table));
  *table = cells;
  const ze_module_desc_t *code = DESC(ze_module_desc_t, MODULE_DESC, ZE_MODULE_FORMAT_IL_SPIRV, sizeof spirv, (void *)spirv);
  ZE(zeModuleCreate(context, *devices, code, &module, NULL));
  ZE(zeKernelCreate(module, DESC(ze_kernel_desc_t, KERNEL_DESC, 0, "follow"), &kernel));
  ZE(zeKernelSetArgumentValue(kernel, 0, sizeof table, &table));
  ZE(zeKernelSetArgumentValue(kernel, 1, sizeof cells, NULL));

  CASE(signalled_again) CASE(list_run_again) CASE(reset_under_signal) CASE(reset_under_wait) CASE(pulse)
  CASE(appended_reset) CASE(late_reset) CASE(hidden_event) CASE(event_destroyed) CASE(pool_destroyed)
  CASE(pool_before_event) CASE(list_destroyed) CASE(list_reset) CASE(queue_destroyed) CASE(fence_reset)
  CASE(kernel_destroyed) CASE(module_destroyed) CASE(recorded_event) CASE(stored_pointer) CASE(evicted)
  CASE(also_an_argument) CASE(only_timed) CASE(reset_in_list) CASE(handshake) CASE(reset_behind_gate)
  CASE(known_by_event) CASE(passed_wait) CASE(gate_left_open) CASE(one_side_first)

  finish(first), finish(second);
  const ze_memory_free_ext_desc_t blocking = {ZE_STRUCTURE_TYPE_MEMORY_FREE_EXT_DESC, NULL, 1};
  ZE(zeMemFreeExt(context, &blocking, cells));
  ZE(zeMemFreeExt(context, &blocking, table));
  puts("ok");
}
