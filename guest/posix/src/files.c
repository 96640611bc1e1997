// Temporary files, descriptors and stream locks.

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "internal.h"

// Replaces the XXXXXX that ends `name` until `create` finds the name unused.
static int create_unique(char *name, int (*create)(const char *)) {
  static const char letters[] = "abcdefghijklmnopqrstuvwxyz0123456789";
  size_t length = strlen(name);
  if (length < 6 || strcmp(name + length - 6, "XXXXXX") != 0) return fail(EINVAL);
  for (;;) {
    for (size_t i = length - 6; i < length; i++)
      name[i] = letters[arc4random_uniform(sizeof letters - 1)];
    int result = create(name);
    if (result >= 0 || errno != EEXIST) return result;
  }
}

static int create_file(const char *name) { return open(name, O_RDWR | O_CREAT | O_EXCL, 0600); }
static int create_folder(const char *name) { return mkdir(name, 0700); }

WEAK int mkstemp(char *name) { return create_unique(name, create_file); }
WEAK char *mkdtemp(char *name) { return create_unique(name, create_folder) == 0 ? name : NULL; }

// The working directory is the one place that a rank can usually write to.
WEAK FILE *tmpfile(void) {
  char name[] = ".wasmpi-XXXXXX";
  int descriptor = mkstemp(name);
  if (descriptor < 0) return NULL;
  unlink(name);
  return fdopen(descriptor, "w+");
}

// WASI has no permissions, so the mask is kept and has no effect.
WEAK mode_t umask(mode_t mask) {
  static mode_t current = 022;
  mode_t previous = current;
  current = mask & 0777;
  return previous;
}

WEAK int pipe(int ends[2]) { return fail(ENOSYS); }
WEAK int dup(int descriptor) { return fail(ENOSYS); }
WEAK int dup2(int descriptor, int target) { return fail(ENOSYS); }

// A rank has one thread.
WEAK void flockfile(FILE *stream) {}
WEAK void funlockfile(FILE *stream) {}
