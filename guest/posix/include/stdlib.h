/* Temporary files, and the status of a child. */
#include_next <stdlib.h>

#ifndef WASMPI_STDLIB_H
#define WASMPI_STDLIB_H

#include <__wasmpi_posix.h>

#ifdef __WASMPI_WANTS_POSIX
__WASMPI_EXTERN int mkstemp(char *);
__WASMPI_EXTERN char *mkdtemp(char *);
__WASMPI_EXTERN void *valloc(size_t);

#define WNOHANG 1
#define WUNTRACED 2
#define WTERMSIG(status) ((status) & 0x7f)
#define WEXITSTATUS(status) (((status) >> 8) & 0xff)
#define WIFEXITED(status) (WTERMSIG(status) == 0)
#define WIFSTOPPED(status) (WTERMSIG(status) == 0x7f)
#define WIFSIGNALED(status) (!WIFEXITED(status) && !WIFSTOPPED(status))
#endif

#endif
