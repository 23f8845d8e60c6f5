// Memory and events that processes share. Most cases fork before either side starts Level Zero.
// silent: same_process host_memory peer_writes outlives_owner bare_descriptor ping_pong sleeping_owner polled_memory
// silent: many_handles blocking_free
// silent: peer_writes ping_pong --device=max-1550 --devices=2
// reports: past_opened closed_in_use freed_before_opening closes_own unshared_pool
#include "level-zero.h"

#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { BYTES = 10000 };
static int peer;
static ze_command_list_handle_t list;

static void start_alone(void) {
  start();
  list = immediate_list(*devices);
}

// Runs the two sides, each on a tile of its own if there are two.
static void pair(void (*owner)(void), void (*guest)(void)) {
  int ends[2], status;
  EXPECT(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) == 0);
  const bool is_guest = fork() == 0;
  peer = ends[is_guest];
  close(ends[!is_guest]);
  setenv("ZE_AFFINITY_MASK", is_guest ? "1" : "0", 1);
  start_alone();
  if (is_guest) guest(), exit(0);
  owner();
  EXPECT(wait(&status) > 0 && status == 0);
}

#define TELL(value) EXPECT(write(peer, &(value), sizeof(value)) == sizeof(value))
#define HEAR(value) EXPECT(read(peer, &(value), sizeof(value)) == sizeof(value))

static void meet(void) {
  char token = 0;
  TELL(token);
  HEAR(token);
}

static ze_ipc_mem_handle_t handle_of(void *memory) {
  ze_ipc_mem_handle_t handle;
  ZE(zeMemGetIpcHandle(context, memory, &handle));
  return handle;
}

static char *opened(ze_ipc_mem_handle_t handle) {
  void *memory;
  ZE(zeMemOpenIpcHandle(context, *devices, handle, 0, &memory));
  return memory;
}

static char *offer(void) {
  char *memory = device_memory(*devices, BYTES);
  const ze_ipc_mem_handle_t handle = handle_of(memory);
  TELL(handle);
  return memory;
}

static char *take(void) {
  ze_ipc_mem_handle_t handle;
  HEAR(handle);
  return opened(handle);
}

static void offer_events(ze_event_handle_t events[2], bool is_owner) {
  ze_event_pool_handle_t pool;
  ze_ipc_event_pool_handle_t handle;
  if (is_owner) {
    const uint32_t flags = ZE_EVENT_POOL_FLAG_HOST_VISIBLE | ZE_EVENT_POOL_FLAG_IPC;
    ZE(zeEventPoolCreate(context, DESC(ze_event_pool_desc_t, EVENT_POOL_DESC, flags, 2), 0, NULL, &pool));
    ZE(zeEventPoolGetIpcHandle(pool, &handle));
  } else {
    HEAR(handle);
    ZE(zeEventPoolOpenIpcHandle(context, handle, &pool));
  }
  for (uint32_t i = 0; i < 2; ++i) ZE(zeEventCreate(pool, DESC(ze_event_desc_t, EVENT_DESC, i), &events[i]));
  if (is_owner) TELL(handle);
}

static void fill(char *memory, char value, ze_event_handle_t signal) {
  ZE(zeCommandListAppendMemoryFill(list, memory, &value, 1, BYTES, signal, 0, NULL));
}

static char last_byte(const char *memory) {
  char value;
  ZE(zeCommandListAppendBarrier(list, NULL, 0, NULL));
  ZE(zeCommandListAppendMemoryCopy(list, &value, memory + BYTES - 1, 1, NULL, 0, NULL));
  finish(list);
  return value;
}

static void same_process(void) {
  start_alone();
  char *memory = device_memory(*devices, BYTES);
  fill(memory, 5, NULL);
  finish(list);
  char *again = opened(handle_of(memory + 100));
  EXPECT(again != memory && last_byte(again) == 5);
  ZE(zeMemCloseIpcHandle(context, again));
  EXPECT(last_byte(memory) == 5);
  ZE(zeMemFree(context, memory));
}

