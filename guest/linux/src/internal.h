// What the sources of liblinux.a share.

#pragma once
#include <errno.h>
#include <stdbool.h>
#include <stddef.h>

// A program may define any of the library's functions itself.
#define WEAK __attribute__((weak))

// `BIAS` of common/target: pointer p is byte p - BIAS of the memory.
#define BIAS (256ul << 20)
#define PAGE 4096ul

// See wit/linux/kernel.wit.
#define IMPORT(interface, name) \
  __attribute__((import_module("wasmpi:linux/" interface "@1.0.0"), import_name(name)))

extern char __stack_high;

static inline size_t stack_size(void) { return (size_t)&__stack_high - BIAS; }

// The pointer past the memory's last byte.
static inline char *memory_end(void) { return (char *)BIAS + (__builtin_wasm_memory_size(0) << 16); }

static inline int fail(int error) {
  errno = error;
  return -1;
}

// A system call for the host's kernel. Like those below, it returns an error number negated.
long __wasmpi_kernel(long number, long a, long b, long c, long d, long e, long f);

long __wasmpi_map(size_t length, int protection, int flags, int descriptor, long offset);
long __wasmpi_unmap(char *start, size_t length);
long __wasmpi_remap(char *start, size_t old_length, size_t length, int flags);

long __wasmpi_sigaction(int number, const void *action, void *previous);
long __wasmpi_sigprocmask(int how, const unsigned long *set, unsigned long *previous);
long __wasmpi_sigpending(unsigned long *set);
long __wasmpi_kill(int process, int number);

void *__wasmpi_allocate(size_t alignment, size_t size);
void *__wasmpi_allocate_zeros(size_t alignment, size_t size);
// As Linux has it for machines without an MMU.
#define MAP_UNINITIALIZED 0x4000000

// What a thread waits for, as reports word it. An idle one waits for work, and is left out of them.
enum need { OTHER, LOCK, CONDITION, JOIN, BARRIER, SEMAPHORE, IDLE };

// guest/threads replaces these in a program that creates threads. Between two calls of them, no other
// thread runs.

// The running thread may lose its turn here, or must.
void __wasmpi_turn(bool must_end);
// Waits for a wake of the word. If there is a `culprit`, it holds that thread's number plus one.
void __wasmpi_await(const int *word, enum need why, const int *culprit);
void __wasmpi_wake(const int *word);
int __wasmpi_thread_number(void);
// While this is positive, no thread loses its turn unless it waits. Fortran's I/O statements count here.
extern int __wasmpi_turn_holds;
