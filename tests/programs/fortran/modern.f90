! ranks: 2
! mpi_f08: handle types, optional ierror, statuses, large counts, callbacks, and sections of arrays.
module callbacks
  use mpi_f08
  implicit none
  integer :: deleted = 0
contains
  subroutine copy_doubled(comm, keyval, extra, old, new, flag, ierror)
    type(MPI_Comm) :: comm
    integer :: keyval, ierror
    integer(MPI_ADDRESS_KIND) :: extra, old, new
    logical :: flag
    new = 2*old + extra
    flag = comm == MPI_COMM_WORLD
    ierror = MPI_SUCCESS
  end subroutine

  subroutine count_deletion(comm, keyval, value, extra, ierror)
    type(MPI_Comm) :: comm
    integer :: keyval, ierror
    integer(MPI_ADDRESS_KIND) :: value, extra
    deleted = deleted + 1
    ierror = MPI_SUCCESS
  end subroutine

  subroutine multiply(from, into, count, datatype)
    use, intrinsic :: iso_c_binding
    type(c_ptr), value :: from, into
    integer :: count
    type(MPI_Datatype) :: datatype
    integer, pointer :: a(:), b(:)
    call c_f_pointer(from, a, [count])
    call c_f_pointer(into, b, [count])
    if (datatype == MPI_INTEGER) b = a*b
  end subroutine
end module

! The older module sees the same attribute.
subroutine check_attribute(comm, keyval)
  use mpi
  implicit none
  integer :: comm, keyval, ierror
  integer(MPI_ADDRESS_KIND) :: value
  logical :: found
  call MPI_Comm_get_attr(comm, keyval, value, found, ierror)
  if (.not. found .or. value /= 2*21 + 1) error stop 20
end subroutine

program modern
  use callbacks
  implicit none
  type(MPI_Comm) :: copy
  type(MPI_Op) :: product
  type(MPI_Request) :: requests(2)
  type(MPI_Status) :: status, statuses(2)
  integer :: rank, other, keyval, ierror, count, i, old_status(MPI_STATUS_SIZE), numbers(3)
  integer, asynchronous :: grid(4, 5), column(4, 5)
  integer(MPI_COUNT_KIND) :: large
  character(MPI_MAX_OBJECT_NAME) :: name

  call MPI_Init()
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  other = 1 - rank
  if (.not. MPI_SUBARRAYS_SUPPORTED .or. MPI_COMM_WORLD == MPI_COMM_SELF) error stop 1

  grid = reshape([(100*rank + i, i = 1, 20)], shape(grid))
  column = 0
  call MPI_Irecv(column(2, 5:1:-2), 3, MPI_INTEGER, other, 5, MPI_COMM_WORLD, requests(1))
  call MPI_Isend(grid(1:3:2, 2:3), 3, MPI_INTEGER, other, 5, MPI_COMM_WORLD, requests(2))
  call MPI_Waitall(2, requests, statuses)
  if (any(column(2, 5:1:-2) /= 100*other + [5, 7, 9]) .or. sum(column) /= 300*other + 21) error stop 2
  if (requests(1) /= MPI_REQUEST_NULL .or. statuses(1)%MPI_SOURCE /= other) error stop 3
  call MPI_Status_f082f(statuses(1), old_status)
  call MPI_Status_f2f08(old_status, status)
  call MPI_Get_count(status, MPI_INTEGER, count)
  if (count /= 3 .or. old_status(MPI_TAG) /= 5) error stop 4

  large = 3
  numbers = rank + 2
  call MPI_Op_create(multiply, .true., product)
  call MPI_Allreduce(MPI_IN_PLACE, numbers, large, MPI_INTEGER, product, MPI_COMM_WORLD)
  call MPI_Op_free(product)
  call MPI_Allreduce(MPI_IN_PLACE, grid(4, :), 5, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD)
  if (any(numbers /= 6) .or. any(grid(4, :) /= 100 + 8*[1, 2, 3, 4, 5])) error stop 5

  call MPI_Comm_create_keyval(copy_doubled, count_deletion, keyval, 1_MPI_ADDRESS_KIND)
  call MPI_Comm_set_attr(MPI_COMM_WORLD, keyval, 21_MPI_ADDRESS_KIND)
  call PMPI_Comm_dup(MPI_COMM_WORLD, copy)
  call check_attribute(copy%MPI_VAL, keyval)
  call MPI_Comm_set_name(copy, 'copy')
  call MPI_Comm_get_name(copy, name, count)
  call MPI_Comm_free(copy, ierror)
  if (name /= 'copy' .or. ierror /= MPI_SUCCESS .or. deleted /= 1) error stop 6
  call MPI_Comm_delete_attr(MPI_COMM_WORLD, keyval)
  call MPI_Comm_free_keyval(keyval)

  call MPI_Finalize()
  if (rank == 0) print '(a)', 'ok'
end program