static void host_memory(void) {
  char *memory;
  start_alone();
  ZE(zeMemAllocHost(context, DESC(ze_host_mem_alloc_desc_t, HOST_MEM_ALLOC_DESC, 0), BYTES, 0, (void **)&memory));
  memory[0] = 3;
  char *again = opened(handle_of(memory));
  again[BYTES - 1] = again[0] + 1;
  ZE(zeMemCloseIpcHandle(context, again));
  EXPECT(last_byte(memory) == 4 && memory[BYTES - 1] == 4);
  ZE(zeMemFree(context, memory));
}

// Programs close the descriptor in a handle, or send only that.
static void bare_descriptor(void) {
  start_alone();
  char *memory = device_memory(*devices, BYTES);
  fill(memory, 6, NULL);
  ze_ipc_mem_handle_t handle = handle_of(memory), bare = {0};
  const int copy = dup(*(int *)handle.data);
  close(*(int *)handle.data);
  memcpy(bare.data, &copy, sizeof copy);
  finish(list);
  EXPECT(last_byte(opened(bare)) == 6 && last_byte(opened(handle)) == 6);
  ZE(zeMemFree(context, memory));
}

// Enough for slots to be used again, and for descriptors to run out if any stayed open.
static void many_handles(void) {
  start_alone();
  const int first_free = dup(0);
  close(first_free);
  for (int round = 0; round < 2200; ++round) {
    char *memory = device_memory(*devices, BYTES), *again = opened(handle_of(memory));
    fill(again, round, NULL);
    finish(list);
    ZE(zeMemCloseIpcHandle(context, again));
    EXPECT(last_byte(memory) == (char)round);
    ZE(zeMemFree(context, memory));
  }
  EXPECT(dup(0) < first_free + 8);
}

static void own_and_read(void) {
  char *memory = offer();
  meet();
  EXPECT(last_byte(memory) == 7);
  ZE(zeMemFree(context, memory));
}

static void write_and_close(void) {
  char *memory = take();
  fill(memory, 7, NULL);
  finish(list);
  ZE(zeMemCloseIpcHandle(context, memory));
  meet();
}

static void peer_writes(void) { pair(own_and_read, write_and_close); }

static void free_early(void) {
  char *memory = offer();
  fill(memory, 8, NULL);
  finish(list);
  meet();
  ZE(zeMemFree(context, memory));
  meet();
}

static void read_late(void) {
  char *memory = take();
  meet(), meet();
  EXPECT(last_byte(memory) == 8);
}

static void outlives_owner(void) { pair(free_early, read_late); }

// Only the way through the guest orders the owner's fill and copy, and all is submitted before any of it runs.
static void serve(void) {
  ze_event_handle_t events[2];
  char *memory = offer(), seen[20];
  offer_events(events, true);
  for (int round = 0; round < 20; ++round) {
    fill(memory, 2 * round, events[0]);
    ZE(zeCommandListAppendMemoryCopy(list, seen + round, memory, 1, NULL, 1, events + 1));
    ZE(zeCommandListAppendEventReset(list, events[1]));
    ZE(zeCommandListAppendBarrier(list, NULL, 0, NULL));
  }
  meet();
  finish(list);
  for (int round = 0; round < 20; ++round) EXPECT(seen[round] == 2 * round + 1);
  ZE(zeMemFree(context, memory));
}

static void answer(void) {
  ze_event_handle_t events[2];
  char *memory = take();
  offer_events(events, false);
  meet();
  // Longer than a wait for nothing takes to be reported.
  usleep(500000);
  for (int round = 0; round < 20; ++round) {
    ZE(zeEventHostSynchronize(events[0], UINT64_MAX));
    ZE(zeEventHostReset(events[0]));
    EXPECT(last_byte(memory) == 2 * round);
    fill(memory, 2 * round + 1, events[1]);
  }
  finish(list);
}

static void ping_pong(void) { pair(serve, answer); }

// The owner never waits, and learns only from the guest that its fill is done.
static void signal_and_sleep(void) {
  ze_event_handle_t events[2];
  char *memory = offer();
  offer_events(events, true);
  fill(memory, 9, events[0]);
  meet();
  ZE(zeMemFree(context, memory));
}

static void wait_and_wake(void) {
  ze_event_handle_t events[2];
  char *memory = take();
  offer_events(events, false);
  ZE(zeCommandListAppendWaitOnEvents(list, 1, events));
  EXPECT(last_byte(memory) == 9);
  meet();
}

