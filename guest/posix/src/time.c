// `time` as <time.h> declares it, which gives it another name for the linker.

#include <time.h>

#include "internal.h"

WEAK time_t time(time_t *result) {
  struct timespec now;
  clock_gettime(CLOCK_REALTIME, &now);
  if (result) *result = now.tv_sec;
  return now.tv_sec;
}

// Every rank keeps UTC.
WEAK void tzset(void) {}
