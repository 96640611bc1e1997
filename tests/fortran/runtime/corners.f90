! Rules of the language that few programs lean on.
program corners
  use, intrinsic :: iso_c_binding
  implicit none
  real :: table(2, 6)
  call host(3)
  call reshaped_by_c([2_8, -1_8, 3_8])
  call assumed_size(table)
  call tabs_in_an_open_line
  call limits_of_open
  call input
contains
  subroutine reshaped_by_c(extents)
    integer(8) :: extents(:)
    integer, target :: cells(6) = [1, 2, 3, 4, 5, 6]
    integer, pointer :: grid(:, :)
    call c_f_pointer(c_loc(cells), grid, extents(1:3:2))
    print *, shape(grid), grid(2, 2), reshape(cells, extents(3:1:-2)), reshape(cells, shape(grid, 8))
  end

  subroutine assumed_size(a)
    real :: a(2, *)
    call any_rank(a)
  end

  subroutine any_rank(a)
    real :: a(..)
    print *, lbound(a), ubound(a), shape(a)
  end

  subroutine tabs_in_an_open_line
    character(12) :: line
    integer :: i
    open (9, status='scratch')
    write (9, '(a,t1,a)', advance='no') '.........', 'abc'
    write (9, '(a)') 'def'
    write (9, '(a,tl3,a)', advance='no') 'wxyz', '-'
    write (9, '(a)', advance='no') '!'
    write (9, '()')
    rewind (9)
    do i = 1, 2
      read (9, '(a)') line
      print *, line
    end do
    close (9)
  end

  subroutine limits_of_open
    integer :: unit, status
    character(3) :: answer
    unit = -77
    open (unit, status='scratch', iostat=status)
    print *, status > 0
    open (9, status='scratch', form='unformatted', recl=8, asynchronous='yes')
    write (9, iostat=status) 1, 2
    print *, status > 0
    write (9, iostat=status) 1, 2, 3
    inquire (9, asynchronous=answer)
    print *, status > 0, answer
    close (9)
  end

  subroutine input
    character(20) :: lines(3) = [character(20) :: '&settings steps', ' = 12', '/']
    character(20) :: text = '(NAN(7), 2.5) 4'
    integer :: steps
    complex :: z
    namelist /settings/ steps
    read (lines, settings)
    print *, steps
    read (text, *) z, steps
    print *, z%re /= z%re, z%im, steps
  end
end

! Unlike a main program's, the variables of this host are passed to its internal procedure.
subroutine host(n)
  integer :: n, total
  total = 1
  call add
  call add
  print *, total
contains
  subroutine add
    total = total + n
  end
end
