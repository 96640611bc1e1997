module omp_lib
  implicit none
  include 'omp_lib.h'
end module

module omp_lib_kinds
  use omp_lib, only: omp_lock_kind, omp_nest_lock_kind, omp_sched_kind, omp_proc_bind_kind
end module
