// Makes each call that synchronizes a place where a turn may end, and notes for reports what it waits
// for. The C library itself never ends a turn but by waiting.

#define _GNU_SOURCE
#include <pthread.h>
#include <semaphore.h>
#include <threads.h>

#include "threads.h"

// Runs `call` as a wait of this kind.
#define WAITING(need_, holder_, call) \
  ({ \
    struct context *self = wasmpi_running; \
    enum need need = self->need; \
    const volatile int *holder = self->holder; \
    self->need = need_; \
    self->holder = holder_; \
    int result = call; \
    self->need = need; \
    self->holder = holder; \
    result; \
  })

#define WRAP(name, parameters, body) \
  __typeof__(name) __real_##name; \
  int __wrap_##name parameters { \
    wasmpi_turn(); \
    return body; \
  }

#define WAIT(name, need, parameters, ...) \
  WRAP(name, parameters, WAITING(need, NULL, __real_##name(__VA_ARGS__)))

// musl leaves this word of a mutex unused.
static int *holder_of(void *mutex) { return (int *)mutex + 3; }

// Both kinds of mutex give 0 for success.
static int taken(void *mutex, int result) {
  if (result == 0) *holder_of(mutex) = wasmpi_running->number + 1;
  return result;
}

#define LOCK(name, parameters, ...) \
  WRAP(name, parameters, taken(it, WAITING(LOCK, holder_of(it), __real_##name(__VA_ARGS__))))

LOCK(pthread_mutex_lock, (pthread_mutex_t * it), it)
LOCK(pthread_mutex_trylock, (pthread_mutex_t * it), it)
LOCK(pthread_mutex_timedlock, (pthread_mutex_t * it, const struct timespec *until), it, until)
LOCK(mtx_lock, (mtx_t * it), it)
LOCK(mtx_trylock, (mtx_t * it), it)
LOCK(mtx_timedlock, (mtx_t * it, const struct timespec *until), it, until)

WAIT(pthread_rwlock_rdlock, LOCK, (pthread_rwlock_t * it), it)
WAIT(pthread_rwlock_wrlock, LOCK, (pthread_rwlock_t * it), it)
WAIT(pthread_rwlock_tryrdlock, LOCK, (pthread_rwlock_t * it), it)
WAIT(pthread_rwlock_trywrlock, LOCK, (pthread_rwlock_t * it), it)
WAIT(pthread_spin_trylock, LOCK, (pthread_spinlock_t * it), it)
WAIT(pthread_cond_wait, CONDITION, (pthread_cond_t * it, pthread_mutex_t *mutex), it, mutex)
WAIT(cnd_wait, CONDITION, (cnd_t * it, mtx_t *mutex), it, mutex)
WAIT(pthread_barrier_wait, BARRIER, (pthread_barrier_t * it), it)
WAIT(sem_wait, SEMAPHORE, (sem_t * it), it)
WAIT(sem_trywait, SEMAPHORE, (sem_t * it), it)
WAIT(sem_getvalue, SEMAPHORE, (sem_t * it, int *value), it, value)
WAIT(pthread_tryjoin_np, JOIN, (pthread_t it, void **value), it, value)

static int number_of(const void *thread) {
  struct context *context = wasmpi_context_of(thread);
  return context ? context->number + 1 : 0;
}

#define JOINING(name) \
  ({ \
    int joined = number_of((void *)it); \
    WAITING(JOIN, &joined, __real_##name(it, value)); \
  })

WRAP(pthread_join, (pthread_t it, void **value), JOINING(pthread_join))
WRAP(thrd_join, (thrd_t it, int *value), JOINING(thrd_join))

int __wrap_pthread_spin_lock(volatile pthread_spinlock_t *lock) {
  for (wasmpi_turn(); *lock;) wasmpi_thread_yield();
  *lock = EBUSY;
  return 0;
}

void __real_pthread_testcancel(void);

void __wrap_pthread_testcancel(void) {
  wasmpi_turn();
  __real_pthread_testcancel();
}

// See internal.h in guest/linux/src.
void __wrap___wasmpi_turn(bool must_end) { must_end ? wasmpi_thread_end_turn() : wasmpi_turn(); }

void __wrap___wasmpi_await(const int *word, enum need why, const int *culprit) {
  WAITING(why, culprit, wasmpi_thread_wait(word, FOREVER));
}

void __wrap___wasmpi_wake(const int *word) { wasmpi_thread_wake(word, SIZE_MAX); }

int __wrap___wasmpi_thread_number(void) { return wasmpi_running->number; }
