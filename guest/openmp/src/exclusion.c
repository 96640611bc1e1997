// What only one thread does at a time, or at all, and what each has for itself.

#include <string.h>

#include "openmp.h"

// A lock is 0, or its holder's number plus one. A nestable one has its depth above these bits.
enum { HOLDER_BITS = 20, HOLDER = (1 << HOLDER_BITS) - 1 };

static int own_mark(void) { return __wasmpi_thread_number() % HOLDER + 1; }

WEAK int omp_test_lock(omp_lock_t *lock) {
  __wasmpi_turn(false);
  return !*lock && (*lock = own_mark());
}

WEAK void omp_set_lock(omp_lock_t *lock) {
  __wasmpi_turn(false);
  while (*lock) __wasmpi_await(lock, LOCK, &(int){*lock & HOLDER});
  *lock = own_mark();
}

WEAK void omp_unset_lock(omp_lock_t *lock) {
  *lock = 0;
  __wasmpi_wake(lock);
}

static int deepen(omp_nest_lock_t *lock) { return (*lock += 1 << HOLDER_BITS) >> HOLDER_BITS; }

WEAK int omp_test_nest_lock(omp_nest_lock_t *lock) {
  return (*lock & HOLDER) == own_mark() || omp_test_lock(lock) ? deepen(lock) : 0;
}

WEAK void omp_set_nest_lock(omp_nest_lock_t *lock) {
  if ((*lock & HOLDER) != own_mark()) omp_set_lock(lock);
  deepen(lock);
}

WEAK void omp_unset_nest_lock(omp_nest_lock_t *lock) {
  if ((*lock -= 1 << HOLDER_BITS) <= HOLDER) omp_unset_lock(lock);
}

WEAK void omp_init_lock(omp_lock_t *lock) { *lock = 0; }
WEAK void omp_init_nest_lock(omp_nest_lock_t *lock) { *lock = 0; }
WEAK void omp_init_lock_with_hint(omp_lock_t *lock, omp_sync_hint_t hint) { *lock = 0; }
WEAK void omp_init_nest_lock_with_hint(omp_nest_lock_t *lock, omp_sync_hint_t hint) { *lock = 0; }
WEAK void omp_destroy_lock(omp_lock_t *lock) {}
WEAK void omp_destroy_nest_lock(omp_nest_lock_t *lock) {}

void __kmpc_critical(CALLER, omp_lock_t *name) { omp_set_lock(name); }
void __kmpc_critical_with_hint(CALLER, omp_lock_t *name, uint32_t hint) { omp_set_lock(name); }
void __kmpc_end_critical(CALLER, omp_lock_t *name) { omp_unset_lock(name); }
void __kmpc_flush(void *location) { __wasmpi_turn(false); }

int32_t __kmpc_master(CALLER) { return omp_get_thread_num() == 0; }
int32_t __kmpc_masked(CALLER, int32_t number) { return omp_get_thread_num() == number; }
void __kmpc_end_master(CALLER) {}
void __kmpc_end_masked(CALLER) {}
void __kmpc_end_single(CALLER) {}

int32_t __kmpc_single(CALLER) {
  struct member *self = __wasmpi_omp_self();
  __wasmpi_turn(false);
  return self->singles++ == self->team->singles && ++self->team->singles;
}

void __kmpc_copyprivate(CALLER, size_t size, void *own, void (*copy)(void *to, void *from),
                        int32_t is_source) {
  struct team *team = __wasmpi_omp_self()->team;
  if (is_source) team->broadcast = own;
  __kmpc_barrier(location, caller);
  if (!is_source) copy(own, team->broadcast);
  __kmpc_barrier(location, caller);
}

// The result 1 has each thread add its part to the original itself.
int32_t __kmpc_reduce(CALLER, int32_t count, size_t size, void *parts, void *combine, omp_lock_t *lock) {
  return omp_set_lock(lock), 1;
}

void __kmpc_end_reduce_nowait(CALLER, omp_lock_t *lock) { omp_unset_lock(lock); }

void __kmpc_end_reduce(CALLER, omp_lock_t *lock) {
  omp_unset_lock(lock);
  __kmpc_barrier(location, caller);
}

extern __typeof__(__kmpc_reduce) __kmpc_reduce_nowait __attribute__((alias("__kmpc_reduce")));

// A `threadprivate` variable of Fortran's. The first thread has the original.
struct variable {
  void *original;
  size_t index;
  struct variable *next;
  char first_value[];
};

static struct variable *variable_at(void *original, size_t size) {
  static struct variable *all;
  struct variable *variable = all;
  while (variable && variable->original != original) variable = variable->next;
  if (variable) return variable;
  variable = zeros(sizeof *variable + size);
  *variable = (struct variable){original, all ? all->index + 1 : 0, all};
  memcpy(variable->first_value, original, size);
  return all = variable;
}

void *__kmpc_threadprivate_cached(CALLER, void *original, size_t size, struct variable **cache) {
  static _Thread_local void **copies;
  static _Thread_local size_t room;
  struct variable *variable = *cache ?: (*cache = variable_at(original, size));
  if (__wasmpi_thread_number() == 0) return original;
  if (variable->index >= room) {
    void **more = zeros(2 * (variable->index + 1) * sizeof *more);
    memcpy(more, copies, room * sizeof *more);
    free(copies);
    copies = more;
    room = 2 * (variable->index + 1);
  }
  void **copy = &copies[variable->index];
  return *copy ?: (*copy = memcpy(zeros(size), variable->first_value, size));
}
