// Starts threads, and passes the rank's one stack from each to the next.

#define _GNU_SOURCE
#include <pthread.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

#include "threads.h"

// As with glibc.
enum { DEFAULT_STACK = 8 << 20 };
// What the loop that resumes threads keeps of the main stack, and what a thread leaves of its own.
enum { LOOP_STACK = 32 << 10, STACK_MARGIN = 256 };

// `unwind` in host/toolchain/passes gives these their bodies. Weak ones tell the optimizer nothing.
WEAK void wasmpi_unwind(void) { __builtin_trap(); }
WEAK size_t wasmpi_tls_size(void) { __builtin_trap(); }
WEAK uintptr_t wasmpi_resume(uintptr_t stack_pointer, uintptr_t limit, char *variables, int rewinds) {
  __builtin_trap();
}

extern _Thread_local uintptr_t __wasmpi_thread_pointer;
void __real___wasmpi_run_program(void (*body)(void));

static struct context first, *all = &first, *next;
struct context *wasmpi_running = &first;

static void (*program)(void);
// The thread-local variables as every thread gets them.
static char *fresh_variables;
// The word that musl wants cleared at a thread's end.
static volatile int *thread_list_lock;

static void run_thread(void) { wasmpi_running->start(wasmpi_running->argument); }

// In C++ this is where an exception that nothing catches ends.
void wasmpi_thread_main(void) {
  __real___wasmpi_run_program(wasmpi_running == &first ? program : run_thread);
}

void wasmpi_thread_switch(struct context *to) {
  next = to;
  wasmpi_unwind();
}

static void discard(struct context *context) {
  struct context **link = &all;
  while (*link != context) link = &(*link)->next;
  *link = context->next;
  if (context->mapping) __wasmpi_unmap(context->mapping, context->mapping_size);
  if (context == &first) return;
  free(context->variables);
  free(context);
}

void __wrap___wasmpi_run_program(void (*body)(void)) {
  program = body;
  first.variables = __builtin_wasm_tls_base();
  first.pthread = pthread_self();
  first.stack_pointer = ((uintptr_t)__builtin_frame_address(0) - LOOP_STACK) & -16;
  first.stack_limit = BIAS + STACK_MARGIN;
  if (!(fresh_variables = malloc(wasmpi_tls_size()))) abort();
  memcpy(fresh_variables, first.variables, wasmpi_tls_size());
  pthread_attr_t defaults;
  pthread_attr_init(&defaults);
  pthread_attr_setstacksize(&defaults, DEFAULT_STACK);
  pthread_setattr_default_np(&defaults);

  wasmpi_threads_start(&first);
  for (struct context *it = &first;; it = wasmpi_running = next) {
    bool rewinds = it->has_started;
    it->has_started = true;
    it->stack_pointer = wasmpi_resume(it->stack_pointer, it->stack_limit, it->variables, rewinds);
    if (it->has_ended) discard(it);
  }
}

// It tells musl that it can start threads.
int __wrap___set_thread_area(void *thread) {
  __wasmpi_thread_pointer = (uintptr_t)thread;
  return 0;
}

int __wrap___clone(int (*start)(void *), void *stack, int flags, void *argument, ...) {
  if (!(flags & CLONE_THREAD)) return -ENOSYS;
  va_list rest;
  va_start(rest, argument);
  int *id = va_arg(rest, int *);
  pthread_t pthread = va_arg(rest, pthread_t);
  thread_list_lock = va_arg(rest, int *);
  va_end(rest);

  // No variable needs more alignment than the linker gave the first thread's.
  uintptr_t base = (uintptr_t)first.variables | PAGE;
  char *variables = aligned_alloc(base & -base, wasmpi_tls_size());
  struct context *context = malloc(sizeof *context);
  if (!variables || !context) return free(variables), free(context), -ENOMEM;
  memcpy(variables, fresh_variables, wasmpi_tls_size());
  size_t offset = (char *)&__wasmpi_thread_pointer - wasmpi_running->variables;
  *(pthread_t *)(variables + offset) = pthread;

  pthread_attr_t attributes;
  void *bottom;
  pthread_getattr_np(pthread, &attributes);
  pthread_attr_getstack(&attributes, &bottom, &(size_t){0});
  *context = (struct context){(uintptr_t)stack & -16, (uintptr_t)bottom + STACK_MARGIN, variables,
                              .start = start, .argument = argument, .pthread = pthread, .next = all};
  all = context;
  context->number = wasmpi_thread_add(context);
  return *id = FIRST_THREAD_ID + context->number;
}

struct context *wasmpi_context_of(const void *pthread) {
  struct context *context = all;
  while (context && context->pthread != pthread) context = context->next;
  return context;
}

void wasmpi_end_thread(void) {
  wasmpi_running->has_ended = true;
  *thread_list_lock = 0;
  wasmpi_thread_wake(thread_list_lock, 1);
  wasmpi_thread_exit();
}

void __wrap___unmapself(void *mapping, size_t size) {
  wasmpi_running->mapping = mapping;
  wasmpi_running->mapping_size = size;
  wasmpi_end_thread();
}

uint64_t wasmpi_thread_seed(void) {
  uint64_t seed = 0;
  getrandom(&seed, sizeof seed, 0);
  return seed;
}

bool wasmpi_thread_holds_turn(void) { return __wasmpi_turn_holds > 0; }

size_t wasmpi_thread_need(int *holder) {
  *holder = wasmpi_running->holder ? *wasmpi_running->holder - 1 : -1;
  return wasmpi_running->need;
}
