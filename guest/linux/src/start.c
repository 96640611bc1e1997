// A rank's start: its arguments, the C library, the constructors and main.

#include <elf.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "internal.h"

enum vector { ARGUMENTS, ENVIRONMENT };

IMPORT("kernel", "read-vector")
size_t wasmpi_kernel_read_vector(enum vector vector, char *buffer, size_t capacity);

void __init_libc(char **environment, char *name);
void __wasm_call_ctors(void);
// The driver gives every form of main this name.
int __main_argc_argv(int count, char **arguments, char **environment);

_Thread_local uintptr_t __wasmpi_thread_pointer;

// A positive result tells musl that it cannot start threads. guest/threads replaces this and the next.
int __set_thread_area(void *thread) {
  __wasmpi_thread_pointer = (uintptr_t)thread;
  return 1;
}

_Noreturn void __unmapself(void *stack, size_t size) { __builtin_trap(); }

// Returns the vector's strings, then a null, then room for `spare` more words.
static char **read_vector(enum vector vector, int *count, size_t spare) {
  size_t size = wasmpi_kernel_read_vector(vector, NULL, 0);
  char *text = malloc(size);
  if (!text) abort();
  if (size > 0) wasmpi_kernel_read_vector(vector, text, size);
  *count = 0;
  for (size_t i = 0; i < size; i++) *count += text[i] == '\0';
  char **strings = calloc(*count + 1 + spare, sizeof *strings);
  if (!strings) abort();
  for (int i = 0; i < *count; i++)
    for (strings[i] = text; *text++;) {}
  return strings;
}

static int count;
static char **arguments, **environment;

static void run(void) {
  __wasm_call_ctors();
  // Through a pointer, the call is adapted to whichever form main has.
  int (*volatile main)(int, char **, char **) = __main_argc_argv;
  exit(main(count, arguments, environment));
}

// C++ has one of its own, in exceptions.cpp.
WEAK void __wasmpi_run_program(void (*body)(void)) { body(); }

__attribute__((export_name("wasi:cli/run@0.2.0#run"))) int _start(void) {
  int variables;
  arguments = read_vector(ARGUMENTS, &count, 0);
  // As on Linux, the auxiliary vector follows the environment.
  environment = read_vector(ENVIRONMENT, &variables, 4);
  size_t *auxiliary = (size_t *)environment + variables + 1;
  auxiliary[0] = AT_PAGESZ;
  auxiliary[1] = PAGE;
  __init_libc(environment, arguments[0]);
  // A rank that traps or deadlocks never flushes.
  setvbuf(stdout, NULL, _IOLBF, 0);
  __wasmpi_run_program(run);
  __builtin_trap();
}

// Where the component model puts the lists that it passes in. It deals in offsets, not pointers.
__attribute__((export_name("cabi_realloc"))) uint32_t
cabi_realloc(uint32_t old, uint32_t old_size, uint32_t alignment, uint32_t size) {
  if (size == 0) return alignment;
  char *block = realloc(old_size ? (void *)(old + BIAS) : NULL, size);
  if (!block) __builtin_trap();
  return (size_t)block - BIAS;
}
