// Accesses that stay within their memory and are still wrong, and what only looks like one or like a race.
// reports: row pointed_row last_member member_atomic component changed_component cast_bytes dead_frame dead_argument
// reports: component_race chosen_race
// silent: flat_rows whole_walk open_end packed_bytes own_frame other_components dropped_load
// silent: other_components dropped_load --lanes=1
// build: -lOpenCL
#include "opencl.h"

static const char* source =
    "#define KERNEL(name, type) kernel void name(global type* out, int n)\n"
    "#define ID ((int)get_global_id(0))\n"
    "KERNEL(row, int) {\n"
    "  local int tile[4][4];\n"
    "  if (ID < 3) tile[ID][n] = 1;\n"
    "}\n"
    "typedef int four[4];\n"
    "KERNEL(pointed_row, four) { out[ID + 1][n - 5] = 1; }\n"
    "KERNEL(flat_rows, int) {\n"
    "  local int tile[4][4];\n"
    "  tile[0][ID] = ID;\n"
    "  barrier(CLK_LOCAL_MEM_FENCE);\n"
    "  local int* all = &tile[0][0];\n"
    "  out[ID] = tile[ID / 4][ID % 4] + all[15 - ID] + (&tile[1][n])[-1];\n"
    "}\n"
    "struct body { int bins[4]; float velocity[3]; };\n"
    "KERNEL(last_member, struct body) { out[ID].velocity[n - 1] = 1; }\n"
    "KERNEL(member_atomic, struct body) { atomic_inc(&out->bins[ID % 5]); }\n"
    "KERNEL(whole_walk, struct body) { for (int k = 0; k < n + 3; k++) ((global int*)(out + ID))[k] = 0; }\n"
    "struct list { int count; int items[]; };\n"
    "KERNEL(open_end, struct list) { out->items[ID] = 1; }\n"
    "KERNEL(component, int) { int4 v = (int4)(1, 2, 3, n); out[ID] = v[ID % 5]; }\n"
    "KERNEL(changed_component, int4) { int4 v = 0; v[n] = 1; out[ID] = v; }\n"
    "KERNEL(cast_bytes, int) { uchar bytes[8] = {0}; *(int*)(bytes + 2) = ID; out[ID] = bytes[3]; }\n"
    "struct __attribute__((packed)) header { uchar kind; int size; };\n"
    "KERNEL(packed_bytes, int) {\n"
    "  uchar bytes[12] = {0};\n"
    "  ((struct header*)bytes)->size = *(int*)(bytes + n) = ID;\n"
    "  out[ID] = bytes[1];\n"
    "}\n"
    "int* pick(int* two, int which) { return two + which; }\n"
    "int* scratch(int n) { int kept[2] = {n, n}; return pick(kept, 1); }\n"
    "KERNEL(dead_frame, int) { out[ID] = *scratch(n); }\n"
    "void lend(int** to, int n) { *to = &n; }\n"
    "KERNEL(dead_argument, int) { int* lent; lend(&lent, n); *lent = 1; }\n"
    "int second(int n) { int kept[2] = {n, n}; return *pick(kept, n % 2); }\n"
    "KERNEL(own_frame, int) { for (int k = 0; k < 3; k++) out[ID] += second(k); }\n"
    "KERNEL(other_components, int4) { int4 next = out[(ID + 1) % 16]; out[ID].yz = next.xw; }\n"
    "KERNEL(component_race, int4) { int4 next = out[(ID + 1) % 16]; out[ID].yz = next.zw; }\n"
    "void leader(global int* out, local int* latest, int reader) {\n"
    "  if (ID == 0) *latest = 7;\n"
    "  int seen = *latest;\n"
    "  out[ID] = ID == reader ? seen : -1;\n"
    "}\n"
    "KERNEL(dropped_load, int) { local int latest; leader(out, &latest, n - 4); }\n"
    "KERNEL(chosen_race, int) { local int latest; leader(out, &latest, n); }\n";

int main(int argc, char** argv) { return run_on_zeros(source, argv[1], 16); }
