// The system calls that threads change.

#define _GNU_SOURCE
#include <linux/futex.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "threads.h"

// musl's signal for pthread_cancel.
enum { SIGCANCEL = 33 };
// What musl keeps above a thread's stack, and needs as zeros.
enum { THREAD_HEADER = 2 * PAGE };

long __real___wasmpi_syscall(long number, long a, long b, long c, long d, long e, long f);

// The next mapping is a new thread's stack.
static bool is_creating;

#define CREATE(name) \
  __typeof__(pthread_create) __real_##name; \
  int __wrap_##name(pthread_t *thread, const pthread_attr_t *attributes, void *(*start)(void *), \
                    void *argument) { \
    is_creating = true; \
    int error = __real_##name(thread, attributes, start, argument); \
    is_creating = false; \
    wasmpi_turn(); \
    return error; \
  }
CREATE(pthread_create)
CREATE(__pthread_create)

// Clearing all of a stack would touch megabytes that the thread never uses.
static long map_stack(size_t size) {
  long start = __wasmpi_map(size, PROT_READ | PROT_WRITE, MAP_ANONYMOUS | MAP_UNINITIALIZED, -1, 0);
  size_t header = size < THREAD_HEADER ? size : THREAD_HEADER;
  if (start > 0) memset((char *)start + size - header, 0, header);
  return start;
}

static int64_t nanoseconds(const struct timespec *time) {
  const int64_t second = 1000000000;
  return time->tv_sec >= INT64_MAX / second ? INT64_MAX : time->tv_sec * second + time->tv_nsec;
}

static bool is_valid(const struct timespec *time) {
  return time && time->tv_sec >= 0 && time->tv_nsec >= 0 && time->tv_nsec < 1000000000;
}

static long futex(const volatile int *word, int operation, int value, const struct timespec *timeout) {
  switch (operation & FUTEX_CMD_MASK) {
  case FUTEX_WAKE: return wasmpi_thread_wake(word, value);
  // A waiter that is woken in place of being moved goes on to wait there by itself.
  case FUTEX_REQUEUE: return wasmpi_thread_wake(word, SIZE_MAX);
  case FUTEX_WAIT:
    if (timeout && !is_valid(timeout)) return -EINVAL;
    if (*word != value) return -EAGAIN;
    enum outcome outcome = wasmpi_thread_wait(word, timeout ? nanoseconds(timeout) : FOREVER);
    return outcome == WOKEN ? 0 : outcome == TIMED_OUT ? -ETIMEDOUT : -EINTR;
  default: return -ENOSYS;
  }
}

static long sleep_for(clockid_t clock, int flags, const struct timespec *time) {
  struct timespec now = {0};
  if (!is_valid(time) || flags & TIMER_ABSTIME && clock_gettime(clock, &now)) return -EINVAL;
  int64_t length = nanoseconds(time) - nanoseconds(&now);
  if (length <= 0) return wasmpi_thread_yield(), 0;
  return wasmpi_thread_wait(NULL, length) == INTERRUPTED ? -EINTR : 0;
}

static int thread_id(void) {
  return wasmpi_running->number ? FIRST_THREAD_ID + wasmpi_running->number : getpid();
}

// A handler can run only in the thread that sends the signal.
static long signal_thread(int id, int signal) {
  if (signal == SIGCANCEL) return wasmpi_thread_interrupt(id == getpid() ? 0 : id - FIRST_THREAD_ID), 0;
  return id == thread_id() || signal == 0 ? __wasmpi_kill(0, signal) : -ENOSYS;
}

long __wrap___wasmpi_syscall(long number, long a, long b, long c, long d, long e, long f) {
  switch (number) {
  case SYS_futex: return futex((int *)a, b, c, (void *)d);
  case SYS_exit: wasmpi_end_thread();
  case SYS_gettid: return thread_id();
  case SYS_tkill: return signal_thread(a, b);
  case SYS_tgkill: return signal_thread(b, c);
  case SYS_sched_yield: return wasmpi_thread_yield(), 0;
  case SYS_nanosleep: return sleep_for(CLOCK_MONOTONIC, 0, (void *)a);
  case SYS_clock_nanosleep: return sleep_for(a, b, (void *)c);
  case SYS_mmap:
    if (is_creating) return map_stack(b);
  }
  return __real___wasmpi_syscall(number, a, b, c, d, e, f);
}
