/* Declares the blocks of a program's own memory pool to gpugrind. Outside gpugrind these functions do nothing.
 *
 * Copy this file into your project. It is C99 and C++, under the MIT or the Apache 2.0 licence. */
#ifndef GPUGRIND_H
#define GPUGRIND_H

#include <stddef.h>

#ifdef __linux__
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

static inline void gpugrind_call_(const char *name, const void *block, size_t bytes) {
  const char *path = getenv("GPUGRIND_DRIVER");
  void *driver = path ? dlopen(path, RTLD_LAZY | RTLD_NOLOAD) : NULL;
  if (driver) {
    void *symbol = dlsym(driver, name);
    void (*function)(const void *, size_t);
    memcpy(&function, &symbol, sizeof function);
    if (function) function(block, bytes);
    dlclose(driver);
  }
}
#else
#define gpugrind_call_(name, block, bytes) ((void)(block), (void)(bytes))
#endif

/* The pool hands out `bytes` bytes at `block`, which lie in one USM allocation. They count as unwritten. */
static inline void gpugrind_pool_alloc(const void *block, size_t bytes) {
  gpugrind_call_("gpugrind_pool_alloc_v1", block, bytes);
}

/* The pool takes a block back. Commands that have been submitted may still use it. */
static inline void gpugrind_pool_free(const void *block) { gpugrind_call_("gpugrind_pool_free_v1", block, 0); }

#endif
