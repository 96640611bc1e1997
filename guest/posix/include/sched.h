/* Where a rank runs, which it cannot know. */
#include_next <sched.h>

#ifndef WASMPI_SCHED_H
#define WASMPI_SCHED_H

#include <__wasmpi_posix.h>

__WASMPI_EXTERN int sched_getcpu(void);

#endif
