// What the sources of the POSIX layer share.

#include <errno.h>

// A program may define any of the layer's functions itself.
#define WEAK __attribute__((weak))

static inline int fail(int error) {
  errno = error;
  return -1;
}
