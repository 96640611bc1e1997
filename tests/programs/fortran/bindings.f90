! ranks: 3
! The mpi module: sentinels, strings, LOGICALs, indices, addresses, callbacks and profiling.
module callbacks
  use mpi
  implicit none
  integer :: handled = 0, barriers = 0, request_calls = 0
contains
  subroutine larger_magnitude(in, inout, count, datatype)
    integer :: count, datatype, in(count), inout(count)
    if (datatype == MPI_INTEGER) where (abs(in) > abs(inout)) inout = in
  end

  subroutine note_error(comm, code)
    integer :: comm, code, ierror
    call MPI_Error_class(code, handled, ierror)
  end

  subroutine query(state, status, ierror)
    integer(MPI_ADDRESS_KIND) :: state
    integer :: status(MPI_STATUS_SIZE), ierror
    status(MPI_TAG) = int(state)
    call MPI_Status_set_cancelled(status, .false., ierror)
    call MPI_Status_set_elements(status, MPI_INTEGER, 2, ierror)
  end

  subroutine release(state, ierror)
    integer(MPI_ADDRESS_KIND) :: state
    integer :: ierror
    request_calls = request_calls + 1
    ierror = MPI_SUCCESS
  end

  subroutine cancel(state, complete, ierror)
    integer(MPI_ADDRESS_KIND) :: state
    logical :: complete
    integer :: ierror
    if (.not. complete) request_calls = request_calls + 10
    ierror = MPI_SUCCESS
  end
end

subroutine MPI_Barrier(comm, ierror)
  use callbacks, only: barriers, PMPI_Barrier
  integer :: comm, ierror
  barriers = barriers + 1
  call PMPI_Barrier(comm, ierror)
end

program bindings
  use callbacks
  use, intrinsic :: iso_c_binding
  implicit none
  integer :: rank, ranks, left, right, provided, ierror

  call MPI_Init_thread(MPI_THREAD_FUNNELED, provided, ierror)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, ierror)
  call MPI_Comm_size(comm=MPI_COMM_WORLD, size=ranks, ierror=ierror)
  left = modulo(rank - 1, ranks)
  right = modulo(rank + 1, ranks)
  call messages
  call sentinels
  call strings
  call topologies
  call addresses
  call user_procedures
  call MPI_Barrier(MPI_COMM_WORLD, ierror)
  call check(barriers == 1 .and. MPI_Wtime() >= 0, 'profiling')
  call MPI_Finalize(ierror)
  if (rank == 0) print '(a)', 'ok'
