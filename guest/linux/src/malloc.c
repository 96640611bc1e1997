// C's allocation functions, over the allocator of guest/heap.

#define _GNU_SOURCE
#include <malloc.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "internal.h"

// No block can be larger, and dlmalloc's sums cannot overflow below it.
#define TOO_LARGE (1ul << 40)

enum { ALIGNMENT = 16 };

void *wasmpi_heap_allocate(size_t alignment, size_t size);
void *wasmpi_heap_resize(void *block, size_t size);
void wasmpi_heap_free(void *block);

void *wasmpi_grow_memory(size_t bytes) {
  char *end = memory_end();
  return __builtin_wasm_memory_grow(0, bytes >> 16) == SIZE_MAX ? NULL : end;
}

// printf is large, and a program may not use it.
static void say_number(size_t number) {
  if (number >= 10) say_number(number / 10);
  fputc('0' + number % 10, stderr);
}

// A cluster's node would have given far more, so the first refusal is worth a line.
static void *refuse(size_t size) {
  static int has_warned;
  if (!has_warned++) {
    fputs("wasmpi: out of memory: this rank has ", stderr);
    say_number(((size_t)memory_end() - BIAS) >> 20);
    fputs(" MiB and was refused ", stderr);
    say_number((size - 1 >> 20) + 1);
    fputs(" MiB more\n", stderr);
  }
  errno = ENOMEM;
  return NULL;
}

void *__wasmpi_allocate(size_t alignment, size_t size) {
  void *block = (size | alignment) < TOO_LARGE ? wasmpi_heap_allocate(alignment, size) : NULL;
  return block ? block : refuse(size);
}

// Pages that were added for the block are zero already, and cost nothing while they stay untouched.
void *__wasmpi_allocate_zeros(size_t alignment, size_t size) {
  char *fresh = memory_end(), *block = __wasmpi_allocate(alignment, size);
  if (block && block < fresh) memset(block, 0, block + size < fresh ? size : fresh - block);
  return block;
}

void *__libc_malloc(size_t size) { return __wasmpi_allocate(ALIGNMENT, size); }
void __libc_free(void *block) { wasmpi_heap_free(block); }

void *__libc_calloc(size_t count, size_t size) {
  if (__builtin_mul_overflow(count, size, &size)) return refuse(SIZE_MAX);
  return __wasmpi_allocate_zeros(ALIGNMENT, size);
}

void *__libc_realloc(void *block, size_t size) {
  if (block && size == 0) {
    wasmpi_heap_free(block);
    return NULL;
  }
  void *moved = size < TOO_LARGE ? wasmpi_heap_resize(block, size) : NULL;
  return moved ? moved : refuse(size);
}

// musl and programs that wrap the allocator call it by its other names.
#define ALIAS(name) extern __typeof__(name) name __attribute__((weak, alias("__libc_" #name)))
ALIAS(malloc);
ALIAS(calloc);
ALIAS(realloc);
ALIAS(free);

WEAK void *memalign(size_t alignment, size_t size) {
  size_t power = ALIGNMENT;
  while (power < alignment && power < TOO_LARGE) power *= 2;
  return __wasmpi_allocate(power, size);
}

WEAK void *aligned_alloc(size_t alignment, size_t size) { return memalign(alignment, size); }

WEAK int posix_memalign(void **result, size_t alignment, size_t size) {
  if (alignment < sizeof(void *) || alignment & alignment - 1) return EINVAL;
  void *block = memalign(alignment, size);
  if (block) *result = block;
  return block ? 0 : ENOMEM;
}

// The word before a block has its chunk's size, which counts that word, over three flags. The allocator
// never sets the third, by which the sanitizer says that the rest is the block's exact size.
WEAK size_t malloc_usable_size(void *block) {
  if (!block) return 0;
  size_t word = ((size_t *)block)[-1];
  return word & 4 ? word >> 3 : (word & ~7ul) - sizeof(size_t);
}

// glibc's tuning has nothing to tune here, and no memory is ever given back.
WEAK int mallopt(int parameter, int value) { return 1; }
WEAK int malloc_trim(size_t padding) { return 0; }
