/* Processes, users and descriptors. */
#include_next <unistd.h>

#ifndef WASMPI_UNISTD_H
#define WASMPI_UNISTD_H

#include <__wasmpi_posix.h>

__WASMPI_EXTERN pid_t fork(void);
__WASMPI_EXTERN pid_t vfork(void);
__WASMPI_EXTERN int execl(const char *, const char *, ...);
__WASMPI_EXTERN int execlp(const char *, const char *, ...);
__WASMPI_EXTERN int execv(const char *, char *const[]);
__WASMPI_EXTERN int execve(const char *, char *const[], char *const[]);
__WASMPI_EXTERN int execvp(const char *, char *const[]);
__WASMPI_EXTERN int pipe(int[2]);
__WASMPI_EXTERN int dup(int);
__WASMPI_EXTERN int dup2(int, int);
__WASMPI_EXTERN pid_t getppid(void);
__WASMPI_EXTERN uid_t getuid(void);
__WASMPI_EXTERN uid_t geteuid(void);
__WASMPI_EXTERN gid_t getgid(void);
__WASMPI_EXTERN gid_t getegid(void);
__WASMPI_EXTERN unsigned alarm(unsigned);

#endif
