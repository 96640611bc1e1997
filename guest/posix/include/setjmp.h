/* The forms of setjmp that differ only in the signal mask. */
#include_next <setjmp.h>

#ifndef WASMPI_SETJMP_H
#define WASMPI_SETJMP_H

#include <__wasmpi_posix.h>

/* The compiler knows only the plain names. */
#ifdef __WASMPI_WANTS_POSIX
#define sigsetjmp(buffer, save_mask) ((void)(save_mask), setjmp(buffer))
#define siglongjmp longjmp
#define _setjmp setjmp
#define _longjmp longjmp
#endif

#endif
