! ranks: 2
! flags: -fopenmp
! OpenMP in Fortran: private variables, conditional lines, and threads that all write.
program hybrid
  use mpi
  use, intrinsic :: omp_lib
  implicit none
  integer, save :: own = 3
  !$omp threadprivate(own)
  integer :: t, x, i, sentinel, squares(8), total, rank, provided, ierror, tasks, counts(2), requests(1)
  integer(omp_lock_kind) :: lock
  real(8) :: peak, field(8)
  character(40) :: text
  call MPI_Init_thread(MPI_THREAD_MULTIPLE, provided, ierror)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierror)
  call omp_set_num_threads(4)
  t = 5; x = 1; sentinel = 0; total = 0; peak = 0; tasks = 0; counts = 0
  !$ sentinel = 1
  !$omp parallel do private(t) firstprivate(x) reduction(+:total, counts) reduction(max:peak) schedule(dynamic)
  do i = 1, 8
    t = i * i; x = x + 1; squares(i) = t
    total = total + t
    counts = counts + [1, 2]
    peak = max(peak, real(t, 8))
  end do
  if (t /= 5 .or. x /= 1 .or. sentinel /= 1 .or. total /= 204 .or. peak /= 64) error stop 1
  if (any(counts /= [8, 16])) error stop 2

  call omp_init_lock(lock)
  total = 0
  !$omp parallel private(text, t)
  own = own + omp_get_thread_num()
  write (text, *) omp_get_thread_num(), MPI_Wtime()
  read (text, *) t
  if (t /= omp_get_thread_num() .or. .not. omp_in_parallel()) error stop 3
  !$omp critical
  total = total + own
  !$omp end critical
  call omp_set_lock(lock)
  x = x + 1
  call omp_unset_lock(lock)
  !$omp workshare
  field = squares + 0.5d0
  !$omp end workshare
  !$omp single
  do i = 1, 10
    !$omp task
    !$omp atomic
    tasks = tasks + 1
    !$omp end task
  end do
  !$omp end single
  !$omp master
  call MPI_Allreduce(MPI_IN_PLACE, tasks, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, ierror)
  !$omp end master
  !$omp end parallel
  if (total /= 18 .or. x /= 5 .or. tasks /= 20 .or. sum(field) /= 208) error stop 4
  !$omp parallel if (rank < 0)
  if (omp_get_num_threads() /= 1) error stop 5
  !$omp end parallel
  ! The first thread to block is the first to be answered.
  !$omp parallel num_threads(3) private(t, x, requests, ierror)
  t = omp_get_thread_num()
  if (t < 2) then
    call MPI_Irecv(x, 1, MPI_INTEGER, 0, t, MPI_COMM_SELF, requests(1), ierror)
    call MPI_Waitall(1, requests, MPI_STATUSES_IGNORE, ierror)
    if (requests(1) /= MPI_REQUEST_NULL .or. x /= t) error stop 6
    call MPI_Send(t, 1, MPI_INTEGER, 0, 2, MPI_COMM_SELF, ierror)
  else
    do i = 0, 1
      call MPI_Ssend(i, 1, MPI_INTEGER, 0, i, MPI_COMM_SELF, ierror)
      call MPI_Recv(x, 1, MPI_INTEGER, 0, 2, MPI_COMM_SELF, MPI_STATUS_IGNORE, ierror)
    end do
  end if
  !$omp end parallel
  call MPI_Finalize(ierror)
  if (rank == 0) print '(a)', 'ok'
end
