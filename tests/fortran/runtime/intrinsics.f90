! The intrinsics that flang leaves to the runtime. Arguments are variables, so that none is folded.
program intrinsics
  implicit none
  integer :: i
  call reductions(reshape([3, -1, 4, 1, -5, 9, 2, 6, 5, 9, 5, 8], [3, 4]), 2)
  call rearrangements(reshape([(i, i=1, 12)], [3, 4]), 1)
  call products(reshape([(real(i), i=1, 6)], [2, 3]))
  call strings('  ab cab ', ['pear ', 'apple', 'fig  '])
  call numbers(6.25, -7.5d0, 3)
  call complexes((1.5, -0.5), (0.25d0, 2d0), -3)
  call environment
contains
  subroutine reductions(a, dim)
    integer, intent(in) :: a(:, :), dim
    real(8) :: x(size(a, 1), size(a, 2))
    x = a
    print *, sum(a), product(a), sum(a, dim), product(a, dim, a > 0), sum(int(a, 1)), sum(x, x < 3)
    print *, maxval(a), minval(a, dim), maxval(x, dim, x < 0), minval(a, a > 99), maxval(int(a, 2), .false.)
    print *, maxloc(a), maxloc(a, back=.true.), minloc(x), maxloc(x, dim), minloc(a, a > 99), maxloc(a(2, :), 1)
    print *, findloc(a, 5), findloc(a, 5, back=.true.), findloc(x, 9d0, dim), findloc(a > 8, .true.)
    print *, all(a > 0), any(a > 8), count(a > 2), parity(a > 2), all(a > 0, dim), any(a > 8, dim), count(a > 2, dim)
    print *, iall(a), iany(a, dim), iparity(a, a > 0)
    print '(4f12.8)', norm2(x), norm2(x, dim)
  end

  subroutine rearrangements(a, n)
    integer, intent(in) :: a(:, :), n
    integer, allocatable :: grown(:)
    integer :: i, j
    print *, transpose(a), spread(a(1, :), n, 2), spread(n, 1, 3)
    print *, reshape(a, [2, 7], pad=[n], order=[2, 1])
    print *, pack(a, mod(a, 3) == 0), pack(a(:, 1), a(:, 1) > n, [7, 8, 9, 10])
    print *, unpack([7, 8], a(:, 1) /= 2, n)
    print *, cshift(a(1, :), n), cshift(a, [1, -1, 6], n + 1), cshift(a, -n)
    print *, eoshift(a(1, :), -n), eoshift(a, [1, -1, 6], [-1, -2, -3], n + 1), eoshift(['a', 'b'], n)
    print *, transfer(a(1, :2), 1_8), transfer(a(n, 1), [0_1]), transfer(a(:, 1), 0_2, 3)
    grown = [((i*j, i=1, j), j=1, n + 3), a(2, :)]
    grown = [grown, n]
    print *, grown
    where (grown > 3) grown = grown(size(grown):1:-1)
    forall (i=2:size(grown), grown(i) > 1) grown(i) = grown(i - 1)
    grown([2, 1, 3]) = grown(:3)
    print *, grown
    call any_rank(a(:, ::2))
    call nested_foralls(n, 2_8*n)
  end

  subroutine nested_foralls(n, two)
    integer :: n, i, j, t(4, 4), cube(4, 4, 4)
    integer(8) :: two, k
    cube = 1
    t = reshape([(i, i=1, 16)], [4, 4])
    forall (i=2:n + 3, k=1:2*two:two) t(i, k) = t(i - 1, k)
    forall (i=1:4)
      forall (j=i:4) t(i, j) = t(j, i)
      forall (k=i + 0_8:1:-two)
        forall (j=n:i) cube(i, j, k) = t(k, j) + t(j, i)
      end forall
    end forall
    print *, t, cube
  end

  subroutine any_rank(a)
    integer, intent(in) :: a(..)
    print *, rank(a), shape(a), lbound(a), ubound(a), size(a), size(a, 2), is_contiguous(a)
  end

  subroutine products(a)
    real, intent(in) :: a(:, :)
    complex :: z(size(a, 2))
    z = cmplx(a(1, :), a(2, :))
    print *, matmul(a, transpose(a)), matmul(transpose(a), a(:, 1)), matmul(a(:, 2), a)
    print *, matmul(int(a), dble(a(1, :))), matmul(a, z), matmul(a > 2, a(1, :) < 2)
    print *, dot_product(a(1, :), a(2, :)), dot_product(z, z), dot_product(int(a(1, :)), [1, 2, 3])
    print *, sum(z), product(z), dot_product(a(1, :) > 4, a(2, :) > 4)
  end

  subroutine strings(text, words, back)
    character(*), intent(in) :: text, words(:)
    logical, intent(in), optional :: back
    print *, '[', trim(text), '|', adjustl(text), '|', adjustr(text), '|', repeat(text(3:4), 3), ']'
    print *, index(text, 'ab'), index(text, 'ab', .true.), index(text, 'x'), index(text, ''), len_trim(text)
    print *, scan(text, 'cb'), scan(text, 'cb', .true.), verify(text, ' a'), index(text, 'ab', back)
    print *, words < 'fig', words(3) == 'fig', maxval(words), minval(words), maxloc(words), adjustr(words)
    print *, max(words(1), text), findloc(words, 'fig'), [character(2) :: words], [words, words(1)]
  end

  subroutine numbers(x, y, n)
    real, intent(in) :: x
    real(8), intent(in) :: y
    integer, intent(in) :: n
    print *, exponent(x), fraction(y), scale(x, n), set_exponent(y, n), spacing(x), rrspacing(y)
    print *, nearest(x, -1.0), mod(y, 2d0), modulo(y, 2d0), modulo(x, -2.0), x**n, n**n
    print *, nint(y), nint(y*1d12, 8), anint(y), floor(y), ceiling(x), selected_int_kind(n), selected_real_kind(3*n)
    print '(6es14.6)', erfc_scaled(dble(x)), erfc_scaled(x/9), gamma(x), bessel_j0(y), hypot(x, x), erf(x/9)
  end

  subroutine complexes(z, w, n)
    complex, intent(in) :: z
    complex(8), intent(in) :: w
    integer, intent(in) :: n
    print '(8f9.4)', exp(z), sqrt(z), log(z), sin(z), z**n, z**z, z/(z + 1), tanh(z), abs(z)
    print '(6f12.8)', exp(w), sqrt(w), cos(w), w**n, w**int(-n, 8), w/(w + 1), abs(w)
  end

  subroutine environment
    real(8) :: first(1000), again(1000), start, finish
    integer, allocatable :: seed(:)
    integer :: n, status, date(8), iargc
    integer(8) :: ticks, later, rate
    character(5) :: text
    call cpu_time(start)
    call system_clock(ticks, rate)
    call random_seed(size=n)
    allocate (seed(n))
    call random_number(first)
    call random_seed(get=seed)
    call random_number(first)
    call random_seed(put=seed)
    call random_number(again)
    print *, all(first == again), all(first >= 0 .and. first < 1), abs(sum(first) - 500) < 60
    call srand(5)
    print *, irand(), irand()
    call cpu_time(finish)
    call system_clock(later)
    call date_and_time(values=date)
    print *, finish >= start, later >= ticks, rate, date(1) > 2000, date(2) <= 12
    call get_command_argument(2, text, n, status)
    print *, command_argument_count(), text, n, status
    call getarg(1, text)
    call get_command_argument(3, status=status)
    print *, iargc(), text, status > 0
    call get_environment_variable('NO_SUCH_VARIABLE', text, status=status)
    print *, status
  end
end
