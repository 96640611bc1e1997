! OpenMP's library, in fixed or free form.

      INTEGER, PARAMETER :: openmp_version = 201511
      INTEGER, PARAMETER :: omp_integer_kind = 4, omp_logical_kind = 4
      INTEGER, PARAMETER :: omp_lock_kind = 4, omp_nest_lock_kind = 8
      INTEGER, PARAMETER :: omp_sched_kind = 4, omp_proc_bind_kind = 4
      INTEGER, PARAMETER :: omp_sched_static = 1, omp_sched_dynamic = 2
      INTEGER, PARAMETER :: omp_sched_guided = 3, omp_sched_auto = 4
      INTEGER, PARAMETER :: omp_proc_bind_false = 0
      INTEGER, PARAMETER :: omp_proc_bind_true = 1
      INTEGER, PARAMETER :: omp_proc_bind_master = 2
      INTEGER, PARAMETER :: omp_proc_bind_close = 3
      INTEGER, PARAMETER :: omp_proc_bind_spread = 4

      INTEGER(4), EXTERNAL :: omp_get_thread_num
      INTEGER(4), EXTERNAL :: omp_get_num_threads
      INTEGER(4), EXTERNAL :: omp_get_max_threads
      INTEGER(4), EXTERNAL :: omp_get_thread_limit
      INTEGER(4), EXTERNAL :: omp_get_num_procs
      INTEGER(4), EXTERNAL :: omp_get_level
      INTEGER(4), EXTERNAL :: omp_get_active_level
      INTEGER(4), EXTERNAL :: omp_get_max_active_levels
      INTEGER(4), EXTERNAL :: omp_get_supported_active_levels
      INTEGER(4), EXTERNAL :: omp_get_num_places
      INTEGER(4), EXTERNAL :: omp_get_place_num
      INTEGER(4), EXTERNAL :: omp_get_num_devices
      INTEGER(4), EXTERNAL :: omp_get_default_device
      INTEGER(4), EXTERNAL :: omp_get_initial_device
      INTEGER(4), EXTERNAL :: omp_get_num_teams
      INTEGER(4), EXTERNAL :: omp_get_team_num
      INTEGER(4), EXTERNAL :: omp_get_max_task_priority
      INTEGER(4), EXTERNAL :: omp_get_proc_bind
      INTEGER(4), EXTERNAL :: omp_get_team_size
      INTEGER(4), EXTERNAL :: omp_get_ancestor_thread_num
      INTEGER(4), EXTERNAL :: omp_test_nest_lock
      LOGICAL(4), EXTERNAL :: omp_in_parallel
      LOGICAL(4), EXTERNAL :: omp_in_final
      LOGICAL(4), EXTERNAL :: omp_get_dynamic
      LOGICAL(4), EXTERNAL :: omp_get_nested
      LOGICAL(4), EXTERNAL :: omp_is_initial_device
      LOGICAL(4), EXTERNAL :: omp_get_cancellation
      LOGICAL(4), EXTERNAL :: omp_test_lock
      REAL(8), EXTERNAL :: omp_get_wtime
      REAL(8), EXTERNAL :: omp_get_wtick
      EXTERNAL omp_set_num_threads, omp_set_dynamic, omp_set_nested
      EXTERNAL omp_set_max_active_levels
      EXTERNAL omp_set_schedule, omp_get_schedule
      EXTERNAL omp_init_lock, omp_destroy_lock
      EXTERNAL omp_set_lock, omp_unset_lock
      EXTERNAL omp_init_nest_lock, omp_destroy_nest_lock
      EXTERNAL omp_set_nest_lock, omp_unset_nest_lock
