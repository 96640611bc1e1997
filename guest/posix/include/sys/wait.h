/* A rank has no children, so these calls fail with ECHILD. */
#ifndef WASMPI_SYS_WAIT_H
#define WASMPI_SYS_WAIT_H

#include <__wasmpi_posix.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/types.h>

__WASMPI_EXTERN pid_t wait(int *);
__WASMPI_EXTERN pid_t waitpid(pid_t, int *, int);

#endif
