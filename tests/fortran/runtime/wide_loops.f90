! DO loops with variables of 64 bits and more, and the constructs that may stand beside them.
program wide_loops
  implicit none
  integer(8) :: far, top, i, count, total
  integer(16) :: vast
  integer :: two, j, grid(2, 2)
  two = command_argument_count()
  far = 2_8**33 + two
  top = huge(top) - 10 * two

  call show(far, far + 3, 1_8)
  call show(far, far - 7, -3_8)
  call show(-far, far, far / 2)
  call show(far, far, far)
  call show(far, far - 1, 1_8)
  call show(1_8, far, -1_8)
  call show(top - 9, top, 4_8)
  call show(-top, top - 2_8**62, 2_8**62)
  do i = two, 7, int(two, 1)
    do vast = i * 2_16**70, i * 2_16**70 + far, far
      print *, int(vast / 2_16**70), int(mod(vast, 2_16**70), 8)
    end do
  end do

  print *, [(i, i=huge(two) - two, huge(two) + 5_8, two)]

  count = 0
  total = 0
  do i = far, far + 2_8**30 + two
    if (i > far + 2_8**30 - 3) then
      count = count + 1
      total = total + i
    end if
  end do
  print *, count, total, i

  do i = 1, two
    forall (j=1:2)
      grid(j, i) = int(i) * j
    end forall
  end do
  where (grid > 1)
    grid = -grid
  elsewhere
    grid = 9
  end where
  print *, grid

contains

  subroutine show(first, last, step)
    integer(8) :: first, last, step, i
    do i = first, last, step
      write (*, '(i21)', advance='no') i
    end do
    print *, 'then', i
  end
end