static void sleeping_owner(void) { pair(signal_and_sleep, wait_and_wake); }

static void fill_and_sleep(void) {
  char *memory = offer();
  fill(memory, 10, NULL);
  meet();
  finish(list);
  ZE(zeMemFree(context, memory));
}

static void poll_and_wake(void) {
  char *memory = take();
  while (last_byte(memory) != 10) usleep(10000);
  meet();
}

static void polled_memory(void) { pair(fill_and_sleep, poll_and_wake); }

static void free_behind_peer(void) {
  ze_event_handle_t events[2];
  char *memory = device_memory(*devices, BYTES);
  offer_events(events, true);
  ZE(zeCommandListAppendWaitOnEvents(list, 1, events));
  fill(memory, 0, NULL);
  meet();
  const uint32_t policy = ZE_DRIVER_MEMORY_FREE_POLICY_EXT_FLAG_BLOCKING_FREE;
  ZE(zeMemFreeExt(context, DESC(ze_memory_free_ext_desc_t, MEMORY_FREE_EXT_DESC, policy), memory));
  ZE(zeEventQueryStatus(events[0]));
}

static void signal_later(void) {
  ze_event_handle_t events[2];
  offer_events(events, false);
  meet();
  usleep(200000);
  ZE(zeEventHostSignal(events[0]));
}

static void blocking_free(void) { pair(free_behind_peer, signal_later); }

static void past_opened(void) {
  start_alone();
  char *memory = device_memory(*devices, BYTES), *again = opened(handle_of(memory));
  fill(again + 1, 0, NULL);
  finish(list);
  ZE(zeMemFree(context, memory));
}

static void closed_in_use(void) {
  ze_event_handle_t gate;
  ze_event_pool_handle_t pool;
  start_alone();
  ZE(zeEventPoolCreate(context, DESC(ze_event_pool_desc_t, EVENT_POOL_DESC, 1, 1), 0, NULL, &pool));
  ZE(zeEventCreate(pool, DESC(ze_event_desc_t, EVENT_DESC, 0), &gate));
  char *memory = device_memory(*devices, BYTES), *again = opened(handle_of(memory));
  ZE(zeCommandListAppendWaitOnEvents(list, 1, &gate));
  fill(again, 0, NULL);
  ZE(zeMemCloseIpcHandle(context, again));
  ZE(zeEventHostSignal(gate));
  finish(list);
  ZE(zeMemFree(context, memory));
}

// The second allocation gets the descriptors of the first.
static void freed_before_opening(void) {
  start_alone();
  void *memory = device_memory(*devices, BYTES), *again;
  const ze_ipc_mem_handle_t handle = handle_of(memory);
  ZE(zeMemFree(context, memory));
  handle_of(memory = device_memory(*devices, BYTES));
  EXPECT(zeMemOpenIpcHandle(context, *devices, handle, 0, &again) == ZE_RESULT_ERROR_INVALID_ARGUMENT);
  ZE(zeMemFree(context, memory));
}

static void closes_own(void) {
  start_alone();
  void *memory = device_memory(*devices, BYTES);
  EXPECT(zeMemCloseIpcHandle(context, memory) == ZE_RESULT_ERROR_INVALID_ARGUMENT);
  ZE(zeMemFree(context, memory));
}

static void unshared_pool(void) {
  ze_event_pool_handle_t pool;
  ze_ipc_event_pool_handle_t handle;
  start_alone();
  ZE(zeEventPoolCreate(context, DESC(ze_event_pool_desc_t, EVENT_POOL_DESC, 1, 1), 0, NULL, &pool));
  EXPECT(zeEventPoolGetIpcHandle(pool, &handle) == ZE_RESULT_ERROR_INVALID_ARGUMENT);
}

int main(int argc, char **argv) {
  CASE(same_process) CASE(host_memory) CASE(bare_descriptor) CASE(many_handles) CASE(peer_writes) CASE(outlives_owner)
  CASE(ping_pong) CASE(sleeping_owner) CASE(polled_memory) CASE(past_opened) CASE(closed_in_use)
  CASE(freed_before_opening) CASE(closes_own) CASE(unshared_pool) CASE(blocking_free)
  return 2;
}
