// Mappings, as blocks of the heap. A file's contents are read in when it is mapped.

#define _GNU_SOURCE
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "internal.h"

void __libc_free(void *block);

static struct mapping {
  char *start;
  // The bytes that are still mapped. The block is freed when none is.
  size_t length, mapped;
  struct mapping *next;
} *mappings;

static size_t whole_pages(size_t length) { return length + PAGE - 1 & -PAGE; }

long __wasmpi_map(size_t length, int protection, int flags, int descriptor, long offset) {
  int is_file = !(flags & MAP_ANONYMOUS);
  if (length == 0) return -EINVAL;
  // Writes would reach neither the file nor the other ranks.
  if (flags & MAP_FIXED || is_file && flags & MAP_SHARED && protection & PROT_WRITE) return -ENOSYS;
  length = whole_pages(length);
  size_t size = length + sizeof *mappings;
  char *start = flags & MAP_UNINITIALIZED ? __wasmpi_allocate(PAGE, size) : __wasmpi_allocate_zeros(PAGE, size);
  if (!start) return -ENOMEM;
  for (long done = 0, step = is_file; step > 0 && done < length; done += step) {
    step = __wasmpi_kernel(SYS_pread64, descriptor, (long)start + done, length - done, offset + done, 0, 0);
    if (step < 0) {
      __libc_free(start);
      return step;
    }
  }
  struct mapping *mapping = (struct mapping *)(start + length);
  *mapping = (struct mapping){start, length, length, mappings};
  mappings = mapping;
  return (long)start;
}

long __wasmpi_unmap(char *start, size_t length) {
  if ((size_t)start % PAGE || length == 0) return -EINVAL;
  for (struct mapping **link = &mappings, *mapping; (mapping = *link); link = &mapping->next) {
    if (start < mapping->start || start >= mapping->start + mapping->length) continue;
    if (whole_pages(length) < mapping->mapped) {
      mapping->mapped -= whole_pages(length);
    } else {
      *link = mapping->next;
      __libc_free(mapping->start);
    }
    break;
  }
  return 0;
}

long __wasmpi_remap(char *start, size_t old_length, size_t length, int flags) {
  if (whole_pages(length) <= whole_pages(old_length)) return (long)start;
  if (flags != MREMAP_MAYMOVE) return -ENOMEM;
  long moved = __wasmpi_map(length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (moved < 0) return moved;
  memcpy((char *)moved, start, old_length);
  __wasmpi_unmap(start, old_length);
  return moved;
}
