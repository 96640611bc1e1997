// What the C part of the threads shares with their scheduler, in ../src. The driver's threads.rs lists
// the functions that are wrapped here.

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "../linux/internal.h"

// A thread, as far as switching goes.
struct context {
  uintptr_t stack_pointer, stack_limit;
  // Its thread-local variables.
  char *variables;
  bool has_started, has_ended;
  int number;
  int (*start)(void *);
  void *argument, *pthread;
  // The mapping that a detached thread leaves behind.
  void *mapping;
  size_t mapping_size;
  // While it waits for a word: why, and where the number of the thread to blame is, plus one.
  enum need need;
  const volatile int *holder;
  struct context *next;
};

extern struct context *wasmpi_running;

// The context of a thread that has not ended, or null.
struct context *wasmpi_context_of(const void *pthread);
// Ends the running thread.
_Noreturn void wasmpi_end_thread(void);

enum outcome { WOKEN, TIMED_OUT, INTERRUPTED };
enum { FOREVER = -1, FIRST_THREAD_ID = 1 << 22 };

// The scheduler's. Each that returns no result may switch to other threads first, as `wait` does.
void wasmpi_threads_start(struct context *first);
int wasmpi_thread_add(struct context *context);
// With a null word, it only sleeps.
enum outcome wasmpi_thread_wait(const volatile int *word, int64_t nanoseconds);
size_t wasmpi_thread_wake(const volatile int *word, size_t most);
void wasmpi_thread_interrupt(int number);
void wasmpi_thread_yield(void);
void wasmpi_thread_end_turn(void);
_Noreturn void wasmpi_thread_exit(void);
// libmpi's: the running thread may lose its turn here.
void wasmpi_turn(void);
