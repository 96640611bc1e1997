! Default INTEGERs that go as MPI_AINT by way of a variable or of a derived datatype. The number of
! arguments chooses the case, whose line ends in "!" and that number.
program datatypes
  use mpi
  implicit none
  type :: record
    real :: weight, height
    integer :: place, length
  end type
  type(record) :: item
  integer :: places(4), datatype, made, ierror, which, one(1)
  integer(MPI_ADDRESS_KIND) :: at(1)
  integer(8) :: wide(1)
  call MPI_Init(ierror)
  which = command_argument_count()
  datatype = MPI_AINT
  if (which == 0) call MPI_Bcast(places, 2, datatype, 0, MPI_COMM_WORLD, ierror) !0
  call MPI_Type_contiguous(2, MPI_AINT, made, ierror)
  call MPI_Type_commit(made, ierror)
  if (which == 1) call MPI_Bcast(places(3), 1, made, 0, MPI_COMM_WORLD, ierror) !1
  if (which == 2) call broadcast(places, made)
  if (which == 7) call broadcast_any(places, datatype)
  if (which == 8) call broadcast_both(places, datatype)
  if (which > 8) call broadcast_both(wide, MPI_INTEGER8)
  at = 8
  call MPI_Type_create_struct(1, [1], at, [MPI_AINT], made, ierror)
  call MPI_Type_commit(made, ierror)
  if (which == 3) call MPI_Bcast(item, 1, made, 0, MPI_COMM_WORLD, ierror) !3
  if (which == 4) call MPI_Bcast(item%weight, 1, made, 0, MPI_COMM_WORLD, ierror) !4
  call MPI_Get_address(item%place, at(1), ierror)
  call MPI_Type_create_struct(1, [1], at, [MPI_AINT], made, ierror)
  call MPI_Type_commit(made, ierror)
  if (which == 5) call MPI_Bcast(MPI_BOTTOM, 1, made, 0, MPI_COMM_WORLD, ierror) !5
  if (which == 6) call MPI_Alltoallw(places, [1], [0], [MPI_AINT], one, [1], [0], [MPI_AINT], MPI_COMM_SELF, ierror) !6
  call MPI_Finalize(ierror)
end

subroutine broadcast(buffer, datatype)
  use mpi
  integer :: buffer(*), datatype
  call MPI_Bcast(buffer, 1, datatype, 0, MPI_COMM_WORLD, ierror) !2
end

subroutine broadcast_any(buffer, datatype)
  use mpi
  real :: buffer(*)
  integer :: datatype
  call MPI_Bcast(buffer, 1, datatype, 0, MPI_COMM_WORLD, ierror) !7
end

subroutine broadcast_both(buffer, datatype)
  use mpi
  integer :: buffer(*), datatype
  call MPI_Bcast(buffer, 1, datatype, 0, MPI_COMM_WORLD, ierror) !8
end
