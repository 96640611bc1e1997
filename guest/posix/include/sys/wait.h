/* A rank has no children: these calls fail with ECHILD. */
#ifndef WASMPI_SYS_WAIT_H
#define WASMPI_SYS_WAIT_H

#include <signal.h>
#include <stdlib.h>
#include <sys/types.h>

#ifdef __cplusplus
extern "C" {
#endif

pid_t wait(int *);
pid_t waitpid(pid_t, int *, int);

#ifdef __cplusplus
}
#endif
#endif
