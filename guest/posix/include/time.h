/* Linux's clocks. A rank's processor time is taken to be its elapsed time. */
#ifndef WASMPI_TIME_H
/* The plain name serves calls made without this header: see undeclared_time.c. */
#pragma redefine_extname time __wasmpi_time
#endif

#include_next <time.h>

#ifndef WASMPI_TIME_H
#define WASMPI_TIME_H

#include <__wasmpi_posix.h>

#define CLOCK_BOOTTIME CLOCK_MONOTONIC
#define CLOCK_MONOTONIC_COARSE CLOCK_MONOTONIC
#define CLOCK_MONOTONIC_RAW CLOCK_MONOTONIC
#define CLOCK_PROCESS_CPUTIME_ID CLOCK_MONOTONIC
#define CLOCK_THREAD_CPUTIME_ID CLOCK_MONOTONIC
#define CLOCK_REALTIME_COARSE CLOCK_REALTIME

#ifdef __WASMPI_WANTS_POSIX
__WASMPI_EXTERN void tzset(void);
#endif

#endif
