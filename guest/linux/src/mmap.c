// Mappings, as blocks of the heap. A file's contents are read in when it is mapped.

#define _GNU_SOURCE
#include <stdint.h>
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
  char is_page_mapped[];
} *mappings;

static size_t whole_pages(size_t length) { return length + PAGE - 1 & -PAGE; }

long __wasmpi_map(size_t length, int protection, int flags, int descriptor, long offset) {
  int is_file = !(flags & MAP_ANONYMOUS);
  if (length == 0) return -EINVAL;
  // Writes would reach neither the file nor the other ranks.
  if (flags & MAP_FIXED || is_file && flags & MAP_SHARED && protection & PROT_WRITE) return -ENOSYS;
  if (length > SIZE_MAX / 2) return -ENOMEM;
  length = whole_pages(length);
  size_t size = length + sizeof *mappings + length / PAGE;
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
  memset(mapping->is_page_mapped, 1, length / PAGE);
  mappings = mapping;
  return (long)start;
}

long __wasmpi_unmap(char *start, size_t length) {
  if ((size_t)start % PAGE || length == 0) return -EINVAL;
  for (struct mapping **link = &mappings, *mapping; (mapping = *link);) {
    char *first = mapping->start, *end = first + mapping->length;
    int is_within = first <= start && start + length <= end;
    for (char *page = start > first ? start : first; page < end && page < start + length; page += PAGE) {
      char *is_mapped = &mapping->is_page_mapped[(page - first) / PAGE];
      mapping->mapped -= *is_mapped * PAGE;
      *is_mapped = 0;
    }
    if (mapping->mapped) {
      link = &mapping->next;
    } else {
      *link = mapping->next;
      __libc_free(first);
    }
    if (is_within) break;
  }
  return 0;
}

long __wasmpi_remap(char *start, size_t old_length, size_t length, int flags) {
  size_t kept = whole_pages(length), held = whole_pages(old_length);
  if (kept == 0) return -EINVAL;
  if (kept < held) __wasmpi_unmap(start + kept, held - kept);
  if (kept <= held) return (long)start;
  if (flags != MREMAP_MAYMOVE) return -ENOMEM;
  long moved = __wasmpi_map(length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (moved < 0) return moved;
  memcpy((char *)moved, start, old_length);
  __wasmpi_unmap(start, old_length);
  return moved;
}
