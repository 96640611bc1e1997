// OpenMP's library, for teams of one thread.

#include <omp.h>
#include <time.h>

// A program may define any of these itself.
#define WEAK __attribute__((weak))

WEAK int omp_get_thread_num(void) { return 0; }
WEAK int omp_get_num_threads(void) { return 1; }
WEAK int omp_get_max_threads(void) { return 1; }
WEAK int omp_get_thread_limit(void) { return 1; }
WEAK int omp_get_num_procs(void) { return 1; }
WEAK int omp_get_level(void) { return 0; }
WEAK int omp_in_parallel(void) { return 0; }
WEAK int omp_get_dynamic(void) { return 0; }
WEAK int omp_get_nested(void) { return 0; }
WEAK void omp_set_num_threads(int count) {}
WEAK void omp_set_dynamic(int enabled) {}
WEAK void omp_set_nested(int enabled) {}
WEAK void omp_set_max_active_levels(int levels) {}

WEAK double omp_get_wtick(void) { return 1e-9; }

WEAK double omp_get_wtime(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec + now.tv_nsec * 1e-9;
}

// A lock is the number of times that it is held.
WEAK void omp_init_lock(omp_lock_t *lock) { *lock = 0; }
WEAK void omp_destroy_lock(omp_lock_t *lock) {}
WEAK void omp_set_lock(omp_lock_t *lock) { *lock = 1; }
WEAK void omp_unset_lock(omp_lock_t *lock) { *lock = 0; }
WEAK int omp_test_lock(omp_lock_t *lock) { return *lock ? 0 : ++*lock; }
WEAK void omp_init_nest_lock(omp_nest_lock_t *lock) { *lock = 0; }
WEAK void omp_destroy_nest_lock(omp_nest_lock_t *lock) {}
WEAK void omp_set_nest_lock(omp_nest_lock_t *lock) { ++*lock; }
WEAK void omp_unset_nest_lock(omp_nest_lock_t *lock) { --*lock; }
WEAK int omp_test_nest_lock(omp_nest_lock_t *lock) { return ++*lock; }
