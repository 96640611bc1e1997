// All of musl's system calls. Those on memory and signals are served here, and the rest by the host.

#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "internal.h"

enum { WOULD_BLOCK = -512, FUTEX_WAKE = 1, FUTEX_OPERATION = 127 };

IMPORT("kernel", "call")
long wasmpi_kernel_call(unsigned number, long a, long b, long c, long d, long e, long f);
IMPORT("kernel", "wait") void wasmpi_kernel_wait(void);

// libmpi has the real one.
WEAK void wasmpi_before_system_call(void) {}

long __wasmpi_kernel(long number, long a, long b, long c, long d, long e, long f) {
  wasmpi_before_system_call();
  long result;
  while ((result = wasmpi_kernel_call(number, a, b, c, d, e, f)) == WOULD_BLOCK)
    wasmpi_kernel_wait();
  return result;
}

// The stack's size is fixed when the program is linked.
static long limit_stack(const struct rlimit *wanted, struct rlimit *old) {
  if (wanted && wanted->rlim_cur != stack_size()) return -EPERM;
  if (old) old->rlim_cur = old->rlim_max = stack_size();
  return 0;
}

static long resource_usage(int who, struct rusage *usage) {
  long result = __wasmpi_kernel(SYS_getrusage, who, (long)usage, 0, 0, 0, 0);
  // Memory never shrinks, so its size is its peak. Most of the stack is never touched.
  if (result == 0 && who != RUSAGE_CHILDREN) usage->ru_maxrss = (memory_end() - &__stack_high) / 1024;
  return result;
}

long __wasmpi_syscall(long number, long a, long b, long c, long d, long e, long f) {
  switch (number) {
  case SYS_brk: return (long)memory_end();
  case SYS_mmap: return __wasmpi_map(b, c, d, e, f);
  case SYS_munmap: return __wasmpi_unmap((char *)a, b);
  case SYS_mremap: return __wasmpi_remap((char *)a, b, c, d);
  case SYS_mprotect: return c == (PROT_READ | PROT_WRITE) ? 0 : -ENOSYS;
  // Linux would clear the pages.
  case SYS_madvise: return c == MADV_DONTNEED ? -ENOSYS : 0;
  case SYS_msync:
  case SYS_mlock:
  case SYS_munlock:
  case SYS_mlockall:
  case SYS_munlockall: return 0;

  case SYS_rt_sigaction: return __wasmpi_sigaction(a, (void *)b, (void *)c);
  case SYS_rt_sigprocmask: return __wasmpi_sigprocmask(a, (void *)b, (void *)c);
  case SYS_rt_sigpending: return __wasmpi_sigpending((void *)a);
  case SYS_kill:
  case SYS_tkill: return __wasmpi_kill(a, b);
  case SYS_tgkill: return __wasmpi_kill(a, c);

  case SYS_set_tid_address: number = SYS_gettid; break;
  // With one thread, a wake finds no one, and a wait lasts until its time is up.
  case SYS_futex:
    if ((b & FUTEX_OPERATION) == FUTEX_WAKE) return 0;
    if ((b & FUTEX_OPERATION) != 0) return -ENOSYS;
    if (*(int *)a != (int)c) return -EAGAIN;
    if (d) return __wasmpi_kernel(SYS_nanosleep, d, 0, 0, 0, 0, 0) ?: -ETIMEDOUT;
    return __wasmpi_await((int *)a, OTHER, NULL), 0;

  case SYS_prlimit64:
    if (b == RLIMIT_STACK) return limit_stack((void *)c, (void *)d);
    break;
  case SYS_getrusage: return resource_usage(a, (void *)b);
  // A prompt shows before its answer is awaited, as with glibc.
  case SYS_read:
  case SYS_readv:
    if (a == STDIN_FILENO) fflush(stdout);
    break;
  }
  return __wasmpi_kernel(number, a, b, c, d, e, f);
}
