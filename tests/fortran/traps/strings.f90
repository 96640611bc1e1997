! A BIND(C) procedure takes a string's address, and no length after it.
module strings
  use, intrinsic :: iso_c_binding
  implicit none
  interface
    integer(c_int) function count_of(text, wanted) bind(c)
      import
      character(kind=c_char), intent(in) :: text(*)
      character(kind=c_char), value :: wanted
    end
    integer(c_size_t) function strlen(text) bind(c)
      import
      character(kind=c_char), intent(in) :: text(*)
    end
    subroutine call_back(procedure) bind(c)
      import
      type(c_funptr), value :: procedure
    end
  end interface
  type printer
  contains
    procedure, nopass :: show
  end type
contains
  subroutine show(text, length, mark) bind(c)
    character(kind=c_char), intent(in) :: text(*)
    integer(c_int), value :: length
    character(kind=c_char), intent(in), optional :: mark
    print *, text(:length), present(mark)
    if (.not. present(mark)) return
    print *, mark, len(mark)
  end
end

use strings
implicit none
procedure(show), pointer :: indirect
class(printer), allocatable :: object
print *, count_of('banana'//c_null_char, 'a'), int(strlen('four'//c_null_char))
call call_back(c_funloc(show))
call show('directly', 8)
indirect => show
call indirect('indirectly', 10, '?')
allocate (object)
call object%show('bound', 5)
end
