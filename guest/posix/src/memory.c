// The older ways to align memory.

#include <malloc.h>
#include <stdlib.h>
#include <unistd.h>

#include "internal.h"

WEAK void *memalign(size_t alignment, size_t size) { return aligned_alloc(alignment, size); }
WEAK void *valloc(size_t size) { return aligned_alloc(getpagesize(), size); }
