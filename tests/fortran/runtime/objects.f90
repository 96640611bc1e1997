! Allocatables, pointers, assignment, derived types, polymorphism and finalization.
module shapes
  implicit none
  type, abstract :: shape
    character(:), allocatable :: name
  contains
    procedure(measure), deferred :: area
  end type
  abstract interface
    real function measure(self)
      import
      class(shape), intent(in) :: self
    end
  end interface
  type, extends(shape) :: square
    real :: side = 2
  contains
    procedure :: area
  end type

  type leaf
    integer, allocatable :: values(:), spare(:)
  end type
  type node
    integer, allocatable :: values(:)
    type(leaf), allocatable :: next
  end type

  ! flang's tables and its code disagree on the size of a procedure pointer.
  type stepper
    integer :: before = 1
    procedure(twice), pointer, nopass :: step => twice
    integer :: after = 2
    real, allocatable :: history(:)
  end type

  type resource
    integer :: id = 0
  contains
    final :: release
  end type

  type counted
    integer :: copies = 0
  contains
    procedure :: count_copy
    generic :: assignment(=) => count_copy
  end type
contains
  real function area(self)
    class(square), intent(in) :: self
    area = self%side**2
  end

  integer function twice(n)
    integer, intent(in) :: n
    twice = 2*n
  end

  subroutine release(self)
    type(resource), intent(inout) :: self
    print *, 'released', self%id
  end

  subroutine count_copy(to, from)
    class(counted), intent(inout) :: to
    type(counted), intent(in) :: from
    to%copies = from%copies + 1
  end
end

program objects
  use shapes
  implicit none
  call allocatables
  call sections
  call components
  call polymorphism
  call user_procedures
contains
  subroutine allocatables
    integer, allocatable :: a(:), b(:), table(:, :)
    real(8), allocatable :: vast(:, :, :)
    character(:), allocatable :: text, words(:)
    character(3), allocatable :: fixed(:)
    integer :: status
    allocate (a(-1:2), source=7)
    b = a
    a = [1, 2]
    print *, lbound(b), b, lbound(a), a
    call move_alloc(b, a)
    print *, allocated(b), lbound(a)
    allocate (b, mold=a)
    allocate (b(3), stat=status)
    print *, lbound(b), ubound(b), status /= 0
    deallocate (b)
    deallocate (b, stat=status)
    print *, status /= 0
    allocate (vast(2**20, 2**20, 2**20), stat=status)
    print *, status /= 0, allocated(vast)
    allocate (table(0, 3))
    print *, size(table), ubound(table)
    text = 'abc'
    text = text//text(2:)
    words = [text, 'other']
    fixed = words
    print *, len(text), text, len(words), words, fixed
    deallocate (text)
    allocate (character(2) :: text)
    print *, len(text)
  end

  subroutine negate(values, n)
    integer :: n, values(n)
    values = -values
  end

  subroutine sections
    integer, target :: a(12)
    integer, pointer :: p(:), view(:, :)
    integer :: i
    a = [(i, i=1, 12)]
    call negate(a(2::3), 4)
    a(2:) = a(:11)
    p => a(::2)
    p = p(6:1:-1)
    print *, a, associated(p, a(::2)), associated(p, a)
    view(0:1, 1:3) => p
    p(0:) => a(3:4)
    print *, view(1, :), lbound(p)
    allocate (p(2), source=[5, 6])
    print *, p
    deallocate (p)
    print *, associated(p)
  end

  subroutine components
    type(node) :: list, copy, many(2)
    type(stepper), allocatable :: steppers(:), others(:)
    list%values = [1]
    allocate (list%next)
    list%next%values = [2, 3]
    copy = list
    many = list
    list%next%values = 0
    print *, copy%next%values, many(2)%next%values, allocated(copy%next%spare)
    call move_alloc(copy%next%values, list%values)
    print *, list%values
    allocate (steppers(2))
    steppers(2)%history = [1.5]
    others = [steppers, steppers(2)]
    steppers(2)%history = 0
    print *, others%before, others%after, others(3)%step(4), others(3)%history, allocated(others(1)%history)
  end

  subroutine polymorphism
    class(shape), allocatable :: one, other
    class(*), allocatable :: anything
    type(square) :: larger
    allocate (square :: one)
    one%name = 'first'
    other = one
    larger%name = 'second'
    larger%side = 3
    one = larger
    print *, one%name, one%area(), other%name, other%area(), same_type_as(one, other)
    anything = 5
    call describe(anything)
    anything = 'words'
    call describe(anything)
    deallocate (anything)
    allocate (anything, source=one)
    call describe(anything)
  end

  subroutine describe(thing)
    class(*), intent(in) :: thing
    select type (thing)
    type is (integer)
      print *, 'integer', thing
    type is (character(*))
      print *, 'text ', thing
    class is (shape)
      print *, 'shape ', thing%name
    end select
  end

  subroutine user_procedures
    type holder
      type(counted) :: inner
      integer :: plain = 0
    end type
    type(holder) :: first, second
    type(resource), allocatable :: held
    type(resource) :: local
    first%plain = 4
    second = first
    print *, second%inner%copies, second%plain
    allocate (held)
    held%id = 1
    local%id = 2
    deallocate (held)
  end
end
