// The library's functions as Fortran calls them, with arguments by reference.

#include "openmp.h"

#define QUERY(result, name) WEAK result omp_##name##_(void) { return omp_##name(); }
#define OF_VALUE(result, name) WEAK result omp_##name##_(int *value) { return omp_##name(*value); }
#define OF_LOCK(result, name) WEAK result omp_##name##_(int *lock) { return omp_##name(lock); }

QUERY(int, get_thread_num)
QUERY(int, get_num_threads)
QUERY(int, get_max_threads)
QUERY(int, get_thread_limit)
QUERY(int, get_num_procs)
QUERY(int, get_level)
QUERY(int, get_active_level)
QUERY(int, get_max_active_levels)
QUERY(int, get_supported_active_levels)
QUERY(int, get_num_places)
QUERY(int, get_place_num)
QUERY(int, get_num_devices)
QUERY(int, get_default_device)
QUERY(int, get_initial_device)
QUERY(int, get_num_teams)
QUERY(int, get_team_num)
QUERY(int, get_max_task_priority)
QUERY(int, in_parallel)
QUERY(int, in_final)
QUERY(int, get_dynamic)
QUERY(int, get_nested)
QUERY(int, is_initial_device)
QUERY(int, get_cancellation)
QUERY(int, get_proc_bind)
QUERY(double, get_wtime)
QUERY(double, get_wtick)

OF_VALUE(void, set_num_threads)
OF_VALUE(void, set_dynamic)
OF_VALUE(void, set_nested)
OF_VALUE(void, set_max_active_levels)
OF_VALUE(int, get_team_size)
OF_VALUE(int, get_ancestor_thread_num)

OF_LOCK(void, init_lock)
OF_LOCK(void, destroy_lock)
OF_LOCK(void, set_lock)
OF_LOCK(void, unset_lock)
OF_LOCK(int, test_lock)
OF_LOCK(void, init_nest_lock)
OF_LOCK(void, destroy_nest_lock)
OF_LOCK(void, set_nest_lock)
OF_LOCK(void, unset_nest_lock)
OF_LOCK(int, test_nest_lock)

WEAK void omp_set_schedule_(omp_sched_t *schedule, int *chunk) { omp_set_schedule(*schedule, *chunk); }
WEAK void omp_get_schedule_(omp_sched_t *schedule, int *chunk) { omp_get_schedule(schedule, chunk); }
