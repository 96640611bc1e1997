/* Signal actions and masks. The only signals are those that a rank sends itself. */
#include_next <signal.h>

#ifndef WASMPI_SIGNAL_H
#define WASMPI_SIGNAL_H

#include <__wasmpi_posix.h>

#ifdef __WASMPI_WANTS_POSIX
#define __NEED_pid_t
#define __NEED_sigset_t
#include <bits/alltypes.h>

#define SIG_BLOCK 0
#define SIG_UNBLOCK 1
#define SIG_SETMASK 2

#define SA_NOCLDSTOP 0x01
#define SA_SIGINFO 0x02
#define SA_ONSTACK 0x04
#define SA_RESTART 0x08
#define SA_NODEFER 0x10
#define SA_RESETHAND 0x20

typedef struct {
  int si_signo, si_errno, si_code;
  pid_t si_pid;
  void *si_addr;
} siginfo_t;

struct sigaction {
  __extension__ union {
    void (*sa_handler)(int);
    void (*sa_sigaction)(int, siginfo_t *, void *);
  };
  sigset_t sa_mask;
  int sa_flags;
};

__WASMPI_EXTERN int sigaction(int, const struct sigaction *, struct sigaction *);
__WASMPI_EXTERN int sigprocmask(int, const sigset_t *, sigset_t *);
__WASMPI_EXTERN int sigemptyset(sigset_t *);
__WASMPI_EXTERN int sigfillset(sigset_t *);
__WASMPI_EXTERN int sigaddset(sigset_t *, int);
__WASMPI_EXTERN int sigdelset(sigset_t *, int);
__WASMPI_EXTERN int sigismember(const sigset_t *, int);
__WASMPI_EXTERN int kill(pid_t, int);
#endif

#endif
