/* OpenMP's library, for teams of one thread. The compiler ignores the directives. */
#ifndef WASMPI_OMP_H
#define WASMPI_OMP_H

#include <__wasmpi_posix.h>

typedef int omp_lock_t;
typedef int omp_nest_lock_t;

__WASMPI_EXTERN int omp_get_thread_num(void);
__WASMPI_EXTERN int omp_get_num_threads(void);
__WASMPI_EXTERN int omp_get_max_threads(void);
__WASMPI_EXTERN int omp_get_thread_limit(void);
__WASMPI_EXTERN int omp_get_num_procs(void);
__WASMPI_EXTERN int omp_get_level(void);
__WASMPI_EXTERN int omp_in_parallel(void);
__WASMPI_EXTERN int omp_get_dynamic(void);
__WASMPI_EXTERN int omp_get_nested(void);
__WASMPI_EXTERN void omp_set_num_threads(int);
__WASMPI_EXTERN void omp_set_dynamic(int);
__WASMPI_EXTERN void omp_set_nested(int);
__WASMPI_EXTERN void omp_set_max_active_levels(int);
__WASMPI_EXTERN double omp_get_wtime(void);
__WASMPI_EXTERN double omp_get_wtick(void);

__WASMPI_EXTERN void omp_init_lock(omp_lock_t *);
__WASMPI_EXTERN void omp_destroy_lock(omp_lock_t *);
__WASMPI_EXTERN void omp_set_lock(omp_lock_t *);
__WASMPI_EXTERN void omp_unset_lock(omp_lock_t *);
__WASMPI_EXTERN int omp_test_lock(omp_lock_t *);
__WASMPI_EXTERN void omp_init_nest_lock(omp_nest_lock_t *);
__WASMPI_EXTERN void omp_destroy_nest_lock(omp_nest_lock_t *);
__WASMPI_EXTERN void omp_set_nest_lock(omp_nest_lock_t *);
__WASMPI_EXTERN void omp_unset_nest_lock(omp_nest_lock_t *);
__WASMPI_EXTERN int omp_test_nest_lock(omp_nest_lock_t *);

#endif
