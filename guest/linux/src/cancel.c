// The system calls at which pthread_cancel takes effect, which musl has in assembly.

long __cancel(void);
long __wasmpi_syscall(long number, long a, long b, long c, long d, long e, long f);

// No signal interrupts that code here, so its bounds mean nothing.
const char __cp_begin[1], __cp_end[1], __cp_cancel[1];

long __syscall_cp_asm(volatile int *is_cancelled, long number, long a, long b, long c, long d, long e,
                      long f) {
  return *is_cancelled ? __cancel() : __wasmpi_syscall(number, a, b, c, d, e, f);
}
