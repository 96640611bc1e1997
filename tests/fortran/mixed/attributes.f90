! Passes attributes between Fortran and C, for every way to set one and every way to read it.
program attributes
  use mpi
  implicit none
  integer, external :: c_reads_int, c_reads_aint, c_reads_own_pointer, c_is_ignore
  integer(MPI_ADDRESS_KIND), external :: c_sets_pointer
  external :: doubled, counted
  integer :: key, copy, narrow, ierror, deleted
  integer(MPI_ADDRESS_KIND) :: wide, address
  logical :: found
  common /calls/ deleted

  call MPI_Init(ierror)
  call MPI_Comm_create_keyval(MPI_COMM_DUP_FN, MPI_COMM_NULL_DELETE_FN, key, 0_MPI_ADDRESS_KIND, ierror)

  address = c_sets_pointer(MPI_COMM_WORLD, key)
  call expect(int(address), 'a pointer from C')
  if (c_reads_own_pointer(MPI_COMM_WORLD, key) /= 1) error stop 'C reads its pointer'

  call MPI_Attr_put(MPI_COMM_WORLD, key, -7, ierror)
  call expect(-7, 'MPI_ATTR_PUT')
  if (c_reads_int(MPI_COMM_WORLD, key) /= -7) error stop 'C reads an int'

  call MPI_Comm_set_attr(MPI_COMM_WORLD, key, 123456_MPI_ADDRESS_KIND, ierror)
  call expect(123456, 'MPI_COMM_SET_ATTR')
  if (c_reads_aint(MPI_COMM_WORLD, key) /= 123456) error stop 'C reads an MPI_Aint'
  call MPI_Comm_delete_attr(MPI_COMM_WORLD, key, ierror)
  call MPI_Comm_free_keyval(key, ierror)

  key = MPI_TAG_UB
  call expect(c_reads_int(MPI_COMM_WORLD, key), 'a predefined integer')
  if (narrow < 32767) error stop 'MPI_TAG_UB'

  ! A key made in Fortran keeps Fortran's callbacks when C duplicates and frees.
  deleted = 0
  call MPI_Comm_create_keyval(doubled, counted, key, 1_MPI_ADDRESS_KIND, ierror)
  call MPI_Comm_set_attr(MPI_COMM_SELF, key, 20_MPI_ADDRESS_KIND, ierror)
  call c_duplicates(MPI_COMM_SELF, copy)
  if (c_reads_aint(copy, key) /= 41) error stop 'the copy callback'
  call c_frees(copy)
  if (deleted /= 41 .or. copy /= MPI_COMM_NULL) error stop 'the delete callback'
  call MPI_Comm_free_keyval(key, ierror)

  if (c_is_ignore(MPI_STATUS_IGNORE) /= 1) error stop 'MPI_F_STATUS_IGNORE'
  call MPI_Finalize(ierror)
  print '(a)', 'ok'
contains
  subroutine expect(value, origin)
    integer, intent(in) :: value
    character(*), intent(in) :: origin
    call MPI_Attr_get(MPI_COMM_WORLD, key, narrow, found, ierror)
    if (.not. found .or. narrow /= value) error stop 'MPI_ATTR_GET of '//origin
    call MPI_Comm_get_attr(MPI_COMM_WORLD, key, wide, found, ierror)
    if (.not. found .or. wide /= value) error stop 'MPI_COMM_GET_ATTR of '//origin
  end
end

subroutine doubled(comm, key, state, value, copy, keep, ierror)
  use mpi
  integer :: comm, key, ierror
  integer(MPI_ADDRESS_KIND) :: state, value, copy
  logical :: keep
  copy = 2*value + state
  keep = .true.
  ierror = MPI_SUCCESS
end

subroutine counted(comm, key, value, state, ierror)
  use mpi
  integer :: comm, key, ierror, deleted
  integer(MPI_ADDRESS_KIND) :: value, state
  common /calls/ deleted
  deleted = int(value)
  ierror = MPI_SUCCESS
end
