#include <stdint.h>

// kernel void store(global int *to, int value) { *to = value; }
static const uint32_t spirv[] = {
    0x07230203, 0x00010000, 0, 9, 0,
    2 << 16 | 17, 4, 2 << 16 | 17, 6, 3 << 16 | 14, 2, 2,              // capabilities and memory model
    5 << 16 | 15, 6, 5, 0x726f7473, 0x65,                              // entry point
    2 << 16 | 19, 1, 4 << 16 | 21, 2, 32, 0, 4 << 16 | 32, 3, 5, 2,    // void, int, global int *
    5 << 16 | 33, 4, 1, 3, 2,                                          // the kernel's type
    5 << 16 | 54, 1, 5, 0, 4, 3 << 16 | 55, 3, 6, 3 << 16 | 55, 2, 7,  // its head
    2 << 16 | 248, 8, 3 << 16 | 62, 6, 7, 1 << 16 | 253, 1 << 16 | 56, // its body
};
