! Sequential, direct and stream files, their positioning, INQUIRE and namelists.
program files
  use, intrinsic :: iso_fortran_env
  implicit none
  call text
  call records
  call direct
  call stream
  call within_lines
  call namelists
  call failures
contains
  subroutine text
    character(20) :: line, access, form, action, position
    character(3) :: piece
    integer :: unit, status, got, i, numbers(4)
    logical :: exists, opened
    open (newunit=unit, file='some text.txt', status='replace')
    write (unit, '(a)') 'first', 'second', 'third'
    write (unit, *) 1, 2
    write (unit, *) 3, 4
    rewind (unit)
    read (unit, *)
    read (unit, '(a)') line
    backspace (unit)
    do
      read (unit, '(a)', advance='no', size=got, iostat=status) piece
      print *, piece, got, is_iostat_eor(status)
      if (status /= 0) exit
    end do
    read (unit, '(a)') line
    read (unit, *) numbers
    print *, line, numbers
    read (unit, *, iostat=status) i
    print *, status == iostat_end
    backspace (unit)
    write (unit, '(a)', advance='no') 'unfinished'
    inquire (unit, access=access, form=form, action=action, name=line, opened=opened)
    print *, access, form, action, line, opened
    close (unit)

    open (10, file='some text.txt', position='append')
    inquire (10, position=position)
    write (10, '(a)') trim(position)
    rewind (10)
    do i = 1, 99
      read (10, '(a)', end=1) line
      if (i > 5) print *, line
    end do
1   rewind (10)
    read (10, *)
    write (10, '(a)') 'cut here'
    flush (10)
    close (10)
    inquire (file='some text.txt', exist=exists, opened=opened, size=got, number=i)
    print *, exists, opened, got, i
    open (10, file='some text.txt', status='old')
    close (10, status='delete')
    inquire (file='some text.txt', exist=exists)
    print *, exists

    write (17, '(a)') '1 2'//achar(13)
    endfile (17)
    rewind (17)
    read (17, *) numbers(:2)
    inquire (17, name=line)
    print *, numbers(:2), line
    close (17, status='delete')
  end

  subroutine records
    type sample
      integer(2) :: id
      real(8) :: value
    end type
    type(sample) :: samples(2)
    real(8) :: large(20000)
    integer :: unit, i, status, words(3)
    character(5) :: name
    large = [(i, i=1, size(large))]
    open (newunit=unit, status='scratch', form='unformatted')
    write (unit) 1, 'hello', [sample(1, 1.5), sample(2, 2.5)]
    write (unit) 7, large
    write (unit)
    write (unit) large(10:1:-3)
    backspace (unit)
    read (unit) large(:4)
    print *, large(:4)
    rewind (unit)
    read (unit) i, name, samples
    print *, i, name, samples
    read (unit) i
    backspace (unit)
    read (unit) i, large
    print *, i, sum(large)
    read (unit, iostat=status) i
    print *, status > 0
    close (unit)

    open (newunit=unit, file='swapped', form='unformatted', convert='big_endian')
    write (unit) 258
    close (unit)
    open (newunit=unit, file='swapped', access='stream')
    read (unit) words
    print '(3z9.8)', words
    close (unit, status='delete')
  end

  subroutine direct
    real :: row(3)
    integer :: length, next, i, status
    character(8) :: line
    inquire (iolength=length) row
    open (11, file='direct', access='direct', recl=length)
    do i = 3, 1, -1
      write (11, rec=i) real([i, 2*i, 3*i])
    end do
    read (11, rec=2) row
    inquire (11, nextrec=next, recl=i)
    print *, length, row, next, i
    read (11, rec=9, iostat=status) row
    print *, status /= 0
    close (11, status='delete')
    open (11, status='scratch', access='direct', form='formatted', recl=8)
    write (11, '(i3)', rec=1) 1, 2
    read (11, '(a)', rec=2) line
    print *, '[', line, ']'
    close (11)
  end

  subroutine stream
    integer :: place, value, status
    character(4) :: tag
    open (12, status='scratch', access='stream')
    write (12) 'head', 1, 2, 3
    inquire (12, pos=place)
    write (12, pos=9) 20
    read (12, pos=1) tag
    read (12, pos=9) value
    print *, place, tag, value
    read (12, pos=17, iostat=status) value
    print *, status == iostat_end
    close (12)
  end

  subroutine within_lines
    character(8) :: line
    integer :: place, bytes
    open (12, status='scratch', access='stream', form='formatted')
    write (12, '(a)') 'one'//achar(13), 'two', 'three'
    read (12, '(a1)', pos=1, advance='no') line
    inquire (12, pos=place)
    read (12, '(a2)', pos=place) line
    print *, place, line
    write (12, '(a)', pos=1, advance='no') 'O'
    inquire (12, size=bytes)
    print *, bytes
    write (12, '(a)', pos=6) 'x'
    inquire (12, size=bytes)
    print *, bytes
    close (12)

    open (12, status='scratch')
    write (12, '(a)') 'abcdef', 'ghi'
    rewind (12)
    read (12, '(a2)', advance='no') line
    write (12, '(a)') 'X'
    rewind (12)
    read (12, '(a)') line
    print *, line
    close (12)
  end

  subroutine namelists
    type cell
      integer :: n(2) = 0
      character(4) :: name = '-'
    end type
    type(cell) :: cells(2)
    integer :: steps, grid(2, 2), list(5), status
    real(8) :: dt
    logical :: verbose
    character(10) :: title
    namelist /settings/ steps, dt, verbose, title, grid, list, cells
    grid = 0
    list = 9
    open (13, status='scratch')
    write (13, '(a)') '&other steps = 1 /', '! a comment', '&SETTINGS Steps = 10, dt=1.d-3 ! why', &
      ' verbose=T title = "a/b, c" grid(2,:) = 3 4', ' list = 2*1,,4 cells(2)%n(2)=5,', &
      ' cells(1)%name="one" title(8:9)="zz"', '/', '&settings unknown=1 /'
    rewind (13)
    read (13, nml=settings)
    print *, steps, dt, verbose, title, grid, list, cells
    read (13, nml=settings, iostat=status)
    print *, status /= 0
    write (*, nml=settings)
    rewind (13)
    write (13, nml=settings)
    rewind (13)
    list = 0
    cells = cell()
    read (13, nml=settings)
    print *, list, cells
    rewind (13)
    write (13, '(a)') '&settings grid(1,1) = 1, 2, 3 grid(2,1) = 5, 6 list(4) = 8, 9 /'
    rewind (13)
    read (13, nml=settings)
    print *, grid, list
    close (13)
  end

  subroutine failures
    character(100) :: message
    integer :: status
    open (14, file='missing', status='old', iostat=status, iomsg=message)
    print *, status /= 0, index(message, 'missing') > 0
    open (14, file='fresh', status='new', action='write')
    read (14, *, iostat=status) message
    print *, status > 0
    write (14, iostat=status) 1
    print *, status > 0
    message = '(i2,y2)'
    write (14, message, err=1) 1
    print *, 'no error'
1   close (14, status='delete')
  end
end
