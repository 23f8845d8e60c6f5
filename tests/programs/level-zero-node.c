// The loader's other functions, Sysman, and the cards and tiles of a node.
// build: -Wl,-z,now
// silent: loader_names refusals free_memory mask_without_node
// silent: flat masked combined composite one_tile_of_card all_hidden peers --device=max-1550 --devices=4
// reports: full_card --device=max-1550 --devices=2
#define _GNU_SOURCE
#include "level-zero.h"

#include <dlfcn.h>
#include <level_zero/layers/zel_tracing_register_cb.h>
#include <level_zero/zes_api.h>
#include <level_zero/zet_api.h>

static void start_as(const char *hierarchy, const char *mask) {
  setenv("ZE_FLAT_DEVICE_HIERARCHY", hierarchy, 1);
  setenv("ZE_AFFINITY_MASK", mask, 1);
  start();
}

static ze_device_properties_t properties(ze_device_handle_t device) {
  ze_device_properties_t answer = {ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
  ZE(zeDeviceGetProperties(device, &answer));
  return answer;
}

static uint32_t bus(ze_device_handle_t device) {
  zes_pci_properties_t sysman = {ZES_STRUCTURE_TYPE_PCI_PROPERTIES};
  ze_pci_ext_properties_t core = {ZE_STRUCTURE_TYPE_PCI_EXT_PROPERTIES};
  ZE(zesDevicePciGetProperties(device, &sysman));
  ZE(zeDevicePciGetPropertiesExt(device, &core));
  EXPECT(sysman.address.bus == core.address.bus);
  return core.address.bus;
}

static uint64_t used(ze_device_handle_t device) {
  zes_mem_handle_t modules[4];
  uint32_t count = 4;
  uint64_t bytes = 0;
  ZE(zesDeviceEnumMemoryModules(device, &count, modules));
  while (count--) {
    zes_mem_state_t state = {ZES_STRUCTURE_TYPE_MEM_STATE};
    ZE(zesMemoryGetState(modules[count], &state));
    bytes += state.size - state.free;
  }
  return bytes;
}

static uint32_t tiles_of(ze_device_handle_t device, ze_device_handle_t *tiles) {
  uint32_t count = 2;
  ZE(zeDeviceGetSubDevices(device, &count, tiles));
  return count;
}

// Newer than the headers that the tests are built with.
static ze_device_handle_t root_of(ze_device_handle_t device) {
  ze_result_t (*get)(ze_device_handle_t, ze_device_handle_t *) = dlsym(RTLD_DEFAULT, "zeDeviceGetRootDevice");
  ZE(get(device, &device));
  return device;
}

static void loader_names(void) {
  void *loader = dlopen("libze_loader.so", RTLD_NOW);
  EXPECT(loader && loader == dlopen("libze_loader.so.1", RTLD_NOW) && dlsym(loader, "zeInit") == zeInit);
  EXPECT(dlsym(loader, "zelTracerGraphCreateExtRegisterCallback") && dlsym(loader, "zerGetDefaultContext"));
}

static void refusals(void) {
  uint32_t count = 0;
  start();
  EXPECT(zesDeviceEnumFans(*devices, &count, NULL) == ZE_RESULT_ERROR_UNSUPPORTED_FEATURE);
  EXPECT(zetMetricGroupGet(*devices, &count, NULL) == ZE_RESULT_ERROR_UNSUPPORTED_FEATURE);
  EXPECT(zelTracerInitRegisterCallback(NULL, ZEL_REGISTER_PROLOGUE, NULL) == ZE_RESULT_ERROR_UNSUPPORTED_FEATURE);
}

static void free_memory(void) {
  start();
  zes_device_properties_t sysman = {ZES_STRUCTURE_TYPE_DEVICE_PROPERTIES};
  ZE(zesDeviceGetProperties(*devices, &sysman));
  EXPECT(!memcmp(sysman.core.uuid.id, properties(*devices).uuid.id, 16) && !strcmp(sysman.modelName, "gpugrind GPU"));
  void *memory = device_memory(*devices, 1 << 20);
  EXPECT(used(*devices) == 1 << 20);
  ZE(zeMemFree(context, memory));
  EXPECT(used(*devices) == 0);
}

static void mask_without_node(void) {
  start_as("FLAT", "5");
  EXPECT(device_count == 1);
}

static void flat(void) {
  ze_device_handle_t tiles[2];
  start_as("", "");
  EXPECT(device_count == 4 && tiles_of(*devices, tiles) == 0 && !root_of(*devices) && !properties(devices[1]).flags);
  EXPECT(bus(devices[0]) == bus(devices[1]) && bus(devices[1]) != bus(devices[2]));
}

static void masked(void) {
  start_as("FLAT", "3");
  EXPECT(device_count == 1 && bus(*devices) == 2 && properties(*devices).uuid.id[12] == 3);
}

static void combined(void) {
  ze_device_handle_t tiles[2];
  start_as("COMBINED", "");
  EXPECT(device_count == 4 && tiles_of(root_of(devices[3]), tiles) == 2 && tiles[1] == devices[3]);
}

static void composite(void) {
  ze_device_handle_t tiles[2];
  start_as("COMPOSITE", "");
  EXPECT(device_count == 2 && tiles_of(devices[1], tiles) == 2 && root_of(tiles[0]) == devices[1]);
  const ze_device_properties_t card = properties(devices[1]), tile = properties(tiles[1]);
  EXPECT(tile.flags & ZE_DEVICE_PROPERTY_FLAG_SUBDEVICE && tile.subdeviceId == 1 && !card.flags);
  EXPECT(card.maxMemAllocSize == 2 * tile.maxMemAllocSize && memcmp(card.uuid.id, tile.uuid.id, 16));
  void *spread = device_memory(devices[1], 8192), *own = device_memory(tiles[0], 64);
  EXPECT(used(tiles[0]) == 4096 + 64 && used(tiles[1]) == 4096 && used(devices[1]) == 8192 + 64 && !used(*devices));
  ZE(zeMemFree(context, spread));
  ZE(zeMemFree(context, own));
}

static void one_tile_of_card(void) {
  ze_device_handle_t tiles[2];
  start_as("COMPOSITE", "1.0");
  EXPECT(device_count == 1 && tiles_of(*devices, tiles) == 0 && properties(*devices).uuid.id[12] == 2);
}

static void all_hidden(void) {
  setenv("ZE_AFFINITY_MASK", "4", 1);
  EXPECT(zeInit(0) == ZE_RESULT_ERROR_UNINITIALIZED);
}

static void peers(void) {
  ze_bool_t can = false;
  int value = 0;
  start_as("FLAT", "");
  ZE(zeDeviceCanAccessPeer(devices[3], devices[0], &can));
  const ze_command_list_handle_t list = immediate_list(devices[3]);
  void *memory = device_memory(devices[0], 4);
  ZE(zeCommandListAppendMemoryFill(list, memory, &(int){7}, 4, 4, NULL, 0, NULL));
  ZE(zeCommandListAppendBarrier(list, NULL, 0, NULL));
  ZE(zeCommandListAppendMemoryCopy(list, &value, memory, 4, NULL, 0, NULL));
  finish(list);
  EXPECT(can && value == 7);
  ZE(zeMemFree(context, memory));
}

// What a card holds is not free on its tiles.
static void full_card(void) {
  ze_device_handle_t tiles[2];
  start_as("COMPOSITE", "");
  tiles_of(*devices, tiles);
  void *most = device_memory(*devices, 120ull << 30), *more;
  const ze_device_mem_alloc_desc_t desc = {ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
  EXPECT(zeMemAllocDevice(context, &desc, 8ull << 30, 0, tiles[0], &more) == ZE_RESULT_ERROR_OUT_OF_DEVICE_MEMORY);
  ZE(zeMemFree(context, most));
}

int main(int argc, char **argv) {
  CASE(loader_names) CASE(refusals) CASE(free_memory) CASE(mask_without_node) CASE(flat) CASE(masked) CASE(combined)
  CASE(composite) CASE(one_tile_of_card) CASE(all_hidden) CASE(peers) CASE(full_card)
  return 2;
}
