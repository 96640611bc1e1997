//! Calls into the program. Hold no `RefCell` borrow across one: it may call MPI.

use core::cell::Cell;
use core::mem::transmute;
use core::ptr;

/// How a callback expects its arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Convention {
    C,
    /// C, with `MPI_Count` for counts.
    LargeCount,
    /// Everything by reference, and the error code through a last argument.
    Fortran,
}

/// A function of the program, or a small integer that stands for a predefined one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Callback {
    pub address: u32,
    pub convention: Convention,
}

impl Callback {
    #[inline]
    pub fn new(address: u32, convention: Convention) -> Callback {
        Callback { address, convention }
    }

    pub fn is_null(self) -> bool {
        self.address == 0
    }

    /// Calls it with a tuple of arguments; `R` is `i32` or `()`. The rank traps if it is not a
    /// function of that signature. A variadic function takes one more word, the address of the rest.
    pub fn call<R: Returned>(self, arguments: impl Arguments) -> R {
        assert!(!self.is_null());
        arguments.pass_to(self.address as usize)
    }
}

/// The address of a value that a callback may read and write.
#[inline]
pub fn address_of<T>(cell: &Cell<T>) -> u32 {
    cell.as_ptr().expose_provenance() as u32
}

/// A type that WebAssembly passes as it is.
pub trait Word {}
impl Word for i32 {}
impl Word for u32 {}
impl Word for i64 {}

pub trait Returned {}
impl Returned for i32 {}
impl Returned for () {}

/// A tuple of words.
pub trait Arguments {
    #[doc(hidden)]
    fn pass_to<R: Returned>(self, function: usize) -> R;
}

macro_rules! arguments {
    ($(($($type:ident $value:ident),*))*) => {$(
        impl<$($type: Word),*> Arguments for ($($type,)*) {
            fn pass_to<R: Returned>(self, function: usize) -> R {
                let ($($value,)*) = self;
                let function = ptr::with_exposed_provenance::<()>(function);
                // SAFETY: it is not null, and `call_indirect` traps on any other index that is not
                // a function of exactly this signature.
                let function = unsafe { transmute::<*const (), extern "C" fn($($type),*) -> R>(function) };
                function($($value),*)
            }
        }
    )*};
}

arguments! {
    (A a)
    (A a, B b)
    (A a, B b, C c)
    (A a, B b, C c, D d)
    (A a, B b, C c, D d, E e)
    (A a, B b, C c, D d, E e, F f)
    (A a, B b, C c, D d, E e, F f, G g)
}
