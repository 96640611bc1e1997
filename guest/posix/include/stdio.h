/* Pipes and stream locks. */
#include_next <stdio.h>

#ifndef WASMPI_STDIO_H
#define WASMPI_STDIO_H

#include <__wasmpi_posix.h>

#ifdef __WASMPI_WANTS_POSIX
__WASMPI_EXTERN FILE *popen(const char *, const char *);
__WASMPI_EXTERN int pclose(FILE *);
__WASMPI_EXTERN void flockfile(FILE *);
__WASMPI_EXTERN void funlockfile(FILE *);
#endif

#endif
