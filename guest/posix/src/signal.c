// Signals that a rank sends itself. None comes from outside, from a timer or from a trap.

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "internal.h"

enum { SIGNALS = 64 };

static struct sigaction actions[SIGNALS + 1];
static sigset_t blocked, pending;

static int is_signal(int number) { return number >= 1 && number <= SIGNALS; }
static sigset_t only(int number) { return 1ULL << (number - 1); }

// The C library's header names these two functions as SIG_IGN and SIG_ERR.
void __SIG_IGN(int number) {}
void __SIG_ERR(int number) { __builtin_trap(); }

static void act_by_default(int number) {
  if (number == SIGCHLD || number == SIGCONT || number == SIGURG || number == SIGWINCH) return;
  fflush(stdout);
  fprintf(stderr, "ended by signal %d (%s)\n", number, strsignal(number));
  abort();
}

static void deliver_pending(void) {
  while (pending & ~blocked) {
    int number = __builtin_ctzll(pending & ~blocked) + 1;
    pending &= ~only(number);
    struct sigaction action = actions[number];
    if (action.sa_flags & SA_RESETHAND) actions[number] = (struct sigaction){0};
    // A handler often leaves by longjmp, which would not restore a mask, so none is applied.
    if (action.sa_handler == SIG_DFL)
      act_by_default(number);
    else if (action.sa_handler != SIG_IGN && action.sa_flags & SA_SIGINFO)
      action.sa_sigaction(number, &(siginfo_t){.si_signo = number, .si_pid = getpid()}, NULL);
    else
      action.sa_handler(number);
  }
}

WEAK int raise(int number) {
  if (!is_signal(number)) return fail(EINVAL);
  pending |= only(number);
  deliver_pending();
  return 0;
}

WEAK int kill(pid_t process, int number) {
  if (process != 0 && process != getpid()) return fail(EPERM);
  return number == 0 ? 0 : raise(number);
}

// No timer can interrupt a rank, so none is ever pending.
WEAK unsigned alarm(unsigned seconds) { return 0; }

WEAK int sigaction(int number, const struct sigaction *action, struct sigaction *previous) {
  if (!is_signal(number) || (action && (number == SIGKILL || number == SIGSTOP)))
    return fail(EINVAL);
  struct sigaction before = actions[number];
  if (action) actions[number] = *action;
  if (previous) *previous = before;
  return 0;
}

WEAK void (*signal(int number, void (*handler)(int)))(int) {
  struct sigaction action = {.sa_handler = handler};
  return sigaction(number, &action, &action) == 0 ? action.sa_handler : SIG_ERR;
}

WEAK int sigprocmask(int how, const sigset_t *set, sigset_t *previous) {
  if (set && how != SIG_BLOCK && how != SIG_UNBLOCK && how != SIG_SETMASK) return fail(EINVAL);
  sigset_t before = blocked;
  if (set) blocked = how == SIG_BLOCK ? before | *set : how == SIG_UNBLOCK ? before & ~*set : *set;
  blocked &= ~(only(SIGKILL) | only(SIGSTOP));
  if (previous) *previous = before;
  deliver_pending();
  return 0;
}

WEAK int sigemptyset(sigset_t *set) {
  *set = 0;
  return 0;
}

WEAK int sigfillset(sigset_t *set) {
  *set = ~0ULL;
  return 0;
}

WEAK int sigaddset(sigset_t *set, int number) {
  if (!is_signal(number)) return fail(EINVAL);
  *set |= only(number);
  return 0;
}

WEAK int sigdelset(sigset_t *set, int number) {
  if (!is_signal(number)) return fail(EINVAL);
  *set &= ~only(number);
  return 0;
}

WEAK int sigismember(const sigset_t *set, int number) {
  return is_signal(number) ? (*set & only(number)) != 0 : fail(EINVAL);
}
