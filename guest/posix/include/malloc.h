/* The older ways to align memory. */
#include_next <malloc.h>

#ifndef WASMPI_MALLOC_H
#define WASMPI_MALLOC_H

#include <__wasmpi_posix.h>

__WASMPI_EXTERN void *memalign(size_t, size_t);
__WASMPI_EXTERN void *valloc(size_t);

#endif
