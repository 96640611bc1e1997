// Many programs call `srand(time(NULL))` without <time.h>, so the compiler takes the result for an
// int. That works natively, but WebAssembly checks a function's type and would trap.

#include "internal.h"

long long __wasmpi_time(long long *result);

WEAK int time(long long *result) { return (int)__wasmpi_time(result); }
