// The end of an exception that nothing catches.
//
// On Linux the stack is searched for a handler before it is unwound, so an uncaught exception runs
// no destructor, which might block in MPI, and its report shows the throw. WebAssembly unwinds at
// once. The linker's --wrap therefore sends every throw here, to ask the host first.

#include <cxxabi.h>
#include <stdio.h>
#include <stdlib.h>

#include <exception>
#include <typeinfo>

extern "C" {
#include "internal.h"

IMPORT("exceptions", "note-throw") bool wasmpi_exceptions_note_throw();
IMPORT("exceptions", "note-uncaught") void wasmpi_exceptions_note_uncaught();
int __real__Unwind_RaiseException(void *exception);
}

__asm__(".globl __cpp_exception\n.tagtype __cpp_exception i64\n__cpp_exception:");

namespace {

enum { END_OF_STACK = 5 };

// The exception for which the stack is being unwound, while there is one.
thread_local void *unwinding;
bool is_terminating;

const char *current_message() {
  try {
    throw;
  } catch (const std::exception &exception) {
    return exception.what();
  } catch (...) {
    return nullptr;
  }
}

[[noreturn]] void terminate() {
  is_terminating = true;
  // An exception that meets `noexcept` has not been caught.
  if (std::uncaught_exceptions() > 0) abi::__cxa_begin_catch(unwinding);
  fflush(stdout);
  if (const std::type_info *type = abi::__cxa_current_exception_type()) {
    const char *name = abi::__cxa_demangle(type->name(), nullptr, nullptr, nullptr);
    const char *message = current_message();
    fprintf(stderr, "wasmpi: the program threw %s%s%s\n", name ? name : type->name(),
            message ? ": " : "", message ? message : "");
    wasmpi_exceptions_note_uncaught();
  }
  abort();
}

} // namespace

extern "C" int __wrap__Unwind_RaiseException(void *exception) {
  // One that a destructor throws meanwhile must be caught within that destructor.
  if (!is_terminating && std::uncaught_exceptions() == 1) {
    unwinding = exception;
    if (!wasmpi_exceptions_note_throw()) return END_OF_STACK;
  }
  return __real__Unwind_RaiseException(exception);
}

extern "C" void __wasmpi_run_program(void (*body)()) noexcept {
  // Every thread starts here, and the program may have a handler of its own by then.
  static bool has_run;
  if (!has_run) std::set_terminate(terminate);
  has_run = true;
  body();
}
