/* Pipes, temporary files and stream locks. */

/* The C library declares tmpfile as deprecated, since it does not define it. */
#define tmpfile __wasmpi_deprecated_tmpfile
#include_next <stdio.h>
#undef tmpfile

#ifndef WASMPI_STDIO_H
#define WASMPI_STDIO_H

#include <__wasmpi_posix.h>

__WASMPI_EXTERN FILE *tmpfile(void);

#ifdef __WASMPI_WANTS_POSIX
__WASMPI_EXTERN FILE *popen(const char *, const char *);
__WASMPI_EXTERN int pclose(FILE *);
__WASMPI_EXTERN void flockfile(FILE *);
__WASMPI_EXTERN void funlockfile(FILE *);
#endif

#endif
