// A rank as a process: it has an identity and uses resources, but can start no other.

#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "internal.h"

// The same in every run, so that a seed replays.
enum { PARENT_PID = 999, FIRST_PID = 1000, USER = 1000 };

extern char __stack_low, __stack_high;
unsigned wasmpi_rank(void);
unsigned wasmpi_process(void);

WEAK pid_t getpid(void) { return FIRST_PID + wasmpi_rank(); }
WEAK pid_t getppid(void) { return PARENT_PID; }
WEAK uid_t getuid(void) { return USER; }
WEAK uid_t geteuid(void) { return USER; }
WEAK gid_t getgid(void) { return USER; }
WEAK gid_t getegid(void) { return USER; }
WEAK int sched_getcpu(void) { return fail(ENOSYS); }

WEAK int uname(struct utsname *system) {
  *system = (struct utsname){
      .sysname = "wasi", .release = "0.2", .machine = "wasm32"};
  return gethostname(system->nodename, sizeof system->nodename);
}

// The same as MPI_Get_processor_name gives.
WEAK int gethostname(char *name, size_t size) {
  unsigned process = wasmpi_process();
  size_t length = snprintf(name, size, process ? "wasmpi-%u" : "wasmpi", process);
  return length < size ? 0 : fail(ENAMETOOLONG);
}

WEAK pid_t fork(void) { return fail(ENOSYS); }
WEAK pid_t vfork(void) { return fail(ENOSYS); }
WEAK int execl(const char *path, const char *arg, ...) { return fail(ENOSYS); }
WEAK int execlp(const char *file, const char *arg, ...) { return fail(ENOSYS); }
WEAK int execv(const char *path, char *const args[]) { return fail(ENOSYS); }
WEAK int execve(const char *path, char *const args[], char *const env[]) { return fail(ENOSYS); }
WEAK int execvp(const char *file, char *const args[]) { return fail(ENOSYS); }
WEAK pid_t wait(int *status) { return fail(ECHILD); }
WEAK pid_t waitpid(pid_t child, int *status, int options) { return fail(ECHILD); }
WEAK int pclose(FILE *stream) { return fail(ECHILD); }

// With no command, it is asked whether there is a shell.
WEAK int system(const char *command) { return command ? fail(ENOSYS) : 0; }

WEAK FILE *popen(const char *command, const char *mode) {
  errno = ENOSYS;
  return NULL;
}

static size_t stack_size(void) { return &__stack_high - &__stack_low; }

WEAK int getrusage(int who, struct rusage *usage) {
  if (who != RUSAGE_SELF && who != RUSAGE_THREAD && who != RUSAGE_CHILDREN) return fail(EINVAL);
  *usage = (struct rusage){0};
  if (who == RUSAGE_CHILDREN) return 0;
  clock_t used = clock();
  usage->ru_utime.tv_sec = used / CLOCKS_PER_SEC;
  usage->ru_utime.tv_usec = used % CLOCKS_PER_SEC / (CLOCKS_PER_SEC / 1000000);
  // Memory never shrinks, so its size is its peak. Most of the stack is never touched.
  usage->ru_maxrss = __builtin_wasm_memory_size(0) * 64 - stack_size() / 1024;
  return 0;
}

WEAK int getrlimit(int resource, struct rlimit *limit) {
  if (resource < 0 || resource > RLIMIT_AS) return fail(EINVAL);
  limit->rlim_cur = limit->rlim_max = resource == RLIMIT_STACK ? stack_size() : RLIM_INFINITY;
  return 0;
}

WEAK int setrlimit(int resource, const struct rlimit *wanted) {
  struct rlimit limit;
  if (getrlimit(resource, &limit) != 0) return -1;
  return wanted->rlim_cur == limit.rlim_cur ? 0 : fail(EPERM);
}
