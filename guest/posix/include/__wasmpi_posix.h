/* What the headers of the POSIX layer share. */
#ifndef WASMPI_POSIX_H
#define WASMPI_POSIX_H

#include <features.h>

/* Under a strict -std, a program may use POSIX's names for its own. */
#if defined(_POSIX_SOURCE) || defined(_POSIX_C_SOURCE) || defined(_XOPEN_SOURCE) || \
    defined(_GNU_SOURCE) || defined(_BSD_SOURCE)
#define __WASMPI_WANTS_POSIX 1
#endif

#ifdef __cplusplus
#define __WASMPI_EXTERN extern "C"
#else
#define __WASMPI_EXTERN extern
#endif

#endif