contains
  subroutine check(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (.not. holds) error stop what
  end

  subroutine messages
    integer :: requests(3), statuses(MPI_STATUS_SIZE, 3), status(MPI_STATUS_SIZE), indices(3)
    integer :: table(3, 2), got, index, count
    table = rank
    call MPI_Sendrecv_replace(table(2, :), 2, MPI_INTEGER, right, 5, left, MPI_ANY_TAG, &
                              MPI_COMM_WORLD, status, ierror)
    call MPI_Get_count(status, MPI_INTEGER, count, ierror)
    call check(all(table(2, :) == left) .and. all(table(1, :) == rank), 'an array section')
    call check(status(MPI_SOURCE) == left .and. status(MPI_TAG) == 5 .and. count == 2, 'a status')

    requests = MPI_REQUEST_NULL
    call MPI_Irecv(got, 1, MPI_INTEGER, left, 6, MPI_COMM_WORLD, requests(3), ierror)
    call MPI_Send(rank, 1, MPI_INTEGER, right, 6, MPI_COMM_WORLD, ierror)
    call MPI_Waitany(3, requests, index, MPI_STATUS_IGNORE, ierror)
    call check(index == 3 .and. all(MPI_STATUS_IGNORE == 0), 'an index counts from 1')
    call MPI_Waitany(3, requests, index, status, ierror)
    call check(index == MPI_UNDEFINED, 'no index')
    call MPI_Irecv(got, 1, MPI_INTEGER, left, 7, MPI_COMM_WORLD, requests(2), ierror)
    call MPI_Send(rank, 1, MPI_INTEGER, right, 7, MPI_COMM_WORLD, ierror)
    call MPI_Waitsome(3, requests, count, indices, statuses, ierror)
    call check(count == 1 .and. indices(1) == 2 .and. statuses(MPI_TAG, 1) == 7, 'indices')
    call MPI_Waitall(3, requests, MPI_STATUSES_IGNORE, ierror)
    call check(all(MPI_STATUSES_IGNORE == 0), 'statuses are ignored')

    call MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN, ierror)
    call MPI_Irecv(got, 1, MPI_INTEGER, 0, 8, MPI_COMM_SELF, requests(2), ierror)
    call MPI_Send(table, 2, MPI_INTEGER, 0, 8, MPI_COMM_SELF, ierror)
    call MPI_Waitany(3, requests, index, status, ierror)
    call check(ierror /= MPI_SUCCESS .and. index == 2, 'the index of a request that failed')
    call MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_ARE_FATAL, ierror)
  end

  subroutine sentinels
    real(8) :: total
    integer, volatile :: value
    integer :: absolute, size, room(200)
    integer(MPI_ADDRESS_KIND) :: address(1)
    total = rank + 1
    call MPI_Allreduce(MPI_IN_PLACE, total, 1, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD, ierror)
    call check(total == ranks*(ranks + 1)/2, 'MPI_IN_PLACE')
    value = 10 + rank
    call MPI_Get_address(value, address(1), ierror)
    call MPI_Type_create_hindexed(1, [1], address, MPI_INTEGER, absolute, ierror)
    call MPI_Type_commit(absolute, ierror)
    call MPI_Bcast(MPI_BOTTOM, 1, absolute, 1, MPI_COMM_WORLD, ierror)
    call MPI_Type_free(absolute, ierror)
    call check(value == 11 .and. MPI_Aint_diff(address(1), address(1)) == 0, 'MPI_BOTTOM')
    call MPI_Buffer_attach(room, 800, ierror)
    value = 3
    call MPI_Buffer_detach(value, size, ierror)
    call check(value == 3 .and. size == 800, 'detaching writes no address')
    call MPI_Sizeof([total], size, ierror)
    call check(size == 8, 'MPI_SIZEOF')
  end

  subroutine strings
    character(MPI_MAX_OBJECT_NAME) :: name
    character(6) :: value
    integer :: info, length
    logical :: found
    call MPI_Comm_set_name(MPI_COMM_SELF, ' mine  ', ierror)
    name = repeat('x', len(name))
    call MPI_Comm_get_name(MPI_COMM_SELF, name, length, ierror)
    call check(name == ' mine' .and. length == 5, 'a name keeps its leading blanks')
    call MPI_Info_create(info, ierror)
    call MPI_Info_set(info, ' key ', ' abcd ', ierror)
    value = 'before'
    call MPI_Info_get(info, 'other', len(value), value, found, ierror)
    call check(.not. found .and. value == 'before', 'a missing key')
    length = 0
    call MPI_Info_get_string(info, 'key', length, value, found, ierror)
    call check(found .and. length == 4 .and. value == 'before', 'only the length')
    length = 3
    call MPI_Info_get_string(info, 'key', length, value, found, ierror)
    call check(length == 4 .and. value == 'abc', 'a value that is cut short')
    call MPI_Info_free(info, ierror)
  end

  subroutine topologies
    integer :: grid, graph, sizes(2), coordinates(2), in, out
    logical :: periodic(2), weighted
    call MPI_Cart_create(MPI_COMM_WORLD, 2, [ranks, 1], [.true., .false.], .false., grid, ierror)
    call MPI_Cart_get(grid, 2, sizes, periodic, coordinates, ierror)
    call check(periodic(1) .and. .not. periodic(2), 'LOGICAL arrays')
    call MPI_Dist_graph_create_adjacent(grid, 1, [left], MPI_UNWEIGHTED, 1, [right], &
                                        MPI_UNWEIGHTED, MPI_INFO_NULL, .false., graph, ierror)
    call MPI_Dist_graph_neighbors_count(graph, in, out, weighted, ierror)
    call check(.not. weighted, 'MPI_UNWEIGHTED')
    call MPI_Comm_free(graph, ierror)
    call MPI_Comm_free(grid, ierror)
  end

  subroutine addresses
    type(c_ptr) :: base
    integer, pointer :: cells(:)
    integer :: window
    call MPI_Win_allocate(8_MPI_ADDRESS_KIND, 4, MPI_INFO_NULL, MPI_COMM_WORLD, base, window, ierror)
    call c_f_pointer(base, cells, [2])
    call MPI_Win_fence(0, window, ierror)
    call MPI_Put(rank, 1, MPI_INTEGER, right, 1_MPI_ADDRESS_KIND, 1, MPI_INTEGER, window, ierror)
    call MPI_Win_fence(0, window, ierror)
    call check(cells(2) == left, 'a window through a C_PTR')
    call MPI_Win_free(window, ierror)
  end

  subroutine user_procedures
    integer :: operation, handler, request, largest, count, status(MPI_STATUS_SIZE)
    call MPI_Op_create(larger_magnitude, .true., operation, ierror)
    call MPI_Allreduce(-rank, largest, 1, MPI_INTEGER, operation, MPI_COMM_WORLD, ierror)
    call MPI_Op_free(operation, ierror)
    call check(largest == 1 - ranks, 'an operation')

    call MPI_Comm_create_errhandler(note_error, handler, ierror)
    call MPI_Comm_set_errhandler(MPI_COMM_WORLD, handler, ierror)
    call MPI_Errhandler_free(handler, ierror)
    call MPI_Send(rank, 1, MPI_INTEGER, ranks, 0, MPI_COMM_WORLD, ierror)
    call check(handled == MPI_ERR_RANK .and. ierror /= MPI_SUCCESS, 'an error handler')

    call MPI_Grequest_start(query, release, cancel, 77_MPI_ADDRESS_KIND, request, ierror)
    call MPI_Cancel(request, ierror)
    call MPI_Grequest_complete(request, ierror)
    call MPI_Wait(request, status, ierror)
    call MPI_Get_count(status, MPI_INTEGER, count, ierror)
    call check(status(MPI_TAG) == 77 .and. count == 2 .and. request_calls == 11, 'a request')
  end
end
