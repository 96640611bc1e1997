// Makes a rank's start, output and exit behave as a process's do. The linker's --wrap sends the C
// library's own calls here, which also makes every program link this file.

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

extern char *__wasilibc_cwd;

void wasmpi_set_exit_code(int code);
_Noreturn void __real___wasi_proc_exit(int code);
size_t __real___stdio_read(FILE *stream, unsigned char *buffer, size_t length);
void *__real_sbrk(intptr_t increment);

// The C library applies the working directory to relative paths only if chdir is linked.
__attribute__((used)) static int (*const keep_chdir)(const char *) = chdir;

// 101 is the first priority that is not the C library's, so this precedes the program's own.
__attribute__((constructor(101))) static void start(void) {
  // A rank that traps or deadlocks never flushes.
  setvbuf(stdout, NULL, _IOLBF, 0);

  // WASI has no working directory. Calling chdir would open it in every rank, used or not.
  char *directory = getenv("WASMPI_CWD");
  if (directory) {
    __wasilibc_cwd = directory;
    unsetenv("WASMPI_CWD");
  }
}

// WASI's exit carries only success or failure.
_Noreturn void __wrap___wasi_proc_exit(int code) {
  wasmpi_set_exit_code(code & 0xff);
  __real___wasi_proc_exit(code & 0xff);
}

// Shows a prompt before waiting for its answer, as glibc does.
size_t __wrap___stdio_read(FILE *stream, unsigned char *buffer, size_t length) {
  if (stream == stdin) fflush(stdout);
  return __real___stdio_read(stream, buffer, length);
}

static void say(const char *text) { fputs(text, stderr); }

// printf is large, and a program may not use it.
static void say_number(size_t number) {
  if (number >= 10) say_number(number / 10);
  fputc('0' + number % 10, stderr);
}

// Address 0 is valid memory, so a program that ignores a failed malloc may go on without trapping.
void *__wrap_sbrk(intptr_t increment) {
  static int has_warned;
  void *memory = __real_sbrk(increment);
  if (memory == (void *)-1 && increment > 0 && !has_warned) {
    has_warned = 1;
    say("wasmpi: out of memory: this rank has ");
    say_number(__builtin_wasm_memory_size(0) / 16);
    say(" MiB and was refused ");
    say_number(((size_t)increment + 0xfffff) >> 20);
    say(" MiB more\n");
  }
  return memory;
}

// Where the component model puts the lists and strings that it passes in.
__attribute__((weak, export_name("cabi_realloc"))) void *
cabi_realloc(void *old, size_t old_size, size_t align, size_t size) {
  if (size == 0) return (void *)align;
  void *memory = realloc(old_size ? old : NULL, size);
  if (!memory) __builtin_trap();
  return memory;
}
