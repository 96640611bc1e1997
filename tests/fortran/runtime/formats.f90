! Formatted and list-directed output of every type, and formatted input from strings.
program formats
  use, intrinsic :: ieee_arithmetic
  implicit none
  call integers
  call reals
  call rounding
  call control
  call lists
  call input
contains
  subroutine integers
    print '(i5,i5.3,i0,1x,i2,i3.0,sp,i4,ss,i4)', 42, 7, -15, 123, 0, 5, 5
    print '(b8.8,1x,o4,1x,z0,1x,z8,1x,z2)', 5_1, 64, 255, -1, 4095
    print '(i21,i7,i5)', -huge(1_8) - 1, -huge(1_2), huge(1_1)
    print '(g0,1x,g6.2,l3,g3.1,1x,g0)', 12, 34, .true., .false., 'text'
    print '(z8,1x,z16)', 1.0, 1.0d0
  end

  subroutine reals
    real(8) :: values(19)
    integer :: i
    values(:16) = [0d0, 1d0, -1.5d0, 0.1d0, 0.05d0, 0.099999d0, 9.9996d0, 99999.5d0, 123456.789d0, &
                   -0.0004d0, 1d-30, 1d100, -2.5d-200, 999.9999d0, 0.5d0, 1d22]
    values(17) = ieee_value(1d0, ieee_positive_inf)
    values(18) = ieee_value(1d0, ieee_negative_inf)
    values(19) = ieee_value(1d0, ieee_quiet_nan)
    do i = 1, size(values)
      associate (x => values(i))
        print '(f10.3,"|",f5.0,"|",f4.3,"|",f0.2,"|",f3.1,"|",2p,f12.2)', x, x, x, x, x, x
        print '(e12.4,"|",d12.4,"|",e10.4,"|",e14.4e3,"|",1p,e12.4,"|",-1p,e12.4)', x, x, x, x, x, x
        print '(es12.4,"|",en14.3,"|",es11.3e1,"|",sp,es12.2,"|",es8.0)', x, x, x, x, x
        print '(g12.4,"|",g14.5e3,"|",1p,g12.4,"|",0p,g0,"|",g0.3)', x, x, x, x, x
        print *, x, real(x)
      end associate
    end do
    print '(f40.30,/,es40.30)', 0.1d0, 0.1
    print '(2f6.2,1x,g0)', (1.5, -2.25), 0.25
  end

  subroutine rounding
    real(8), parameter :: ties(6) = [0.125d0, 0.375d0, -0.125d0, 0.001d0, 9.995d0, -0.999d0]
    print '(rn,6f7.2)', ties
    print '(rc,6f7.2)', ties
    print '(ru,6f7.2)', ties
    print '(rd,6f7.2)', ties
    print '(rz,6f7.2)', ties
    print '(ru,3es10.1)', ties(4:)
    print '(dc,f6.2,dp,f6.2)', 1.5, 1.5
    write (*, '(f6.2)', decimal='comma', sign='plus') 2.5
  end

  subroutine control
    character(12) :: lines(3)
    character(5), parameter :: pieces(3) = ['(i2, ', 'a,   ', 'i2)  ']
    integer :: i, status
    print '(a,t10,a,tl4,a,tr2,a,3x)', 'one', 'two', 'X', 'end'
    print '(a2,a6,"it''s",''say "hi"'')', 'long', 'ab'
    print '(2(i2,2(",",i1)),/,"next")', (i, i=1, 6)
    print '("head",(3i3))', (i, i=1, 8)
    print '(*(i0,:,", "))', (i, i=1, 5)
    print '(i2,"a",i2,"b")', 1
    print '(a,//,a)', 'gap', 'below'
    print pieces, 1, 'x', 2
    write (*, '(a)', advance='no') 'no '
    write (*, '(i2,2x)', advance='no') 12
    write (*, '(t2,a)') 'advance'
    write (*, '(a,$)') 'dollar '
    write (*, 10) 3
10  format(5hhello, i2)
    lines = 'old'
    write (lines, '(i3)') 1, 2
    print '(3("[",a,"]"))', lines
    write (lines(1), '(a)', iostat=status) 'more than twelve characters'
    print *, status /= 0
    write (lines(1), '(i3)', iostat=status) 1.5
    print *, status /= 0
    print '(a)', 'outer '//trim(number(7))
  end

  function number(n)
    integer, intent(in) :: n
    character(8) :: number
    write (number, '(i0)') n
  end

  subroutine lists
    type point
      integer :: id
      real :: at(2)
      character(3) :: name
    end type
    print *, 1_1, 2_2, 3, 4_8, .true., 'a', 'b', 5, 'c'
    print *, (1.0, -2.5), (1d10, 3d-5)
    print *, 1e-5, 1e10, 123456789.0, tiny(1.0), huge(1d0)
    print *
    print *, [point(1, [1., 2.], 'abc'), point(2, [3., 4.], 'de')]
    write (*, *, delim='quote') 'say "x"'
  end

  subroutine input
    character(60) :: line
    character(4) :: short, words(3)
    integer :: i, j, k(6), status
    real :: x, y, z
    real(8) :: d
    complex :: c
    logical :: p, q
    line = ' 12 3  1234 1.5e2 25-1 T .f.abcdefg'
    read (line, '(i3,i3,f5.2,f6.0,e5.1,l2,l4,a7)') i, j, x, y, z, p, q, short
    print *, i, j, x, y, z, p, q, short
    line = '1 2 ff 101'
    read (line, '(bz,i4,bn,z2,b5)') i, j, k(1)
    print *, i, j, k(1)
    open (10, status='scratch')
    write (10, '(a)') '7,8.5,1.25'
    rewind (10)
    read (10, '(i10,f10.0,1p,f10.0)') i, x, y
    print *, i, x, y
    k = -1
    line = '1, 2*5,, 2* / 9'
    read (line, *) k
    print *, k
    line = '1.5d-3 ( 2 , -3.5 ) t ''a b'' "c""d" plain'
    read (line, *) d, c, p, words
    print *, d, c, p, words
    line = 'inf nan 1+2'
    read (line, *) x, y, z
    print *, x, y, z
    line = '1.5'
    read (line, *, iostat=status) i
    print *, status > 0
    read (line, *, iostat=status) x, y
    print *, status
    line = '99999999999'
    read (line, *, iostat=status) i
    print *, status > 0
    line = 'abc'
    read (line, *, iostat=status) x
    print *, status > 0
  end
end
