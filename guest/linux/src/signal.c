// Signals that a rank sends itself. None comes from outside, from a timer or from a trap.

#define _GNU_SOURCE
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "internal.h"

enum { SIGNALS = 64 };

// As the system call takes it. The mask is never applied: a handler often leaves by longjmp, which
// would not restore it.
static struct action {
  void (*handler)(int);
  unsigned long flags, mask, unused;
} actions[SIGNALS + 1];

static _Thread_local unsigned long blocked, pending;

static int is_signal(int number) { return number >= 1 && number <= SIGNALS; }
static unsigned long only(int number) { return 1ul << (number - 1); }

static void act_by_default(int number) {
  if (number == SIGCHLD || number == SIGCONT || number == SIGURG || number == SIGWINCH) return;
  fflush(stdout);
  if (number != SIGABRT) {
    fputs("ended by a signal: ", stderr);
    fputs(strsignal(number), stderr);
    fputc('\n', stderr);
  }
  __builtin_trap();
}

static void deliver_pending(void) {
  while (pending & ~blocked) {
    int number = __builtin_ctzl(pending & ~blocked) + 1;
    pending &= ~only(number);
    struct action action = actions[number];
    if (action.flags & SA_RESETHAND) actions[number] = (struct action){0};
    if (action.handler == SIG_DFL) {
      act_by_default(number);
    } else if (action.handler != SIG_IGN) {
      // A handler of one parameter ignores the others.
      siginfo_t information = {.si_signo = number, .si_pid = getpid()};
      ((void (*)(int, siginfo_t *, void *))action.handler)(number, &information, NULL);
    }
  }
}

long __wasmpi_kill(int process, int number) {
  if (number != 0 && !is_signal(number)) return -EINVAL;
  if (process != 0 && process != getpid()) return -EPERM;
  if (number != 0) pending |= only(number);
  deliver_pending();
  return 0;
}

long __wasmpi_sigaction(int number, const void *action, void *previous) {
  if (!is_signal(number) || action && (number == SIGKILL || number == SIGSTOP)) return -EINVAL;
  struct action before = actions[number];
  if (action) actions[number] = *(struct action *)action;
  if (previous) *(struct action *)previous = before;
  return 0;
}

long __wasmpi_sigprocmask(int how, const unsigned long *set, unsigned long *previous) {
  if (set && how != SIG_BLOCK && how != SIG_UNBLOCK && how != SIG_SETMASK) return -EINVAL;
  unsigned long before = blocked;
  if (set) blocked = how == SIG_BLOCK ? before | *set : how == SIG_UNBLOCK ? before & ~*set : *set;
  blocked &= ~(only(SIGKILL) | only(SIGSTOP));
  if (previous) *previous = before;
  deliver_pending();
  return 0;
}

long __wasmpi_sigpending(unsigned long *set) {
  *set = pending;
  return 0;
}
